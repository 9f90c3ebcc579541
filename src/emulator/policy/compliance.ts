import { idKey, subscriptionOf } from '../../model/ids.js';
import { liesWithin } from '../address.js';
import { TYPES } from '../bodies.js';
import { derivedGuid, type Made, type World } from '../state/world.js';
import { type Evaluation, isJudgedType, isPolicyType } from './evaluation.js';
import { Ledger } from './ledger.js';
import { evaluateSubscription, type PolicyState } from './states.js';

/** Azure's standard cycle (docs: policy/overview). No earlier evaluation of a new assignment is promised. */
const CYCLE = 24 * 3_600_000;

/**
 * When resources are evaluated. What the emulator starts with has been. Without lag the data is always current. With
 * lag, a change of policy shows after a scan or the next cycle, and a change of a resource after the lag.
 */
export class Compliance {
  readonly #world: World;
  readonly #ledgers: Readonly<Record<'insights' | 'graph', Ledger>>;
  readonly #scanEnds = new Map<string, number>();
  #awaitsCycle = false;

  constructor(world: World, evaluation: Evaluation) {
    const ledger = (): Ledger => new Ledger((subscription) => evaluateSubscription(world, evaluation, subscription));
    this.#world = world;
    this.#ledgers = { insights: ledger(), graph: ledger() };
    world.watch((change) => this.#notice(change));
  }

  get graphEdition(): number {
    return this.#ledgers.graph.edition;
  }

  /** The states of the resources at and beneath a scope. */
  statesAt(scope: string, reader: 'insights' | 'graph' = 'insights'): PolicyState[] {
    const subscriptions = this.#world.current.subscriptionsOf(scope);
    const states = subscriptions.flatMap((subscription) => this.#ledgers[reader].statesIn(subscription));
    const isNarrower = idKey(subscriptionOf(scope) ?? scope) !== idKey(scope);
    return isNarrower ? states.filter(({ resourceId }) => liesWithin(resourceId, scope)) : states;
  }

  /** Evaluates a scope inside a subscription, which takes time. Gives the token to ask after it with. */
  scan(scope: string, whenDone?: () => void): string {
    const { agenda, options } = this.#world;
    const duration = options.scanDuration ?? this.#world.lagAt(scope);
    const token = derivedGuid('scan', this.#world.stamp());
    this.#scanEnds.set(token, agenda.now() + duration);
    agenda.queue(duration, () => {
      this.evaluated(scope);
      whenDone?.();
    });
    return token;
  }

  /** Milliseconds until a scan ends. Undefined for an unknown token. */
  timeLeftOf(token: string): number | undefined {
    const end = this.#scanEnds.get(token.toLowerCase());
    return end === undefined ? undefined : Math.max(0, end - this.#world.now());
  }

  /** Brings the data of a scope inside a subscription up to date. */
  evaluated(scope: string, graphLag = this.#world.graphLagAt(scope)): void {
    this.#tell(graphLag, (ledger) => ledger.noteEvaluation(scope));
  }

  /** Brings all data up to date. */
  completeCycle(): void {
    this.#awaitsCycle = false;
    this.#tell(0, (ledger) => ledger.noteCycle());
  }

  /** For a change that can alter any verdict. */
  awaitCycle(): void {
    if (this.#awaitsCycle) return;
    const { agenda, options } = this.#world;
    this.#awaitsCycle = true;
    agenda.after(options.complianceDelay ?? (options.lag ? CYCLE : 0), () => this.completeCycle());
  }

  #tell(graphLag: number, note: (ledger: Ledger) => void): void {
    note(this.#ledgers.insights);
    this.#world.agenda.after(graphLag, () => note(this.#ledgers.graph));
  }

  #notice({ id, type, before, after, lag, graphLag }: Made): void {
    const { agenda } = this.#world;
    if (isJudgedType(type)) agenda.after(lag, () => this.evaluated(id, graphLag));
    if (!isPolicyType(type) && type !== TYPES.group) return;
    agenda.after(lag, () => {
      if (type === TYPES.assignment && !(before && after)) this.#tell(0, (ledger) => ledger.forgetAssignment(id));
      this.awaitCycle();
    });
  }
}
