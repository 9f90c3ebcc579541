// The types that a template declares for its parameters and outputs, and what Azure asks of a value of each.

import { memoize } from '../../model/collections.js';
import {
  getPath,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  keyIgnoringCase,
  textIn,
} from '../../model/json.js';
import { describeType } from '../functions/arguments.js';
import { findMember } from '../functions/collections.js';
import { looselyEqual } from '../policy/operators.js';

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
function nameOfType(type: JsonObject): string {
  return textIn(type, 'type')?.toLowerCase() ?? '';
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

function undeclaredKeys(value: JsonObject, type: JsonObject): string[] {
  return Object.keys(value).filter((key) => keyIgnoringCase(propertiesOf(type), key) === undefined);
}

// What Azure asks of a parameter's value before it deploys anything.

const KINDS = new Map([
  ['array', 'an array'],
  ['bool', 'a boolean'],
  ['int', 'a number'],
  ['object', 'an object'],
  ['secureobject', 'an object'],
  ['securestring', 'a string'],
  ['string', 'a string'],
]);

/** A command line has only text, and YAML takes `2024` for a number. As the Azure CLI does, this follows the type. */
export function convertedTo(type: JsonObject, value: Json): Json {
  const kind = KINDS.get(nameOfType(type));
  if (kind === 'a string' && (typeof value === 'number' || typeof value === 'boolean')) return String(value);
  if (typeof value !== 'string') return value;
  if (kind === 'a boolean' && /^(true|false)$/i.test(value)) return /true/i.test(value);
  return kind === 'a number' && /^-?\d{1,15}$/.test(value) ? Number(value) : value;
}

export function isAllowed({ value, type }: TypedPart): boolean {
  const allowed = getPath(type, 'allowedValues');
  if (value === null || value === undefined || !isJsonArray(allowed) || allowed.length === 0) return true;
  const isListed = (item: Json) => allowed.some((each) => looselyEqual(each, item));
  return isListed(value) || (isJsonArray(value) && value.every(isListed));
}

/** How a value fails its type, as the end of a sentence about it. */
export function typeFaultOf({ value, type }: TypedPart): string | undefined {
  const kind = KINDS.get(nameOfType(type));
  if (kind === undefined) return undefined;
  if (value === null || value === undefined) return isOptional(type) ? undefined : 'has no value';
  if (describeType(value) !== kind) return `must be ${kind}, not ${describeType(value)}`;
  if (typeof value === 'number') return outside(value, type, 'Value', 'must be');
  if (typeof value === 'string' || isJsonArray(value))
    return outside(value.length, type, 'Length', 'must have a length of');
  const isSealed = getPath(type, 'additionalProperties') === false;
  const [extra] = isSealed && isJsonObject(value) ? undeclaredKeys(value, type) : [];
  return extra === undefined ? undefined : `cannot have the key "${extra}"`;
}

export function isOptional(type: JsonObject): boolean {
  return getPath(type, 'defaultValue') !== undefined || getPath(type, 'nullable') === true;
}

function outside(amount: number, type: JsonObject, measure: 'Value' | 'Length', words: string): string | undefined {
  const [least, most] = [getPath(type, `min${measure}`), getPath(type, `max${measure}`)];
  if (typeof least === 'number' && amount < least) return `${words} at least ${least}`;
  return typeof most === 'number' && amount > most ? `${words} at most ${most}` : undefined;
}
