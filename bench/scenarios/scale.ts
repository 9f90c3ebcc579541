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

function plansOf(subscriptions: number, layout: Layout): Promise<Record<string, Run>> {
  const { tenant, entries } = largeEstate(subscriptions);
  return withSite(tenant, async (site) => {
    await site.serve();
    site.write(filesOf(entries, layout));
    const everything = await site.edict(['plan']);
    await site.edict(APPLY);
    const nothing = await site.edict(EMPTY_PLAN);
    site.write(filesOf(edited(entries), layout));
    const edits = await site.edict(['plan']);
    site.write(filesOf(replaced(entries), layout));
    return { everything, 'no changes': nothing, '450 changes': edits, 'a replacement': await site.edict(['plan']) };
  });
}

export const scale =
  (layout: Layout): Scenario =>
  async (report) => {
    const tenth = await plansOf(SUBSCRIPTIONS / 10, layout);
    for (const [work, run] of Object.entries(await plansOf(SUBSCRIPTIONS, layout))) {
      const growth = atMost(12, run.seconds / tenth[work].seconds, '× a tenth');
      report(`Plan ${work} (${layout})`, run, atMost(30, run.seconds, 's'), atMost(1024, run.mebibytes, 'MiB'), growth);
    }
  };

export const scaleWrites: Scenario = (report) => {
  const { tenant, entries } = largeEstate(SUBSCRIPTIONS);
  return withSite(tenant, async (site) => {
    await site.serve();
    site.write(filesOf(entries, 'csv'));
    report('First apply at 2,000 subscriptions', await site.edict(APPLY));
    site.write(filesOf(replaced(entries), 'csv'));
    report('Replace an assignment with 800 exemptions there', await site.edict(APPLY));
    await site.edict(EMPTY_PLAN, 'warm');
  });
};
