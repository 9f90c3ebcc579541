// Evaluates the JSON of a template: expressions, and `copy` loops over properties and variables.

import { memoize } from '../../model/collections.js';
import { getPath, isJsonArray, type Json, type JsonObject, sameText } from '../../model/json.js';
import { ExpressionError, isExpression } from '../expression.js';
import { asInteger, asText } from '../functions/arguments.js';
import { argumentsOf, type Host, interpretValue } from '../interpreter.js';
import { isUnknown, unknown, unknownIn } from '../unknown.js';
import { at, faultAt, TemplateError } from './faults.js';
import { COSTS, type Meter } from './meter.js';

/** Azure's limit for one loop. */
const MAX_COPIES = 800;

/** Where evaluation stands. */
export interface TemplatePlace {
  readonly path: string;
  readonly host: Host;
  readonly meter: Meter;
  /** The label of the unknown on which it depends whether this is deployed. A failure here may then never happen. */
  readonly doubt?: string;
}

export function inside({ path, host, meter, doubt }: TemplatePlace, key: string | number): TemplatePlace {
  return { path: path === '' ? String(key) : `${path}.${key}`, host, meter, doubt };
}

const literals = new WeakMap<object, boolean>();
/** Each part that holds no expression or loop is unescaped once, and shared by every pass that needs it. */
const unescaped = new WeakMap<object, Json>();

function isLiteral(value: Json | undefined): boolean {
  if (typeof value === 'string') return !isExpression(value);
  if (typeof value !== 'object' || value === null) return true;
  return memoize(literals, value, () =>
    Object.entries(value).every(([key, part]) => isLiteral(key) && isLiteral(part) && !isLoopList(key, part)),
  );
}

export function expand(value: Json | undefined, place: TemplatePlace): Json {
  place.meter.spend(COSTS.step);
  if (typeof value === 'string')
    return unlessInDoubt(place, () => at(place.path, () => interpretValue(value, place.host), value));
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (isLiteral(value)) return memoize(unescaped, value, () => interpretValue(value, place.host));
  place.meter.spend(COSTS.declaration);
  return isJsonArray(value)
    ? value.map((item, index) => expand(item, inside(place, index)))
    : expandObject(value, place);
}

function unlessInDoubt({ doubt, path }: TemplatePlace, work: () => Json): Json {
  if (doubt === undefined) return work();
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return unknown(doubt, path);
  }
}

export function expandObject(object: JsonObject, place: TemplatePlace): JsonObject {
  return Object.fromEntries(entriesOf(object, place).map(([key, evaluate]) => [key, evaluate()]));
}

/** An object's keys, with those that its loops make, each with the means to evaluate its value. */
export function entriesOf(object: JsonObject, place: TemplatePlace): [string, () => Json][] {
  return Object.entries(object).flatMap(([key, value]): [string, () => Json][] => {
    const here = inside(place, key);
    if (!isLoopList(key, value))
      return [[key.startsWith('[') ? expandText(key, here) : key, () => expand(value, here)]];
    return value.map((loop, index) => {
      const name = expandText(getPath(loop, 'name'), inside(here, index));
      return [name, () => expandLoop(loop, name, inside(here, index))];
    });
  });
}

/** The array that a loop's `input` makes. */
export function expandLoop(loop: Json, name: string | undefined, place: TemplatePlace): Json {
  const count = place.host.keepsUnknowns && expand(getPath(loop, 'count'), inside(place, 'count'));
  if (isUnknown(count)) return unknown(unknownIn(count) ?? '');
  const { path } = inside(place, 'input');
  const input = getPath(loop, 'input');
  return place.meter.making(name === undefined ? `the loop at ${place.path}` : `the loop "${name}"`, () =>
    passesOf(loop, name, name === undefined, place).map((pass) => {
      place.meter.spend(COSTS.pass);
      return expand(input, { ...pass, path });
    }),
  );
}

/** A place for each pass of a loop, in which `copyIndex()` is known. Only a resource's or output's loop is the default. */
export function passesOf(
  loop: Json,
  name: string | undefined,
  isDefault: boolean,
  place: TemplatePlace,
): TemplatePlace[] {
  const countPlace = inside(place, 'count');
  const count = expand(getPath(loop, 'count'), countPlace);
  // One pass, with an unknown index, stands for however many there are.
  const doubt = place.host.keepsUnknowns ? unknownIn(count) : undefined;
  if (!doubt && (typeof count !== 'number' || !Number.isInteger(count) || count < 0 || count > MAX_COPIES)) {
    throw faultAt(countPlace.path, `A loop's count must be an integer from 0 to ${MAX_COPIES}.`);
  }
  return Array.from({ length: doubt ? 1 : Number(count) }, (_, index) => ({
    ...place,
    doubt: place.doubt ?? doubt,
    host: extendHost(place.host, (call, host) => {
      if (call.name !== 'copyindex') return undefined;
      const args = argumentsOf(call, host);
      const [wanted, offset] = typeof args[0] === 'string' ? args : [undefined, args[0]];
      const isThisLoop = wanted === undefined ? isDefault : sameText(asText(wanted), name);
      if (!isThisLoop) return undefined;
      const open = doubt ?? unknownIn(offset);
      return open ? unknown(open, index) : index + asInteger(offset ?? 0);
    }),
  }));
}

/** A host that offers each call to `answer` first. */
export function extendHost(outer: Host, answer: (...args: Parameters<Host>) => Json | undefined): Host {
  const extended: Host = (call, host) => {
    const value = answer(call, host);
    return value === undefined ? outer(call, host) : value;
  };
  return Object.assign(extended, outer);
}

export function expandText(value: Json | undefined, place: TemplatePlace): string {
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
