import { remember } from '../../model/collections.js';
import type { Standing } from './standings.js';

/** What must hold of one rule at one scope throughout the run. */
interface Duty {
  /** `enforced` and `exempt` hold before and after. With `open`, only a stray effect is wrong. */
  readonly state: 'enforced' | 'exempt' | 'open';
  readonly effects: ReadonlySet<string>;
}

/** What one assignment's move from one standing to another means. */
export interface Verdict {
  /** Cells in which it now enforces an effect that the rule has there neither before nor after the run. */
  readonly wrong: readonly string[];
  /** Cells whose duty it upheld and no longer does. Another assignment must. */
  readonly lost: readonly string[];
  /** Whether it begins to uphold some duty. */
  readonly gains: boolean;
}

/** The duties at the scopes that fare alike before and after the run. */
export class Expectation {
  readonly #before: readonly Standing[];
  readonly #after: readonly Standing[];
  readonly #duties = new Map<string, Duty>();
  readonly #verdicts = new Map<string, Verdict>();
  readonly #upheld = new Map<Verdict, Map<Standing, readonly string[]>>();

  constructor(before: readonly Standing[], after: readonly Standing[]) {
    this.#before = before;
    this.#after = after;
  }

  stateOf(cell: string): Duty['state'] {
    return this.#dutyOf(cell).state;
  }

  judge(from: Standing, to: Standing): Verdict {
    return remember(this.#verdicts, `${from.id} ${to.id}`, () => {
      const cells = [...to.cells.keys()];
      return {
        wrong: cells.filter((cell) => this.#offends(to, cell) && !this.#offends(from, cell)),
        lost: [...from.cells.keys()].filter((cell) => this.upholds(from, cell) && !this.upholds(to, cell)),
        gains: cells.some((cell) => this.upholds(to, cell) && !this.upholds(from, cell)),
      };
    });
  }

  /** Those of a verdict's lost cells that another standing upholds. */
  upheldBy(standing: Standing, verdict: Verdict): readonly string[] {
    const byStanding = remember(this.#upheld, verdict, () => new Map<Standing, readonly string[]>());
    return remember(byStanding, standing, () => verdict.lost.filter((cell) => this.upholds(standing, cell)));
  }

  /** An enforced rule needs an assignment that enforces it; an exempt scope needs one that reaches it. */
  upholds(standing: Standing, cell: string): boolean {
    const effects = standing.cells.get(cell);
    if (effects === undefined) return false;
    const { state } = this.#dutyOf(cell);
    return state === 'exempt' || (state === 'enforced' && effects.length > 0);
  }

  #offends(standing: Standing, cell: string): boolean {
    const duty = this.#dutyOf(cell);
    if (duty.state === 'open' && duty.effects.size === 0) return false;
    return standing.cells.get(cell)?.some((effect) => !duty.effects.has(effect)) ?? false;
  }

  #dutyOf(cell: string): Duty {
    return remember(this.#duties, cell, (): Duty => {
      const sides = [this.#before, this.#after].map((side) => side.filter((standing) => standing.cells.has(cell)));
      const effectsOf = (side: readonly Standing[]): string[] => side.flatMap((each) => each.cells.get(cell) ?? []);
      const effects = new Set(sides.flatMap(effectsOf));
      if (sides.every((side) => effectsOf(side).length > 0)) return { state: 'enforced', effects };
      const isExempt = effects.size === 0 && sides.every((side) => side.length > 0);
      return { state: isExempt ? 'exempt' : 'open', effects };
    });
  }
}
