// What a live tenant's identities hold, so that an imported project asks for the same.
import type { TenantReader } from '../../azure/index.js';
import type { Estate, RoleAtScope } from '../../export/estate.js';
import { groupBy } from '../../model/collections.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import type { Live, Read } from '../../model/live.js';
import { isDenied } from '../../model/live.js';
import { type PolicyObject, principalOf, userIdentityOf } from '../../model/objects.js';
import { isPrivilegedRole, roleName } from '../../model/roles.js';
import { ImpliedRoles } from './roles.js';
import { readOrHalt } from './survey.js';

/** Resource Graph finds grants anywhere but lags, so the scopes where they are expected are listed as well. */
export function readGrants(
  tenant: TenantReader,
  objects: readonly PolicyObject[],
  diagnostics: Diagnostic[],
): Promise<Live> {
  const holders = objects.filter((object) => object.kind === 'assignment').filter((each) => principalOf(each));
  const scopes = [...new ImpliedRoles(objects, tenant.live).scopes, ...holders.map(({ id }) => scopeOf(id))];
  const reads: Read[] = [
    ...scopes.map((id) => ({ what: 'grantsAt', id }) as const),
    ...holders.map((holder) => ({ what: 'grantsTo', id: principalOf(holder) ?? '' }) as const),
  ];
  return readOrHalt(tenant, reads, diagnostics, isDenied);
}

/** A user-assigned identity may serve other ends too, so its further roles are not the assignment's. */
export function heldExtras(objects: readonly PolicyObject[], live: Live, diagnostics: Diagnostic[]): Estate['extras'] {
  const held = groupBy(live.grants.values(), ({ principalId }) => principalId);
  const extras = new ImpliedRoles(objects, live).extras((assignment) =>
    userIdentityOf(assignment) ? [] : (held.get(principalOf(assignment) ?? '') ?? []).filter(({ scope }) => scope),
  );
  // Such a grant often has a condition, which `roles` cannot say, and would come back without it on a replacement.
  const isPlain = (id: string, { role, scope }: RoleAtScope): boolean => {
    if (!isPrivilegedRole(role)) return true;
    diagnostics.push({
      severity: 'warning',
      code: 'privileged-role-unlisted',
      message: `The identity of ${nameOf(id)} holds ${roleName(role)} at ${scope}, which no policy asks for. It keeps the role, but the files do not list it.`,
      remedy: 'Add it under `roles` if a new identity should get it too.',
    });
    return false;
  };
  return new Map(
    [...extras].map(([id, each]) => [id, { ...each, roles: each.roles.filter((role) => isPlain(id, role)) }]),
  );
}
