// A condition that was met, in words for someone who does not know policy.

import { labelOf } from '../effective/rules.js';
import type { Finding } from '../language/policy/index.js';
import { shown } from '../language/unknown.js';
import { isJsonArray, type Json } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { someOf } from '../model/wording.js';

export interface MetCondition {
  /** A property, by its path in the body or its Terraform attribute, or else what the rule computes. */
  readonly field: string;
  /** Absent if the resource has none. */
  readonly value?: Json;
  /** What the value must be for the condition not to be met, as in `must be one of "a" or "b"`. */
  readonly requirement: string;
}

/** To meet the comparison, and not to. */
const REQUIREMENTS: Readonly<Record<string, readonly [string, string]>> = {
  equals: ['be', 'not be'],
  in: ['be one of', 'be none of'],
  like: ['fit the pattern', 'not fit the pattern'],
  match: ['fit the pattern', 'not fit the pattern'],
  matchinsensitively: ['fit the pattern', 'not fit the pattern'],
  contains: ['contain', 'not contain'],
  containskey: ['have the key', 'not have the key'],
  less: ['be less than', 'be at least'],
  lessorequals: ['be at most', 'be more than'],
  greater: ['be more than', 'be at most'],
  greaterorequals: ['be at least', 'be less than'],
};
const MAX_LISTED = 12;
const MAX_CHARACTERS = 200;
/** A longer expression tells a reader less than the fields that it reads. */
const MAX_EXPRESSION = 80;

export const DELETION_REMEDY = 'Keep it, or ask for an exemption.';

export function policyTitleOf(definition: Definition): string {
  return definition.properties.displayName || labelOf(definition);
}

/** `fieldNameOf` gives a field's name as the reader's own file has it. The type is left out, unless it is all that was tested. */
export function conditionsOf(findings: readonly Finding[], fieldNameOf: (field: string) => string): MetCondition[] {
  const flat = (each: Finding): readonly Finding[] => (each.within?.length ? each.within.flatMap(flat) : [each]);
  const all = findings.flatMap(flat);
  const telling = all.filter(({ subject }) => !/^type$/i.test(subject) && !isConstant(subject));
  const named = (subject: string): string => {
    if (!subject.startsWith('[') || subject.length <= MAX_EXPRESSION) return fieldNameOf(subject);
    const read = [...subject.matchAll(/\b(?:field|current)\('([^']*\/[^']*)'\)/gi)].map(([, field = '']) =>
      fieldNameOf(field),
    );
    return `what the rule computes from ${[...new Set(read)].join(' and ') || 'the resource'}`;
  };
  return (telling.length > 0 ? telling : all).map((finding) => {
    const { subject, actual } = finding;
    const value =
      subject.includes('[*]') && isJsonArray(actual) && actual.length === 1 ? (actual[0] ?? undefined) : actual;
    const [, counted] = /^count of (.*)/s.exec(subject) ?? [];
    const field = counted === undefined ? named(subject) : `the number of matching ${named(counted)}`;
    return { field, ...(value !== undefined && { value }), requirement: `must ${requirementOf(finding)}` };
  });
}

/** An expression that reads only the assignment's parameters, or the API version, is nothing to change in a resource. */
function isConstant(subject: string): boolean {
  return subject.startsWith('[') && !/\b(field|current|resourceGroup|subscription)\s*\(|\.identity\b/i.test(subject);
}

function requirementOf({ operator, expected, holds }: Finding): string {
  const name = operator.toLowerCase().replace(/^not/, '');
  const mustMeet = (name === operator.toLowerCase()) !== holds;
  if (name === 'exists') return mustMeet === /^true$/i.test(String(expected)) ? 'be set' : 'not be set';
  if (name === 'equals' && /^(true|false)$/i.test(String(expected)))
    return `be ${mustMeet === /^true$/i.test(String(expected))}`;
  if (name === 'like' && expected === '*') return mustMeet ? 'be set' : 'not be set';
  const operand =
    name === 'in' && isJsonArray(expected)
      ? someOf(expected.map(textOf), MAX_LISTED) || 'an empty list'
      : textOf(expected);
  return `${REQUIREMENTS[name]?.[mustMeet ? 0 : 1] ?? operator} ${operand}`;
}

export function textOf(value: Json): string {
  const text = shown(JSON.stringify(value));
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…` : text;
}

/** What the resource has, in a sentence. */
export function reasonFrom(conditions: readonly MetCondition[]): string {
  const facts = conditions.map(({ field, value }) => `${field} is ${value === undefined ? 'not set' : textOf(value)}`);
  return `${[...new Set(facts)].join(', and ')}.`;
}

/** What to change, in a sentence. */
export function remedyFrom(conditions: readonly MetCondition[]): string | undefined {
  if (conditions.every(({ field }) => /^type$/i.test(field)))
    return conditions.length > 0 ? 'Do without this type of resource here.' : undefined;
  const demands = [...new Set(conditions.map(({ field, requirement }) => `${field} ${requirement}`))];
  return `${demands.join(', or ')}.`;
}
