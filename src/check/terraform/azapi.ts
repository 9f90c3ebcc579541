// The resources of the azapi provider, which sends a body as it is written.

import { attempt } from '../../language/evaluate.js';
import { resourceIdIn } from '../../language/template/scope-functions.js';
import { isUnknown, opened, unknown, unknownIn } from '../../language/unknown.js';
import { addressOf, nameOf, RESOURCE_GROUP_TYPE, sameId } from '../../model/ids.js';
import { getPath, isJsonObject, type Json, type JsonObject, mapMembers, sameText } from '../../model/json.js';
import { parseJson } from '../../project/documents/json.js';
import { identityOf, tagAttribute, unknownParent } from './envelope.js';
import { attributeOf, type PlannedResource, type Translation, textAttributeOf } from './planned.js';

export function azapiResource(resource: PlannedResource): Translation | undefined {
  const read = (name: string): Json | undefined => attributeOf(resource, [name]);
  const method = resource.type === 'azapi_resource_action' ? String(read('method') ?? 'POST').toUpperCase() : 'PUT';
  if (resource.type === 'azapi_data_plane_resource' || read('action') || /^(GET|HEAD|POST)$/.test(method))
    return undefined;
  const [type = '', apiVersion] = String(read('type')).split('@');
  const id = isUnknown(type) ? undefined : idOf(resource, type);
  if (id === undefined || !/^azapi_(resource|update_resource|resource_action)$/.test(resource.type))
    return { obstacle: 'Its type or its ID is not known.' };
  const hasHiddenPart = resource.isWritten('sensitive_body') || read('sensitive_body_version') !== undefined;
  const isWhole = resource.type !== 'azapi_update_resource' && method === 'PUT' && !hasHiddenPart;
  const sent = bodyOf(resource);
  const own = { location: read('location') || undefined, tags: read('tags'), identity: identityOf(resource) };
  const given = { ...mapMembers(own, (value) => value), ...sent };
  const body = isWhole ? given : openedThroughout(given);
  const attributeAt = (path: readonly string[]): string | undefined => {
    const isInBody = getPath(sent, ...path) !== undefined;
    if (path[0] === 'tags' && !isInBody) return tagAttribute(path);
    // A property that the body leaves out is not compared.
    return isInBody ? ['body', ...(typeof read('body') === 'string' ? [] : path)].join('.') : undefined;
  };
  return {
    id,
    type: addressOf(id)?.type ?? type,
    apiVersion,
    body: { ...(body as JsonObject), id, type, name: nameOf(id) },
    // An action is not read back, so nothing undoes what Azure changes.
    ...(resource.type !== 'azapi_resource_action' && { attributeAt }),
    ...(method === 'DELETE' && { action: 'delete' }),
    ...(resource.type !== 'azapi_resource' && { survivesDestroy: true }),
  };
}

function idOf(resource: PlannedResource, type: string): string | undefined {
  const read = (name: string): string | undefined => textAttributeOf(resource, name);
  const own = read('resource_id');
  const ofType = (id: string | undefined, wanted: string): string | undefined =>
    id && sameText(addressOf(id)?.type, wanted) ? id : undefined;
  if (own)
    return isUnknown(own)
      ? (ofType(resource.referenced(['resource_id']), type) ??
          `${unknownParent(resource, type, own)}/${unknown('its name', own)}`)
      : own;
  const [name, written] = [read('name') ?? unknown('its name'), read('parent_id')];
  if (/^Microsoft\.Resources\/resourceGroups$/i.test(type) || sameText(type, RESOURCE_GROUP_TYPE))
    return `${written && !isUnknown(written) ? written : resource.subscription}/resourceGroups/${name}`;
  const isChild = type.split('/').length > 2;
  const referenced = isUnknown(written) ? resource.referenced(['parent_id']) : written;
  const parent = isChild && isUnknown(written) ? ofType(referenced, type.slice(0, type.lastIndexOf('/'))) : referenced;
  if (parent === undefined) return `${unknownParent(resource, type, written ?? '')}/${name}`;
  if (isChild) return `${parent}/${nameOf(type)}/${name}`;
  const id = attempt(() => resourceIdIn(sameId(parent, '/') ? '' : parent, type, name));
  return id.known ? id.value : undefined;
}

/** Before version 2 of the provider, a body is JSON in a text. A null is not sent. */
function bodyOf(resource: PlannedResource): JsonObject {
  const written = attributeOf(resource, ['body']);
  if (isUnknown(written)) return opened({}, unknownIn(written) ?? '');
  const body = (typeof written === 'string' ? parseJson(written).value : written) as Json | undefined;
  if (typeof written === 'string') resource.hide(['body'], body);
  return isJsonObject(body) ? mapMembers(body, (value) => value ?? undefined) : {};
}

/** An update is merged into what the resource has, and a `sensitive_body`, which no plan shows, into the body. */
function openedThroughout(value: Json | undefined): Json | undefined {
  if (!isJsonObject(value)) return value;
  return opened(mapMembers(value, openedThroughout), 'what the plan does not show');
}
