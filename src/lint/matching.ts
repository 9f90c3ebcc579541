// Rules that match more, or less, than they seem to.

import { evaluateCase } from '../analysis/cases.js';
import { type FieldUse, isAlias } from '../analysis/outline.js';
import { CaseSearch, exclusionOfType } from '../analysis/search/index.js';
import { countedArrayOf } from '../language/policy/fields.js';
import { Rule } from '../language/policy/index.js';
import { type Comparison, type Condition, fieldTestedBy, signedComparisonsIn } from '../language/policy/syntax.js';
import { uniqueBy } from '../model/collections.js';
import { getPath, isJsonArray } from '../model/json.js';
import { type Fault, show, showAll, warning } from '../validate/fault.js';
import type { Linted } from './linted.js';

const UNTAGGED_TYPE = 'Microsoft.Network/virtualNetworks/subnets';
/** With these on `[*]`, authors tend to mean "some item", and Azure tests every item. */
const POSITIVE_TESTS = /^(equals|in|like|match|matchInsensitively|contains|containsKey|(less|greater)(OrEquals)?)$/i;

export function matchingFaults(linted: Linted): Fault[] {
  return [...tagsOnAllTypes(linted), ...emptyArrays(linted), ...foreignAliases(linted), ...unseenTypes(linted)];
}

function tagsOnAllTypes({ rule, outline, now }: Linted): Fault[] {
  if (rule.mode !== 'all' || rule.types !== undefined) return [];
  const found = { resource: { type: UNTAGGED_TYPE, name: 'example' } };
  const { triggered, findings } = evaluateCase(rule, found, now, { explain: true });
  if (!triggered || !findings.some(({ subject }) => /^tags\b/i.test(subject)) || outline.condition === undefined)
    return [];
  const cause = 'asks for a tag in the mode All, so it also hits the types that have no tags, such as subnets';
  return [
    warning(
      'mode',
      'tag-rule-on-all-types',
      cause,
      'Use the mode Indexed. Give resource groups a definition of their own that tests the type.',
    ),
  ];
}

/** A condition on `[*]` holds when every item meets it, and so when there is none. */
function emptyArrays({ definition, rule, outline, values, now }: Linted): Fault[] {
  const [fault] = (outline.condition ? testsOfEveryItem(outline.condition) : []).flatMap(({ path, source }) => {
    const text = String(source.written);
    const isEmpty = { count: { field: countedArrayOf(text) }, equals: 0 };
    const policyRule = {
      if: { allOf: [getPath(definition.properties.policyRule, 'if') ?? null, isEmpty] },
      then: { effect: 'audit' },
    };
    const narrowed = new Rule({ ...definition.properties, policyRule }, { values, aliases: rule.environment.aliases });
    const { case: found } = new CaseSearch([narrowed], { now }).find([true], (each) =>
      evaluateCase(rule, each, now, { explain: true }).findings.some(
        (finding) =>
          finding.path === path && finding.holds && isJsonArray(finding.actual) && finding.actual.length === 0,
      ),
    );
    const cause = `tests ${show(text)} outside a count, which holds only if every item meets it, and also when there is none`;
    return found
      ? warning(
          `policyRule.${path}`,
          'matches-empty-array',
          cause,
          'To ask whether some item meets it, count the items where it does, with "greater": 0.',
        )
      : [];
  });
  return fault ? [fault] : [];
}

function testsOfEveryItem(condition: Condition): Comparison[] {
  return signedComparisonsIn(condition).filter(
    (each) => !each.isNegated && fieldTestedBy(each)?.includes('[*]') && POSITIVE_TESTS.test(each.operator),
  );
}

function foreignAliases({ rule, unbound, outline }: Linted): Fault[] {
  const { aliases } = rule.environment;
  const typesFor = ({ by }: FieldUse): readonly string[] | undefined =>
    by === 'existence' ? (unbound.types && rule.relatedType ? [rule.relatedType] : undefined) : unbound.types;
  const uses = aliases ? uniqueBy(outline.fields.filter(isAlias), ({ text, by }) => `${by} ${text.toLowerCase()}`) : [];
  return uses.flatMap((use) => {
    const [types, owners = []] = [typesFor(use), aliases?.typesWith(use.text.toLowerCase())];
    if (!types?.length || owners.length === 0 || types.some((type) => owners.includes(type) || !aliases?.hasType(type)))
      return [];
    const cause = `reads ${show(use.text)} of ${showAll(types)}, where it is always missing: it is an alias of ${showAll(owners)}`;
    return warning(
      `policyRule.${use.path}`,
      'alias-of-another-type',
      cause,
      'Use an alias of the type that is tested, or remove the condition.',
    );
  });
}

/** `validate` warns where the mode leaves out every type. */
function unseenTypes({ unbound }: Linted): Fault[] {
  const types = unbound.mode === 'indexed' ? (unbound.types ?? []) : [];
  const unseen = types.filter((type) => exclusionOfType(unbound, type));
  if (unseen.length === 0 || unseen.length === types.length) return [];
  return [
    warning(
      'mode',
      'mode-excludes-types',
      `can never apply to ${showAll(unseen)}, which its mode leaves out`,
      'Set mode to "All".',
    ),
  ];
}
