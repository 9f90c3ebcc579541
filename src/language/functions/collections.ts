import { compareText, uniqueBy } from '../../model/collections.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, sameJson, stableJson } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import {
  type Arguments,
  asArray,
  asInteger,
  asObject,
  asSequence,
  asText,
  checkLength,
  describeType,
  type FunctionTable,
  MANY,
  toText,
  wrongKind,
} from './arguments.js';
import { joinText } from './strings.js';

export const COLLECTION_FUNCTIONS: FunctionTable = {
  array: [1, 1, ([value = null]) => (isJsonArray(value) ? value : [value])],
  concat: [0, MANY, concat],
  contains: [2, 2, contains],
  createArray: [0, MANY, (items) => items],
  createObject: [0, MANY, createObject],
  distinct: [1, 1, ([items]) => uniqueBy(asArray(items), stableJson)],
  empty: [1, 1, ([value]) => value === null || lengthOf(value) === 0],
  first: [1, 1, ([value]) => itemAt(asSequence(value), 0)],
  flatten: [1, 1, ([arrays]) => joinArrays(asArray(arrays))],
  indexFromEnd: [2, 2, ([items, index]) => memberOf(items, asArray(items).length - asInteger(index))],
  indexOf: [2, 2, ([within, item]) => indexOf(asSequence(within), item, 'first')],
  intersection: [2, MANY, intersection],
  items: [1, 1, ([object]) => sortedEntries(asObject(object)).map(([key, value]) => ({ key, value }))],
  last: [1, 1, ([value]) => itemAt(asSequence(value), -1)],
  lastIndexOf: [2, 2, ([within, item]) => indexOf(asSequence(within), item, 'last')],
  length: [1, 1, ([value]) => (value === null ? 0 : lengthOf(value))],
  objectKeys: [1, 1, ([object]) => sortedEntries(asObject(object)).map(([key]) => key)],
  range: [2, 2, ([start, count]) => range(asInteger(start), asInteger(count))],
  shallowMerge: [1, 1, ([objects]) => merge(asArray(objects).map(asObject), 'shallow')],
  skip: [2, 2, ([value, count]) => asSequence(value).slice(Math.max(0, asInteger(count)))],
  take: [2, 2, ([value, count]) => asSequence(value).slice(0, Math.max(0, asInteger(count)))],
  tryGet: [2, MANY, ([target, key, ...rest]) => chain(findMember(target, key), rest)],
  tryIndexFromEnd: [2, MANY, tryIndexFromEnd],
  union: [1, MANY, union],
};

/** `target[key]`, which fails where there is no such member. */
export function memberOf(target: Json | undefined, key: Json): Json {
  const found = findMember(target, key);
  if (found !== undefined) return found;
  if (isJsonArray(target) && typeof key === 'number') {
    throw new ExpressionError(`Index ${key} is outside an array of length ${target.length}.`);
  }
  throw new ExpressionError(`There is no property ${JSON.stringify(key)} in ${describeType(target)}.`);
}

export function findMember(target: Json | undefined, key: Json | undefined): Json | undefined {
  if (isJsonArray(target)) return typeof key === 'number' ? target[key] : undefined;
  if (!isJsonObject(target) || typeof key !== 'string') return undefined;
  const spelling = spellingIn(target, key);
  return spelling === undefined ? undefined : target[spelling];
}

/** The keys of large objects, by lower case. A loop may ask one many times for a key that it lacks. */
const indexes = new WeakMap<JsonObject, { readonly count: number; readonly spellings: Map<string, string> }>();
const MAX_UNINDEXED = 32;

function spellingIn(object: JsonObject, key: string): string | undefined {
  if (Object.hasOwn(object, key)) return key;
  const lower = key.toLowerCase();
  const index = countKeys(object) > MAX_UNINDEXED ? indexes.get(object) : undefined;
  return index ? index.spellings.get(lower) : Object.keys(object).find((each) => each.toLowerCase() === lower);
}

function countKeys(object: JsonObject): number {
  const index = indexes.get(object);
  if (index) return index.count;
  const keys = Object.keys(object);
  if (keys.length > MAX_UNINDEXED) {
    const spellings = new Map(keys.toReversed().map((key) => [key.toLowerCase(), key]));
    indexes.set(object, { count: keys.length, spellings });
  }
  return keys.length;
}

