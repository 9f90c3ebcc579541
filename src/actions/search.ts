import { effectParameterOf, possibleEffects } from '../language/applications.js';
import type { BuiltInSummary, BuiltIns } from '../model/catalog.js';
import { EdictError } from '../model/diagnostics.js';
import { objectId, TENANT_SCOPE } from '../model/ids.js';
import type { BuiltInMatch, ShownSearch } from '../report/search.js';
import type { CommonOptions } from './options.js';
import { guarded } from './outcome.js';
import { findBuiltIns } from './report/built-ins.js';
import { ranked } from './report/ranking.js';
import type { OfflineOptions } from './resolution.js';

export interface SearchOptions extends CommonOptions, OfflineOptions {
  /** Each must be in the display name, category or description, in any case. A GUID matches too. */
  readonly words: readonly string[];
  /** The most matches to give. The default is all. */
  readonly limit?: number;
}

export type SearchResult = ShownSearch;

/** Finds built-in definitions and sets. It needs no project. */
export function search(options: SearchOptions): Promise<SearchResult> {
  return guarded(options, async (diagnostics) => {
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

function matchOf(summary: BuiltInSummary, builtIns: BuiltIns): BuiltInMatch {
  const { kind, name } = summary;
  const [policy] = builtIns.bodies(kind, name);
  const parameters = Object.entries(policy?.properties.parameters ?? {});
  return {
    id: objectId(kind, TENANT_SCOPE, name),
    ...summary,
    // With no parameter to choose by, the first possible effect is the one that the rule has.
    effects:
      policy?.kind === 'definition'
        ? possibleEffects(policy).slice(0, effectParameterOf(policy) ? undefined : 1)
        : undefined,
    members: policy?.kind === 'set' ? policy.properties.policyDefinitions.length : undefined,
    required: parameters.flatMap(([parameter, { defaultValue }]) => (defaultValue === undefined ? parameter : [])),
  };
}
