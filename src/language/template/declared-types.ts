// The types that a template declares for its parameters and outputs.

import { memoize } from '../../model/collections.js';
import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject, keyIgnoringCase } from '../../model/json.js';
import { findMember } from '../functions/collections.js';

/** A value, or a part of one, with the type that is declared for it. */
export interface TypedPart {
  /** From the whole value, as in `.rings.0`. */
  readonly path: string;
  readonly value: Json | undefined;
  readonly type: JsonObject;
}

const resolved = new WeakMap<JsonObject, JsonObject>();
const secureHolders = new WeakMap<JsonObject, boolean>();

/** A type, laid over those that it names by `$ref`. */
export function resolveType(written: Json | undefined, template: JsonObject): JsonObject {
  if (!isJsonObject(written)) return {};
  return memoize(resolved, written, () => {
    const chain = new Set<JsonObject>();
    for (let type: Json | undefined = written; isJsonObject(type) && !chain.has(type); type = referent(type, template))
      chain.add(type);
    return Object.fromEntries([...chain].reverse().flatMap((type) => Object.entries(type)));
  });
}

function referent(type: JsonObject, template: JsonObject): Json | undefined {
  const pointer = getPath(type, '$ref');
  if (typeof pointer !== 'string') return undefined;
  const follow = (at: Json | undefined, step: string) =>
    findMember(at, isJsonArray(at) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return pointer.split('/').slice(1).reduce<Json | undefined>(follow, template);
}

/** In lower case, and empty if the type has none. */
export function nameOfType(type: JsonObject): string {
  const name = getPath(type, 'type');
  return typeof name === 'string' ? name.toLowerCase() : '';
}

export function isSecure(type: JsonObject): boolean {
  return nameOfType(type).startsWith('secure');
}

/** Whether a value of the type may have a secure part. */
export function holdsSecure(written: Json | undefined, template: JsonObject): boolean {
  return isJsonObject(written) && memoize(secureHolders, written, () => reachesSecure(written, template, new Set()));
}

function reachesSecure(written: Json | undefined, template: JsonObject, seen: Set<Json>): boolean {
  if (!isJsonObject(written) || seen.has(written)) return false;
  seen.add(written);
  const type = resolveType(written, template);
  const groups = [getPath(type, 'properties'), getPath(type, 'prefixItems'), getPath(type, 'discriminator', 'mapping')];
  const parts = [
    getPath(type, 'items'),
    getPath(type, 'additionalProperties'),
    ...groups.flatMap((group) => (isJsonObject(group) || isJsonArray(group) ? Object.values(group) : [])),
  ];
  return isSecure(type) || parts.some((part) => reachesSecure(part, template, seen));
}

/** The value, and then each part of it that has a type of its own. A declared property that it lacks is undefined. */
export function* typedParts(
  value: Json | undefined,
  written: Json | undefined,
  template: JsonObject,
  path = '',
): Generator<TypedPart> {
  if (!isJsonObject(written)) return;
  const type = resolveType(written, template);
  yield { path, value, type };
  if (isJsonArray(value)) {
    const [first, rest] = [getPath(type, 'prefixItems'), getPath(type, 'items')];
    for (const [index, item] of first || rest ? value.entries() : [])
      yield* typedParts(item, findMember(first, index) ?? rest, template, `${path}.${index}`);
  } else if (isJsonObject(value)) {
    const [properties, others] = [propertiesOf(type), getPath(type, 'additionalProperties')];
    for (const [key, part] of Object.entries(properties))
      yield* typedParts(findMember(value, key), part, template, `${path}.${key}`);
    for (const key of isJsonObject(others) ? undeclaredKeys(value, type) : [])
      yield* typedParts(value[key], others, template, `${path}.${key}`);
    const tag = findMember(value, getPath(type, 'discriminator', 'propertyName'));
    const variant = findMember(getPath(type, 'discriminator', 'mapping'), tag);
    // A variant with variants of its own could lead back here.
    if (!getPath(resolveType(variant, template), 'discriminator')) yield* typedParts(value, variant, template, path);
  }
}

function propertiesOf(type: JsonObject): JsonObject {
  const properties = getPath(type, 'properties');
  return isJsonObject(properties) ? properties : {};
}

export function undeclaredKeys(value: JsonObject, type: JsonObject): string[] {
  return Object.keys(value).filter((key) => keyIgnoringCase(propertiesOf(type), key) === undefined);
}
