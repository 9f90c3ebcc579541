// A rule's conditions as a tree, whatever the case of their keywords.

import { memoize } from '../../model/collections.js';
import { getIgnoringCase, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { OPERATORS } from './operators.js';

export type Condition = Quantifier | { readonly kind: 'not'; readonly part: Condition } | Comparison;

export interface Quantifier {
  readonly kind: 'allOf' | 'anyOf';
  readonly parts: readonly Condition[];
  /** Of its list, as in `if.allOf`. One that no rule holds as it is has none. */
  readonly path?: string;
}

export interface Comparison {
  readonly kind: 'comparison';
  /** Dotted, from the rule: `if.allOf.1`. */
  readonly path: string;
  readonly source: ComparedValue;
  /** As the rule spells it. */
  readonly operator: string;
  readonly operand: Json;
}

export type ComparedValue = { readonly kind: 'field' | 'value' | 'source'; readonly written: Json } | Count;

export interface Count {
  readonly kind: 'count';
  readonly over: 'field' | 'value';
  readonly written: Json;
  /** Of a value count, in lower case. */
  readonly name: string;
  readonly where?: Condition;
}

/** Azure's limit on nested conditions. */
const MAX_DEPTH = 512;
const parsed = new WeakMap<JsonObject, Map<string, Condition>>();
const SOURCES = ['field', 'value', 'count', 'source'] as const;

/** Throws `ExpressionError` for a condition that Azure would refuse. */
export function parseCondition(json: Json | undefined, path: string): Condition {
  return isJsonObject(json)
    ? memoize(
        memoize(parsed, json, () => new Map()),
        path,
        () => parseNested(json, path, 0),
      )
    : parseNested(json, path, 0);
}

function parseNested(json: Json | undefined, path: string, depth: number): Condition {
  if (!isJsonObject(json)) throw malformed(path, 'must be an object');
  if (depth > MAX_DEPTH) throw new ExpressionError(`The conditions are nested more than ${MAX_DEPTH} deep.`);
  const keys = Object.keys(json);
  const logical = keys.find((key) => /^(allOf|anyOf|not)$/i.test(key));
  if (logical === undefined) return parseComparison(json, path, depth);
  if (keys.length > 1) throw malformed(path, `has other keys beside ${logical}`);
  const [inner, innerPath] = [json[logical], `${path}.${logical}`];
  if (/^not$/i.test(logical)) return { kind: 'not', part: parseNested(inner, innerPath, depth + 1) };
  if (!isJsonArray(inner)) throw malformed(innerPath, 'must be an array');
  const parts = inner.map((part, index) => parseNested(part, `${innerPath}.${index}`, depth + 1));
  return { kind: /^allOf$/i.test(logical) ? 'allOf' : 'anyOf', parts, path: innerPath };
}

/** Every comparison in a condition, leaving out those in the `where` of a count. */
export function comparisonsIn(condition: Condition, found: Comparison[] = []): Comparison[] {
  if (condition.kind === 'comparison') found.push(condition);
  else for (const part of condition.kind === 'not' ? [condition.part] : condition.parts) comparisonsIn(part, found);
  return found;
}

/** The same, each with whether an odd number of `not` stands around it. */
export function signedComparisonsIn(condition: Condition, isNegated = false): (Comparison & { isNegated: boolean })[] {
  if (condition.kind === 'comparison') return [{ ...condition, isNegated }];
  if (condition.kind === 'not') return signedComparisonsIn(condition.part, !isNegated);
  return condition.parts.flatMap((part) => signedComparisonsIn(part, isNegated));
}

/** A condition and all that it holds, each before its parts, those in the `where` of a count included. */
export function conditionsIn(condition: Condition, found: Condition[] = []): Condition[] {
  found.push(condition);
  if (condition.kind === 'not') conditionsIn(condition.part, found);
  else if (condition.kind !== 'comparison') for (const part of condition.parts) conditionsIn(part, found);
  else if (condition.source.kind === 'count' && condition.source.where) conditionsIn(condition.source.where, found);
  return found;
}

export function isComparison(condition: Condition): condition is Comparison {
  return condition.kind === 'comparison';
}

/** The field that a comparison tests, in lower case. */
export function fieldTestedBy({ source }: Pick<Comparison, 'source'>): string | undefined {
  return source.kind === 'field' ? String(source.written).toLowerCase() : undefined;
}

function parseComparison(json: JsonObject, path: string, depth: number): Comparison {
  const keys = Object.keys(json);
  const kind = SOURCES.find((source) => getIgnoringCase(json, source) !== undefined);
  const operator = keys.find((key) => OPERATORS.has(key.toLowerCase()));
  if (kind === undefined || operator === undefined || keys.length !== 2) {
    throw malformed(path, 'needs exactly one of field, value and count, and one operator');
  }
  const written = getIgnoringCase(json, kind) ?? null;
  if (kind === 'field' && typeof written !== 'string') throw malformed(`${path}.field`, 'must be a string');
  const source = kind === 'count' ? parseCount(written, `${path}.count`, depth) : { kind, written };
  return { kind: 'comparison', path, source, operator, operand: json[operator] ?? null };
}

function parseCount(json: Json, path: string, depth: number): Count {
  if (!isJsonObject(json)) throw malformed(path, 'must be an object');
  const [field, value, name, where] = ['field', 'value', 'name', 'where'].map((key) => getIgnoringCase(json, key));
  if ((field === undefined) === (value === undefined)) throw malformed(path, 'needs either a field or a value');
  if (field !== undefined && typeof field !== 'string') throw malformed(`${path}.field`, 'must be a string');
  if (name !== undefined && (typeof name !== 'string' || field !== undefined)) {
    throw malformed(`${path}.name`, 'must be a string, and belongs only to a value count');
  }
  return {
    kind: 'count',
    over: field === undefined ? 'value' : 'field',
    written: field ?? value ?? null,
    name: name?.toLowerCase() ?? 'default',
    where: where === undefined ? undefined : parseNested(where, `${path}.where`, depth + 1),
  };
}

function malformed(path: string, fault: string): ExpressionError {
  return new ExpressionError(`${path} ${fault}.`);
}
