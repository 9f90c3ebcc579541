import type { AliasTable } from '../../model/aliases.js';
import { memoize } from '../../model/collections.js';

const MAX_CACHED = 20_000;

/** A cache of things that are made for one alias table, or for none, and are dropped with it. */
export function cachePerAliasTable<T>(): (aliases: AliasTable | undefined, key: string, make: () => T) => T {
  const withoutTable = new Map<string, T>();
  const byTable = new WeakMap<AliasTable, Map<string, T>>();
  return (aliases, key, make) => {
    const kept = aliases ? memoize(byTable, aliases, () => new Map<string, T>()) : withoutTable;
    if (kept.size > MAX_CACHED) kept.clear();
    return memoize(kept, key, make);
  };
}
