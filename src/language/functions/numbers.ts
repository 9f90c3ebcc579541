// Arithmetic, comparison and conversion.

import { isJsonArray, type Json } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import type { Arguments, FunctionTable } from './arguments.js';
import { asBoolean, asInteger, asNumber, asText, describeType, MANY, wrongKind } from './arguments.js';
import { sameValue } from './collections.js';

export const NUMBER_FUNCTIONS: FunctionTable = {
  add: [2, 2, ([a, b]) => asInteger(a) + asInteger(b)],
  sub: [2, 2, ([a, b]) => asInteger(a) - asInteger(b)],
  // Adding zero turns JavaScript's negative zero into zero.
  mul: [2, 2, ([a, b]) => asInteger(a) * asInteger(b) + 0],
  div: [2, 2, ([a, b]) => Math.trunc(asInteger(a) / divisor(b)) + 0],
  mod: [2, 2, ([a, b]) => (asInteger(a) % divisor(b)) + 0],
  min: [1, MANY, (args) => numbersIn(args).reduce((a, b) => Math.min(a, b))],
  max: [1, MANY, (args) => numbersIn(args).reduce((a, b) => Math.max(a, b))],
  int: [1, 1, ([value]) => Math.trunc(toNumber(value, /^\s*[+-]?\d+(\.\d+)?\s*$/, 'an integer')) + 0],
  float: [1, 1, ([value]) => toNumber(value, /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i, 'a number')],
  bool: [1, 1, ([value]) => toBoolean(value)],
  true: [0, 0, () => true],
  false: [0, 0, () => false],
  null: [0, 0, () => null],
  not: [1, 1, ([value]) => !asBoolean(value)],
  coalesce: [1, MANY, (values) => values.find((value) => value !== null) ?? null],
  equals: [2, 2, ([a, b]) => sameValue(a, b)],
  less: [2, 2, ([a, b]) => compare(a, b) < 0],
  lessOrEquals: [2, 2, ([a, b]) => compare(a, b) <= 0],
  greater: [2, 2, ([a, b]) => compare(a, b) > 0],
  greaterOrEquals: [2, 2, ([a, b]) => compare(a, b) >= 0],
  fail: [1, 1, fail],
};

function fail([message]: Arguments): never {
  throw new ExpressionError(asText(message));
}

function divisor(value: Json | undefined): number {
  if (value === 0) throw new ExpressionError('cannot divide by zero');
  return asInteger(value);
}

function numbersIn(args: Arguments): number[] {
  const [first] = args;
  const values = args.length === 1 && isJsonArray(first) ? first : args;
  if (values.length === 0) throw new ExpressionError('the array is empty');
  return values.map(asNumber);
}

function toNumber(value: Json | undefined, form: RegExp, wanted: string): number {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') throw wrongKind('a string or a number', value);
  if (!form.test(value)) throw new ExpressionError(`${JSON.stringify(value)} is not ${wanted}`);
  return Number(value);
}

function toBoolean(value: Json | undefined): boolean {
  if (typeof value === 'number') return value !== 0;
  if (typeof value !== 'string') return asBoolean(value);
  if (!/^\s*(true|false|1|0)\s*$/i.test(value)) throw new ExpressionError(`${JSON.stringify(value)} is not a boolean`);
  return /true|1/i.test(value);
}

/** Text is ordered as in a dictionary: `a`, `A`, `b`. */
function compare(a: Json | undefined, b: Json | undefined): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return a.localeCompare(b, 'en');
  throw new ExpressionError(`cannot compare ${describeType(a)} with ${describeType(b)}`);
}
