import { edited, membersMoved, parameterRenamed, renamed, replaced, switchedOff } from '../estate-changes.js';
import { type Entries, filesOf, type Layout, largeEstate, widened } from '../large-estate.js';
import { atMost, type Scenario } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Run, withSite } from '../site.js';

const SUBSCRIPTIONS = 2000;

/** Writes the project and runs the command on it. A run with no name is not reported. */
type Try = (entries: Entries, args: readonly string[], work?: string) => Promise<void>;
type Course = (entries: Entries, run: Try) => Promise<void>;

const everyday: Course = async (entries, run) => {
  await run(entries, ['plan'], 'Plan everything');
  await run(entries, APPLY, 'Apply everything');
  await run(entries, EMPTY_PLAN, 'Plan no changes');
  await run(edited(entries), ['plan'], 'Plan 450 changes');
  await run(replaced(entries), ['plan'], 'Plan a replacement');
  await run(replaced(entries), APPLY, 'Apply the replacement');
};

const sweeping: Course = async (entries, run) => {
  await run(entries, APPLY);
  await run(membersMoved(entries), ['plan'], 'Plan to move a member of every set');
  await run(switchedOff(entries), ['plan'], 'Plan to switch off every assignment');
  await run(parameterRenamed(entries), ['plan'], 'Plan to replace every definition');
  await run(renamed(entries), ['plan'], 'Plan to rename every assignment');
};

const wide: Course = async (narrow, run) => {
  const entries = widened(narrow);
  await run(entries, ['plan'], 'Plan everything');
  await sweeping(entries, run);
  await run(entries, EMPTY_PLAN, 'Plan no changes');
  await run(replaced(entries), ['plan'], 'Plan a replacement');
};

function follow(course: Course, subscriptions: number, layout: Layout, note: (work: string, run: Run) => void) {
  const { tenant, entries } = largeEstate(subscriptions);
  return withSite(tenant, async (site) => {
    await site.serve();
    let written: Entries | undefined;
    await course(entries, async (project, args, work) => {
      if (project !== written) site.write(filesOf(project, layout));
      written = project;
      const run = await site.edict(args);
      if (work) note(work, run);
    });
  });
}

const besideATenth =
  (course: Course, layout: Layout, label: string): Scenario =>
  async (report) => {
    const tenth = new Map<string, Run>();
    await follow(course, SUBSCRIPTIONS / 10, layout, (work, run) => tenth.set(work, run));
    await follow(course, SUBSCRIPTIONS, layout, (work, run) => {
      const growth = atMost(12, run.seconds / tenth.get(work).seconds, '× a tenth');
      const bounds = work.startsWith('Plan') ? [atMost(30, run.seconds, 's'), atMost(1024, run.mebibytes, 'MiB')] : [];
      report(`${work} (${label})`, run, ...bounds, growth);
    });
  };

export const scale = (layout: Layout): Scenario => besideATenth(everyday, layout, layout);
export const sweepingChanges: Scenario = besideATenth(sweeping, 'json', 'json');
export const wideSets: Scenario = besideATenth(wide, 'json', 'wide sets');
