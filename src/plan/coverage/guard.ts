// The no-gap guarantee, as a check of one write. A *cell* is one rule in one slice of one scope. A write is safe if no
// assignment comes to enforce a stray effect in a cell, and if each cell that one lets go of is upheld by another.
import { addTo, remember } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { isEnforcing, type PolicyObject } from '../../model/objects.js';
import type { Situation, View } from '../situation.js';
import { Atlas } from './atlas.js';
import { type Arena, Contest } from './contest.js';
import type { Cells } from './grid.js';
import type { AppliedRule } from './profiles.js';
import { Repertoires } from './repertoires.js';
import { NO_STANDING, rulesAtStake, type Standing, Standings } from './standings.js';
import { Waivers } from './waivers.js';
import { type Surroundings, World } from './world.js';

/** An assignment at a scope, both as keys. */
export interface Post {
  readonly assignment: string;
  readonly point: string;
}

/** How a write changes an assignment's standing at one of its own points, and below until the next. */
interface Move extends Post {
  readonly from: Standing;
  readonly to: Standing;
}

export interface Breach extends Post {
  /** `stray`: the assignment enforces what it must not. `lapse`: nothing upholds the cells any more. */
  readonly fault: 'stray' | 'lapse';
  readonly contest: Contest;
  readonly cells: Cells;
}

/** For each assignment, some of its own points. */
export type Posts = Map<string, Set<string>>;

export interface Assessment {
  readonly breaches: Breach[];
  /** Where the write begins to uphold a duty. */
  readonly gains: Posts;
  /** The assignments that uphold what the write lets go of. */
  readonly heirs: Posts;
}

const HARMLESS: Assessment = { breaches: [], gains: new Map(), heirs: new Map() };
/** Bounds the memory that contests take. Working one out again costs only time. */
const MOST_CONTESTS = 1024;

export class Guard implements Arena {
  readonly atlas: Atlas;
  readonly repertoires: Repertoires;
  readonly before: World;
  readonly after: World;
  readonly #around: Surroundings;
  readonly #situation: Situation;
  readonly #contests = new Map<readonly AppliedRule[], Contest>();
  #lasting: ReadonlySet<string> | undefined;

