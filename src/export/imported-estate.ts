// A live tenant's objects, as a native project would hold them.

import { compareText, groupBy } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { principalOf, userIdentityOf } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { claimantOf } from '../model/stamp.js';
import { commonestLocation } from './defaults.js';
import type { Estate } from './estate.js';
import { ImpliedRoles } from './implied-roles.js';

export function importedEstate(
  found: Pick<Estate, 'name' | 'root' | 'cloud' | 'objects' | 'live'>,
  diagnostics: Diagnostics,
): Estate {
  const { objects, live, root } = found;
  return {
    ...found,
    location: commonestLocation(objects),
    adoptFrom: formerOwners(objects, diagnostics),
    extras: heldExtras(objects, live, root),
  };
}

function formerOwners(objects: readonly PolicyObject[], diagnostics: Diagnostics): string[] {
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
function heldExtras(objects: readonly PolicyObject[], live: Live, root: string): Estate['extras'] {
  const held = groupBy(live.grants.values(), ({ principalId }) => principalId);
  return new ImpliedRoles(objects, live, root).extras((assignment) =>
    userIdentityOf(assignment) ? [] : (held.get(principalOf(assignment) ?? '') ?? []).filter(({ scope }) => scope),
  );
}
