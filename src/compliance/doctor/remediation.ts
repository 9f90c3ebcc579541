// Whether a policy's deployment or change can work: the checks of `lint`, with the assignment's values and roles, and
// the rules that would deny it.

import { AzureError } from '../../azure/index.js';
import { TenantState } from '../../effective/state.js';
import { linted } from '../../lint/linted.js';
import { remediationFaults } from '../../lint/remediation.js';
import { type Need, unmetNeeds } from '../../lint/roles.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, isBuiltIn, nameOf, scopeOf } from '../../model/ids.js';
import { type Assignment, isSwitchedOn, principalOf } from '../../model/kinds/assignment.js';
import { rolesListedBy } from '../../model/kinds/definition.js';
import { scopeLabel } from '../../model/names.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { someOf } from '../../model/wording.js';
import type { Grants } from '../grants.js';
import { type AssignedMember, blockersAmong, memberKey, memberPath, remediatingMembers } from '../members.js';
import { unlessFailed } from '../reads.js';
import { type BlockedRemediation, findBlocked } from '../remediation/blocked.js';
import type { ComplianceSession } from '../session.js';
import { type DoctorFinding, finding, note } from './finding.js';

interface RemediationCheck {
  readonly session: ComplianceSession;
  readonly findPolicy: PolicyLookup;
  readonly grants: Grants;
}

export async function remediationFindings(assignment: Assignment, check: RemediationCheck): Promise<DoctorFinding[]> {
  const members = remediatingMembers(assignment, check.findPolicy).filter(
    ({ definition }) => !isBuiltIn(definition.id),
  );
  const findings = await Promise.all(members.map((member) => memberFindings(member, check)));
  return uniqueBy(findings.flat(), ({ message }) => message);
}

async function memberFindings(
  member: AssignedMember,
  { session: { azure }, grants }: RemediationCheck,
): Promise<DoctorFinding[]> {
  const { assignment, definition } = member;
  const listed = await Promise.all(rolesListedBy(definition).map((role) => grants.role(role, scopeOf(assignment.id))));
  const { aliases, roles: catalogued } = azure.catalog;
  const read = listed.flatMap((role) => (role && !catalogued?.has(role.guid) ? [[role.guid, role] as const] : []));
  const roles = read.length > 0 ? new Map([...(catalogued ?? []), ...read]) : catalogued;
  const subject = linted(definition, { aliases, roles, now: azure.time.now() }, member);
  const needs = unmetNeeds(subject);
  const held = await Promise.all(needs.map((need) => isHeld(need, assignment, grants)));
  const faults = remediationFaults(
    subject,
    needs.filter((_, at) => !held[at]),
  );
  return faults
    .filter(({ code, severity }) => code !== 'unlisted-role' || severity !== 'note')
    .map(({ severity, code, message, remedy = '' }) =>
      (severity === 'note' ? note : finding)(
        code,
        assignment.id,
        `The policy "${nameOf(definition.id)}" ${message}.`,
        remedy,
      ),
    );
}

/** Another member's role, or one that was granted by hand, may give what the policy's own do not. */
async function isHeld(need: Need, assignment: Assignment, grants: Grants): Promise<boolean> {
  // A failure to list them is reported where the roles themselves are checked.
  const all = await grants
    .at(scopeOf(assignment.id))
    .catch((error: unknown) => (error instanceof AzureError ? [] : Promise.reject(error)));
  const own = all.filter(({ principalId }) => principalId === principalOf(assignment));
  return (await Promise.all(own.flatMap((grant) => need.map((action) => grants.mayAllow(grant, action))))).includes(
    true,
  );
}

export async function blockedFindings(
  session: ComplianceSession,
  assignments: readonly Assignment[],
): Promise<DoctorFinding[]> {
  const search = findBlocked(session, assignments);
  const blocked = (await unlessFailed(session, 'the resources to remediate', session.root, search)) ?? [];
  const byMember = groupBy(blocked, ({ member }) => memberKey(member.assignmentId, member.referenceId));
  const state = new TenantState(session.tenant.live);
  return [...byMember.values()].map((group) => blockedFinding(group, state));
}

function blockedFinding(blocked: readonly BlockedRemediation[], state: TenantState): DoctorFinding {
  const { member } = blocked[0] as BlockedRemediation;
  const { tree } = state;
  // One that is switched off is remediated only when it is named.
  const isIdle = !isSwitchedOn(state.assignment(idKey(member.assignmentId)) as Assignment);
  const causes = blockersAmong(blocked.map(({ blockers }) => blockers)).map(
    (each) => `${each.count} blocked by ${memberPath(each)} at ${scopeLabel(scopeOf(each.assignmentId), tree)}`,
  );
  const resources = someOf(blocked.map(({ resourceId }) => scopeLabel(resourceId, tree)));
  return (isIdle ? note : finding)(
    'remediation-blocked',
    member.assignmentId,
    `What "${memberPath(member)}" writes would be denied for ${resources}: ${someOf(causes)}.`,
    'Bring those resources into line with the rule that denies, or exempt them from it, and then remediate.',
  );
}
