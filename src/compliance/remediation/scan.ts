// Finds out what there is to fix. Azure scans one subscription or resource group at a time.

import { AzureError, isScopeGone, scanCompliance } from '../../azure/index.js';
import { covers } from '../../effective/coverage.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isExemption, type PolicyObject } from '../../model/kinds/index.js';
import { unlessFailed } from '../reads.js';
import { type ComplianceSession, subscriptionKeyOf } from '../session.js';
import { type Job, writtenAt } from './job.js';
import { LocalScan, type Suspect } from './local-scan.js';
import { allEnded, type Pacing } from './pacing.js';
import { readStates } from './states.js';

export class ComplianceScan {
  readonly #session: ComplianceSession;
  readonly #pacing: Pacing;
  readonly #jobs: readonly Job[];
  readonly #localScan: LocalScan;
  /** Those that Azure would not scan, and is not asked to again. */
  readonly #refused = new Set<string>();

  constructor(session: ComplianceSession, pacing: Pacing, jobs: readonly Job[]) {
    this.#session = session;
    this.#pacing = pacing;
    this.#jobs = jobs;
    this.#localScan = new LocalScan(session, pacing);
  }

  /** Scans every scope or, with `trustsData`, those that have no data since the last change. */
  async run({ trustsData }: { readonly trustsData: boolean }): Promise<void> {
    const jobs = this.#jobs;
    await this.#localScan.catchUp(jobs);
    if (trustsData) await readStates(this.#session, jobs);
    await this.#scanUntilCredible(jobs.flatMap(unjudgedScopes));
  }

  /** Scans nothing: Azure's data as it stands, and Edict's own evaluation of what that does not cover. */
  async estimate(): Promise<void> {
    const judged = await readStates(this.#session, this.#jobs, { currentOnly: true });
    const subscriptions = this.#jobs.flatMap(({ scanScopes }) => scanScopes).map(subscriptionKeyOf);
    const { suspects, excluded } = await this.#localScan.suspects(this.#jobs, subscriptions);
    // A task that scans first may find what no data shows yet.
    for (const job of this.#jobs) for (const id of [...excluded, ...this.#newlyLeftOut(job)]) job.spared.add(idKey(id));
    for (const { job, resourceId } of suspects) {
      if (judged.has(`${job.key} ${idKey(resourceId)}`)) continue;
      job.note(resourceId);
      job.estimated.add(idKey(resourceId));
    }
  }

  /** The scopes of the exclusions and exemptions that may not have reached every part of Azure. */
  #newlyLeftOut({ assignment, target }: Job): string[] {
    const isNew = (object: PolicyObject): boolean => this.#pacing.isRecent(writtenAt(object));
    const exemptions = [...this.#session.tenant.live.objects.values()]
      .filter(isExemption)
      .filter((each) => assignmentKeyOf(each) === idKey(assignment.id) && isNew(each))
      .filter((each) => covers(each.properties, target.referenceId) !== false);
    const { notScopes = [] } = assignment.properties;
    return [...(isNew(assignment) ? notScopes : []), ...exemptions.map(({ id }) => scopeOf(id))];
  }

  /** A deployment may succeed and fix nothing, so what was changed is scanned again. */
  async verify(): Promise<void> {
    const scopesOf = (job: Job, resources: Iterable<string>): string[] => {
      const subscriptions = new Set([...resources].map(subscriptionKeyOf));
      return job.scanScopes.filter((scope) => subscriptions.has(subscriptionKeyOf(scope)) && !this.#refused.has(scope));
    };
    const untouched = (job: Job): string[] => [...job.tried].filter((key) => !job.deployed.has(key));
    const awaited = new Map(this.#jobs.map((job) => [job, [...job.unverified]]));
    let scopes = [...awaited].flatMap(([job, keys]) => scopesOf(job, [...keys, ...untouched(job)]));
    for (const wait = this.#pacing.begin('redo'); scopes.length > 0; await wait.pause()) {
      const isLast = wait.elapsed() >= this.#pacing.grace;
      await this.#scanUntilCredible(scopes);
      scopes = [...awaited].flatMap(([job, keys]) =>
        scopesOf(
          job,
          keys.filter((key) => job.nonCompliant.has(key)),
        ),
      );
      if (isLast || scopes.length === 0) break;
    }
    for (const job of this.#jobs) {
      for (const key of job.unverified) if (scopesOf(job, [key]).length > 0) job.unverified.delete(key);
    }
  }

  async #scanUntilCredible(wanted: readonly string[]): Promise<void> {
    let scopes = [...new Set(wanted)];
    for (const wait = this.#pacing.begin('redo'); scopes.length > 0; await wait.pause()) {
      this.#session.progress(`Scanning ${scopes.length === 1 ? scopes[0] : `${scopes.length} scopes`} for compliance`);
      await allEnded(scopes.map((scope) => this.#scan(scope)));
      const scanned = new Set(scopes);
      const jobs = this.#jobs.filter((job) => job.scanScopes.some((scope) => scanned.has(scope)));
      await readStates(this.#session, jobs);
      const doubted = await this.#doubted(jobs, scopes);
      scopes = scopes.filter((scope) => doubted.has(subscriptionKeyOf(scope)) && !this.#refused.has(scope));
      if (scopes.length === 0) return;
      this.#session.progress("Azure's results do not show the latest changes yet");
    }
  }

  /** The subscriptions in which a member that changed lately shows nothing to fix, although it has something. */
  async #doubted(jobs: readonly Job[], scopes: readonly string[]): Promise<Set<string>> {
    const recent = jobs.filter((job) => this.#pacing.isRecent(job.changedAt));
    const busy = new Map(recent.map((job) => [job, new Set([...job.nonCompliant].map(subscriptionKeyOf))]));
    const isQuiet = (job: Job, id: string): boolean => !busy.get(job)?.has(subscriptionKeyOf(id));
    const quiet = new Set(recent.flatMap((job) => job.scanScopes.filter((scope) => isQuiet(job, scope))));
    const subscriptions = scopes.filter((scope) => quiet.has(scope)).map(subscriptionKeyOf);
    if (subscriptions.length === 0) return new Set();
    const isOfInterest = ({ job, resourceId, isCertain }: Suspect): boolean =>
      isQuiet(job, resourceId) && (isCertain || job.judged.size === 0);
    const suspects = await unlessFailed(
      this.#session,
      "the resources against which to check Azure's scan",
      this.#session.root,
      this.#localScan.confirmed(recent, subscriptions, isOfInterest),
    );
    return new Set(suspects?.map(({ resourceId }) => subscriptionKeyOf(resourceId)));
  }

  async #scan(scope: string): Promise<void> {
    try {
      const wait = await scanCompliance(this.#session, scope, () => this.#pacing.begin('poll'));
      this.#pacing.noteScan(wait.elapsed());
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      this.#refused.add(scope);
      if (isScopeGone(error)) return;
      const message = `Could not scan ${scope}, so more may be left to fix there: ${error.code}: ${error.message}`;
      this.#session.diagnostics.error(undefined, 'scan-failed', message, error.remedy);
    }
  }
}

function unjudgedScopes({ scanScopes, judged }: Job): string[] {
  return scanScopes.filter((scope) => !judged.has(subscriptionKeyOf(scope)));
}
