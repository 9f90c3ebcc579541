// Reading Azure's compliance data into the jobs.

import type { Slice } from '../../effective/selectors.js';
import { type PolicyState, statesAt } from '../../azure/index.js';
import { exempts } from '../../effective/coverage.js';
import { selects, sliceOfResource } from '../../effective/selectors.js';
import { TenantState } from '../../effective/state.js';
import { PreparedResource } from '../../language/policy/resources.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { isRemediating } from '../../model/kinds/definition.js';
import { type Exemption, isExpired } from '../../model/kinds/exemption.js';
import type { Read } from '../../model/live.js';
import { memberKey } from '../members.js';
import { readOrReport } from '../reads.js';
import { type ComplianceSession, subscriptionKeyOf, subscriptionsIn } from '../session.js';
import type { Job } from './job.js';
import { allEnded } from './pacing.js';

/** Replaces what the jobs know. Gives the key of each member and resource that Azure has judged since the last change. */
export async function readData(
  session: ComplianceSession,
  jobs: readonly Job[],
  { currentOnly = false } = {},
): Promise<Set<string>> {
  const families = [...groupBy(jobs, ({ assignment }) => assignment).values()];
  const rows = new Map((await allEnded(families.map((siblings) => statesOf(session, siblings)))).flat());
  const exemptionOver = await exemptionsUnseen(session, rows);
  const current = new Set<string>();
  for (const [job, states] of rows) {
    job.nonCompliant = new Set();
    job.inError = 0;
    for (const row of states) {
      const { resourceId, location, state, effect, judgedAt } = row;
      const isCurrent = judgedAt >= job.changedAt;
      const isDue = state === 'noncompliant' && isRemediating(effect);
      if (isDue && (job.isLeftOut(resourceId) || isDeselected(job, row) || exemptionOver(job, row)))
        job.spared.add(idKey(resourceId));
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
          (each) => !isExpired(each, azure.time.now()) && exempts(each.properties, target.referenceId, sliceOf(state)),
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
