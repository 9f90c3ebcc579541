// 50 definitions, 5 sets and 20 assignments, made by each tool in a group of its own on the same emulator.
import { join } from 'node:path';
import { managementGroupScope } from '../../src/model/ids.js';
import { type Measured, median } from '../measure.js';
import { atLeast, nearLimit, type Scenario } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Run, type Site, withSite } from '../site.js';
import { openTofu, tofuPrefix } from '../terraform/open-tofu.js';
import {
  type Estate,
  edictFiles,
  SUBSCRIPTION_ID,
  TENANT,
  TENANT_ID,
  terraformResources,
} from '../terraform/projects.js';

const [LATENCY, LAG] = [0.1, 20];
/** A definition, then its set, then that set's assignment. */
const CHAIN = 3 * LATENCY + 2 * LAG;

const names = (prefix: string, count: number): string[] => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
const definitions = names('definition', 50);
const ESTATE: Estate = {
  definitions,
  sets: Object.fromEntries(names('set', 5).map((name, at) => [name, definitions.slice(at * 10, at * 10 + 10)])),
  assignments: Object.fromEntries(names('assignment', 20).map((name, at) => [name, `set${at % 5}`])),
};
const TWO_GROUPS = { ...TENANT, managementGroups: [...TENANT.managementGroups, { id: 'terraform' }] };

const MAX_RUNS = 10;

async function tofuAt({ url, certificate, directory }: Site): Promise<(...args: string[]) => Promise<Measured>> {
  const target = { url, certificate, tenantId: TENANT_ID, subscriptionId: SUBSCRIPTION_ID };
  const tofu = await openTofu(target, join(directory, 'terraform'));
  return (...args) => tofu(terraformResources(ESTATE, managementGroupScope('terraform')), ...args);
}

/** The provider does not wait for a new set to spread, so with lag it fails, and is run again at once. */
async function createWithTerraform(site: Site, lag: number): Promise<Run & { runs: number }> {
  await site.serve('--tls', '--latency', `${LATENCY * 1000}ms`, '--lag', `${lag}s`);
  const tofu = await tofuAt(site);
  const runs: Measured[] = [];
  const total = await site.watch(async () => {
    while (runs.at(-1)?.code !== 0 && runs.length < MAX_RUNS) runs.push(await tofu('apply', '-auto-approve'));
    const sumOf = (key: 'seconds' | 'cpuSeconds') => runs.reduce((sum, run) => sum + run[key], 0);
    const mebibytes = Math.max(...runs.map((run) => run.mebibytes));
    return { ...runs.at(-1), seconds: sumOf('seconds'), cpuSeconds: sumOf('cpuSeconds'), mebibytes };
  });
  return { ...total, runs: runs.length };
}

function create(site: Site): Promise<Run> {
  site.write(edictFiles(ESTATE));
  return site.edict([...APPLY, '--settle', '0']);
}

const faster = (least: number, ours: Run, theirs: Run) => atLeast(least, theirs.seconds / ours.seconds, '× as fast');

export const besideTerraform: Scenario = (report) =>
  withSite(TWO_GROUPS, (lagging) =>
    withSite(TWO_GROUPS, async (prompt) => {
      tofuPrefix();
      // The provider spends these eleven minutes asleep, so two runs at once do not slow each other.
      const [theirsWithLag, theirsWithNone] = await Promise.all([
        createWithTerraform(lagging, LAG),
        createWithTerraform(prompt, 0),
      ]);
      const [withLag, withNone] = [await create(lagging), await create(prompt)];
      report(`Terraform: create 75 objects; 100 ms latency, 20 s lag (runs: ${theirsWithLag.runs})`, theirsWithLag);
      report('Edict: the same', withLag, faster(15, withLag, theirsWithLag), nearLimit(withLag, CHAIN));
      report('Terraform: create with no lag', theirsWithNone);
      report('Edict: the same', withNone, faster(300, withNone, theirsWithNone));

      await prompt.serve('--tls');
      const tofu = await tofuAt(prompt);
      const theirPlan = await median(5, () => prompt.watch(() => tofu('plan', '-detailed-exitcode')));
      const ourPlan = await median(5, () => prompt.edict(EMPTY_PLAN));
      report('Terraform: plan no changes; no latency', theirPlan);
      report('Edict: the same', ourPlan, faster(4, ourPlan, theirPlan));
    }),
  );
