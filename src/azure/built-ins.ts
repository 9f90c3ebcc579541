// Built-ins come from the cache once Resource Graph has confirmed their versions, and otherwise from Azure.

import { type BuiltInEntry, type BuiltInStore, builtInsOf } from '../catalog/built-in-store.js';
import { encodeCatalog, loadCached } from '../catalog/file.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { type Diagnostic, EdictError } from '../model/diagnostics.js';
import { sameText } from '../model/json.js';
import type { Policy } from '../model/kinds/index.js';
import { type Read, type ReadOutcome, readKey, referenceReads } from '../model/live.js';
import type { BuiltIns } from '../model/policy-lookup.js';
import { listedVersions, matchesPin, parsePin } from '../model/versions.js';
import { BuiltInRequests, type Kind, type Wanted, wantedBy, wantedFrom } from './built-in-requests.js';
import { cachedPartIn, replaceCacheFile } from './cache-folder.js';
import type { Azure } from './client.js';
import { ABSENT, FOUND, failureOf, textAt, unlessRefused, whole } from './errors.js';
import { queryGraph } from './graph.js';
import * as queries from './queries.js';

const KINDS: readonly Kind[] = ['definition', 'set'];
/** Up to this many of a kind are fetched one by one in a run. The list of sets is some hundreds, but over 10 MB. */
const MAX_FETCHED_SINGLY: Readonly<Record<Kind, number>> = { definition: 12, set: 50 };

function canServe(entry: BuiltInEntry, pinText: string | undefined): boolean {
  const pin = parsePin(pinText ?? '');
  if (!pin || matchesPin(entry.header.version, pin)) return true;
  return listedVersions(entry.bodies[0] as Policy).some((version) => matchesPin(version, pin));
}

export class BuiltInReader {
  readonly #azure: Azure;
  readonly #signal: AbortSignal | undefined;
  readonly #requests: BuiltInRequests;
  readonly #report: (diagnostic: Diagnostic) => void;
  /** The entries that this run rests on. Others in the cache are unchecked, and so not shown. */
  readonly #current = new Map<string, BuiltInEntry>();
  /** Azure's own answers in this run: by kind for a list, by key for one built-in. */
  readonly #answers = new Map<string, ReadOutcome>();
  readonly #fetchedSingly = { definition: 0, set: 0 };
  #cached: BuiltInStore | undefined;
  #unsaved = false;
  #toldOfAge = false;

  constructor(azure: Azure, signal: AbortSignal | undefined, report: (diagnostic: Diagnostic) => void) {
    this.#azure = azure;
    this.#signal = signal;
    this.#requests = new BuiltInRequests(azure, signal);
    this.#report = report;
  }

