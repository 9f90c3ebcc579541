import { isJsonArray, isJsonObject, type Json, type JsonObject, keyIgnoringCase, sameText } from '../../model/json.js';
import { refuse } from '../errors.js';

/** The type that the service reads a part of a request into. */
export type Shape =
  | 'any'
  | 'string'
  | 'number'
  | 'object'
  | 'ignored'
  | { readonly oneOf: readonly string[]; readonly open?: true }
  | { readonly listOf: Shape }
  | { readonly mapOf: Shape }
  | Typed;

interface Typed {
  readonly typeName: string;
  readonly members: Readonly<Record<string, Shape>>;
  readonly open?: true;
}

interface Reading {
  readonly path: string;
  /** Keeps unknown members and values, as a tenant file may hold what a newer service wrote. */
  readonly lenient: boolean;
}

function invalid(detail: string, { path }: Reading): never {
  const message = `The request content was invalid and could not be deserialized: '${detail}. Path '${path}'.'`;
  return refuse('InvalidRequestContent', message);
}

function within(reading: Reading, key: string | number): Reading {
  return { ...reading, path: reading.path === '' ? String(key) : `${reading.path}.${key}` };
}

function entriesOf(value: Json, reading: Reading): [string, Json][] {
  if (!isJsonObject(value)) invalid('Expected an object', reading);
  return Object.entries(value).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

function readTyped(value: Json, shape: Typed, reading: Reading): JsonObject {
  const entries = entriesOf(value, reading).flatMap(([key, item]): [string, Json][] => {
    const name = keyIgnoringCase(shape.members, key);
    const member = name === undefined ? undefined : shape.members[name];
    if (name === undefined || member === undefined) {
      if (shape.open || reading.lenient) return [[key, item]];
      // Azure/azure-powershell#9012
      invalid(`Could not find member '${key}' on object of type '${shape.typeName}'`, within(reading, key));
    }
    if (member === 'ignored') return reading.lenient ? [[name, item]] : [];
    return item === null && member !== 'any' ? [] : [[name, read(item, member, within(reading, name))]];
  });
  return Object.fromEntries(entries);
}

function readMap(value: Json, shape: Shape, reading: Reading): JsonObject {
  const entries = entriesOf(value, reading);
  // Assumed: names ignore case everywhere else, so two that differ only in case collide.
  if (new Set(entries.map(([key]) => key.toLowerCase())).size < entries.length) {
    invalid('An item with the same key has already been added', reading);
  }
  return Object.fromEntries(entries.map(([key, item]) => [key, read(item, shape, within(reading, key))]));
}

function read(value: Json, shape: Shape, reading: Reading): Json {
  if (shape === 'any' || shape === 'ignored') return value;
  if (shape === 'object') return isJsonObject(value) ? value : invalid('Expected an object', reading);
  if (typeof shape === 'string') return typeof value === shape ? value : invalid(`Expected a ${shape}`, reading);
  if ('members' in shape) return readTyped(value, shape, reading);
  if ('mapOf' in shape) return readMap(value, shape.mapOf, reading);
  if ('listOf' in shape) {
    if (!isJsonArray(value)) invalid('Expected an array', reading);
    return value.map((item, index) => read(item, shape.listOf, within(reading, index)));
  }
  if (typeof value !== 'string') invalid('Expected a string', reading);
  const choice = shape.oneOf.find((candidate) => sameText(candidate, value));
  if (choice === undefined && !shape.open && !reading.lenient) {
    invalid(`Error converting value "${value}": expected one of ${shape.oneOf.join(', ')}`, reading);
  }
  return choice ?? value;
}

/** Reads a body as the service does: typed keys and fixed values take their canonical case, and nulls go. */
export function readShape<T>(value: Json | undefined, shape: Shape, lenient = false): T {
  const reading = { path: '', lenient };
  const body = read(value ?? null, shape, reading);
  if (isJsonObject(body) && body.properties === undefined) invalid("Required property 'properties' not found", reading);
  return body as T;
}
