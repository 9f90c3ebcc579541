import { type Entries, filesOf, type Layout, largeEstate } from '../large-estate.js';
import { atMost, type Scenario } from '../rows.js';
import { APPLY, EMPTY_PLAN, type Run, withSite } from '../site.js';

const SUBSCRIPTIONS = 2000;

/** One exemption and one assignment in a hundred are edited, and as many exemptions are removed. */
function edited(entries: Entries): Entries {
  const edit = (entry, at: number) => (at % 100 === 50 ? { ...entry, description: 'Edited' } : entry);
  const exemptions = entries.exemptions.map(edit).filter((_, at) => at % 100 !== 7);
  return { ...entries, assignments: entries.assignments.map(edit), exemptions };
}

/** An assignment at the root, with exemptions in two subscriptions of five, is pointed at another set. */
function replaced(entries: Entries): Entries {
  const sets = [...entries.sets, { ...entries.sets[1], name: 'successor' }];
  const assignments = entries.assignments.map((one) =>
    one.name === 'everywhere-1' ? { ...one, set: 'successor' } : one,
  );
  return { ...entries, sets, assignments };
}

function goThrough(subscriptions: number, layout: Layout, note: (work: string, run: Run) => void): Promise<void> {
  const { tenant, entries } = largeEstate(subscriptions);
  return withSite(tenant, async (site) => {
    await site.serve();
    site.write(filesOf(entries, layout));
    note('Plan everything', await site.edict(['plan']));
    note('Apply everything', await site.edict(APPLY));
    note('Plan no changes', await site.edict(EMPTY_PLAN));
    site.write(filesOf(edited(entries), layout));
    note('Plan 450 changes', await site.edict(['plan']));
    site.write(filesOf(replaced(entries), layout));
    note('Plan a replacement', await site.edict(['plan']));
    note('Apply the replacement', await site.edict(APPLY));
  });
}

export const scale =
  (layout: Layout): Scenario =>
  async (report) => {
    const tenth = new Map<string, Run>();
    await goThrough(SUBSCRIPTIONS / 10, layout, (work, run) => tenth.set(work, run));
    await goThrough(SUBSCRIPTIONS, layout, (work, run) => {
      const growth = atMost(12, run.seconds / tenth.get(work).seconds, '× a tenth');
      const bounds = work.startsWith('Plan') ? [atMost(30, run.seconds, 's'), atMost(1024, run.mebibytes, 'MiB')] : [];
      report(`${work} (${layout})`, run, ...bounds, growth);
    });
  };
