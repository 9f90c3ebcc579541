// The no-gap guarantee, as a check of one write. A *cell* is one rule in one slice of one scope. A write is safe if no
// assignment comes to enforce a stray effect in a cell, and if each cell that one lets go of is upheld by another.
import { remember } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import type { PolicyObject } from '../../model/objects.js';
import type { Situation } from '../situation.js';
import { Atlas } from './atlas.js';
import { Expectation, type Verdict } from './expectation.js';
import { cellsReachedBy, NO_STANDING, type Standing, Standings } from './standings.js';
import { type Surroundings, World } from './world.js';

/** An assignment at a scope, both as keys. */
export interface Post {
  readonly assignment: string;
  readonly point: string;
}

interface Move {
  readonly post: Post;
  readonly from: Standing;
  readonly to: Standing;
}

export interface Breach extends Post {
  /** `stray`: the assignment enforces what it must not. `lapse`: nothing upholds the cells any more. */
  readonly fault: 'stray' | 'lapse';
  readonly cells: readonly string[];
}

export interface Assessment {
  readonly breaches: Breach[];
  /** Where the write begins to uphold a duty. */
  readonly gains: Post[];
  /** The assignments that uphold what the write lets go of. */
  readonly heirs: Post[];
}

export class Guard {
  readonly atlas: Atlas;
  readonly before: World;
  readonly after: World;
  readonly #around: Surroundings;
  readonly #situation: Situation;
  readonly #byPoint = new Map<string, Expectation>();
  readonly #byStandings = new Map<string, Expectation>();
  readonly #contests = new Map<string, boolean>();
  #lastingCells: ReadonlySet<string> | undefined;

  /** `bodies` are all that will be written. */
  constructor(situation: Situation, bodies: readonly PolicyObject[]) {
    const { live, profiles, now } = situation;
    this.atlas = new Atlas(live.tree, [...live.objects.values(), ...bodies]);
    this.#around = { atlas: this.atlas, profiles, standings: new Standings(), now };
    this.#situation = situation;
    this.before = this.start();
    this.after = new World(situation.after, this.#around);
  }

  /** The tenant before any step. */
  start(): World {
    return new World(this.#situation.before, this.#around);
  }

  /** Makes the write in `world`, and says what it did to the guarantees. */
  write(world: World, key: string, body: PolicyObject | undefined): Assessment {
    const { atlas } = this;
    const previous = world.view(key);
    const top = (previous ?? body)?.kind === 'exemption' ? idKey(scopeOf(key)) : undefined;
    // An assignment at a group reaches thousands of points, and its own few mostly show that nothing is at stake.
    const ownPosts = this.#assignmentsUnder(key, [previous, body]).flatMap((assignment) => {
      if (assignment !== key && world.view(assignment) === undefined) return [];
      const own = atlas.ownPointsOf(assignment);
      return this.#postsOf(assignment, top ? atlas.pointsAtOrBelow(top).filter((point) => own.has(point)) : [...own]);
    });
    const delicate = movesOf(world, key, body, ownPosts).filter((move) => !this.#isHarmless(move));
    const assessment: Assessment = { breaches: [], gains: [], heirs: [] };
    if (delicate.length === 0) return assessment;
    world.set(key, previous);
    const posts = [...new Set(delicate.map(({ post }) => post.assignment))].flatMap((assignment) =>
      this.#postsOf(assignment, atlas.pointsAtOrBelow(top ?? atlas.scopeOfAssignment(assignment) ?? '')),
    );
    for (const { post, from, to } of movesOf(world, key, body, posts)) {
      const verdict = this.#expectationAt(post.point).judge(from, to);
      if (verdict.gains) assessment.gains.push(post);
      if (verdict.wrong.length > 0) assessment.breaches.push({ ...post, fault: 'stray', cells: verdict.wrong });
      if (verdict.lost.length > 0) this.#findHeirs(world, post, verdict, assessment);
    }
    return assessment;
  }

  /** The assignments that uphold a breach's cells once the run is over. */
  finalHolders({ point, cells }: Breach): string[] {
    const expectation = this.#expectationAt(point);
    return this.atlas.assignmentsReaching(point).filter((key) => {
      const standing = this.after.standingOf(key, point);
      return cells.some((cell) => expectation.upholds(standing, cell));
    });
  }

  /** The rules of a breach that the guarantee covers, each with the state that it should have stayed in. */
  brokenRules({ point, cells }: Breach): { rule: string; state: 'enforced' | 'exempt' }[] {
    return cells.flatMap((cell) => {
      const state = this.#expectationAt(point).stateOf(cell);
      return state === 'open' ? [] : [{ rule: this.#around.standings.ruleNameOf(cell), state }];
    });
  }

  #findHeirs(world: World, post: Post, verdict: Verdict, assessment: Assessment): void {
    const { point } = post;
    const expectation = this.#expectationAt(point);
    const upheld: (readonly string[])[] = [];
    for (const assignment of this.atlas.assignmentsReaching(point)) {
      const cells = expectation.upheldBy(world.standingOf(assignment, point), verdict);
      if (cells.length === 0) continue;
      upheld.push(cells);
      assessment.heirs.push({ assignment, point });
    }
    if (upheld.some((cells) => cells.length === verdict.lost.length)) return;
    const safe = new Set(upheld.flat());
    const cells = verdict.lost.filter((cell) => !safe.has(cell));
    if (cells.length > 0) assessment.breaches.push({ ...post, fault: 'lapse', cells });
  }

  #assignmentsUnder(key: string, bodies: readonly (PolicyObject | undefined)[]): readonly string[] {
    const exempted = bodies.flatMap((body) =>
      body?.kind === 'exemption' ? [idKey(body.properties.policyAssignmentId)] : [],
    );
    return exempted.length > 0 ? [...new Set(exempted)] : this.atlas.assignmentsUsing(key);
  }

  /** At those of the points that the assignment reaches. */
  #postsOf(assignment: string, points: readonly string[]): Post[] {
    const scope = this.atlas.scopeOfAssignment(assignment);
    const reached = scope === undefined ? [] : points.filter((point) => this.atlas.tree.lineage(point).includes(scope));
    return reached.map((point) => ({ assignment, point }));
  }

