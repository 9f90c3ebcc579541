import type { Clock } from '../../model/clock.js';

/**
 * What Azure does in the background. There are no timers: jobs that have fallen due run, in order and each at its own
 * time, before anyone looks.
 */
export class JobQueue {
  readonly #clock: Clock;
  readonly #jobs: { readonly due: number; readonly run: () => void }[] = [];
  /** How many at the front have run. Taking them off one by one would cost time in proportion to the rest. */
  #done = 0;
  #jobTime: number | undefined;
  #busy = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#jobTime ?? this.#clock.now();
  }

  /** Even without a delay, the job waits for the work in hand. */
  queue(delay: number, run: () => void): void {
    const due = this.now() + delay;
    let [low, high] = [this.#done, this.#jobs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#jobs[middle]?.due ?? 0) <= due) low = middle + 1;
      else high = middle;
    }
    this.#jobs.splice(low, 0, { due, run });
  }

  /** Without a delay, the job runs at once. */
  after(delay: number, run: () => void): void {
    if (delay > 0) this.queue(delay, run);
    else run();
  }

  /** Runs the jobs that are due, then the work, and then the jobs that the work has made due. */
  upToDate<T>(work: () => T): T {
    if (this.#busy) return work();
    this.#busy = true;
    try {
      this.#runDue();
      const result = work();
      this.#runDue();
      return result;
    } finally {
      this.#busy = false;
      this.#jobTime = undefined;
    }
  }

  #runDue(): void {
    for (let job = this.#jobs[this.#done]; job && job.due <= this.#clock.now(); job = this.#jobs[this.#done]) {
      this.#done++;
      this.#jobTime = job.due;
      job.run();
    }
    if (this.#done * 2 >= this.#jobs.length) this.#done -= this.#jobs.splice(0, this.#done).length;
    this.#jobTime = undefined;
  }
}
