// Lists, Resource Graph and the journal can each be stale. Where they disagree, a GET decides.
import { groupBy } from '../../model/collections.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, parseObjectId, sameId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { isDenied, type ReadOutcome } from '../../model/live.js';
import { objectFrom, type StoredObject } from '../bodies.js';
import { AzureError, isGone, isScopeGone } from '../errors.js';
import { bearsOut, type JournalEntry, modifiedAt } from '../journal.js';
import { listAt, listBeneath } from './lists.js';
import { ABSENT, FOUND, failureOf, whole } from './outcomes.js';
import type { Survey } from './survey.js';

/** Some witness's word that an object exists. */
export interface Lead {
  readonly id: string;
  /** Whether a listed body is the one that the witness saw. */
  readonly matches: (object: StoredObject) => boolean;
}

const MAX_ASKS = 3;
/** So many listed objects that Resource Graph lacks show that it is the one that lags. */
const MAX_UNWITNESSED = 1000;
const PAUSE_BETWEEN_ASKS = 100;
const LONGEST_PAUSE = 20_000;
const LONGEST_FLAPPING = 15 * 60_000;

function isOlder(a: StoredObject, b: StoredObject): boolean {
  return Date.parse(modifiedAt(a) ?? '') < Date.parse(modifiedAt(b) ?? '');
}

/** A deletion that Azure never acknowledged is no reason to believe that the object is gone. */
function isUnacknowledged(entry: JournalEntry): boolean {
  return Boolean(entry.deleted && !entry.done);
}

export class Confirmation {
  readonly #survey: Survey;
  #journal: ReadonlyMap<string, JournalEntry> | undefined;

