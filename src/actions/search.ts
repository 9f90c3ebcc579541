import { EdictError } from '../model/diagnostics.js';
import type { ShownSearch } from '../report/search.js';
import { matchOf, ranked } from '../resolve/built-in-search.js';
import { findBuiltIns } from './find-built-ins.js';
import type { CommonOptions } from './options.js';
import { guarded } from './outcome.js';
import type { OfflineOptions } from './project.js';

export interface SearchOptions extends CommonOptions, OfflineOptions {
  /** Each must be in the display name, category or description, in any case. A GUID matches too. */
  readonly words: readonly string[];
  /** The most matches to give. The default is all. */
  readonly limit?: number;
}

export type SearchResult = ShownSearch;

/** Finds built-in definitions and sets. It needs no project. */
export function search(given: SearchOptions): Promise<SearchResult> {
  return guarded(given, async (diagnostics, options) => {
    const words = options.words.flatMap((text) => text.toLowerCase().match(/\S+/g) ?? []);
    if (words.length === 0) {
      throw new EdictError('no-words', 'There is nothing to search for.', {
        remedy: 'Give some words of a display name.',
      });
    }
    const builtIns = await findBuiltIns(options, diagnostics);
    const found = ranked(builtIns.summaries, words);
    return { total: found.length, matches: found.slice(0, options.limit).map((summary) => matchOf(summary, builtIns)) };
  });
}
