// Reads Azure's compliance states into the jobs. They may be older than an exemption or an exclusion, so each is checked.

import { type PolicyState, statesAt } from '../../azure/index.js';
import { covers, enforces } from '../../effective/coverage.js';
import { type Slice, selects, sliceOfResource } from '../../effective/selectors.js';
import { TenantState } from '../../effective/state.js';
import { PreparedResource } from '../../language/policy/resources.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { isRemediating } from '../../model/kinds/definition.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import type { Read } from '../../model/live.js';
import { memberKey } from '../members.js';
import { readOrReport } from '../reads.js';
import { type ComplianceSession, subscriptionKeyOf, subscriptionsIn } from '../session.js';
import type { Job } from './job.js';
import { allEnded } from './pacing.js';

/** Replaces what the jobs know. Gives the key of each member and resource judged since the last change. */
export async function readStates(
  session: ComplianceSession,
  jobs: readonly Job[],
  { currentOnly = false } = {},
): Promise<Set<string>> {
  const byAssignment = [...groupBy(jobs, ({ assignment }) => assignment).values()];
  const rows = new Map((await allEnded(byAssignment.map((ofAssignment) => statesOf(session, ofAssignment)))).flat());
  const exemptionOver = await readExemptionsOver(session, rows);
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

/** The members of one assignment share a query. */
async function statesOf(
  session: ComplianceSession,
  ofAssignment: readonly Job[],
): Promise<[Job, readonly PolicyState[]][]> {
  const { assignment } = ofAssignment[0] as Job;
  const scopes = ofAssignment.flatMap(({ target }) => target.scopes);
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
  return ofAssignment.map((job) => {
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

/** Gives a lookup of the exemption that covers a resource. Those that spare one from a task are read afresh. */
async function readExemptionsOver(session: ComplianceSession, rows: ReadonlyMap<Job, readonly PolicyState[]>) {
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
