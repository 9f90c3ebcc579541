import {
  getIgnoringCase,
  getPath,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  keyIgnoringCase,
} from '../../model/json.js';
import { asObject } from '../functions/arguments.js';
import { looselyEqual } from '../policy/operators.js';
import { UnknownValue } from '../unknown-value.js';
import { expand, inside, type Place } from './expand.js';
import { faultAt, lazy } from './faults.js';
import type { TemplateFault } from './types.js';

/** The values that a deployment is given, each evaluated only if something that is wanted needs it. */
export type Supplied = ReadonlyMap<string, () => Json | undefined>;

/** What a nested deployment's `properties.parameters` passes on. */
export function suppliedBy(written: Json | undefined, place: Place): Supplied {
  const isComputed = typeof written === 'string';
  const entries = Object.entries(asObject((isComputed ? expand(written, place) : written) ?? {}));
  return new Map(
    entries.map(([name, entry]) => {
      const here = inside(place, name);
      return [name, lazy(here.path, () => unwrap(isComputed ? entry : expand(entry, here)))];
    }),
  );
}

function unwrap(entry: Json | undefined): Json | undefined {
  if (getPath(entry, 'reference')) throw new UnknownValue('The value comes from a key vault.');
  return getPath(entry, 'value');
}

/** By name in lower case. `place` is the template's. */
export function parametersOf(template: JsonObject, supplied: Supplied, place: Place): Map<string, () => Json> {
  const given = new Map([...supplied].map(([name, value]) => [name.toLowerCase(), value]));
  return new Map(
    Object.entries(declaredIn(template)).map(([name, declaration]) => {
      const here = inside(inside(place, 'parameters'), name);
      const evaluate = () => {
        const value =
          given.get(name.toLowerCase())?.() ??
          expand(getPath(declaration, 'defaultValue'), inside(here, 'defaultValue'));
        if (!isAllowed(value, declaration))
          throw faultAt(here.path, `${JSON.stringify(value)} is not an allowed value.`);
        return value;
      };
      return [name.toLowerCase(), lazy(here.path, evaluate)];
    }),
  );
}

/** Parameters that are given but not declared, or required but not given. Azure refuses both before it starts. */
export function parameterFaults(template: JsonObject, supplied: Supplied, place: Place): TemplateFault[] {
  const declared = declaredIn(template);
  const given = new Set([...supplied.keys()].map((name) => name.toLowerCase()));
  const fault = (name: string, reason: string) => ({
    path: inside(place, `parameters.${name}`).path,
    reason,
    failed: true,
  });
  const isMissing = (name: string) => !given.has(name.toLowerCase()) && !isOptional(declared[name], template);
  return [
    ...[...supplied.keys()]
      .filter((name) => keyIgnoringCase(declared, name) === undefined)
      .map((name) => fault(name, `The template has no parameter "${name}".`)),
    ...Object.keys(declared)
      .filter(isMissing)
      .map((name) => fault(name, `Parameter "${name}" has no value and no default.`)),
  ];
}

function declaredIn(template: JsonObject): JsonObject {
  const declared = getIgnoringCase(template, 'parameters');
  return isJsonObject(declared) ? declared : {};
}

function isOptional(declaration: Json | undefined, template: JsonObject): boolean {
  const seen = new Set<Json | undefined>();
  for (let type = declaration; type !== undefined && !seen.has(type); ) {
    if (getPath(type, 'defaultValue') !== undefined || getPath(type, 'nullable') === true) return true;
    seen.add(type);
    const reference = getPath(type, '$ref');
    type = typeof reference === 'string' ? getPath(template, ...reference.split('/').slice(1)) : undefined;
  }
  return false;
}

function isAllowed(value: Json, declaration: Json | undefined): boolean {
  const allowed = getPath(declaration, 'allowedValues');
  if (value === null || !isJsonArray(allowed) || allowed.length === 0) return true;
  const isListed = (item: Json) => allowed.some((each) => looselyEqual(each, item));
  return isListed(value) || (isJsonArray(value) && value.every(isListed));
}
