// The executor: runs the steps of one plan, each as soon as it may, and waits out the lag of Azure.

import { setMaxListeners } from 'node:events';
import type { Azure } from '../../azure/client.js';
import type { TenantReader } from '../../azure/reading/reader.js';
import { addTo } from '../../model/collections.js';
import { EdictError } from '../../model/diagnostics.js';
import type { StepEvent, StepOutcome } from '../../model/events.js';
import { isGrant } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import type { Step } from '../../plan/plan.js';
import { attachmentFinder, KnownState, WrongRead } from './known-state.js';
import { patienceFor, pauseAfter } from './lag.js';
import { type Fault, faultOf, Operations, summaryOf } from './operations.js';
import { OtherRuns } from './other-runs.js';

interface RunOptions {
  readonly azure: Azure;
  readonly tenant: TenantReader;
  /** What the steps were planned from. */
  readonly live: Live;
  readonly random: () => number;
  /** Milliseconds for which old protection outlasts the write of what replaces it. */
  readonly settle: number;
  /** No further request is sent once this aborts. Those in flight finish. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: StepEvent) => void;
}

interface RunResult {
  /** One for each step, in the plan's order. */
  readonly outcomes: readonly StepOutcome[];
  /** Objects that were not as they had been read. If there are any, the run stopped early and must be planned again. */
  readonly wrongReads: readonly string[];
  /** Set if it met the writes of another run. */
  readonly conflict?: EdictError;
}

/** Above the length of any chain, so that all that leads to protection goes before all that only tidies up. */
const PROTECTIVE = 1000;

/** Runs each step as soon as its own predecessors have finished. A failure holds back only its descendants. */
export function runSteps(steps: readonly Step[], options: RunOptions): Promise<RunResult> {
  return new Run(steps, options).finish();
}

class Run {
  readonly #steps: readonly Step[];
  readonly #options: RunOptions;
  readonly #known: KnownState;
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
    this.#known = new KnownState(options.azure, options.live);
    this.#otherRuns = new OtherRuns(options.azure, this.#known, steps);
    const attachmentsOn = attachmentFinder(options.tenant, options.live);
    this.#operations = new Operations({
      azure: options.azure,
      known: this.#known,
      otherRuns: this.#otherRuns,
      attachmentsOn,
    });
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
    const { azure, settle } = this.#options;
    if (settle === 0) return;
    const written = step.after.reduce(
      (latest, edge) => Math.max(latest, (edge.settles && this.#finishedAt.get(edge.step)) || 0),
      0,
    );
    const milliseconds = written + settle - azure.clock.now();
    if (written > 0 && milliseconds > 0) await this.#wait(step, 'settle', milliseconds);
  }

  async #persist(step: Step): Promise<Fault | undefined> {
    const { azure, random } = this.#options;
    const { clock } = azure;
    let firstRefused: number | undefined;
    for (;;) {
      try {
        return await this.#operations.attempt(step, { signal: this.#stop.signal, priority: this.#priorities[step.id] });
      } catch (error) {
        firstRefused ??= clock.now();
        const waited = clock.now() - firstRefused;
        if (waited >= (await patienceFor(step, error, this.#known, azure.time.now() - waited))) throw error;
        await this.#wait(step, 'lag', pauseAfter(waited, this.#lagging++, random())).finally(() => this.#lagging--);
      }
    }
  }

  async #wait(step: Step, reason: 'lag' | 'settle', milliseconds: number): Promise<void> {
    this.#options.onEvent?.({ type: 'step-waiting', step: summaryOf(step), reason, milliseconds });
    await this.#options.azure.clock.sleep(milliseconds, this.#stop.signal);
  }

  #conclude(step: Step, status: StepOutcome['status'], fault?: Fault): void {
    const outcome = { status, ...summaryOf(step), ...(fault && { fault }) };
    this.#outcomes.set(step.id, outcome);
    this.#finishedAt.set(step.id, this.#options.azure.clock.now());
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

/** For each step, by `id`: higher goes first. Among equals, the head of the longest chain does. */
function prioritiesOf(steps: readonly Step[]): number[] {
  const priorities = steps.map(ownPriority);
  for (const step of steps.toReversed()) {
    const inherited = (priorities[step.id] ?? 0) + 1;
    for (const edge of step.after) priorities[edge.step] = Math.max(priorities[edge.step] ?? 0, inherited);
  }
  return priorities;
}

function ownPriority(step: Step): number {
  if (step.action === 'delete' || step.action === 'revoke') return 0;
  return step.kind === 'assignment' || step.kind === 'enrollment' || isGrant(step) ? PROTECTIVE : PROTECTIVE / 2;
}
