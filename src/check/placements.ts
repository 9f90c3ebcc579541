// Where a resource may turn out to be, when its ID or its location is not wholly known. It is judged in each such place.

import type { Placement } from '../effective/evaluator.js';
import { isByLocation, selectorsOf, slicesOf } from '../effective/selectors.js';
import type { TenantState } from '../effective/state.js';
import { PreparedResource } from '../language/policy/resources.js';
import { isUnknown, mayBe } from '../language/unknown.js';
import { idKey, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import type { DeployedResource } from './resource.js';

export class Placements {
  readonly #state: TenantState;
  readonly #lineage: (id: string) => readonly string[];
  /** The keys of the scopes at which policy differs from that above them. */
  readonly #scopes: readonly string[];
  /** One for each way in which selectors can answer, but for "any other". */
  readonly #regions: readonly string[];

  constructor(state: TenantState, lineage: (id: string) => readonly string[]) {
    const objects = [...state.assignments, ...state.exemptions, ...state.enrollments];
    const excluded = state.assignments.flatMap(({ properties }) => properties.notScopes ?? []);
    this.#state = state;
    this.#lineage = lineage;
    this.#scopes = [...new Set([...objects.map(({ id }) => scopeOf(id)), ...excluded].map(idKey))];
    this.#regions = slicesOf(objects.flatMap(selectorsOf).filter(isByLocation)).flatMap(
      (slice) => slice.resourcelocation || [],
    );
  }

  /** The first is a scope and a region that no policy names. */
  of({ id, body }: DeployedResource): Placement[] {
    const { location } = new PreparedResource(body);
    const locations = isUnknown(location) ? [location, ...this.#regions] : [location];
    const own = this.#lineage(id);
    const lineages = [
      own,
      ...this.#possibleScopes(id, own).map((scope) => [...new Set([...this.#lineage(scope), ...own])]),
    ];
    return lineages.flatMap((lineage) => locations.map((each) => ({ lineage, location: each })));
  }

  #possibleScopes(id: string, own: readonly string[]): string[] {
    const subscription = subscriptionOf(id);
    // Without the right to read the hierarchy, an excluded management group may or may not lie above.
    const isParentUnknown =
      subscription !== undefined &&
      !isUnknown(subscription) &&
      this.#state.tree.node(subscription)?.parent === undefined;
    if (!isParentUnknown && !isUnknown(id)) return [];
    const segments = id.split('/');
    return this.#scopes.filter((scope) => {
      if (own.includes(scope)) return false;
      if (scopeLevel(scope) === 'managementGroup') return isParentUnknown && this.#isExcluded(scope);
      const [, , guid = '', ...rest] = scope.split('/');
      return guid === segments[2]?.toLowerCase() && rest.every((part, at) => mayBe(segments[at + 3] ?? '', part));
    });
  }

  #isExcluded(scope: string): boolean {
    return this.#state.assignments.some(({ properties }) =>
      properties.notScopes?.some((each) => idKey(each) === scope),
    );
  }
}
