// A definition's effect and parameters. These checks are also those of Microsoft's linter, and have its IDs.

import type { Outline } from '../analysis/outline.js';
import { effectParameterOf } from '../effective/binding.js';
import { acts } from '../effective/weakening.js';
import { isExpression } from '../language/expression.js';
import { type Comparison, type Condition, fieldTestedBy, signedComparisonsIn } from '../language/policy/syntax.js';
import { sameText, textIn } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { fitsPattern } from '../model/wildcard.js';
import { effectDeclarationOf, hasProviderMode } from '../validate/definition.js';
import { error, type Fault, note, show, showAll, warning } from '../validate/fault.js';
import { allowedValuesOf, hasDefault } from '../validate/parameters.js';

/** The effects that can share one `details`. */
const INTERCHANGEABLE = [
  ['audit', 'deny', 'modify'],
  ['audit', 'deny', 'append'],
  ['auditifnotexists', 'deployifnotexists'],
  ['denyaction', 'auditaction'],
  ['manual'],
];

const ACCESS_TYPES = [
  'Microsoft.Authorization/roleAssignments',
  'Microsoft.Authorization/roleAssignmentScheduleRequests',
];

export function parameterFaults(definition: Definition, outline: Outline): Fault[] {
  return [
    ...effectFaults(definition),
    ...mixedEffects(definition),
    ...lockOut(definition, outline),
    ...undescribed(definition),
  ];
}

/** Whether an assignment can give the rule an effect, which is in lower case. */
function canHave(definition: Definition, effect: string): boolean {
  const written = textIn(definition.properties.policyRule, 'then', 'effect') ?? '';
  if (!isExpression(written)) return sameText(written, effect);
  const declaration = effectDeclarationOf(definition);
  return (
    declaration !== undefined && (allowedValuesOf(declaration)?.some((each) => sameText(String(each), effect)) ?? true)
  );
}

function enforces(effect: string): boolean {
  return acts(effect.toLowerCase()) && !sameText(effect, 'unknown');
}

function effectFaults(definition: Definition): Fault[] {
  const written = textIn(definition.properties.policyRule, 'then', 'effect') ?? '';
  if (enforces(written)) {
    const remedy = 'Make the effect a parameter, so that it can audit first.';
    return [
      note(
        'policyRule.then.effect',
        'hard-coded-policy-enforcement-effect',
        `always has the effect ${show(written)}`,
        remedy,
      ),
    ];
  }
  const [name, declaration] = [effectParameterOf(definition), effectDeclarationOf(definition)];
  if (declaration === undefined) return [];
  const [field, faults] = [`parameters.${name}`, [] as Fault[]];
  if (allowedValuesOf(declaration) === undefined)
    faults.push(
      warning(
        field,
        'effect-parameter-missing-allowed-values',
        `lets the effect parameter ${show(name)} take any value`,
        'List the effects that the rule can have in allowedValues.',
      ),
    );
  if (!hasDefault(declaration))
    faults.push(
      note(
        field,
        'effect-parameter-missing-default-value',
        `gives the effect parameter ${show(name)} no default`,
        'Add a defaultValue that does not enforce, such as "Audit".',
      ),
    );
  if (enforces(String(declaration.defaultValue))) {
    const cause = `has the effect ${show(declaration.defaultValue)} unless an assignment says otherwise`;
    faults.push(
      note(
        `${field}.defaultValue`,
        'risky-effect-parameter-default-value',
        cause,
        'Default to an effect that only audits, so that enforcing is a choice.',
      ),
    );
  }
  return faults;
}

function mixedEffects(definition: Definition): Fault[] {
  const allowed = (hasProviderMode(definition) ? undefined : effectDeclarationOf(definition)?.allowedValues) ?? [];
  const known = allowed
    .map(String)
    .filter((each) => INTERCHANGEABLE.some((group) => group.includes(each.toLowerCase())));
  if (INTERCHANGEABLE.some((group) => known.every((each) => group.includes(each.toLowerCase())))) return [];
  const cause = `allows the effects ${showAll(known)}, which cannot share one rule`;
  const remedy = 'Keep those that its details serve, and write another definition for the rest.';
  return [
    error(
      `parameters.${effectParameterOf(definition)}.allowedValues`,
      'effect-allowed-values-should-not-mix-incompatible-effects',
      cause,
      remedy,
    ),
  ];
}

function lockOut(definition: Definition, { condition }: Outline): Fault[] {
  const [test] = condition && canHave(definition, 'deny') ? typeTestsOfAccess(condition) : [];
  if (test === undefined) return [];
  const cause = 'can deny role assignments or their activation, which can lock out those who could undo it';
  const remedy = 'Make sure that someone holds a lasting role above the scope where it is assigned.';
  return [warning(`policyRule.${test.path}`, 'blocking-effect-on-role-assignments', cause, remedy)];
}

function typeTestsOfAccess(condition: Condition): Comparison[] {
  return signedComparisonsIn(condition).filter((each) => {
    const { operator, operand, isNegated } = each;
    const selects = (isNegated ? /^not(equals|in|like)$/i : /^(equals|in|like)$/i).test(operator);
    const fits = /like$/i.test(operator) ? fitsPattern : sameText;
    const isAccess = (type: unknown): boolean => ACCESS_TYPES.some((access) => fits(String(type), access));
    return fieldTestedBy(each) === 'type' && selects && [operand].flat().some(isAccess);
  });
}

function undescribed({ properties }: Definition): Fault[] {
  const wanted = [
    ['displayName', 'parameter-missing-display-name'],
    ['description', 'parameter-missing-description'],
  ] as const;
  return Object.entries(properties.parameters ?? {}).flatMap(([name, { metadata }]) =>
    wanted.flatMap(([key, code]) =>
      textIn(metadata, key)?.trim()
        ? []
        : note(
            `parameters.${name}`,
            code,
            `gives the parameter ${show(name)} no ${key}`,
            `Add metadata.${key}, which the portal shows to whoever assigns it.`,
          ),
    ),
  );
}
