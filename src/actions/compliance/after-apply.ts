import { assignmentsAmong, readPolicies } from '../../compliance/policies.js';
import type { RemediationReport } from '../../compliance/remediation/report.js';
import { runRemediation } from '../../compliance/remediation/run.js';
import { type RemediationTarget, targetsChangedBy } from '../../compliance/remediation/targets.js';
import { DiagnosticList } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey } from '../../model/ids.js';
import type { CommonOptions } from '../options.js';
import type { TenantSession } from '../session.js';
import type { Planned } from './impact.js';
import { siteOf } from './site.js';

export type { RemediationReport } from '../../compliance/remediation/report.js';
export type { RemediationTarget } from '../../compliance/remediation/targets.js';

/** The members that `apply --remediate` will remediate: only those to which this plan gives new work. */
export function remediationsFor({ desired, live, plan }: Planned): RemediationTarget[] {
  return targetsChangedBy(desired, live, plan.changes);
}

/** Remediates what a plan listed, once its steps are done. `diagnostics` holds an error unless nothing is left to fix. */
export async function remediateAfterApply(
  session: TenantSession,
  targets: readonly RemediationTarget[],
  options: Pick<CommonOptions, 'onEvent'> = {},
): Promise<{ remediation: RemediationReport; diagnostics: Diagnostic[] }> {
  const { tenant, clock } = session;
  const diagnostics = new DiagnosticList();
  const changedAt = clock.now();
  const ids = [...new Set(targets.map(({ assignmentId }) => assignmentId))];
  const { objects } = await tenant.read(ids.map((id) => ({ what: 'object', id })));
  for (const id of ids.filter((each) => !objects.has(idKey(each)))) {
    const message = `Could not read the assignment ${id}, so it was not remediated.`;
    diagnostics.push({ severity: 'error', code: 'read-failed', message, remedy: 'Run `edict remediate`.' });
  }
  const assignments = assignmentsAmong(ids.flatMap((id) => objects.get(idKey(id)) ?? []));
  const catalog = await readPolicies(tenant, assignments, { afresh: true });
  const site = siteOf(session, options, diagnostics);
  const remediation = await runRemediation(site, targets, { catalog, declared: [], changedAt }, {});
  if (remediation.status !== 'complete') {
    const message = 'The changes were applied, but their remediation did not fix everything.';
    const remedy = "Act on each resource's error, or ask `edict doctor` about roles, and then run `edict remediate`.";
    diagnostics.push({ severity: 'error', code: 'remediation-incomplete', message, remedy });
  }
  return { remediation, diagnostics: diagnostics.all };
}
