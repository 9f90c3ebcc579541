// The way of every request to Resource Manager: paced, signed, and sent again after a passing fault.

import type { Clock } from '../model/clock.js';
import type { RequestEvent } from '../model/events.js';
import type { Json } from '../model/json.js';
import { isLoopback } from './clouds.js';
import { AzureError, refusalOf, unusableAnswer } from './errors.js';
import { createHttp, type Http, type HttpOptions, type HttpRequest, type HttpResponse } from './http.js';
import { type Charge, chargeOf } from './pacing/bucket.js';
import { type QueuedRequest, Scheduler } from './pacing/scheduler.js';
import { PLACEHOLDER_TOKEN, type SignIn } from './sign-in.js';

export interface ChannelOptions extends HttpOptions {
  readonly clock: Clock;
  readonly random: () => number;
  readonly onEvent?: (event: RequestEvent) => void;
}

export interface CallOptions {
  /** Abandons a request that is queued or backing off. One in flight is left to finish. */
  readonly signal?: AbortSignal;
  /** Higher goes first. The default is 0. */
  readonly priority?: number;
  /** Runs just before each attempt leaves. */
  readonly onSend?: () => void;
}

export interface Call extends CallOptions {
  readonly method: HttpRequest['method'];
  readonly url: URL;
  readonly headers?: HttpRequest['headers'];
  readonly body?: Json;
  /** Milliseconds, for an answer that is known to be slow. A request that has one is not sent again once that runs out. */
  readonly timeout?: number;
}

export interface AzureResponse {
  readonly status: number;
  readonly headers: HttpResponse['headers'];
  readonly body: Json | undefined;
}

type Attempt =
  | { readonly answer: AzureResponse }
  | { readonly error: AzureError; readonly response?: HttpResponse; readonly wait?: number };

const MAX_REDIRECTS = 5;

export class Channel {
  readonly time: ServerTime;
  /** Each write waits for it just before it leaves. */
  gate: (() => Promise<void>) | undefined;
  readonly #origin: string;
  readonly #token: () => Promise<string> | string;
  readonly #options: ChannelOptions;
  readonly #http: Http;
  readonly #scheduler: Scheduler;
  #calls = 0;

