// Charges the work of evaluating a template to a budget, and knows which loops, variables and functions it is in.

import { type Budget, MAX_VALUES, sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import { isJsonArray, isJsonObject, type Json } from '../../model/json.js';
import type { Arguments } from '../functions/arguments.js';
import { TemplateError } from './faults.js';

/** In values, by the time and memory that each takes. */
export const COSTS = {
  /** A call, or a part of the template that holds one. */
  step: 1,
  /** A declared parameter, variable, output or resource, in each deployment. */
  declaration: 3,
  /** A pass of a lambda, or of a loop that makes an array. */
  pass: 10,
  resource: VALUES_PER_OBJECT,
  deployment: VALUES_PER_OBJECT,
  fault: 4 * VALUES_PER_OBJECT,
  /** A value that is only compared or copied. */
  comparison: 1 / 8,
} as const;

/** These read no more of a list or map for its being large. */
const PICKS = /^(array|coalesce|create(array|object)|empty|first|last|length|tryget|(try)?indexfromend)$/;
const COMPARES = /^(concat|contains|equals|flatten|(last)?indexof|skip|take|union)$/;
/** These go through a text a character at a time, and `sizeOf` counts many characters as one value. */
const PARSES = /^(format|guid|json|replace|split|uniquestring|uri.*|.*to(json|string))$/;
const PARSING_FACTOR = 4;
const [INNERMOST_NAMED, OUTERMOST_NAMED] = [2, 3];

export class Meter {
  readonly #budget: Budget;
  readonly #file: string;
  readonly #around: string[] = [];
  readonly #where = (): string => {
    const names = [...new Set(this.#around.toReversed())];
    names.splice(INNERMOST_NAMED, Math.max(0, names.length - INNERMOST_NAMED - OUTERMOST_NAMED));
    return [...names, this.#file].join(', in ');
  };

  constructor(budget: Budget, file: string) {
    this.#budget = budget;
    this.#file = file;
  }

  /** Throws `OverBudget`. */
  spend(values: number): void {
    this.#budget.spend(values, this.#where);
  }

  /** `name` is for the message when the budget runs out, as in `the loop "a"`. */
  within<T>(name: string, work: () => T): T {
    this.#around.push(name);
    try {
      return work();
    } finally {
      this.#around.pop();
    }
  }

  /** As `within`, for work that makes a value. */
  making<T extends Json>(name: string, work: () => T): T {
    return this.within(name, () => this.checkFits(work()));
  }

  /**
   * Sharing a value is free until it is read or deployed. One that no budget could hold is refused where it is made.
   */
  checkFits<T extends Json>(value: T): T {
    const size = this.#sizeOf(value);
    if (size > MAX_VALUES) this.spend(size);
    return value;
  }

  /** For work whose fault does not matter. It is undefined then, and charged, since it may be tried again. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      this.spend(COSTS.fault);
      return undefined;
    }
  }

  /** Charges what a function reads before it runs, and what it made afterwards. */
  call(name: string, args: Arguments, run: () => Json): Json {
    return this.within(`the function ${name}()`, () => {
      if (PICKS.test(name) || (name === 'contains' && isJsonObject(args[0]))) {
        this.spend(COSTS.comparison * sum(args.map((each) => (typeof each === 'string' ? sizeOf(each) : 1))));
        return run();
      }
      const sizes = args.map((each) => this.#sizeOf(each));
      this.spend(costOfReading(name, args, sizes));
      const result = run();
      this.spend(name.endsWith('json') ? sizeOf(result) : widthOf(result));
      return result;
    });
  }

  /** Measuring a module evaluates its outputs, and one that nothing reads may need a real deployment. */
  #sizeOf(value: Json): number {
    return typeof value === 'object' ? (this.attempt(() => sizeOf(value)) ?? 1) : sizeOf(value);
  }
}

function costOfReading(name: string, args: Arguments, sizes: readonly number[]): number {
  if (name === 'equals') return COSTS.comparison * Math.min(...sizes);
  // A union of lists compares whole items.
  if (COMPARES.test(name) && !(name === 'union' && args.some(isJsonArray))) return COSTS.comparison * sum(sizes);
  if (name === 'split') return PARSING_FACTOR * sizeOf(args[0]) * sizeOf(args[1]);
  return (PARSES.test(name) ? PARSING_FACTOR : 1) * sum(sizes);
}

/** The size of a value without that of its parts, which it may share. */
function widthOf(value: Json): number {
  if (isJsonArray(value)) return value.length;
  return isJsonObject(value) ? COSTS.declaration * Object.keys(value).length : sizeOf(value) - 1;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
