// What Azure asks of a parameter's value before it deploys anything.

import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { kindOf } from '../functions/arguments.js';
import { looselyEqual } from '../policy/operators.js';
import { nameOfType, type TypedPart, undeclaredKeys } from './declared-types.js';

const KINDS = new Map([
  ['array', 'an array'],
  ['bool', 'a boolean'],
  ['int', 'a number'],
  ['object', 'an object'],
  ['secureobject', 'an object'],
  ['securestring', 'a string'],
  ['string', 'a string'],
]);

/** A command line has only text, and YAML takes `2024` for a number. As the Azure CLI does, this follows the type. */
export function convertedTo(type: JsonObject, value: Json): Json {
  const kind = KINDS.get(nameOfType(type));
  if (kind === 'a string' && (typeof value === 'number' || typeof value === 'boolean')) return String(value);
  if (typeof value !== 'string') return value;
  if (kind === 'a boolean' && /^(true|false)$/i.test(value)) return /true/i.test(value);
  return kind === 'a number' && /^-?\d{1,15}$/.test(value) ? Number(value) : value;
}

export function isAllowed({ value, type }: TypedPart): boolean {
  const allowed = getPath(type, 'allowedValues');
  if (value === null || value === undefined || !isJsonArray(allowed) || allowed.length === 0) return true;
  const isListed = (item: Json) => allowed.some((each) => looselyEqual(each, item));
  return isListed(value) || (isJsonArray(value) && value.every(isListed));
}

/** How a value fails its type, as the end of a sentence about it. */
export function breachOf({ value, type }: TypedPart): string | undefined {
  const kind = KINDS.get(nameOfType(type));
  if (kind === undefined) return undefined;
  if (value === null || value === undefined) return isOptional(type) ? undefined : 'has no value';
  if (kindOf(value) !== kind) return `must be ${kind}, not ${kindOf(value)}`;
  if (typeof value === 'number') return outside(value, type, 'Value', 'must be');
  if (typeof value === 'string' || isJsonArray(value))
    return outside(value.length, type, 'Length', 'must have a length of');
  const isSealed = getPath(type, 'additionalProperties') === false;
  const [extra] = isSealed && isJsonObject(value) ? undeclaredKeys(value, type) : [];
  return extra === undefined ? undefined : `cannot have the key "${extra}"`;
}

export function isOptional(type: JsonObject): boolean {
  return getPath(type, 'defaultValue') !== undefined || getPath(type, 'nullable') === true;
}

function outside(amount: number, type: JsonObject, measure: 'Value' | 'Length', words: string): string | undefined {
  const [least, most] = [getPath(type, `min${measure}`), getPath(type, `max${measure}`)];
  if (typeof least === 'number' && amount < least) return `${words} at least ${least}`;
  return typeof most === 'number' && amount > most ? `${words} at most ${most}` : undefined;
}
