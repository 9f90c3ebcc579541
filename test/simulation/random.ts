import { createHash } from 'node:crypto';

/** A stream of numbers that depends on nothing but its labels, so leaving out one part of a case moves no other. */
export class Random {
  #state;

  constructor(...labels) {
    this.#state = createHash('sha256').update(labels.join('|')).digest().readInt32BE();
  }

  /** Mulberry32. Bound, so that it can be handed on. */
  next = () => {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  /** Both ends are included. */
  between(low, high) {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  chance(probability) {
    return this.next() < probability;
  }

  /** Undefined for an empty list. */
  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  shuffled(items) {
    const keyed = items.map((item) => ({ item, key: this.next() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  some(items, low, high) {
    return this.shuffled(items).slice(0, this.between(low, high));
  }
}
