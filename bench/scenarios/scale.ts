import { addTo } from '../../src/model/collections.js';
import { edited, membersMoved, parameterRenamed, renamed, replaced, switchedOff } from '../estate-changes.js';
import { type Entries, filesOf, type Layout, largeEstate, widened } from '../large-estate.js';
import { medianOf } from '../measure.js';
import { atMost, type Check, type Scenario } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Run, withSite } from '../site.js';
import { bareNode } from './start-up.js';

/** Writes the project and runs the command on it. A run with no name is not reported. */
type Try = (entries: Entries, args: readonly string[], work?: string) => Promise<void>;
type Course = (entries: Entries, run: Try) => Promise<void>;

const QUIET = 'Plan no changes';
const RENAME = 'Plan to rename every assignment';
const REPLACE = 'Plan to replace every definition';
const WATCH_STALLS = ['--import', new URL('../stalls.js', import.meta.url).href];

const everyday: Course = async (entries, run) => {
  await run(entries, ['plan'], 'Plan everything');
  await run(entries, APPLY, 'Apply everything');
  await run(entries, EMPTY_PLAN, QUIET);
  await run(edited(entries), ['plan'], 'Plan 450 changes');
  await run(replaced(entries), ['plan'], 'Plan a replacement');
  await run(replaced(entries), APPLY, 'Apply the replacement');
};

const sweeping: Course = async (entries, run) => {
  await run(entries, APPLY);
  // These are compared, so they take turns.
  for (let turn = 0; turn < 3; turn++) {
    await run(renamed(entries), ['plan'], RENAME);
    await run(entries, EMPTY_PLAN, QUIET);
    await run(parameterRenamed(entries), ['plan'], REPLACE);
  }
  await run(membersMoved(entries), ['plan'], 'Plan to move a member of every set');
  await run(switchedOff(entries), ['plan'], 'Plan to switch off every assignment');
};

const wide: Course = async (narrow, run) => {
  const entries = widened(narrow);
  await run(entries, ['plan'], 'Plan everything');
  await sweeping(entries, run);
};

/** The runs of a course, by their names. */
function follow(course: Course, subscriptions: number, layout: Layout): Promise<Map<string, Run[]>> {
  const { tenant, entries } = largeEstate(subscriptions);
  return withSite(tenant, async (site) => {
    await site.serve();
    const runs = new Map<string, Run[]>();
    let written: Entries | undefined;
    await course(entries, async (project, args, work) => {
      if (project !== written) site.write(filesOf(project, layout));
      written = project;
      const run = await site.edict(args, 'cold', WATCH_STALLS);
      if (work) addTo(runs, work, run);
    });
    return runs;
  });
}

/** Time is that of the median run. Memory and stalls are those of the worst. */
function boundsOf(work: string, runs: readonly Run[], quiet: Run, bareSeconds: number): Check[] {
  if (!work.startsWith('Plan')) return [];
  const run = medianOf(runs);
  const memory = atMost(1024, Math.max(...runs.map(({ mebibytes }) => mebibytes)), 'MiB');
  if (work !== RENAME && work !== REPLACE) return [atMost(30, run.seconds, 's'), memory];
  const stall = Math.max(...runs.map(({ output }) => Number(/longest stall: (\S+)/.exec(output)?.[1])));
  return [
    atMost(2, run.seconds / quiet.seconds, '× a quiet plan'),
    memory,
    atMost(30, stall / bareSeconds, '× a bare `node` stalled'),
  ];
}

const besideATenth =
  (course: Course, sizes: readonly number[], layout: Layout, label: string): Scenario =>
  async (report) => {
    for (const size of sizes) {
      const [tenth, runs] = [await follow(course, size / 10, layout), await follow(course, size, layout)];
      const bare = await bareNode();
      for (const [work, turns] of runs) {
        const run = medianOf(turns);
        const growth = atMost(12, run.seconds / medianOf(tenth.get(work)).seconds, '× a tenth');
        const bounds = boundsOf(work, turns, medianOf(runs.get(QUIET)), bare.seconds);
        report(`${work} (${size.toLocaleString('en')} subscriptions, ${label})`, run, ...bounds, growth);
      }
    }
  };

export const scale = (layout: Layout): Scenario => besideATenth(everyday, [2000], layout, layout);
export const sweepingChanges: Scenario = besideATenth(sweeping, [2000], 'json', 'json');
export const wideSets: Scenario = besideATenth(wide, [400, 2000], 'json', 'wide sets');
