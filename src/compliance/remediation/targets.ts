// Which members of which assignments a run remediates, and within what bounds.

import { exempts } from '../../effective/coverage.js';
import type { CompiledRule } from '../../effective/evaluator.js';
import { isRegional } from '../../effective/selectors.js';
import { compareText, groupBy, uniqueBy } from '../../model/collections.js';
import type { RemediationSettings } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import { idKey, nameOf, normalLocation, scopeOf } from '../../model/ids.js';
import { sameJson, sameText } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import type { Live } from '../../model/live.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import { type MemberName, memberKey, nameOfMember, remediatingMembers } from '../members.js';
import { exemptionsAmong } from '../reads.js';
import { type Moment, type PlannedChange, type Shift, shiftOf } from '../shift.js';

/** One member that can deploy or modify. It gets a task if it turns out to have something to fix. */
export interface RemediationTarget extends MemberName {
  /** The assignment's scope, or the parts of it that are asked for. */
  readonly scopes: readonly string[];
  /** Absent means all. */
  readonly locations?: readonly string[];
  readonly maxResources?: number;
}

export function assignmentsOf(targets: readonly RemediationTarget[]): string[] {
  return [...new Set(targets.map(({ assignmentId }) => assignmentId))];
}

/**
 * The members that pass every one of the filters, each of which narrows the others. Members go by reference ID.
 * Only an absent list means no limit: an empty one lets nothing through.
 */
export function targetsAmong(
  members: readonly CompiledRule[],
  filters: readonly RemediationSettings[],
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
    return [{ ...nameOfMember(member), scopes, locations, maxResources }];
  });
}

function overlap(these: readonly string[], those: readonly string[] | undefined, tree: ScopeTree): string[] {
  if (those === undefined) return [...these];
  const inside = (scopes: readonly string[], outer: readonly string[]): string[] =>
    scopes.filter((scope) => outer.some((other) => tree.contains(other, scope)));
  const shared = uniqueBy([...inside(these, those), ...inside(those, these)], idKey);
  return shared.filter((scope) => !shared.some((other) => other !== scope && tree.contains(other, scope)));
}

/** The members that a plan's changes give new work: they are new or different, reach further, or gain a role. */
export function targetsChangedBy(desired: Desired, live: Live, changes: readonly PlannedChange[]): RemediationTarget[] {
  const shift = shiftOf(desired, live, changes);
  const granted = groupBy(
    changes.flatMap((change) => (change.kind === 'grant' && change.action === 'create' ? [change] : [])),
    ({ assignmentId }) => idKey(assignmentId),
  );
  const lifted = groupBy(liftedExemptions(shift), ({ properties }) => idKey(properties.policyAssignmentId));
  const targets = desired.objects.flatMap(({ object, remediation = {} }) => {
    const key = idKey(object.id);
    const [assignment] = shift.after.assignments(shift.touched.has(key) || granted.has(key) ? [key] : []);
    if (!assignment || remediation === false || !isEnforcing(assignment)) return [];
    const members = remediatingMembers(assignment, shift.after.catalog);
    const stays = sameAsBefore(assignment, shift);
    const gainsRole = ({ definition }: CompiledRule): boolean =>
      (granted.get(key) ?? []).some(
        ({ neededBy }) => neededBy.length === 0 || neededBy.includes(nameOf(definition.id)),
      );
    return members.flatMap((member) => {
      if (!stays(member) || gainsRole(member)) return targetsAmong([member], [remediation], live.tree);
      const scopes = (lifted.get(key) ?? [])
        .filter((each) => exempts(each.properties, member.referenceId) !== false)
        .map(({ id }) => scopeOf(id));
      return scopes.length > 0 ? targetsAmong([member], [remediation, { scopes }], live.tree) : [];
    });
  });
  const keyOf = ({ assignmentId, referenceId }: RemediationTarget): string => memberKey(assignmentId, referenceId);
  return targets.sort((a, b) => compareText(keyOf(a), keyOf(b)));
}

/** Tells the members that the assignment already applied, with the same rule and values, to the same resources. */
function sameAsBefore(assignment: Assignment, { before, after }: Shift): (member: CompiledRule) => boolean {
  const [old] = before.assignments([idKey(assignment.id)]);
  if (!old || !isEnforcing(old) || !sameJson(reachOf(old), reachOf(assignment))) return () => false;
  const signature = (moment: Moment, member: CompiledRule): string =>
    `${member.referenceId?.toLowerCase()} ${member.rule.effect} ${moment.contentOf(member)}`;
  const earlier = new Set(remediatingMembers(old, before.catalog).map((member) => signature(before, member)));
  return (member) => earlier.has(signature(after, member));
}

function reachOf({ properties: { notScopes = [], resourceSelectors = [], overrides = [] } }: Assignment) {
  return { notScopes: notScopes.map(idKey).sort(), resourceSelectors, regional: overrides.filter(isRegional) };
}

/** Those that go, or that come to cover something else. */
function liftedExemptions({ before, after }: Shift): Exemption[] {
  const coverOf = ({
    properties: { policyAssignmentId, policyDefinitionReferenceIds, resourceSelectors },
  }: Exemption) =>
    JSON.stringify([policyAssignmentId, policyDefinitionReferenceIds ?? [], resourceSelectors ?? []]).toLowerCase();
  return exemptionsAmong(before.objects.values()).filter((old) => {
    const next = after.objects.get(idKey(old.id));
    return next !== old && (next?.kind !== 'exemption' || coverOf(next) !== coverOf(old));
  });
}
