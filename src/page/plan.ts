// Lays out what the filters leave of a plan.

import { groupBy } from '../model/collections.js';
import type { PlanPage } from '../model/page.js';
import { tile } from './charts.js';
import { element, figure, find } from './elements.js';
import { type Filter, sumsBeneath } from './filter.js';
import { showImpact } from './impact.js';
import { entryRow, fillSection, list, shareOf } from './lists.js';

/** The sections that show every row at once, so that a reviewer misses none. */
const WHOLE = ['weakens', 'hazards'];
const FIRST_CONSEQUENCES = 60;

/** Gives the number of changes that each scope would list, and that all do. */
export function showPlan(page: PlanPage, filter: Filter): readonly [counts: number[], all: number] {
  const sections = Object.entries(page.entries).map(([id, all]) => ({ id, all, shown: filter.entriesAmong(all) }));
  for (const { id, all, shown } of sections) {
    const denying = shown.findLastIndex(({ counts }) => counts?.[0] === 'denies') + 1;
    const first = WHOLE.includes(id)
      ? Infinity
      : id === 'consequences'
        ? Math.max(denying, FIRST_CONSEQUENCES)
        : undefined;
    if (id !== 'impact') fillSection(id, shareOf(shown.length, all.length), list(shown, entryRow, first));
  }
  const counts = groupBy(
    sections.flatMap(({ shown }) => shown),
    (entry) => entry.counts?.[0],
  );
  const tiles = page.figures.map(({ name, label, section, tone }) => {
    const count = counts.get(name)?.reduce((sum, entry) => sum + (entry.counts?.[1] ?? 0), 0) ?? 0;
    return tile({ section }, figure(count), label, count > 0 ? tone : 'quiet');
  });
  const impact = 'impact' in page.entries && showImpact(page, filter);
  find('#summary').replaceChildren(element('div.tiles', tiles, impact));

  const own: number[] = [];
  const changes = (page.entries.changes ?? []).filter((entry) => filter.admits(entry));
  for (const {
    scopes: [scope = 0],
  } of changes)
    own[scope] = (own[scope] ?? 0) + 1;
  const inherited = (scope: number): number =>
    filter
      .lineageOf(scope)
      .slice(1)
      .reduce((sum, each) => sum + (own[each] ?? 0), 0);
  return [sumsBeneath(page.scopes, own).map((sum, scope) => sum + inherited(scope)), changes.length];
}
