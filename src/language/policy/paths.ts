// Paths into a resource's JSON, such as `properties.rules[*].port`.

import {
  getIgnoringCase,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  keyIgnoringCase,
} from '../../model/json.js';
import { isUnknown, restOf, unknown, unknownIn, unknownValue } from '../unknown.js';

/** The keys that sit beside `properties` in a resource. */
export const ENVELOPE = /^(identity|kind|managedBy|plan|properties|sku|tags|zones)$/i;

/** The step `[*]`. */
export const EACH = Symbol('each');
type PathStep = string | number | typeof EACH;

export interface FieldPath {
  readonly steps: readonly PathStep[];
  /**
   * The steps come from an alias's name rather than from a table. Names leave out `properties` at any level, and
   * older ones leave out `[*]`, so both are taken wherever the resource has them.
   */
  readonly inferred: boolean;
}

/** Undefined stands for a property that a selected item lacks. */
export type FieldValues = readonly (Json | undefined)[];

export function parseSteps(text: string): PathStep[] {
  return [...text.matchAll(/\['((?:[^']|'')*)'\]|\[([^\]]*)\]|[^.[]+/g)].map(([whole, quoted, bracketed]) => {
    if (quoted !== undefined) return quoted.replaceAll("''", "'");
    if (bracketed === '*') return EACH;
    return /^\d+$/.test(bracketed ?? '') ? Number(bracketed) : (bracketed ?? whole);
  });
}

/** The values that a path selects from step `from` on: one, unless it passes through an array. */
export function select(start: Json | undefined, { steps, inferred }: FieldPath, from = 0): FieldValues {
  let values: FieldValues = [start];
  for (let index = from; index < steps.length; index++) {
    const step = steps[index] as PathStep;
    const next: (Json | undefined)[] = [];
    for (const value of values) {
      if (isUnknown(value)) next.push(stepIntoUnknown(value, steps, index));
      else if (typeof step === 'number') next.push(isJsonArray(value) ? value[step] : undefined);
      else if (step === EACH) for (const item of isJsonArray(value) ? value : []) next.push(item);
      else if (inferred && isJsonArray(value)) for (const item of value) next.push(propertyOf(item, step, true));
      else next.push(propertyOf(value, step, inferred));
    }
    values = next;
  }
  return values;
}

function propertyOf(value: Json | undefined, key: string, inferred: boolean): Json | undefined {
  if (!isJsonObject(value)) return undefined;
  const holder = (inferred && innerHolder(value, key)) || value;
  const spelling = keyIgnoringCase(holder, key);
  if (spelling !== undefined) return holder[spelling];
  if (!inferred) return restOf(value, key);
  // The key is missing, unless the object or its `properties` are open or unknown.
  const { properties } = value;
  if (isUnknown(properties)) return properties;
  if (!properties) return restOf(value, key) ?? restOf(value, 'properties');
  if (!isJsonObject(properties) || keyIgnoringCase(properties, key) !== undefined) return undefined;
  return restOf(properties, key) ?? restOf(value, key) ?? restOf(value, 'properties');
}

/** How many items an unknown list has is not known either. */
function stepIntoUnknown(value: string, steps: FieldPath['steps'], index: number): string {
  if (steps.includes(EACH, index)) throw unknownValue(value);
  return unknown(unknownIn(value) ?? '');
}

/** An object's `properties`, if the key is in there. */
export function innerHolder(object: JsonObject, key: string): JsonObject | undefined {
  const { properties } = object;
  return isJsonObject(properties) && getIgnoringCase(properties, key) !== undefined ? properties : undefined;
}

/** The index of the step after the `count`th `[*]`. */
export function stepAfterEach({ steps }: FieldPath, count: number): number {
  let seen = 0;
  const index = steps.findIndex((step) => step === EACH && ++seen === count);
  return index === -1 ? steps.length : index + 1;
}
