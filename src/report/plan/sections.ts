// The parts of a plan, worded once for every format.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { NOTICE_DAYS } from '../../model/kinds/exemption.js';
import { isGenerated } from '../../model/names.js';
import type { Work } from '../../model/work.js';
import { impactBlocks } from '../compliance/impact.js';
import { remediationBlocks } from '../compliance/remediation.js';
import type { Block } from '../document/blocks.js';
import { Places } from '../places.js';
import { duration } from '../wording.js';
import { ACTION_MARKS, changeEntries, changeTitle, roleEntries } from './changes.js';
import { type Detail, EVERYTHING, fitBlock } from './detail.js';
import { type Entry, withTitles } from './entry.js';
import type { ShownPlan } from './result.js';
import { timedEntries } from './timed.js';

interface Section {
  readonly title: string;
  readonly entries: readonly Entry[];
}

export const NO_PLAN: Block = { type: 'paragraph', tone: 'bad', text: 'No plan could be made.' };

/** Past this many new objects, the fields of each would bury what matters. */
const MAX_CREATIONS_SHOWN = 40;

export function readableDetail({ changes }: PublishedPlan): Detail {
  const created = changes.filter(({ action, kind }) => action === 'create' && kind !== 'grant');
  const creations = created.length > MAX_CREATIONS_SHOWN ? 'none' : 'brief';
  return { ...EVERYTHING, names: 3, creations, leastForce: 'alters', keepsExamples: false };
}

export function* sectionsOf(plan: PublishedPlan, places: Places, detail: Detail): Work<Section[]> {
  const deferred = plan.deferred.map((change) => ({
    change,
    scopes: [change.scope],
    mark: ACTION_MARKS[change.action],
    text: changeTitle(change, places),
  }));
  return [
    { title: 'Roles', entries: roleEntries(plan.changes, places, detail) },
    { title: 'Changes', entries: yield* changeEntries(plan, places, detail) },
    { title: 'Deferred to a later run', entries: deferred },
  ].map(({ title, entries }) => ({ title, entries: entries.map((entry) => withTitles(entry, places)) }));
}

export function sectionBlock({ title, entries }: Section, detail: Detail, folded = false): Block {
  return fitBlock({ type: 'list', title, items: entries, folded }, detail);
}

/** What others have made or ended, beside the plan. */
export function neighbourSections(
  { suspensions = [], expiring = [], unmanaged = [] }: ShownPlan,
  places: Places,
): (Section & { readonly link: string })[] {
  const others = unmanaged.map(({ kind, id, name, scope, displayName, by }) => ({
    text: places.titled(`${kind} ${places.object(id)}`),
    aside: [isGenerated(name) ? name : displayName, by && `by ${by}`].filter(Boolean).join(' · '),
    scopes: [scope],
  }));
  return [
    { title: 'Suspended', link: 'Suspended', entries: timedEntries(suspensions, 'suspended', places) },
    {
      title: `Other people's exemptions that expire within ${NOTICE_DAYS} days`,
      link: 'Expiring',
      entries: timedEntries(expiring, 'exempt', places),
    },
    { title: 'Not managed (`edict pull` writes one into the files)', link: 'Unmanaged', entries: others },
  ];
}

export function settleBlocks({ settle }: ShownPlan): Block[] {
  if (!settle) return [];
  const text = `Where one assignment takes over from another, the old one stays for ${duration(settle)} more, until Azure enforces the new. --settle sets that time.`;
  return [{ type: 'paragraph', text }];
}

/** What the run does beside its changes, and what else was asked for with the plan. */
export function forecastBlocks(result: ShownPlan, places: Places, detail: Detail): Block[] {
  const { impact, remediations } = result;
  return [
    ...neighbourSections(result, places).map((section) => sectionBlock(section, EVERYTHING)),
    ...settleBlocks(result),
    ...(impact ? impactBlocks(impact, places, detail.leastForce === 'none') : []),
    ...(remediations ? remediationBlocks(remediations, places) : []),
  ].map((block) => fitBlock(block, detail));
}

export function planTitle({ environment, scopes }: ShownPlan, what = 'Plan'): string {
  if (environment === undefined) return what;
  const { owner, name, root, tenantId = 'unknown' } = environment;
  return `${what} for ${owner}/${name} at ${new Places(scopes).name(root)}, in tenant ${tenantId}`;
}