  /**
   * Whether a move has an empty verdict whatever other assignments do. An effect that the assignment has before or
   * after the run is never stray, and only a cell that exists on both sides of the run can bear a duty.
   */
  #isHarmless({ post: { assignment, point }, from, to }: Move): boolean {
    const isContested = remember(this.#contests, `${from.id} ${to.id}`, () => {
      const isEnforcedBy = ({ cells }: Standing, cell: string) => Boolean(cells.get(cell)?.length);
      const differs = (cell: string) =>
        from.cells.has(cell) !== to.cells.has(cell) || isEnforcedBy(from, cell) !== isEnforcedBy(to, cell);
      return [...from.cells.keys(), ...to.cells.keys()].some((cell) => differs(cell) && this.#isLasting(cell));
    });
    const isOwn = (world: World): boolean => world.standingOf(assignment, point) === to;
    return !isContested && (to === NO_STANDING || isOwn(this.after) || isOwn(this.before));
  }

  #isLasting(cell: string): boolean {
    if (this.#lastingCells === undefined) {
      const cellsIn = (world: World): string[] =>
        [...new Set(this.atlas.assignments.flatMap((key) => world.profileOf(key) ?? []))].flatMap(cellsReachedBy);
      const before = new Set(cellsIn(this.before));
      this.#lastingCells = new Set(before.size === 0 ? [] : cellsIn(this.after).filter((each) => before.has(each)));
    }
    return this.#lastingCells.has(cell);
  }

  #expectationAt(point: string): Expectation {
    return remember(this.#byPoint, point, () => {
      const reaching = this.atlas.assignmentsReaching(point);
      const standingsIn = (world: World): Standing[] => [
        ...new Set(reaching.map((key) => world.standingOf(key, point))),
      ];
      const [before, after] = [standingsIn(this.before), standingsIn(this.after)];
      const signature = [before, after].map((side) => side.map(({ id }) => id).join()).join(' ');
      return remember(this.#byStandings, signature, () => new Expectation(before, after));
    });
  }
}

/** Makes the write in `world`, and gives the posts whose standing it changes. */
function movesOf(world: World, key: string, body: PolicyObject | undefined, posts: readonly Post[]): Move[] {
  const standingAt = ({ assignment, point }: Post): Standing => world.standingOf(assignment, point);
  const previous = posts.map(standingAt);
  world.set(key, body);
  const moves = posts.map((post, index) => ({ post, from: previous[index] ?? NO_STANDING, to: standingAt(post) }));
  return moves.filter(({ from, to }) => from !== to);
}
