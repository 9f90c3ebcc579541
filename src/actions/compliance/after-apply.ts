import { assignmentsAmong, readPolicies } from '../../compliance/reads.js';
import { checkScopeKeys, holdRemediation } from '../../compliance/remediation/checks.js';
import { Departures, readDepartures } from '../../compliance/remediation/departures.js';
import type { RemediationReport } from '../../compliance/remediation/report.js';
import { runRemediation } from '../../compliance/remediation/run.js';
import { assignmentsOf, type RemediationTarget, targetsChangedBy } from '../../compliance/remediation/targets.js';
import type { Planning } from '../../deploy/planning.js';
import type { Session } from '../../deploy/session.js';
import type { Desired } from '../../model/desired.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey } from '../../model/ids.js';
import type { CommonOptions } from '../command.js';
import type { Planned } from './impact.js';
import { siteOf } from './site.js';

export type { RemediationReport } from '../../compliance/remediation/report.js';
export type { RemediationTarget } from '../../compliance/remediation/targets.js';

/** The members that `apply --remediate` will remediate: only those to which this plan gives new work. */
export function remediationsFor({ desired, live, plan }: Planned): RemediationTarget[] {
  return targetsChangedBy(desired, live, plan.changes);
}

/** Adds an error for whatever bars the remediation that follows a plan. Call it with the plan's diagnostics added. */
export async function checkRemediations(planning: Planning, diagnostics: Diagnostics): Promise<void> {
  const { session, desired, live, plan } = planning;
  if (plan === undefined) return;
  const ids = assignmentsOf(remediationsFor({ desired, live, plan }));
  const remedy = 'Run `edict apply` without --only and --skip, or without --remediate.';
  diagnostics.add(new Departures(desired, live, session.azure.time.now(), plan.deferred).errors(ids, remedy));
  // A mistyped scope leaves no task to notice it by.
  const objects = desired.objects.map((entry) =>
    entry.remediation ? { ...entry, remediation: { ...entry.remediation, scopes: undefined } } : entry,
  );
  const due = new Set(assignmentsOf(remediationsFor({ desired: { ...desired, objects }, live, plan })));
  await checkScopeKeys(
    siteOf(session, {}, diagnostics),
    desired.objects.filter(({ object }) => due.has(object.id)),
  );
  holdRemediation(diagnostics, desired, ids);
}

/** Remediates what a plan listed, once its steps are done. `diagnostics` holds an error unless nothing is left to fix. */
export async function remediateAfterApply(
  session: Session,
  desired: Desired,
  targets: readonly RemediationTarget[],
  options: Pick<CommonOptions, 'onEvent'>,
): Promise<{ remediation: RemediationReport; diagnostics: Diagnostic[] }> {
  const { tenant, azure } = session;
  const diagnostics = new Diagnostics();
  const site = siteOf(session, options, diagnostics);
  const changedAt = azure.time.now();
  const ids = assignmentsOf(targets);
  const { objects } = await tenant.read(ids.map((id) => ({ what: 'object', id })));
  for (const id of ids.filter((each) => !objects.has(idKey(each)))) {
    const message = `Could not read the assignment ${id}, so it was not remediated.`;
    diagnostics.push({ severity: 'error', code: 'read-failed', message, remedy: 'Run `edict remediate`.' });
  }
  const assignments = assignmentsAmong(ids.flatMap((id) => objects.get(idKey(id)) ?? []));
  const catalog = await readPolicies(tenant, assignments, { afresh: true });
  const recheck = () => readDepartures(site, desired, ids);
  const report = await runRemediation(site, targets, { catalog, desired, changedAt, recheck }, {});
  const remediation: RemediationReport = diagnostics.fails() ? { ...report, status: 'incomplete' } : report;
  if (remediation.status !== 'complete') {
    const message = 'The changes were applied, but their remediation did not fix everything.';
    const remedy = "Act on each resource's error, or ask `edict doctor` about roles, and then run `edict remediate`.";
    diagnostics.push({ severity: 'error', code: 'remediation-incomplete', message, remedy });
  }
  return { remediation, diagnostics: diagnostics.all };
}
