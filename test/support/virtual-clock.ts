import { setImmediate as nextTurn } from 'node:timers/promises';

const TURNS_UNTIL_IDLE = 3;

/** A clock that jumps to its next timer whenever the program has had nothing else to do for a few turns. */
export class VirtualClock {
  #now;
  #timers = [];
  #running = false;

  constructor(start = Date.parse('2027-01-01T00:00:00Z')) {
    this.#now = start;
  }

  now() {
    return this.#now;
  }

  sleep(milliseconds, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        this.#timers = this.#timers.filter((other) => other !== timer);
        reject(signal.reason);
      };
      const fire = () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      };
      const timer = { due: this.#now + Math.max(0, milliseconds), fire };
      signal?.addEventListener('abort', abort, { once: true });
      this.#timers.splice(this.#timers.findLastIndex((other) => other.due <= timer.due) + 1, 0, timer);
      if (!this.#running) void this.#run();
    });
  }

  /** Lets time pass between runs. */
  advance(milliseconds) {
    this.#now += milliseconds;
  }

  async #run() {
    this.#running = true;
    while (this.#timers.length > 0) {
      for (let turn = 0; turn < TURNS_UNTIL_IDLE; turn++) await nextTurn();
      this.#now = Math.max(this.#now, this.#timers[0]?.due ?? 0);
      while (this.#timers[0]?.due <= this.#now) this.#timers.shift().fire();
    }
    this.#running = false;
  }
}
