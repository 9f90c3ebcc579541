// The resources that meet the filters, each with those of its outcomes that do.

import { memoize } from '../model/collections.js';
import type { Outcome, PageData, PageScope } from '../model/page.js';
import type { Filter } from './filter.js';

export interface Resource {
  readonly id: string;
  /** As a sentence names it. */
  readonly name: string;
  readonly type: string;
  readonly scope: number;
  readonly profile: number;
}

/** Resources that fare alike share their outcomes, so that what follows from those is worked out once. */
export interface Match {
  readonly outcomes: readonly Outcome[];
  readonly resources: readonly Resource[];
}

/** A mask of the search words that an outcome's member holds, or undefined if it fails a filter at that scope. */
type OutcomeFilter = (outcome: Outcome, scope: number) => number | undefined;

const expanded = new WeakMap<PageData, readonly Resource[]>();

function resourcesOf(page: PageData): readonly Resource[] {
  const subscriptionOver = (scope: PageScope | undefined): PageScope | undefined =>
    scope?.level === 'subscription' || scope?.parent === undefined
      ? scope
      : subscriptionOver(page.scopes[scope.parent]);
  return memoize(expanded, page, () =>
    page.resources.list.map(([path, scope, type, profile]) => {
      const top = subscriptionOver(page.scopes[scope]);
      const id = top?.id.split('/').slice(0, 3).join('/') + path;
      const [, group] = /^\/resourceGroups\/([^/]+)/i.exec(path) ?? [];
      const names = /\/providers\/[^/]+((?:\/(?!providers\/)[^/]+\/[^/]+)+)$/i.exec(path)?.[1]?.split('/') ?? [];
      const subscription = top?.level === 'subscription' ? top.name : top?.name.split('/')[0];
      const name = [subscription, group, ...names.filter((_, at) => at % 2 === 0)].filter(Boolean).join('/');
      return { id, name, type: page.resources.types[type] ?? '', scope, profile };
    }),
  );
}

/** In every scope, so that the tree can count them. Unless `variesByScope`, `admits` is asked about one scope for all. */
export function matchesOf(page: PageData, filter: Filter, admits: OutcomeFilter, variesByScope = false): Match[] {
  const { outcomes, profiles } = page.resources;
  const { type } = filter.choices;
  const groups = new Map<string, { outcomes: Outcome[]; resources: Resource[] }>();
  for (const resource of resourcesOf(page)) {
    if (type !== undefined && resource.type !== type) continue;
    const own = filter.maskOf(() => `${resource.id} ${resource.name}`);
    const isMet = (outcome: Outcome | undefined): outcome is Outcome => {
      const mask = outcome && admits(outcome, resource.scope);
      return mask !== undefined && (mask | own) === filter.everyWord;
    };
    const fresh = () => ({
      outcomes: (profiles[resource.profile] ?? []).map((at) => outcomes[at]).filter(isMet),
      resources: [],
    });
    memoize(groups, `${resource.profile} ${own} ${variesByScope && resource.scope}`, fresh).resources.push(resource);
  }
  return [...groups.values()].filter((group) => group.outcomes.length > 0);
}

export function inChosenScope<T extends Match>(matches: readonly T[], filter: Filter): T[] {
  return matches
    .map((match) => ({ ...match, resources: match.resources.filter(({ scope }) => filter.holds(scope)) }))
    .filter(({ resources }) => resources.length > 0);
}

/** How many of the resources lie at each scope itself. */
export function countsByScope(matches: readonly Match[]): number[] {
  const counts: number[] = [];
  for (const { resources } of matches) for (const { scope } of resources) counts[scope] = (counts[scope] ?? 0) + 1;
  return counts;
}

export function sizeOf(matches: readonly Match[]): number {
  return matches.reduce((sum, { resources }) => sum + resources.length, 0);
}
