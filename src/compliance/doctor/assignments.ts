// What is amiss with an assignment's policies and effects, or with the subscriptions that it would remediate.

import { REGISTER_INSIGHTS } from '../../azure/index.js';
import { rulesAnywhere } from '../../effective/rules.js';
import { desiredOf } from '../../model/desired.js';
import { subjectOf } from '../../model/diagnostics.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import { type Assignment, isEnforcing, isEnrolling } from '../../model/kinds/assignment.js';
import { rolesListedBy } from '../../model/kinds/definition.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { NOBODY } from '../../model/stamp.js';
import { adviceOn } from '../../validate/advice.js';
import { desiredState } from '../../validate/desired-state.js';
import { remediatingMembers } from '../members.js';
import { excuseFor, reportFailure, whyUnread } from '../reads.js';
import { unregisteredAmong } from '../registration.js';
import { type ComplianceSession, subscriptionsIn } from '../session.js';
import { type DoctorFinding, finding, note, quoted } from './finding.js';

export function missingPolicyFindings(
  session: ComplianceSession,
  assignment: Assignment,
  findPolicy: PolicyLookup,
): DoctorFinding[] {
  return rulesAnywhere(assignment, findPolicy).missing.flatMap((id) => {
    const failure = whyUnread(session.tenant.live, id);
    if (failure === undefined) {
      const remedy = 'Restore the policy, or remove what refers to it.';
      return [finding('policy-missing', assignment.id, `It applies ${id}, which does not exist.`, remedy)];
    }
    const what = `${id}, so "${nameOf(assignment.id)}" is not fully checked`;
    const message = `Could not read ${what}: ${failure.code}: ${failure.message}`;
    if (excuseFor(session, id, failure))
      session.diagnostics.warn(undefined, 'unchecked-policy', message, undefined, subjectOf(assignment.id));
    else reportFailure(session, what, failure);
    return [];
  });
}

/** Switching off some members of a set is everyday practice: it is a finding only if none is left that remediates. */
export function disabledMemberFindings(assignment: Assignment, findPolicy: PolicyLookup): DoctorFinding[] {
  const acting = new Set(remediatingMembers(assignment, findPolicy).map(({ referenceId }) => referenceId));
  const { rules } = rulesAnywhere(assignment, findPolicy);
  const enabled = new Set(rules.filter(({ effect }) => effect !== 'disabled').map(({ referenceId }) => referenceId));
  const off = rules.filter(({ referenceId }) => referenceId && !enabled.has(referenceId));
  const names = off.flatMap(({ definition, referenceId = '' }) =>
    rolesListedBy(definition).length > 0 ? referenceId : [],
  );
  // An assignment that is disabled as a whole is among the checks that `validate` makes.
  if (names.length === 0 || enabled.size === 0) return [];
  const message = `The effect is disabled for ${quoted([...new Set(names)])}, so ${acting.size === 0 ? 'it remediates nothing' : 'they are not remediated'}.`;
  const remedy = 'If that is not intended, give the effect parameter or the override another value.';
  return [(acting.size === 0 ? finding : note)('disabled-effect', assignment.id, message, remedy)];
}

/** Why an assignment in good order may still fix nothing. */
export function idleNotes(assignment: Assignment, findPolicy: PolicyLookup): DoctorFinding[] {
  const { id } = assignment;
  if (remediatingMembers(assignment, findPolicy).length === 0) {
    const effects = [...new Set(rulesAnywhere(assignment, findPolicy).rules.flatMap(({ effect }) => effect ?? []))];
    const remedy = 'Only the effects DeployIfNotExists and Modify remediate.';
    return effects.some((effect) => effect !== 'disabled')
      ? [note('does-not-remediate', id, `Its effects are ${quoted(effects)}.`, remedy)]
      : [];
  }
  const [where, remedy] = isEnrolling(assignment)
    ? ['enforced only at enrolled scopes, so new resources elsewhere', 'Those are']
    : ['not enforced, so new resources', 'It is'];
  return isEnforcing(assignment)
    ? []
    : [note('not-enforced', id, `It is ${where} are left as they are.`, `${remedy} remediated only when it is named.`)];
}

/** For each subscription that an assignment would remediate, and in which Azure runs no task. */
export async function registrationFindings(
  session: ComplianceSession,
  assignments: readonly Assignment[],
  findPolicy: PolicyLookup,
): Promise<DoctorFinding[]> {
  const { tree } = session.tenant.live;
  const scopes = assignments.flatMap((each) =>
    remediatingMembers(each, findPolicy).length > 0 ? scopeOf(each.id) : [],
  );
  const isReached = (subscription: string) =>
    scopes.some((scope) => tree.contains(scope, subscription) || tree.contains(subscription, scope));
  const unregistered = await unregisteredAmong(session, subscriptionsIn(session, session.root).filter(isReached));
  const message =
    'This subscription has not registered Microsoft.PolicyInsights, so nothing in it is scanned or remediated.';
  return unregistered.map((id) => finding('provider-not-registered', id, message, REGISTER_INSIGHTS));
}

/** What `validate` would warn of if these live objects were files. */
export function adviceFindings(objects: readonly PolicyObject[], live: Live): DoctorFinding[] {
  const state = desiredState(desiredOf(NOBODY), live);
  return objects.flatMap((object) =>
    adviceOn(object, state).map(({ code, message, remedy = '' }) => finding(code, object.id, `It ${message}.`, remedy)),
  );
}
