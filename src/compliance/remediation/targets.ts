// Which members of which assignments a run remediates, and within what bounds.

import { covers } from '../../effective/coverage.js';
import { uniqueBy } from '../../model/collections.js';
import type { RemediationSettings } from '../../model/declared.js';
import { idKey, normalLocation, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { isEnforcing } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import type { Enrollment } from '../../model/kinds/enrollment.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import { type AssignedMember, type MemberName, nameOfMember } from '../members.js';

/** One member that can deploy or modify. It gets a task if it turns out to have something to fix. */
export interface RemediationTarget extends MemberName {
  /** The assignment's scope, or the parts of it that are asked for. */
  readonly scopes: readonly string[];
  /** Absent means all. */
  readonly locations?: readonly string[];
  readonly maxResources?: number;
  /** Within those bounds, only the resources that an enrollment selects. */
  readonly enrolledOnly?: true;
}

type Filter = RemediationSettings & Pick<RemediationTarget, 'enrolledOnly'>;

export function assignmentsOf(targets: readonly RemediationTarget[]): string[] {
  return [...new Set(targets.map(({ assignmentId }) => assignmentId))];
}

/**
 * The members that pass every one of the filters, each of which narrows the others. Members go by reference ID.
 * Only an absent list means no limit: an empty one lets nothing through.
 */
export function targetsAmong(
  members: readonly AssignedMember[],
  filters: readonly Filter[],
  tree: ScopeTree,
): RemediationTarget[] {
  const limits = filters.flatMap(({ maxResources }) => maxResources ?? []);
  const [first, ...others] = filters.flatMap(({ locations }) => (locations ? [locations.map(normalLocation)] : []));
  const locations = first && [...new Set(first)].filter((location) => others.every((list) => list.includes(location)));
  return members.flatMap((member) => {
    const isListed = filters.every(
      ({ members: names }) => names?.some((name) => sameText(member.referenceId ?? '', name)) ?? true,
    );
    const scopes = filters.reduce(
      (within, filter) => overlap(within, filter.scopes, tree),
      [scopeOf(member.assignment.id)],
    );
    if (!isListed || scopes.length === 0 || locations?.length === 0) return [];
    const maxResources = limits.length > 0 ? Math.min(...limits) : undefined;
    const enrolledOnly = filters.some((filter) => filter.enrolledOnly) || undefined;
    return [{ ...nameOfMember(member), scopes, locations, maxResources, enrolledOnly }];
  });
}

/** Where a member is enforced, as a filter. */
export function whereEnforced({ assignment, referenceId }: AssignedMember, enrollments: readonly Enrollment[]): Filter {
  if (isEnforcing(assignment)) return {};
  const own = enrollments.filter(
    (each) => assignmentKeyOf(each) === idKey(assignment.id) && covers(each.properties, referenceId) !== false,
  );
  return { scopes: own.map(({ id }) => scopeOf(id)), enrolledOnly: true };
}

function overlap(these: readonly string[], those: readonly string[] | undefined, tree: ScopeTree): string[] {
  if (those === undefined) return [...these];
  const inside = (scopes: readonly string[], outer: readonly string[]): string[] =>
    scopes.filter((scope) => outer.some((other) => tree.contains(other, scope)));
  const shared = uniqueBy([...inside(these, those), ...inside(those, these)], idKey);
  return shared.filter((scope) => !shared.some((other) => other !== scope && tree.contains(other, scope)));
}
