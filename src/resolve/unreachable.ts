// Scopes where a run cannot or may not act. Our objects there stay, with their roles.
import { addTo } from '../model/collections.js';
import { idKey, nameOf, parseObjectId, resourceGroupOf, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { roleName } from '../model/roles.js';
import { grantMadeFor } from '../model/stamp.js';
import type { ResolveContext } from './context.js';
import { isGroup } from './scope-names.js';
import type { Scopes } from './scopes.js';

/** Gives one warning for each scope that the files name or that holds something of ours, unless it is excluded. */
export function keepUnreachable(context: ResolveContext, scopes: Scopes): void {
  const held = keepOursOutOfReach(context, scopes);
  for (const node of context.live.tree.nodes) if (node.disabled) context.keep('scopes', node.id);
  for (const key of new Set([...scopes.skipped.keys(), ...held.keys()])) {
    const { scope = key, at = context.project.environment.origin, ids = [] } = scopes.skipped.get(key) ?? {};
    const ours = held.get(key)?.toSorted().join('; ');
    const message = `${scopes.describe(scope)} ${stateOf(scopes, scope)}, so it is skipped.`;
    const staying = ours ? ` These of ours stay as they are: ${ours}.` : '';
    const remedy = `If that is for good, remove it from the files${ours ? ', and delete these by hand' : ''}.`;
    const isWaiver = scopeLevel(scope) === 'resource' && ids.some((id) => parseObjectId(id)?.kind === 'exemption');
    const subject = ids.length > 0 ? { kind: 'project' as const, names: ids } : undefined;
    context.warn('scope-skipped', at, message + staying, isWaiver ? waiverRemedy(scope) : remedy, subject);
  }
}

/** A Deny may be why the resource does not exist. */
function waiverRemedy(scope: string): string {
  const holder = resourceGroupOf(scope) ?? subscriptionOf(scope);
  return `Azure exempts only what exists. To let it be created, exempt ${holder}, or add its ID to the assignment's notScopes.`;
}

function stateOf(scopes: Scopes, scope: string): string {
  if (scopes.isDisabled(scope)) return 'is disabled';
  return scopes.isUnderRoot(scope) ? 'does not exist' : `is gone, or is not under ${nameOf(scopes.root)}`;
}

/** Describes what is kept, by the key of its subscription or group. */
function keepOursOutOfReach(context: ResolveContext, scopes: Scopes): Map<string, string[]> {
  const held = new Map<string, string[]>();
  const keep = (id: string, description: string): boolean => {
    const scope = scopeOf(id);
    if (scopes.isInReach(scope)) return false;
    const exclusion = scopes.exclusionOf(scope);
    const subtree = exclusion ?? subscriptionOf(scope) ?? scope;
    if (exclusion === undefined) addTo(held, idKey(subtree), description);
    // The subtree of a group above the root would take in the whole project.
    if (exclusion !== undefined || !isGroup(subtree)) context.keep('scopes', subtree);
    context.keepLive(id);
    return true;
  };
  for (const object of context.ours) keep(object.id, `${object.kind} ${nameOf(object.id)}`);
  for (const grant of context.live.grants.values()) {
    const assignmentId = grantMadeFor(grant, context.project.ownership);
    if (assignmentId === undefined) continue;
    const description = `role ${roleName(grant.role)} at ${grant.scope} for ${nameOf(assignmentId)}`;
    if (keep(assignmentId, description)) context.keep('grantsOf', assignmentId);
  }
  return held;
}
