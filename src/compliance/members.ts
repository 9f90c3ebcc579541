import type { AssignedRule } from '../language/policy/index.js';
import { idKey, nameOf } from '../model/ids.js';
import { isRemediating, rolesListedBy } from '../model/objects.js';

/** Tells a member from every other, whichever way Azure has cased it. */
export function memberKey(assignmentId: string, referenceId = ''): string {
  return `${idKey(assignmentId)} ${referenceId.toLowerCase()}`;
}

/** What names a member in a report. */
export interface MemberName {
  readonly assignmentId: string;
  /** Absent for a definition that is assigned directly. */
  readonly referenceId?: string;
  /** The definition's name. */
  readonly policy: string;
  readonly displayName?: string;
  /** In lower case. Absent where it cannot be worked out. */
  readonly effect?: string;
}

export function nameOfMember({ assignment, referenceId, definition, rule }: AssignedRule): MemberName {
  const { displayName } = definition.properties;
  return { assignmentId: assignment.id, referenceId, policy: nameOf(definition.id), displayName, effect: rule.effect };
}

/** Whether a member deploys or modifies. One that lists roles, and whose effect cannot be worked out, may. */
export function canRemediate({ rule: { effect }, definition }: AssignedRule): boolean {
  return effect === undefined ? rolesListedBy(definition).length > 0 : isRemediating(effect);
}