  /** `bodies` are all that will be written. */
  constructor(situation: Situation, bodies: readonly PolicyObject[]) {
    const { live, profiles, now, transitions } = situation;
    const stored = [...live.objects.values(), ...bodies];
    const desired = [...transitions.values()].flatMap((each) => each.desired ?? []);
    this.atlas = new Atlas(live.tree, stored);
    this.repertoires = new Repertoires([...stored, ...desired], live.builtIns, profiles.lineups);
    this.#around = {
      atlas: this.atlas,
      profiles,
      standings: new Standings(),
      waivers: new Waivers(profiles.slices, now),
    };
    this.#situation = situation;
    this.before = this.start();
    this.after = this.start(situation.after);
  }

  /** A model that starts as `view`, or else as the tenant before any step. */
  start(view: View = this.#situation.before): World {
    return new World(view, this.#around);
  }

  /** Makes the write in `world`, and says what it did to the guarantees. */
  write(world: World, key: string, body: PolicyObject | undefined): Assessment {
    const top = (world.view(key) ?? body)?.kind === 'exemption' ? idKey(scopeOf(key)) : undefined;
    const posts = world.assignmentsMovedBy(key, body).flatMap((assignment) => this.#ownPosts(assignment, top));
    const previous = posts.map(({ assignment, point }) => world.standingOf(assignment, point));
    world.set(key, body);
    const delicate = new Map<string, Move[]>();
    for (const [index, { assignment, point }] of posts.entries()) {
      const move = { assignment, point, from: previous[index] ?? NO_STANDING, to: world.standingOf(assignment, point) };
      if (!this.#isHarmless(move)) addTo(delicate, assignment, move);
    }
    if (delicate.size === 0) return HARMLESS;
    const assessment: Assessment = { breaches: [], gains: new Map(), heirs: new Map() };
    for (const [assignment, moves] of delicate) this.#assess(world, assignment, moves, assessment);
    return assessment;
  }

  /** The assignments that uphold a breach's cells once the run is over. */
  finalHolders({ point, contest, cells }: Breach): string[] {
    const expectation = contest.expectationAt(point);
    const upheldBy = (key: string) => expectation.upheldBy(contest.grid.coverOf(this.after.standingOf(key, point)));
    return contest.rivalsReaching(point).filter((key) => (upheldBy(key) & cells) !== 0n);
  }

  /** The rules of a breach that the guarantee covers, each with the state that it should have stayed in. */
  brokenRules({ point, contest, cells }: Breach): { rule: string; state: 'enforced' | 'exempt' }[] {
    return (['enforced', 'exempt'] as const).flatMap((state) =>
      contest.grid.ruleNamesOf(cells & contest.expectationAt(point)[state]).map((rule) => ({ rule, state })),
    );
  }

  /** At those of its own points that the assignment reaches, and that lie at or below `top`. */
  #ownPosts(assignment: string, top: string | undefined): Post[] {
    const { atlas } = this;
    const [scope, own] = [atlas.scopeOfAssignment(assignment), atlas.ownPointsOf(assignment)];
    if (scope === undefined) return [];
    const points = top === undefined ? [...own] : atlas.pointsAtOrBelow(top).filter((point) => own.has(point));
    return points.filter((point) => atlas.tree.lineage(point).includes(scope)).map((point) => ({ assignment, point }));
  }

  #assess(world: World, assignment: string, moves: readonly Move[], assessment: Assessment): void {
    const contest = this.#contestOver(moves);
    for (const { point: own, from, to } of moves) {
      const [was, is] = [contest.grid.coverOf(from), contest.grid.coverOf(to)];
      for (const point of this.atlas.pointsGovernedBy(assignment, own)) {
        if (point !== own && !contest.isDistinct(point)) continue;
        const { gains, wrong, lost } = contest.expectationAt(point).judge(was, is);
        const lapsed = lost === 0n ? lost : this.#handOver(world, { point, contest, cells: lost }, assessment.heirs);
        if (gains) note(assessment.gains, assignment, own);
        if (wrong !== 0n) assessment.breaches.push({ assignment, point, contest, fault: 'stray', cells: wrong });
        if (lapsed !== 0n) assessment.breaches.push({ assignment, point, contest, fault: 'lapse', cells: lapsed });
      }
    }
  }

  /** Notes who upholds the cells, and gives those that nobody does. */
  #handOver(world: World, { point, contest, cells }: Pick<Breach, 'point' | 'contest' | 'cells'>, heirs: Posts): Cells {
    const expectation = contest.expectationAt(point);
    let lapsed = cells;
    for (const rival of contest.rivalsReaching(point)) {
      const upheld = cells & expectation.upheldBy(contest.grid.coverOf(world.standingOf(rival, point)));
      if (upheld === 0n) continue;
      lapsed &= ~upheld;
      note(heirs, rival, this.atlas.ownPointOver(rival, point));
    }
    return lapsed;
  }

  #contestOver(moves: readonly Move[]): Contest {
    const stakes = [...new Set(moves.map(({ from, to }) => rulesAtStake(from, to)))];
    const [rules] = stakes;
    if (rules === undefined || stakes.length > 1) return new Contest([...new Set(stakes.flat())], this);
    if (this.#contests.size >= MOST_CONTESTS) this.#contests.clear();
    return remember(this.#contests, rules, () => new Contest(rules, this));
  }

  /**
   * Whether a move has an empty verdict whatever other assignments do. An effect that the assignment has before or
   * after the run is never stray, and only a rule that is applied on both sides of the run can bear a duty.
   */
  #isHarmless({ assignment, point, from, to }: Move): boolean {
    const rules = rulesAtStake(from, to);
    if (rules.length === 0) return true;
    const lasting = this.#lastingIdentities();
    if (lasting.size > 0 && rules.some(({ identities }) => identities.some((each) => lasting.has(each)))) return false;
    const isOwn = (world: World) => rulesAtStake(world.standingOf(assignment, point), to).length === 0;
    return to === NO_STANDING || isOwn(this.after) || isOwn(this.before);
  }

  #lastingIdentities(): ReadonlySet<string> {
    const appliedIn = ({ view }: World): string[] => {
      const lineups = this.atlas.assignments
        .map(view)
        .filter((each) => each?.kind === 'assignment')
        .filter(isEnforcing)
        .map((assignment) => this.#around.profiles.lineupOf(assignment, view));
      return [...new Set(lineups)].flatMap((lineup) => lineup.flatMap(({ rule }) => rule.identities));
    };
    if (this.#lasting === undefined) {
      const before = new Set(appliedIn(this.before));
      this.#lasting = new Set(appliedIn(this.after).filter((identity) => before.has(identity)));
    }
    return this.#lasting;
  }
}

function note(posts: Posts, assignment: string, point: string): void {
  remember(posts, assignment, () => new Set<string>()).add(point);
}
