// What the files make of the grants that are live: they may adopt one, pass on its condition, or have no need of it.

import type { GrantNeed } from '../../model/desired.js';
import { idKey, sameId, scopeOf } from '../../model/ids.js';
import { principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import { type Grant, grantKey } from '../../model/kinds/grant.js';
import { isAssignment } from '../../model/kinds/index.js';
import { readKey } from '../../model/live.js';
import { grantClaimantOf, grantMadeFor } from '../../model/stamp.js';
import type { PlanContext } from '../context.js';
import type { Transition } from '../transitions.js';
import { adoptedAt, endingPrincipal, hasUnboundStamp, lastingPrincipal, ofKind } from '../transitions.js';

export function sameCondition(a: string | undefined, b: string | undefined): boolean {
  const [left, right] = [a, b].map((condition) => condition?.replace(/\s+/g, ' ').trim());
  return left === right;
}

/** Whether a grant that someone else made becomes ours, because its assignment was adopted and the files list it. */
export function adoptsGrant(
  grant: Grant,
  need: GrantNeed,
  transition: Transition,
  { desired: { ownership }, now }: PlanContext,
): boolean {
  const { live, type } = transition;
  if (ownership.epac || type === 'twin' || !live || grantMadeFor(grant, ownership) !== undefined) return false;
  const claimant = grantClaimantOf(grant);
  if (claimant !== undefined) return ownership.adoptFrom.includes(claimant);
  const isUnderRoles = need.neededBy.length === 0;
  const adoption = adoptedAt(transition, now);
  // A stamp without the hash of its ID does not say whether it came by adoption.
  if (adoption === undefined) return isUnderRoles && hasUnboundStamp(live);
  // Azure's clock is known only to the second.
  if (Date.parse(grant.createdOn ?? '') > Date.parse(adoption) + 2000) return false;
  // A user-assigned identity may have been given a policy's role for other ends.
  return isUnderRoles || need.principalId === undefined;
}

/**
 * The condition under which an assignment's earlier identities hold a role. A new grant keeps it, so that no
 * replacement, move or new target widens the role.
 */
export function inheritedCondition({ scope, role }: GrantNeed, earlier: readonly Grant[]): string | undefined {
  const same = earlier.filter((grant) => grant.role === role);
  const here = same.filter((grant) => sameId(grant.scope, scope));
  const nearest = here.length > 0 ? here : same;
  const isLimited =
    here.length > 0 ? here.some(({ condition }) => condition) : same.every(({ condition }) => condition);
  return isLimited ? nearest.find(({ condition }) => condition)?.condition : undefined;
}

/** Our grants that provably nothing needs, other than those that go with a system identity. */
export function unneededGrants(context: PlanContext): Grant[] {
  const { desired, live, transitions, isKeptScope } = context;
  const needed = new Set(
    [...desired.grants, ...desired.othersGrants].flatMap(({ scope, role, principalId, assignmentId }) => {
      const transition = transitions.get(idKey(assignmentId));
      const principal = principalId ?? (transition && lastingPrincipal(transition));
      return principal ? [grantKey(scope, principal, role)] : [];
    }),
  );
  const ending = new Set(ofKind(transitions, 'assignment').map(endingPrincipal));
  const uncertain = new Set(desired.kept.grantsOf.map(idKey));
  const kept = new Set(desired.kept.ids.map(idKey));
  const untouchable = untouchablePrincipals(context, uncertain);
  return [...live.grants.values()].filter((grant) => {
    const madeFor = grantMadeFor(grant, desired.ownership);
    if (madeFor === undefined || needed.has(grantKey(grant.scope, grant.principalId, grant.role))) return false;
    if (kept.has(idKey(grant.id)) || ending.has(grant.principalId) || untouchable.has(grant.principalId)) return false;
    if (uncertain.has(idKey(madeFor)) || isKeptScope(grant.scope) || isKeptScope(scopeOf(madeFor))) return false;
    return (
      live.objects.has(idKey(madeFor)) ||
      live.outcomes.get(readKey({ what: 'object', id: madeFor }))?.status === 'absent'
    );
  });
}

/** The identities of assignments whose needs are not fully known. */
function untouchablePrincipals(
  { desired, live, transitions }: PlanContext,
  uncertain: ReadonlySet<string>,
): Set<string | undefined> {
  const principals = new Set<string | undefined>();
  const accountedFor = new Set(desired.othersGrants.map((need) => idKey(need.assignmentId)));
  for (const need of desired.grants) if (uncertain.has(idKey(need.assignmentId))) principals.add(need.principalId);
  for (const [key, object] of live.objects) {
    if (!isAssignment(object)) continue;
    const identity = userIdentityOf(object);
    const usersUnknown =
      identity && live.outcomes.get(readKey({ what: 'identityUsers', id: identity }))?.status === 'failed';
    if (usersUnknown || uncertain.has(key) || (!transitions.has(key) && !accountedFor.has(key)))
      principals.add(principalOf(object));
  }
  return principals;
}
