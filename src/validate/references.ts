import { effectiveRules } from '../effective/rules.js';
import { idKey } from '../model/ids.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import { assignedPolicyFaults } from './assigned-policy.js';
import { about, error, type Fault, show } from './fault.js';
import { exemptedMemberFaults } from './member-names.js';
import { setMemberFaults } from './set-members.js';
import type { RulesOf, World } from './world.js';

/** Why Azure would refuse to write an object, given what it refers to as that is in `world`. Errors only. */
export function referenceFaults(object: PolicyObject, world: World): Fault[] {
  const missing = danglingReferences(object, world).map(({ id, field }) =>
    error('missing-reference', field, `refers to ${show(id)}, which does not exist`, 'Create that first.'),
  );
  const faults = faultsAgainstReferences(
    object,
    world,
    (assignment) => effectiveRules(assignment, world.catalog).rules,
  );
  return [...missing, ...faults].filter(({ severity }) => severity === 'error').map((fault) => about(object, fault));
}

/** Passes over a reference that leads nowhere, which is reported when names are resolved. */
export function faultsAgainstReferences(object: PolicyObject, world: World, rules: RulesOf): Fault[] {
  switch (object.kind) {
    case 'definition':
      return [];
    case 'set':
      return setMemberFaults(object, world.catalog);
    case 'assignment':
      return assignedPolicyFaults(object, world.catalog, rules);
    case 'exemption':
      return exemptedMemberFaults(object, world);
  }
}

/** The IDs that an object refers to, each with the field that holds it. */
export function placedReferences(object: PolicyObject): { readonly id: string; readonly field: string }[] {
  const sole = object.kind === 'exemption' ? 'policyAssignmentId' : 'policyDefinitionId';
  return referencesOf(object).map((id, index) => ({
    id,
    field: object.kind === 'set' ? `policyDefinitions.${index}.policyDefinitionId` : sole,
  }));
}

function danglingReferences(object: PolicyObject, world: World): ReturnType<typeof placedReferences> {
  const exists = (id: string) => (object.kind === 'exemption' ? world.object(idKey(id)) : world.catalog(id));
  return placedReferences(object).filter(({ id }) => !exists(id));
}
