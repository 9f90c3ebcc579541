import type { ObjectLookup } from '../effective/state.js';
import { idKey } from '../model/ids.js';
import { isSet, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import { assignedPolicyFaults } from './assigned-policy.js';
import { about, error, type Fault, show } from './fault.js';
import { exemptedMemberFaults } from './member-names.js';
import { setMemberFaults } from './set-members.js';

/** Why Azure would refuse to write an object, given what it refers to as that is in `lookup`. Errors only. */
export function referenceFaults(object: PolicyObject, lookup: ObjectLookup): Fault[] {
  const missing = danglingReferences(object, lookup).map(({ id, field }) =>
    error('missing-reference', field, `refers to ${show(id)}, which does not exist`, 'Create that first.'),
  );
  return [...missing, ...faultsAgainstReferences(object, lookup)]
    .filter(({ severity }) => severity === 'error')
    .map((fault) => about(object, fault));
}

/** Passes over a reference that leads nowhere, which is reported when names are resolved. */
export function faultsAgainstReferences(object: PolicyObject, lookup: ObjectLookup): Fault[] {
  switch (object.kind) {
    case 'definition':
      return [];
    case 'set':
      return setMemberFaults(object, lookup.catalog);
    case 'assignment':
      return assignedPolicyFaults(object, lookup);
    case 'exemption':
      return exemptedMemberFaults(object, lookup);
  }
}

/** The IDs that an object refers to, each with the field that holds it. */
export function placedReferences(object: PolicyObject): { readonly id: string; readonly field: string }[] {
  const sole = object.kind === 'exemption' ? 'policyAssignmentId' : 'policyDefinitionId';
  const ids = referencesOf(object);
  if (isSet(object)) return ids.map((id, index) => ({ id, field: `policyDefinitions.${index}.policyDefinitionId` }));
  // An assignment refers to its policy once for each version that it asks for.
  return ids.slice(0, 1).map((id) => ({ id, field: sole }));
}

function danglingReferences(object: PolicyObject, lookup: ObjectLookup): ReturnType<typeof placedReferences> {
  const exists = (id: string) => (object.kind === 'exemption' ? lookup.get(idKey(id)) : lookup.catalog(id));
  return placedReferences(object).filter(({ id }) => !exists(id));
}
