import type { Catalog } from '../../model/catalog.js';
import type { EpacRules } from '../../model/declared.js';
import { nameOf } from '../../model/ids.js';
import { type Definition, isRemediating, rolesListedBy } from '../../model/kinds/definition.js';
import type { Needs } from '../role-needs.js';
import { memberEffects } from './member-effects.js';

/** The roles that EPAC grants for a policy: those of its newest version, at the assignment's scope and nowhere else. */
export function listedRoles(policyId: string, catalog: Catalog, rules: EpacRules): Pick<Needs, 'roles' | 'listsRoles'> {
  const policy = catalog(policyId)?.policy;
  const rolesOf = (definition: Definition) =>
    rolesListedBy(definition).map((role) => ({ role, policy: nameOf(definition.id) }));
  if (policy?.kind !== 'set') {
    const roles = policy ? rolesOf(policy) : [];
    return { roles, listsRoles: roles.length > 0 };
  }
  const listing = memberEffects(policy, catalog).filter(({ definition }) => rolesListedBy(definition).length > 0);
  const counted = listing.filter(({ fixedEffect }) => {
    const isInert = fixedEffect !== undefined && !isRemediating(fixedEffect);
    return !(rules.filtersRolesByEffect && isInert);
  });
  return { roles: counted.flatMap(({ definition }) => rolesOf(definition)), listsRoles: listing.length > 0 };
}
