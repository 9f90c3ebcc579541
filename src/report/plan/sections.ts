// The parts of a plan, worded once for every format.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { isGenerated } from '../../model/names.js';
import { impactBlocks } from '../compliance/impact.js';
import { remediationBlocks } from '../compliance/remediation.js';
import type { Block } from '../document/blocks.js';
import { Places } from '../places.js';
import { duration } from '../wording.js';
import { ACTION_MARKS, changeEntries, changeTitle, type Entry, roleEntries } from './changes.js';
import { consequenceEntries } from './consequences.js';
import { type Detail, EVERYTHING, fitBlock } from './detail.js';
import { reachEntries } from './reach.js';
import type { ShownPlan } from './result.js';
import { suspensionItems } from './suspended.js';

interface Section {
  readonly title: string;
  readonly entries: readonly Entry[];
}

export const NO_PLAN: Block = { type: 'paragraph', tone: 'bad', text: 'No plan could be made.' };

/** Past this many new objects, the fields of each would bury what matters. */
const MAX_CREATIONS_SHOWN = 40;

export function readableDetail({ changes }: PublishedPlan): Detail {
  const created = changes.filter(({ action, kind }) => action === 'create' && kind !== 'grant');
  return { ...EVERYTHING, names: 3, creations: created.length > MAX_CREATIONS_SHOWN ? 'none' : 'brief' };
}

export function sectionsOf(plan: PublishedPlan, places: Places, detail: Detail): Section[] {
  const shifts = consequenceEntries(plan.consequences, places, detail);
  // Additions come last, lest they bury the edits.
  const consequences = [...shifts, ...reachEntries(plan, places, detail)].sort(
    (a, b) => Number(a.mark === '+') - Number(b.mark === '+'),
  );
  const deferred = plan.deferred.map((change) => ({
    change,
    scopes: [change.scope],
    mark: ACTION_MARKS[change.action],
    text: changeTitle(change, places),
  }));
  return [
    {
      title: 'Consequences',
      entries: consequences,
    },
    { title: 'Roles', entries: roleEntries(plan.changes, places, detail) },
    { title: 'Changes', entries: changeEntries(plan, places, detail) },
    { title: 'Deferred to a later run', entries: deferred },
  ].map(({ title, entries }) => ({ title, entries: entries.map((entry) => withTitles(entry, places)) }));
}

/** The generated name takes the place of the display name beside a change. */
function withTitles(entry: Entry, places: Places): Entry {
  const text = places.titled(entry.text);
  const { name, displayName } = entry.change?.kind === 'grant' ? {} : (entry.change ?? {});
  const aside =
    text !== entry.text && name && displayName ? entry.aside?.replace(displayName, () => name) : entry.aside;
  return { ...entry, text, aside, notes: entry.notes?.map((note) => places.titled(note)) };
}

export function sectionBlock({ title, entries }: Section, detail: Detail, folded = false): Block {
  return fitBlock({ type: 'list', title: title, items: entries, folded }, detail);
}

/** What the run does beside its changes, and what else was asked for with the plan. */
export function forecastBlocks(
  { impact, remediations, settle, suspensions = [], unmanaged = [] }: ShownPlan,
  places: Places,
): Block[] {
  const wait =
    settle &&
    `Where one assignment takes over from another, the old one stays for ${duration(settle)} more, until Azure enforces the new. --settle sets that time.`;
  return [
    { type: 'list', title: 'Suspended', items: suspensionItems(suspensions, places) },
    {
      type: 'list',
      title: 'Not managed (`edict pull` writes one into the files)',
      items: unmanaged.map(({ kind, id, name, displayName, by }) => ({
        text: places.titled(`${kind} ${places.object(id)}`),
        aside: [isGenerated(name) ? name : displayName, by && `by ${by}`].filter(Boolean).join(' · '),
      })),
    },
    ...(wait ? [{ type: 'paragraph', text: wait } as const] : []),
    ...(impact ? impactBlocks(impact, places, false) : []),
    ...(remediations ? remediationBlocks(remediations, places) : []),
  ];
}

export function planTitle({ environment, scopes }: ShownPlan, what = 'Plan'): string {
  if (environment === undefined) return what;
  const { owner, name, root, tenantId = 'unknown' } = environment;
  return `${what} for ${owner}/${name} at ${new Places(scopes).name(root)}, in tenant ${tenantId}`;
}
