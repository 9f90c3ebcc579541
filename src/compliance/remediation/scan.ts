// Finds out what there is to fix. A *place* is a subscription or resource group, which is what Azure can scan.

import { AzureError, isScopeGone, type PolicyState, scanCompliance, statesAt } from '../../azure/index.js';
import { covers, enforces } from '../../effective/coverage.js';
import { type Slice, selects, sliceOfResource } from '../../effective/selectors.js';
import { TenantState } from '../../effective/state.js';
import { PreparedResource } from '../../language/policy/resources.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import { isRemediating } from '../../model/kinds/definition.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { isExemption, type PolicyObject } from '../../model/kinds/index.js';
import type { Read } from '../../model/live.js';
import { memberKey } from '../members.js';
import { readOrReport, unlessFailed } from '../reads.js';
import { type ComplianceSession, subscriptionKeyOf, subscriptionsIn } from '../session.js';
import { type Job, writtenAt } from './job.js';
import { LocalScan, type Suspect } from './local-scan.js';
import { allEnded, type Pacing } from './pacing.js';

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

  /** Scans every place or, with `trustsData`, those that have no data since the last change. */
  async take(trustsData: boolean): Promise<void> {
    const jobs = this.#jobs;
    await this.#localScan.catchUp(jobs);
    if (trustsData) await readData(this.#session, jobs);
    await this.#scanUntilCredible(jobs.flatMap(unjudgedPlaces));
  }

  /** Scans nothing: Azure's data as it stands, and Edict's own evaluation of what that does not cover. */
  async estimate(): Promise<void> {
    const judged = await readData(this.#session, this.#jobs, { currentOnly: true });
    const subscriptions = this.#jobs.flatMap(({ places }) => places).map(subscriptionKeyOf);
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
    const placesOf = (job: Job, resources: Iterable<string>): string[] => {
      const subscriptions = new Set([...resources].map(subscriptionKeyOf));
      return job.places.filter((place) => subscriptions.has(subscriptionKeyOf(place)) && !this.#refused.has(place));
    };
    const untouched = (job: Job): string[] => [...job.tried].filter((key) => !job.deployed.has(key));
    const awaited = new Map(this.#jobs.map((job) => [job, [...job.unverified]]));
    let places = [...awaited].flatMap(([job, keys]) => placesOf(job, [...keys, ...untouched(job)]));
    for (const wait = this.#pacing.begin('redo'); places.length > 0; await wait.pause()) {
      const isLast = wait.elapsed() >= this.#pacing.grace;
      await this.#scanUntilCredible(places);
      places = [...awaited].flatMap(([job, keys]) =>
        placesOf(
          job,
          keys.filter((key) => job.nonCompliant.has(key)),
        ),
      );
      if (isLast || places.length === 0) break;
    }
    for (const job of this.#jobs) {
      for (const key of job.unverified) if (placesOf(job, [key]).length > 0) job.unverified.delete(key);
    }
  }

  async #scanUntilCredible(wanted: readonly string[]): Promise<void> {
    let places = [...new Set(wanted)];
    for (const wait = this.#pacing.begin('redo'); places.length > 0; await wait.pause()) {
      this.#session.progress(`Scanning ${places.length === 1 ? places[0] : `${places.length} scopes`} for compliance`);
      await allEnded(places.map((place) => this.#scan(place)));
      const scanned = new Set(places);
      const jobs = this.#jobs.filter((job) => job.places.some((place) => scanned.has(place)));
      await readData(this.#session, jobs);
      const doubted = await this.#doubted(jobs, places);
      places = places.filter((place) => doubted.has(subscriptionKeyOf(place)) && !this.#refused.has(place));
      if (places.length === 0) return;
      this.#session.progress("Azure's results do not show the latest changes yet");
    }
  }

  /** The subscriptions in which a member that changed lately shows nothing to fix, although it has something. */
  async #doubted(jobs: readonly Job[], places: readonly string[]): Promise<Set<string>> {
    const recent = jobs.filter((job) => this.#pacing.isRecent(job.changedAt));
    const busy = new Map(recent.map((job) => [job, new Set([...job.nonCompliant].map(subscriptionKeyOf))]));
    const isQuiet = (job: Job, id: string): boolean => !busy.get(job)?.has(subscriptionKeyOf(id));
    const quiet = new Set(recent.flatMap((job) => job.places.filter((place) => isQuiet(job, place))));
    const subscriptions = places.filter((place) => quiet.has(place)).map(subscriptionKeyOf);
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

  async #scan(place: string): Promise<void> {
    try {
      const wait = await scanCompliance(this.#session, place, () => this.#pacing.begin('poll'));
      this.#pacing.noteScan(wait.elapsed());
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      this.#refused.add(place);
      if (isScopeGone(error)) return;
      const message = `Could not scan ${place}, so more may be left to fix there: ${error.code}: ${error.message}`;
      this.#session.diagnostics.error(undefined, 'scan-failed', message, error.remedy);
    }
  }
}

/** Replaces what the jobs know. Gives the key of each member and resource judged since the last change. */
async function readData(
  session: ComplianceSession,
  jobs: readonly Job[],
  { currentOnly = false } = {},
): Promise<Set<string>> {
  const families = [...groupBy(jobs, ({ assignment }) => assignment).values()];
  const rows = new Map((await allEnded(families.map((siblings) => statesOf(session, siblings)))).flat());
  const exemptionOver = await exemptionsUnseen(session, rows);
  const deployed = new TenantState(session.tenant.live);
  const current = new Set<string>();
  for (const [job, states] of rows) {
    job.nonCompliant = new Set();
    job.inError = 0;
    for (const row of states) {
      const { resourceId, location, state, effect, judgedAt } = row;
      const isCurrent = judgedAt >= job.changedAt;
      const isDue = state === 'noncompliant' && isRemediating(effect);
      const isSpared = () => job.isLeftOut(resourceId) || isDeselected(job, row) || isUnenrolled(job, row, deployed);
      if (isDue && (isSpared() || exemptionOver(job, row))) job.spared.add(idKey(resourceId));
      else if (job.concerns(resourceId, location) && (isCurrent || !currentOnly)) {
        if (isCurrent) current.add(`${job.key} ${idKey(resourceId)}`);
        if (isDue) job.note(resourceId);
        if (state === 'error' || state.startsWith('conflict')) job.inError++;
      }
    }
  }
  return current;
}

function unjudgedPlaces({ places, judged }: Job): string[] {
  return places.filter((place) => !judged.has(subscriptionKeyOf(place)));
}

/** The members of one assignment share a query. */
async function statesOf(
  session: ComplianceSession,
  siblings: readonly Job[],
): Promise<[Job, readonly PolicyState[]][]> {
  const { assignment } = siblings[0] as Job;
  const scopes = siblings.flatMap(({ target }) => target.scopes);
  const states: PolicyState[] = [];
  for (const scope of uniqueBy(scopes, idKey).filter((each) => subscriptionsIn(session, each).length > 0)) {
    for await (const state of statesAt(session, scope, assignment.id)) states.push(state);
  }
  const lastJudged = new Map<string, number>();
  for (const { resourceId, judgedAt } of states) {
    const subscription = subscriptionKeyOf(resourceId);
    lastJudged.set(subscription, Math.max(judgedAt, lastJudged.get(subscription) ?? 0));
  }
  const byMember = groupBy(states, (state) => memberKey(state.assignmentId, state.referenceId));
  return siblings.map((job) => {
    job.judged = new Set([...lastJudged].filter(([, time]) => time >= job.changedAt).map(([key]) => key));
    return [job, byMember.get(job.key) ?? []];
  });
}

/** Azure's data may predate the assignment's selectors. */
function isDeselected({ assignment: { properties } }: Job, state: PolicyState): boolean {
  return !!properties.resourceSelectors?.length && selects(properties.resourceSelectors, sliceOf(state)) === false;
}

function isUnenrolled({ assignment, target }: Job, state: PolicyState, deployed: TenantState): boolean {
  if (!target.enrolledOnly) return false;
  return !enforces(
    assignment,
    deployed.enrollmentsOver(assignment, state.resourceId),
    target.referenceId,
    sliceOf(state),
  );
}

function sliceOf({ resourceId, location }: PolicyState): Slice {
  return sliceOfResource(new PreparedResource({ id: resourceId, ...(location && { location }) }));
}

/** Azure's data may predate an exemption, and a task would then change what is exempt. Each such one is read afresh. */
async function exemptionsUnseen(session: ComplianceSession, rows: ReadonlyMap<Job, readonly PolicyState[]>) {
  const { tenant, azure } = session;
  const finder = () => {
    const deployed = new TenantState(tenant.live);
    return ({ target }: Job, state: PolicyState): Exemption | undefined =>
      deployed
        .exemptionsOver(idKey(target.assignmentId), state.resourceId)
        .find(
          (each) => !isExpired(each, azure.time.now()) && covers(each.properties, target.referenceId, sliceOf(state)),
        );
  };
  const find = finder();
  const ids = [...rows].flatMap(([job, states]) =>
    states.flatMap((row) => (row.state === 'noncompliant' && find(job, row)?.id) || []),
  );
  if (ids.length === 0) return find;
  await readOrReport(
    session,
    [...new Set(ids)].map((id): Read => ({ what: 'object', id })),
  );
  return finder();
}
