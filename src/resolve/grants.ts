import { compareText, groupBy, uniqueBy } from '../model/collections.js';
import type { DeclaredAssignment, DeclaredRole } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { type Position, positionOf } from '../model/diagnostics.js';
import { idKey, isGuid, nameOf, roleGuid, scopeOf, subscriptionOf } from '../model/ids.js';
import { getPath } from '../model/json.js';
import { type Assignment, hasIdentity } from '../model/objects.js';
import { knownRoleNamed } from '../model/roles.js';
import { type Context, isDefined } from './context.js';
import type { Needs } from './role-needs.js';
import { isGroup } from './scope-names.js';
import type { Scopes } from './scopes.js';

type Asked = { readonly role: string; readonly scope?: string; readonly policy?: string; readonly crossTenant?: true };

/** What an assignment's files say about its identity, beyond what its policies ask for. */
export interface Extras {
  readonly roles: readonly Asked[];
  readonly principalId?: string;
}

export function resolveExtras(context: Context, scopes: Scopes, declared: DeclaredAssignment): Extras | undefined {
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

function principalOfIdentity(context: Context, id: string, at: Position): { principalId: string } | undefined {
  if (!context.require({ what: 'resource', id }, `the identity ${id}`, at)) return undefined;
  const principalId = getPath(context.live.resources.get(idKey(id)), 'properties', 'principalId');
  if (typeof principalId === 'string') return { principalId: principalId.toLowerCase() };
  const remedy = 'Create the identity first, or correct its ID.';
  return context.error('unknown-identity', at, `There is no user-assigned identity with the ID ${id}.`, remedy);
}

function resolveRole(
  context: Context,
  scopes: Scopes,
  { role, scope: name, crossTenant, position }: DeclaredRole,
): Asked[] | undefined {
  const scope = name && scopes.names.find(name);
  const byId = isGuid(roleGuid(role)) ? roleGuid(role) : knownRoleNamed(role);
  const status = byId ? 'found' : context.require({ what: 'roleNamed', id: role }, `the role "${role}"`, position);
  const guid = byId ?? context.live.roles.get(role.toLowerCase());
  if (name && scope === undefined) return undefined;
  if (guid !== undefined) return [{ role: guid.toLowerCase(), scope, crossTenant }];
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
    return { assignmentId, scope, role, ...(principalId && { principalId }), neededBy, ...crossing };
  });
}

/** The grants for one of the project's assignments. */
export function grantsFor(
  { context, scopes }: { readonly context: Context; readonly scopes: Scopes },
  { assignment, declared }: { readonly assignment: Assignment; readonly declared: DeclaredAssignment },
  needs: Needs,
  extras: Extras,
): GrantNeed[] {
  if (!hasIdentity(assignment)) return [];
  const grants = mergeNeeds(assignment.id, [...needs.roles, ...extras.roles], extras.principalId);
  reportUnknownNeeds(context, assignment, declared, needs);
  reportUngrantedTargets(context, { assignment, declared }, needs, grants);
  return grants.filter(({ scope }) => {
    const why = obstacleAt(context, scopes, scope);
    if (!why) return true;
    context.keep('grantsOf', assignment.id);
    const message = `Assignment "${declared.name}" needs a role at ${scope}, which ${why}, so none is granted there.`;
    return context.warn(
      'grant-skipped',
      declared.origin,
      message,
      'Point it at another target, or grant the role by hand.',
    );
  });
}

/** Why no role can be granted at a scope. A read that is denied is no reason: the right may be on the resource alone. */
function obstacleAt({ live, wants }: Context, scopes: Scopes, scope: string): string | undefined {
  if (scopes.isDisabled(scope)) return 'is in a disabled subscription';
  if (scopes.exclusionOf(scope) !== undefined) return 'is in excludeScopes';
  const id = live.tree.knows(scope) ? undefined : subscriptionOf(scope);
  const isGone = id !== undefined && wants.ask({ what: 'resource', id })?.status === 'absent';
  return isGone ? 'is in a subscription that does not exist' : undefined;
}

function reportUngrantedTargets(
  context: Context,
  { assignment, declared }: { readonly assignment: Assignment; readonly declared: DeclaredAssignment },
  needs: Needs,
  grants: readonly GrantNeed[],
): void {
  // Offline there is no telling what lies under a group.
  if (context.live.offline && isGroup(scopeOf(assignment.id))) return;
  const covered = new Set([scopeOf(assignment.id), ...grants.map(({ scope }) => scope)].map(idKey));
  const outside = needs.unflagged.filter(
    ({ scope }) => !context.live.tree.lineage(scope).some((key) => covered.has(key)),
  );
  const [first, ...others] = uniqueBy(outside, ({ scope }) => idKey(scope));
  if (first === undefined) return;
  const targets =
    others.length > 0 ? `${first.scope} and ${others.length} more, which are` : `${first.scope}, which is`;
  const message = `Assignment "${declared.name}" points at ${targets} outside its scope, and its identity has no role there.`;
  const remedy = 'If its deployments read or write there, add a role with that scope under `roles`.';
  context.warn('no-grant-at-target', positionOf(declared.origin, first.field), message, remedy);
}

function reportUnknownNeeds(
  context: Context,
  { id }: Assignment,
  { name, origin }: DeclaredAssignment,
  needs: Needs,
): void {
  const consequence = `None of the roles that assignment "${name}" holds is revoked.`;
  for (const { policy, parameter, field, reason } of needs.uncomputable) {
    const message = `The scope that "${policy}" needs roles at, in its parameter "${parameter}", is unknown: ${reason}. ${consequence}`;
    const remedy = 'Give the parameter a full resource ID, or add the role under `roles`.';
    context.warn('grant-scope-unknown', positionOf(origin, field), message, remedy);
  }
  if (needs.missing.length > 0 && !context.live.offline) {
    const message = `Azure does not serve ${needs.missing.map(nameOf).join(', ')}, so the roles for them are unknown. ${consequence}`;
    context.warn('grant-scope-unknown', origin, message, 'Add any role that they need under `roles`.');
  }
  if (needs.uncomputable.length + needs.missing.length > 0) context.keep('grantsOf', id);
}
