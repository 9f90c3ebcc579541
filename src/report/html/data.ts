// Puts scopes, entries and resources into the form that a page's script reads.

import { compareText, memoize } from '../../model/collections.js';
import { idKey, nameOf, scopeLevel, subscriptionOf } from '../../model/ids.js';
import type { Facts, Outcome, PageEntry, PageFilter, PageLine, PageResources, PageScope } from '../../model/page.js';
import type { ScopeNode } from '../../model/scope-tree.js';
import { type Item, type Line, MARK_TONES } from '../document/blocks.js';
import type { Places } from '../places.js';

export class PageScopes {
  readonly list: readonly PageScope[];
  readonly #places: Places;
  readonly #numbers: ReadonlyMap<string, number>;

  /** `nodes` has parents first. */
  constructor(nodes: readonly Pick<ScopeNode, 'id' | 'parent'>[], places: Places) {
    this.#places = places;
    this.#numbers = new Map(nodes.map(({ id }, at) => [idKey(id), at]));
    this.list = nodes.map(({ id, parent = '' }) => {
      const [level, name] = [scopeLevel(id) ?? 'resource', places.name(id)];
      const label = level.startsWith('resource') ? nameOf(id) : name;
      return { id, name, label, level, parent: this.#numbers.get(idKey(parent)) };
    });
  }

  /** Of the nearest that is listed. What lies above or outside them all is shown at the first. */
  numberOf(scope: string): number {
    for (const key of this.#places.tree.lineage(scope)) if (this.#numbers.has(key)) return this.#numbers.get(key) ?? 0;
    return 0;
  }

  numbersOf(scopes: readonly string[]): number[] {
    return [...new Set(scopes.map((scope) => this.numberOf(scope)))];
  }

  /** Only of those that are listed themselves. */
  exactNumbersOf(scopes: readonly string[]): number[] {
    return scopes.flatMap((scope) => this.#numbers.get(idKey(scope)) ?? []);
  }
}

const LONGEST_OPEN_LISTING = 30;

export function pageEntry({ aside, notes, lines, ...line }: Item, scopes: readonly number[], facts: Facts): PageEntry {
  const listing = lines?.length ? { lines: lines.map(pageLine), folded: lines.length > LONGEST_OPEN_LISTING } : {};
  return { ...pageLine(line), aside: aside || undefined, notes, ...listing, scopes, facts };
}

function pageLine({ mark, text }: Line): PageLine {
  return { mark, tone: mark && MARK_TONES[mark], text };
}

/** `resources` list their outcomes by their indexes in `outcomes`. */
export function pageResources(
  resources: readonly { readonly id: string; readonly type: string; readonly outcomes: readonly number[] }[],
  outcomes: readonly Outcome[],
  scopes: PageScopes,
): PageResources {
  const types = new Map<string, number>();
  const profiles: (readonly number[])[] = [];
  const known = new Map<string, number>();
  const list = resources.map(({ id, type, outcomes: own }): PageResources['list'][number] => [
    id.slice(subscriptionOf(id)?.length),
    scopes.numberOf(id),
    memoize(types, type.toLowerCase(), () => types.size),
    memoize(known, own.join(), () => profiles.push(own) - 1),
  ]);
  return { outcomes, profiles, types: [...types.keys()], list };
}

/** Its options are the values that any of these has, each as it is. */
export function filterOver(
  name: string,
  label: string,
  all: readonly { readonly facts: Facts }[],
  order = compareText,
): PageFilter {
  const values = [...new Set(all.flatMap(({ facts }) => facts[name] ?? []))].sort(order);
  return { name, label, options: values.map((value) => [value, value]) };
}

export const ENFORCED_FILTER: PageFilter = {
  name: 'enforced',
  label: 'Enforcement',
  options: [
    ['yes', 'Enforced'],
    ['no', 'Not enforced'],
  ],
};
