// What a definition's rule holds, listed once for all the checks that go through it. Paths start at the rule.

import { attempt } from '../language/evaluate.js';
import { type Expression, isExpression, parseExpression, visitExpression } from '../language/expression.js';
import { type ExpressionSite, expressionsInRule } from '../language/parameter-uses.js';
import {
  type Comparison,
  type Condition,
  conditionsIn,
  isComparison,
  parseCondition,
} from '../language/policy/syntax.js';
import { memoize } from '../model/collections.js';
import { getPath, isJsonArray, itemsIn, type Json, type JsonObject, textIn } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';

export interface FieldUse {
  readonly text: string;
  readonly path: string;
  /** `if` and `field()` read the resource, an existence condition a related one, and the effect writes the resource. */
  readonly by: 'rule' | 'existence' | 'modify' | 'append';
}

export interface ParsedSite {
  readonly path: string;
  readonly expression: Expression;
}

export interface Outline {
  /** Absent if it is malformed, as is the next. */
  readonly condition?: Condition;
  readonly existence?: Condition;
  readonly expressions: readonly ParsedSite[];
  /** Of the condition and the existence condition, and of the counts in them. */
  readonly conditions: readonly Condition[];
  readonly comparisons: readonly Comparison[];
  /** The fields whose names are written out. */
  readonly fields: readonly FieldUse[];
}

export const EXISTENCE = 'then.details.existenceCondition';
const outlines = new WeakMap<JsonObject, Outline>();

/** Undefined if it is absent or malformed. */
export function conditionAt(policyRule: JsonObject, path: string): Condition | undefined {
  const written = getPath(policyRule, ...path.split('.'));
  const parsed = written ? attempt(() => parseCondition(written, path)) : undefined;
  return parsed?.known ? parsed.value : undefined;
}

/** Those that parse. */
export function parsedSites(sites: readonly ExpressionSite[]): ParsedSite[] {
  return sites.flatMap(({ text, path }) => {
    const parsed = attempt(() => parseExpression(text));
    return parsed.known ? { path, expression: parsed.value } : [];
  });
}

export function outlineOf(definition: Definition): Outline {
  const { policyRule } = definition.properties;
  return memoize(outlines, policyRule, () => {
    const [condition, existence] = ['if', EXISTENCE].map((path) => conditionAt(policyRule, path));
    const expressions = parsedSites(expressionsInRule(policyRule));
    const conditions = [condition, existence].flatMap((each) => (each ? conditionsIn(each) : []));
    const comparisons = conditions.filter(isComparison);
    const used = [
      ...comparisons.flatMap(fieldTested),
      ...expressions.flatMap(fieldsRead),
      ...fieldsWritten(getPath(policyRule, 'then', 'details')),
    ];
    const fields = used.filter(({ text }) => !isExpression(text));
    return { condition, existence, expressions, conditions, comparisons, fields };
  });
}

export function isAlias({ text }: Pick<FieldUse, 'text'>): boolean {
  return /^[\w.]+\//.test(text) && !/^(tags|identity)\./i.test(text);
}

/** The type, or for older aliases only the namespace, that an alias is named after. */
export function ownerOf(alias: string): string {
  return alias.slice(0, alias.lastIndexOf('/'));
}

function fieldTested({ source, path }: Comparison): FieldUse[] {
  const by = path.startsWith(EXISTENCE) ? 'existence' : 'rule';
  if (source.kind === 'count')
    return source.over === 'field' ? [{ text: String(source.written), path: `${path}.count.field`, by }] : [];
  return source.kind === 'field' ? [{ text: String(source.written), path: `${path}.field`, by }] : [];
}

function fieldsRead({ path, expression }: ParsedSite): FieldUse[] {
  const uses: FieldUse[] = [];
  visitExpression(expression, (node) => {
    const [name] = node.type === 'call' && (node.name === 'field' || node.name === 'current') ? node.args : [];
    if (name?.type !== 'literal' || node.type !== 'call') return;
    const use = { text: String(name.value), path };
    if (node.name === 'field') uses.push({ ...use, by: 'rule' });
    else if (isAlias(use))
      uses.push({ ...use, by: path.toLowerCase().startsWith(EXISTENCE.toLowerCase()) ? 'existence' : 'rule' });
  });
  return uses;
}

function fieldsWritten(details: Json | undefined): FieldUse[] {
  const [entries, base, by] = isJsonArray(details)
    ? ([details, 'then.details', 'append'] as const)
    : ([itemsIn(getPath(details, 'operations')), 'then.details.operations', 'modify'] as const);
  return entries.flatMap((entry, index) => {
    const text = textIn(entry, 'field');
    return text === undefined ? [] : { text, path: `${base}.${index}.field`, by };
  });
}
