import { idKey } from '../model/ids.js';
import type { Exemption } from '../model/objects.js';
import type { Fault } from './fault.js';
import { memberNameFaults } from './member-names.js';
import { RESOURCE_SELECTOR_KINDS, resourceSelectorFaults } from './selectors.js';
import type { World } from './world.js';

const SELECTOR_KINDS = [...RESOURCE_SELECTOR_KINDS, 'userPrincipalId', 'groupPrincipalId'];

/** The rules that an exemption must meet by itself. */
export function exemptionFaults({ properties }: Exemption): Fault[] {
  return resourceSelectorFaults(properties.resourceSelectors ?? [], SELECTOR_KINDS);
}

/** The rule for an exemption that depends on its assignment's policy. */
export function exemptedMemberFaults({ properties }: Exemption, world: World): Fault[] {
  const named = properties.policyDefinitionReferenceIds ?? [];
  const assignment = named.length > 0 ? world.object(idKey(properties.policyAssignmentId)) : undefined;
  if (assignment?.kind !== 'assignment') return [];
  const match = world.catalog(assignment.properties.policyDefinitionId, assignment.properties.definitionVersion);
  return match ? memberNameFaults(named, match, 'policyDefinitionReferenceIds') : [];
}
