// The no-gap guarantee, as a check of one write. A *cell* is one rule in one slice of one scope. A write is safe if no
// assignment comes to enforce a stray effect in a cell, and if each cell that one lets go of is upheld by another.
import { remember } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import type { PolicyObject } from '../../model/objects.js';
import type { Situation } from '../situation.js';
import { Atlas } from './atlas.js';
import { Expectation, type Verdict } from './expectation.js';
import { NO_STANDING, type Standing, Standings } from './standings.js';
import { type Surroundings, World } from './world.js';

/** An assignment at a scope, both as keys. */
export interface Post {
  readonly assignment: string;
  readonly point: string;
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
    const posts = this.#postsUnder(key, [world.view(key), body]);
    const previous = posts.map(({ assignment, point }) => world.standingOf(assignment, point));
    world.set(key, body);
    const assessment: Assessment = { breaches: [], gains: [], heirs: [] };
    for (const [index, post] of posts.entries()) {
      const [from = NO_STANDING, to] = [previous[index], world.standingOf(post.assignment, post.point)];
      if (from === to) continue;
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

  #postsUnder(key: string, bodies: readonly (PolicyObject | undefined)[]): Post[] {
    const { atlas } = this;
    const exempted = bodies.flatMap((body) =>
      body?.kind === 'exemption' ? [idKey(body.properties.policyAssignmentId)] : [],
    );
    const assignments = exempted.length > 0 ? [...new Set(exempted)] : atlas.assignmentsUsing(key);
    return assignments.flatMap((assignment) => {
      const scope = atlas.scopeOfAssignment(assignment);
      if (scope === undefined) return [];
      const points = atlas.pointsAtOrBelow(exempted.length > 0 ? idKey(scopeOf(key)) : scope);
      return points
        .filter((point) => atlas.tree.lineage(point).includes(scope))
        .map((point) => ({ assignment, point }));
    });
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
