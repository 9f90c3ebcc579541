import { addTo, compareText, groupBy } from '../model/collections.js';
import type { DeclaredAssignment } from '../model/declared.js';
import { idKey, nameOf, sameId, scopeOf } from '../model/ids.js';
import { isTwin, type ResolveContext } from './context.js';
import type { Placed, Scopes } from './scopes.js';

type Copy = Placed<DeclaredAssignment>;

/**
 * The live assignments that each of the project's succeeds, by the successor's ID. One that is leaving goes to the
 * nearest successor at or above it. Failing that it is split among those beneath it.
 */
export function predecessorsOf(
  context: ResolveContext,
  scopes: Scopes,
  assignments: readonly Copy[],
): Map<string, string[]> {
  const { tree } = context.live;
  const claims = assignments.flatMap((copy) =>
    (copy.writable ? copy.declared.previously : []).map((text) => ({ copy, text })),
  );
  const claimsByName = groupBy(claims, ({ text }) => nameOf(idKey(text)));
  for (const { copy } of claims) {
    const above = scopes.upwardsFrom(copy.scope).filter((scope) => scopes.isUnderRoot(scope));
    scopes.listAll('assignment', above, copy.declared.origin);
  }
  const predecessors = new Map<string, string[]>();
  const leaving = context.ours.filter(
    (object) => object.kind === 'assignment' && !isTwin(object) && !context.isDeclared(object.id),
  );
  for (const { id } of leaving.sort((a, b) => compareText(a.id, b.id))) {
    const scope = scopeOf(id);
    if (!scopes.isInReach(scope)) continue;
    const named = (claimsByName.get(nameOf(idKey(id))) ?? []).filter(
      ({ text }) => !text.includes('/') || sameId(scopes.names.mapObjectId(text), id),
    );
    const successors = groupBy(new Set(named.map(({ copy }) => copy)), (copy) => idKey(copy.scope));
    const isTopmostBeneath = (key: string): boolean =>
      tree.contains(scope, key) &&
      !tree
        .lineage(key)
        .slice(1)
        .some((above) => successors.has(above));
    const chosen =
      scopes.nearestAbove(scope, successors) ??
      [...successors].flatMap(([key, copies]) => (isTopmostBeneath(key) ? copies : []));
    for (const successor of chosen) addTo(predecessors, successor.id, id);
  }
  return predecessors;
}
