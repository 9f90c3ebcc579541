import { parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import type { Assignment, Exemption } from '../bodies.js';
import { refuse } from '../errors.js';
import type { TenantView } from '../state/view.js';
import { parseTime, type WriteRequest } from '../stored.js';
import { unknownReferenceId } from './assignments.js';
import { checkDescribed, checkName, required } from './limits.js';
import { checkResourceSelectors } from './selectors.js';

const INVALID = 'InvalidCreatePolicyExemptionRequest';

/** The code is assumed. */
export function assignmentOrRefuse(view: TenantView, id: string): Assignment {
  const assignment = parseObjectId(id)?.kind === 'assignment' ? view.get<Assignment>(id) : undefined;
  return assignment ?? refuse('PolicyAssignmentNotFound', `The policy assignment '${id}' could not be found.`);
}

function checkAgainstAssignment(view: TenantView, { address, sent: { properties } }: WriteRequest<Exemption>): void {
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

export function checkExemption(write: WriteRequest<Exemption>): void {
  const { backend, address, sent, old } = write;
  const { policyAssignmentId, exemptionCategory, expiresOn, resourceSelectors } = sent.properties;
  checkName(address.name ?? '', 'policy exemption', 'InvalidPolicyExemptionName');
  const assignmentId = required(policyAssignmentId, 'policyAssignmentId');
  required(exemptionCategory, 'exemptionCategory');
  checkDescribed(sent.properties, INVALID);
  checkResourceSelectors(resourceSelectors, INVALID);
  // Assumed: the harsher reading.
  if (expiresOn !== undefined && !(parseTime(expiresOn) > backend.now())) {
    refuse(INVALID, `The expiry '${expiresOn}' must be a time in the future.`);
  }
  // Both azurerm and EPAC replace such an exemption. The code is assumed.
  if (old && !sameId(old.properties.policyAssignmentId ?? '', assignmentId)) {
    refuse('InvalidPolicyAssignmentIdUpdate', "An existing exemption's policy assignment cannot be changed.");
  }
  backend.checkWithLag((view) => checkAgainstAssignment(view, write));
}
