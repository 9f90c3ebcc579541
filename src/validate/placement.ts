// The rules for where an object stands in the hierarchy, and where what it refers to does.

import { idKey, nameOf, sameId, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { type Attachment, isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { type ChecksByKind, error, type Fault, runChecks, show } from './fault.js';
import { referenceFields } from './references.js';

const PLACEMENT_CHECKS: ChecksByKind<[Live]> = {
  definition: storageLevel,
  set: (set, live) => [...storageLevel(set), ...policiesOutOfScope(set, live)],
  assignment: (assignment, live) => [...policiesOutOfScope(assignment, live), ...notScopesOutside(assignment, live)],
  exemption: attachmentOutside,
  enrollment: attachmentOutside,
};

export function placementFaults(object: PolicyObject, live: Live): Fault[] {
  return runChecks(PLACEMENT_CHECKS, object, live);
}

/** Whether `scope` is known to be neither `ancestor` nor below it. */
function isOutside(ancestor: string, scope: string, { tree, offline, tenantId }: Live): boolean {
  if (tree.contains(ancestor, scope)) return false;
  // What lies in a subscription shows in its ID.
  if (subscriptionOf(ancestor) !== undefined) return true;
  if (!tree.knows(scope)) return false;
  // A group that the tree lacks may be an ancestor that could not be read, unless the tree reaches the tenant's root.
  return tree.knows(ancestor) || (!offline && sameText(nameOf(tree.lineage(scope).at(-2) ?? ''), tenantId));
}

function storageLevel({ id }: PolicyObject): Fault[] {
  const level = scopeLevel(scopeOf(id));
  if (level !== 'resourceGroup' && level !== 'resource') return [];
  const cause = `would be stored at ${show(scopeOf(id))}, which Azure does not allow`;
  return [error('scope', 'invalid-scope', cause, 'Store it at a management group or a subscription.')];
}

function policiesOutOfScope(object: PolicyObject, live: Live): Fault[] {
  const scope = scopeOf(object.id);
  return referenceFields(object)
    .filter(({ id }) => isOutside(scopeOf(id), scope, live))
    .map(({ id, field }) =>
      error(
        field,
        'policy-out-of-scope',
        `at ${show(scope)} uses ${show(nameOf(id))}, which is stored at ${show(scopeOf(id))}, neither there nor above`,
        'Store the policy at a scope above both (see storeAt), or use it only beneath where it is stored.',
      ),
    );
}

function notScopesOutside({ id, properties }: Assignment, live: Live): Fault[] {
  const scope = scopeOf(id);
  const held = [live.objects.get(idKey(id))].find(isAssignment);
  return (properties.notScopes ?? [])
    .filter((excluded) => idKey(excluded) === idKey(scope) || isOutside(scope, excluded, live))
    .filter((excluded) => !held?.properties.notScopes?.some((each) => sameId(each, excluded)))
    .map((excluded) =>
      error(
        'notScopes',
        'not-scope-outside',
        `excludes ${show(excluded)}, which is not beneath its scope ${show(scope)}`,
        'Remove that entry from notScopes.',
      ),
    );
}

function attachmentOutside({ id, properties }: Attachment, live: Live): Fault[] {
  const assignedAt = scopeOf(properties.policyAssignmentId);
  if (sameText(properties.assignmentScopeValidation, 'DoNotValidate')) return [];
  if (!isOutside(assignedAt, scopeOf(id), live)) return [];
  const cause = `at ${show(scopeOf(id))} lies outside its assignment's scope ${show(assignedAt)}`;
  const remedy = 'Name a scope that the assignment covers, or set assignmentScopeValidation to DoNotValidate.';
  return [error('scope', 'exemption-out-of-scope', cause, remedy)];
}
