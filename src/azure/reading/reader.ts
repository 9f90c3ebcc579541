import { groupBy, uniqueBy } from '../../model/collections.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import {
  idKey,
  type ObjectKind,
  POLICY_KINDS,
  parseObjectId,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from '../../model/ids.js';
import { type Live, type Read, type ReadOutcome, readKey } from '../../model/live.js';
import type { Ownership } from '../../model/stamp.js';
import { BuiltInReader } from '../built-ins.js';
import type { Azure } from '../client.js';
import { FOUND } from '../errors.js';
import { objectsCalled, unmarkedObjects } from '../queries.js';
import { Attestations } from './attestations.js';
import { Confirmation } from './confirmation.js';
import { Answers, LiveCache, type ReadContext } from './context.js';
import { listAll, listAllBeneath, listEverywhere } from './lists.js';
import { awaitOwnWrites } from './own-writes.js';
import { Resources } from './resources.js';
import { findOurs, findRelated, findUnderRoot } from './searches.js';
import { type Hierarchy, readHierarchy } from './tree.js';

interface TenantOptions {
  readonly ownership: Ownership;
  /** Asked about a scope and each one above it, by `idKey`. Nothing at or below one that it accepts is read. */
  readonly excluded?: (scope: string) => boolean;
  /** Reads of built-ins that are sure to come. They need no hierarchy and may take longest, so they begin at once. */
  readonly foreseen?: readonly Read[];
  readonly signal?: AbortSignal;
}

/** Reads the scope tree and the tenant's ID. Everything else is read when asked for. */
export async function openTenant(azure: Azure, options: TenantOptions): Promise<TenantReader> {
  const { ownership, foreseen = [], signal } = options;
  const diagnostics: Diagnostic[] = [];
  const builtIns = new BuiltInReader(azure, signal, (diagnostic) => diagnostics.push(diagnostic));
  const reading = readHierarchy(azure, ownership.root, signal);
  // A fault shows when the same is asked for again.
  const download = builtIns.readWithMembers(foreseen).catch(() => new Map<Read, ReadOutcome>());
  const hierarchy = await reading;
  const caller = (await azure.caller()).names;
  return new TenantReader(azure, hierarchy, { ...options, caller, builtIns, download, diagnostics });
}

interface Opened extends TenantOptions, Pick<Live, 'caller'>, Pick<ReadContext, 'diagnostics'> {
  readonly builtIns: BuiltInReader;
  /** The outcomes of the foreseen reads. */
  readonly download: Promise<ReadonlyMap<Read, ReadOutcome>>;
}

type Outcomes = (read: Read) => ReadOutcome | undefined;

/** The reads that list what is in a scope. */
const LISTS = ['list', 'grantsAt', 'assignmentsBeneath', 'exemptionsBeneath', 'enrollmentsBeneath'];

/** Each settles when those lists of a round are in: all of them, or all but those of grants. */
type Lists = Readonly<Record<'all' | 'ofObjects', Promise<unknown>>>;

const NO_LISTS: Lists = { all: Promise.resolve(), ofObjects: Promise.resolve() };

const EXCLUDED: ReadOutcome = {
  status: 'failed',
  code: 'Excluded',
  message: 'The scope is excluded, so it is not read.',
};

export class TenantReader {
  readonly #context: ReadContext;
  readonly #facts: Pick<Live, 'tenantId' | 'elsewhere' | 'caller'>;
  readonly #confirmation: Confirmation;
  readonly #resources: Resources;
  readonly #attestations: Attestations;
  readonly #builtIns: BuiltInReader;
  readonly #download: Promise<unknown>;
  readonly #outcomes = new Map<string, ReadOutcome>();
  readonly #answered: Read[] = [];
  readonly #askedById = new Set<string>();
  #foreseen: ReadonlyMap<Read, ReadOutcome> | undefined;
  #writesSeen = 0;
  #live: Live;

