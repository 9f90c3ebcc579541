import { remember } from '../../model/collections.js';
import type { Atlas } from './atlas.js';
import { Expectation } from './expectation.js';
import { Grid } from './grid.js';
import type { AppliedRule } from './profiles.js';
import type { Repertoires } from './repertoires.js';
import { NO_STANDING } from './standings.js';
import type { World } from './world.js';

export interface Arena {
  readonly atlas: Atlas;
  readonly repertoires: Repertoires;
  readonly before: World;
  readonly after: World;
}

/** The rules that a write puts at stake, and their *rivals*: the assignments that may ever apply one of them. */
export class Contest {
  readonly grid: Grid;
  readonly #arena: Arena;
  readonly #overlaps = new Map<ReadonlySet<string>, boolean>();
  readonly #rivals = new Map<string, readonly string[]>();
  readonly #byPoint = new Map<string, Expectation>();
  readonly #byStandings = new Map<string, Expectation>();

  constructor(rules: readonly AppliedRule[], arena: Arena) {
    this.grid = new Grid(rules);
    this.#arena = arena;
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
    return remember(this.#rivals, point, work);
  }

  expectationAt(point: string): Expectation {
    return remember(this.#byPoint, point, () => {
      const rivals = this.rivalsReaching(point);
      const [before = [], after = []] = [this.#arena.before, this.#arena.after].map((world) =>
        rivals.map((key) => world.standingOf(key, point)).filter((standing) => standing !== NO_STANDING),
      );
      const signature = `${before.map(({ id }) => id)} ${after.map(({ id }) => id)}`;
      return remember(this.#byStandings, signature, () => {
        const [was = [], is = []] = [before, after].map((side) => side.map((each) => this.grid.coverOf(each)));
        return new Expectation(was, is);
      });
    });
  }

  readonly #isRival = (assignment: string): boolean => {
    const repertoire = this.#arena.repertoires.of(assignment);
    return remember(this.#overlaps, repertoire, () => this.grid.watchesAnyOf(repertoire));
  };
}
