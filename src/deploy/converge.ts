// From a planner to a changed tenant, in rounds: plan, review, run. If an answer shows that a read was wrong, the round
// ends and another is planned. A later round is held to what was reviewed, and is confirmed again if it goes further.

import { isLoopback } from '../azure/clouds.js';
import type { HazardKind } from '../model/answers.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError, subjectOf } from '../model/diagnostics.js';
import type { EdictEvent, StepOutcome } from '../model/events.js';
import { roleName } from '../model/roles.js';
import { claimOf } from '../model/stamp.js';
import type { Plan } from '../plan/plan.js';
import { runSteps } from './executor/run.js';
import type { Planner, Planning } from './planning.js';
import { additionsTo, type DoubtOptions, expectationsOf, reviewDoubts, reviewHazards, staleError } from './review.js';
import type { Connection } from './session.js';

interface ConvergeOptions extends DoubtOptions {
  readonly allow?: readonly HazardKind[];
  readonly strict?: boolean;
  readonly settle?: number;
  readonly random?: () => number;
  readonly onEvent?: (event: EdictEvent) => void;
  /** Asked before the first write, and again for a later plan that goes beyond the one that it agreed to. */
  readonly confirm?: (planning: Planning) => Promise<boolean>;
  /** Someone has seen the plan, or will through `confirm`. That answers the hazard `weaken`. */
  readonly isReviewed: boolean;
}

/** Nothing is written when a run is `refused` or `declined`. */
export type RunStatus = 'applied' | 'refused' | 'declined' | 'failed' | 'interrupted';

const MAX_ROUNDS = 8;
const PAUSE_BETWEEN_ROUNDS = 1000;
/** Microsoft gives about five minutes for a new assignment to take effect. */
const SETTLE_ON_AZURE = 5 * 60_000;

/** One `apply` or `destroy`. Its fields say how far it came, even if `run` throws. */
export class Convergence {
  status: RunStatus = 'refused';
  /** The first planning, or a later one that was refused or declined. */
  shown: Planning | undefined;
  /** Each plan that ran. */
  readonly plans: Plan[] = [];
  outcomes: StepOutcome[] = [];
  readonly #planner: Planner;
  readonly #diagnostics: Diagnostics;
  readonly #options: ConvergeOptions;

  constructor(planner: Planner, diagnostics: Diagnostics, options: ConvergeOptions) {
    this.#planner = planner;
    this.#diagnostics = diagnostics;
    this.#options = options;
  }

