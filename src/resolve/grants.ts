// The grants that an assignment's identity needs: for the roles of its policies, and for those that its files list.

import { compareText, groupBy, uniqueBy } from '../model/collections.js';
import type { DeclaredAssignment, DeclaredRole } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { type Position, positionOf } from '../model/diagnostics.js';
import { idKey, isGuid, nameOf, resourceGroupOf, roleGuid, sameId, scopeOf, subscriptionOf } from '../model/ids.js';
import { getPath } from '../model/json.js';
import { type Assignment, hasIdentity } from '../model/kinds/assignment.js';
import { knownRoleNamed, roleName } from '../model/roles.js';
import { grantMadeFor } from '../model/stamp.js';
import { someOf } from '../model/wording.js';
import { type ResolveContext, isDefined } from './context.js';
import type { Lookups } from './lookups.js';
import { type Needs, rolesAtTargets } from './role-needs.js';
import { isGroup } from './scope-names.js';
import type { Scopes } from './scopes.js';

const MAX_NAMED = 3;

interface Holder {
  readonly assignment: Assignment;
  readonly declared: DeclaredAssignment;
}

/** The grants for one of the project's assignments. */
export function grantsFor(
  { context, scopes }: Lookups,
  holder: Holder,
  needs: Needs,
  extras: IdentitySettings,
): GrantNeed[] {
  const { assignment, declared } = holder;
  if (!hasIdentity(assignment)) return [];
  const { grants: reach = 'all' } = declared;
  const listed = needs.roles.filter(({ scope }) => reach === 'all' || (reach === 'scope' && scope === undefined));
  const asked = [...listed, ...extras.roles];
  if (reach === 'all') {
    asked.push(...atTargets(context, scopes, holder, needs, asked));
    reportUnknownNeeds(context, assignment, declared, needs);
  } else if (reach === 'scope') reportUnknownNeeds(context, assignment, declared, { ...needs, uncomputable: [] });

  const grants = mergeNeeds(assignment.id, asked, extras.principalId).filter((need) =>
    isInReach(context, scopes, declared, need),
  );
  const missing = new Set(grants.filter(({ scope }) => isMissing(context, scope)));
  for (const need of missing) keepInItsPlace(context, need);
  reportMissing(
    context,
    declared,
    [...missing].map(({ scope }) => scope),
  );
  return grants.filter((need) => !missing.has(need));
}

/** The roles at what a policy reaches without saying so. Outside the root, only the files can ask for one. */
function atTargets(
  context: ResolveContext,
  scopes: Scopes,
  holder: Holder,
  needs: Needs,
  asked: readonly RoleRequest[],
): RoleRequest[] {
  const { tree, offline } = context.live;
  const { assignment, declared } = holder;
  const own = scopeOf(assignment.id);
  // Offline there is no telling what lies under a group.
  if (offline && isGroup(own)) return [];
  const rolesOver = (target: string): string[] =>
    asked.flatMap(({ role, scope = own }) => (tree.contains(scope, target) ? role : []));
  const unanswered = <Use extends { readonly scope: string }>(uses: readonly Use[]): Use[] =>
    uniqueBy(
      uses.filter(({ scope }) => rolesOver(scope).length === 0),
      ({ scope }) => idKey(scope),
    );

  // A library's placeholder names nothing, and is reported as what it is.
  const isReal = (scope: string): boolean => !declared.placeholders?.some(({ text }) => scope.includes(text));
  const outside = unanswered(needs.targets.filter(({ scope }) => !scopes.isUnderRoot(scope) && isReal(scope)));
  reportMissing(
    context,
    declared,
    outside.flatMap(({ scope }) => (isMissing(context, scope) ? scope : [])),
  );
  for (const { scope, field, roles } of outside.filter((each) => !isMissing(context, each.scope))) {
    const message = `Assignment "${declared.name}" deploys with ${scope}, which is outside the root, so its identity gets no role there.`;
    const remedy = `Add "{ role: ${roleName(roles[0] ?? '')}, scope: ${scope} }" under \`roles\`, or set \`grants: scope\`.`;
    context.diagnostics.warn(positionOf(declared.origin, field), 'target-outside-root', message, remedy);
  }
  const wide = unanswered(needs.unflagged);
  if (wide[0] !== undefined) {
    const message = `Assignment "${declared.name}" points at ${someOf(
      wide.map(({ scope }) => scope),
      MAX_NAMED,
    )}, outside its scope, and its identity has no role there.`;
    const remedy = 'If its deployments read or write there, add a role with that scope under `roles`.';
    context.diagnostics.warn(positionOf(declared.origin, wide[0].field), 'no-grant-at-target', message, remedy);
  }
  return rolesAtTargets(needs, assignment.id, tree).filter(
    ({ role, scope = own }) => scopes.isUnderRoot(scope) && !rolesOver(scope).includes(role),
  );
}

