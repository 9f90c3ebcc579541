// What Azure refuses of the objects that attach to an assignment: exemptions and enrollments.
import { parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import type { Assignment, AttachedProperties, Body, Enrollment, Exemption } from '../bodies.js';
import { refuse } from '../errors.js';
import type { TenantView } from '../state/view.js';
import { parseTime, type WriteRequest } from '../stored.js';
import { unknownReferenceId } from './assignments.js';
import { checkDescribed, checkName, required } from './limits.js';
import { checkResourceSelectors } from './selectors.js';

type AttachedWrite = WriteRequest<Body<AttachedProperties>>;
type Noun = 'Exemption' | 'Enrollment';

const invalid = (noun: Noun): string => `InvalidCreatePolicy${noun}Request`;

/** The code is assumed. */
export function assignmentOrRefuse(view: TenantView, id: string): Assignment {
  const assignment = parseObjectId(id)?.kind === 'assignment' ? view.get<Assignment>(id) : undefined;
  return assignment ?? refuse('PolicyAssignmentNotFound', `The policy assignment '${id}' could not be found.`);
}

function checkAgainstAssignment(view: TenantView, { address, sent: { properties } }: AttachedWrite, noun: Noun): void {
  const assignment = assignmentOrRefuse(view, properties.policyAssignmentId ?? '');
  // Docs: enrollment-structure. The code is assumed.
  if (noun === 'Enrollment' && assignment.properties.enforcementMode !== 'Enroll') {
    refuse(invalid(noun), `The policy assignment '${assignment.id}' must have the enforcement mode 'Enroll'.`);
  }
  // Docs: exemption-structure. The code is assumed.
  if (
    properties.assignmentScopeValidation !== 'DoNotValidate' &&
    !view.covers(scopeOf(assignment.id), address.parent)
  ) {
    refuse(
      invalid(noun),
      `The ${noun.toLowerCase()} is out of scope: it must be at or under the policy assignment '${assignment.id}'.`,
    );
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

function checkAttached(write: AttachedWrite, noun: Noun): void {
  const { backend, address, sent, old } = write;
  checkName(address.name ?? '', `policy ${noun.toLowerCase()}`, `InvalidPolicy${noun}Name`);
  const assignmentId = required(sent.properties.policyAssignmentId, 'policyAssignmentId');
  checkDescribed(sent.properties, invalid(noun));
  checkResourceSelectors(sent.properties.resourceSelectors, invalid(noun));
  // Both azurerm and EPAC replace such an exemption. The code is assumed, and so is the rule for an enrollment.
  if (old && !sameId(old.properties.policyAssignmentId ?? '', assignmentId)) {
    refuse(
      'InvalidPolicyAssignmentIdUpdate',
      `An existing ${noun.toLowerCase()}'s policy assignment cannot be changed.`,
    );
  }
  backend.checkWithLag((view) => checkAgainstAssignment(view, write, noun));
}

export function checkExemption(write: WriteRequest<Exemption>): void {
  const { exemptionCategory, expiresOn } = write.sent.properties;
  required(exemptionCategory, 'exemptionCategory');
  // Assumed: the harsher reading.
  if (expiresOn !== undefined && !(parseTime(expiresOn) > write.backend.now())) {
    refuse(invalid('Exemption'), `The expiry '${expiresOn}' must be a time in the future.`);
  }
  checkAttached(write, 'Exemption');
}

export function checkEnrollment(write: WriteRequest<Enrollment>): void {
  checkAttached(write, 'Enrollment');
}
