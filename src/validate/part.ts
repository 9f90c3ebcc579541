import { isJsonArray, isJsonObject, type Json, keyIgnoringCase } from '../model/json.js';

/** A piece of a body whose keys may be in any case, with the field that it was found at. */
export interface Part {
  readonly value: Json | undefined;
  readonly field: string;
}

export function childOf({ value, field }: Part, key: string): Part {
  if (!isJsonObject(value)) return { value: undefined, field: `${field}.${key}` };
  const spelling = keyIgnoringCase(value, key) ?? key;
  return { value: value[spelling], field: `${field}.${spelling}` };
}

export function keysOf({ value }: Part): string[] {
  return isJsonObject(value) ? Object.keys(value) : [];
}

export function itemsOf({ value, field }: Part): Part[] {
  return isJsonArray(value) ? value.map((item, index) => ({ value: item, field: `${field}.${index}` })) : [];
}
