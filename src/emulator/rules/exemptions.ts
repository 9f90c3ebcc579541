import { parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import type { Assignment, Exemption } from '../bodies.js';
import { refuse } from '../errors.js';
import { parseTime, type Writing } from '../normalise/stored.js';
import type { View } from '../state/view.js';
import { checkDescribed, checkName, required } from './limits.js';
import { unknownReferenceId } from './overrides.js';
import { checkResourceSelectors } from './selectors.js';

const INVALID = 'InvalidCreatePolicyExemptionRequest';

/** The code is assumed. */
export function assignmentOrRefuse(view: View, id: string): Assignment {
  const assignment = parseObjectId(id)?.kind === 'assignment' ? view.get<Assignment>(id) : undefined;
  return assignment ?? refuse('PolicyAssignmentNotFound', `The policy assignment '${id}' could not be found.`);
}

function checkAgainstAssignment(view: View, { address, draft: { properties } }: Writing<Exemption>): void {
  const assignment = assignmentOrRefuse(view, properties.policyAssignmentId ?? '');
  // Docs: exemption-structure. The code is assumed.
  if (
    properties.assignmentScopeValidation !== 'DoNotValidate' &&
    !view.covers(scopeOf(assignment.id), address.parent)
  ) {
    refuse(INVALID, `The exemption is out of scope: it must be at or under the policy assignment '${assignment.id}'.`);
  }
  const referenceIds = properties.policyDefinitionReferenceIds ?? [];
  const { policyDefinitionId = '', definitionVersion } = assignment.properties;
  const code = 'InvalidPolicyDefinitionReference';
  // Azure/enterprise-azure-policy-as-code#267
  if (referenceIds.length > 0 && parseObjectId(policyDefinitionId)?.kind !== 'set') {
    refuse(code, 'Policy definition reference IDs are only valid for policy assignments of policy set definitions.');
  }
  const set = view.pinned(policyDefinitionId, definitionVersion) ?? view.pinned(policyDefinitionId, undefined);
  const unknown = set?.exact ? unknownReferenceId(set.policy, referenceIds) : undefined;
  // Docs: exemption-structure. The code is assumed.
  if (unknown !== undefined) {
    refuse(code, `The reference ID '${unknown}' does not exist in the policy set definition '${policyDefinitionId}'.`);
  }
}

export function checkExemption(writing: Writing<Exemption>): void {
  const { world, address, draft, old } = writing;
  const { policyAssignmentId, exemptionCategory, expiresOn, resourceSelectors } = draft.properties;
  checkName(address.name ?? '', 'policy exemption', 'InvalidPolicyExemptionName');
  const assignmentId = required(policyAssignmentId, 'policyAssignmentId');
  required(exemptionCategory, 'exemptionCategory');
  checkDescribed(draft.properties, INVALID);
  checkResourceSelectors(resourceSelectors, INVALID);
  // Assumed: the harsher reading.
  if (expiresOn !== undefined && !(parseTime(expiresOn) > world.now())) {
    refuse(INVALID, `The expiry '${expiresOn}' must be a time in the future.`);
  }
  // Both azurerm and EPAC replace such an exemption. The code is assumed.
  if (old && !sameId(old.properties.policyAssignmentId ?? '', assignmentId)) {
    refuse('InvalidPolicyAssignmentIdUpdate', "An existing exemption's policy assignment cannot be changed.");
  }
  world.judge((view) => checkAgainstAssignment(view, writing));
}
