// Bulk work must hold up neither what is urgent nor what is elsewhere.
import { subscriptionScope } from '../../src/model/ids.js';
import { definition, type Entries, filesOf, subscriptionsUnder, times } from '../large-estate.js';
import { atMost, bucketLimit, isWrite, nearLimit, type Scenario, seldomThrottled } from '../rows.js';
import { APPLY, withSite } from '../site.js';

const assignment = (name: string) => ({ name, policy: 'policy-100' });

/** One assignment, and so many exemptions from it in each subscription. */
function estate(counts: readonly number[]) {
  const subscriptions = subscriptionsUnder(['contoso'], counts.length);
  const exemptions = subscriptions.flatMap(({ id }, at) =>
    times(counts[at], (index) => ({ name: `waiver-${index}`, scope: id, assignment: 'baseline' })),
  );
  const entries: Entries = {
    definitions: [definition(100)],
    sets: [],
    assignments: [assignment('baseline')],
    exemptions,
  };
  return { tenant: { managementGroups: [{ id: 'contoso' }], subscriptions }, entries };
}

export const cleanUp: Scenario = (report) => {
  const { tenant, entries } = estate(times(100, () => 220));
  return withSite(tenant, async (site) => {
    await site.serve();
    site.write(filesOf(entries, 'csv'));
    await site.edict(APPLY);
    await site.serve('--latency', '100ms', '--throttle');
    site.write(filesOf({ ...entries, assignments: ['baseline', 'urgent'].map(assignment), exemptions: [] }, 'json'));
    const run = await site.edict([...APPLY, '--allow', 'mass-delete']);
    const writes = run.answers.filter(isWrite);
    const urgent = writes.find(({ path }) => path.endsWith('/urgent'));
    const delay = atMost(1, urgent.at - writes[0].at, 's from the first write to the assignment');
    report(
      'Delete 22,000 exemptions and add one assignment; 100 ms latency, throttled',
      run,
      delay,
      seldomThrottled(run),
    );
  });
};

export const throttledSubscription: Scenario = (report) => {
  const { tenant, entries } = estate([500, ...times(50, () => 10)]);
  return withSite(tenant, async (site) => {
    await site.serve('--latency', '100ms', '--throttle');
    site.write(filesOf(entries, 'csv'));
    const run = await site.edict(APPLY);
    const busy = subscriptionScope(tenant.subscriptions[0].id);
    const others = run.answers
      .filter(({ path }) => path.includes('/policyExemptions/') && !path.startsWith(busy))
      .filter(isWrite);
    const spread = atMost(3, others.at(-1).at - others[0].at, 's for the others');
    const work = 'Create 500 exemptions in one subscription and 500 in 50 others; 100 ms latency, throttled';
    report(work, run, spread, nearLimit(run, bucketLimit(run)), seldomThrottled(run));
  });
};
