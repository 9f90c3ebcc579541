// Each bucket has its own queue, so that a throttled one holds up nothing else. The heads of the queues compete, by
// priority, for a fixed number of places in flight.
import { setMaxListeners } from 'node:events';
import TinyQueue from 'tinyqueue';
import type { Clock } from '../../model/clock.js';
import { memoize } from '../../model/collections.js';
import type { HttpResponse } from '../http.js';
import { Bucket, type Charge, remainingIn } from './bucket.js';

const MAX_IN_FLIGHT = 64;

export interface QueuedRequest {
  readonly charge: Charge;
  readonly priority: number;
  /** Breaks ties, lowest first. A retry keeps its number, and so its place. */
  readonly order: number;
  readonly signal?: AbortSignal;
}

/** Gives the place back, with the answer if there was one. */
type Finish = (response?: HttpResponse) => void;

interface Ticket extends QueuedRequest {
  readonly lane: Lane;
  readonly admit: (finish: Finish) => void;
  readonly reject: (reason: unknown) => void;
  competing: boolean;
}

interface Lane {
  readonly name: string;
  readonly bucket: Bucket;
  queue: TinyQueue<Ticket>;
  alarm?: { readonly at: number; readonly cancel: AbortController };
}

const byRank = (a: Ticket, b: Ticket): number => b.priority - a.priority || a.order - b.order;

export class Scheduler {
  readonly #clock: Clock;
  readonly #onWait: (bucket: string, milliseconds: number) => void;
  readonly #lanes = new Map<string, Lane>();
  readonly #heads = new TinyQueue<Ticket>([], byRank);
  readonly #watched = new WeakSet<AbortSignal>();
  #inFlight = 0;
  #limited = false;
  #dispatchDue = false;

  constructor(clock: Clock, onWait: (bucket: string, milliseconds: number) => void) {
    this.#clock = clock;
    this.#onWait = onWait;
  }

  /** Resolves when the request may be sent. Rejects with the signal's reason if that aborts first. */
  admit(request: QueuedRequest): Promise<Finish> {
    return new Promise((admit, reject) => {
      request.signal?.throwIfAborted();
      if (request.signal) this.#watch(request.signal);
      const lane = this.#lane(request.charge);
      lane.queue.push({ lane, admit, reject, competing: false, ...request });
      this.#offer(lane);
    });
  }

  pause(charge: Charge, milliseconds: number): void {
    this.#lane(charge).bucket.pause(milliseconds, this.#clock.now());
  }

  #lane(charge: Charge): Lane {
    const name = `${charge.holder} ${charge.operation}`;
    return memoize(this.#lanes, name, () => ({ name, bucket: new Bucket(charge), queue: new TinyQueue([], byRank) }));
  }

  /** One listener serves all of a signal's requests, of which there may be tens of thousands. */
  #watch(signal: AbortSignal): void {
    if (this.#watched.has(signal)) return;
    this.#watched.add(signal);
    setMaxListeners(0, signal);
    const abandon = () => {
      for (const lane of this.#lanes.values()) {
        const queued = lane.queue.data;
        lane.queue = new TinyQueue(
          queued.filter((ticket) => ticket.signal !== signal),
          byRank,
        );
        for (const ticket of queued) if (ticket.signal === signal) ticket.reject(signal.reason);
        this.#offer(lane);
      }
    };
    signal.addEventListener('abort', abandon, { once: true });
  }

  #offer(lane: Lane): void {
    const head = lane.queue.peek();
    if (head === undefined) this.#cancelAlarm(lane);
    else if (!head.competing) {
      head.competing = true;
      this.#heads.push(head);
    }
    if (this.#dispatchDue) return;
    // Deferred, so that requests handed over together are ranked together.
    this.#dispatchDue = true;
    queueMicrotask(() => this.#dispatch());
  }

  #dispatch(): void {
    while (this.#inFlight < MAX_IN_FLIGHT) {
      const ticket = this.#heads.pop();
      if (ticket === undefined) break;
      ticket.competing = false;
      const { lane } = ticket;
      if (ticket !== lane.queue.peek()) continue;
      const delay = lane.bucket.delay(this.#clock.now(), this.#limited);
      if (delay === 0) this.#start(ticket);
      else if (Number.isFinite(delay)) this.#setAlarm(lane, delay);
    }
    this.#dispatchDue = false;
  }

  #start({ lane, admit }: Ticket): void {
    lane.queue.pop();
    this.#inFlight++;
    const number = lane.bucket.start();
    admit((response) => {
      this.#inFlight--;
      const headers = response?.headers ?? {};
      this.#limited ||= remainingIn(headers) !== undefined || 'x-ms-user-quota-remaining' in headers;
      lane.bucket.finish(number, response, this.#clock.now());
      this.#offer(lane);
    });
    this.#offer(lane);
  }

  #setAlarm(lane: Lane, delay: number): void {
    const at = this.#clock.now() + delay;
    if (lane.alarm && lane.alarm.at <= at) return;
    this.#cancelAlarm(lane);
    const alarm = { at, cancel: new AbortController() };
    lane.alarm = alarm;
    const ring = () => {
      if (lane.alarm === alarm) lane.alarm = undefined;
      this.#offer(lane);
    };
    this.#clock.sleep(delay, alarm.cancel.signal).then(ring, () => {});
    this.#onWait(lane.name, delay);
  }

  #cancelAlarm(lane: Lane): void {
    lane.alarm?.cancel.abort();
    lane.alarm = undefined;
  }
}
