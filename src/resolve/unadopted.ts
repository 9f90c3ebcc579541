import type { GrantNeed } from '../model/desired.js';
import { positionOf, subjectOf } from '../model/diagnostics.js';
import { nameOf, scopeOf } from '../model/ids.js';
import { principalOf } from '../model/kinds/assignment.js';
import { grantKey } from '../model/kinds/grant.js';
import { roleName } from '../model/roles.js';
import { claimantOf, grantClaimantOf, grantMadeFor } from '../model/stamp.js';
import type { ResolveContext } from './context.js';

/** Names all that bears a mark in `adoptFrom` and is not declared. Nobody deletes it any more, so it stays in force. */
export function reportUnadopted(context: ResolveContext, needs: readonly GrantNeed[]): void {
  const { live, project } = context;
  const { adoptFrom, root } = project.ownership;
  if (adoptFrom.length === 0) return;
  const isFormer = (claimant: string | undefined): boolean => claimant !== undefined && adoptFrom.includes(claimant);
  const objects = [...live.objects.values()].filter(
    (object) =>
      isFormer(claimantOf(object)) &&
      live.tree.contains(root, scopeOf(object.id)) &&
      !context.isOurs(object) &&
      !context.isDeclared(object.id),
  );
  const principalFor = ({ principalId, assignmentId }: GrantNeed): string => {
    const assignment = context.deployed('assignment', assignmentId);
    return principalId ?? (assignment && principalOf(assignment)) ?? '';
  };
  const needed = new Set(needs.map((need) => grantKey(need.scope, principalFor(need), need.role)));
  const grants = [...live.grants.values()].filter(
    (grant) =>
      isFormer(grantClaimantOf(grant)) &&
      grantMadeFor(grant, project.ownership) === undefined &&
      !needed.has(grantKey(grant.scope, grant.principalId, grant.role)),
  );
  const at = positionOf(project.environment.origin, 'adoptFrom');
  const remedy =
    'Declare it, to adopt it. Otherwise delete it by hand, or leave it to its owner and remove `adoptFrom`.';
  for (const object of objects) {
    const message = `The ${object.kind} ${nameOf(object.id)} at ${scopeOf(object.id)} is marked as ${claimantOf(object)}'s and is not in the files, so it stays as it is.`;
    context.diagnostics.warn(at, 'not-adopted', message, remedy, subjectOf(object.id));
  }
  for (const grant of grants) {
    const message = `The grant of ${roleName(grant.role)} ${grant.id} is marked as ${grantClaimantOf(grant)}'s and is not in the files, so it stays as it is.`;
    context.diagnostics.warn(at, 'not-adopted', message, remedy);
  }
}
