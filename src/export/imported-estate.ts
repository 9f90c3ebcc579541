// A live tenant's objects, as a native project would hold them.

import { compareText, groupBy } from '../model/collections.js';
import type { DiagnosticList } from '../model/diagnostic-list.js';
import { nameOf } from '../model/ids.js';
import type { Live } from '../model/live.js';
import { type PolicyObject, principalOf, userIdentityOf } from '../model/objects.js';
import { isPrivilegedRole, roleName } from '../model/roles.js';
import { claimantOf } from '../model/stamp.js';
import { commonestLocation } from './defaults.js';
import type { Estate, RoleAtScope } from './estate.js';
import { ImpliedRoles } from './implied-roles.js';

export function importedEstate(
  found: Pick<Estate, 'name' | 'root' | 'cloud' | 'objects' | 'live'>,
  diagnostics: DiagnosticList,
): Estate {
  const { objects, live } = found;
  return {
    ...found,
    location: commonestLocation(objects),
    adoptFrom: formerOwners(objects, diagnostics),
    extras: heldExtras(objects, live, diagnostics),
  };
}

function formerOwners(objects: readonly PolicyObject[], diagnostics: DiagnosticList): string[] {
  const owners = [...new Set(objects.flatMap((object) => claimantOf(object) ?? []))].sort(compareText);
  for (const owner of owners) {
    diagnostics.push({
      severity: 'note',
      code: 'former-owner',
      message: `Some objects are marked as ${owner}'s. The new project's adoptFrom lets it take them over.`,
      remedy: 'Stop the pipeline that deploys them before you apply, or remove their files.',
    });
  }
  return owners;
}

/** A user-assigned identity may serve other ends too, so its further roles are not the assignment's. */
function heldExtras(objects: readonly PolicyObject[], live: Live, diagnostics: DiagnosticList): Estate['extras'] {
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
