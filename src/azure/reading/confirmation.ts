// There are three sources, and each can be stale: Resource Manager's lists, Resource Graph, and the journal of this
// machine's writes. Where they disagree, a GET decides. An object is settled once GETs have decided it.

import { groupBy } from '../../model/collections.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, parseObjectId, sameId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { isDenied, type ReadOutcome } from '../../model/live.js';
import { objectFrom, type StoredObject } from '../bodies.js';
import { ABSENT, AzureError, FOUND, failureOf, isGone, isScopeGone, whole } from '../errors.js';
import { agreesWith, type JournalEntry, modifiedAt } from '../journal.js';
import type { ReadContext } from './context.js';
import { listAt, listBeneath } from './lists.js';

/** An object that Resource Graph names, and that may or may not exist. */
export interface Candidate {
  readonly id: string;
  /** Whether a listed body is the one that Resource Graph has. */
  readonly matches: (object: StoredObject) => boolean;
  /** Whether a body is known to be older than that. */
  readonly isBehind?: (object: StoredObject) => boolean;
}

const MAX_ASKS = 3;
/** So many listed objects that Resource Graph lacks show that it is the one that lags. */
const MAX_MISSING_FROM_GRAPH = 1000;
const PAUSE_BETWEEN_ASKS = 100;
const MAX_PAUSE = 20_000;
const MAX_FLAPPING = 15 * 60_000;
/** Two would not do: a request that is sent again can meet the same stale replica twice. */
const STEADY_ANSWERS = { atFirst: 3, onceFlapping: 5 };

/** Growing pauses, for as long as replication is waited for. */
function* pauses(): Generator<number> {
  for (
    let pause = PAUSE_BETWEEN_ASKS, total = 0;
    total < MAX_FLAPPING;
    total += pause, pause = Math.min(2 * pause, MAX_PAUSE)
  )
    yield pause;
}

function isOlder(a: StoredObject, b: StoredObject): boolean {
  return Date.parse(modifiedAt(a) ?? '') < Date.parse(modifiedAt(b) ?? '');
}

function newerOf(a: StoredObject | undefined, b: StoredObject | undefined): StoredObject | undefined {
  return a && b && isOlder(a, b) ? b : a;
}

/** A deletion that Azure never acknowledged is no reason to believe that the object is gone. */
function isUnacknowledged(entry: JournalEntry): boolean {
  return Boolean(entry.deleted && !entry.done);
}

export class Confirmation {
  readonly #context: ReadContext;
  #journal: ReadonlyMap<string, JournalEntry> | undefined;

  #isMissingFromGraph: ((object: StoredObject) => boolean) | undefined;

  constructor(context: ReadContext) {
    this.#context = context;
  }

