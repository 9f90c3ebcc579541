import { v5 } from 'uuid';
import { AliasTable, providerListOf } from '../../language/policy/index.js';
import { addressOf } from '../address.js';
import type { Body } from '../bodies.js';
import { CLOUDS, type CloudLimits } from '../clouds.js';
import { Refusal } from '../errors.js';
import type { EmulatorOptions, Lag, Quirk, WriteEvent } from '../options.js';
import { BuiltInVersions } from './built-ins.js';
import { JobQueue } from './job-queue.js';
import type { StateFile } from './state-file.js';
import { Store } from './store.js';
import { TenantView } from './view.js';

export interface StoreWrite {
  readonly id: string;
  /** Absent for a deletion. */
  readonly body?: Body;
  /** In place of the configured lag. */
  readonly lag?: number;
  /** A deletion that Resource Graph misses: always, or only if it lags at all. */
  readonly ghost?: 'always' | 'with-lag';
}

/** A change as those who watch the state are told of it. */
export interface CommittedWrite extends WriteEvent {
  /** In lower case. */
  readonly type: string;
  readonly lag: number;
  readonly graphLag: number;
}

/** A GUID that depends on nothing but its arguments, so that runs can be repeated. */
export function derivedGuid(...parts: readonly string[]): string {
  return v5(Buffer.from(parts.join('|').toLowerCase()), v5.URL);
}

/** The one caller, as whom every token counts. */
export const CALLER_ID = derivedGuid('caller');

/** Azure writes seven fraction digits. */
export function timeText(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace('Z', '0000Z');
}

function lagOf(lag: Lag | undefined, event: WriteEvent): number | undefined {
  return typeof lag === 'function' ? lag(event) : lag;
}

/** The emulator's whole state, and the only way to change it. */
export class Backend {
  readonly options: EmulatorOptions;
  readonly tenantId: string;
  readonly cloud: CloudLimits;
  readonly jobs: JobQueue;
  readonly store: Store;
  readonly builtIns = new BuiltInVersions();
  /** Of the tenant's providers, if they have any. */
  readonly aliases: AliasTable | undefined;
  /** The members that the tenant file's objects have, and that the emulator does not know. */
  readonly newerMembers = new Set<string>();
  readonly current: TenantView;
  readonly lagged: TenantView;
  readonly graph: TenantView;
  stateFile: StateFile | undefined;
  readonly #watchers: ((change: CommittedWrite) => void)[] = [];
  #indexed = 0;
  #lastWriteTime = Number.NEGATIVE_INFINITY;

  constructor(options: EmulatorOptions, tenantId: string) {
    this.options = options;
    this.tenantId = tenantId;
    this.cloud = CLOUDS[options.cloud ?? options.tenant.cloud ?? 'AzureCloud'];
    const aliases = new AliasTable(providerListOf(options.tenant.providers ?? []), true);
    this.aliases = aliases.isEmpty ? undefined : aliases;
    this.jobs = new JobQueue(options.clock);
    this.store = new Store(() => this.now());
    this.current = new TenantView(this.store, this.builtIns, 'current');
    this.lagged = new TenantView(this.store, this.builtIns, 'lagged');
    this.graph = new TenantView(this.store, this.builtIns, 'graph');
  }

  /** Stays the same for as long as Resource Graph shows the same. */
  get graphGeneration(): string {
    return `${this.store.changes}/${this.#indexed}/${this.builtIns.generation}`;
  }

  now(): number {
    return this.jobs.now();
  }

  has(quirk: Quirk): boolean {
    return this.options.quirks?.includes(quirk) ?? false;
  }

  /** The lag that a write to this ID would have. */
  lagAt(id: string): number {
    return lagOf(this.options.lag, this.#rewriting(id)) ?? 0;
  }

  graphLagAt(id: string): number {
    return lagOf(this.options.graphLag, this.#rewriting(id)) ?? this.lagAt(id);
  }

  watch(watcher: (change: CommittedWrite) => void): void {
    this.#watchers.push(watcher);
  }

  /** The time of a write: later than every earlier one, even while the clock stands still. */
  nextWriteTime(): string {
    this.#lastWriteTime = Math.max(Math.floor(this.now()), this.#lastWriteTime + 1);
    return timeText(this.#lastWriteTime);
  }

  /** Puts back what an earlier process saved. */
  restore(id: string, body: Body | undefined): void {
    this.store.write(id, body);
    const written = Date.parse(body?.systemData?.lastModifiedAt ?? '');
    if (written > this.#lastWriteTime) this.#lastWriteTime = written;
  }

  /** Runs a check on the true state and then on the lagged one, where a refusal is marked as transient. */
  checkWithLag(check: (view: TenantView) => void): void {
    check(this.current);
    try {
      if (this.store.isLagging) check(this.lagged);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(error.status, error.code, error.message, { ...error.extras, transient: 'lag' });
    }
  }

  /** Saves the changes as one, and then makes them. */
  commit(changes: readonly StoreWrite[]): void {
    this.stateFile?.append(changes.map(({ id, body }) => [id, body ?? null]));
    const events = changes.map((change) => this.#make(change));
    for (const event of events) this.options.onWrite?.(event);
  }

  /** Saves and makes changes that are the service's own bookkeeping: without lag, and telling nobody. */
  record(bodies: readonly Body[], removed: readonly Body[] = []): void {
    const saved = [...bodies.map((body) => [body.id, body] as const), ...removed.map(({ id }) => [id, null] as const)];
    if (saved.length > 0) this.stateFile?.append(saved);
    for (const [id, body] of saved) this.store.write(id, body ?? undefined);
  }

  #rewriting(id: string): WriteEvent {
    const body = this.current.get(id);
    return { method: 'PUT', id, before: body, after: body };
  }

  #make({ id, body, lag: fixedLag, ghost }: StoreWrite): WriteEvent {
    const event: WriteEvent = { method: body ? 'PUT' : 'DELETE', id, before: this.current.get(id), after: body };
    const lag = fixedLag ?? lagOf(this.options.lag, event) ?? 0;
    const graphLag = lagOf(this.options.graphLag, event) ?? lag;
    const leavesGhost = ghost === 'always' || (ghost === 'with-lag' && graphLag > 0);
    this.store.write(id, body, lag, leavesGhost ? Number.POSITIVE_INFINITY : graphLag);
    this.jobs.after(graphLag, () => this.#indexed++);
    const made = { ...event, type: addressOf(id).type, lag, graphLag };
    for (const watcher of this.#watchers) watcher(made);
    return event;
  }
}
