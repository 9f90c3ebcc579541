// The checks on a set: by itself, and against its members' definitions.

import type { ObjectLookup } from '../effective/state.js';
import { evaluateValue } from '../language/evaluate.js';
import { expressionsIn, type ParameterUses, parametersUsedBy, soleParameterOf } from '../language/parameter-uses.js';
import type { Json } from '../model/json.js';
import { isDefinition } from '../model/kinds/index.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { expressionFaults } from './expressions.js';
import { error, type Fault, foldWarnings, overLimit, repeatsIn, show } from './fault.js';
import { argumentFaults, declarationFaults } from './parameters.js';
import { judgedBy, malformedPin, unavailablePin } from './pins.js';

export function setFaults(set: PolicySet): Fault[] {
  const members = set.properties.policyDefinitions;
  return [
    ...memberCount(members),
    ...duplicateReferenceIds(members),
    ...members.flatMap((member, index) => memberFaults(member, `policyDefinitions.${index}`)),
    ...duplicateGroups(set),
    ...undeclaredGroups(set),
    ...declarationFaults(set, usesIn(members)),
  ];
}

function usesIn(members: readonly Member[]): ParameterUses {
  const uses = members.flatMap((member, index) =>
    Object.entries(member.parameters ?? {}).map(([name, { value }]) => ({
      path: `policyDefinitions.${index}.parameters.${name}`,
      ...parametersUsedBy(value),
    })),
  );
  return {
    names: uses.flatMap(({ names, path }) => names.map(({ name }) => ({ name, path }))),
    computed: uses.some(({ computed }) => computed),
  };
}

function memberCount(members: readonly Member[]): Fault[] {
  const field = 'policyDefinitions';
  if (members.length === 0) return [error(field, 'empty-set', 'has no members', 'Add a member, or remove the set.')];
  return overLimit(members.length, field, { code: 'too-many-members', most: 1000, of: 'members', remedy: 'Split it.' });
}

function duplicateReferenceIds(members: readonly Member[]): Fault[] {
  return repeatsIn(members.map((member) => member.policyDefinitionReferenceId)).map(([index, referenceId]) =>
    error(
      `policyDefinitions.${index}.policyDefinitionReferenceId`,
      'duplicate-reference-id',
      `gives the reference ID ${show(referenceId)} to more than one member`,
      'Give each member its own. Letter case does not tell them apart.',
    ),
  );
}

function memberFaults(member: Member, field: string): Fault[] {
  return [
    ...malformedPin(member.definitionVersion, `${field}.definitionVersion`),
    ...Object.entries(member.parameters ?? {}).flatMap(([name, { value }]) =>
      expressionFaults(expressionsIn(value), `${field}.parameters.${name}`),
    ),
  ];
}

function duplicateGroups({ properties }: PolicySet): Fault[] {
  return repeatsIn((properties.policyDefinitionGroups ?? []).map(({ name }) => name)).map(([index, name]) =>
    error(
      `policyDefinitionGroups.${index}`,
      'duplicate-group',
      `declares the group ${show(name)} twice`,
      'Remove one.',
    ),
  );
}

function undeclaredGroups({ properties }: PolicySet): Fault[] {
  const declared = new Set(properties.policyDefinitionGroups?.map(({ name }) => name.toLowerCase()));
  return properties.policyDefinitions.flatMap(({ groupNames, policyDefinitionReferenceId: referenceId }, index) =>
    (groupNames ?? [])
      .filter((name) => !declared.has(name.toLowerCase()))
      .map((name) =>
        error(
          `policyDefinitions.${index}.groupNames`,
          'undeclared-group',
          `puts the member ${show(referenceId)} in the group ${show(name)}, which it does not declare`,
          'Add the group to policyDefinitionGroups, or take it out of groupNames.',
        ),
      ),
  );
}

export function setMemberFaults(set: PolicySet, { findPolicy }: Pick<ObjectLookup, 'findPolicy'>): Fault[] {
  const members = set.properties.policyDefinitions;
  return foldWarnings(
    members.flatMap((member, index) => memberPolicyFaults(member, set.id, `policyDefinitions.${index}`, findPolicy)),
  );
}

function memberPolicyFaults(member: Member, setId: string, field: string, findPolicy: PolicyLookup): Fault[] {
  const match = findPolicy(member.policyDefinitionId, member.definitionVersion);
  if (!match || !isDefinition(match.policy)) return [];
  return [
    ...unavailablePin(member.definitionVersion, match, `${field}.definitionVersion`),
    ...judgedBy(match.fit, argumentFaults(member.parameters, match.policy, `${field}.parameters`, constantOf), {
      policy: match.policy,
      member: { setId, referenceId: member.policyDefinitionReferenceId },
    }),
  ];
}

/** A value that depends on the set's parameters is judged where the set is assigned. */
function constantOf(written: Json): Json | undefined {
  if (soleParameterOf(written) !== undefined) return undefined;
  const outcome = evaluateValue(written, { parameter: () => undefined });
  return outcome.known ? outcome.value : undefined;
}
