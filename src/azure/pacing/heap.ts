/** A binary heap: `peek` and `pop` give the value that `before` puts first. */
export class Heap<T> {
  readonly #before: (a: T, b: T) => boolean;
  readonly #values: T[] = [];

  constructor(before: (a: T, b: T) => boolean) {
    this.#before = before;
  }

  peek(): T | undefined {
    return this.#values[0];
  }

  push(value: T): void {
    const values = this.#values;
    let index = values.length;
    for (; index > 0 && this.#before(value, values[(index - 1) >> 1] as T); index = (index - 1) >> 1) {
      values[index] = values[(index - 1) >> 1] as T;
    }
    values[index] = value;
  }

  pop(): T | undefined {
    const values = this.#values;
    const first = values[0];
    const last = values.pop();
    if (last === undefined || values.length === 0) return first;
    let index = 0;
    for (let child = 1; child < values.length; child = 2 * index + 1) {
      if (child + 1 < values.length && this.#before(values[child + 1] as T, values[child] as T)) child++;
      if (!this.#before(values[child] as T, last)) break;
      values[index] = values[child] as T;
      index = child;
    }
    values[index] = last;
    return first;
  }

  /** Takes out the values that match. */
  extract(matches: (value: T) => boolean): T[] {
    const all = this.#values.splice(0);
    for (const value of all) if (!matches(value)) this.push(value);
    return all.filter(matches);
  }
}
