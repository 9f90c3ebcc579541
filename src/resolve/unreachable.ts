// Our live objects where a run cannot or may not act. They stay, with their roles.
import { addTo } from '../model/collections.js';
import { idKey, nameOf, scopeOf, subscriptionOf } from '../model/ids.js';
import { roleName } from '../model/roles.js';
import { grantMadeFor } from '../model/stamp.js';
import type { Context } from './context.js';
import { isGroup } from './scope-names.js';
import type { Scopes } from './scopes.js';

export function keepUnreachable(context: Context, scopes: Scopes): void {
  const { live, project } = context;
  const stranded = new Map<string, string[]>();
  const keep = (id: string, description: string): boolean => {
    const scope = scopeOf(id);
    if (scopes.isInReach(scope)) return false;
    const exclusion = scopes.exclusionOf(scope);
    const subtree = exclusion ?? subscriptionOf(scope) ?? scope;
    if (exclusion === undefined) addTo(stranded, idKey(subtree), description);
    // The subtree of a group above the root would take in the whole project.
    if (exclusion !== undefined || !isGroup(subtree)) context.keep('scopes', subtree);
    context.keepLive(id);
    return true;
  };
  for (const object of context.ours) keep(object.id, `${object.kind} ${nameOf(object.id)}`);
  for (const grant of live.grants.values()) {
    const assignmentId = grantMadeFor(grant, project.ownership);
    if (assignmentId === undefined) continue;
    const description = `role ${roleName(grant.role)} at ${grant.scope} for ${nameOf(assignmentId)}`;
    if (keep(assignmentId, description)) context.keep('grantsOf', assignmentId);
  }
  for (const node of live.tree.nodes) if (node.disabled) context.keep('scopes', node.id);
  for (const [scope, held] of stranded) reportStranded(context, scopes, scope, held);
}

function reportStranded(context: Context, scopes: Scopes, scope: string, held: readonly string[]): void {
  const state = scopes.isDisabled(scope) ? 'is disabled' : `is no longer under ${nameOf(scopes.root)}`;
  const message = `${scopes.describe(scope)} ${state}. These of ours stay as they are: ${held.toSorted().join('; ')}.`;
  const remedy = 'Bring it back to have them managed again, or delete them by hand.';
  context.warn('objects-out-of-reach', context.project.environment.origin, message, remedy);
}
