import type { Cells, Cover } from './grid.js';

/** What one assignment's move from one standing to another means. */
export interface Verdict {
  /** Cells in which it now enforces an effect that the rule has there neither before nor after the run. */
  readonly wrong: Cells;
  /** Cells whose duty it upheld and no longer does. Another assignment must. */
  readonly lost: Cells;
  /** Whether it begins to uphold some duty. */
  readonly gains: boolean;
}

/** What must hold throughout the run at the scopes that fare alike before and after it. */
export class Expectation {
  /** The cells that are enforced before and after. */
  readonly enforced: Cells;
  /** The cells that are reached before and after, and never enforced. */
  readonly exempt: Cells;
  /** Where a stray effect is wrong. */
  readonly #watched: Cells;
  readonly #allowed = new Map<string, Cells>();

  constructor(before: readonly Cover[], after: readonly Cover[]) {
    const union = (side: readonly Cover[], part: 'reached' | 'enforced'): Cells =>
      side.reduce((cells, cover) => cells | cover[part], 0n);
    const everEnforced = union(before, 'enforced') | union(after, 'enforced');
    this.enforced = union(before, 'enforced') & union(after, 'enforced');
    this.exempt = union(before, 'reached') & union(after, 'reached') & ~everEnforced;
    this.#watched = everEnforced | this.exempt;
    for (const { byEffect } of [...before, ...after]) {
      for (const [effect, cells] of byEffect) this.#allowed.set(effect, (this.#allowed.get(effect) ?? 0n) | cells);
    }
  }

  judge(from: Cover, to: Cover): Verdict {
    const [was, is] = [this.upheldBy(from), this.upheldBy(to)];
    return { wrong: this.#strays(to) & ~this.#strays(from), lost: was & ~is, gains: (is & ~was) !== 0n };
  }

  /** An enforced rule needs an assignment that enforces it; an exempt scope needs one that reaches it. */
  upheldBy({ enforced, reached }: Cover): Cells {
    return (enforced & this.enforced) | (reached & this.exempt);
  }

  #strays({ byEffect }: Cover): Cells {
    let strays = 0n;
    for (const [effect, cells] of byEffect) strays |= cells & ~(this.#allowed.get(effect) ?? 0n);
    return strays & this.#watched;
  }
}
