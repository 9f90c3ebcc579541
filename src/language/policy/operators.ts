import { getIgnoringCase, isJsonArray, isJsonObject, type Json, keyIgnoringCase } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { describeType } from '../functions/arguments.js';
import { parseTime } from '../functions/dates.js';
import { MAX_JSON_DEPTH } from '../interpreter.js';

/** Undefined stands for a missing field. */
export type ValueTest = (value: Json | undefined) => boolean;
/** Prepares a test, so that an operand that never changes is looked at once. Both steps may throw `ExpressionError`. */
type Operator = (operand: Json) => ValueTest;

const POSITIVE: Readonly<Record<string, Operator>> = {
  equals,
  in: isIn,
  like,
  match: (pattern) => match(pattern, ''),
  matchInsensitively: (pattern) => match(pattern, 'i'),
  contains,
  containsKey: (key) => (value) => isJsonObject(value) && keyIgnoringCase(value, String(key)) !== undefined,
};

/** By name in lower case. */
export const OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ...Object.entries(POSITIVE).flatMap(([name, operator]): [string, Operator][] => [
    [name.toLowerCase(), operator],
    [`not${name.toLowerCase()}`, (operand) => negated(operator(operand))],
  ]),
  ['less', ordering((order) => order < 0)],
  ['lessorequals', ordering((order) => order <= 0)],
  ['greater', ordering((order) => order > 0)],
  ['greaterorequals', ordering((order) => order >= 0)],
  ['exists', exists],
]);

/** In lower case, and without its `not`. */
export function positiveOperator(operator: string): string {
  return operator.toLowerCase().replace(/^not/, '');
}

function negated(test: ValueTest): ValueTest {
  return (value) => !test(value);
}

/**
 * Scalars are compared as text, so `true` equals `"True"`, 80 equals `"80"` and null equals `""`. Upper case also
 * makes `ß` equal `ss`, as the invariant culture does.
 */
function folded(value: Json | undefined): string | undefined {
  if (typeof value === 'string') return value.toUpperCase();
  if (value === null) return '';
  return value === undefined || typeof value === 'object' ? undefined : String(value).toUpperCase();
}

export function looselyEqual(a: Json | undefined, b: Json | undefined, depth = 0): boolean {
  if (depth > MAX_JSON_DEPTH) throw new ExpressionError('The values are nested too deeply to compare.');
  if (isJsonArray(a) && isJsonArray(b)) {
    return a.length === b.length && a.every((item, index) => looselyEqual(item, b[index], depth + 1));
  }
  if (isJsonObject(a) && isJsonObject(b)) {
    const keys = Object.keys(a);
    const same = (key: string) => looselyEqual(a[key], getIgnoringCase(b, key), depth + 1);
    return keys.length === Object.keys(b).length && keys.every(same);
  }
  const text = folded(a);
  return text !== undefined && text === folded(b);
}

function equals(operand: Json): ValueTest {
  if (operand === null) return (value) => folded(value ?? null) === '';
  const time = typeof operand === 'string' && operand.includes('T') ? parseTime(operand) : undefined;
  if (time !== undefined) return (value) => typeof value === 'string' && parseTime(value) === time;
  const wanted = folded(operand);
  return wanted === undefined ? (value) => looselyEqual(value, operand) : (value) => folded(value) === wanted;
}

function isIn(operand: Json): ValueTest {
  if (!isJsonArray(operand)) throw new ExpressionError(`"in" and "notIn" take an array, not ${describeType(operand)}.`);
  const scalars = new Set(operand.map(folded));
  return (value) => {
    const text = folded(value);
    return text === undefined
      ? value !== undefined && operand.some((item) => looselyEqual(value, item))
      : scalars.has(text);
  };
}

function patternText(operand: Json): string {
  if (typeof operand === 'object' && operand !== null) {
    throw new ExpressionError(`A pattern must be a string, not ${describeType(operand)}.`);
  }
  return String(operand ?? '');
}

/** The documentation allows one `*`, but built-ins use several. */
function like(operand: Json): ValueTest {
  const [head = '', ...middle] = patternText(operand).toUpperCase().split('*');
  const tail = middle.pop();
  if (tail === undefined) return (value) => folded(value) === head;
  return (value) => {
    const text = folded(value);
    if (text === undefined || !text.startsWith(head) || !text.endsWith(tail)) return false;
    let at = head.length;
    for (const part of middle) {
      at = text.indexOf(part, at);
      if (at === -1) return false;
      at += part.length;
    }
    return at <= text.length - tail.length;
  };
}

const MATCH_CLASSES = new Map([
  ['#', /\p{Nd}/u],
  ['?', /\p{L}/u],
  ['.', /./su],
]);

function match(operand: Json, flags: '' | 'i'): ValueTest {
  const charactersOf = (text: string) => [...(flags === 'i' ? text.toLowerCase() : text)];
  const pattern = charactersOf(patternText(operand));
  return (value) => {
    if (value === undefined || typeof value === 'object') return false;
    const characters = charactersOf(String(value));
    const fits = (wanted: string, index: number) =>
      MATCH_CLASSES.get(wanted)?.test(characters[index] ?? '') ?? wanted === characters[index];
    return characters.length === pattern.length && pattern.every(fits);
  };
}

function contains(operand: Json): ValueTest {
  const part = folded(operand);
  return (value) => {
    if (isJsonArray(value)) return value.some((item) => looselyEqual(item, operand));
    return part !== undefined && (folded(value)?.includes(part) ?? false);
  };
}

function exists(operand: Json): ValueTest {
  const wanted = folded(operand);
  if (wanted !== 'TRUE' && wanted !== 'FALSE') throw new ExpressionError('"exists" takes true or false.');
  return (value) => (value !== undefined && value !== null) === (wanted === 'TRUE');
}

function ordering(accepts: (order: number) => boolean): Operator {
  return (operand) => (value) => value !== undefined && value !== null && accepts(compare(value, operand));
}

function compare(value: Json, operand: Json): number {
  if (typeof value === 'number' && typeof operand === 'number') return value - operand;
  if (typeof value !== 'string' || typeof operand !== 'string') {
    throw new ExpressionError(`Cannot compare ${describeType(value)} with ${describeType(operand)}.`);
  }
  const [left, right] = [parseTime(value), parseTime(operand)];
  return left === undefined || right === undefined ? collate(value, operand) : left - right;
}

let collator: Intl.Collator | undefined;

function collate(a: string, b: string): number {
  collator ??= new Intl.Collator('en', { sensitivity: 'accent' });
  return collator.compare(a.toUpperCase(), b.toUpperCase());
}
