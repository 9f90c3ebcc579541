// The grants that an assignment's identity needs: for the roles of its policies, and for those that its files list.

import { compareText, groupBy, uniqueBy } from '../model/collections.js';
import type { DeclaredAssignment, DeclaredRole } from '../model/declared.js';
import type { GrantNeed } from '../model/desired.js';
import { type Position, positionOf } from '../model/diagnostics.js';
import { idKey, isGuid, nameOf, resourceGroupOf, roleGuid, sameId, scopeOf, subscriptionOf } from '../model/ids.js';
import { getPath } from '../model/json.js';
import { type Assignment, hasIdentity, principalOf, userIdentityOf } from '../model/kinds/assignment.js';
import { isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { knownRoleNamed, roleName } from '../model/roles.js';
import { grantMadeFor } from '../model/stamp.js';
import { someOf } from '../model/wording.js';
import { isDefined, type ResolveContext } from './context.js';
import type { Lookups } from './lookups.js';
import type { PolicyBodies } from './policy-bodies.js';
import { type Needs, RoleNeeds, rolesAtTargets } from './role-needs.js';
import { isGroup } from './scope-names.js';

/** The assignment whose identity gets the grants. */
interface Grantee extends Pick<Lookups, 'context' | 'scopes'> {
  readonly assignment: Assignment;
  readonly declared: DeclaredAssignment;
}

type RoleRequest = Partial<Needs['roles'][number]> & Pick<GrantNeed, 'role' | 'condition' | 'crossTenant'>;

/** What an assignment's files say about its identity, beyond what its policies ask for. */
interface IdentitySettings {
  readonly roles: readonly RoleRequest[];
  readonly principalId?: string;
}

/** The grants for one of the project's assignments. */
export function grantsFor(grantee: Grantee, needs: Needs, settings: IdentitySettings): GrantNeed[] {
  const { context, assignment, declared } = grantee;
  if (!hasIdentity(assignment)) return [];
  const { grants: reach = 'all' } = declared;
  const listed = needs.roles.filter(({ scope }) => reach === 'all' || (reach === 'scope' && scope === undefined));
  const asked = [...listed, ...settings.roles];
  if (reach === 'all') {
    asked.push(...atTargets(grantee, needs, asked));
    reportUnknownNeeds(grantee, needs);
  } else if (reach === 'scope') reportUnknownNeeds(grantee, { ...needs, uncomputable: [] });

  const grants = mergeNeeds(assignment.id, asked, settings.principalId).filter((need) => isInReach(grantee, need));
  const missing = new Set(grants.filter(({ scope }) => isMissing(context, scope)));
  for (const need of missing) keepInItsPlace(context, need);
  reportMissing(grantee, [...missing]);
  return grants.filter((need) => !missing.has(need)).map((need) => withDelegation(need, context.live));
}

function withDelegation(need: GrantNeed, { delegations }: Live): GrantNeed {
  return delegations?.has(idKey(subscriptionOf(need.scope) ?? '')) ? { ...need, crossTenant: true } : need;
}

/** The roles at what a policy reaches without saying so. Outside the root, only the files can ask for one. */
function atTargets(grantee: Grantee, needs: Needs, asked: readonly RoleRequest[]): RoleRequest[] {
  const { context, scopes, assignment, declared } = grantee;
  const { tree, offline } = context.live;
  const own = scopeOf(assignment.id);
  // Offline there is no telling what lies under a group.
  if (offline && isGroup(own)) return [];
  const askedAt = groupBy(asked, ({ scope = own }) => idKey(scope));
  const askedOver = (target: string): RoleRequest[] => tree.lineage(target).flatMap((key) => askedAt.get(key) ?? []);
  const unanswered = <Use extends { readonly scope: string }>(uses: readonly Use[]): Use[] =>
    uniqueBy(
      uses.filter(({ scope }) => askedOver(scope).length === 0),
      ({ scope }) => idKey(scope),
    );

  // A library's placeholder names nothing, and is reported as what it is.
  const isReal = (scope: string): boolean => !declared.placeholders?.some(({ text }) => scope.includes(text));
  const outside = unanswered(needs.targets.filter(({ scope }) => !scopes.isUnderRoot(scope) && isReal(scope)));
  const missing = outside.filter(({ scope }) => isMissing(context, scope));
  reportMissing(grantee, missing);
  for (const { scope, field, roles } of outside.filter((each) => !missing.includes(each))) {
    const message = `Assignment "${declared.name}" deploys with ${scope}, which is outside the root, so its identity gets no role there.`;
    const remedy = `Add "{ role: ${roleName(roles[0] ?? '')}, scope: ${scope} }" under \`roles\`, or set \`grants: scope\`.`;
    context.diagnostics.warn(positionOf(declared.origin, field), 'target-outside-root', message, remedy);
  }
  const wide = unanswered(needs.unflagged);
  if (wide[0] !== undefined) {
    const named = wide.map(({ scope }) => scope);
    const message = `Assignment "${declared.name}" points at ${someOf(named)}, outside its scope, and its identity has no role there.`;
    const remedy = 'If its deployments read or write there, add a role with that scope under `roles`.';
    context.diagnostics.warn(positionOf(declared.origin, wide[0].field), 'no-grant-at-target', message, remedy);
  }
  return rolesAtTargets(needs, assignment.id, tree).filter(
    ({ role, scope = own }) => scopes.isUnderRoot(scope) && !askedOver(scope).some((each) => each.role === role),
  );
}

function isInReach(
  { context, scopes, declared: { name, origin } }: Grantee,
  { assignmentId, scope }: GrantNeed,
): boolean {
  const isExcluded = scopes.exclusionOf(scope) !== undefined;
  if (!isExcluded && !scopes.isDisabled(scope)) return true;
  context.keep('grantsOf', assignmentId);
  const message = `Assignment "${name}" needs a role at ${scope}, which is in ${isExcluded ? 'excludeScopes' : 'a disabled subscription'}, so none is granted there.`;
  context.diagnostics.warn(origin, 'grant-skipped', message, 'Point it at another target, or grant the role by hand.');
  return false;
}

/** Only Azure's word counts against a target: the right to read may be on the resource alone. */
function isMissing(context: ResolveContext, scope: string): boolean {
  const { live, wants, project } = context;
  if (live.tree.node(scope) || context.holdsGrants(scope)) return false;
  // The search for our grants proves most targets, so it is waited for.
  if (wants.ask({ what: 'ours', id: project.environment.root }) === undefined) return false;
  const ids = [subscriptionOf(scope) ?? scope, resourceGroupOf(scope) ?? scope, scope];
  return ids.some((id) => !live.tree.node(id) && wants.ask({ what: 'resource', id })?.status === 'absent');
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

function reportMissing({ context, declared: { name, origin } }: Grantee, missing: readonly { scope: string }[]): void {
  const targets = uniqueBy(missing, ({ scope }) => idKey(scope)).map(({ scope }) => scope);
  if (targets.length === 0) return;
  const message = `Assignment "${name}" needs roles at ${someOf(targets)}, which ${targets.length > 1 ? 'do' : 'does'} not exist, so they are left out.`;
  context.diagnostics.warn(origin, 'target-missing', message, 'Correct the ID, or apply again once it exists.');
}

function reportUnknownNeeds({ context, assignment: { id }, declared: { name, origin } }: Grantee, needs: Needs): void {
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

export function resolveIdentitySettings(lookups: Lookups, declared: DeclaredAssignment): IdentitySettings | undefined {
  const { context, scopes } = lookups;
  const roles = declared.roles.map((role) => resolveRole(lookups, role));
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

function resolveRole({ context, scopes }: Lookups, declared: DeclaredRole): RoleRequest[] | undefined {
  const { role, scope: name, condition, crossTenant, position } = declared;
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

/** A grant of ours to a user-assigned identity stays for as long as anyone's assignment needs it. */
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
  const roleNeeds = new RoleNeeds(context.findPolicy, false);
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
