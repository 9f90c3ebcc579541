import { alzProject } from '../../test/support/alz.js';
import { BUILT_INS, hasCorpus } from '../../test/support/corpus.js';
import { subscriptionsUnder } from '../large-estate.js';
import { median } from '../measure.js';
import { atMost, bucketLimit, nearLimit, type Scenario, seldomThrottled } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Site, withSite } from '../site.js';

const FIRST_APPLY = [...APPLY, '--allow', 'privileged-role'];

async function withAlz<T>(unnamed: number, flags: readonly string[], work: (site: Site) => Promise<T>): Promise<T> {
  if (!hasCorpus) throw new Error('It needs the corpus of real policy files in ../shared.');
  const { tenant, files } = alzProject();
  const subscriptions = [...tenant.subscriptions, ...subscriptionsUnder(['corp', 'online', 'sandbox'], unnamed)];
  return withSite({ ...tenant, subscriptions }, async (site) => {
    site.write(files);
    await site.serve('--built-ins', BUILT_INS, ...flags);
    return work(site);
  });
}

export const alzApply: Scenario = (report) =>
  withAlz(0, ['--latency', '100ms', '--throttle'], async (site) => {
    const run = await site.edict(FIRST_APPLY);
    report('First ALZ apply; 100 ms latency, throttled', run, nearLimit(run, bucketLimit(run)), seldomThrottled(run));
  });

export const alzSuspend: Scenario = (report) =>
  withAlz(3, [], async (site) => {
    await site.edict(FIRST_APPLY);
    const [{ id: scope }] = subscriptionsUnder(['corp'], 1);
    const suspend = (...words: string[]) =>
      site.edict(['suspend', ...words, '--for', '1h', '--reason', 'Outage', '--yes']);
    const narrow = await suspend('Deny-Public-Endpoints', '--scope', scope);
    report('Suspend an ALZ set in one subscription', narrow, atMost(15, narrow.answers.length, 'requests'));
    const wide = await suspend('Deny-Public-Endpoints');
    report('The same by its name alone', wide, atMost(15, wide.answers.length, 'requests'));
  });

function plansWith(unnamed: number) {
  return withAlz(unnamed, [], async (site) => {
    await site.edict(FIRST_APPLY);
    return { cold: await site.edict(EMPTY_PLAN), warm: await median(5, () => site.edict(EMPTY_PLAN, 'warm')) };
  });
}

export const alzPlan: Scenario = async (report) => {
  const { cold, warm } = await plansWith(0);
  report('Plan no changes on ALZ; warm cache', warm, atMost(2, warm.seconds, 's'), atMost(300, warm.mebibytes, 'MiB'));
  report('The same; cold cache', cold, atMost(100, cold.answers.length, 'requests'));
  const crowded = (await plansWith(2000)).cold;
  const more = crowded.answers.length - cold.answers.length;
  report('The same with 2,000 unnamed subscriptions', crowded, atMost(15, more, 'more requests'));
};
