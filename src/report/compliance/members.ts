import type { MemberName } from '../../compliance/members.js';
import { isGuid } from '../../model/ids.js';
import type { Places } from '../places.js';

/** "diagnostics at landing-zones: vaults". A member with a generated reference ID goes by its policy's title. */
export function memberLabel({ assignmentId, referenceId, policy, displayName }: MemberName, places: Places): string {
  const isGenerated = referenceId !== undefined && (isGuid(referenceId) || /^\d+$/.test(referenceId));
  const member = isGenerated ? (displayName ?? policy) : referenceId;
  return member === undefined ? places.object(assignmentId) : `${places.object(assignmentId)}: ${member}`;
}
