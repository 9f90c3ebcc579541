// Paths into a resource's JSON, such as `properties.rules[*].port`.

import { getIgnoringCase, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';

/** The step `[*]`. */
export const EACH = Symbol('each');
export type Step = string | number | typeof EACH;

export interface Path {
  readonly steps: readonly Step[];
  /**
   * The steps come from an alias's name rather than from a table. Names leave out `properties` at any level, and
   * older ones leave out `[*]`, so both are taken wherever the resource has them.
   */
  readonly inferred: boolean;
}

/** Undefined stands for a property that a selected item lacks. */
export type Selection = readonly (Json | undefined)[];

export function parseSteps(text: string): Step[] {
  return [...text.matchAll(/\['((?:[^']|'')*)'\]|\[([^\]]*)\]|[^.[]+/g)].map(([whole, quoted, bracketed]) => {
    if (quoted !== undefined) return quoted.replaceAll("''", "'");
    if (bracketed === '*') return EACH;
    return /^\d+$/.test(bracketed ?? '') ? Number(bracketed) : (bracketed ?? whole);
  });
}

/** The values that a path selects from step `from` on: one, unless it passes through an array. */
export function select(start: Json | undefined, { steps, inferred }: Path, from = 0): Selection {
  let values: Selection = [start];
  for (let index = from; index < steps.length; index++) {
    const step = steps[index] as Step;
    const next: (Json | undefined)[] = [];
    for (const value of values) {
      if (typeof step === 'number') next.push(isJsonArray(value) ? value[step] : undefined);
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
  return getIgnoringCase((inferred && innerHolder(value, key)) || value, key);
}

/** An object's `properties`, if the key is in there. */
export function innerHolder(object: JsonObject, key: string): JsonObject | undefined {
  const { properties } = object;
  return isJsonObject(properties) && getIgnoringCase(properties, key) !== undefined ? properties : undefined;
}

/** The index of the step after the `count`th `[*]`. */
export function stepAfterEach({ steps }: Path, count: number): number {
  let seen = 0;
  const index = steps.findIndex((step) => step === EACH && ++seen === count);
  return index === -1 ? steps.length : index + 1;
}