  get #recentWrites(): ReadonlyMap<string, JournalEntry> {
    this.#journal ??= this.#context.azure.journal.recent();
    return this.#journal;
  }

  /** Reads one object by GET. With `inGraph`, Resource Graph has named it. */
  async get(id: string, inGraph?: Candidate): Promise<ReadOutcome> {
    const { cache, azure, signal } = this.#context;
    const written = this.#recentWrites.get(idKey(id));
    const held = cache.get(id);
    const isReported =
      inGraph !== undefined || held !== undefined || written !== undefined || cache.disputed.has(idKey(id));
    const isExpected = (object: StoredObject | undefined) => {
      if (object && held && isOlder(object, held)) return false;
      if (written && !isUnacknowledged(written)) return agreesWith(written, object);
      return object === undefined ? !isReported : (inGraph?.matches(object) ?? true);
    };
    try {
      let object = await this.#askUntil(id, isExpected);
      for (const pause of pauses()) {
        if (!object || !inGraph?.isBehind?.(object)) break;
        await azure.clock.sleep(pause, signal);
        object = await this.#askUntil(id, isExpected);
      }
      if (!object && !isReported && cache.get(id)) return await this.get(id);
      cache.settle(id, object, object || isReported ? 'firm' : 'unchallenged');
      return object ? FOUND : ABSENT;
    } catch (error) {
      return failureOf(error);
    }
  }

  /** While Azure replicates, a GET flaps between the old state and the new. So a surprise is asked about again. */
  async #askUntil(id: string, isExpected: (object: StoredObject | undefined) => boolean) {
    const { azure, signal } = this.#context;
    let newest: StoredObject | undefined;
    for (let asks = 1; asks <= MAX_ASKS; asks++) {
      if (asks > 1) await azure.clock.sleep(PAUSE_BETWEEN_ASKS, signal);
      const answer = await this.#ask(id);
      if (answer === 'scope-gone') return undefined;
      if (answer && newest && isOlder(answer, newest)) continue;
      if (isExpected(answer)) return answer;
      newest = answer ?? newest;
    }
    return newest;
  }

  /** With no other source to say which of two flapping answers is the later, the only way to know is to wait. */
  async #askUntilSteady(id: string): Promise<void> {
    const { azure, cache, signal, diagnostics } = this.#context;
    try {
      let needed = STEADY_ANSWERS.atFirst;
      for (const pause of pauses()) {
        const answers = await this.#askWhileAlike(id, needed);
        if (answers.length === needed) return cache.settle(id, answers.reduce(newerOf), 'firm');
        needed = STEADY_ANSWERS.onceFlapping;
        await azure.clock.sleep(pause, signal);
      }
      diagnostics.push({
        severity: 'warning',
        code: 'unsteady-object',
        message: `Azure keeps answering both that ${id} exists and that it does not. It is taken to exist.`,
        remedy: 'Plan again later.',
        subject: subjectOf(id),
      });
    } catch (error) {
      // The listed body is then kept.
      if (!(error instanceof AzureError)) throw error;
    }
    cache.settle(id, cache.get(id), 'firm');
  }

  /** Up to `count` answers in a row that agree on whether the object exists. */
  async #askWhileAlike(id: string, count: number): Promise<(StoredObject | undefined)[]> {
    const answers: (StoredObject | undefined)[] = [];
    while (answers.length < count) {
      const answer = await this.#ask(id);
      const object = answer === 'scope-gone' ? undefined : answer;
      if (answers.some((each) => !each !== !object)) break;
      answers.push(object);
    }
    return answers;
  }

  async #ask(id: string): Promise<StoredObject | undefined | 'scope-gone'> {
    const { azure, signal } = this.#context;
    try {
      return objectFrom((await azure.send({ ...azure.routeOf(id), signal })).body);
    } catch (error) {
      if (!isGone(error)) throw error;
      return isScopeGone(error) ? 'scope-gone' : undefined;
    }
  }

  /** Reads the candidates. One that a list confirms costs nothing. */
  async follow(allCandidates: readonly Candidate[]): Promise<ReadOutcome> {
    const { cache, isExcluded } = this.#context;
    const candidates = allCandidates.filter(({ id }) => parseObjectId(id)?.scope && !isExcluded(scopeOf(id)));
    const isOpen = ({ id, matches }: Candidate) => {
      const held = cache.get(id);
      return !cache.isSettled(id) && !(held && matches(held));
    };
    await this.#listWhereCheaper(candidates.filter(isOpen).map(({ id }) => id));
    return whole(await Promise.all(candidates.filter(isOpen).map((candidate) => this.#confirm(candidate))));
  }

  /** Asks about each recent write of ours that the lists contradict or, if `everywhere`, do not cover. */
  async reconcile(everywhere: boolean): Promise<void> {
    const { cache, tree, isExcluded } = this.#context;
    const isOpen = (entry: JournalEntry) => {
      const { kind, scope } = parseObjectId(entry.id) ?? { kind: 'grant' as const, scope: '' };
      // The journal is shared by all tenants of a cloud. Only grants are written outside the tree.
      if (cache.isSettled(entry.id) || isExcluded(scope) || (kind !== 'grant' && !tree.knows(scope))) return false;
      const held = cache.get(entry.id);
      if (held !== undefined || cache.isListed(kind, scope)) return isUnacknowledged(entry) || !agreesWith(entry, held);
      return everywhere && !(entry.deleted && entry.done);
    };
    const entries = [...this.#recentWrites.values()];
    const openIds = (): string[] => entries.filter(isOpen).map(({ id }) => id);
    const first = openIds();
    await this.#listWhereCheaper(first);
    const ids = [...(first.length > 0 ? openIds() : []), ...cache.disputed.values()];
    await Promise.all([
      ...ids.map((id) => this.#settleRecent(id)),
      ...this.#missingFromGraph().map((id) => this.#askUntilSteady(id)),
    ]);
  }

  /** From now on, a listed object that a search should have found and did not may be one that has just been deleted. */
  watchFor(isMissingFromGraph: (object: StoredObject) => boolean): void {
    this.#isMissingFromGraph = isMissingFromGraph;
  }

  #missingFromGraph(): string[] {
    const { cache } = this.#context;
    const isOpen = (object: StoredObject) =>
      this.#isMissingFromGraph?.(object) && !cache.isSettled(object.id) && !this.#recentWrites.has(idKey(object.id));
    const open = [...cache.objects.values(), ...cache.grants.values()].filter(isOpen);
    return open.length <= MAX_MISSING_FROM_GRAPH ? open.map(({ id }) => id) : [];
  }

  /** Call when this process has written since the journal was read. */
  forgetJournal(): void {
    this.#journal = undefined;
  }

  /** The journal is shared by all principals on this machine, so a refusal says only that the write was another's. */
  async #settleRecent(id: string): Promise<void> {
    const outcome = await this.#getOnce(id);
    if (outcome.status !== 'failed' || isDenied(outcome) || !this.#context.tree.knows(scopeOf(id))) return;
    if (this.#context.tree.node(subscriptionOf(id) ?? '')?.disabled) return;
    const message = `Could not read ${id}, which has just been written: ${outcome.code}: ${outcome.message}`;
    this.#context.diagnostics.push({
      severity: 'error',
      code: 'read-failed',
      message,
      remedy: 'Run the command again.',
    });
  }

  #getOnce(id: string, inGraph?: Candidate): Promise<ReadOutcome> {
    return this.#context.answers.once(`get ${id}`, () => this.get(id, inGraph));
  }

  /** What cannot be read in a subscription that is disabled, or is not under the root, holds nothing back. */
  async #confirm(candidate: Candidate): Promise<ReadOutcome> {
    const { id } = candidate;
    const { tree, diagnostics } = this.#context;
    const outcome = await this.#getOnce(id, candidate);
    if (outcome.status !== 'failed') return outcome;
    const subscription = subscriptionOf(id);
    const node = subscription === undefined ? undefined : tree.node(subscription);
    const isOutOfReach = subscription !== undefined && (node === undefined || node.disabled);
    if (!isOutOfReach) return { ...outcome, message: `${id}: ${outcome.message}` };
    const message = `Resource Graph lists ${id}, but it could not be read and is left alone (${outcome.code}).`;
    if (!diagnostics.some((known) => known.message === message)) {
      diagnostics.push({ severity: 'warning', code: 'unreadable-object', message, subject: subjectOf(id) });
    }
    return FOUND;
  }

  async #listWhereCheaper(ids: readonly string[]): Promise<void> {
    const context = this.#context;
    const unlisted = ids
      .flatMap((id) => parseObjectId(id) ?? [])
      .filter(({ kind, scope }) => !context.cache.isListed(kind, scope));
    const groups = groupBy(unlisted, ({ kind, scope }) => `${kind} ${idKey(subscriptionOf(scope) ?? scope)}`);
    const listings = [...groups.values()].map(([first, ...others]) => {
      // A list of grants is worth it even for one, as the grants at that scope are usually asked for next.
      if (first === undefined || (others.length === 0 && first.kind !== 'grant')) return undefined;
      const { kind, scope } = first;
      if (others.every((other) => sameId(other.scope, scope))) return listAt(context, kind, scope);
      return listBeneath(context, kind, subscriptionOf(scope) ?? scope);
    });
    await Promise.all(listings);
  }
}
