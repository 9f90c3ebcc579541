import type { EpacRules } from '../../model/declared.js';
import type { GrantNeed } from '../../model/desired.js';
import { idKey, nameOf, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, withAzureKind } from '../../model/kinds/assignment.js';
import { type Definition, isRemediating, rolesListedBy } from '../../model/kinds/definition.js';
import { isSet } from '../../model/kinds/index.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import type { Work } from '../../model/work.js';
import { identityOf, resolveEach, withPolicy } from '../assignments.js';
import { grantsFor, resolveIdentitySettings } from '../grants.js';
import { type Needs, RoleNeeds } from '../role-needs.js';
import type { ScopedAssignment } from '../scopes.js';
import { type MemberEffect, memberEffects } from './member-effects.js';
import { notScopesOf } from './not-scopes.js';
import { type AssignedValues, EpacParameters } from './parameters.js';
import type { EpacLookups } from './scopes.js';
import { reportLostRows } from './tables.js';

/** Adds each assignment to what is desired, or keeps its live copy. Gives the grants that EPAC would make for them. */
export function* resolveEpacAssignments(lookups: EpacLookups, copies: readonly ScopedAssignment[]): Work<GrantNeed[]> {
  const { context, scopes, rules, epacScopes } = lookups;
  const parameters = new EpacParameters(lookups);
  const pinnedNeeds = new RoleNeeds(context.findPolicy, false);

  const resolveCopy = (copy: ScopedAssignment): GrantNeed[] | undefined => {
    const { declared } = copy;
    if (!isAssignable(lookups, copy)) return undefined;
    const { notScopes, patterns } = notScopesOf(context, epacScopes, copy) ?? {};
    const shape = declared.epac && parameters.of(declared.epac.leaf, declared.epac.entry);
    const base = withPolicy(lookups, copy, notScopes ?? []);
    if (!notScopes || !shape || !base) return undefined;
    const shaped = withValues(base, shape);
    const { roles, listsRoles } = listedRoles(shaped, context.findPolicy, rules);
    if (declared.epac?.leaf.table) reportLostRows(context, shaped, declared.epac.leaf.table, shape.unlisted);
    // Azure demands an identity for the version of each member that is pinned, whatever the newest one lists.
    const pinned = pinnedNeeds.of(shaped);
    const hasIdentity = listsRoles || pinned.listsRoles;
    const ofIdentity = hasIdentity ? resolveIdentitySettings(lookups, declared) : { roles: [] };
    if (!ofIdentity || !copy.writable) return undefined;
    const assignment: Assignment = hasIdentity
      ? {
          ...shaped,
          identity: identityOf(declared, true),
          location: declared.location ?? context.project.environment.location,
        }
      : { ...shaped, identity: { type: 'None' } };
    context.add({ object: assignment, origin: declared.origin, ...(patterns && { patterns }) });
    if (assignment.identity?.type !== 'SystemAssigned') return [];
    const needs = { roles, listsRoles, targets: [], uncomputable: [], unflagged: [], missing: pinned.missing };
    const grants = grantsFor({ context, scopes, assignment, declared }, needs, ofIdentity);
    return rules.isDelegated ? grants.map((need) => ({ ...need, crossTenant: true })) : grants;
  };
  const grants = yield* resolveEach(context, copies, resolveCopy);
  parameters.reportDropped(copies);
  return grants;
}

/** A scope that is unknown is an error and not skipped: were it mistyped, the assignment meant would be deleted. */
function isAssignable({ context, scopes, epacScopes }: EpacLookups, copy: ScopedAssignment): boolean {
  const { declared, scope, writable } = copy;
  const at = declared.scope?.position;
  if (scope === '' || scopes.isDisabled(scope)) return false;
  const skipped = [scope, subscriptionOf(scope) ?? scope].some((each) => scopes.skipped.has(idKey(each)));
  if (skipped) {
    const message = `${scopes.describe(scope)} is not under ${nameOf(scopes.root)}.`;
    return context.diagnostics.error(at, 'unknown-scope', message, 'Correct the scope, or remove it.') ?? false;
  }
  if (!epacScopes.isExcluded(scope)) return writable || scopes.isInReach(scope);
  const message = `${scopes.describe(scope)} is excluded by global-settings.jsonc, so nothing can be assigned there.`;
  const remedy = 'Remove the scope, or change globalNotScopes, excludedScopes or excludeSubscriptions.';
  return context.diagnostics.error(at, 'scope-excluded', message, remedy) ?? false;
}

function withValues(base: Assignment, { parameters, overrides, messages }: AssignedValues): Assignment {
  const properties = {
    ...base.properties,
    ...(Object.keys(parameters).length > 0 && { parameters }),
    ...(overrides.length > 0 && { overrides: overrides.map(withAzureKind) }),
    ...(messages.length > 0 && { nonComplianceMessages: messages }),
  };
  return { ...base, properties };
}

/** The roles that EPAC grants, at the assignment's scope and nowhere else. */
function listedRoles(
  { properties }: Assignment,
  findPolicy: PolicyLookup,
  rules: EpacRules,
): Pick<Needs, 'roles' | 'listsRoles'> {
  const { policyDefinitionId, definitionVersion, overrides = [] } = properties;
  const { policy, fit } = findPolicy(policyDefinitionId, definitionVersion) ?? {};
  const rolesOf = (definition: Definition) =>
    rolesListedBy(definition).map((role) => ({ role, policy: nameOf(definition.id) }));
  if (!isSet(policy)) {
    const roles = policy ? rolesOf(policy) : [];
    return { roles, listsRoles: roles.length > 0 };
  }
  const listing = memberEffects(policy, findPolicy).filter(({ definition }) => rolesListedBy(definition).length > 0);
  const raising = overrides.filter(({ kind, value }) => sameText(kind, 'policyEffect') && isRemediating(String(value)));
  const isRaised = (referenceId: string): boolean =>
    raising.some(({ selectors = [] }) =>
      selectors.every(
        (each) =>
          !sameText(each.kind, 'policyDefinitionReferenceId') ||
          (each.in?.some((id) => sameText(id, referenceId)) ?? true),
      ),
    );
  const isInert = ({ fixedEffect, referenceId }: MemberEffect): boolean =>
    fixedEffect !== undefined && !isRemediating(fixedEffect) && !isRaised(referenceId);
  // Without the pinned version's body, which effects it fixes is unknown.
  const counted = rules.filtersRolesByEffect && fit === 'exact' ? listing.filter((each) => !isInert(each)) : listing;
  return { roles: counted.flatMap(({ definition }) => rolesOf(definition)), listsRoles: listing.length > 0 };
}
