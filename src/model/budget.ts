// Variables, loops, scopes and patterns all multiply what the files hold. One budget bounds the product, so that a slip
// in any of them is refused quickly, and by name.
import { EdictError, type Position } from './diagnostics.js';

/** Each text, number, list and map counts as a value. */
export const MAX_VALUES = 10_000_000;
const CHARACTERS_PER_VALUE = 16;
/** What an object, or one pass of a template's loop, counts at the least. */
export const VALUES_PER_OBJECT = 50;

/** Ends the reading of a project. */
export class OverBudget extends EdictError {
  constructor(what: string, position?: Position) {
    const message = `The project expands to more than ${MAX_VALUES.toLocaleString('en')} values, at ${what}.`;
    super('over-budget', message, { remedy: 'Look there for what multiplies, or split the project.', position });
  }
}

export class Budget {
  #left = MAX_VALUES;

  /** `what` names the place, as in `the variable "a"`. Throws `OverBudget`. */
  spend(values: number, what: () => string, position?: Position): void {
    this.#left -= values;
    if (this.#left < 0) throw new OverBudget(what(), position);
  }
}

const sizes = new WeakMap<object, number>();

/** How many values there are once shared parts are written out. Each part is measured only once. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return 1 + Math.floor(value.length / CHARACTERS_PER_VALUE);
  if (typeof value !== 'object' || value === null) return 1;
  let size = sizes.get(value);
  if (size === undefined) {
    size = 1;
    for (const part of Object.values(value)) size += sizeOf(part);
    sizes.set(value, size);
  }
  return size;
}
