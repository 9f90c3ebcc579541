// One run of remediation: find what there is to fix, fix it, and look again.

import type { Desired } from '../../model/desired.js';
import { EdictError } from '../../model/diagnostics.js';
import { idKey } from '../../model/ids.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { Grants, warnOfUncheckedRoles } from '../grants.js';
import { memberKey } from '../members.js';
import { excuseFor, reportFailure } from '../reads.js';
import { NeededRoles } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import { rolesOf } from './authorization.js';
import { findBlocked } from './blocked.js';
import { Job } from './job.js';
import { allEnded, Pacing } from './pacing.js';
import type { RemediationReport } from './report.js';
import { ComplianceScan } from './scan.js';
import type { RemediationTarget } from './targets.js';
import { TaskRunner } from './task-runner.js';

export interface RemediationOptions {
  /** Only say what would be fixed. Nothing is written, and no scan is started. */
  readonly dryRun?: boolean;
  /** With `false`, the tasks are started and left to run. */
  readonly wait?: boolean;
  /** With `false`, Azure's data is trusted wherever it has some, and a deployment that succeeds counts as a fix. */
  readonly scan?: boolean;
  /** Milliseconds after which to stop waiting. The default is six hours. */
  readonly timeout?: number;
  /** Asked before the first task starts, if there is anything to fix. */
  readonly confirm?: (planned: RemediationReport) => boolean | Promise<boolean>;
}

interface RunSetting {
  /** It holds the targets' policies. Their assignments are in the tenant's `live`. */
  readonly findPolicy: PolicyLookup;
  /** For the roles that the project adds or withholds. */
  readonly desired: Desired | undefined;
  /** When the run's own changes were made, if it made any. */
  readonly changedAt?: number;
  /** Asked before the first task, as much may change while the scans run. Unless it agrees, none starts. */
  readonly recheck: () => Promise<boolean>;
}

const DEFAULT_TIMEOUT = 6 * 3_600_000;
/** One fix may bring about a resource that needs another, but not without end. */
const MAX_ROUNDS = 5;

export async function runRemediation(
  session: ComplianceSession,
  targets: readonly RemediationTarget[],
  { findPolicy, desired, changedAt, recheck }: RunSetting,
  options: RemediationOptions,
): Promise<RemediationReport> {
  const needs = new NeededRoles(findPolicy, session.tenant.live.tree, desired);
  const jobs = targets.flatMap((target) => {
    const assignment = session.tenant.live.objects.get(idKey(target.assignmentId));
    if (!isAssignment(assignment)) return [];
    return [new Job(session, target, { assignment, findPolicy, needs: needs.of(assignment).grants, changedAt })];
  });
  const { diagnostics } = session;
  const earlierErrors = diagnostics.errorCount;
  try {
    const status = await remediate(session, jobs, { ...options, recheck });
    return reportOf(jobs, diagnostics.errorCount > earlierErrors ? 'incomplete' : status);
  } catch (error) {
    // What was done up to here is still worth telling.
    if (session.signal.aborted) return reportOf(jobs, 'interrupted');
    if (!(error instanceof EdictError)) throw error;
    const message = error.name === 'AzureError' ? `${error.code}: ${error.message}` : error.message;
    diagnostics.push({ severity: 'error', code: error.code, message, remedy: error.remedy });
    return reportOf(jobs, 'incomplete');
  }
}

async function remediate(
  session: ComplianceSession,
  jobs: readonly Job[],
  options: RemediationOptions & Pick<RunSetting, 'recheck'>,
): Promise<RemediationReport['status']> {
  const { dryRun = false, wait = true, scan = true, timeout = DEFAULT_TIMEOUT, confirm } = options;
  const pacing = new Pacing(session, timeout);
  const complianceScan = new ComplianceScan(session, pacing, jobs);
  await (dryRun || !wait ? complianceScan.estimate() : complianceScan.run({ trustsData: !scan }));
  const busy = jobs.filter(({ left }) => left.length > 0);
  warnOfErrors(session, jobs);
  await checkRoles(session, jobs);
  if (dryRun) return noteBlocked(session, busy).then(() => 'planned');
  if (busy.length === 0) return 'complete';
  if (confirm && !(await confirm(reportOf(jobs, 'planned')))) return 'declined';
  if (!(await options.recheck())) return 'incomplete';
  const runner = new TaskRunner(session, pacing);
  if (!wait) {
    await runner.launch(busy);
    return jobs.some(({ faults }) => faults.size > 0) ? 'incomplete' : 'started';
  }
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // A task that ran before a change had reached it deployed what was wanted before, so it gets a second turn.
    const isDue = (job: Job, key: string): boolean =>
      !job.tried.has(key) || (round === 1 && job.deployed.has(key) && pacing.isRecent(job.changedAt));
    const due = jobs
      .map((job) => ({ job, resources: job.left.filter((key) => isDue(job, key)) }))
      .filter(({ job, resources }) => job.allowance > 0 && resources.length > 0);
    if (due.length === 0) break;
    await allEnded(due.map(({ job, resources }) => runner.fix(job, resources)));
    if (scan) await complianceScan.verify();
  }
  await checkRoles(session, jobs);
  return jobs.some(({ left }) => left.length > 0) ? 'incomplete' : 'complete';
}

async function noteBlocked(session: ComplianceSession, jobs: readonly Job[]): Promise<void> {
  const byKey = new Map(jobs.map((job) => [job.key, job]));
  const assignments = [...new Set(jobs.map(({ assignment }) => assignment))];
  for (const { resourceId, member, blockers } of await findBlocked(session, assignments))
    byKey.get(memberKey(member.assignmentId, member.referenceId))?.blockers.set(idKey(resourceId), blockers);
}

async function checkRoles(session: ComplianceSession, jobs: readonly Job[]): Promise<void> {
  const grants = new Grants(session);
  const check = async (job: Job): Promise<void> => {
    const { missing = [], unread = [] } = job.left.length > 0 ? await rolesOf(job, grants) : {};
    job.missingRoles = missing;
    for (const { scope, failure } of unread.filter((each) => !excuseFor(session, each.scope, each.failure))) {
      // Tasks need no right outside the root, and the scan that follows them shows whether they worked.
      if (session.tenant.live.tree.contains(session.root, scope))
        reportFailure(session, `the role assignments at ${scope}`, failure);
      else warnOfUncheckedRoles(session, job.assignment.id, scope, failure);
    }
  };
  await allEnded(jobs.map(check));
}

function reportOf(jobs: readonly Job[], status: RemediationReport['status']): RemediationReport {
  const outcomes = jobs.filter(({ found }) => found.size > 0).map(({ outcome }) => outcome);
  const found = new Set(jobs.flatMap((job) => [...job.found.keys()])).size;
  const left = new Set(jobs.flatMap((job) => job.left)).size;
  const blocked = new Set(jobs.flatMap((job) => job.blocked)).size;
  return { status, checked: jobs.length, found, fixed: found - left, left, ...(blocked > 0 && { blocked }), outcomes };
}

function warnOfErrors({ diagnostics }: ComplianceSession, jobs: readonly Job[]): void {
  for (const { name, inError } of jobs.filter((job) => job.inError > 0)) {
    const message = `Under ${name}, Azure's evaluation fails or conflicts for ${inError} of the resources, and no task fixes those.`;
    diagnostics.warn(undefined, 'evaluation-failed', message, 'Try the rule on one of them with `edict test`.');
  }
}
