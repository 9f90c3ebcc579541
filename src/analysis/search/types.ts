// The types of resource on which rules may differ.

import { knownValue } from '../../language/evaluate.js';
import type { Rule } from '../../language/policy/index.js';
import { positiveOperator } from '../../language/policy/operators.js';
import { type Comparison, conditionsIn, fieldTestedBy, isComparison } from '../../language/policy/syntax.js';
import { uniqueBy } from '../../model/collections.js';
import { RESOURCE_GROUP_TYPE } from '../../model/ids.js';
import { textsIn } from '../../model/json.js';
import { ownerOf } from '../outline.js';
import { hintsFor, merged, samplesOf } from './hints.js';

/** For a rule that does not name them: a type with tags, one without, a resource group, and one that no rule names. */
const OTHER_TYPES = [
  'Microsoft.Storage/storageAccounts',
  RESOURCE_GROUP_TYPE,
  'Microsoft.Network/virtualNetworks/subnets',
  'Microsoft.Example/examples',
];

const ALIAS = /\b[a-z]\w*(\.\w+)+\/[\w./[\]*-]+/gi;

/** Those that the rules name come first, and then those whose aliases they read. */
export function typesToTry(rules: readonly Rule[]): string[] {
  const compared = rules.flatMap((rule) =>
    (rule.condition ? conditionsIn(rule.condition).filter(isComparison) : []).map((comparison) => ({
      rule,
      comparison,
    })),
  );
  const hints = merged(
    compared.flatMap(({ rule, comparison: { operator, operand, ...rest } }) => {
      const value = testsType(rest) ? knownValue(operand, rule.environment.host) : undefined;
      return value === undefined ? [] : hintsFor(positiveOperator(operator), value);
    }),
  );
  const aliases = new Set(
    compared.flatMap(({ comparison: { source, operand } }) =>
      textsIn([source.written, operand]).flatMap((text) => text.match(ALIAS) ?? []),
    ),
  );
  const named = new Set(hints.values.map((type) => String(type).toLowerCase()));
  const owners = [...aliases].flatMap((alias) =>
    named.has(alias.toLowerCase()) ? [] : ownersOf(alias, rules[0] as Rule),
  );
  const isType = (text: unknown): text is string => typeof text === 'string' && /^[^/]+\/[^/]/.test(text);
  const fitting = samplesOf({ values: [], patterns: hints.patterns }).map((text) =>
    isType(text) ? text : `Microsoft.Example/${text}`,
  );
  return uniqueBy(
    [
      ...hints.values.filter(isType),
      ...owners,
      ...(hints.patterns.length > 0 ? fitting : []),
      ...OTHER_TYPES,
      ...hints.values.map(String),
    ],
    (type) => type.toLowerCase(),
  );
}

function testsType(comparison: Pick<Comparison, 'source'>): boolean {
  return fieldTestedBy(comparison) === 'type' || /\bfield\(\s*'type'\s*\)/i.test(String(comparison.source.written));
}

function ownersOf(alias: string, { environment: { aliases } }: Rule): string[] {
  const owner = ownerOf(alias);
  const listed = aliases?.typesWith(alias.toLowerCase()) ?? [];
  if (listed.length > 0) return listed.map((type) => (type === owner.toLowerCase() ? owner : type));
  return [owner.includes('/') ? owner : `${owner}/examples`];
}
