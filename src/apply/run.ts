import { setMaxListeners } from 'node:events';
import type { Clock } from '../model/clock.js';
import { addTo } from '../model/collections.js';
import { EdictError } from '../model/diagnostics.js';
import type { StepEvent, StepOutcome } from '../model/events.js';
import type { Live } from '../model/live.js';
import type { Step } from '../plan/plan.js';
import { Beliefs } from './beliefs.js';
import { patienceFor, pauseAfter } from './lag.js';
import { Operations, type Surroundings } from './operations.js';
import { OtherRuns } from './other-runs.js';
import { type Fault, faultOf, summaryOf, WrongRead } from './outcomes.js';
import { prioritiesOf } from './priorities.js';

export interface RunOptions extends Omit<Surroundings, 'beliefs' | 'otherRuns'> {
  readonly clock: Clock;
  /** What the steps were planned from. */
  readonly live: Live;
  readonly random: () => number;
  /** Milliseconds for which old protection outlasts the write of what replaces it. */
  readonly settle: number;
  /** No further request is sent once this aborts. Those in flight finish. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: StepEvent) => void;
}

export interface RunResult {
  /** One for each step, in the plan's order. */
  readonly outcomes: readonly StepOutcome[];
  /** Objects that were not as they had been read. If there are any, the run stopped early and must be planned again. */
  readonly wrongReads: readonly string[];
  /** Set if it met the writes of another run. */
  readonly conflict?: EdictError;
}

/** Runs each step as soon as its own predecessors have finished. A failure holds back only its descendants. */
export function runSteps(steps: readonly Step[], options: RunOptions): Promise<RunResult> {
  return new Run(steps, options).finish();
}

class Run {
  readonly #steps: readonly Step[];
  readonly #options: RunOptions;
  readonly #beliefs: Beliefs;
  readonly #otherRuns: OtherRuns;
  readonly #operations: Operations;
  readonly #priorities: readonly number[];
  readonly #stop = new AbortController();
  readonly #outcomes = new Map<number, StepOutcome>();
  readonly #finishedAt = new Map<number, number>();
  readonly #followers = new Map<number, Step[]>();
  readonly #unmet: number[];
  readonly #running: Promise<void>[] = [];
  readonly #wrongReads = new Set<string>();
  readonly #crashes: unknown[] = [];
  #lagging = 0;

  constructor(steps: readonly Step[], options: RunOptions) {
    this.#steps = steps;
    this.#options = options;
    this.#beliefs = new Beliefs(options.azure, options.live);
    this.#otherRuns = new OtherRuns(options.azure, this.#beliefs, steps);
    this.#operations = new Operations({ ...options, beliefs: this.#beliefs, otherRuns: this.#otherRuns });
    this.#priorities = prioritiesOf(steps);
    this.#unmet = steps.map((step) => step.after.length);
    for (const step of steps) for (const edge of step.after) addTo(this.#followers, edge.step, step);
    setMaxListeners(0, this.#stop.signal);
  }

  async finish(): Promise<RunResult> {
    const { signal, onEvent } = this.#options;
    const stop = (): void => this.#stop.abort();
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    onEvent?.({ type: 'steps-planned', count: this.#steps.length });
    this.#launch(this.#steps.filter((step) => step.after.length === 0));
    // The list grows while it is walked.
    for (const running of this.#running) await running;
    signal?.removeEventListener('abort', stop);
    if (this.#crashes.length > 0) throw this.#crashes[0];
    return { outcomes: this.#allOutcomes(), wrongReads: [...this.#wrongReads], conflict: this.#otherRuns.met };
  }

  #launch(steps: readonly Step[]): void {
    const priorityOf = ({ id }: Step): number => this.#priorities[id] ?? 0;
    for (const step of steps.toSorted((a, b) => priorityOf(b) - priorityOf(a))) {
      const running = this.#run(step).catch((error: unknown) => {
        this.#crashes.push(error);
        this.#stop.abort();
      });
      this.#running.push(running);
    }
  }

  async #run(step: Step): Promise<void> {
    const { signal } = this.#stop;
    try {
      signal.throwIfAborted();
      await this.#settle(step);
      this.#options.onEvent?.({ type: 'step-started', step: summaryOf(step) });
      const pointless = await this.#persist(step);
      this.#conclude(step, pointless ? 'skipped' : 'done', pointless);
    } catch (error) {
      if (error instanceof WrongRead) {
        this.#wrongReads.add(error.id);
        this.#stop.abort();
      } else if (error instanceof EdictError) this.#conclude(step, 'failed', faultOf(error, step));
      else if (error !== signal.reason && (error as Error | undefined)?.name !== 'AbortError') throw error;
    }
  }

  async #settle(step: Step): Promise<void> {
    const { clock, settle } = this.#options;
    if (settle === 0) return;
    const written = step.after.reduce(
      (latest, edge) => Math.max(latest, (edge.settles && this.#finishedAt.get(edge.step)) || 0),
      0,
    );
    const milliseconds = written + settle - clock.now();
    if (written > 0 && milliseconds > 0) await this.#wait(step, 'settle', milliseconds);
  }

  async #persist(step: Step): Promise<Fault | undefined> {
    const { azure, clock, random } = this.#options;
    let firstRefused: number | undefined;
    for (;;) {
      try {
        return await this.#operations.attempt(step, { signal: this.#stop.signal, priority: this.#priorities[step.id] });
      } catch (error) {
        firstRefused ??= clock.now();
        const waited = clock.now() - firstRefused;
        if (waited >= (await patienceFor(step, error, this.#beliefs, azure.time.now() - waited))) throw error;
        await this.#wait(step, 'lag', pauseAfter(waited, this.#lagging++, random())).finally(() => this.#lagging--);
      }
    }
  }

  async #wait(step: Step, reason: 'lag' | 'settle', milliseconds: number): Promise<void> {
    this.#options.onEvent?.({ type: 'step-waiting', step: summaryOf(step), reason, milliseconds });
    await this.#options.clock.sleep(milliseconds, this.#stop.signal);
  }

  #conclude(step: Step, status: StepOutcome['status'], fault?: Fault): void {
    const outcome = { ...summaryOf(step), status, ...(fault && { fault }) };
    this.#outcomes.set(step.id, outcome);
    this.#finishedAt.set(step.id, this.#options.clock.now());
    this.#options.onEvent?.({ type: 'step-finished', outcome });
    if (status === 'failed') return;
    this.#launch((this.#followers.get(step.id) ?? []).filter(({ id }) => --(this.#unmet[id] as number) === 0));
  }

  #allOutcomes(): StepOutcome[] {
    const outcomes: StepOutcome[] = [];
    for (const step of this.#steps) {
      const isBlocked = step.after.some((edge) => ['failed', 'blocked'].includes(outcomes[edge.step]?.status ?? ''));
      outcomes.push(this.#outcomes.get(step.id) ?? { ...summaryOf(step), status: isBlocked ? 'blocked' : 'cancelled' });
    }
    return outcomes;
  }
}