  get #store(): BuiltInStore {
    const {
      cache: { folder, refresh },
      catalog,
      origin,
    } = this.#azure;
    if (this.#cached === undefined) {
      const saved = () =>
        loadCached(folder && cachedPartIn(folder, 'built-ins'))?.builtIns ?? catalog.builtInsFrom(origin);
      const { entries = [], complete = [] } = (!refresh && saved()) || {};
      this.#cached = { entries: new Map(entries), complete: new Set(complete) };
      this.#unsaved = refresh;
    }
    return this.#cached;
  }

  snapshot(): BuiltIns {
    return builtInsOf(this.#current);
  }

  /** Every built-in, or an error. */
  async readAll(): Promise<BuiltIns> {
    const everything = { what: 'builtIns', id: '' } as const;
    const outcome = (await this.read([everything]))(everything);
    if (outcome.status !== 'failed') return this.snapshot();
    const message = `The built-ins could not be read (${outcome.code}: ${outcome.message})`;
    throw new EdictError('read-failed', message, { remedy: 'Run the command again.' });
  }

  /** Answers `builtIn` and `builtIns` reads. */
  async read(reads: readonly Read[]): Promise<(read: Read) => ReadOutcome> {
    const everything = reads.some((read) => read.what === 'builtIns') ? await this.#readEverything() : FOUND;
    const wanted = reads.flatMap((read) => wantedBy(read) ?? []);
    await this.#readNewest(wanted);
    await this.#readOlder(wanted);
    this.#save();
    return (read) => (read.what === 'builtIns' ? everything : this.#outcomeOf(wantedBy(read)));
  }

  /** Reads built-ins, and the members of those that are sets. Gives the outcomes of those that did not fail. */
  async readWithMembers(reads: readonly Read[]): Promise<Map<Read, ReadOutcome>> {
    const named = reads.flatMap((read) => wantedBy(read) ?? []);
    await this.#readNewest(named);
    const sets = named.flatMap(({ kind, key }) => (kind === 'set' && this.#current.get(key)?.bodies[0]) || []);
    const all = uniqueBy([...reads, ...[...new Set(sets)].flatMap(referenceReads)], readKey);
    const outcomeOf = await this.read(all);
    const outcomes = all.map((read) => [read, outcomeOf(read)] as const);
    return new Map(outcomes.filter(([, { status }]) => status !== 'failed'));
  }

  async #readNewest(wanted: readonly Wanted[]): Promise<void> {
    const isListed = ({ kind, key }: Wanted): boolean => this.#isAnswered(kind) && this.#current.has(key);
    const unasked = wanted.filter((each) => !isListed(each) && !this.#isAnswered(each.key));
    const unseen = uniqueBy(unasked, ({ key }) => key).filter(({ key }) => !this.#current.has(key));
    await this.#checkCached(unseen.flatMap(({ key }) => this.#store.entries.get(key) ?? []));
    await this.#fetch(
      unasked.filter(
        ({ key, pin }) => !this.#current.has(key) || !canServe(this.#current.get(key) as BuiltInEntry, pin),
      ),
    );
  }

  async #readOlder(wanted: readonly Wanted[]): Promise<void> {
    await Promise.all([...groupBy(wanted, ({ key }) => key)].map(([key, pins]) => this.#fetchOlder(key, pins)));
  }

  #save(): void {
    const { cache, origin: source, clock } = this.#azure;
    if (this.#unsaved && cache.folder !== undefined) {
      const parts = { source, readAt: clock.now(), builtIns: this.#store };
      replaceCacheFile(cachedPartIn(cache.folder, 'built-ins'), encodeCatalog(parts, 'cache'));
    }
    this.#unsaved = false;
  }

  #isAnswered(question: string): boolean {
    return (this.#answers.get(question)?.status ?? 'failed') !== 'failed';
  }

  #outcomeOf(wanted: Wanted | undefined): ReadOutcome {
    if (wanted === undefined) return ABSENT;
    if (this.#current.has(wanted.key)) return FOUND;
    // One that was not asked for by itself shares the fault of its list.
    return this.#answers.get(wanted.key) ?? this.#answers.get(wanted.kind) ?? ABSENT;
  }

  async #readEverything(): Promise<ReadOutcome> {
    const { entries, complete } = this.#store;
    const unlisted = KINDS.filter((kind) => !this.#isAnswered(kind));
    const cachedKinds = unlisted.filter((kind) => complete.has(kind));
    const cached = [...entries.values()].filter(({ header }) => cachedKinds.includes(header.kind));
    const published = await this.#checkCached(cached, true);
    const known = cached.map(({ key, header }) => ({ key, kind: header.kind, name: header.name }));
    const moved = [...known, ...published].filter(
      ({ kind, key }) => cachedKinds.includes(kind) && !this.#current.has(key),
    );
    await Promise.all([
      this.#fetch(moved),
      ...unlisted.filter((kind) => !complete.has(kind)).map((kind) => this.#fetchAll(kind)),
    ]);
    return whole([
      ...KINDS.map((kind) => this.#answers.get(kind) ?? FOUND),
      ...moved.map((one) => this.#outcomeOf(one)),
    ]);
  }

  /** Makes current those entries whose version Azure still publishes. Gives the built-ins that Resource Graph named. */
  async #checkCached(entries: readonly BuiltInEntry[], all = false): Promise<Wanted[]> {
    if (entries.length === 0) return [];
    const texts = queries.builtInVersions(all ? undefined : entries.map(({ header }) => header.name));
    const pages = await unlessRefused(
      Promise.all(texts.map((text) => queryGraph(this.#azure, text, { signal: this.#signal }))),
    );
    if (pages === undefined) {
      this.#useUnchecked(entries);
      return [];
    }
    const rows = new Map(pages.flat().map((row) => [wantedFrom(textAt(row, 'id') ?? '')?.key, row]));
    for (const entry of entries) {
      const row = rows.get(entry.key);
      const { version, label } = entry.header;
      const unmoved = sameText(textAt(row, 'version') ?? version, version) && (textAt(row, 'label') ?? '') === label;
      if (row && unmoved && !this.#current.has(entry.key)) this.#current.set(entry.key, entry);
    }
    return [...rows.values()].flatMap((row) => wantedFrom(textAt(row, 'id') ?? '') ?? []);
  }

  #useUnchecked(entries: readonly BuiltInEntry[]): void {
    for (const entry of entries) this.#current.set(entry.key, entry);
    if (this.#toldOfAge) return;
    this.#toldOfAge = true;
    const oldest = Math.min(...entries.map(({ header }) => header.readAt));
    const hours = Math.max(0, Math.round((this.#azure.clock.now() - oldest) / 3_600_000));
    const age = hours < 48 ? `${hours} hour${hours === 1 ? '' : 's'}` : `${Math.round(hours / 24)} days`;
    this.#report({
      severity: 'warning',
      code: 'built-ins-unchecked',
      message: `Built-ins come from a cache that is ${age} old (${new Date(oldest).toISOString()}), and Resource Graph could not say whether they have changed.`,
      remedy: 'Pass --refresh to read them again.',
    });
  }

  async #fetch(wanted: readonly Wanted[]): Promise<void> {
    const byKind = groupBy(
      uniqueBy(wanted, ({ key }) => key),
      ({ kind }) => kind,
    );
    const fetchKind = async ([kind, ofKind]: [Kind, Wanted[]]): Promise<void> => {
      this.#fetchedSingly[kind] += ofKind.length;
      const lists = this.#fetchedSingly[kind] > MAX_FETCHED_SINGLY[kind] && !this.#isAnswered(kind);
      if (lists) await this.#fetchAll(kind);
      const left = lists ? ofKind.filter(({ key }) => this.#isAnswered(kind) && !this.#current.has(key)) : ofKind;
      await Promise.all(left.map((one) => this.#fetchOne(one)));
    };
    this.#requests.expect(wanted);
    await Promise.all([...byKind].map(fetchKind));
  }

  async #fetchOne(wanted: Wanted): Promise<void> {
    const { key } = wanted;
    try {
      const entry = await this.#requests.one(wanted);
      this.#keep(key, entry);
      this.#answers.set(key, entry ? FOUND : ABSENT);
    } catch (error) {
      this.#answers.set(key, failureOf(error));
    }
  }

  async #fetchAll(kind: Kind): Promise<void> {
    try {
      const fresh = await this.#requests.list(kind);
      const earlier = [...this.#store.entries.values()].filter(({ header }) => header.kind === kind);
      for (const key of new Set([...earlier.map(({ key }) => key), ...fresh.keys()])) {
        // A body that this run has already shown stays the same object.
        if (!this.#current.has(key)) this.#keep(key, fresh.get(key));
      }
      this.#store.complete.add(kind);
      this.#answers.set(kind, FOUND);
      this.#unsaved = true;
    } catch (error) {
      this.#answers.set(kind, failureOf(error));
    }
  }

  /** Azure need not serve an older body. Without it, the lookup offers the newest as approximate. */
  async #fetchOlder(key: string, wanted: readonly Wanted[]): Promise<void> {
    const entry = this.#current.get(key);
    if (entry === undefined) return;
    const older = await this.#requests.older(entry, wanted);
    if (older.length > 0) this.#keep(key, entry.withOlder(older));
  }

  #keep(key: string, entry: BuiltInEntry | undefined): void {
    this.#unsaved ||= entry !== undefined || this.#store.entries.has(key);
    for (const entries of [this.#store.entries, this.#current]) {
      if (entry === undefined) entries.delete(key);
      else entries.set(key, entry);
    }
  }
}
