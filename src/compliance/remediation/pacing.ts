// How a run waits. Every wait is a series of questions to Azure, further apart the longer it has lasted.
import type { Clock } from '../../model/clock.js';
import { EdictError } from '../../model/diagnostics.js';
import type { ComplianceSession } from '../session.js';

const MINUTE = 60_000;
/** By when Azure has carried a new assignment, an edited rule or a grant everywhere. */
const PROPAGATION = 30 * MINUTE;
const GRACE = { least: 5000, most: 10 * MINUTE };

/** For asking how something stands, and for asking that it be done again, which costs more. */
const INTERVALS = {
  poll: { first: 200, share: 1 / 5, longest: MINUTE / 2 },
  redo: { first: 500, share: 1 / 2, longest: 2 * MINUTE },
};

export interface Wait {
  /** Milliseconds since it began. */
  elapsed(): number;
  /** `asked` is what Azure's `Retry-After` said, in milliseconds. */
  pause(asked?: number): Promise<void>;
}

export class Pacing {
  readonly #clock: Clock;
  readonly #time: ComplianceSession['azure']['time'];
  readonly #signal: AbortSignal;
  readonly #deadline: number;
  #longestScan = 0;

  constructor({ azure, signal }: ComplianceSession, timeout: number) {
    this.#clock = azure.clock;
    this.#time = azure.time;
    this.#signal = signal;
    this.#deadline = azure.clock.now() + timeout;
  }

  /** How long to allow for a delay that no answer accounts for. A tenant that scans slowly is slow in all else. */
  get grace(): number {
    return Math.min(GRACE.most, Math.max(GRACE.least, 2 * this.#longestScan));
  }

  noteScan(milliseconds: number): void {
    this.#longestScan = Math.max(this.#longestScan, milliseconds);
  }

  /** Whether a change made at this time, by Azure's clock, may not have reached every part of Azure. */
  isRecent(time: number): boolean {
    return this.#time.now() - time < PROPAGATION;
  }

  begin(purpose: keyof typeof INTERVALS): Wait {
    const { first, share, longest } = INTERVALS[purpose];
    const began = this.#clock.now();
    const elapsed = (): number => this.#clock.now() - began;
    const pause = async (asked = 0): Promise<void> => {
      const left = this.#deadline - this.#clock.now();
      if (left <= 0) {
        const remedy =
          'Tasks that have started run on. Run `edict remediate` again to follow them, or raise --timeout.';
        throw new EdictError('remediation-timeout', 'Remediation did not finish in the time allowed.', { remedy });
      }
      const own = Math.min(longest, Math.max(first, Math.round(elapsed() * share)));
      await this.#clock.sleep(Math.min(left, Math.max(asked, own)), this.#signal);
    };
    return { elapsed, pause };
  }
}

/** As `Promise.all`, but a failure is thrown only once the rest have ended, so that none outlives the run. */
export async function allEnded<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
