// The remediation that follows `apply --remediate`: what it is for, what bars it, and the run.

import type { Planning } from '../../deploy/planning.js';
import type { Session } from '../../deploy/session.js';
import { covers } from '../../effective/coverage.js';
import { contentKeyOf, distinctRegions, type EffectiveRule } from '../../effective/rules.js';
import type { TenantState } from '../../effective/state.js';
import { compareText, groupBy } from '../../model/collections.js';
import type { Desired } from '../../model/desired.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { type Json, sameJson } from '../../model/json.js';
import { type Assignment, isEnforcing, isEnrolling, isSwitchedOn } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import type { Enrollment } from '../../model/kinds/enrollment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { type Attachment, isAssignment, isExemption } from '../../model/kinds/index.js';
import { canRemediate, memberKey, remediatingMembers } from '../members.js';
import { type PlanOverLive, statesAround } from '../plan-states.js';
import { readPolicies } from '../reads.js';
import { type Listener, reportingTo } from '../session.js';
import { checkScopeKeys, holdRemediation } from './checks.js';
import { Departures, isAsDeclared } from './departures.js';
import type { RemediationReport } from './report.js';
import { runRemediation } from './run.js';
import { assignmentsOf, type RemediationTarget, targetsAmong, whereEnforced } from './targets.js';

/** Only the members to which the plan gives new work: they are new or different, reach further, or gain a role. */
export function remediationsFor({
  desired,
  live,
  plan,
}: PlanOverLive & { readonly desired: Desired }): RemediationTarget[] {
  const { before, after, touched } = statesAround({ live, plan });
  const granted = groupBy(
    plan.changes.flatMap((change) => (change.kind === 'grant' && change.action === 'create' ? [change] : [])),
    ({ assignmentId }) => idKey(assignmentId),
  );
  const lifted = groupBy(liftedExemptions(before, after), assignmentKeyOf);
  const { enrollments } = after;
  const joining = joinedEnrollments(before, enrollments);
  const targets = desired.objects.flatMap(({ object, remediation = {} }) => {
    const key = idKey(object.id);
    const assignment = touched.has(key) || granted.has(key) ? after.assignment(key) : undefined;
    if (!assignment || remediation === false || !isSwitchedOn(assignment)) return [];
    const renewed = renewedMembers(assignment, before, after);
    const gainsRole = ({ definition }: EffectiveRule): boolean =>
      (granted.get(key) ?? []).some(
        ({ neededBy }) => neededBy.length === 0 || neededBy.includes(nameOf(definition.id)),
      );
    return remediatingMembers(assignment, after.findPolicy).flatMap((member) => {
      const filters = [remediation, whereEnforced(member, enrollments)];
      if (renewed.has(member.referenceId) || gainsRole(member)) return targetsAmong([member], filters, live.tree);
      const scopes = [...(lifted.get(key) ?? []), ...joining.filter((each) => assignmentKeyOf(each) === key)]
        .filter((each) => covers(each.properties, member.referenceId) !== false)
        .map(({ id }) => scopeOf(id));
      return scopes.length > 0 ? targetsAmong([member], [...filters, { scopes }], live.tree) : [];
    });
  });
  const keyOf = ({ assignmentId, referenceId }: RemediationTarget): string => memberKey(assignmentId, referenceId);
  return targets.sort((a, b) => compareText(keyOf(a), keyOf(b)));
}

/** Adds an error for whatever bars the remediation that follows a plan. Call it with the plan's diagnostics added. */
export async function checkRemediations(planning: Planning, diagnostics: Diagnostics): Promise<void> {
  const { session, desired, live, plan } = planning;
  if (plan === undefined) return;
  const ids = assignmentsOf(remediationsFor({ desired, live, plan }));
  const remedy = 'Run `edict apply` without --only and --skip, or without --remediate.';
  new Departures(desired, live, session.azure.time.now(), plan.deferred).check(ids, diagnostics, remedy);
  // A mistyped scope would leave no task, so the scopes are checked for the tasks that there would be without them.
  const objects = desired.objects.map((entry) =>
    entry.remediation ? { ...entry, remediation: { ...entry.remediation, scopes: undefined } } : entry,
  );
  const due = new Set(assignmentsOf(remediationsFor({ desired: { ...desired, objects }, live, plan })));
  await checkScopeKeys(
    reportingTo(session, diagnostics),
    desired.objects.filter(({ object }) => due.has(object.id)),
  );
  holdRemediation(diagnostics, desired, ids);
}

