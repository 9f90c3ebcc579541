import { setTimeout } from 'node:timers/promises';
import type { Clock } from '../model/clock.js';

/** A longer timer would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(milliseconds, signal) {
    await setTimeout(Math.min(milliseconds, LONGEST_TIMER), undefined, { signal }).catch((error: unknown) => {
      throw signal?.aborted ? signal.reason : error;
    });
  },
};