function isInReach(
  context: ResolveContext,
  scopes: Scopes,
  { name, origin }: DeclaredAssignment,
  { assignmentId, scope }: GrantNeed,
): boolean {
  const isExcluded = scopes.exclusionOf(scope) !== undefined;
  if (!isExcluded && !scopes.isDisabled(scope)) return true;
  context.keep('grantsOf', assignmentId);
  const message = `Assignment "${name}" needs a role at ${scope}, which is in ${isExcluded ? 'excludeScopes' : 'a disabled subscription'}, so none is granted there.`;
  return (
    context.diagnostics.warn(
      origin,
      'grant-skipped',
      message,
      'Point it at another target, or grant the role by hand.',
    ) ?? false
  );
}

/** Only Azure's word counts against a target: the right to read may be on the resource alone. */
function isMissing(context: ResolveContext, scope: string): boolean {
  const { live, wants, project } = context;
  if (live.tree.node(scope) || context.holdsGrants(scope)) return false;
  // The search for our grants proves most targets, so it is waited for.
  if (wants.ask({ what: 'ours', id: project.environment.root }) === undefined) return false;
  // One resource group that is gone answers for all that it would hold.
  for (const id of new Set([subscriptionOf(scope) ?? scope, resourceGroupOf(scope) ?? scope, scope])) {
    const status = live.tree.node(id) ? 'found' : wants.ask({ what: 'resource', id })?.status;
    if (status === undefined || status === 'absent') return status === 'absent';
  }
  return false;
}

/**
 * The scope of an entry under `roles` may be mistyped, so the role stays where it is until the new one can be granted.
 */
function keepInItsPlace(context: ResolveContext, { assignmentId, role, neededBy }: GrantNeed): void {
  for (const grant of neededBy.length === 0 ? context.live.grants.values() : []) {
    const madeFor = grant.role === role && grantMadeFor(grant, context.project.ownership);
    if (madeFor && sameId(madeFor, assignmentId)) context.keep('ids', grant.id);
  }
}

function reportMissing(context: ResolveContext, { name, origin }: DeclaredAssignment, scopes: readonly string[]): void {
  const targets = uniqueBy(scopes, idKey);
  if (targets.length === 0) return;
  const message = `Assignment "${name}" needs roles at ${someOf(targets, MAX_NAMED)}, which ${targets.length > 1 ? 'do' : 'does'} not exist, so they are left out.`;
  context.diagnostics.warn(origin, 'target-missing', message, 'Correct the ID, or apply again once it exists.');
}

function reportUnknownNeeds(
  context: ResolveContext,
  { id }: Assignment,
  { name, origin }: DeclaredAssignment,
  needs: Needs,
): void {
  const consequence = `None of the roles that assignment "${name}" holds is revoked.`;
  for (const { policy, parameter, field, reason } of needs.uncomputable) {
    const message = `The scope that "${policy}" needs roles at, in its parameter "${parameter}", is unknown: ${reason}. ${consequence}`;
    const remedy = 'Give the parameter a full resource ID, or add the role under `roles`.';
    context.diagnostics.warn(positionOf(origin, field), 'grant-scope-unknown', message, remedy);
  }
  if (needs.missing.length > 0 && !context.live.offline) {
    const message = `Azure does not serve ${needs.missing.map(nameOf).join(', ')}, so the roles for them are unknown. ${consequence}`;
    context.diagnostics.warn(origin, 'grant-scope-unknown', message, 'Add any role that they need under `roles`.');
  }
  if (needs.uncomputable.length + needs.missing.length > 0) context.keep('grantsOf', id);
}

