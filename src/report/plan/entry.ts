import type { Change } from '../../plan/plan.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';

/** An item of a plan, with what a page's filters need to know of it. */
export interface Entry extends Item {
  readonly scopes: readonly string[];
  /** Those beneath `scopes` that it does not concern. */
  readonly notScopes?: readonly string[];
  readonly change?: Change;
  /** The IDs of the assignments that it is about. */
  readonly assignments?: readonly string[];
  /** In lower case. */
  readonly effects?: readonly string[];
  readonly enforced?: boolean;
  /** The names of the roles that it is about. */
  readonly roles?: readonly string[];
  /** How many role grants it stands for. */
  readonly grants?: number;
  /** Resources that show what it says. They stand beneath it if there is room. */
  readonly examples?: readonly string[];
}

export function withExamples<T extends Entry>(entry: T): T {
  return entry.examples?.length ? { ...entry, notes: [...(entry.notes ?? []), ...entry.examples] } : entry;
}

/** The generated name takes the place of the display name beside a change. */
export function withTitles<T extends Entry>(entry: T, places: Places): T {
  if (!places.hasTitledNames) return entry;
  const text = places.titled(entry.text);
  const { name, displayName } = entry.change?.kind === 'grant' ? {} : (entry.change ?? {});
  const aside =
    text !== entry.text && name && displayName ? entry.aside?.replace(displayName, () => name) : entry.aside;
  return Object.assign({}, entry, { text, aside, notes: entry.notes?.map((note) => places.titled(note)) });
}
