// A *member* is one definition under one assignment, whether a set holds it or it is assigned directly.

import { type EffectiveRule, rulesAnywhere } from '../effective/rules.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { idKey, nameOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isRemediating, rolesListedBy } from '../model/kinds/definition.js';
import type { PolicyLookup } from '../model/policy-lookup.js';

/** A rule, with the assignment that applies it. */
export interface AssignedMember extends EffectiveRule {
  readonly assignment: Assignment;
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

/** A member that would deny what a remediation writes. */
export interface Blocker extends MemberName {
  /** For how many resources. */
  readonly count: number;
}

/** Given the members that block the remediation of each resource. Those that block most come first. */
export function blockersAmong(byResource: readonly (readonly MemberName[])[]): Blocker[] {
  const groups = groupBy(byResource.flat(), ({ assignmentId, referenceId }) => memberKey(assignmentId, referenceId));
  return [...groups.values()]
    .map((group) => ({ ...(group[0] as MemberName), count: group.length }))
    .sort((a, b) => b.count - a.count);
}

/** As a message names it: "storage", or "baseline/tls" in a set. */
export function memberPath({ assignmentId, referenceId }: Pick<MemberName, 'assignmentId' | 'referenceId'>): string {
  return referenceId === undefined ? nameOf(assignmentId) : `${nameOf(assignmentId)}/${referenceId}`;
}

/** Tells a member from every other, whichever way Azure has cased it. */
export function memberKey(assignmentId: string, referenceId = ''): string {
  return `${idKey(assignmentId)} ${referenceId.toLowerCase()}`;
}

export function nameOfMember({ assignment, referenceId, definition, effect }: AssignedMember): MemberName {
  const { displayName } = definition.properties;
  return { assignmentId: assignment.id, referenceId, policy: nameOf(definition.id), displayName, effect };
}

/** Whether a member deploys or modifies. One that lists roles, and whose effect cannot be worked out, may. */
export function canRemediate({ effect, definition }: EffectiveRule): boolean {
  return effect === undefined ? rolesListedBy(definition).length > 0 : isRemediating(effect);
}

/** The members that can remediate, in some region at least. */
export function remediatingMembers(assignment: Assignment, findPolicy: PolicyLookup): AssignedMember[] {
  const rules = rulesAnywhere(assignment, findPolicy).rules.filter(canRemediate);
  return uniqueBy(rules, ({ referenceId = '' }) => referenceId).map((rule) => ({ ...rule, assignment }));
}
