import { addTo, memoize } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { PreparedResource } from './resources.js';
import type { Inventory } from './verdict.js';

/**
 * Indexes ARM bodies by type and scope. One without an ID, as a rule test may give, is found under every scope.
 * `holdsType` (given a type in lower case) tells a type of which there is none from one that was not read.
 */
export function createInventory(resources: Iterable<JsonObject>, holdsType = (_type: string) => true): Inventory {
  const byId = new Map<string, JsonObject>();
  const byType = new Map<string, [key: string, body: JsonObject][]>();
  for (const body of resources) {
    const { id, typeKey } = new PreparedResource(body);
    const key = idKey(id);
    if (key !== '') byId.set(key, body);
    addTo(byType, typeKey, [key, body]);
  }
  const indexes = new Map<string, Map<string, JsonObject[]>>();
  return {
    get: (id) => byId.get(idKey(id)),
    find(type, scope) {
      if (!holdsType(type)) return undefined;
      const entries = byType.get(type);
      if (entries === undefined || scope === '') return entries?.map(([, body]) => body) ?? [];
      const index = memoize(indexes, type, () => indexByScope(entries));
      return [...(index.get(idKey(scope)) ?? []), ...(index.get('') ?? [])];
    },
  };
}

function indexByScope(entries: readonly [string, JsonObject][]): Map<string, JsonObject[]> {
  const index = new Map<string, JsonObject[]>();
  for (const [key, body] of entries) {
    addTo(index, key, body);
    for (const { index: at, 0: pair } of key.matchAll(/\/[^/]+\/[^/]+(?=\/)/g)) {
      if (!pair.startsWith('/providers/')) addTo(index, key.slice(0, at + pair.length), body);
    }
  }
  return index;
}
