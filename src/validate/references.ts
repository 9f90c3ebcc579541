import type { ObjectLookup } from '../effective/state.js';
import { memoize } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type JsonObject, withoutKeys } from '../model/json.js';
import { type Assignment, hasIdentity } from '../model/kinds/assignment.js';
import { isAssignment, isAttachment, isSet, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { assignedPolicyFaults, attachedMemberFaults, enrollmentFaults } from './assigned-policy.js';
import { about, type ChecksByKind, error, type Fault, runChecks, show } from './fault.js';
import { setMemberFaults } from './set.js';

const REFERENCE_CHECKS: ChecksByKind<[ObjectLookup]> = {
  definition: () => [],
  set: setMemberFaults,
  assignment: assignedPolicyFaults,
  exemption: attachedMemberFaults,
  enrollment: enrollmentFaults,
};

/** For each state of the policies, the bodies that have passed, by all that is judged of them. */
const passed = new WeakMap<PolicyLookup, Set<PolicyObject | string>>();

/** Why Azure would refuse to write an object, given what it refers to as that is in `lookup`. Errors only. */
export function referenceFaults(object: PolicyObject, lookup: ObjectLookup): readonly Fault[] {
  const judge = (): Fault[] => {
    const missing = danglingReferences(object, lookup).map(({ id, field }) =>
      error(field, 'missing-reference', `refers to ${show(id)}, which does not exist`, 'Create that first.'),
    );
    const errors = [...missing, ...faultsAgainstReferences(object, lookup)].filter((each) => each.severity === 'error');
    return errors.map((fault) => about(object, fault));
  };
  // The planner asks several times about each body. Only an attachment refers to more than the lookup.
  if (isAttachment(object)) return judge();
  const known = memoize(passed, lookup.findPolicy, () => new Set<PolicyObject | string>());
  const key = isAssignment(object) ? judgedPartsOf(object) : object;
  const faults = known.has(key) ? [] : judge();
  if (faults.length === 0) known.add(key);
  return faults;
}

/** All but what only describes an assignment, or says where and whether it is enforced. */
function judgedPartsOf(assignment: Assignment): string {
  const aside = ['displayName', 'description', 'metadata', 'notScopes', 'enforcementMode', 'instanceId'];
  return JSON.stringify([hasIdentity(assignment), withoutKeys(assignment.properties as JsonObject, aside)]);
}

/** Passes over a reference that leads nowhere, which is reported when names are resolved. */
export function faultsAgainstReferences(object: PolicyObject, lookup: ObjectLookup): Fault[] {
  return runChecks(REFERENCE_CHECKS, object, lookup);
}

/** The IDs that an object refers to, each with the field that holds it. */
export function referenceFields(object: PolicyObject): { readonly id: string; readonly field: string }[] {
  const sole = isAttachment(object) ? 'policyAssignmentId' : 'policyDefinitionId';
  const ids = referencesOf(object);
  if (isSet(object)) return ids.map((id, index) => ({ id, field: `policyDefinitions.${index}.policyDefinitionId` }));
  // An assignment refers to its policy once for each version that it asks for.
  return ids.slice(0, 1).map((id) => ({ id, field: sole }));
}

function danglingReferences(object: PolicyObject, lookup: ObjectLookup): ReturnType<typeof referenceFields> {
  const exists = (id: string) => (isAttachment(object) ? lookup.get(idKey(id)) : lookup.findPolicy(id));
  return referenceFields(object).filter(({ id }) => !exists(id));
}
