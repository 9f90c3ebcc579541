// A rule in words, as indented lines.

import { effectParameterOf } from '../effective/binding.js';
import { isExpression } from '../language/expression.js';
import { soleParameterOf } from '../language/parameter-uses.js';
import { positiveOperator } from '../language/policy/operators.js';
import type { Comparison, Condition } from '../language/policy/syntax.js';
import { getPath, isJsonArray, itemsIn, type Json, textIn } from '../model/json.js';
import { type Definition, effectName } from '../model/kinds/definition.js';
import { outlineOf } from './outline.js';

const VERBS: Readonly<Record<string, readonly [string, string]>> = {
  equals: ['is', 'is not'],
  in: ['is one of', 'is none of'],
  like: ['is like', 'is not like'],
  match: ['fits the pattern', 'does not fit the pattern'],
  matchinsensitively: ['fits, in any case, the pattern', 'does not fit, in any case, the pattern'],
  contains: ['contains', 'does not contain'],
  containskey: ['has the key', 'lacks the key'],
  less: ['is less than', 'is not less than'],
  lessorequals: ['is at most', 'is not at most'],
  greater: ['is more than', 'is not more than'],
  greaterorequals: ['is at least', 'is not at least'],
};

/** `deployed` are the types that its template writes. */
export function ruleInWords(definition: Definition, deployed: readonly string[]): string[] {
  const { condition, existence } = outlineOf(definition);
  const [effect, details] = ['effect', 'details'].map((key) => getPath(definition.properties.policyRule, 'then', key));
  const parameter = effectParameterOf(definition);
  const written = isExpression(String(effect)) ? String(effect) : effectName(String(effect));
  const related = textIn(details, 'type');
  const name = getPath(details, 'name');
  const lacking = related && `And there is no related ${textOf(related)}${name ? ` named ${textOf(name)}` : ''}`;
  return [
    ...withPrefix('When', condition ? linesOf(condition, true) : ['its condition, which is malformed, holds']),
    ...(lacking ? (existence ? withPrefix(`${lacking} in which`, linesOf(existence, true)) : [lacking]) : []),
    `The effect is ${parameter ? `the parameter ${parameter}` : written}`,
    ...(isJsonArray(details) ? details : itemsIn(getPath(details, 'operations'))).map((each) => `  ${changeOf(each)}`),
    ...(deployed.length > 0 ? [`  It deploys ${deployed.join(', ')}`] : []),
    ...itemsIn(getPath(details, 'actionNames')).map((action) => `  It blocks ${textOf(action)}`),
  ];
}

function withPrefix(prefix: string, [first, ...rest]: readonly string[]): string[] {
  return [`${prefix} ${first}`, ...rest];
}

/** Within a count, `counted` is the array, whose alias then means one item. */
function linesOf(condition: Condition, holds: boolean, counted = ''): string[] {
  if (condition.kind === 'not') return linesOf(condition.part, !holds, counted);
  if (condition.kind === 'comparison') return comparisonLines(condition, holds, counted);
  const [only, other] = condition.parts;
  if (only && !other) return linesOf(only, holds, counted);
  const heading = condition.kind === 'allOf' ? (holds ? 'all' : 'not all') : holds ? 'any' : 'none';
  return [
    `${heading} of these hold:`,
    ...condition.parts.flatMap((part) => linesOf(part, true, counted)).map((line) => `  ${line}`),
  ];
}

function comparisonLines({ source, operator, operand }: Comparison, holds: boolean, within: string): string[] {
  const name = positiveOperator(operator);
  const isNegated = name !== operator.toLowerCase() || (name === 'exists' && /^false$/i.test(String(operand)));
  const isEach = source.kind === 'field' && String(source.written).toLowerCase().replace(within, '').includes('[*]');
  // "Not every item is" differs from "every item is not".
  const side = Number(isEach ? isNegated : isNegated === holds);
  const predicate =
    name === 'exists' && !isExpression(String(operand))
      ? ['is there', 'is missing'][side]
      : `${VERBS[name]?.[side] ?? ['exists:', 'does not exist:'][side]} ${textOf(operand)}`;
  const subject = source.kind === 'value' ? textOf(source.written) : String(source.written);
  if (source.kind !== 'count') return [`${isEach ? (holds ? 'every ' : 'not every ') : ''}${subject} ${predicate}`];
  const counted = `the number of ${source.over === 'value' ? `items in ${textOf(source.written)}` : subject} ${predicate}`;
  return source.where
    ? withPrefix(
        `${counted}, counting those where`,
        linesOf(source.where, true, source.over === 'field' ? subject.toLowerCase() : within),
      )
    : [counted];
}

function changeOf(operation: Json): string {
  const [kind = 'add', field] = ['operation', 'field'].map((key) => textIn(operation, key));
  const value = textOf(getPath(operation, 'value') ?? null);
  const condition = getPath(operation, 'condition');
  const what = /^remove$/i.test(kind)
    ? `removes ${field}`
    : /^add$/i.test(kind)
      ? `adds ${value} as ${field}`
      : `sets ${field} to ${value}`;
  return `It ${what}${condition === undefined ? '' : ` if ${textOf(condition)}`}`;
}

function textOf(value: Json): string {
  const parameter = soleParameterOf(value);
  if (parameter !== undefined) return `the parameter ${parameter}`;
  return typeof value === 'string' && isExpression(value) ? value : JSON.stringify(value);
}
