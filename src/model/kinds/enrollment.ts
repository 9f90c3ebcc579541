import { sameText } from '../json.js';
import { type Assignment, isEnrolling } from './assignment.js';
import { ATTACHMENT_PROPERTIES, type AttachmentProperties } from './attachment.js';
import { AUDIT_KEYS, type Kind, READ_ONLY, type Stored } from './kind.js';

export type Enrollment = Stored<'enrollment', AttachmentProperties & { readonly policyAssignmentInstanceId?: string }>;

export const ENROLLMENT: Kind<Enrollment> = {
  properties: { ...ATTACHMENT_PROPERTIES, policyAssignmentInstanceId: READ_ONLY },
  required: { policyAssignmentId: '' },
  auditKeys: AUDIT_KEYS,
  references: ({ properties }) => [{ id: properties.policyAssignmentId }],
};

/**
 * Azure ties an enrollment to one instance of its assignment, so it ends when that is deleted and created again. A body
 * that is still to be written has no instance, and takes whichever it finds.
 */
export function isDetached({ properties }: Enrollment, assignment: Assignment): boolean {
  const instance = properties.policyAssignmentInstanceId;
  return instance !== undefined && !sameText(instance, assignment.properties.instanceId);
}

export function isInForce(enrollment: Enrollment, assignment: Assignment | undefined): boolean {
  return assignment !== undefined && isEnrolling(assignment) && !isDetached(enrollment, assignment);
}
