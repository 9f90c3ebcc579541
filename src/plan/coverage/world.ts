import { memoize } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { isPolicy, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { View } from '../situation.js';
import type { Atlas } from './atlas.js';
import type { Profile, Profiles } from './profiles.js';
import { NO_STANDING, type Standing, standingUnder } from './standings.js';
import { isExcluded, NO_WAIVER, type Waiver, type Waivers, WHOLE_WAIVER } from './waivers.js';

export interface Surroundings {
  readonly atlas: Atlas;
  readonly profiles: Profiles;
  readonly waivers: Waivers;
}

/** A model of the tenant that steps are tried on. */
export class World {
  readonly view: View;
  readonly #around: Surroundings;
  readonly #written = new Map<string, PolicyObject | undefined>();

  constructor(base: View, around: Surroundings) {
    this.#around = around;
    this.view = (key) => (this.#written.has(key) ? this.#written.get(key) : base(key));
  }

  /** Stores a body, or with none deletes the object. */
  set(key: string, body: PolicyObject | undefined): void {
    if (isPolicy(body ?? this.view(key))) this.forgetPolicies();
    this.#written.set(key, body);
  }

  /** Takes back every write to a key. */
  unset(key: string): void {
    const written = this.#written.get(key);
    this.#written.delete(key);
    if (isPolicy(written ?? this.view(key))) this.forgetPolicies();
  }

  /** To be called when a definition or set changes in the view that this world started from. */
  forgetPolicies(): void {
    this.#around.profiles.forget(this.view);
  }

  /** The assignments whose standing a write may change. */
  assignmentsMovedBy(key: string, body: PolicyObject | undefined): string[] {
    const { atlas, profiles } = this.#around;
    const previous = this.view(key);
    if ((previous ?? body)?.kind === 'assignment') return [key];
    const isAssignment = (each: string): boolean => this.view(each)?.kind === 'assignment';
    if (!isPolicy(previous ?? body)) {
      const exempted = [previous, body].flatMap((each) => (each ? referencesOf(each).map(idKey) : []));
      return [...new Set(exempted)].filter(isAssignment);
    }
    const written: View = (each) => (each === key ? body : this.view(each));
    const sets = [...atlas.referrersOf(key)].filter((each) => this.view(each)?.kind === 'set');
    const changed = [key, ...sets].filter(
      (each) => profiles.lineups.of(each, undefined, this.view) !== profiles.lineups.of(each, undefined, written),
    );
    return [...new Set(changed.flatMap((each) => [...atlas.referrersOf(each)]))].filter(isAssignment);
  }

  profileOf(key: string): Profile | undefined {
    const assignment = this.view(key);
    return assignment?.kind === 'assignment' ? this.#around.profiles.of(assignment, this.view) : undefined;
  }

  /** `point` must lie at or below the assignment's scope. */
  standingOf(key: string, point: string): Standing {
    const assignment = this.view(key);
    if (assignment?.kind !== 'assignment' || !isEnforcing(assignment)) return NO_STANDING;
    const profile = this.#around.profiles.of(assignment, this.view);
    return standingUnder(profile, this.#waiverAt(key, assignment, point));
  }

  #waiverAt(key: string, assignment: Assignment, point: string): Waiver {
    const { atlas, waivers } = this.#around;
    const lineage = atlas.tree.lineage(point);
    // A scope is spared alike by `notScopes` and by an exemption, so one may be traded for the other.
    if (isExcluded(assignment, lineage)) return WHOLE_WAIVER;
    let waiver = NO_WAIVER;
    for (const exemptionKey of atlas.exemptionsAlong(key, lineage)) {
      const exemption = this.view(exemptionKey);
      if (exemption?.kind === 'exemption') waiver = waivers.union(waiver, waivers.of(exemption, key));
    }
    return waiver;
  }
}

/** A world that takes no writes, so that its standings can be remembered. */
export class FixedWorld {
  readonly view: View;
  readonly #world: World;
  readonly #byPoint = new Map<string, Map<string, Standing>>();

  constructor(world: World) {
    this.view = world.view;
    this.#world = world;
  }

  standingOf(key: string, point: string): Standing {
    const here = memoize(this.#byPoint, point, () => new Map<string, Standing>());
    return memoize(here, key, () => this.#world.standingOf(key, point));
  }
}
