import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { ExpressionError } from '../expression.js';

export type Arguments = readonly Json[];
/** The least and the most arguments, and the body. */
export type PureFunction = readonly [least: number, most: number, run: (args: Arguments) => Json];
export type FunctionTable = Readonly<Record<string, PureFunction>>;

export const MANY = Number.POSITIVE_INFINITY;

/** Azure's limit for a whole template, once expanded, so no value in one is larger. */
const MAX_LENGTH = 4 * 1024 * 1024;

export function checkLength(length: number): void {
  if (length > MAX_LENGTH) throw new ExpressionError('the result is too large');
}

/** The kind of a value, with its article, for messages. */
export function describeType(value: Json | undefined): string {
  if (value === null || value === undefined) return 'null';
  if (isJsonArray(value)) return 'an array';
  return isJsonObject(value) ? 'an object' : `a ${typeof value}`;
}

export function wrongKind(wanted: string, value: Json | undefined): ExpressionError {
  return new ExpressionError(`expected ${wanted}, but got ${describeType(value)}`);
}

export function asText(value: Json | undefined): string {
  if (typeof value !== 'string') throw wrongKind('a string', value);
  return value;
}

export function asNumber(value: Json | undefined): number {
  if (typeof value !== 'number') throw wrongKind('a number', value);
  return value;
}

export function asInteger(value: Json | undefined): number {
  if (typeof value !== 'number' || !Number.isInteger(value)) throw wrongKind('an integer', value);
  return value;
}

export function asBoolean(value: Json | undefined): boolean {
  if (typeof value !== 'boolean') throw wrongKind('a boolean', value);
  return value;
}

export function asArray(value: Json | undefined): readonly Json[] {
  if (!isJsonArray(value)) throw wrongKind('an array', value);
  return value;
}

export function asObject(value: Json | undefined): JsonObject {
  if (!isJsonObject(value)) throw wrongKind('an object', value);
  return value;
}

export function asSequence(value: Json | undefined): string | readonly Json[] {
  if (typeof value !== 'string' && !isJsonArray(value)) throw wrongKind('a string or an array', value);
  return value;
}

/** The text that `string()` gives. Booleans are capitalised, as .NET writes them. */
export function toText(value: Json | undefined): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}
