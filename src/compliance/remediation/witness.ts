// Edict's own evaluation, as a check on Azure's. A scan that runs before a change has reached it finds nothing to fix,
// and looks just like one that had nothing to find.
import { textAt } from '../../azure/errors.js';
import { literal, queryGraph } from '../../azure/index.js';
import { unlessRefused } from '../../azure/reading/outcomes.js';
import type { Evaluator, MemberVerdict } from '../../effective/evaluator.js';
import type { Inventory } from '../../language/policy/index.js';
import { addTo, uniqueBy } from '../../model/collections.js';
import { idKey, subscriptionOf } from '../../model/ids.js';
import type { Read } from '../../model/live.js';
import { Estate, type Resource } from '../estate.js';
import { readOrReport } from '../failed-reads.js';
import { canRemediate, memberKey } from '../members.js';
import { type Providers, readProviders } from '../providers.js';
import { Moment } from '../shift.js';
import { type Site, subscriptionKeyOf } from '../site.js';
import { type Job, writtenAt } from './job.js';
import type { Pacing } from './pacing.js';

/** A resource that is non-compliant or, unless `isCertain`, that only Azure can judge. */
export interface Suspect {
  readonly job: Job;
  readonly resourceId: string;
  readonly isCertain: boolean;
}

/** Of the suspects of one member in one subscription, so many are read afresh. */
const SAMPLE = 3;
const MAX_AWAITED = 200;
const GRAPH_PATIENCE = 30_000;

export class Witness {
  readonly #site: Site;
  readonly #pacing: Pacing;
  #providers: Promise<Providers> | undefined;

  constructor(site: Site, pacing: Pacing) {
    this.#site = site;
    this.#pacing = pacing;
  }

  /** Once Resource Graph shows the latest changes, it also shows the resources that were there before them. */
  async catchUp(jobs: readonly Job[]): Promise<void> {
    const { azure, signal, progress } = this.#site;
    const recent = jobs.flatMap(({ sources }) => sources).filter((object) => this.#pacing.isRecent(writtenAt(object)));
    const awaited = uniqueBy(recent, ({ id }) => idKey(id))
      .sort((a, b) => writtenAt(b) - writtenAt(a))
      .slice(0, MAX_AWAITED);
    if (awaited.length === 0) return;
    progress('Checking that the latest changes have spread');
    const columns = 'id, updatedOn = tostring(properties.metadata.updatedOn)';
    const query = `policyresources | where id in~ (${awaited.map(({ id }) => literal(id)).join(', ')}) | project ${columns} | order by id asc`;
    for (const wait = this.#pacing.begin('poll'); wait.elapsed() < GRAPH_PATIENCE; await wait.pause()) {
      const rows = await unlessRefused(queryGraph(azure, query, { signal }));
      const timeOf = (text: unknown): number => Date.parse(String(text)) || 0;
      const shown = new Map(rows?.map((row) => [idKey(textAt(row, 'id') ?? ''), timeOf(row.updatedOn)]));
      if (
        !rows ||
        awaited.every(({ id, properties }) => (shown.get(idKey(id)) ?? -1) >= timeOf(properties.metadata?.updatedOn))
      )
        return;
    }
  }

  /** The suspects in some subscriptions, by Resource Graph, which may be stale, and what is excluded there. */
  async suspects(jobs: readonly Job[], subscriptions: readonly string[]) {
    const { estate, suspects } = await this.#look(jobs, subscriptions);
    return { suspects, excluded: estate.excluded };
  }

  /** A few of the suspects that `isOfInterest` accepts, each borne out by Resource Manager. */
  async confirmed(jobs: readonly Job[], subscriptions: readonly string[], isOfInterest: (suspect: Suspect) => boolean) {
    const { estate, suspects } = await this.#look(jobs, subscriptions);
    const groups = new Map<string, Suspect[]>();
    const priorityOf = ({ job, resourceId, isCertain }: Suspect): number =>
      Number(!isCertain) + 2 * Number(job.deployed.has(idKey(resourceId)));
    for (const suspect of suspects.filter(isOfInterest).sort((a, b) => priorityOf(a) - priorityOf(b))) {
      addTo(groups, `${suspect.job.key} ${subscriptionKeyOf(suspect.resourceId)}`, suspect);
    }
    const ids = [
      ...new Set([...groups.values()].flatMap((group) => group.slice(0, SAMPLE).map((each) => each.resourceId))),
    ];
    if (ids.length === 0) return [];
    const { resources } = await readOrReport(this.#site, [
      ...ids.map((id): Read => ({ what: 'resource', id })),
      ...ids.flatMap((id) => this.#exemptionsOver(subscriptionOf(id) ?? id)),
    ]);
    const fresh = ids.flatMap((id) => resources.get(idKey(id)) ?? []);
    return (await this.#judge(jobs, await this.#evaluator(jobs), estate.firstHand, fresh)).filter(isOfInterest);
  }

  #exemptionsOver(subscription: string): Read[] {
    const groups = this.#site.tenant.live.tree.lineage(subscription).slice(1, -1);
    const lists = groups.map((id): Read => ({ what: 'list', kind: 'exemption', id }));
    return [{ what: 'exemptionsBeneath', id: subscription }, ...lists];
  }

  #readProviders(): Promise<Providers> {
    this.#providers ??= readProviders(this.#site, { required: true });
    return this.#providers;
  }

  async #evaluator(jobs: readonly Job[]): Promise<Evaluator> {
    const { aliases } = await this.#readProviders();
    const { live } = this.#site.tenant;
    const assignments = uniqueBy(
      jobs.map(({ assignment }) => assignment),
      ({ id }) => id,
    );
    return new Moment(live.objects, live).evaluator(assignments, aliases);
  }

  async #look(jobs: readonly Job[], subscriptions: readonly string[]) {
    const evaluator = await this.#evaluator(jobs);
    const estate = await Estate.read(this.#site, await this.#readProviders(), evaluator, subscriptions);
    return { estate, suspects: await this.#judge(jobs, evaluator, estate, estate.resources) };
  }

  async #judge(jobs: readonly Job[], evaluator: Evaluator, estate: Estate, resources: readonly Resource[]) {
    const byKey = new Map(jobs.map((job) => [job.key, job]));
    const now = this.#site.azure.time.now();
    const suspects: Suspect[] = [];
    const judge = (resource: Resource, inventory: Inventory) => evaluator.evaluate(resource, { now, inventory });
    await estate.visit(resources, judge, (resource, verdicts: readonly MemberVerdict[]) => {
      for (const { member, state } of verdicts) {
        if ((state !== 'nonCompliant' && state !== 'unknown') || !canRemediate(member)) continue;
        const job = byKey.get(memberKey(member.assignment.id, member.referenceId));
        if (!job?.concerns(resource.id, String(resource.location ?? ''))) continue;
        suspects.push({ job, resourceId: resource.id, isCertain: state === 'nonCompliant' });
      }
    });
    return suspects;
  }
}
