// Resource Graph holds only resources that have tags and a location. Other children are read from their parents' bodies,
// or listed parent by parent, and what neither shows is named.

import type { CompiledRule } from '../../effective/evaluator.js';
import { isIndexedType } from '../../language/policy/applicability.js';
import { childrenIn, inlineListsOf } from '../../language/policy/inline-children.js';
import type { AliasTable } from '../../model/aliases.js';
import { groupBy, memoize, uniqueBy } from '../../model/collections.js';
import { addressOf, idKey, nameOf } from '../../model/ids.js';
import { getPath, isJsonArray, sameText } from '../../model/json.js';
import { effectRank } from '../../model/kinds/definition.js';
import type { Resource } from '../../model/live.js';
import { parentTypeOf, type ResourceInventory } from '../inventory.js';
import type { Unseen } from './result.js';

const MAX_LISTS = 2000;
const ANY_TYPE = '*';

export async function readChildren(
  existing: ResourceInventory,
  members: readonly CompiledRule[],
  aliases: AliasTable | undefined,
): Promise<{ children: Resource[]; unseen: Unseen[] }> {
  const reader = new ChildReader(existing, aliases);
  // The mode Indexed covers only what Resource Graph holds. The most forceful rules get their lists first.
  const uses = members
    .filter(({ rule }) => rule.mode !== 'indexed')
    .sort((a, b) => effectRank(a.effect) - effectRank(b.effect))
    .flatMap(({ rule, effect }) => (rule.types ?? [ANY_TYPE]).map((type) => ({ type, effect })));
  const children: (readonly Resource[])[] = [];
  const unseen: Unseen[] = [];
  for (const [type, own] of groupBy(uses, (use) => use.type)) {
    const { resources, reason } = await reader.read(type);
    children.push(resources);
    if (reason) unseen.push({ type, reason, effects: [...new Set(own.map(({ effect }) => effect ?? 'unknown'))] });
  }
  const held = new Set(existing.resources.map(({ id }) => idKey(id)));
  return {
    children: uniqueBy(children.flat(), ({ id }) => idKey(id)).filter(({ id }) => !held.has(idKey(id))),
    unseen,
  };
}

interface Found {
  readonly resources: readonly Resource[];
  /** Why there may be more. */
  readonly reason?: string;
}

class ChildReader {
  readonly #existing: ResourceInventory;
  readonly #aliases: AliasTable | undefined;
  readonly #indexed: ReadonlyMap<string, readonly Resource[]>;
  readonly #found = new Map<string, Promise<Found>>();
  #listsLeft = MAX_LISTS;

  constructor(existing: ResourceInventory, aliases: AliasTable | undefined) {
    this.#existing = existing;
    this.#aliases = aliases;
    this.#indexed = groupBy(existing.resources, ({ type }) => String(type).toLowerCase());
  }

  read(type: string): Promise<Found> {
    return memoize(this.#found, type, () => this.#find(type));
  }

  async #find(type: string): Promise<Found> {
    if (type === ANY_TYPE) {
      const resources = this.#existing.resources.flatMap((parent) =>
        inlineListsOf(String(parent.type)).flatMap((list) => inlineChildren(parent, list) ?? []),
      );
      return { resources, reason: 'only what Resource Graph holds is tried, and the children within that' };
    }
    const indexed = this.#indexed.get(type) ?? [];
    const isIndexed = isIndexedType(type, this.#aliases);
    if (/^[^/]+\.data\//.test(type)) return { resources: [], reason: 'they lie in the data plane' };
    if ((isIndexed ?? indexed.length > 0) || type.startsWith('microsoft.resources/')) return { resources: indexed };
    const parentType = parentTypeOf(type);
    if (parentType !== undefined) return this.#listUnder(await this.read(parentType), type);
    return { resources: indexed, ...(isIndexed === false && { reason: 'Resource Graph does not list them' }) };
  }

  async #listUnder(parents: Found, type: string): Promise<Found> {
    const list = inlineListsOf(parentTypeOf(type) ?? '').find((each) => sameText(each, nameOf(type)));
    let unasked = 0;
    const lists = await Promise.all(
      parents.resources.map(async (parent) => {
        const inline = list && inlineChildren(parent, list);
        if (inline) return inline;
        if (this.#listsLeft-- > 0) return this.#existing.list(type, parent.id);
        unasked++;
        return [];
      }),
    );
    const resources = lists
      .flatMap((each) => each ?? [])
      .map((body) => ({ type: addressOf(String(body.id))?.type ?? type, ...body, id: String(body.id) }));
    const [refused, all] = [lists.filter((each) => each === undefined).length, parents.resources.length];
    const reason =
      unasked > 0
        ? `those of ${unasked} of ${all} parents were not listed, as a plan asks for ${MAX_LISTS} lists at most`
        : refused > 0
          ? `Azure did not list those of ${refused} of ${all} parents`
          : parents.reason;
    return { resources, reason };
  }
}

/** Undefined if the body has no such list. */
function inlineChildren(parent: Resource, list: string): Resource[] | undefined {
  const address = { id: parent.id, type: addressOf(parent.id)?.type ?? String(parent.type) };
  return isJsonArray(getPath(parent, 'properties', list)) ? childrenIn(address, parent, list) : undefined;
}
