import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../src/model/json.js';
import { alzProject } from '../../test/support/alz.js';
import { ALZ_LIBRARY, BUILT_INS, hasCorpus } from '../../test/support/corpus.js';
import { subscriptionsUnder } from '../large-estate.js';
import { inTurns, type Measured } from '../measure.js';
import { atLeast, atMost, bucketLimit, nearLimit, type Scenario, seldomThrottled } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Run, type Site, withSite } from '../site.js';
import { bareNode } from './start-up.js';

export const FIRST_APPLY = [...APPLY, '--allow', 'privileged-role'];

export async function withAlz<T>(
  unnamed: number,
  flags: readonly string[],
  work: (site: Site) => Promise<T>,
): Promise<T> {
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
    report(
      'First ALZ apply; 100 ms latency, throttled',
      run,
      nearLimit(run, bucketLimit(run), 1.1),
      seldomThrottled(run),
    );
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
    const cold = await site.edict(EMPTY_PLAN);
    const [warm, bare] = await inTurns<Measured>(5, [() => site.edict(EMPTY_PLAN, 'warm'), bareNode]);
    return { cold, warm, bare };
  });
}

export const alzPlan: Scenario = async (report) => {
  const { cold, warm, bare } = await plansWith(0);
  const starts = atMost(25, warm.seconds / bare.seconds, '× a bare `node`');
  report('Plan no changes on ALZ; warm cache', warm, starts, atMost(200, warm.mebibytes, 'MiB'));
  report('The same; cold cache', cold, atMost(100, cold.answers.length, 'requests'));
  const crowded = (await plansWith(2000)).cold;
  const more = crowded.answers.length - cold.answers.length;
  report('The same with 2,000 unnamed subscriptions', crowded, atMost(15, more, 'more requests'));
};

/** The library's project, with `edit` made to the definitions that are `chosen` by name. */
function withEdits(
  chosen: (name: string) => boolean,
  edit: (policyRule: JsonObject) => object,
): Record<string, unknown> {
  const [settings, folder] = [alzProject().files['edict.yaml'], join(ALZ_LIBRARY, 'policy_definitions')];
  const edited = readdirSync(folder).flatMap((file) => {
    const { properties, ...envelope } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    const body = { ...envelope, properties: { ...properties, ...edit(properties.policyRule) } };
    return chosen(envelope.name) ? [[`lib/${file}`, body]] : [];
  });
  const sources = [{ ...settings.sources[0], alz: [ALZ_LIBRARY, 'lib'], overwrite: true }];
  return { 'edict.yaml': { ...settings, sources }, ...Object.fromEntries(edited) };
}

function sparingTests(rule: JsonObject): object {
  return { policyRule: { ...rule, if: { allOf: [rule.if, { field: "tags['stage']", notEquals: 'test' }] } } };
}

export const alzCompare: Scenario = (report) =>
  withAlz(0, [], async (site) => {
    await site.edict(FIRST_APPLY);
    const planOf = (files: Record<string, unknown>) => {
      site.write(files);
      return site.edict(['plan', '--verbose'], 'warm');
    };
    const namesIn = ({ output }: Run, pattern: RegExp) => [
      ...new Set([...output.matchAll(pattern)].map(([, name]) => name)),
    ];
    // Only a rule that some assignment has switched on has consequences.
    const active = namesIn(await planOf(withEdits(() => true, sparingTests)), /^ +~ (\S+): /gm).slice(0, 20);
    const isChosen = (name: string): boolean => active.includes(name);
    const [described, loosened] = [
      withEdits(isChosen, () => ({ description: 'Anew.' })),
      withEdits(isChosen, sparingTests),
    ];
    const pairs = [];
    // In turns, so that a slow minute slows both.
    while (pairs.length < 7) {
      const [without, run] = [await planOf(described), await planOf(loosened)];
      pairs.push({ without, run, ratio: run.seconds / without.seconds });
    }
    const { without, run, ratio } = pairs.sort((a, b) => a.ratio - b.ratio)[3];
    const looser = namesIn(run, /^ +~ (\S+): looser/gm).length;
    report('Plan new descriptions for 20 ALZ definitions', without);
    report('Plan new rules for them', run, atMost(1.2, ratio, '× that'), atLeast(20, looser, 'found looser'));
  });
