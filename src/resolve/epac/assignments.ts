import { memoize } from '../../model/collections.js';
import type { DeclaredAssignment, EpacRules } from '../../model/declared.js';
import type { GrantNeed } from '../../model/desired.js';
import { idKey, nameOf, subscriptionOf } from '../../model/ids.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { draftOf, identityOf } from '../assignments.js';
import { grantsFor } from '../grant-targets.js';
import { resolveExtras } from '../grants.js';
import type { Lookups } from '../lookups.js';
import { RoleNeeds } from '../role-needs.js';
import type { Placed } from '../scopes.js';
import { reportLostRows } from './lost-rows.js';
import { notScopesOf } from './not-scopes.js';
import { Parameters, type Shape } from './parameters.js';
import { listedRoles } from './roles.js';
import type { Territory } from './territory.js';

type Copy = Placed<DeclaredAssignment>;

/** Adds each assignment to what is desired, or keeps its live copy. Gives the grants that EPAC would make for them. */
export function resolveEpacAssignments(
  lookups: Lookups,
  rules: EpacRules,
  territory: Territory,
  copies: readonly Copy[],
): GrantNeed[] {
  const { context, scopes } = lookups;
  const parameters = new Parameters(lookups, rules);
  const pinnedNeeds = new RoleNeeds(context.catalog, false);
  const listed = new Map<string, ReturnType<typeof listedRoles>>();
  const resolveCopy = (copy: Copy): GrantNeed[] | undefined => {
    const { declared } = copy;
    if (!isAssignable(lookups, territory, copy)) return undefined;
    const notScopes = notScopesOf(context, territory, copy);
    const shape = declared.epac && parameters.of(declared.epac.leaf, declared.epac.entry);
    const draft = draftOf(lookups, copy, notScopes ?? []);
    if (!notScopes || !shape || !draft) return undefined;
    const policyId = draft.properties.policyDefinitionId;
    const { roles, listsRoles } = memoize(listed, idKey(policyId), () => listedRoles(policyId, context.catalog, rules));
    const shaped = withShape(draft, shape);
    if (declared.epac?.leaf.table) reportLostRows(context, shaped, declared.epac.leaf.table, shape.unlisted);
    // Azure demands an identity for the version that is assigned, whatever the newest one lists.
    const pinned = pinnedNeeds.of(shaped);
    const hasIdentity = listsRoles || pinned.listsRoles;
    const extras = hasIdentity ? resolveExtras(context, scopes, declared) : { roles: [] };
    if (!extras || !copy.writable) return undefined;
    const assignment: Assignment = hasIdentity
      ? {
          ...shaped,
          identity: identityOf(declared, true),
          location: declared.location ?? context.project.environment.location,
        }
      : { ...shaped, identity: { type: 'None' } };
    context.add({ object: assignment, origin: declared.origin });
    if (assignment.identity?.type !== 'SystemAssigned') return [];
    const needs = { roles, listsRoles, targets: [], uncomputable: [], unflagged: [], missing: pinned.missing };
    const grants = grantsFor(lookups, { assignment, declared }, needs, extras);
    return rules.isDelegated ? grants.map((need) => ({ ...need, crossTenant: true })) : grants;
  };
  const grants = copies.flatMap(
    (copy) => context.about('assignment', copy.id, () => resolveCopy(copy)) ?? context.keepLive(copy.id) ?? [],
  );
  parameters.reportDropped(copies);
  return grants;
}

/** A scope that is unknown is an error and not skipped: were it mistyped, the assignment meant would be deleted. */
function isAssignable(
  { context, scopes }: Lookups,
  territory: Territory,
  { declared, scope, writable }: Copy,
): boolean {
  const at = declared.scope?.position;
  if (scope === '' || scopes.isDisabled(scope)) return false;
  const skipped = [scope, subscriptionOf(scope) ?? scope].some((each) => scopes.skipped.has(idKey(each)));
  if (skipped) {
    const message = `${scopes.describe(scope)} is not under ${nameOf(scopes.root)}.`;
    return context.error('unknown-scope', at, message, 'Correct the scope, or remove it.') ?? false;
  }
  if (!territory.isExcluded(scope)) return writable || scopes.isInReach(scope);
  const message = `${scopes.describe(scope)} is excluded by global-settings.jsonc, so nothing can be assigned there.`;
  const remedy = 'Remove the scope, or change globalNotScopes, excludedScopes or excludeSubscriptions.';
  return context.error('scope-excluded', at, message, remedy) ?? false;
}

function withShape(draft: Assignment, { parameters, overrides, messages }: Shape): Assignment {
  const properties = {
    ...draft.properties,
    ...(Object.keys(parameters).length > 0 && { parameters }),
    ...(overrides.length > 0 && { overrides }),
    ...(messages.length > 0 && { nonComplianceMessages: messages }),
  };
  return { ...draft, properties };
}
