// Azure charges each request to a bucket. An allowance estimates how many more a bucket would accept now, and is
// corrected by the headers of each answer.
// https://learn.microsoft.com/azure/azure-resource-manager/management/request-limits-and-throttling

import { subscriptionOf } from '../../model/ids.js';
import type { HttpResponse } from '../http.js';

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

const FIRST_BURST = 8;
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

interface Allowance {
  /** Milliseconds until one more request would be accepted. */
  delay(now: number): number;
  spend(): void;
  /** Takes the newest answer. `unanswered` requests may not be counted in it yet. */
  observe(headers: HttpResponse['headers'], unanswered: number, now: number): void;
}

interface BucketSize {
  readonly capacity: number;
  readonly perSecond: number;
}

/** The smallest of the counts that Azure reports, if it reports any. */
export function remainingIn(headers: HttpResponse['headers']): number | undefined {
  const counts = Object.keys(headers)
    .filter((name) => name.startsWith('x-ms-ratelimit-remaining-'))
    .map((name) => Number(headers[name]))
    .filter(Number.isFinite);
  return counts.length === 0 ? undefined : Math.min(...counts);
}

const MAX_RESERVE = 2;
const MAX_GUESS = 15_000;
/** So many tokens at the documented rate show that the rate is no longer a guess. */
const CONVINCING_TOKENS = 50;

/** Resource Manager's token bucket. Its documented size is only the first guess: real ones are larger or smaller. */
class TokenBucket implements Allowance {
  readonly #documented: BucketSize;
  #capacity: number | undefined;
  #perMillisecond: number;
  /** The tokens at `#at`, less those spent since. */
  #tokens: number;
  #at: number | undefined;
  #spent = 0;
  /** A reading taken while the bucket was low, from which its refill is measured. */
  #anchor: { readonly at: number; readonly supplied: number } | undefined;
  #isAsDocumented = false;

  constructor(documented: BucketSize) {
    this.#documented = documented;
    this.#perMillisecond = documented.perSecond / 1000;
    this.#tokens = documented.capacity;
  }

  /** Kept back, so that a wrong guess shows in the headers before it causes a 429. */
  get #reserve(): number {
    return Math.min(MAX_RESERVE, Math.floor((this.#capacity ?? this.#documented.capacity) / 3));
  }

  delay(now: number): number {
    this.#at ??= now;
    const elapsed = now - this.#at;
    const capacity = this.#capacity ?? this.#documented.capacity;
    if (this.#tokens + elapsed * this.#perMillisecond > capacity) {
      this.#tokens = capacity;
      this.#at = now;
      return 0;
    }
    const kept = this.#isAsDocumented ? 0 : this.#reserve;
    const untilRefilled = Math.ceil((kept + 1 - this.#tokens) / this.#perMillisecond);
    return Math.max(0, untilRefilled - elapsed);
  }

  spend(): void {
    this.#tokens--;
    this.#spent++;
  }

  observe(headers: HttpResponse['headers'], unanswered: number, now: number): void {
    const remaining = remainingIn(headers);
    if (remaining === undefined) return;
    this.#capacity = Math.max(this.#capacity ?? 0, remaining + 1);
    this.#tokens = remaining - unanswered;
    this.#at = now;
    this.#measureRefill(remaining, this.#spent + this.#tokens, now);
  }

  /** A faster refill needs no measuring: it shows as tokens to spare. */
  #measureRefill(remaining: number, supplied: number, now: number): void {
    // A full bucket overflows, which would look like a slow refill.
    if (remaining > Math.max(2 * this.#reserve, 1) || remaining + 1 === this.#capacity) {
      if (this.#anchor) this.#perMillisecond = Math.min(this.#documented.perSecond / 1000, 2 * this.#perMillisecond);
      this.#anchor = undefined;
      this.#isAsDocumented = false;
      return;
    }
    this.#anchor ??= { at: now, supplied };
    // The headers round down, so up to one more token may have come.
    const come = Math.max(0, supplied - this.#anchor.supplied) + 1;
    const atMost = come / (now - this.#anchor.at);
    this.#isAsDocumented = come > CONVINCING_TOKENS && atMost >= this.#documented.perSecond / 1000;
    const slowest = (this.#reserve + 1) / MAX_GUESS;
    this.#perMillisecond = Math.min(this.#documented.perSecond / 1000, Math.max(slowest, atMost));
  }
}

/** Resource Graph's quota, which is restored all at once. */
class QuotaWindow implements Allowance {
  #size = 1;
  #left = Number.POSITIVE_INFINITY;
  #resetsAt = 0;
  #length = 0;

  delay(now: number): number {
    if (this.#length > 0 && now >= this.#resetsAt) {
      this.#left = this.#size;
      this.#resetsAt = now + this.#length;
    }
    return this.#left >= 1 ? 0 : this.#resetsAt - now;
  }

  spend(): void {
    this.#left--;
  }

  observe(headers: HttpResponse['headers'], unanswered: number, now: number): void {
    const remaining = Number(headers['x-ms-user-quota-remaining']);
    const [, hours, minutes, seconds] = /^(\d+):(\d+):(\d+)/.exec(headers['x-ms-user-quota-resets-after'] ?? '') ?? [];
    const resetsAfter = Math.max(1, (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    if (Number.isNaN(remaining + resetsAfter)) return;
    this.#size = Math.max(this.#size, remaining + 1);
    this.#length = Math.max(this.#length, resetsAfter);
    this.#left = remaining - unanswered;
    this.#resetsAt = now + resetsAfter;
  }
}
