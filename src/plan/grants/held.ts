// What a need makes of the grants that are live: it may adopt one, change its condition, or inherit a condition.

import type { GrantNeed } from '../../model/desired.js';
import { sameId } from '../../model/ids.js';
import type { Grant } from '../../model/kinds/grant.js';
import { grantClaimantOf, grantMadeFor, type Ownership } from '../../model/stamp.js';
import { hasUnboundStamp, isAdopted, type Transition } from '../transitions.js';

export function sameCondition(a: string | undefined, b: string | undefined): boolean {
  const [left, right] = [a, b].map((condition) => condition?.replace(/\s+/g, ' ').trim());
  return left === right;
}

/** Whether a grant that someone else made becomes ours, because its assignment was adopted and the files list it. */
export function adoptsGrant(grant: Grant, need: GrantNeed, transition: Transition, ownership: Ownership): boolean {
  const { live, twin } = transition;
  if (ownership.epac || twin || !live || grantMadeFor(grant, ownership) !== undefined) return false;
  const claimant = grantClaimantOf(grant);
  if (claimant !== undefined) return ownership.adoptFrom.includes(claimant);
  const isUnderRoles = need.neededBy.length === 0;
  // A stamp without the hash of its ID does not say whether it came by adoption.
  if (!isAdopted(transition)) return isUnderRoles && hasUnboundStamp(live);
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