  constructor(origin: string, signIn: SignIn, options: ChannelOptions) {
    const url = new URL(origin);
    this.time = new ServerTime(options.clock);
    this.#origin = origin;
    this.#token = isLoopback(url) ? () => PLACEHOLDER_TOKEN : () => signIn.token(origin);
    this.#options = options;
    this.#http = createHttp(url, options);
    this.#scheduler = new Scheduler(options.clock, (bucket, milliseconds) =>
      options.onEvent?.({ type: 'wait', reason: `rate limit on ${bucket}`, milliseconds }),
    );
  }

  /** Resolves with a 2xx answer. Any other ends as an `AzureError`. */
  async send(call: Call, redirects = 0): Promise<AzureResponse> {
    if (call.url.origin !== this.#origin || call.url.username !== '') {
      const message = `A link points to ${call.url.origin}, away from ${this.#origin}, and was not followed.`;
      throw new AzureError({ status: 0, code: 'ForeignLink', message });
    }
    const { clock, random, onEvent } = this.#options;
    const charge = chargeOf(call.method, call.url.pathname);
    const queued = { charge, priority: call.priority ?? 0, order: this.#calls++, signal: call.signal };
    const retries = new Retries(random);
    for (;;) {
      const attempt = await this.#attempt(call, queued, retries);
      if ('answer' in attempt) return attempt.answer;
      const { error, response, wait } = attempt;
      const target = redirects < MAX_REDIRECTS ? redirectTarget(call, response) : undefined;
      if (target) return this.send({ ...call, url: target }, redirects + 1);
      if (wait === undefined || (call.timeout !== undefined && error.timedOut)) throw error;
      if (error.status === 429) continue;
      onEvent?.({ type: 'wait', reason: `retry after ${error.code}`, milliseconds: wait });
      await clock.sleep(wait, call.signal);
    }
  }

  async #attempt(call: Call, queued: QueuedRequest, retries: Retries): Promise<Attempt> {
    const finish = await this.#scheduler.admit(queued);
    let response: HttpResponse | undefined;
    try {
      response = await this.#exchange(call);
      return { answer: answerOf(response) };
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      const wait = retries.after(error, response, this.#options.clock.now());
      // Before the place is given back, or the next in the queue would run into the same limit.
      if (error.status === 429 && wait !== undefined) this.#pause(queued.charge, error, wait);
      return { error, response, wait };
    } finally {
      finish(response);
    }
  }

  async #exchange({ method, url, headers, body, signal, onSend, timeout }: Call): Promise<HttpResponse> {
    const { clock, onEvent } = this.#options;
    const authorization = `Bearer ${await this.#token()}`;
    if (this.gate && (method === 'PUT' || method === 'DELETE')) await this.gate();
    signal?.throwIfAborted();
    onSend?.();
    const started = clock.now();
    let response: HttpResponse | undefined;
    try {
      response = await this.#http({
        method,
        url,
        headers: { ...(body === undefined ? {} : { 'content-type': 'application/json' }), ...headers, authorization },
        body: JSON.stringify(body),
        timeout,
      });
      // Only Azure's own answers have a request ID. A proxy's clock counts for nothing.
      if (response.headers['x-ms-request-id']) this.time.observe(response.headers.date, started);
      return response;
    } finally {
      onEvent?.({
        type: 'request',
        method,
        path: url.pathname + url.search,
        status: response?.status ?? 0,
        milliseconds: clock.now() - started,
        requestId: response?.headers['x-ms-request-id'],
      });
    }
  }

  /** A resource provider's own limit counts every operation together (Azure/alzlib#168). */
  #pause(charge: Charge, error: AzureError, milliseconds: number): void {
    this.#scheduler.pause(charge, milliseconds);
    if (error.code !== 'ResourceRequestsThrottled') return;
    for (const operation of ['reads', 'writes', 'deletes'] as const) {
      this.#scheduler.pause({ ...charge, operation }, milliseconds);
    }
  }
}

function answerOf({ status, headers, text }: HttpResponse): AzureResponse {
  const body = parsed(text);
  if (status < 200 || status >= 300) throw refusalOf(status, body, headers['x-ms-request-id']);
  if (body === undefined && text.trim() !== '') throw unusableAnswer('The endpoint gave an answer that is not JSON.');
  return { status, headers, body };
}

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text.trimStart());
  } catch {
    return undefined;
  }
}

function redirectTarget({ method, url }: Call, response: HttpResponse | undefined): URL | undefined {
  const location = response?.headers.location;
  const followed = method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  if (!location || !followed.includes(response.status) || !URL.canParse(location, url.href)) return undefined;
  return new URL(location, url);
}

const FIRST_BACKOFF = 400;
const MAX_BACKOFF = 30_000;
const MAX_RETRY_AFTER = 3_600_000;

/** The failures of one request so far. Throttling is counted apart, since it is routine in a large run. */
class Retries {
  readonly #random: () => number;
  readonly #failures = { throttled: 0, other: 0 };

  constructor(random: () => number) {
    this.#random = random;
  }

  /** Milliseconds to wait before the next attempt; undefined if there should be none. */
  after(error: AzureError, response: HttpResponse | undefined, now: number): number | undefined {
    const failures = ++this.#failures[error.status === 429 ? 'throttled' : 'other'];
    if (failures >= attemptsFor(error)) return undefined;
    const backoff = Math.min(MAX_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1));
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
  return milliseconds > 0 ? Math.min(milliseconds, MAX_RETRY_AFTER) : undefined;
}

/** A `Date` header holds whole seconds. */
const RESOLUTION = 1000;

/**
 * Azure's time, from the `Date` header of its answers, as this machine's clock may be hours out. A local clock that
 * agrees with them is finer, and is kept.
 */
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
