import { memoize } from '../../model/collections.js';
import type { Atlas } from './atlas.js';
import { Expectation } from './expectation.js';
import { type Cover, Grid } from './grid.js';
import type { AppliedRule } from './profiles.js';
import type { Repertoires } from './repertoires.js';
import type { FixedWorld } from './world.js';

export interface Arena {
  readonly atlas: Atlas;
  readonly repertoires: Repertoires;
  readonly before: FixedWorld;
  readonly after: FixedWorld;
}

/** The rules that a write puts at stake, and their *rivals*: the assignments that may ever apply one of them. */
export class Contest {
  readonly grid: Grid;
  readonly #arena: Arena;
  readonly #overlaps = new Map<ReadonlySet<string>, boolean>();
  readonly #rivals = new Map<string, readonly string[]>();
  readonly #byPoint = new Map<string, Expectation>();
  readonly #byCovers = new Map<string, Expectation>();

  constructor(rules: readonly AppliedRule[], arena: Arena) {
    this.grid = new Grid(rules);
    this.#arena = arena;
  }

  /** How many points have been worked out. */
  get size(): number {
    return this.#byPoint.size;
  }

  /** For these rules, a point that no rival names fares exactly as the point above it. */
  isDistinct(point: string): boolean {
    return this.#arena.atlas.assignmentsNaming(point).some(this.#isRival);
  }

  rivalsReaching(point: string): readonly string[] {
    const { atlas } = this.#arena;
    const parent = atlas.tree.lineage(point)[1];
    const work = (): readonly string[] => {
      const above = parent === undefined ? [] : this.rivalsReaching(parent);
      const here = atlas.assignmentsAt(point).filter(this.#isRival);
      return here.length === 0 ? above : [...here, ...above];
    };
    return memoize(this.#rivals, point, work);
  }

  expectationAt(point: string): Expectation {
    return memoize(this.#byPoint, point, () => {
      const rivals = this.rivalsReaching(point);
      const coversIn = (world: FixedWorld): Cover[] => [
        ...new Set(rivals.map((key) => this.grid.coverOf(world.standingOf(key, point)))),
      ];
      const [before, after] = [coversIn(this.#arena.before), coversIn(this.#arena.after)];
      const signature = `${before.map(({ id }) => id)} ${after.map(({ id }) => id)}`;
      return memoize(this.#byCovers, signature, () => new Expectation(before, after));
    });
  }

  readonly #isRival = (assignment: string): boolean => {
    const repertoire = this.#arena.repertoires.of(assignment);
    return memoize(this.#overlaps, repertoire, () => this.grid.watchesAnyOf(repertoire));
  };
}

/** A small contest is quick to work out again, and there may be one for every assignment. */
const [SMALL, MAX_SMALL] = [32, 512];

export class Contests {
  readonly #arena: Arena;
  readonly #kept = new Map<readonly AppliedRule[], Contest>();
  #recent: (readonly AppliedRule[])[] = [];

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  over(stakes: ReadonlySet<readonly AppliedRule[]>): Contest {
    const [rules] = stakes;
    if (rules === undefined || stakes.size > 1) return new Contest([...new Set([...stakes].flat())], this.#arena);
    if (this.#recent.length >= MAX_SMALL) {
      for (const each of this.#recent) if ((this.#kept.get(each)?.size ?? 0) < SMALL) this.#kept.delete(each);
      this.#recent = [];
    }
    return memoize(this.#kept, rules, () => {
      this.#recent.push(rules);
      return new Contest(rules, this.#arena);
    });
  }
}