/** Remediates what a plan listed, once its steps are done. There is an error unless nothing is left to fix. */
export async function remediateAfterApply(
  session: Session,
  desired: Desired,
  targets: readonly RemediationTarget[],
  options: Listener,
): Promise<{ remediation: RemediationReport; diagnostics: Diagnostic[] }> {
  const { tenant, azure } = session;
  const diagnostics = new Diagnostics();
  const reporting = reportingTo(session, diagnostics, options);
  const changedAt = azure.time.now();
  const ids = assignmentsOf(targets);
  const { objects } = await tenant.read(ids.map((id) => ({ what: 'object', id })));
  for (const id of ids.filter((each) => !objects.has(idKey(each)))) {
    const message = `Could not read the assignment ${id}, so it was not remediated.`;
    diagnostics.error(undefined, 'read-failed', message, 'Run `edict remediate`.');
  }
  const assignments = ids.flatMap((id) => objects.get(idKey(id)) ?? []).filter(isAssignment);
  const findPolicy = await readPolicies(tenant, assignments, { afresh: true });
  const recheck = () => isAsDeclared(reporting, desired, ids);
  const report = await runRemediation(reporting, targets, { findPolicy, desired, changedAt, recheck }, {});
  const remediation: RemediationReport = diagnostics.fails() ? { ...report, status: 'incomplete' } : report;
  if (remediation.status !== 'complete') {
    const message = 'The changes were applied, but their remediation did not fix everything.';
    const remedy = "Act on each resource's error, or ask `edict doctor` about roles, and then run `edict remediate`.";
    diagnostics.error(undefined, 'remediation-incomplete', message, remedy);
  }
  return { remediation, diagnostics: diagnostics.all };
}

/** The reference IDs of the members that, in some region, come to fix other resources or to fix them another way. */
function renewedMembers(assignment: Assignment, before: TenantState, after: TenantState): Set<string | undefined> {
  const reachOf = ({ properties: { notScopes = [], resourceSelectors = [] } }: Assignment): Json => [
    notScopes.map(idKey).sort(),
    resourceSelectors,
  ];
  const live = before.assignment(idKey(assignment.id));
  const wasAsWide = live && (isEnforcing(live) || (isEnrolling(live) && isEnrolling(assignment)));
  const old = wasAsWide && sameJson(reachOf(live), reachOf(assignment)) ? live : undefined;
  const overrides = [old, assignment].flatMap((each) => each?.properties.overrides ?? []);
  const signature = (rule: EffectiveRule): string =>
    `${rule.referenceId?.toLowerCase()} ${rule.effect} ${contentKeyOf(rule)}`;
  const renewed = distinctRegions({ overrides }).flatMap((region) => {
    const earlier = new Set(old && before.rulesOf(old, region).rules.filter(canRemediate).map(signature));
    return after
      .rulesOf(assignment, region)
      .rules.filter((rule) => canRemediate(rule) && !(old && earlier.has(signature(rule))));
  });
  return new Set(renewed.map(({ referenceId }) => referenceId));
}

/** Those that go, or that come to cover something else. */
function liftedExemptions(before: TenantState, after: TenantState): Exemption[] {
  return before.exemptions.filter((old) => {
    const next = after.get(idKey(old.id));
    return next !== old && (!isExemption(next) || termsOf(next) !== termsOf(old));
  });
}

/** Those that come to be in force, or to cover something else. */
function joinedEnrollments(before: TenantState, enrollments: readonly Enrollment[]): Enrollment[] {
  const earlier = new Map(before.enrollments.map((each) => [idKey(each.id), termsOf(each)]));
  return enrollments.filter((each) => earlier.get(idKey(each.id)) !== termsOf(each));
}

function termsOf({
  properties: { policyAssignmentId, policyDefinitionReferenceIds, resourceSelectors },
}: Attachment): string {
  return JSON.stringify([
    policyAssignmentId,
    policyDefinitionReferenceIds ?? [],
    resourceSelectors ?? [],
  ]).toLowerCase();
}
