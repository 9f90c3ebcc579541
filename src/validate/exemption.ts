import { idKey } from '../model/ids.js';
import type { Exemption } from '../model/objects.js';
import { error, type Fault, show } from './fault.js';
import { memberNameFaults } from './member-names.js';
import { RESOURCE_SELECTOR_KINDS, resourceSelectorFaults } from './selectors.js';
import type { World } from './world.js';

const SELECTOR_KINDS = [...RESOURCE_SELECTOR_KINDS, 'userPrincipalId', 'groupPrincipalId'];

/** The rules that an exemption must meet by itself. */
export function exemptionFaults(exemption: Exemption): Fault[] {
  return [
    ...malformedExpiry(exemption),
    ...resourceSelectorFaults(exemption.properties.resourceSelectors ?? [], SELECTOR_KINDS),
  ];
}

function malformedExpiry({ properties: { expiresOn } }: Exemption): Fault[] {
  if (!expiresOn || !Number.isNaN(Date.parse(expiresOn))) return [];
  const cause = `expires on ${show(expiresOn)}, which is not a date`;
  return [error('invalid-expiry', 'expiresOn', cause, 'Write it as 2027-03-31 or 2027-03-31T12:00:00Z.')];
}

/** The rule for an exemption that depends on its assignment's policy. */
export function exemptedMemberFaults({ properties }: Exemption, world: World): Fault[] {
  const named = properties.policyDefinitionReferenceIds ?? [];
  const assignment = named.length > 0 ? world.object(idKey(properties.policyAssignmentId)) : undefined;
  if (assignment?.kind !== 'assignment') return [];
  const match = world.catalog(assignment.properties.policyDefinitionId, assignment.properties.definitionVersion);
  return match ? memberNameFaults(named, match, 'policyDefinitionReferenceIds') : [];
}
