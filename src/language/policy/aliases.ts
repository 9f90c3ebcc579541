import { memoize } from '../../model/collections.js';
import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { textAt } from './resources.js';

interface AliasTarget {
  readonly path: string;
  /** Undefined where the table does not say. */
  readonly modifiable: boolean | undefined;
}

/** Where each alias points. Types and aliases are asked for in lower case. */
export class AliasTable {
  readonly #types = new Map<string, JsonObject>();
  /** By alias, then by type: a few aliases point to a different path in each type. */
  readonly #aliases = new Map<string, Map<string, JsonObject>>();

  /** Takes the answer of `GET /providers?$expand=resourceTypes/aliases`, its `value`, or one provider. */
  constructor(providers: Json) {
    const listed = getPath(providers, 'value') ?? providers;
    for (const provider of objectsIn(isJsonArray(listed) ? listed : [listed])) {
      for (const type of objectsIn(getPath(provider, 'resourceTypes'))) {
        this.#add(`${textAt(provider, 'namespace')}/${textAt(type, 'resourceType')}`.toLowerCase(), type);
      }
    }
  }

  /** How many aliases it holds. None suggests that the JSON was of another shape. */
  get size(): number {
    return this.#aliases.size;
  }

  /** Whether any type has this alias. */
  has(alias: string): boolean {
    return this.#aliases.has(alias);
  }

  target(type: string, alias: string, apiVersion: string | undefined): AliasTarget | undefined {
    const entry = this.#aliases.get(alias)?.get(type);
    if (entry === undefined) return undefined;
    const paths = objectsIn(getPath(entry, 'paths'));
    const versioned = paths.find((path) => itemsIn(getPath(path, 'apiVersions')).includes(apiVersion ?? ''));
    const path = textAt(versioned, 'path') ?? textAt(entry, 'defaultPath') ?? textAt(paths[0], 'path');
    const attributes = getPath(versioned, 'metadata', 'attributes') ?? getPath(entry, 'defaultMetadata', 'attributes');
    const modifiable = typeof attributes === 'string' ? /\bModifiable\b/i.test(attributes) : undefined;
    return path === undefined ? undefined : { path, modifiable };
  }

  /** Whether a type has tags and a location, which is what the mode `Indexed` covers. Undefined if not listed. */
  isIndexed(type: string): boolean | undefined {
    const capabilities = textAt(this.#types.get(type), 'capabilities');
    return capabilities === undefined
      ? undefined
      : /SupportsTags/i.test(capabilities) && /SupportsLocation/i.test(capabilities);
  }

  #add(key: string, type: JsonObject): void {
    this.#types.set(key, type);
    for (const alias of objectsIn(getPath(type, 'aliases'))) {
      const name = textAt(alias, 'name')?.toLowerCase();
      if (name !== undefined) this.#aliases.set(name, (this.#aliases.get(name) ?? new Map()).set(key, alias));
    }
  }
}

function itemsIn(list: Json | undefined): readonly Json[] {
  return isJsonArray(list) ? list : [];
}

function objectsIn(list: Json | undefined): JsonObject[] {
  return itemsIn(list).filter(isJsonObject);
}

const MAX_KEPT = 20_000;

/** A cache of things that are made for one alias table, or for none, and are dropped with it. */
export function tableBound<T>(): (aliases: AliasTable | undefined, key: string, make: () => T) => T {
  const withoutTable = new Map<string, T>();
  const byTable = new WeakMap<AliasTable, Map<string, T>>();
  return (aliases, key, make) => {
    const kept = aliases ? memoize(byTable, aliases, () => new Map<string, T>()) : withoutTable;
    if (kept.size > MAX_KEPT) kept.clear();
    return memoize(kept, key, make);
  };
}
