// Long computations that can be paused. They stay pure: only whoever runs one knows of time, and of being stopped.

import type { Clock } from './clock.js';
import type { EdictEvent } from './events.js';

/** It yields wherever it may be paused, and at times the words for what it does next. */
export type Work<T = void> = Generator<string | undefined, T, undefined>;

export interface WorkOptions {
  /** Without one, the work is never paused. */
  readonly clock?: Clock;
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: EdictEvent) => void;
}

const MILLISECONDS_BETWEEN_PAUSES = 50;
/** A stage that is over sooner is not worth a line. */
const MILLISECONDS_BEFORE_PROGRESS = 1000;

/** Runs work to its end, pausing so that signals and timers are served. Rejects with the signal's reason if it aborts. */
export async function compute<T>(work: Work<T>, { clock, signal, onEvent }: WorkOptions): Promise<T> {
  if (clock === undefined) return computeAtOnce(work);
  let resumedAt = clock.now();
  let stage: { readonly message: string; readonly since: number } | undefined;
  for (;;) {
    const { done, value } = work.next();
    const now = clock.now();
    if (stage && now - stage.since >= MILLISECONDS_BEFORE_PROGRESS) {
      onEvent?.({ type: 'progress', message: stage.message });
      stage = undefined;
    }
    if (!done && value !== undefined) stage = { message: value, since: now };
    // The system's time may also be set back.
    if (Math.abs(now - resumedAt) >= MILLISECONDS_BETWEEN_PAUSES) {
      await clock.sleep(0, signal);
      resumedAt = clock.now();
    }
    if (done) return value;
  }
}

export function computeAtOnce<T>(work: Work<T>): T {
  for (;;) {
    const { done, value } = work.next();
    if (done) return value;
  }
}

/** The batch for items that take microseconds. A pause passes through every stage above, and would cost as much as they do. */
export const QUICK = 64;

/** As `Array.forEach`. It may be paused after each `batch` of items. */
export function* visitEach<T>(items: Iterable<T>, visit: (item: T, index: number) => void, batch = 1): Work {
  let index = 0;
  for (const item of items) {
    visit(item, index++);
    if (index % batch === 0) yield;
  }
}

/** As `Array.map`. */
export function* mapEach<T, U>(items: Iterable<T>, convert: (item: T, index: number) => U, batch = 1): Work<U[]> {
  const results: U[] = [];
  for (const item of items) {
    results.push(convert(item, results.length));
    if (results.length % batch === 0) yield;
  }
  return results;
}

/** As `Array.flatMap`. */
export function* flatMapEach<T, U>(items: Iterable<T>, convert: (item: T) => readonly U[], batch = 1): Work<U[]> {
  const results: U[] = [];
  let count = 0;
  for (const item of items) {
    for (const result of convert(item)) results.push(result);
    if (++count % batch === 0) yield;
  }
  return results;
}
