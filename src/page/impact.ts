// Lays out what a plan does to the resources that exist.

import { groupBy } from '../model/collections.js';
import type { Outcome, PlanPage } from '../model/page.js';
import { chart, MAX_BARS, tile } from './charts.js';
import { type Child, counted, element, figure, link, tag } from './elements.js';
import type { Filter } from './filter.js';
import { fillSection, fold, list, shareOf } from './lists.js';
import { countsByScope, inChosenScope, type Match, matchesOf, type Resource, sizeOf } from './select-resources.js';

/** Gives its tiles for the summary. */
export function showImpact(page: PlanPage, filter: Filter): Child {
  const masks = page.members.map(({ title, effect, facts }) =>
    filter.meets(facts, ['effect', 'enforced', 'action', 'kind', 'role']) && (filter.choices.policy ?? title) === title
      ? filter.maskOf(() => `${title} ${effect}`)
      : undefined,
  );
  const admits = ({ member, state }: Outcome): number | undefined =>
    (filter.choices.impact ?? state) === state ? masks[member] : undefined;
  const matches = inChosenScope(matchesOf(page, filter, admits), filter);
  const having = (state: string): Match[] =>
    matches.filter(({ outcomes }) => outcomes.some((each) => each.state === state));
  const rankOf = ({ outcomes }: Match): number =>
    page.impacts.findIndex(({ state }) => outcomes.some((each) => each.state === state));
  const resources = matches
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .flatMap((match) => match.resources.map((resource) => ({ resource, match })));
  const present = page.impacts.map((impact) => ({ ...impact, own: having(impact.state) }));
  const charted = present.filter(({ own }) => own.length > 0).slice(0, 2);
  fillSection('impact', `${shareOf(resources.length, page.resources.list.length)} resources`, [
    element(
      'div.charts',
      charted.map(({ own, ...impact }) => scopeChart(page, impact, own)),
    ),
    element('h3', 'By policy'),
    element(
      'div.policies',
      list(memberTotals(matches), (each) => memberRow(page, each), 10),
    ),
    element('h3', 'By resource'),
    element(
      'div.resources',
      list(resources, ({ resource, match }) => resourceRow(page, resource, match)),
    ),
  ]);
  return present
    .filter(({ own }, at) => at === 0 || own.length > 0)
    .map(({ state, phrase, tone, own }) =>
      tile(
        { impact: state, section: 'impact' },
        figure(sizeOf(own)),
        `Resources ${phrase}`,
        own.length > 0 ? tone : 'quiet',
      ),
    );
}

function scopeChart(
  { scopes }: PlanPage,
  { state, phrase, tone }: PlanPage['impacts'][number],
  matches: readonly Match[],
): Child {
  const counts = [...countsByScope(matches).entries()].flatMap(([at, count]) =>
    count ? { scope: scopes[at], count } : [],
  );
  const bars = counts
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_BARS)
    .map(({ scope, count }) => ({
      label: scope?.name ?? '',
      text: figure(count),
      segments: [{ count, tone }],
      choices: { scope: scope?.id, impact: state, section: 'impact' },
    }));
  const note = counts.length > MAX_BARS ? `the ${MAX_BARS} of ${figure(counts.length)} subscriptions with most` : '';
  return chart(`Resources ${phrase}`, bars, { note });
}

type MemberTotals = readonly [member: number, byState: ReadonlyMap<string, number>];

/** In the order of the members, which has the gravest first. */
function memberTotals(matches: readonly Match[]): MemberTotals[] {
  const totals = new Map<number, Map<string, number>>();
  for (const { outcomes, resources } of matches)
    for (const { member, state } of outcomes) {
      const own = totals.get(member) ?? new Map<string, number>();
      totals.set(member, own.set(state, (own.get(state) ?? 0) + resources.length));
    }
  return [...totals].sort(([a], [b]) => a - b);
}

function memberRow({ members, impacts }: PlanPage, [member, totals]: MemberTotals): Child {
  const { title = '', effect = '' } = members[member] ?? {};
  const tags = impacts.flatMap(({ state, phrase, tone }) =>
    totals.has(state) ? tag({ text: `${figure(totals.get(state) ?? 0)} ${phrase}`, tone }) : [],
  );
  const name = element(
    'div',
    link({ policy: title, section: 'impact' }, 'a', title),
    ' ',
    element('span.quiet', effect),
  );
  return element('div.leaf.spread', name, element('div.tags', tags));
}

function resourceRow({ members, impacts }: PlanPage, { id, name, type }: Resource, { outcomes }: Match): Child {
  const impactOf = (state: string) => impacts.find((each) => each.state === state);
  const tags = [...groupBy(outcomes, ({ state }) => state)].map(([state, own]) =>
    tag({
      text: `${impactOf(state)?.phrase}${own.length > 1 ? `, by ${counted(own.length, 'policy', 'policies')}` : ''}`,
      tone: impactOf(state)?.tone,
    }),
  );
  const head = element(
    'div.spread',
    element('div', element('span.strong', name), ' ', element('span.quiet.small', type)),
    element('div.tags', tags),
  );
  return fold(id, head, () => [
    element('p.quiet.small', id),
    outcomes.map(({ member, state, reason }) =>
      element(
        'div.outcome',
        tag({ text: impactOf(state)?.phrase ?? state, tone: impactOf(state)?.tone }),
        ' ',
        members[member]?.title,
        element('div.quiet.small', reason),
      ),
    ),
  ]);
}
