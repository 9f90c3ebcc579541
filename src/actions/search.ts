import { EdictError } from '../model/diagnostics.js';
import type { SearchResult } from '../report/search.js';
import { matchOf, ranked } from '../resolve/built-in-search.js';
import { allBuiltIns } from './built-ins.js';
import { type CommonOptions, guarded } from './command.js';
import { projectIfAny } from './project.js';
import { catalogFor } from './session.js';

export interface SearchOptions extends CommonOptions {
  /** Each must be in the display name, category or description, in any case. A GUID matches too. */
  readonly words: readonly string[];
  /** The most matches to give. The default is all. */
  readonly limit?: number;
}

/** Finds built-in definitions and sets. It needs no project. */
export function search(given: SearchOptions): Promise<SearchResult> {
  return guarded(given, async (diagnostics, options) => {
    const words = (options.words ?? []).flatMap((text) => text.toLowerCase().match(/\S+/g) ?? []);
    if (words.length === 0) {
      throw new EdictError('no-words', 'There is nothing to search for.', {
        remedy: 'Give some words of a display name.',
      });
    }
    const { target } = await projectIfAny(options, diagnostics);
    const builtIns = await allBuiltIns(target, await catalogFor(target, options), options, diagnostics);
    const found = ranked(builtIns.summaries, words);
    return { total: found.length, matches: found.slice(0, options.limit).map((summary) => matchOf(summary, builtIns)) };
  });
}
