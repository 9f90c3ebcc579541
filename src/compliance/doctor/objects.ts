// What is amiss with the policy objects themselves: an assignment's policies and effects, and its attachments.

import { REGISTER_INSIGHTS } from '../../azure/index.js';
import { assignedVersions } from '../../effective/regions.js';
import { rulesAnywhere } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import { desiredOf } from '../../model/desired.js';
import { subjectOf } from '../../model/diagnostics.js';
import type { ExemptionRules } from '../../model/exemption-rules.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, isEnforcing, isEnrolling } from '../../model/kinds/assignment.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { rolesListedBy } from '../../model/kinds/definition.js';
import { isDetached } from '../../model/kinds/enrollment.js';
import { type Exemption, isExpiring, NOTICE_DAYS } from '../../model/kinds/exemption.js';
import {
  type Attachment,
  isAssignment,
  isEnrollment,
  isExemption,
  isSet,
  type PolicyObject,
} from '../../model/kinds/index.js';
import { type Live, readKey } from '../../model/live.js';
import { scopeLabel, titleOf } from '../../model/names.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { NOBODY } from '../../model/stamp.js';
import { isSuspension, suspensionsInForce } from '../../model/suspension.js';
import { shellWord } from '../../model/wording.js';
import { adviceOn } from '../../validate/advice.js';
import { desiredState } from '../../validate/desired-state.js';
import { breachesOf } from '../../validate/exemption-rules.js';
import { remediatingMembers } from '../members.js';
import { excuseFor, reportFailure, whyUnread } from '../reads.js';
import { unregisteredAmong } from '../registration.js';
import { type ComplianceSession, subscriptionsIn } from '../session.js';
import { type DoctorFinding, finding, note, quoted } from './finding.js';

export function missingPolicies(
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
export function disabledMembers(assignment: Assignment, findPolicy: PolicyLookup): DoctorFinding[] {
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
export function idleness(assignment: Assignment, findPolicy: PolicyLookup): DoctorFinding[] {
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

/** Its assignment has been asked for by ID, unless a list showed it. */
export function attachmentFindings(
  attachment: Attachment,
  live: Live,
  findPolicy: PolicyLookup,
  now: number,
): DoctorFinding[] {
  return [
    ...danglingFindings(attachment, live, findPolicy),
    ...(isExemption(attachment) && !isSuspension(attachment) ? expiryFindings(attachment, now) : []),
  ];
}

export function suspensionNotes(
  attachments: readonly Attachment[],
  { tree, objects }: Live,
  now: number,
): DoctorFinding[] {
  return suspensionsInForce(attachments, now).map(({ id, assignmentId, scope, members, expiresOn, reason }) => {
    const title = titleOf(objects.get(idKey(assignmentId)) ?? { id: assignmentId, properties: {} });
    const message = `"${title}" is suspended at ${scopeLabel(scope, tree)}${members.length > 0 ? ` for ${quoted(members)}` : ''} until ${expiresOn}: ${reason}`;
    return note(
      'suspended',
      id,
      message,
      `To end that now: edict resume ${shellWord(nameOf(assignmentId))} --scope ${shellWord(scope)}`,
    );
  });
}

/** What `validate` would warn of if these live objects were files. */
export function advise(objects: readonly PolicyObject[], live: Live): DoctorFinding[] {
  const state = desiredState(desiredOf(NOBODY), live);
  return objects.flatMap((object) =>
    adviceOn(object, state).map(({ code, message, remedy = '' }) => finding(code, object.id, `It ${message}.`, remedy)),
  );
}

function expiryFindings(exemption: Exemption, now: number): DoctorFinding[] {
  const { id, properties } = exemption;
  const subject = `This exemption from "${nameOf(properties.policyAssignmentId)}"`;
  if (isExpired(exemption, now)) {
    const message = `${subject} expired on ${properties.expiresOn}, so its scope is evaluated and remediated again.`;
    return [finding('exemption-expired', id, message, 'Remove it, or give it a later expiresOn.')];
  }
  if (!isExpiring(properties.expiresOn, now)) return [];
  const message = `${subject} expires on ${properties.expiresOn}, within ${NOTICE_DAYS} days.`;
  return [finding('exemption-expiring', id, message, 'Renew it, or bring its scope into line by then.')];
}

function danglingFindings(attachment: Attachment, live: Live, findPolicy: PolicyLookup): DoctorFinding[] {
  const { id, kind, properties } = attachment;
  const { policyAssignmentId, policyDefinitionReferenceIds = [] } = properties;
  const dangling = (cause: string, remedy: string): DoctorFinding[] => [
    finding(`${kind}-dangling`, id, `This ${kind} is dangling: ${cause}.`, remedy),
  ];
  const assignment = live.objects.get(idKey(policyAssignmentId));
  if (!isAssignment(assignment)) {
    if (live.outcomes.get(readKey({ what: 'object', id: policyAssignmentId }))?.status !== 'absent') return [];
    return dangling(
      `its assignment ${policyAssignmentId} does not exist`,
      'Remove it, or write it anew for the assignment that took its place.',
    );
  }
  if (isEnrollment(attachment) && isDetached(attachment, assignment))
    return dangling(
      `"${nameOf(assignment.id)}" has been created again since it was written`,
      'Write it again, or remove it.',
    );
  const versions = assignedVersions(assignment, findPolicy);
  if (versions.some((match) => match?.fit !== 'exact')) return [];
  const members = versions.flatMap((match) => (isSet(match?.policy) ? match.policy.properties.policyDefinitions : []));
  const gone = policyDefinitionReferenceIds.filter(
    (name) => !members.some((each) => sameText(each.policyDefinitionReferenceId, name)),
  );
  if (gone.length === 0) return [];
  const cause = `it names ${quoted(gone)}, which "${nameOf(assignment.id)}" has no member for`;
  return dangling(cause, "Give it the members' present reference IDs, or remove it.");
}

/** Anyone's exemptions in force that break the project's rules. */
export function exemptionRuleFindings(
  attachments: readonly Attachment[],
  rules: ExemptionRules | undefined,
  live: Live,
  now: number,
): DoctorFinding[] {
  if (rules === undefined) return [];
  const state = new TenantState(live);
  const bound = attachments.filter(isExemption).filter((each) => !isExpired(each, now) && !isSuspension(each));
  return bound.flatMap((exemption) =>
    breachesOf(exemption, rules, state, now)
      // One whose assignment is gone is found as dangling, and a read that failed is reported.
      .filter(({ isUnread }) => !isUnread)
      .map(({ message, remedy }) => finding('exemption-rule', exemption.id, `This exemption ${message}.`, remedy)),
  );
}
