import { idKey, scopeOf } from '../../model/ids.js';
import { principalOf, userIdentityOf } from '../../model/kinds/assignment.js';
import { type Grant, grantKey } from '../../model/kinds/grant.js';
import { readKey } from '../../model/live.js';
import { grantMadeFor } from '../../model/stamp.js';
import type { Situation } from '../situation.js';
import { ofKind } from '../transitions.js';
import { endingPrincipal, lastingPrincipal } from './identities.js';

/** Our grants that provably nothing needs, other than those that go with a system identity. */
export function unneededGrants(situation: Situation): Grant[] {
  const { desired, live, transitions, isKeptScope } = situation;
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
  const untouchable = untouchablePrincipals(situation, uncertain);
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
  { desired, live, transitions }: Situation,
  uncertain: ReadonlySet<string>,
): Set<string | undefined> {
  const principals = new Set<string | undefined>();
  const accountedFor = new Set(desired.othersGrants.map((need) => idKey(need.assignmentId)));
  for (const need of desired.grants) if (uncertain.has(idKey(need.assignmentId))) principals.add(need.principalId);
  for (const [key, object] of live.objects) {
    if (object.kind !== 'assignment') continue;
    const identity = userIdentityOf(object);
    const usersUnknown =
      identity && live.outcomes.get(readKey({ what: 'identityUsers', id: identity }))?.status === 'failed';
    if (usersUnknown || uncertain.has(key) || (!transitions.has(key) && !accountedFor.has(key)))
      principals.add(principalOf(object));
  }
  return principals;
}
