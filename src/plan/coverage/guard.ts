// The no-gap guarantee, as a check of one write. A *cell* is one rule in one slice of one scope. A write is safe if no
// assignment comes to enforce a stray effect in a cell, and if each cell that one lets go of is upheld by another.
import { groupBy, memoize } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { isEnforcing } from '../../model/kinds/assignment.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Situation, View } from '../situation.js';
import { Atlas } from './atlas.js';
import { type Arena, type Contest, Contests } from './contest.js';
import type { Cells } from './grid.js';
import { Repertoires } from './repertoires.js';
import { NO_STANDING, rulesAtStake, type Standing } from './standings.js';
import { Waivers } from './waivers.js';
import { FixedWorld, type Surroundings, World } from './world.js';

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
type Posts = Map<string, Set<string>>;

interface Handover {
  /** Where the write begins to uphold a duty. */
  readonly gains: Posts;
  /** The assignments that uphold what the write lets go of. */
  readonly heirs: Posts;
}

export interface Assessment extends Handover {
  readonly breaches: readonly Breach[];
}

const HARMLESS: Assessment = { breaches: [], gains: new Map(), heirs: new Map() };

export class Guard implements Arena {
  readonly atlas: Atlas;
  readonly repertoires: Repertoires;
  readonly before: FixedWorld;
  readonly after: FixedWorld;
  readonly #around: Surroundings;
  readonly #situation: Situation;
  readonly #contests = new Contests(this);
  #lasting: ReadonlySet<string> | undefined;

  /** `bodies` are all that will be written. */
  constructor(situation: Situation, bodies: readonly PolicyObject[]) {
    const { live, profiles, now, transitions } = situation;
    const stored = [...live.objects.values(), ...bodies];
    const desired = [...transitions.values()].flatMap((each) => each.desired ?? []);
    this.atlas = new Atlas(live.tree, stored);
    this.repertoires = new Repertoires([...stored, ...desired], live.builtIns, profiles.lineups);
    this.#around = { atlas: this.atlas, profiles, waivers: new Waivers(profiles.slices, now) };
    this.#situation = situation;
    this.before = new FixedWorld(this.start());
    this.after = new FixedWorld(this.start(situation.after));
  }

  /** A model that starts as `view`, or else as the tenant before any step. */
  start(view: View = this.#situation.before): World {
    return new World(view, this.#around);
  }

  /** Makes the write in `world`, and says what it did to the guarantees. */
  write(world: World, key: string, body: PolicyObject | undefined): Assessment {
    const delicate = this.#delicateMoves(world, key, body);
    if (delicate.length === 0) return HARMLESS;
    const handover: Handover = { gains: new Map(), heirs: new Map() };
    return { breaches: delicate.flatMap((moves) => this.#breachesBy(moves, world, handover)), ...handover };
  }

  /** The same, when only the breaches are wanted. */
  check(world: World, key: string, body: PolicyObject | undefined): Breach[] {
    return this.#delicateMoves(world, key, body).flatMap((moves) => this.#breachesBy(moves, world));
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

  /** Makes the write, and gives for each assignment the moves that may matter. */
  #delicateMoves(world: World, key: string, body: PolicyObject | undefined): Move[][] {
    const top = (world.view(key) ?? body)?.kind === 'exemption' ? idKey(scopeOf(key)) : undefined;
    const posts = world.assignmentsMovedBy(key, body).flatMap((assignment) => this.#ownPosts(assignment, top));
    const previous = posts.map(({ assignment, point }) => world.standingOf(assignment, point));
    world.set(key, body);
    const moves = posts.map(({ assignment, point }, at): Move => {
      return { assignment, point, from: previous[at] ?? NO_STANDING, to: world.standingOf(assignment, point) };
    });
    const delicate = moves.filter((move) => !this.#isHarmless(move));
    return [...groupBy(delicate, ({ assignment }) => assignment).values()];
  }

  #breachesBy(moves: readonly Move[], world: World, handover?: Handover): Breach[] {
    const contest = this.#contests.over(new Set(moves.map(({ from, to }) => rulesAtStake(from, to))));
    const breaches: Breach[] = [];
    for (const move of moves) {
      const { assignment, point: own } = move;
      if (!handover && move.from === NO_STANDING && this.#endsAsItMay(move)) continue;
      const [was, is] = [contest.grid.coverOf(move.from), contest.grid.coverOf(move.to)];
      for (const point of this.atlas.pointsGovernedBy(assignment, own)) {
        if (point !== own && !contest.isDistinct(point)) continue;
        const { gains, wrong, lost } = contest.expectationAt(point).judge(was, is);
        const lapsed = lost === 0n ? lost : this.#handOver(world, { point, contest, cells: lost }, handover?.heirs);
        if (gains && handover) note(handover.gains, assignment, own);
        if (wrong !== 0n) breaches.push({ assignment, point, contest, fault: 'stray', cells: wrong });
        if (lapsed !== 0n) breaches.push({ assignment, point, contest, fault: 'lapse', cells: lapsed });
      }
    }
    return breaches;
  }

  /** Gives the cells that nobody upholds, and notes in `heirs` all who uphold some. */
  #handOver(
    world: World,
    { point, contest, cells }: Pick<Breach, 'point' | 'contest' | 'cells'>,
    heirs?: Posts,
  ): Cells {
    const expectation = contest.expectationAt(point);
    let lapsed = cells;
    for (const rival of contest.rivalsReaching(point)) {
      const upheld = cells & expectation.upheldBy(contest.grid.coverOf(world.standingOf(rival, point)));
      if (upheld === 0n) continue;
      lapsed &= ~upheld;
      if (heirs) note(heirs, rival, this.atlas.ownPointOver(rival, point));
      else if (lapsed === 0n) break;
    }
    return lapsed;
  }

  /** Whether a move has an empty verdict whatever others do. Only a rule that lasts through the run can bear a duty. */
  #isHarmless(move: Move): boolean {
    const rules = rulesAtStake(move.from, move.to);
    if (rules.length === 0) return true;
    const lasting = this.#lastingIdentities();
    if (lasting.size > 0 && rules.some(({ identities }) => identities.some((each) => lasting.has(each)))) return false;
    return this.#endsAsItMay(move);
  }

  /** An effect that the assignment has before or after the run is never stray. */
  #endsAsItMay({ assignment, point, to }: Move): boolean {
    const isAsIn = (world: FixedWorld) => rulesAtStake(world.standingOf(assignment, point), to).length === 0;
    return to === NO_STANDING || isAsIn(this.after) || isAsIn(this.before);
  }

  #lastingIdentities(): ReadonlySet<string> {
    const appliedIn = ({ view }: FixedWorld): string[] => {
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
  memoize(posts, assignment, () => new Set<string>()).add(point);
}
