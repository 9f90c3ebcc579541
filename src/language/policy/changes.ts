// What `modify` and `append` do to a resource.
// https://learn.microsoft.com/azure/governance/policy/how-to/author-policies-for-arrays#modifying-arrays

import {
  getPath,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  keyIgnoringCase,
  sameJson,
  sameText,
} from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { asArray, asBoolean, asObject, asText } from '../functions/arguments.js';
import { interpretValue, MAX_JSON_DEPTH } from '../interpreter.js';
import { isUnknown, opened, openedTo, restOf, unknown, unknownIn, unknownValue } from '../unknown.js';
import { fieldNamed } from './fields.js';
import { detailText } from './if-not-exists.js';
import { looselyEqual } from './operators.js';
import { EACH, ENVELOPE, type FieldPath, innerHolder } from './paths.js';
import type { Run } from './run.js';

interface Operation {
  readonly operation: 'addorreplace' | 'add' | 'remove' | 'append';
  readonly field: string;
  readonly value?: Json;
  /** The label of the unknown on which it depends whether the operation is made. */
  readonly doubt?: string;
}

export interface Alteration {
  /** The changed body. The one given is left as it was. */
  readonly resource: JsonObject;
  /** Those whose condition holds, evaluated. */
  readonly operations: readonly Operation[];
  /** Why the change cannot be made, in which case `resource` is unchanged. */
  readonly conflict?: string;
  /** Whether a conflict denies the write. */
  readonly denies: boolean;
  readonly assumptions: readonly string[];
}

export function alter(effect: 'modify' | 'append', details: Json | undefined, run: Run, doubt?: string): Alteration {
  const operations = operationsOf(effect, details, run);
  const original = run.resource.body;
  const denies = effect === 'append' || sameText(detailText(details, 'conflictEffect', run) ?? 'deny', 'deny');
  const result = (resource: JsonObject, reason?: string): Alteration => {
    return { resource, operations, denies, conflict: reason, assumptions: run.assumptions ?? [] };
  };
  let resource = original;
  for (const operation of operations) {
    if (isUnknown(operation.field)) throw unknownValue(operation.field);
    const field = fieldNamed(operation.field, run.environment.aliases);
    const { path, modifiable, assumption } = field.locationIn(run.resource);
    run.assume(assumption);
    if (path === undefined) continue;
    if (path.steps.length > MAX_JSON_DEPTH) throw new ExpressionError('The path of a field is too long.');
    if (effect === 'modify' && modifiable === false) return result(original, `${field.text} cannot be modified.`);
    const differs = (value: Json | undefined): boolean => {
      if (isPresent(value) && unknownIn([value ?? null, operation.value ?? null]))
        throw unknownValue([value ?? null, operation.value ?? null]);
      return isPresent(value) && !looselyEqual(value, operation.value);
    };
    if (effect === 'append' && path.steps.at(-1) !== EACH && field.read(run.resource).some(differs))
      return result(original, `${field.text} already has another value.`);
    const label = operation.doubt ?? doubt;
    resource = asObject(write(resource, path, 0, { ...operation, doubt: label }));
  }
  return result(resource);
}

function operationsOf(effect: 'modify' | 'append', details: Json | undefined, run: Run): Operation[] {
  const written = (effect === 'append' ? details : getPath(details, 'operations')) ?? null;
  // A whole list may be one expression, and then its entries are already values.
  const isComputed = typeof written === 'string';
  const entries = isComputed ? interpretValue(written, run.host) : written;
  if (isUnknown(entries)) throw unknownValue(entries);
  return asArray(entries).flatMap((entry) => {
    const part = (key: string) => {
      const value = getPath(entry, key);
      return value === undefined || isComputed ? value : interpretValue(value, run.host);
    };
    const condition = part('condition') ?? true;
    const doubt = unknownIn(condition);
    if (!doubt && !asBoolean(condition)) return [];
    const operation = effect === 'append' ? effect : asText(part('operation')).toLowerCase();
    if (operation !== 'addorreplace' && operation !== 'add' && operation !== 'remove' && operation !== 'append') {
      throw new ExpressionError(`There is no operation "${operation}".`);
    }
    return [{ operation, field: asText(part('field')), value: part('value'), ...(doubt && { doubt }) }];
  });
}

