// Every identity holds what it needs, and no grant of ours outlives its need or its identity.
import { membersOf, pinAt, pinsNamedBy, policyFinder } from './coverage.js';
import { breach, byId, isOurs, lower, nameOf, principalOf, scopeOf, systemPrincipalOf } from './objects.js';
import { distinctPairs, reaches } from './selectors.js';

function pinsInForce(assignment) {
  const reached = distinctPairs([assignment]).filter((pair) => reaches(assignment, pair));
  return [...new Set(reached.map((pair) => pinAt(assignment, pair)))];
}

/** Each policy's roles, at the assignment's scope and at every scope that its `assignPermissions` parameters name. */
export function needsOf(assignment, findPolicy, pins = pinsInForce(assignment)) {
  return pins
    .flatMap((pin) => membersOf(assignment, findPolicy, pin))
    .flatMap(({ definition: { properties }, values }) => {
      const targets = Object.entries(properties.parameters ?? {})
        .filter(([, { metadata }]) => String(metadata?.assignPermissions) === 'true')
        .flatMap(([name]) => values[name] || []);
      const roles = properties.policyRule.then.details?.roleDefinitionIds ?? [];
      return [scopeOf(assignment.id), ...targets.map(lower)].flatMap((scope) =>
        roles.map((role) => ({ scope, role: lower(nameOf(role)) })),
      );
    });
}

const givesRole = ({ properties }, principal, role) =>
  properties.principalId === principal && lower(nameOf(properties.roleDefinitionId)) === role;

export function holds(state, principal, { role, scope }, tenant) {
  const chain = tenant.chain(scope);
  return state.grants.some((grant) => givesRole(grant, principal, role) && chain.includes(scopeOf(grant.id)));
}

/** Without `wanted`, the extra roles that files ask for are unknown, so no grant to a living identity is surplus. */
export function* roleBreaches({ baseline, final, wanted, memory }, { owner, tenant, isIgnored }) {
  const findPolicy = policyFinder(final, tenant);
  const declared = byId(wanted?.assignments ?? []);
  const needsWith = (pinsOf) =>
    final.assignments.flatMap((assignment) => {
      const scope = scopeOf(assignment.id);
      const extras = (declared.get(lower(assignment.id))?.extraRoles ?? []).map((role) => ({
        scope,
        role: nameOf(role),
      }));
      const principal = principalOf(assignment);
      return [...needsOf(assignment, findPolicy, pinsOf(assignment)), ...extras].map((need) => ({
        ...need,
        assignment,
        principal,
      }));
    });
  // A version that is named but applies nowhere need not have its roles, but may.
  const [needs, tolerated] = [needsWith(pinsInForce), needsWith(pinsNamedBy)];
  for (const need of needs.filter(({ assignment }) => !isIgnored(assignment.id))) {
    if (holds(final, need.principal, need, tenant)) continue;
    const lack = `${need.assignment.id} lacks ${need.role} at ${need.scope}.`;
    const wasGranted = (grant) => givesRole(grant, need.principal, need.role) && scopeOf(grant.id) === need.scope;
    if (isOurs(need.assignment, owner)) yield breach('roles: missing', lack);
    else if (baseline.grants.some(wasGranted)) yield breach("roles: taken from someone's assignment", lack);
  }
  // An assignment at a scope that is gone or out of reach keeps its grants, wherever they are.
  const madeFor = ({ properties }) =>
    memory.principals.get(properties.principalId) ?? properties.description?.split(' ').at(-1);
  for (const grant of final.grants.filter((one) => !isIgnored(one.id) && !isIgnored(madeFor(one) ?? ''))) {
    const { principalId } = grant.properties;
    const holders = final.assignments.filter((assignment) => principalOf(assignment) === principalId);
    const what = `${nameOf(grant.properties.roleDefinitionId)} at ${scopeOf(grant.id)} for ${principalId}`;
    const isNeeded = tolerated.some(
      (need) => givesRole(grant, need.principal, need.role) && need.scope === scopeOf(grant.id),
    );
    // Someone's grant is ours to revoke only when we end its identity, not when that was deleted in the portal.
    const endedHere = baseline.assignments.some((one) => isOurs(one, owner) && systemPrincipalOf(one) === principalId);
    if (holders.length === 0 && (isOurs(grant, owner) || endedHere)) {
      yield breach('leftover: orphaned role', `${what} outlives its assignment.`);
    } else if (wanted && isOurs(grant, owner) && !isNeeded && !holders.some(({ id }) => isIgnored(id))) {
      yield breach('leftover: unneeded role', `${what} is needed by nothing.`);
    }
  }
}
