import { hash } from 'node:crypto';
import { memoizeTexts } from './collections.js';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isJsonArray(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

export function sameText(a: string | undefined, b: string | undefined): boolean {
  return a === b || (a?.length === b?.length && a?.toLowerCase() === b?.toLowerCase());
}

/** The spelling that `record` uses for `key`. Azure ignores the case of nearly every key. */
export function keyIgnoringCase(record: object | undefined, key: string): string | undefined {
  if (record === undefined) return undefined;
  if (Object.hasOwn(record, key)) return key;
  for (const candidate in record) if (sameText(candidate, key)) return candidate;
  return undefined;
}

export function getIgnoringCase<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  const found = keyIgnoringCase(record, key);
  return found === undefined ? undefined : record?.[found];
}

/** Follows keys in any case, and gives undefined as soon as one is missing. */
export function getPath(value: Json | undefined, ...keys: readonly string[]): Json | undefined {
  let current = value;
  for (const key of keys) current = isJsonObject(current) ? getIgnoringCase(current, key) : undefined;
  return current;
}

/** As `getPath`, for text. */
export function textIn(value: Json | undefined, ...keys: readonly string[]): string | undefined {
  const found = getPath(value, ...keys);
  return typeof found === 'string' ? found : undefined;
}

/** None if the value is no list. */
export function itemsIn(list: Json | undefined): readonly Json[] {
  return isJsonArray(list) ? list : [];
}

export function objectsIn(list: Json | undefined): JsonObject[] {
  return itemsIn(list).filter(isJsonObject);
}

/** The opposite of `getPath`: a value under these keys. */
export function nestedUnder(keys: readonly (string | number)[], value: Json): Json {
  return keys.reduceRight<Json>((inner, key) => ({ [key]: inner }), value);
}

/** A copy with each member converted. One that comes out undefined is left out. */
export function mapMembers(
  record: JsonObject,
  convert: (value: Json | undefined, key: string) => Json | undefined,
  rename?: (key: string) => string,
): JsonObject {
  let copy: Record<string, Json> = {};
  for (const key in record) {
    const value = convert(record[key], key);
    if (value === undefined) continue;
    const name = rename?.(key) ?? key;
    // Assigning to this key would set the copy's prototype.
    if (name === '__proto__') copy = { ...copy, [name]: value };
    else copy[name] = value;
  }
  return copy;
}

const quoted = memoizeTexts((key) => `${JSON.stringify(key)}:`);

/** JSON text with sorted keys: equal values give equal text. */
export function stableJson(value: Json | undefined): string {
  if (isJsonArray(value)) return `[${value.map(stableJson).join(',')}]`;
  if (!isJsonObject(value)) return JSON.stringify(value ?? null);
  let members = '';
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) members += `${members && ','}${quoted(key)}${stableJson(value[key])}`;
  }
  return `{${members}}`;
}

/** Whether `stableJson` would give the same text. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (isJsonArray(a)) return isJsonArray(b) && a.length === b.length && a.every((item, at) => sameJson(item, b[at]));
  if (!isJsonObject(a) || !isJsonObject(b)) return isNull(a) && isNull(b);
  let unmatched = 0;
  for (const key in a) {
    if (a[key] === undefined) continue;
    if (!Object.hasOwn(b, key) || b[key] === undefined || !sameJson(a[key], b[key])) return false;
    unmatched--;
  }
  for (const key in b) if (b[key] !== undefined) unmatched++;
  return unmatched === 0;
}

/** Whether JSON writes it as `null`. */
function isNull(value: Json | undefined): boolean {
  return value === undefined || value === null || (typeof value === 'number' && !Number.isFinite(value));
}

/** Hex digits of the SHA-256 of a value. Stamps and names in Azure rest on it, so it must never change. */
export function hashOf(value: Json | undefined, digits = 32): string {
  return hash('sha256', stableJson(value)).slice(0, digits);
}

export function withoutKeys(record: JsonObject | undefined, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(record ?? {}).filter(([key]) => !keys.includes(key)));
}

/** A copy with every text converted, the keys too. */
export function mapTexts(value: unknown, convert: (text: string) => string): unknown {
  if (typeof value === 'string') return convert(value);
  if (isJsonArray(value)) return value.map((item) => mapTexts(item, convert));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [convert(key), mapTexts(part, convert)]));
}

/** Every text and number in a value, as text. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}
