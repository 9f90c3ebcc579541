// The parts of a case that rules read, as a tree. Each is a variable of the search.

import { memoize } from '../../model/collections.js';
import { isJsonObject, type Json } from '../../model/json.js';

/** For a slot that is an array, its length. Undefined is a property that is absent. */
export type Value = Json | undefined;
export type Values = ReadonlyMap<Slot, Value>;
/** For each array that is being gone through, the current item. */
export type Focus = ReadonlyMap<Slot, Slot>;

/** Two items tell "some" from "all". A rule that counts to more gets more, up to the limit. */
const USUAL_ITEMS = 2;
const MAX_ITEMS = 65;

export class Slot {
  readonly id: number;
  readonly key: string;
  /** What it holds unless the search says otherwise. A slot that has this is text. */
  usual: string | undefined;
  /** An object that is there even when it is empty. */
  isAlwaysThere = false;
  /** By key in lower case. */
  readonly children = new Map<string, Slot>();
  /** None unless it is an array. */
  readonly items: Slot[] = [];
  readonly #tree: SlotTree;
  readonly #quantifiers = new Set<string>();
  #wasReadWhole = false;

  constructor(tree: SlotTree, key: string) {
    this.#tree = tree;
    this.id = tree.size++;
    this.key = key;
  }

  child(key: string): Slot {
    return memoize(this.children, key.toLowerCase(), () => this.#grow(key));
  }

  /** Makes it an array with room for so many items. */
  withItems(count = 0): readonly Slot[] {
    if (count > MAX_ITEMS) this.#tree.isTruncated = true;
    const wanted = Math.min(Math.max(count, USUAL_ITEMS), MAX_ITEMS);
    this.#tree.isStale ||= this.items.length > 0 && this.items.length < wanted;
    while (this.items.length < wanted) this.items.push(this.#grow(''));
    return this.items;
  }

  /** Notes a condition on its items. Each may need an item of its own, which only a tree with extra items gives. */
  quantifiedBy(condition: string): void {
    const { size } = this.#quantifiers.add(condition);
    if (this.#tree.hasExtraItems) this.withItems(size);
    else this.#tree.needsExtraItems ||= size > this.items.length;
  }

  /** The slots that decide its value. */
  whole(focus: Focus): Slot[] {
    this.#wasReadWhole = true;
    const item = focus.get(this);
    if (item) return item.whole(focus);
    return [
      this,
      ...(this.items.length > 0 ? this.items : [...this.children.values()]).flatMap((each) => each.whole(focus)),
    ];
  }

  valueIn(values: Values, focus?: Focus): Value {
    const own = values.has(this) ? values.get(this) : this.usual;
    if (this.items.length > 0) {
      const item = focus?.get(this);
      const held = item ? [item] : typeof own === 'number' ? this.items.slice(0, own) : undefined;
      return held?.map((each) => each.valueIn(values, focus) ?? (each.children.size > 0 ? {} : 'example'));
    }
    const members: [string, Json][] = [];
    for (const child of this.children.values()) {
      const value = child.valueIn(values, focus);
      if (value !== undefined) members.push([child.key, value]);
    }
    if (members.length === 0) return own ?? (this.isAlwaysThere ? {} : undefined);
    return { ...(isJsonObject(own) ? own : {}), ...Object.fromEntries(members) };
  }

  #grow(key: string): Slot {
    this.#tree.isStale ||= this.#wasReadWhole;
    return new Slot(this.#tree, key);
  }
}

export class SlotTree {
  size = 0;
  /** A slot gained a part after a test had been made of it, so the tests must be made again. */
  isStale = false;
  /** A rule counts to more items than an array is given. */
  isTruncated = false;
  /** An array has fewer items than conditions on them. */
  needsExtraItems = false;
  /** Each array has an item for every condition on it. That is slower, so it is tried second. */
  readonly hasExtraItems: boolean;
  /** By name: `resource`, a function such as `resourceGroup`, or a related type. */
  readonly roots = new Map<string, Slot>();

  constructor(hasExtraItems: boolean) {
    this.hasExtraItems = hasExtraItems;
  }

  /** `usual` gives the texts that such an object always has. */
  root(name: string, usual: Readonly<Record<string, string>> = {}): Slot {
    return memoize(this.roots, name, () => {
      const root = new Slot(this, name);
      for (const [key, value] of Object.entries(usual)) root.child(key).usual = value;
      return root;
    });
  }
}
