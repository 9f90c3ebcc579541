import { addTo, groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, nameOf } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import { grantKey } from '../../model/kinds/grant.js';
import { isPrivilegedRole, roleName } from '../../model/roles.js';
import { sameCondition } from '../steps/live-grants.js';
import { ofKind, previousKeysOf } from '../transitions.js';
import type { PlannedRun, RaisedHazard } from './hazard.js';

export function privilegedGrants({ context, steps }: PlannedRun): RaisedHazard[] {
  const { transitions, held, desired } = context;
  const inOtherEnvironments = new Set(
    desired.grants.flatMap(({ scope, otherEnvironment }) => (otherEnvironment ? scope : [])),
  );
  const grants = steps.flatMap((step) =>
    step.action === 'grant' &&
    step.purpose !== 'restamp' &&
    (isPrivilegedRole(step.role) || inOtherEnvironments.has(step.scope))
      ? [step]
      : [],
  );
  if (grants.length === 0) return [];
  // What a twin or a named predecessor holds, the assignment held.
  const principals = new Map<string, string>();
  const forms = new Map<string, string[]>();
  for (const transition of ofKind(transitions, 'assignment')) {
    const { key, live: assignment, original = key } = transition;
    principals.set(key, (assignment && principalOf(assignment)) ?? '');
    addTo(forms, idKey(original), key);
    for (const predecessor of previousKeysOf(transition)) addTo(forms, key, predecessor);
  }
  const needs = groupBy(desired.grants, (need) => need.assignmentId);
  const hazards = grants.flatMap(({ assignmentId, scope, role, condition }): RaisedHazard[] => {
    const objectId = transitions.get(idKey(assignmentId))?.serves ?? assignmentId;
    const earlier = forms.get(idKey(objectId)) ?? [];
    const before = earlier.flatMap((key) => held.get(grantKey(scope, principals.get(key) ?? '', role)) ?? []);
    if (before.some((grant) => grant.condition === undefined || sameCondition(grant.condition, condition))) return [];
    const need = needs.get(objectId)?.find((each) => each.scope === scope && each.role === role);
    const cause = need?.neededBy.length ? `needed by ${need.neededBy.join(', ')}` : 'listed under its roles';
    const where = need?.otherEnvironment ? `, in the environment ${need.otherEnvironment}` : '';
    const message = `The assignment ${nameOf(objectId)} would be granted ${roleName(role)} at ${scope}${where}, ${cause}.`;
    return [{ kind: 'privileged-role', objectId, role, message }];
  });
  return uniqueBy(hazards, (hazard) => `${hazard.objectId} ${hazard.message}`);
}
