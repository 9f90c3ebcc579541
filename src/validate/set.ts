// The rules that a set must meet by itself. Those that depend on its members' definitions are in set-members.ts.
import { expressionsIn, type ParameterUses, parametersUsedBy } from '../language/parameter-uses.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import { declarationFaults } from './declarations.js';
import { expressionFaults } from './expressions.js';
import { error, type Fault, overLimit, repeatsIn, show } from './fault.js';
import { malformedPin } from './pins.js';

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
  if (members.length === 0) return [error('empty-set', field, 'has no members', 'Add a member, or remove the set.')];
  return overLimit(members.length, field, { code: 'too-many-members', most: 1000, of: 'members', remedy: 'Split it.' });
}

function duplicateReferenceIds(members: readonly Member[]): Fault[] {
  return repeatsIn(members.map((member) => member.policyDefinitionReferenceId)).map(([index, referenceId]) =>
    error(
      'duplicate-reference-id',
      `policyDefinitions.${index}.policyDefinitionReferenceId`,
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
      'duplicate-group',
      `policyDefinitionGroups.${index}`,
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
          'undeclared-group',
          `policyDefinitions.${index}.groupNames`,
          `puts the member ${show(referenceId)} in the group ${show(name)}, which it does not declare`,
          'Add the group to policyDefinitionGroups, or take it out of groupNames.',
        ),
      ),
  );
}
