import { memoize } from '../../model/collections.js';
import { idKey, subscriptionOf } from '../../model/ids.js';
import { addressOf, pathAbove } from '../address.js';
import type { Body } from '../bodies.js';
import { referencesOf } from './references.js';

/** Who is looking: a GET, a list or reference check, or Resource Graph. */
export type Sight = 'current' | 'lagged' | 'graph';

/** One state of an object, and the time from which each sight shows it. No body means deleted. */
interface Revision {
  readonly body: Body | undefined;
  readonly lagged: number;
  graph: number;
}

interface Entry {
  readonly key: string;
  readonly shelves: readonly string[];
  revisions: Revision[];
}

/** The names of the indexes that every object is filed in. */
export const shelf = {
  ofType: (type: string): string => type,
  at: (type: string, parent: string): string => `${type}@${idKey(parent)}`,
  /** At any depth inside a subscription, resource group or resource. */
  under: (type: string, container: string): string => `${type}#${idKey(container)}`,
  allIn: (subscription: string): string => `#${idKey(subscription)}`,
};

function shelvesOf(id: string): string[] {
  const { type, parent } = addressOf(id);
  const subscription = subscriptionOf(id);
  const shelves = [shelf.ofType(type), shelf.at(type, parent)];
  if (subscription === undefined) return shelves;
  return [
    ...shelves,
    shelf.allIn(subscription),
    ...(parent ? [parent, ...pathAbove(parent)] : []).map((container) => shelf.under(type, container)),
  ];
}

function file(index: Map<string, Set<Entry>>, name: string, entry: Entry): void {
  memoize(index, name, () => new Set<Entry>()).add(entry);
}

/** Every object with its recent history, indexed by place and by what it refers to. */
export class Store {
  readonly #now: () => number;
  readonly #entries = new Map<string, Entry>();
  readonly #shelves = new Map<string, Set<Entry>>();
  readonly #referrers = new Map<string, Set<Entry>>();
  readonly #counts = new Map<string, number>();
  #changes = 0;
  #lagEndsAt = Number.NEGATIVE_INFINITY;

  constructor(now: () => number) {
    this.#now = now;
  }

  get changes(): number {
    return this.#changes;
  }

  get isLagging(): boolean {
    return this.#now() < this.#lagEndsAt;
  }

  /** An infinite `graphLag` leaves the earlier body in Resource Graph as a ghost. */
  write(id: string, body: Body | undefined, lag = 0, graphLag = 0): void {
    const key = idKey(id);
    const entry = this.#entries.get(key) ?? this.#add(key);
    const growth = Number(body !== undefined) - Number(entry.revisions.at(-1)?.body !== undefined);
    for (const name of growth === 0 ? [] : entry.shelves) this.#counts.set(name, this.count(name) + growth);
    for (const target of referencesOf(body)) file(this.#referrers, target, entry);
    const due = (delay: number): number => (delay > 0 ? this.#now() + delay : Number.NEGATIVE_INFINITY);
    entry.revisions.push({ body, lagged: due(lag), graph: due(graphLag) });
    this.#lagEndsAt = Math.max(this.#lagEndsAt, due(lag));
    this.#changes++;
    this.#forgetOldRevisions(entry);
  }

  get(id: string, sight: Sight): Body | undefined {
    const entry = this.#entries.get(idKey(id));
    return entry && this.#seen(entry, sight);
  }

  list(name: string, sight: Sight): Body[] {
    return this.#allSeen(this.#shelves.get(name) ?? [], sight);
  }

  all(sight: Sight): Body[] {
    return this.#allSeen(this.#entries.values(), sight);
  }

  /** How many objects a shelf holds now. */
  count(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  referrers(target: string, sight: Sight): Body[] {
    const key = idKey(target);
    return this.#allSeen(this.#referrers.get(key) ?? [], sight).filter((body) => referencesOf(body).has(key));
  }

  /** A referrer that has let go of the target, but so recently that Azure may not have noticed. */
  recentReferrer(target: string): Body | undefined {
    const key = idKey(target);
    for (const entry of this.#referrers.get(key) ?? []) {
      const recent = entry.revisions.slice(Math.max(0, this.#position(entry, 'lagged')));
      const holder = recent.find(({ body }) => referencesOf(body).has(key));
      if (holder) return holder.body;
    }
    return undefined;
  }

  catchUpGraph(): void {
    for (const entry of [...this.#entries.values()]) {
      for (const revision of entry.revisions) revision.graph = Number.NEGATIVE_INFINITY;
      this.#forgetOldRevisions(entry);
    }
    this.#changes++;
  }

  #add(key: string): Entry {
    const entry: Entry = { key, shelves: shelvesOf(key), revisions: [] };
    this.#entries.set(key, entry);
    for (const name of entry.shelves) file(this.#shelves, name, entry);
    return entry;
  }

  #position({ revisions }: Entry, sight: Sight): number {
    if (sight === 'current') return revisions.length - 1;
    const now = this.#now();
    return revisions.findLastIndex((revision) => revision[sight] <= now);
  }

  #seen(entry: Entry, sight: Sight): Body | undefined {
    return entry.revisions[this.#position(entry, sight)]?.body;
  }

  #allSeen(entries: Iterable<Entry>, sight: Sight): Body[] {
    const bodies: Body[] = [];
    for (const entry of entries) {
      const body = this.#seen(entry, sight);
      if (body) bodies.push(body);
    }
    return bodies;
  }

  #forgetOldRevisions(entry: Entry): void {
    const oldestShown = Math.min(this.#position(entry, 'lagged'), this.#position(entry, 'graph'));
    for (const { body } of entry.revisions.splice(0, Math.max(0, oldestShown))) {
      for (const target of referencesOf(body)) {
        const stillHeld = entry.revisions.some((revision) => referencesOf(revision.body).has(target));
        if (!stillHeld) this.#referrers.get(target)?.delete(entry);
      }
    }
    if (entry.revisions.some(({ body }) => body !== undefined)) return;
    this.#entries.delete(entry.key);
    for (const name of entry.shelves) this.#shelves.get(name)?.delete(entry);
  }
}
