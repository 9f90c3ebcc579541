// One entry for the copies of an assignment at several scopes and in several environments. What they share is said once.

import { groupBy } from '../model/collections.js';
import { isJsonObject, type Json, type JsonObject, sameJson } from '../model/json.js';
import { withoutBlanks } from './entries.js';

/** An assignment at one scope of one environment. */
interface PlacedEntry {
  readonly environment: string;
  readonly scope: string;
  readonly atRoot: boolean;
  readonly entry: JsonObject;
}

/** When a project is read, a scope's or an environment's values for these are laid over the others key by key. */
export const MERGED_BY_KEY = ['parameters', 'metadata'];

const HEADING = ['name', 'displayName', 'description', 'policy', 'set', 'definitionVersion'];

/** One entry that yields exactly these copies, in a project with these environments. */
export function mergedEntry(copies: readonly PlacedEntry[], environments: readonly string[]): JsonObject {
  const byEnvironment = groupBy(copies, (copy) => copy.environment);
  const entries = new Map([...byEnvironment].map(([name, own]) => [name, overScopes(own)]));
  const shared = commonTo([...entries.values()]);
  const settings = environments.flatMap((name): [string, Json][] => {
    const entry = entries.get(name);
    const own = entry && beyond(entry, shared);
    return own && Object.keys(own).length === 0 ? [] : [[name, own ?? false]];
  });
  return { ...shared, ...withoutBlanks({ environments: Object.fromEntries(settings) }) };
}

export function overScopes(copies: readonly PlacedEntry[]): JsonObject {
  const shared = commonTo(copies.map((copy) => copy.entry));
  if (copies.every((copy) => copy.atRoot)) return shared;
  const scopes = copies.map(({ scope, entry }) => {
    const own = beyond(entry, shared);
    return Object.keys(own).length === 0 ? scope : { scope, ...own };
  });
  const heading = Object.entries(shared).filter(([key]) => HEADING.includes(key));
  return { ...Object.fromEntries(heading), scopes, ...shared };
}

function commonTo(entries: readonly JsonObject[], mergedKeys = MERGED_BY_KEY): JsonObject {
  const common = Object.entries(entries[0] ?? {}).flatMap(([key, value]): [string, Json | undefined][] => {
    const all = entries.map((entry) => (Object.hasOwn(entry, key) ? entry[key] : undefined));
    if (all.every((other) => other !== undefined && sameJson(other, value))) return [[key, value]];
    if (!mergedKeys.includes(key) || !all.every(isJsonObject)) return [];
    return Object.entries(withoutBlanks({ [key]: commonTo(all, []) }));
  });
  return Object.fromEntries(common);
}

function beyond(entry: JsonObject, shared: JsonObject): JsonObject {
  const own = Object.entries(entry).flatMap(([key, value]): [string, Json | undefined][] => {
    if (!Object.hasOwn(shared, key)) return [[key, value]];
    const under = shared[key];
    if (sameJson(value, under) || !isJsonObject(value) || !isJsonObject(under)) return [];
    return [[key, beyond(value, under)]];
  });
  return Object.fromEntries(own);
}
