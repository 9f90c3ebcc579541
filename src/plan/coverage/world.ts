import { remember } from '../../model/collections.js';
import { idKey, sameId } from '../../model/ids.js';
import { type Assignment, type Exemption, isEnforcing, isExpired, type PolicyObject } from '../../model/objects.js';
import type { View } from '../situation.js';
import type { Atlas } from './atlas.js';
import type { Profile, Profiles } from './profiles.js';
import { selectsSlice } from './slices.js';
import { NO_STANDING, type Standing, type Standings, waiver } from './standings.js';

export interface Surroundings {
  readonly atlas: Atlas;
  readonly profiles: Profiles;
  readonly standings: Standings;
  readonly now: number;
}

const notScopeKeys = new WeakMap<Assignment, ReadonlySet<string>>();

export function isExcluded(assignment: Assignment, lineage: readonly string[]): boolean {
  const excluded = remember(notScopeKeys, assignment, () => new Set(assignment.properties.notScopes?.map(idKey)));
  return excluded.size > 0 && lineage.some((scope) => excluded.has(scope));
}

/** The reference keys that an exemption names. None means the whole assignment. */
export function membersOf(exemption: Exemption): string[] {
  return (exemption.properties.policyDefinitionReferenceIds ?? []).map((id) => id.toLowerCase());
}

/** A model of the tenant that steps are tried on. */
export class World {
  readonly view: View;
  readonly #around: Surroundings;
  readonly #written = new Map<string, PolicyObject | undefined>();
  readonly #profiles = new Map<string, Profile>();

  constructor(base: View, around: Surroundings) {
    this.#around = around;
    this.view = (key) => (this.#written.has(key) ? this.#written.get(key) : base(key));
  }

  /** Stores a body, or with none deletes the object. */
  set(key: string, body: PolicyObject | undefined): void {
    this.#written.set(key, body);
    if (this.#profiles.size === 0) return;
    for (const assignment of this.#around.atlas.assignmentsUsing(key)) this.#profiles.delete(assignment);
  }

  profileOf(key: string): Profile | undefined {
    const assignment = this.view(key);
    if (assignment?.kind !== 'assignment') return undefined;
    return remember(this.#profiles, key, () => this.#around.profiles.of(assignment, this.view));
  }

  /** `point` must lie at or below the assignment's scope. */
  standingOf(key: string, point: string): Standing {
    const assignment = this.view(key);
    if (assignment?.kind !== 'assignment' || !isEnforcing(assignment)) return NO_STANDING;
    const profile = this.profileOf(key);
    if (!profile) return NO_STANDING;
    // A scope is spared alike by `notScopes` and by an exemption, so one may be traded for the other.
    const isLeftOut = isExcluded(assignment, this.#around.atlas.tree.lineage(point));
    return this.#around.standings.of(profile, isLeftOut ? [waiver(undefined, undefined)] : this.#waiversAt(key, point));
  }

  #waiversAt(key: string, point: string): readonly string[] {
    const reaching = this.#around.atlas.exemptionsReaching(key, point);
    if (reaching.length === 0) return [];
    const waivers = new Set<string>();
    for (const exemptionKey of reaching) {
      const exemption = this.view(exemptionKey);
      if (exemption?.kind !== 'exemption' || isExpired(exemption, this.#around.now)) continue;
      if (!sameId(exemption.properties.policyAssignmentId, key)) continue;
      const members = membersOf(exemption);
      const { resourceSelectors } = exemption.properties;
      if (members.length === 0 && !resourceSelectors?.length) return [waiver(undefined, undefined)];
      const slices = resourceSelectors?.length
        ? this.#around.profiles.slices.flatMap((slice, index) => (selectsSlice(resourceSelectors, slice) ? index : []))
        : [undefined];
      for (const member of members.length > 0 ? members : [undefined]) {
        for (const slice of slices) waivers.add(waiver(member, slice));
      }
    }
    return [...waivers].sort();
  }
}
