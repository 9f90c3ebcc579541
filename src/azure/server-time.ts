// This machine's clock may be hours out, and whether an exemption has expired is Azure's to say.
import type { Clock } from '../model/clock.js';

/** A `Date` header holds whole seconds. */
const RESOLUTION = 1000;

/** Azure's time, from the `Date` header of its answers. A local clock that agrees with them is finer, and is kept. */
export class ServerTime {
  readonly #clock: Clock;
  #offset = 0;
  /** On the local clock. */
  readonly #connectedAt: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#connectedAt = clock.now();
  }

  now(): number {
    return this.#clock.now() + this.#offset;
  }

  /** Whatever was written since cannot be an earlier run's work. */
  get connectedAt(): number {
    return this.#connectedAt + this.#offset;
  }

  /** `sentAt` is on the local clock. An answer that allows the offset in use changes nothing. */
  observe(date: string | undefined, sentAt: number): void {
    const stated = Date.parse(date ?? '');
    const [least, most] = [stated - this.#clock.now(), stated + RESOLUTION - sentAt];
    if (this.#offset < least - RESOLUTION || this.#offset > most + RESOLUTION) this.#offset = most;
  }
}