  async run(): Promise<void> {
    const planning = await this.#review([]);
    const { plan } = planning;
    this.shown = planning;
    if (plan === undefined || this.#diagnostics.fails(this.#options)) return;
    this.status = 'declined';
    if (plan.changes.length > 0 && !(await this.#confirm(planning))) return;
    this.status = 'failed';
    await this.#converge(planning, plan, planning);
    await this.#awaitLists(planning);
  }

  async #review(suspects: readonly string[]): Promise<Planning> {
    const { allow = [], isReviewed } = this.#options;
    const planning = await reviewDoubts(await this.#planner(suspects), this.#diagnostics, this.#options);
    if (planning.plan) reviewHazards(planning.plan, isReviewed ? [...allow, 'weaken'] : allow, this.#diagnostics);
    return planning;
  }

  async #confirm(planning: Planning): Promise<boolean> {
    const { confirm } = this.#options;
    return confirm === undefined || confirm(planning);
  }

  /** Runs a plan, and any later rounds. `confirmed` is the planning that was last agreed to. */
  async #converge(planning: Planning, plan: Plan, confirmed: Planning): Promise<void> {
    const wrongReads = await this.#runRound(planning, plan);
    if (wrongReads.length === 0) return;
    const round = this.plans.length;
    if (round === MAX_ROUNDS) throw keepsChanging(wrongReads);
    const message = `${wrongReads[0]} is not as it was read, so the run is planned again.`;
    this.#options.onEvent?.({ type: 'progress', message });
    const { azure, signal } = planning.session;
    await azure.clock.sleep(PAUSE_BETWEEN_ROUNDS * 2 ** (round - 1), signal);

    const next = await this.#review(wrongReads);
    if (next.plan === undefined) return;
    const mayAsk = this.#options.confirm !== undefined && !this.#diagnostics.fails();
    const additions = mayAsk ? additionsTo(expectationsOf(confirmed), next) : [];
    if (additions.length > 0 && !(await this.#confirm(next))) this.#diagnostics.add(additions.map(staleError));
    if (this.#diagnostics.fails()) this.shown = next;
    else await this.#converge(next, next.plan, additions.length > 0 ? next : confirmed);
  }

  /** Gives the objects that were not as they had been read, if the run must plan again. */
  async #runRound({ session, live }: Planning, plan: Plan): Promise<readonly string[]> {
    const { azure, signal, tenant } = session;
    const { random = Math.random, onEvent } = this.#options;
    const settle = settleFor(session, this.#options);
    this.plans.push(plan);
    const run = await runSteps(plan.steps, { azure, tenant, signal, live, random, settle, onEvent });
    this.outcomes = [...this.outcomes.filter(({ status }) => status === 'done'), ...run.outcomes];
    if (run.wrongReads.length > 0 && !run.conflict && !signal.aborted) return run.wrongReads;

    this.#diagnostics.add(this.outcomes.flatMap(diagnosticOf));
    if (run.conflict) throw run.conflict;
    if (run.outcomes.every(({ status }) => status === 'done' || status === 'skipped')) this.status = 'applied';
    else signal.throwIfAborted();
    return [];
  }

  /** A first deployment has no earlier files to be reverted to, and so does not wait. */
  async #awaitLists({ session, desired, live, plan }: Planning): Promise<void> {
    const isFirst = ![...live.objects.values()].some((object) => claimOf(object, desired.ownership) === 'ours');
    if (this.status !== 'applied' || isFirst || plan?.changes.length === 0) return;
    const message = 'Waiting until Azure lists the changes, so that the next run sees them.';
    const isListed = await session.tenant
      .untilWritesShow(() => this.#options.onEvent?.({ type: 'progress', message }))
      .catch((error: unknown) => (session.signal.aborted ? false : Promise.reject(error)));
    if (isListed) return;
    const warning =
      'The changes are made, but Azure does not list them all yet, so a run on another machine may miss them.';
    this.#diagnostics.warn(undefined, 'not-yet-listed', warning, 'If you revert them soon, plan again a little later.');
  }
}

/** In milliseconds. An emulator enforces at once, or after a lag of its own. */
export function settleFor({ azure }: Connection, { settle }: Pick<ConvergeOptions, 'settle'>): number {
  return settle ?? (isLoopback(new URL(azure.origin)) ? 0 : SETTLE_ON_AZURE);
}

function diagnosticOf({ status, fault, action, kind, id, scope, role = '' }: StepOutcome): Diagnostic[] {
  if (fault === undefined || fault.code === 'concurrent-run') return [];
  const what = kind === 'grant' ? `${roleName(role)} at ${scope} for ${id}` : id;
  const cause = `${fault.code}: ${fault.message}${fault.requestId ? ` (request ID ${fault.requestId})` : ''}`;
  const subject = subjectOf(id);
  if (status !== 'failed') {
    return [{ severity: 'warning', code: 'step-skipped', message: `Did not ${action} ${what}: ${cause}`, subject }];
  }
  const message = `Could not ${action} ${what}: ${cause}`;
  return [{ severity: 'error', code: 'step-failed', message, remedy: fault.remedy, subject }];
}

function keepsChanging(ids: readonly string[]): EdictError {
  return new EdictError('keeps-changing', `${ids.join(', ')} kept turning out other than it was read.`, {
    remedy: 'Make sure that nobody else is changing it, wait a few minutes, and apply again.',
  });
}
