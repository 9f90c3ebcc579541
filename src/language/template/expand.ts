// Evaluates the JSON of a template: expressions, and `copy` loops over properties and variables.

import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import { ExpressionError, isExpression } from '../expression.js';
import { asInteger, asText } from '../functions/arguments.js';
import { argumentsOf, type Host, interpretValue } from '../interpreter.js';
import { at, faultAt } from './faults.js';

/** Azure's limit for one loop. */
const MOST_COPIES = 800;

/** Where evaluation stands. */
export interface Place {
  readonly path: string;
  readonly host: Host;
  /** Counts work against a limit, since loops nest. */
  spend(): void;
}

export function inside(place: Place, key: string | number): Place {
  return { ...place, path: place.path === '' ? String(key) : `${place.path}.${key}` };
}

export function expand(value: Json | undefined, place: Place): Json {
  place.spend();
  if (typeof value === 'string') return at(place.path, () => interpretValue(value, place.host), value);
  if (isJsonArray(value)) return value.map((item, index) => expand(item, inside(place, index)));
  return isJsonObject(value) ? expandObject(value, place) : (value ?? null);
}

export function expandObject(object: JsonObject, place: Place): JsonObject {
  return Object.fromEntries(entriesOf(object, place).map(([key, evaluate]) => [key, evaluate()]));
}

/** An object's keys, with those that its loops make, each with the means to evaluate its value. */
export function entriesOf(object: JsonObject, place: Place): [string, () => Json][] {
  return Object.entries(object).flatMap(([key, value]): [string, () => Json][] => {
    const here = inside(place, key);
    if (!isLoopList(key, value)) return [[textAt(key, here), () => expand(value, here)]];
    return value.map((loop, index) => {
      const name = textAt(getPath(loop, 'name'), inside(here, index));
      return [name, () => expandLoop(loop, name, inside(here, index))];
    });
  });
}

/** The array that a loop's `input` makes. */
export function expandLoop(loop: Json, name: string | undefined, place: Place): Json[] {
  const { path } = inside(place, 'input');
  return passesOf(loop, name, name === undefined, place).map((pass) =>
    expand(getPath(loop, 'input'), { ...pass, path }),
  );
}

/** A place for each pass of a loop, in which `copyIndex()` is known. Only a resource's or output's loop is the default. */
export function passesOf(loop: Json, name: string | undefined, isDefault: boolean, place: Place): Place[] {
  const countPlace = inside(place, 'count');
  const count = expand(getPath(loop, 'count'), countPlace);
  if (typeof count !== 'number' || !Number.isInteger(count) || count < 0 || count > MOST_COPIES) {
    throw faultAt(countPlace.path, `A loop's count must be an integer from 0 to ${MOST_COPIES}.`);
  }
  return Array.from({ length: count }, (_, index) => ({
    ...place,
    host: extendHost(place.host, (call, host) => {
      if (call.name !== 'copyindex') return undefined;
      const args = argumentsOf(call, host);
      const [wanted, offset] = typeof args[0] === 'string' ? args : [undefined, args[0]];
      const isThisLoop = wanted === undefined ? isDefault : sameText(asText(wanted), name);
      return isThisLoop ? index + asInteger(offset ?? 0) : undefined;
    }),
  }));
}

/** A host that offers each call to `answer` first. */
export function extendHost(outer: Host, answer: (...args: Parameters<Host>) => Json | undefined): Host {
  const extended: Host = (call, host) => {
    const value = answer(call, host);
    return value === undefined ? outer(call, host) : value;
  };
  extended.absent = outer.absent;
  return extended;
}

export function textAt(value: Json | undefined, place: Place): string {
  return at(place.path, () => {
    const text = expand(value, place);
    if (typeof text === 'string') return text;
    throw new ExpressionError(value === undefined ? 'This is required.' : 'This must be a string.');
  });
}

/** A `copy` whose count is escaped belongs to a template that is only being carried, as in a policy definition. */
function isLoopList(key: string, value: Json | undefined): value is readonly Json[] {
  const isLoop = (loop: Json) => {
    const count = getPath(loop, 'count');
    const isLive = typeof count === 'number' || (typeof count === 'string' && isExpression(count));
    return isLive && getPath(loop, 'input') !== undefined;
  };
  return sameText(key, 'copy') && isJsonArray(value) && value.length > 0 && value.every(isLoop);
}
