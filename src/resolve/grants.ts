import { compareText, groupBy } from '../model/collections.js';
import type { DeclaredAssignment, DeclaredRole } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { type Position, positionOf } from '../model/diagnostics.js';
import { idKey, isGuid, roleGuid, scopeOf, subscriptionOf } from '../model/ids.js';
import { getPath } from '../model/json.js';
import { knownRoleNamed } from '../model/roles.js';
import { isDefined, type ResolveContext } from './context.js';
import type { Needs } from './role-needs.js';
import type { Scopes } from './scopes.js';

export type Asked = Partial<Needs['roles'][number]> & Pick<GrantNeed, 'role' | 'condition' | 'crossTenant'>;

/** What an assignment's files say about its identity, beyond what its policies ask for. */
export interface Extras {
  readonly roles: readonly Asked[];
  readonly principalId?: string;
}

export function resolveExtras(
  context: ResolveContext,
  scopes: Scopes,
  declared: DeclaredAssignment,
): Extras | undefined {
  const roles = declared.roles.map((role) => resolveRole(context, scopes, role));
  const { identity = 'system' } = declared;
  const at = positionOf(declared.origin, 'identity');
  if (identity === 'none' && roles.length > 0) {
    const message = `Assignment "${declared.name}" lists roles, but has no identity to hold them.`;
    return context.error('roles-without-identity', at, message, 'Remove the roles, or the identity key.');
  }
  const isUserAssigned = subscriptionOf(identity) !== undefined && !context.live.offline;
  if (isUserAssigned && scopes.exclusionOf(identity) !== undefined) {
    const message = `The identity ${identity} lies in excludeScopes, so its principal cannot be read.`;
    return context.error('unknown-identity', at, message, 'Use another identity, or exclude less.');
  }
  const principal = isUserAssigned ? principalOfIdentity(context, identity, at) : {};
  return principal && roles.every(isDefined) ? { roles: roles.flat(), ...principal } : undefined;
}

function principalOfIdentity(context: ResolveContext, id: string, at: Position): { principalId: string } | undefined {
  if (!context.require({ what: 'resource', id }, `the identity ${id}`, at)) return undefined;
  const principalId = getPath(context.live.resources.get(idKey(id)), 'properties', 'principalId');
  if (typeof principalId === 'string') return { principalId: principalId.toLowerCase() };
  const remedy = 'Create the identity first, or correct its ID.';
  return context.error('unknown-identity', at, `There is no user-assigned identity with the ID ${id}.`, remedy);
}

function resolveRole(
  context: ResolveContext,
  scopes: Scopes,
  { role, scope: name, condition, crossTenant, position }: DeclaredRole,
): Asked[] | undefined {
  const scope = name && scopes.names.find(name);
  const byId = isGuid(roleGuid(role)) ? roleGuid(role) : knownRoleNamed(role);
  const status = byId ? 'found' : context.require({ what: 'roleNamed', id: role }, `the role "${role}"`, position);
  const guid = byId ?? context.live.roles.get(role.toLowerCase());
  if (name && scope === undefined) return undefined;
  if (guid !== undefined) return [{ role: guid.toLowerCase(), scope, condition, crossTenant }];
  if (context.live.offline) return [];
  const remedy = "Give the role's exact name, or its GUID.";
  return status && context.error('unknown-role', position, `No role is named "${role}".`, remedy);
}

/** One need for each scope and role. */
export function mergeNeeds(
  assignmentId: string,
  asked: readonly Asked[],
  principalId: string | undefined,
): GrantNeed[] {
  const own = scopeOf(assignmentId);
  const groups = [...groupBy(asked, ({ role, scope = own }) => `${idKey(scope)} ${role}`)].sort(([a], [b]) =>
    compareText(a, b),
  );
  return groups.map(([, same]) => {
    const { role, scope = own } = same[0] as Asked;
    const neededBy = [...new Set(same.flatMap(({ policy }) => policy ?? []))].sort(compareText);
    const crossing = same.some(({ crossTenant }) => crossTenant) && { crossTenant: true as const };
    const parameters = [...new Set(same.flatMap(({ parameter }) => parameter ?? []))].sort(compareText);
    const conditions = [...new Set(same.flatMap(({ condition }) => condition ?? []))];
    // Azure takes one grant of a role at a scope, so it must meet every condition.
    const condition = conditions.length > 1 ? conditions.map((each) => `(${each})`).join(' AND ') : conditions[0];
    const details = { ...(parameters.length > 0 && { parameters }), ...(condition && { condition }), ...crossing };
    return { assignmentId, scope, role, ...(principalId && { principalId }), neededBy, ...details };
  });
}
