// A grant of ours to a user-assigned identity stays for as long as anyone's assignment needs it.

import { groupBy } from '../model/collections.js';
import type { GrantNeed } from '../model/desired.js';
import { idKey } from '../model/ids.js';
import { type Assignment, principalOf, userIdentityOf } from '../model/kinds/assignment.js';
import { type PolicyObject, isAssignment } from '../model/kinds/index.js';
import { grantMadeFor } from '../model/stamp.js';
import type { ResolveContext } from './context.js';
import { mergeNeeds } from './grants.js';
import type { PolicyBodies } from './policy-bodies.js';
import { RoleNeeds, rolesAtTargets } from './role-needs.js';

export function othersGrants(context: ResolveContext, bodies: PolicyBodies): GrantNeed[] {
  const { live, project } = context;
  const ourGrants = [...live.grants.values()].flatMap((grant) => {
    const assignmentId = grantMadeFor(grant, project.ownership);
    return assignmentId === undefined ? [] : [{ assignmentId, principalId: grant.principalId.toLowerCase() }];
  });
  const byPrincipal = groupBy(ourGrants, ({ principalId }) => principalId);
  const keepGrantsTo = (principalId: string, cause: string): void => {
    for (const { assignmentId } of byPrincipal.get(principalId) ?? []) context.keep('grantsOf', assignmentId);
    const message = `${cause}, so no role of the shared identity ${principalId} is revoked.`;
    const remedy = 'Run the command again once that can be read.';
    context.diagnostics.warn(undefined, 'shared-identity-unknown', message, remedy);
  };
  for (const id of identitiesToAskAbout(context, byPrincipal.keys())) {
    const outcome = context.wants.ask({ what: 'identityUsers', id });
    if (outcome?.status === 'failed')
      context.readFailed(outcome, `the assignments that use the identity ${id}`, undefined);
  }
  const roleNeeds = new RoleNeeds(context.catalog, false);
  return [...live.objects.values()].filter(usesUserIdentity).flatMap((assignment) => {
    const principalId = principalOf(assignment) ?? '';
    if (!byPrincipal.has(principalId) || !context.isOthers(assignment)) return [];
    const state = bodies.readReferences(assignment);
    if (state === 'pending') return [];
    const needs = roleNeeds.of(assignment);
    const { missing, uncomputable } = needs;
    if (state !== 'read' || missing.length + uncomputable.length > 0)
      keepGrantsTo(principalId, `The needs of ${assignment.id} are unknown`);
    return mergeNeeds(assignment.id, [...needs.roles, ...rolesAtTargets(needs, assignment.id, live.tree)], principalId);
  });
}

/** For each principal that holds a grant of ours and is no system identity of ours: its identity's ID, if known. */
function identitiesToAskAbout(context: ResolveContext, principals: Iterable<string>): string[] {
  const assignments = context.ours.filter(isAssignment);
  const holders = new Map(assignments.map((each) => [principalOf(each), each]));
  return [...principals].flatMap((principalId) => {
    const holder = holders.get(principalId);
    // Once our last assignment with an identity has gone, only the grant's principal is left to go by.
    const id = holder ? userIdentityOf(holder) : principalId;
    return id === undefined ? [] : idKey(id);
  });
}

function usesUserIdentity(object: PolicyObject): object is Assignment {
  return isAssignment(object) && userIdentityOf(object) !== undefined;
}
