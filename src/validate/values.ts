// Whether a value suits a parameter's declaration.
import { isJsonArray, isJsonObject, type Json, sameJson, sameText } from '../model/json.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import { show, showAll } from './fault.js';

const TYPES: Readonly<Record<string, (value: Json) => boolean>> = {
  String: (value) => typeof value === 'string',
  Array: isJsonArray,
  Object: isJsonObject,
  Boolean: (value) => typeof value === 'boolean',
  Integer: Number.isInteger,
  Float: (value) => typeof value === 'number',
  DateTime: (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value)),
};
const TYPE_TESTS = new Map(Object.entries(TYPES).map(([name, test]) => [name.toLowerCase(), test]));

export const PARAMETER_TYPES = Object.keys(TYPES);

export interface Misfit {
  readonly code: 'wrong-value-type' | 'value-not-allowed';
  /** Reads on from the parameter's name. */
  readonly cause: string;
  readonly remedy: string;
}

export function hasDefault({ defaultValue }: ParameterDeclaration): boolean {
  return defaultValue !== undefined && defaultValue !== null;
}

/** Undefined when any value will do. Built-ins write an empty list to mean that. */
export function allowedValuesOf({ allowedValues }: ParameterDeclaration): readonly Json[] | undefined {
  return allowedValues?.length ? allowedValues : undefined;
}

/** Null is no value at all. */
export function misfitOf(value: Json, declaration: ParameterDeclaration): Misfit | undefined {
  return value === null ? undefined : (wrongType(value, declaration) ?? notAllowed(value, declaration));
}

/** Azure coerces nothing. An unknown type is the declaration's fault, not the value's. */
function wrongType(value: Json, { type }: ParameterDeclaration): Misfit | undefined {
  if (TYPE_TESTS.get(type.toLowerCase())?.(value) ?? true) return undefined;
  const isScalar = typeof value === 'number' || typeof value === 'boolean';
  return {
    code: 'wrong-value-type',
    cause: `the value ${show(value)}, which is not of type ${type}`,
    remedy: isScalar && sameText(type, 'String') ? 'Put the value in quotes.' : `Give a value of type ${type}.`,
  };
}

/** Letter case counts. The list of an array parameter holds the permitted elements, or else whole arrays. */
function notAllowed(value: Json, declaration: ParameterDeclaration): Misfit | undefined {
  const allowed = allowedValuesOf(declaration);
  if (allowed === undefined) return undefined;
  const isListed = (item: Json) =>
    typeof item === 'object' ? allowed.some((other) => sameJson(other, item)) : allowed.includes(item);
  if (isListed(value)) return undefined;
  const stray = isJsonArray(value) ? value.find((item) => !isListed(item)) : value;
  if (stray === undefined) return undefined;
  const recased = allowed.find((other) => sameText(JSON.stringify(other), JSON.stringify(stray)));
  return {
    code: 'value-not-allowed',
    cause: `the value ${show(stray)}, which is not among its allowedValues`,
    remedy: recased === undefined ? `Use one of ${showAll(allowed)}.` : `Letter case counts: write ${show(recased)}.`,
  };
}