  constructor(
    azure: Azure,
    { tree, tenantId, elsewhere, subscriptions }: Hierarchy,
    { ownership, excluded, signal, caller, builtIns, download, diagnostics }: Opened,
  ) {
    const isExcluded = (scope: string) =>
      excluded !== undefined && tree.lineage(scope).some((key) => key !== '' && excluded(key));
    const [cache, answers] = [new LiveCache(), new Answers()];
    this.#context = {
      azure,
      signal,
      ownership,
      tree,
      subscriptions,
      unindexed: new Set(azure.cloud.unindexed),
      cache,
      answers,
      diagnostics,
      excludedReferrers: new Map(),
      isExcluded,
    };
    this.#facts = { tenantId, elsewhere, caller };
    this.#confirmation = new Confirmation(this.#context);
    this.#resources = new Resources(this.#context);
    this.#attestations = new Attestations(this.#context);
    this.#builtIns = builtIns;
    this.#download = download.then((outcomes) => {
      this.#foreseen = outcomes;
    });
    this.#live = this.#snapshot();
  }

  /** What is known so far. Later reads leave it unchanged. */
  get live(): Live {
    return this.#live;
  }

  /** All that has been read so far, whether it was asked for or foreseen. */
  get answered(): readonly Read[] {
    return [...this.#answered];
  }

  get diagnostics(): readonly Diagnostic[] {
    return this.#context.diagnostics;
  }

  /** Whether the foreseen built-ins are still on their way. */
  get isDownloading(): boolean {
    return this.#foreseen === undefined;
  }

  /** Answers the reads, each with an outcome. One that was answered before is made afresh. */
  read(reads: readonly Read[]): Promise<Live> {
    return this.#read(reads, this.#download);
  }

  /** Answers all but the reads of built-ins, without waiting for the foreseen ones. If only those are left, it is `read`. */
  readBesideDownload(reads: readonly Read[]): Promise<Live> {
    const others = reads.filter((read) => sortOf(read) !== 'builtIn');
    return others.length > 0 ? this.#read(others) : this.read(reads);
  }

  async #read(reads: readonly Read[], download?: Promise<unknown>): Promise<Live> {
    const { cache, signal } = this.#context;
    signal?.throwIfAborted();
    this.#forgetOutdated(reads);
    const sorts = groupBy(uniqueBy(reads, readKey), (read) => (this.#isExcluded(read) ? 'excluded' : sortOf(read)));
    for (const read of sorts.get('excluded') ?? []) this.#answerWith(read, EXCLUDED);
    sorts.delete('excluded');
    await Promise.all([this.#answerAll([...sorts.values()]), download]);
    for (const [read, outcome] of this.#foreseen ?? [])
      if (!this.#outcomes.has(readKey(read))) this.#answerWith(read, outcome);
    await this.#confirmation.reconcile(false);
    for (const id of this.#askedById) {
      // A single 404 may have been overturned since.
      const key = readKey({ what: 'object', id });
      if (cache.get(id) && this.#outcomes.get(key)?.status === 'absent') this.#outcomes.set(key, FOUND);
    }
    this.#live = this.#snapshot();
    return this.#live;
  }

  /** Waits until a run on another machine would see what this one has written. False if that takes too long. */
  untilWritesShow(onWait: () => void): Promise<boolean> {
    return awaitOwnWrites(this.#context, onWait);
  }

  #forgetOutdated(reads: readonly Read[]): void {
    const { azure, answers, cache } = this.#context;
    const writes = azure.journal.own.slice(this.#writesSeen);
    if (writes.length === 0 && !reads.some((read) => this.#outcomes.has(readKey(read)))) return;
    this.#writesSeen += writes.length;
    for (const { id } of writes) cache.unsettle(id);
    answers.forget();
    this.#confirmation.forgetJournal();
  }

  #isExcluded({ what, id }: Read): boolean {
    // Whether an excluded resource group exists is known to its subscription, and tells a mistyped name.
    if (what === 'resource' && scopeLevel(id) === 'resourceGroup')
      return this.#context.isExcluded(subscriptionOf(id) ?? id);
    const isPlace = [...LISTS, 'resource', 'resourceGroups'].includes(what);
    return (isPlace || what === 'object') && this.#context.isExcluded(isPlace ? id : scopeOf(id));
  }

  /** Lists go first, as they spare the other reads many requests. */
  async #answerAll(batches: readonly Read[][]): Promise<void> {
    const stages = groupBy(batches, ([first]) =>
      first?.what === 'grantsAt' ? 'grants' : LISTS.includes(first?.what ?? '') ? 'objects' : 'others',
    );
    const answer = (stage: 'objects' | 'grants' | 'others', lists: Lists = NO_LISTS) =>
      Promise.all(
        (stages.get(stage) ?? []).map(async (batch) => {
          const outcomes = await this.#answer(batch, lists);
          for (const read of batch) this.#answerWith(read, outcomes(read) as ReadOutcome);
        }),
      );
    const ofObjects = answer('objects');
    const all = Promise.all([ofObjects, answer('grants')]);
    await Promise.all([all, answer('others', { ofObjects, all })]);
  }

  #answerWith(read: Read, outcome: ReadOutcome): void {
    this.#answered.push(read);
    this.#outcomes.set(readKey(read), outcome);
  }

  /** Answers reads of one sort together. */
  async #answer(batch: readonly Read[], lists: Lists): Promise<Outcomes> {
    const context = this.#context;
    const search = { context, confirmation: this.#confirmation, listsIn: lists.all };
    const first = batch[0] as Read;
    const ids = batch.map((read) => read.id);
    const byId = (outcomes: ReadonlyMap<string, ReadOutcome>) => (read: Read) => outcomes.get(idKey(read.id));
    const forAll = (outcome: ReadOutcome) => () => outcome;
    const each = async (answer: (id: string) => Promise<ReadOutcome>) =>
      byId(new Map(await Promise.all(ids.map(async (id) => [idKey(id), await answer(id)] as const))));
    switch (first.what) {
      case 'list':
      case 'grantsAt':
        return byId(await listAll(context, kindListedBy(first), ids));
      case 'exemptionsBeneath':
        return each((id) => listAllBeneath(context, 'exemption', id));
      case 'enrollmentsBeneath':
        return each((id) => listAllBeneath(context, 'enrollment', id));
      case 'attestationsBeneath':
        return each((id) => this.#attestations.readBeneath(id));
      case 'assignmentsBeneath':
        return each((id) => listAllBeneath(context, 'assignment', id));
      case 'object':
        for (const id of ids) this.#askedById.add(id);
        return each(async (id) => {
          await (parseObjectId(id)?.kind === 'grant' ? lists.all : lists.ofObjects);
          return this.#confirmation.get(id);
        });
      case 'ours':
        return forAll(await findOurs(search));
      case 'unmarked':
        return forAll(await findUnderRoot(search, [unmarkedObjects()]));
      case 'called':
        return forAll(await findUnderRoot(search, [objectsCalled(POLICY_KINDS, ids)]));
      case 'referrers':
      case 'attachmentsOn':
      case 'identityUsers':
      case 'grantsTo':
        return forAll(await findRelated(search, first.what, ids));
      case 'grantsEverywhere':
        return forAll(await listEverywhere(context, 'grant'));
      case 'resource':
        return byId(await this.#resources.read(ids));
      case 'resourceGroups':
        return each((id) => this.#resources.readGroupsBeneath(id));
      case 'regions':
        return each((id) => this.#resources.readRegions(id));
      case 'roleNamed':
        return each((name) => this.#resources.readRole(name));
      case 'builtIn':
      case 'builtIns':
        await this.#download;
        return this.#builtIns.read(batch);
    }
  }

  #snapshot(): Live {
    const { tree, cache, azure } = this.#context;
    return {
      offline: false,
      ...this.#facts,
      apiVersions: azure.versions.served,
      delegations: azure.delegations,
      excludedReferrers: new Map(this.#context.excludedReferrers),
      tree,
      objects: inKeyOrder(cache.objects),
      grants: inKeyOrder(cache.grants),
      resources: inKeyOrder(this.#resources.held),
      attestations: this.#attestations.byAssignment,
      roles: new Map(this.#resources.roles),
      regions: this.#resources.regions,
      builtIns: this.#builtIns.snapshot(),
      outcomes: new Map(this.#outcomes),
    };
  }
}

/** Answers arrive in any order, and a plan must not depend on it. */
function inKeyOrder<T>(map: ReadonlyMap<string, T>): Map<string, T> {
  return new Map([...map.keys()].sort().map((key) => [key, map.get(key) as T]));
}

function kindListedBy(read: Read): ObjectKind {
  return read.what === 'list' ? read.kind : 'grant';
}

function sortOf(read: Read): string {
  if (read.what === 'list') return `list ${read.kind}`;
  return read.what === 'builtIns' ? 'builtIn' : read.what;
}
