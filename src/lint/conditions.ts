// How a rule's conditions are written. All checks but `star-in-match` are also in Microsoft's linter, and have its IDs.

import { isAlias, type Outline, ownerOf } from '../analysis/outline.js';
import { knownValue } from '../language/evaluate.js';
import { isExpression } from '../language/expression.js';
import type { Host } from '../language/interpreter.js';
import {
  type Comparison,
  type Condition,
  fieldTestedBy,
  isComparison,
  type Quantifier,
} from '../language/policy/syntax.js';
import type { AliasTable } from '../model/aliases.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { sameText } from '../model/json.js';
import { type Fault, note, show, showAll, warning } from '../validate/fault.js';

/** A longer path probably crosses a reference to another resource. */
const MAX_NESTED_BODIES = 2;

/** `host` gives the parameters' defaults. */
export function conditionFaults(outline: Outline, aliases: AliasTable | undefined, host: Host): Fault[] {
  return [
    ...outline.conditions.flatMap((each) =>
      each.kind === 'not' ? [] : isComparison(each) ? comparisonFaults(each, host) : quantifierFaults(each),
    ),
    ...severalTypes(outline, aliases),
    ...(aliases ? deepAliases(outline, aliases) : []),
  ];
}

function comparisonFaults(comparison: Comparison, host: Host): Fault[] {
  const { operator, operand, path } = comparison;
  const field = `policyRule.${path}.${operator}`;
  const pattern = typeof operand === 'string' && !isExpression(operand) ? operand : undefined;
  const exact = /^not/i.test(operator) ? 'notEquals' : 'equals';
  const faults: Fault[] = [];
  if (fieldTestedBy(comparison) === 'type' && /^(like|match|matchInsensitively|contains)$/i.test(operator)) {
    const cause = `tests the type with ${show(operator)} ${show(operand)}, which may take in types that are not meant`;
    faults.push(note(field, 'broad-type-matching-operator', cause, 'Name the types with "equals" or "in".'));
  }
  if (/^(not)?like$/i.test(operator) && pattern?.includes('*') === false) {
    const cause = `gives ${show(operator)} the pattern ${show(pattern)}, which has no *, and so fits only that very text`;
    faults.push(note(field, 'like-notlike-without-wildcards', cause, `Add the *, or write "${exact}".`));
  }
  if (/^(not)?matchInsensitively$/i.test(operator) && pattern !== undefined && !/[#?.]/.test(pattern)) {
    const cause = `gives ${show(operator)} the pattern ${show(pattern)}, which has none of # ? and ., and so fits only that very text`;
    faults.push(note(field, 'match-without-wildcards', cause, `Add one of them, or write "${exact}".`));
  }
  const given = /^(not)?match/i.test(operator) ? knownValue(operand, host) : undefined;
  if (typeof given === 'string' && given.includes('*') && given.length > 1) {
    const cause = `gives ${show(operator)} the pattern ${show(given)}, in which * is an ordinary character`;
    faults.push(warning(field, 'star-in-match', cause, 'Use "like", where * stands for any text.'));
  }
  return faults;
}

function quantifierFaults(quantifier: Quantifier): Fault[] {
  const { kind, parts } = quantifier;
  const field = `policyRule.${quantifier.path}`;
  if (parts.length === 1)
    return [
      note(
        field,
        'unnecessary-quantifier-wrapper',
        `has an ${kind} of one condition`,
        'Write that condition in its place.',
      ),
    ];
  const isAlike = (part: Condition): part is Quantifier => part.kind === kind && part.parts.length > 1;
  const typeAt = parts.findIndex((part) => isComparison(part) && fieldTestedBy(part) === 'type');
  return [
    ...parts
      .filter(isAlike)
      .map(({ path }) =>
        note(
          `policyRule.${path}`,
          'nested-same-type-quantifiers-should-be-flattened',
          `has an ${kind} directly in another`,
          'Move its conditions into the outer one.',
        ),
      ),
    ...(kind === 'allOf' && typeAt > 0
      ? [
          note(
            `${field}.${typeAt}`,
            'type-condition-first-in-allof',
            'tests the type after other conditions',
            'Put it first, where readers look for it.',
          ),
        ]
      : []),
    ...repeatedComparisons(quantifier),
  ];
}

function repeatedComparisons({ kind, parts }: Quantifier): Fault[] {
  const [operator, list, code] =
    kind === 'anyOf'
      ? (['equals', 'in', 'simplify-multiple-equals-to-in'] as const)
      : (['notEquals', 'notIn', 'simplify-multiple-notequals-to-notin'] as const);
  // "All are a, or all are b" is not "each is a or b".
  const canMerge = (field: string | undefined): boolean =>
    field !== undefined && (kind === 'allOf' || !field.includes('[*]'));
  const alike = parts
    .filter(isComparison)
    .filter((each) => sameText(each.operator, operator) && canMerge(fieldTestedBy(each)));
  return [...groupBy(alike, fieldTestedBy).values()].flatMap(([first, ...others]) =>
    first && others.length > 0
      ? note(
          `policyRule.${first.path}`,
          code,
          `has ${others.length + 1} "${operator}" conditions on ${show(first.source.written)} in one ${kind}`,
          `Write one "${list}" with a list.`,
        )
      : [],
  );
}

function severalTypes({ comparisons, fields }: Outline, aliases: AliasTable | undefined): Fault[] {
  const named = comparisons
    .filter(
      (each) => each.path.startsWith('if') && fieldTestedBy(each) === 'type' && /^(equals|in)$/i.test(each.operator),
    )
    .flatMap(({ operand }) => [operand].flat().map(String))
    .filter((type) => !isExpression(type));
  const owners = fields
    .filter((each) => /^if\b/i.test(each.path) && isAlias(each))
    .flatMap(({ text }) => {
      const listed = aliases?.typesWith(text.toLowerCase()) ?? [];
      if (listed.some((type) => named.some((each) => sameText(each, type)))) return [];
      return listed.length > 0 ? listed : ownerOf(text).includes('/') ? ownerOf(text) : [];
    });
  const types = uniqueBy([...named, ...owners], (type) => type.toLowerCase());
  const remedy = 'If one type is meant, narrow the rule to it. A set can gather a definition for each.';
  return types.length > 1
    ? [
        note(
          'policyRule.if',
          'policy-rule-references-multiple-resource-types',
          `concerns several types: ${showAll(types)}`,
          remedy,
        ),
      ]
    : [];
}

function deepAliases({ fields }: Outline, aliases: AliasTable): Fault[] {
  return fields.filter(isAlias).flatMap(({ text, path }) => {
    const key = text.toLowerCase();
    const paths = aliases.typesWith(key).map((type) => aliases.target(type, key, undefined)?.path ?? '');
    if (
      !paths.some((each) => each.split('.').filter((step) => sameText(step, 'properties')).length > MAX_NESTED_BODIES)
    )
      return [];
    const cause = `reads ${show(text)}, whose path probably runs through a reference to another resource, and so finds nothing`;
    return note(
      `policyRule.${path}`,
      'deeply-nested-field-alias',
      cause,
      'Look for the property in a real resource. If it is not there, test the other resource itself.',
    );
  });
}