function isPresent(value: Json | undefined): boolean {
  return value !== undefined && value !== null;
}

/** `current` with the operation applied at the path's steps from `index` on. Undefined stands for no value. */
function write(current: Json | undefined, path: FieldPath, index: number, change: Operation): Json | undefined {
  const step = path.steps[index];
  const isLast = step === undefined || (step === EACH && index === path.steps.length - 1);
  const overwrites = step === undefined && /^(addorreplace|remove)$/.test(change.operation);
  if (isUnknown(current) && typeof step !== 'string' && !overwrites) return current;
  // If the write is in doubt, so are the objects that it would create on its way.
  if (change.doubt !== undefined && (isLast || !isPresent(current) || isUnknown(current))) {
    const sure = write(current, path, index, { ...change, doubt: undefined });
    return sameJson(sure, current) ? current : unknown(change.doubt);
  }
  if (step === undefined) {
    if (change.operation === 'remove') return undefined;
    return change.operation === 'addorreplace' || !isPresent(current) ? change.value : current;
  }
  if (step === EACH && index === path.steps.length - 1) return writeItems(current, change);
  if (typeof step === 'string' && !isJsonArray(current)) return writeProperty(current, step, path, index, change);
  if (!isJsonArray(current)) return current;
  const next = typeof step === 'string' ? index : index + 1;
  const isChosen = (at: number) => typeof step !== 'number' || step === at;
  return current.map((item, at) => (isChosen(at) ? (write(item, path, next, change) ?? null) : item));
}

function writeItems(current: Json | undefined, { operation, value = null }: Operation): Json | undefined {
  if (operation === 'remove') return current && [];
  const kept = operation !== 'addorreplace' && isJsonArray(current) ? current : [];
  const added = isJsonArray(value) ? value : [value];
  // An unknown item may be one that is there already, and an unknown value a list.
  const open = unknownIn([kept, value]);
  if (open) return unknown(open);
  return [...kept, ...added.filter((item) => !kept.some((existing) => looselyEqual(existing, item)))];
}

function writeProperty(current: Json | undefined, key: string, path: FieldPath, index: number, change: Operation) {
  const writeKey = (holder: Json | undefined) =>
    update(holder, key, (value) => write(value, path, index + 1, change), change.doubt);
  const isInner = path.inferred && isJsonObject(current) && belongsInProperties(current, key, index === 0);
  return isInner ? update(current, 'properties', writeKey) : writeKey(current);
}

function belongsInProperties(object: JsonObject, key: string, isRoot: boolean): boolean {
  if (innerHolder(object, key)) return true;
  if (keyIgnoringCase(object, key) !== undefined) return false;
  return isRoot ? !ENVELOPE.test(key) : isJsonObject(object.properties);
}

/**
 * `holder` with one property changed, added or, for undefined, removed. It is made if it is needed and missing. With a
 * doubt, the property may not be there afterwards, so the object is opened to it in its place.
 */
function update(
  holder: Json | undefined,
  key: string,
  change: (value: Json | undefined) => Json | undefined,
  doubt?: string,
) {
  const object = isJsonObject(holder) ? holder : isUnknown(holder) ? opened({}, unknownIn(holder) ?? '') : {};
  const [name, rest] = [keyIgnoringCase(object, key), restOf(object, key)];
  const before = name === undefined ? rest : object[name];
  const after = change(before);
  if (after === before || (after === undefined && isUnknown(holder))) return holder;
  const others = Object.fromEntries(Object.entries(object).filter(([other]) => other !== name));
  if (doubt !== undefined && isUnknown(after)) return openedTo(others, key, doubt);
  return after === undefined && !rest ? others : { ...object, [name ?? key]: after };
}
