// What is certain of conditions. Only comparisons whose every outcome the search reaches are kept, and the rest are taken
// to go the condition's way, so that finding no resource means that there is none.

import { knownValue } from '../language/evaluate.js';
import { isExpression } from '../language/expression.js';
import { relaxed } from '../language/policy/applicability.js';
import type { Rule } from '../language/policy/index.js';
import { type Comparison, type Condition, comparisonsIn, fieldTestedBy } from '../language/policy/syntax.js';
import type { Json } from '../model/json.js';
import { isAlias, ownerOf } from './outline.js';
import { CaseSearch } from './search/index.js';

/** A condition, with the rule that gives its parameters their values. */
export interface BoundCondition {
  readonly rule: Rule;
  readonly condition: Condition;
}

/** Whether no resource, of these types or of any, meets all the conditions. */
export function isImpossible(bound: readonly BoundCondition[], types?: readonly string[]): boolean {
  const conditions = bound.map(({ rule, condition }) => relaxed(condition, (each) => isSearchedFully(each, rule)));
  const search = new CaseSearch(
    bound.map(({ rule }) => rule),
    { now: 0, conditions, types },
  );
  const found = search.find(
    bound.map(() => true),
    () => true,
  );
  return found.case === undefined && !found.gaveUp;
}

/** Whether a rule's `if` holds for no resource. */
export function neverMatches(rule: Rule): boolean {
  const { condition, types } = rule;
  if (condition === undefined || types?.length === 0) return condition !== undefined;
  return mayContradict(condition, types) && isImpossible([{ rule, condition }], types);
}

/** Most rules test each field of their own type once, and some resource meets any such rule. That spares them the search. */
function mayContradict(condition: Condition, types: readonly string[] | undefined): boolean {
  const fields = comparisonsIn(condition).map((each) => fieldTestedBy(each) ?? '');
  const others = fields.filter((field) => field !== 'type');
  const isForeign = (text: string): boolean => isAlias({ text }) && (types?.length !== 1 || types[0] !== ownerOf(text));
  const overlaps = (field: string, at: number): boolean =>
    others.some((other, place) => place !== at && other.startsWith(field));
  const mayBeEmpty = comparisonsIn(condition).some(({ operand }) =>
    Array.isArray(operand) ? operand.length === 0 : isExpression(String(operand)),
  );
  return (
    mayBeEmpty ||
    fields.length - others.length > 1 ||
    others.some((field, at) => field === '' || isForeign(field) || overlaps(field, at))
  );
}

function isSearchedFully({ source, operator, operand }: Comparison, rule: Rule): boolean {
  const [subject, value] = [source.written, operand].map((each) => knownValue(each, rule.environment.host));
  if (subject === undefined || value === undefined || source.kind === 'count' || source.kind === 'source') return false;
  if (source.kind === 'value') return true;
  const text = String(subject);
  const isScalar = (each: Json): boolean => typeof each !== 'object' && each !== '';
  const isOrdered = /^(less|greater)/i.test(operator) && Number.isInteger(value);
  const isListed = /^((not)?(equals|in)|exists)$/i.test(operator) && [value].flat().every(isScalar);
  return (isOrdered || isListed) && !text.includes('[*]') && hasKnownPath(text, rule);
}

/** An alias may serve a type that it is not named after, which only a table shows. */
function hasKnownPath(text: string, { environment: { aliases }, types }: Rule): boolean {
  if (!isAlias({ text })) return true;
  return (
    (aliases?.typesWith(text.toLowerCase()).length ?? 0) > 0 ||
    (types?.length === 1 && types[0] === ownerOf(text).toLowerCase())
  );
}
