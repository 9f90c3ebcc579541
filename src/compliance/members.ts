import type { CompiledRule } from '../effective/evaluator.js';
import { Evaluator } from '../effective/evaluator.js';
import type { Catalog } from '../model/catalog.js';
import { uniqueBy } from '../model/collections.js';
import { idKey, nameOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isRemediating, rolesListedBy } from '../model/kinds/definition.js';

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

export function nameOfMember({ assignment, referenceId, definition, rule }: CompiledRule): MemberName {
  const { displayName } = definition.properties;
  return { assignmentId: assignment.id, referenceId, policy: nameOf(definition.id), displayName, effect: rule.effect };
}

/** Whether a member deploys or modifies. One that lists roles, and whose effect cannot be worked out, may. */
export function canRemediate({ rule: { effect }, definition }: CompiledRule): boolean {
  return effect === undefined ? rolesListedBy(definition).length > 0 : isRemediating(effect);
}

export function remediatingMembers(assignment: Assignment, catalog: Catalog): CompiledRule[] {
  const { members } = new Evaluator({ assignments: [assignment], catalog, lineage: () => [] });
  return uniqueBy(members.filter(canRemediate), ({ referenceId }) => referenceId ?? '');
}
