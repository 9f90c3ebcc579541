// What the reader has chosen, and whether a thing meets it.

import type { Facts, PageEntry, PageScope } from '../model/page.js';

/** By the name of a filter, or `scope`, `q` for the search, or `section` for where to look. */
export type Choices = Readonly<Record<string, string | undefined>>;

/** A mask has one bit for each word. */
const MAX_WORDS = 30;

export class Filter {
  readonly choices: Choices;
  /** Undefined for all scopes, and -1 for one that the page lacks. */
  readonly scope: number | undefined;
  /** The chosen scope and those above it, nearest first. */
  readonly lineage: readonly number[];
  /** The mask of a text that holds every word. */
  readonly everyWord: number;
  readonly #scopes: readonly PageScope[];
  readonly #words: readonly string[];

  constructor(scopes: readonly PageScope[], choices: Choices) {
    const wanted = choices.scope?.toLowerCase();
    this.choices = choices;
    this.#scopes = scopes;
    this.#words = (choices.q ?? '').toLowerCase().split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
    this.everyWord = 2 ** this.#words.length - 1;
    this.scope = wanted === undefined ? undefined : scopes.findIndex(({ id }) => id.toLowerCase() === wanted);
    this.lineage = this.lineageOf(this.scope);
  }

  lineageOf(scope: number | undefined): number[] {
    return scope === undefined ? [] : [scope, ...this.lineageOf(this.#scopes[scope]?.parent)];
  }

  contains(outer: number, scope: number | undefined): boolean {
    return scope !== undefined && (scope === outer || this.contains(outer, this.#scopes[scope]?.parent));
  }

  /** Whether a scope is the chosen one, or lies beneath it. */
  holds(scope: number): boolean {
    return this.scope === undefined || this.contains(this.scope, scope);
  }

  /** Whether something at these scopes concerns the chosen one, from above or from within. With none, it does. */
  isConcerned(scopes: readonly number[], notScopes: readonly number[] = []): boolean {
    if (notScopes.some((scope) => this.lineage.includes(scope))) return false;
    return scopes.length === 0 || scopes.some((scope) => this.holds(scope) || this.lineage.includes(scope));
  }

  /** Which of the words a text holds. It is asked for only if there are any. */
  maskOf(text: () => string): number {
    if (this.#words.length === 0) return 0;
    const lower = text().toLowerCase();
    return this.#words.reduce((mask, word, at) => (lower.includes(word) ? mask | (1 << at) : mask), 0);
  }

  /** Whether an entry meets every filter and the search, wherever it is. */
  admits({ text, aside = '', notes = [], lines = [], facts }: PageEntry): boolean {
    const names = Object.keys(this.choices).filter((name) => !['scope', 'q', 'section'].includes(name));
    const words = (): string => [text, aside, ...notes, ...lines.map((line) => line.text)].join(' ');
    return this.meets(facts, names) && this.maskOf(words) === this.everyWord;
  }

  entriesAmong(entries: readonly PageEntry[]): PageEntry[] {
    return entries.filter((entry) => this.isConcerned(entry.scopes, entry.notScopes) && this.admits(entry));
  }

  /** Whether the facts have what is chosen for each of these filters. */
  meets(facts: Facts, names: readonly string[]): boolean {
    return names.every((name) => {
      const wanted = this.choices[name];
      return wanted === undefined || facts[name]?.includes(wanted) === true;
    });
  }
}

/** For each scope, the sum of what is at it and beneath it. */
export function sumsBeneath(scopes: readonly PageScope[], own: readonly (number | undefined)[]): number[] {
  const sums = scopes.map((_, at) => own[at] ?? 0);
  for (const [at, { parent }] of [...scopes.entries()].reverse())
    if (parent !== undefined) sums[parent] = (sums[parent] ?? 0) + (sums[at] ?? 0);
  return sums;
}
