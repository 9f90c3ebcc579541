// Reading Azure's compliance data into the jobs.
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, sameId, scopeOf } from '../../model/ids.js';
import type { Read } from '../../model/live.js';
import { coversMember, type Exemption, isExpired, isRemediating } from '../../model/objects.js';
import { memberKey } from '../members.js';
import { exemptionsAmong } from '../policies.js';
import { type Site, subscriptionKeyOf } from '../site.js';
import { type State, statesAt } from '../states.js';
import type { Job } from './job.js';
import { allEnded } from './pacing.js';

/** Replaces what the jobs know. Gives the key of each member and resource that Azure has judged since the last change. */
export async function readData(site: Site, jobs: readonly Job[], { currentOnly = false } = {}): Promise<Set<string>> {
  const families = [...groupBy(jobs, ({ assignment }) => assignment).values()];
  const rows = new Map((await allEnded(families.map((siblings) => statesOf(site, siblings)))).flat());
  const exemptionOver = await exemptionsUnseen(site, rows);
  const current = new Set<string>();
  for (const [job, states] of rows) {
    job.nonCompliant = new Set();
    job.inError = 0;
    for (const { resourceId, location, state, effect, judgedAt } of states) {
      const isCurrent = judgedAt >= job.changedAt;
      const isDue = state === 'noncompliant' && isRemediating(effect);
      if (isDue && (job.isLeftOut(resourceId) || exemptionOver(job, resourceId))) job.spared.add(idKey(resourceId));
      else if (job.concerns(resourceId, location) && (isCurrent || !currentOnly)) {
        if (isCurrent) current.add(`${job.key} ${idKey(resourceId)}`);
        if (isDue) job.note(resourceId);
        if (state === 'error' || state.startsWith('conflict')) job.inError++;
      }
    }
  }
  return current;
}

/** The members of one assignment share a query. */
async function statesOf(site: Site, siblings: readonly Job[]): Promise<[Job, readonly State[]][]> {
  const { assignment } = siblings[0] as Job;
  const scopes = siblings.flatMap(({ target }) => target.scopes);
  const states: State[] = [];
  for (const scope of uniqueBy(scopes, idKey)) {
    for await (const state of statesAt(site, scope, assignment.id)) states.push(state);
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

/** Azure's data may predate an exemption, and a task would then change what is exempt. Each such one is read afresh. */
async function exemptionsUnseen({ tenant, azure }: Site, rows: ReadonlyMap<Job, readonly State[]>) {
  const finder = () => {
    const isInForce = (each: Exemption): boolean =>
      !isExpired(each, azure.clock.now()) && !each.properties.resourceSelectors?.length;
    const byScope = groupBy(exemptionsAmong(tenant.live.objects.values()).filter(isInForce), ({ id }) =>
      idKey(scopeOf(id)),
    );
    return ({ target }: Job, resourceId: string): Exemption | undefined =>
      tenant.live.tree
        .lineage(resourceId)
        .flatMap((scope) => byScope.get(scope) ?? [])
        .find((each) => sameId(each.properties.policyAssignmentId, target.assignmentId) && coversMember(each, target));
  };
  const find = finder();
  const ids = [...rows].flatMap(([job, states]) =>
    states.flatMap(({ resourceId, state }) => (state === 'noncompliant' && find(job, resourceId)?.id) || []),
  );
  if (ids.length === 0) return find;
  await tenant.read([...new Set(ids)].map((id): Read => ({ what: 'object', id })));
  return finder();
}
