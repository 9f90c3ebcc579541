// Finds secrets in text, in any letter case, as Azure re-cases IDs, and as JSON and URLs escape them.

import { groupBy } from './collections.js';

/** A shorter text may be part of any word, so it counts only where it stands alone. */
const MIN_PART_CHARACTERS = 6;
/** Messages cut long values short, but never to less than this. So a long secret is found by its start. */
const START_LENGTH = 100;

export class SecretFinder {
  readonly #starts: RegExp;
  readonly #byStart: ReadonlyMap<string, readonly string[]>;

  /** At least one. */
  constructor(secrets: Iterable<string>) {
    const spellings = [...new Set([...secrets].flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
    this.#byStart = groupBy(spellings, (text) => text.slice(0, START_LENGTH).toLowerCase());
    const patterns = [...new Set(spellings.map((text) => text.slice(0, START_LENGTH)))].map((start) => {
      const escaped = start.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return start.length < MIN_PART_CHARACTERS ? `(?<![a-z0-9])${escaped}(?![a-z0-9])` : escaped;
    });
    this.#starts = new RegExp(patterns.join('|'), 'gi');
  }

  isIn(text: string): boolean {
    return text.search(this.#starts) >= 0;
  }

  replace(text: string, mask: string): string {
    let [result, end] = ['', 0];
    for (const { 0: start, index } of text.matchAll(this.#starts)) {
      if (index >= end) result += text.slice(end, index) + mask;
      const lengths = (this.#byStart.get(start.toLowerCase()) ?? []).map((secret) => sharedLength(text, index, secret));
      end = Math.max(end, index + Math.max(start.length, ...lengths));
    }
    return result + text.slice(end);
  }
}

function spellingsOf(text: string): string[] {
  return [
    text,
    JSON.stringify(text).slice(1, -1),
    new URLSearchParams({ '': text }).toString().slice(1),
    ...text.split('\n').flatMap((line) => (line.trim().length >= MIN_PART_CHARACTERS ? line.trim() : [])),
  ];
}

/** How much of the secret the text holds from `index` on. */
function sharedLength(text: string, index: number, secret: string): number {
  let length = 0;
  while (length < secret.length && text[index + length]?.toLowerCase() === secret[length]?.toLowerCase()) length++;
  return length;
}