/** Only the first step of `tryGet` is forgiving: it stands for Bicep's `a.?b.c`. */
function chain(first: Json | undefined, keys: Arguments): Json {
  return first === undefined || first === null ? null : keys.reduce<Json>(memberOf, first);
}

function tryIndexFromEnd([items, index, ...rest]: Arguments): Json {
  return chain(isJsonArray(items) ? items[items.length - asInteger(index)] : undefined, rest);
}

function lengthOf(value: Json | undefined): number {
  if (isJsonObject(value)) return countKeys(value);
  if (typeof value === 'string' || isJsonArray(value)) return value.length;
  throw wrongKind('a string, an array or an object', value);
}

function itemAt(sequence: string | readonly Json[], index: number): Json {
  return sequence.at(index) ?? (typeof sequence === 'string' ? '' : null);
}

function joinArrays(arrays: Arguments): Json[] {
  checkLength(arrays.reduce<number>((length, array) => length + asArray(array).length, 0));
  return arrays.flatMap(asArray);
}

function concat(parts: Arguments): Json {
  if (isJsonArray(parts[0])) return joinArrays(parts);
  const odd = parts.find((part) => typeof part === 'object' && part !== null);
  if (odd !== undefined) throw wrongKind('only strings or only arrays', odd);
  return joinText(parts, '');
}

function contains([container, item]: Arguments): boolean {
  if (isJsonObject(container)) return spellingIn(container, toText(item)) !== undefined;
  const sequence = asSequence(container);
  return typeof sequence === 'string' ? sequence.includes(toText(item)) : sequence.some((x) => sameValue(x, item));
}

export function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  return typeof a === 'object' && typeof b === 'object' ? sameJson(a, b) : a === b;
}

function createObject(parts: Arguments): JsonObject {
  if (parts.length % 2 !== 0) throw new ExpressionError('each key needs a value');
  return Object.fromEntries(parts.flatMap((key, index) => (index % 2 === 0 ? [[asText(key), parts[index + 1]]] : [])));
}

function indexOf(within: string | readonly Json[], item: Json | undefined, which: 'first' | 'last'): number {
  if (typeof within !== 'string') {
    return within[which === 'first' ? 'findIndex' : 'findLastIndex']((candidate) => sameValue(candidate, item));
  }
  return within.toLowerCase()[which === 'first' ? 'indexOf' : 'lastIndexOf'](asText(item).toLowerCase());
}

function sortedEntries(object: JsonObject): [string, Json | undefined][] {
  return Object.entries(object).sort(([a], [b]) => compareText(a.toUpperCase(), b.toUpperCase()));
}

function range(start: number, count: number): number[] {
  if (count < 0 || count > 10_000) throw new ExpressionError('the count must be from 0 to 10000');
  return Array.from({ length: count }, (_, index) => start + index);
}

function intersection([first, ...rest]: Arguments): Json {
  if (isJsonObject(first)) {
    const others = rest.map(asObject);
    const shared = ([key, value]: [string, Json | undefined]) =>
      others.every((x) => Object.hasOwn(x, key) && sameValue(x[key], value));
    return Object.fromEntries(Object.entries(first).filter(shared));
  }
  const others = rest.map((array) => new Set(asArray(array).map(stableJson)));
  return uniqueBy(asArray(first), stableJson).filter((item) => others.every((other) => other.has(stableJson(item))));
}

function union(parts: Arguments): Json {
  const given = parts.filter((part) => part !== null);
  return isJsonObject(given[0]) ? merge(given.map(asObject), 'deep') : uniqueBy(joinArrays(given), stableJson);
}

function merge(objects: readonly JsonObject[], depth: 'shallow' | 'deep'): JsonObject {
  const merged = new Map<string, [string, Json | undefined]>();
  for (const [key, value] of objects.flatMap((object) => Object.entries(object))) {
    const [spelling, earlier] = merged.get(key.toLowerCase()) ?? [key, undefined];
    // An optional value that was left unset must not undo a default.
    if (depth === 'deep' && value === null && earlier !== undefined) continue;
    const nested = depth === 'deep' && isJsonObject(earlier) && isJsonObject(value);
    merged.set(key.toLowerCase(), [depth === 'deep' ? key : spelling, nested ? merge([earlier, value], depth) : value]);
  }
  return Object.fromEntries(merged.values());
}
