import { subscriptionOf } from '../../model/ids.js';
import type { HttpResponse } from '../http.js';
import { type Allowance, QuotaWindow, TokenBucket } from './allowance.js';

/** What Azure charges a request to. */
export interface Charge {
  /** A subscription's scope in lower case, or `tenant`. */
  readonly holder: string;
  readonly operation: 'reads' | 'writes' | 'deletes' | 'queries' | 'policy insights';
}

export function chargeOf(method: string, path: string): Charge {
  const holder = subscriptionOf(path)?.toLowerCase() ?? 'tenant';
  if (/^\/providers\/Microsoft\.ResourceGraph\//i.test(path)) return { holder, operation: 'queries' };
  if (/\/providers\/Microsoft\.PolicyInsights\//i.test(path)) return { holder, operation: 'policy insights' };
  if (method === 'DELETE') return { holder, operation: 'deletes' };
  return { holder, operation: method === 'PUT' || method === 'PATCH' ? 'writes' : 'reads' };
}

const FIRST_BURST = 4;
const SUCCESSES_PER_WORKER = 8;

/** Decides when the next request of one charge may go. */
export class Bucket {
  readonly #allowance: Allowance;
  #inFlight = 0;
  #started = 0;
  #newestAnswered = 0;
  #pausedUntil = 0;
  #acceptedSinceRefusal = 0;
  /** How many were accepted before the last 429. Undefined until there has been one. */
  #lastRun: number | undefined;

  constructor({ operation }: Charge) {
    const size = operation === 'reads' ? { capacity: 250, perSecond: 25 } : { capacity: 200, perSecond: 10 };
    this.#allowance = operation === 'queries' ? new QuotaWindow() : new TokenBucket(size);
  }

  /** Milliseconds to wait; infinite if only an answer can end the wait. `limited`: the endpoint has reported limits. */
  delay(now: number, limited: boolean): number {
    if (now < this.#pausedUntil) return this.#pausedUntil - now;
    if (this.#inFlight >= this.#workers(limited)) return Number.POSITIVE_INFINITY;
    return limited ? this.#allowance.delay(now) : 0;
  }

  /** Returns the number to give to `finish`. */
  start(): number {
    this.#inFlight++;
    this.#allowance.spend();
    return ++this.#started;
  }

  finish(number: number, response: HttpResponse | undefined, now: number): void {
    this.#inFlight--;
    if (response === undefined) return;
    if (response.status !== 429 && now >= this.#pausedUntil) this.#acceptedSinceRefusal++;
    if (number < this.#newestAnswered) return;
    this.#newestAnswered = number;
    this.#allowance.observe(response.headers, this.#inFlight, now);
  }

  /** Holds every request back after a 429. */
  pause(milliseconds: number, now: number): void {
    if (now >= this.#pausedUntil) {
      this.#lastRun = this.#acceptedSinceRefusal;
      this.#acceptedSinceRefusal = 0;
    }
    this.#pausedUntil = Math.max(this.#pausedUntil, now + milliseconds);
  }

  /** A limit that no header announces costs a 429 for each request in flight, so few go at once where one is likely. */
  #workers(limited: boolean): number {
    const accepted = this.#acceptedSinceRefusal;
    if (this.#lastRun === undefined)
      return limited && this.#newestAnswered === 0 ? FIRST_BURST : Number.POSITIVE_INFINITY;
    const regained = 2 + Math.floor(accepted / SUCCESSES_PER_WORKER);
    return accepted > this.#lastRun ? regained : Math.min(regained, Math.max(1, this.#lastRun - accepted));
  }
}
