// What is amiss with exemptions and enrollments.

import { assignedVersions } from '../../effective/regions.js';
import { TenantState } from '../../effective/state.js';
import type { ExemptionRules } from '../../model/exemption-rules.js';
import { idKey, nameOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { isDetached } from '../../model/kinds/enrollment.js';
import { type Exemption, isExpiring, NOTICE_DAYS } from '../../model/kinds/exemption.js';
import { type Attachment, isAssignment, isEnrollment, isExemption, isSet } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import { scopeLabel, titleOf } from '../../model/names.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { isSuspension, suspensionsInForce } from '../../model/suspension.js';
import { shellWord } from '../../model/wording.js';
import { breachesOf } from '../../validate/exemption-rules.js';
import { isAbsent } from '../reads.js';
import { type DoctorFinding, finding, note, quoted } from './finding.js';

/** Read its assignment first: only Azure's answer for that ID shows it to be gone. */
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

/** Anyone's exemptions in force that break the project's rules. */
export function exemptionRuleFindings(
  attachments: readonly Attachment[],
  rules: ExemptionRules | undefined,
  live: Live,
  now: number,
): DoctorFinding[] {
  if (rules === undefined) return [];
  const state = new TenantState(live);
  const inForce = attachments.filter(isExemption).filter((each) => !isExpired(each, now) && !isSuspension(each));
  return inForce.flatMap((exemption) =>
    breachesOf(exemption, rules, state, now)
      // One whose assignment is gone is found as dangling, and a read that failed is reported.
      .filter(({ isUnread }) => !isUnread)
      .map(({ message, remedy }) => finding('exemption-rule', exemption.id, `This exemption ${message}.`, remedy)),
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
    if (!isAbsent(live, { what: 'object', id: policyAssignmentId })) return [];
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