export type RoleRequest = Partial<Needs['roles'][number]> & Pick<GrantNeed, 'role' | 'condition' | 'crossTenant'>;

/** What an assignment's files say about its identity, beyond what its policies ask for. */
export interface IdentitySettings {
  readonly roles: readonly RoleRequest[];
  readonly principalId?: string;
}

export function resolveIdentitySettings(
  context: ResolveContext,
  scopes: Scopes,
  declared: DeclaredAssignment,
): IdentitySettings | undefined {
  const roles = declared.roles.map((role) => resolveRole(context, scopes, role));
  const { identity = 'system' } = declared;
  const at = positionOf(declared.origin, 'identity');
  if (identity === 'none' && roles.length > 0) {
    const message = `Assignment "${declared.name}" lists roles, but has no identity to hold them.`;
    return context.diagnostics.error(at, 'roles-without-identity', message, 'Remove the roles, or the identity key.');
  }
  const isUserAssigned = subscriptionOf(identity) !== undefined && !context.live.offline;
  if (isUserAssigned && scopes.exclusionOf(identity) !== undefined) {
    const message = `The identity ${identity} lies in excludeScopes, so its principal cannot be read.`;
    return context.diagnostics.error(at, 'unknown-identity', message, 'Use another identity, or exclude less.');
  }
  const principal = isUserAssigned ? principalOfIdentity(context, identity, at) : {};
  return principal && roles.every(isDefined) ? { roles: roles.flat(), ...principal } : undefined;
}

function principalOfIdentity(context: ResolveContext, id: string, at: Position): { principalId: string } | undefined {
  if (!context.require({ what: 'resource', id }, `the identity ${id}`, at)) return undefined;
  const principalId = getPath(context.live.resources.get(idKey(id)), 'properties', 'principalId');
  if (typeof principalId === 'string') return { principalId: principalId.toLowerCase() };
  const remedy = 'Create the identity first, or correct its ID.';
  const message = `There is no user-assigned identity with the ID ${id}.`;
  return context.diagnostics.error(at, 'unknown-identity', message, remedy);
}

function resolveRole(
  context: ResolveContext,
  scopes: Scopes,
  { role, scope: name, condition, crossTenant, position }: DeclaredRole,
): RoleRequest[] | undefined {
  const scope = name && scopes.names.find(name);
  const byId = isGuid(roleGuid(role)) ? roleGuid(role) : knownRoleNamed(role);
  const status = byId ? 'found' : context.require({ what: 'roleNamed', id: role }, `the role "${role}"`, position);
  const guid = byId ?? context.live.roles.get(role.toLowerCase());
  if (name && scope === undefined) return undefined;
  if (guid !== undefined) return [{ role: guid.toLowerCase(), scope, condition, crossTenant }];
  if (context.live.offline) return [];
  const remedy = "Give the role's exact name, or its GUID.";
  return status && context.diagnostics.error(position, 'unknown-role', `No role is named "${role}".`, remedy);
}

/** One need for each scope and role. */
export function mergeNeeds(
  assignmentId: string,
  asked: readonly RoleRequest[],
  principalId: string | undefined,
): GrantNeed[] {
  const own = scopeOf(assignmentId);
  const groups = [...groupBy(asked, ({ role, scope = own }) => `${idKey(scope)} ${role}`)].sort(([a], [b]) =>
    compareText(a, b),
  );
  return groups.map(([, same]) => {
    const { role, scope = own } = same[0] as RoleRequest;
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
