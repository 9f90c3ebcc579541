// Translates a resource of the azurerm provider by the table of what that sends. What the table leaves out is unknown.

import { isUnknown, isWhollyUnknown, opened, unknown, unknownIn } from '../../language/unknown.js';
import { addressOf, nameOf, normalLocation, RESOURCE_GROUP_TYPE } from '../../model/ids.js';
import { isJsonArray, type Json, type JsonObject, sameText } from '../../model/json.js';
import { AZURERM_TYPES, type Mapping, OMITS_IDENTITY, type Properties, type Property } from './azurerm-types.js';
import { identityOf, tagAttribute, unknownParent } from './envelope.js';
import { attributeOf, type PlannedResource, type Translation, textAttributeOf } from './planned.js';

const UNMAPPED = 'an attribute that Edict does not translate';

export function azurermResource(resource: PlannedResource): Translation | undefined {
  const mapping = Object.hasOwn(AZURERM_TYPES, resource.type) ? AZURERM_TYPES[resource.type] : undefined;
  if (mapping === undefined) return { obstacle: `Edict cannot translate ${resource.type} to what it sends to Azure.` };
  const { type, properties = {}, updates, dataPlane } = mapping;
  if (dataPlane && attributeOf(resource, [dataPlane])) return undefined;
  const id = idOf(resource, mapping);
  const has = (name: string): boolean => name in resource.values;
  // One that has tags and no location of its own is sent its parent's.
  const location = attributeOf(resource, ['location']) ?? (has('tags') ? unknown("its parent's location") : undefined);
  const envelope = {
    id,
    type,
    name: nameOf(id),
    ...(!updates && {
      location: typeof location === 'string' && !isUnknown(location) ? normalLocation(location) : location,
      tags: has('tags') ? (attributeOf(resource, ['tags']) ?? {}) : undefined,
    }),
    ...(has('identity') && {
      identity: identityOf(resource) ?? (OMITS_IDENTITY.includes(resource.type) ? undefined : { type: 'None' }),
    }),
  };
  resource.hide(['location'], envelope.location);
  const attributeAt = (path: readonly string[]): string | undefined => {
    if (path[0] === 'tags') return tagAttribute(path);
    if (path[0] === 'identity' && has('identity')) return 'identity';
    const name = path.join('.').toLowerCase();
    const property = Object.entries(properties).find(([key]) => `${name}.`.startsWith(`${key.toLowerCase()}.`))?.[1];
    const source = sourceOf(property);
    const [block = ''] = source?.split('.') ?? [];
    // Of a block that is not there, Terraform can ignore only the whole.
    return source && attributeOf(resource, [block, '0']) === undefined ? block : source?.replace(/\.0\b/g, '[0]');
  };
  return {
    id,
    type,
    body: { ...envelope, ...bodyOf(properties, resource, []) },
    attributeAt,
    ...(updates && { survivesDestroy: true }),
  };
}

function sourceOf(property: Property | undefined): string | undefined {
  if (property === null || property === undefined || typeof property === 'string') return property ?? undefined;
  if ('when' in property) return sourceOf(property.sends);
  if ('from' in property) return property.from;
  if ('id' in property) return property.id;
  if ('each' in property) return property.each;
  return 'block' in property ? property.block : undefined;
}

function idOf(resource: PlannedResource, { type, parent, updates, scope }: Mapping): string {
  const text = (name: string): string | undefined => textAttributeOf(resource, name);
  const known = (name: string, wanted?: string): string | undefined => {
    const id = isUnknown(text(name)) ? resource.referenced([name]) : text(name);
    return id && (wanted === undefined || sameText(addressOf(id)?.type, wanted)) ? id : undefined;
  };
  const name = text('name') ?? unknown('its name', resource.values.id ?? null);
  if (updates) return known(updates, type) ?? `${unknownParent(resource, type, text(updates) ?? '')}/${name}`;
  if (type === RESOURCE_GROUP_TYPE) return `${resource.subscription}/resourceGroups/${name}`;
  if (scope)
    return `${known(scope) ?? `${unknownParent(resource, 'Microsoft.Resources/unknown', text(scope) ?? '')}/${name}`}/providers/${type}/${name}`;
  const [namespace, first, second] = type.split('/');
  if (parent?.endsWith('_id')) {
    const above = known(parent, type.split('/', 2).join('/'));
    const between = type
      .split('/')
      .slice(2, -1)
      .map((level) => `/${level}/default`)
      .join('');
    return `${above ? `${above}${between}/${nameOf(type)}` : unknownParent(resource, type, text(parent) ?? '')}/${name}`;
  }
  const group = `${resource.subscription}/resourceGroups/${text('resource_group_name') ?? unknown('its resource group')}`;
  return `${group}/providers/${namespace}/${first}/${parent ? `${text(parent) ?? unknown(parent)}/${second}/` : ''}${name}`;
}

/** Every object that it makes is open. */
function bodyOf(properties: Properties, resource: PlannedResource, base: readonly string[]): JsonObject {
  const body: Record<string, Json | undefined> = { ...opened({}, UNMAPPED) };
  for (const [path, property] of Object.entries(properties)) {
    const steps = path.split('.');
    let holder = body;
    for (const step of steps.slice(0, -1)) {
      holder[step] ??= { ...opened({}, UNMAPPED) };
      holder = holder[step] as typeof body;
    }
    holder[steps.at(-1) ?? ''] = sentFor(property, resource, base);
  }
  return body;
}

function sentFor(property: Property, resource: PlannedResource, base: readonly string[]): Json | undefined {
  if (property === null) return undefined;
  if (typeof property === 'string') return sentFor({ from: property }, resource, base);
  if ('constant' in property) return property.constant;
  if ('when' in property) {
    const given = sentFor(property.when, resource, base);
    return given === undefined || (isWhollyUnknown(given) && !resource.referenced([property.when]))
      ? given
      : sentFor(property.sends, resource, base);
  }
  if ('join' in property) {
    const parts = property.join.map((each) => sentFor(each, resource, base));
    return parts.some(isUnknown) ? unknown(unknownIn(parts as Json) ?? '') : parts.join('_');
  }
  const path = [...base, ...(sourceOf(property) ?? '').split('.').filter(Boolean)];
  // A plan lists every attribute that its provider has, so one that it lacks has another name in that version.
  if (!Object.hasOwn(resource.values, path[0] ?? '') && !('otherwise' in property))
    return unknown(`${path[0]}, which this version of azurerm lacks`);
  const value = attributeOf(resource, path);
  const isEmpty = value === undefined || value === '' || (isJsonArray(value) && value.length === 0);
  if ('id' in property) {
    const id = isWhollyUnknown(value) ? (resource.referenced(path) ?? value) : value;
    return isEmpty ? undefined : isWhollyUnknown(id) ? id : opened({ id }, UNMAPPED);
  }
  if (isUnknown(value)) return value;
  if ('each' in property)
    return isJsonArray(value) ? value.map((_, at) => bodyOf(property.item, resource, [...path, String(at)])) : [];
  if ('block' in property) return isEmpty ? undefined : bodyOf(property.item, resource, [...path, '0']);
  if (isEmpty) return property.otherwise === undefined ? undefined : sentFor(property.otherwise, resource, base);
  const key = property.values && [String(value), '*'].find((each) => Object.hasOwn(property.values ?? {}, each));
  const sent = property.values ? (key === undefined ? unknown(UNMAPPED) : property.values[key]) : value;
  resource.hide(path, sent);
  return sent ?? undefined;
}
