// Why an assignment, whoever deployed it, cannot remediate.

import { compareText, uniqueBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, isBuiltIn, isNamed, parseObjectId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { type Assignment, userIdentityOf } from '../../model/kinds/assignment.js';
import { isAssignment, isAttachment, isSet } from '../../model/kinds/index.js';
import { enrollmentReads, type Read } from '../../model/live.js';
import { asNamesOrIds } from '../../model/names.js';
import { claimOf } from '../../model/stamp.js';
import { desiredState } from '../../validate/desired-state.js';
import { unmatchedNevers } from '../../validate/exemption-rules.js';
import { undeployed, unknownAssignment } from '../assignment-names.js';
import { Grants } from '../grants.js';
import { readOrReport, readPolicies } from '../reads.js';
import { NeededRoles } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import {
  adviceFindings,
  disabledMemberFindings,
  idleNotes,
  missingPolicyFindings,
  registrationFindings,
} from './assignments.js';
import { attachmentFindings, exemptionRuleFindings, suspensionNotes } from './attachments.js';
import type { DoctorFinding } from './finding.js';
import { orphanFindings } from './orphans.js';
import { blockedFindings, remediationFindings } from './remediation.js';
import { readTargets, roleFindings } from './roles.js';

interface DoctorRequest {
  readonly assignments: readonly Assignment[];
  /** Given when only some assignments are asked about: what concerns any other is left out. */
  readonly isAsked?: (assignmentId: string) => boolean;
  /** What the project asks for, if there is one. */
  readonly desired: Desired | undefined;
  isOurs(assignment: Assignment): boolean;
}

/** Checks the assignments with these names, or all under the root. Undefined if a name is unknown. */
export async function diagnose(session: ComplianceSession, typed: readonly string[], desired: Desired | undefined) {
  const { diagnostics } = session;
  session.progress(`Reading the assignments under ${session.root}`);
  const known = await readAssignments(session, typed);
  const { tree, objects } = session.tenant.live;
  const names = asNamesOrIds(typed, known, tree);
  const isAsked = names.length === 0 ? undefined : (id: string) => names.some((name) => isNamed(id, name));
  const assignments = known.filter(({ id }) => isAsked?.(id) ?? tree.contains(session.root, scopeOf(id)));
  const unknown = names.filter((name) => !known.some(({ id }) => isNamed(id, name)));
  const mistakes = unknown.map((name) => unknownAssignment(name, known, desired));
  diagnostics.push(...mistakes, ...(names.length === 0 ? undeployed(desired, objects, 'note') : []));
  if (mistakes.length > 0) return undefined;
  const wanted = new Set(desired?.objects.map(({ object }) => idKey(object.id)));
  const isOurs = (assignment: Assignment): boolean =>
    desired !== undefined && wanted.has(idKey(assignment.id)) && claimOf(assignment, desired.ownership) === 'ours';
  const found = await examine(session, { assignments, isAsked, desired, isOurs });
  if (desired?.exemptionRules && !isAsked)
    diagnostics.add(unmatchedNevers(desired.exemptionRules, desiredState(desired, session.tenant.live)));
  const findings = found.filter(
    ({ code, severity, objectId }) => !diagnostics.ignores({ code, severity, subject: subjectOf(objectId) }),
  );
  return {
    ok: findings.every(({ severity }) => severity === 'note'),
    checked: assignments.length,
    findings,
    scopes: tree.nodes,
  };
}

/** A part that cannot be read fails the command, but the rest is still checked. One that is named may lie anywhere. */
async function readAssignments(session: ComplianceSession, names: readonly string[]): Promise<Assignment[]> {
  const { tenant, root } = session;
  const beneath: Read[] = [
    { what: 'assignmentsBeneath', id: root },
    { what: 'exemptionsBeneath', id: root },
  ];
  const above = names.length === 0 ? [] : tenant.live.tree.lineage(root).slice(1, -1);
  const byId = names
    .filter((id) => parseObjectId(id)?.kind === 'assignment')
    .map((id): Read => ({ what: 'object', id }));
  const lists = above.map((id): Read => ({ what: 'list', kind: 'assignment', id }));
  const { objects } = await readOrReport(session, [...beneath, ...lists, ...byId]);
  return [...objects.values()].filter(isAssignment);
}

async function examine(session: ComplianceSession, request: DoctorRequest): Promise<DoctorFinding[]> {
  const { assignments, isAsked = () => true, desired, isOurs } = request;
  const { tenant, root } = session;
  await readOrReport(session, enrollmentReads(tenant.live, root));
  const attachments = [...tenant.live.objects.values()]
    .filter(isAttachment)
    .filter(
      ({ id, properties }) => tenant.live.tree.contains(root, scopeOf(id)) && isAsked(properties.policyAssignmentId),
    );
  const attached = attachments.map(({ properties }) => properties.policyAssignmentId).filter((id) => parseObjectId(id));
  const { objects } = await readOrReport(session, [
    ...attached.filter((id) => !tenant.live.objects.has(idKey(id))).map((id): Read => ({ what: 'object', id })),
    ...assignments.flatMap((each) => userIdentityOf(each) ?? []).map((id): Read => ({ what: 'resource', id })),
  ]);
  const findPolicy = await readPolicies(tenant, [
    ...assignments,
    ...attached.flatMap((id) => objects.get(idKey(id)) ?? []).filter(isAssignment),
  ]);
  const { live } = tenant;
  const policies = new Set(assignments.map(({ properties }) => findPolicy(properties.policyDefinitionId)?.policy));
  const sets = [...policies].flatMap((policy) => (isSet(policy) && !isBuiltIn(policy.id) ? [policy] : []));
  const grants = new Grants(session);
  const needs = new NeededRoles(findPolicy, live.tree, desired);
  const check = { session, findPolicy, grants, needs, desired, isOurs };
  await readTargets(assignments, check);
  // Resource Graph has no grants of another tenant.
  const delegated = (desired?.grants ?? []).filter(({ scope }) =>
    live.delegations?.has(idKey(subscriptionOf(scope) ?? '')),
  );
  const scopes = uniqueBy(
    [root, ...assignments.map(({ id }) => scopeOf(id)), ...delegated.map(({ scope }) => scope)],
    idKey,
  );
  const findings = [
    ...(await Promise.all(assignments.map((assignment) => roleFindings(assignment, check)))).flat(),
    ...(await Promise.all(assignments.map((assignment) => remediationFindings(assignment, check)))).flat(),
    ...(await blockedFindings(session, assignments)),
    ...assignments.flatMap((assignment) => [
      ...missingPolicyFindings(session, assignment, findPolicy),
      ...disabledMemberFindings(assignment, findPolicy),
      ...(request.isAsked ? idleNotes(assignment, findPolicy) : []),
    ]),
    ...adviceFindings([...assignments, ...sets], live),
    ...attachments.flatMap((each) => attachmentFindings(each, live, findPolicy, session.azure.time.now())),
    ...exemptionRuleFindings(attachments, desired?.exemptionRules, live, session.azure.time.now()),
    ...suspensionNotes(attachments, live, session.azure.time.now()),
    ...(await orphanFindings(session, grants, scopes, isAsked)),
    ...(await registrationFindings(session, assignments, findPolicy)),
  ];
  return findings.sort((a, b) => compareText(idKey(a.objectId), idKey(b.objectId)));
}
