import type { AzureError } from './errors.js';
import type { HttpResponse } from './http.js';

const FIRST_BACKOFF = 400;
const LONGEST_BACKOFF = 30_000;
const LONGEST_RETRY_AFTER = 3_600_000;

/** The failures of one request so far. Throttling is counted apart, since it is routine in a large run. */
export class Retries {
  readonly #random: () => number;
  readonly #failures = { throttled: 0, other: 0 };

  constructor(random: () => number) {
    this.#random = random;
  }

  /** Milliseconds to wait before the next attempt; undefined if there should be none. */
  after(error: AzureError, response: HttpResponse | undefined, now: number): number | undefined {
    const failures = ++this.#failures[error.status === 429 ? 'throttled' : 'other'];
    if (failures >= attemptsFor(error)) return undefined;
    const backoff = Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1));
    return retryAfter(response, now) ?? Math.round((backoff * (1 + this.#random())) / 2);
  }
}

function attemptsFor({ status, code }: AzureError): number {
  if (status === 429) return 30;
  if (code === 'Unreachable') return 4;
  if (code === 'TlsFailed' || status === 501 || status === 505) return 1;
  return status === 0 || status === 408 || status >= 500 ? 7 : 1;
}

function retryAfter(response: HttpResponse | undefined, now: number): number | undefined {
  const text = response?.headers['retry-after'];
  if (!text) return undefined;
  const milliseconds = /^[\d.]+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now;
  return milliseconds > 0 ? Math.min(milliseconds, LONGEST_RETRY_AFTER) : undefined;
}