  #isUnwitnessed: ((object: StoredObject) => boolean) | undefined;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  get #recentWrites(): ReadonlyMap<string, JournalEntry> {
    this.#journal ??= this.#survey.azure.journal.recent();
    return this.#journal;
  }

  /** Reads one object by GET. `rumour` tells the body that Resource Graph has. */
  async get(id: string, rumour?: Lead['matches']): Promise<ReadOutcome> {
    const { findings } = this.#survey;
    const written = this.#recentWrites.get(idKey(id));
    const held = findings.get(id);
    const witnessed =
      rumour !== undefined || held !== undefined || written !== undefined || findings.disputed.has(idKey(id));
    const isExpected = (object: StoredObject | undefined) => {
      if (object && held && isOlder(object, held)) return false;
      if (written && !isUnacknowledged(written)) return bearsOut(written, object);
      return object === undefined ? !witnessed : (rumour?.(object) ?? true);
    };
    try {
      const object = await this.#askUntil(id, isExpected);
      if (!object && !witnessed && findings.get(id)) return await this.get(id);
      findings.settle(id, object, object || witnessed ? 'firm' : 'unchallenged');
      return object ? FOUND : ABSENT;
    } catch (error) {
      return failureOf(error);
    }
  }

  /** While Azure replicates, a GET flaps between the old state and the new. So a surprise is asked about again. */
  async #askUntil(id: string, isExpected: (object: StoredObject | undefined) => boolean) {
    const { azure, signal } = this.#survey;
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

  /** With no witness to say which of two flapping answers is the later, the only way to know is to wait. */
  async #askUntilSteady(id: string): Promise<void> {
    const { azure, findings, signal, diagnostics } = this.#survey;
    const deadline = azure.clock.now() + LONGEST_FLAPPING;
    try {
      for (let pause = PAUSE_BETWEEN_ASKS; azure.clock.now() < deadline; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
        const answers = [await this.#ask(id), await this.#ask(id)].filter((answer) => typeof answer === 'object');
        const [newest] = answers.sort((a, b) => Number(isOlder(a, b)) - Number(isOlder(b, a)));
        if (answers.length !== 1) return findings.settle(id, newest, 'firm');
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
      // The list's word then stands.
      if (!(error instanceof AzureError)) throw error;
    }
    findings.settle(id, findings.get(id), 'firm');
  }

  async #ask(id: string): Promise<StoredObject | undefined | 'scope-gone'> {
    const { azure, signal } = this.#survey;
    try {
      return objectFrom((await azure.send({ ...azure.routeOf(id), signal })).body);
    } catch (error) {
      if (!isGone(error)) throw error;
      return isScopeGone(error) ? 'scope-gone' : undefined;
    }
  }

  /** Brings in what the leads point to. One that a list bears out costs nothing. */
  async follow(allLeads: readonly Lead[]): Promise<ReadOutcome> {
    const { findings, isExcluded } = this.#survey;
    const leads = allLeads.filter(({ id }) => parseObjectId(id)?.scope && !isExcluded(scopeOf(id)));
    const isOpen = ({ id, matches }: Lead) => {
      const held = findings.get(id);
      return !findings.isSettled(id) && !(held && matches(held));
    };
    await this.#listWhereCheaper(leads.filter(isOpen).map(({ id }) => id));
    return whole(await Promise.all(leads.filter(isOpen).map((lead) => this.#confirm(lead))));
  }

  /** Asks about each recent write of ours that the lists contradict or, if `everywhere`, do not cover. */
  async reconcile(everywhere: boolean): Promise<void> {
    const { findings, tree, isExcluded } = this.#survey;
    const isOpen = (entry: JournalEntry) => {
      const { kind, scope } = parseObjectId(entry.id) ?? { kind: 'grant' as const, scope: '' };
      // The journal is shared by all tenants of a cloud. Only grants are written outside the tree.
      if (findings.isSettled(entry.id) || isExcluded(scope) || (kind !== 'grant' && !tree.knows(scope))) return false;
      const held = findings.get(entry.id);
      if (held !== undefined || findings.isListed(kind, scope))
        return isUnacknowledged(entry) || !bearsOut(entry, held);
      return everywhere && !(entry.deleted && entry.done);
    };
    const entries = [...this.#recentWrites.values()];
    await this.#listWhereCheaper(entries.filter(isOpen).map(({ id }) => id));
    const ids = [...entries.filter(isOpen).map(({ id }) => id), ...findings.disputed.values()];
    await Promise.all([
      ...ids.map((id) => this.#settleRecent(id)),
      ...this.#unwitnessed().map((id) => this.#askUntilSteady(id)),
    ]);
  }

  /** From now on, a listed object that a search should have found and did not may be one that has just been deleted. */
  watchFor(isUnwitnessed: (object: StoredObject) => boolean): void {
    this.#isUnwitnessed = isUnwitnessed;
  }

  #unwitnessed(): string[] {
    const { findings } = this.#survey;
    const isOpen = (object: StoredObject) =>
      this.#isUnwitnessed?.(object) && !findings.isSettled(object.id) && !this.#recentWrites.has(idKey(object.id));
    const open = [...findings.objects.values(), ...findings.grants.values()].filter(isOpen);
    return open.length <= MAX_UNWITNESSED ? open.map(({ id }) => id) : [];
  }

  /** Call when this process has written since the journal was read. */
  forgetJournal(): void {
    this.#journal = undefined;
  }

  /** The journal is shared by all principals on this machine, so a refusal says only that the write was another's. */
  async #settleRecent(id: string): Promise<void> {
    const outcome = await this.#getOnce(id);
    if (outcome.status !== 'failed' || isDenied(outcome) || !this.#survey.tree.knows(scopeOf(id))) return;
    if (this.#survey.tree.node(subscriptionOf(id) ?? '')?.disabled) return;
    const message = `Could not read ${id}, which has just been written: ${outcome.code}: ${outcome.message}`;
    this.#survey.diagnostics.push({
      severity: 'error',
      code: 'read-failed',
      message,
      remedy: 'Run the command again.',
    });
  }

  #getOnce(id: string, rumour?: Lead['matches']): Promise<ReadOutcome> {
    return this.#survey.answers.once(`get ${id}`, () => this.get(id, rumour));
  }

  /** What cannot be read in a subscription that is disabled, or is not under the root, holds nothing back. */
  async #confirm({ id, matches }: Lead): Promise<ReadOutcome> {
    const { tree, diagnostics } = this.#survey;
    const outcome = await this.#getOnce(id, matches);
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
    const survey = this.#survey;
    const unlisted = ids
      .flatMap((id) => parseObjectId(id) ?? [])
      .filter(({ kind, scope }) => !survey.findings.isListed(kind, scope));
    const groups = groupBy(unlisted, ({ kind, scope }) => `${kind} ${idKey(subscriptionOf(scope) ?? scope)}`);
    const listings = [...groups.values()].map(([first, ...others]) => {
      // A list of grants is worth it even for one, as the grants at that scope are usually asked for next.
      if (first === undefined || (others.length === 0 && first.kind !== 'grant')) return undefined;
      const { kind, scope } = first;
      if (others.every((other) => sameId(other.scope, scope))) return listAt(survey, kind, scope);
      return listBeneath(survey, kind, subscriptionOf(scope) ?? scope);
    });
    await Promise.all(listings);
  }
}
