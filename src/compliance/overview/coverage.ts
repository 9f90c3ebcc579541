// How each assignment stands at each scope: inherited, excluded or exempt.

import { covers, isExcluded } from '../../effective/coverage.js';
import { compareText, groupBy, memoize, uniqueBy } from '../../model/collections.js';
import { ComplianceTally } from '../../model/compliance.js';
import { idKey, nameOf, sameId, scopeKeyOf, scopeOf, subscriptionOf } from '../../model/ids.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/attachment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import type { ComplianceSession } from '../session.js';
import type { TenantPolicies } from './read.js';
import type { AssignmentAtScope, ReportedAssignment, ReportedScope } from './report.js';
import type { Results } from './results.js';

type ExemptState = Pick<AssignmentAtScope, 'state' | 'exemptionIds' | 'exemptMembers'>;

/** An exemption is met again at every scope beneath its own. */
const coveredMembers = new WeakMap<Exemption, ReadonlySet<string>>();

/** The assignments of `results` are those that were found, in the same order. */
export function scopesReported(
  top: string,
  { assignments, exemptions }: TenantPolicies,
  results: Results,
  session: ComplianceSession,
  now: number,
): ReportedScope[] {
  const { tree } = session.tenant.live;
  const described = results.assignments;
  const assigned = groupBy(assignments.entries(), ([, { id }]) => scopeKeyOf(id));
  const exempted = groupBy(
    exemptions.filter((each) => !isExpired(each, now)),
    ({ id }) => scopeKeyOf(id),
  );
  const marked = [
    ...described.flatMap(({ scope, notScopes, enrollments = [] }) => [
      scope,
      ...notScopes,
      ...enrollments.map((each) => each.scope),
    ]),
    ...exemptions.map(({ id }) => scopeOf(id)),
  ];
  const scopes = scopesFrom(top, marked, tree).filter(({ scope }) => !session.isExcluded(scope));
  const tallies = talliesAt(
    scopes.map(({ scope }) => scope),
    results,
    tree,
  );
  return scopes.map(({ scope, parent }) => {
    const lineage = tree.lineage(scope).toReversed();
    const over = groupBy(
      lineage.flatMap((key) => exempted.get(key) ?? []),
      assignmentKeyOf,
    );
    const standings = lineage
      .flatMap((key) => assigned.get(key) ?? [])
      .map(([index, assignment]): AssignmentAtScope => {
        const [key, shown] = [idKey(assignment.id), described[index] as ReportedAssignment];
        return {
          assignmentId: assignment.id,
          inheritedFrom: sameId(shown.scope, scope) ? undefined : shown.scope,
          ...(isExcluded(assignment, lineage)
            ? { state: 'excluded', exemptionIds: [], exemptMembers: [] }
            : stateUnder(over.get(key) ?? [], shown)),
          enrollmentIds: shown.enrollments?.flatMap((each) => (lineage.includes(idKey(each.scope)) ? each.id : [])),
          compliance: tallies.get(idKey(scope))?.counts.get(assignment.id),
        };
      });
    return { scope, parent, standings };
  });
}

/** For each of the scopes: the resources in it, by assignment. */
function talliesAt(scopes: readonly string[], { members, resources }: Results, tree: ScopeTree) {
  const assignmentsOf = members.map(({ assignmentId }) => [assignmentId]);
  const tallies = new Map(scopes.map((scope) => [idKey(scope), new ComplianceTally((at) => assignmentsOf[at] ?? [])]));
  for (const resource of resources) for (const key of tree.lineage(resource.id)) tallies.get(key)?.add(resource);
  return tallies;
}

function stateUnder(exemptions: readonly Exemption[], { policies, unread }: ReportedAssignment): ExemptState {
  const exemptionIds = exemptions.map(({ id }) => id);
  if (exemptions.length === 0) return { state: 'applies', exemptionIds, exemptMembers: [] };
  const whole: ExemptState = { state: 'exempt', exemptionIds, exemptMembers: [] };
  if (exemptions.some(({ properties }) => covers(properties, undefined))) return whole;
  const members = policies.map(({ referenceId = '' }) => referenceId);
  const covered = exemptions.map((each) =>
    memoize(coveredMembers, each, () => new Set(members.filter((member) => covers(each.properties, member)))),
  );
  const exemptMembers = members.filter((member) => covered.some((some) => some.has(member)));
  return exemptMembers.length === policies.length + unread.length
    ? whole
    : { state: 'partly-exempt', exemptionIds, exemptMembers };
}

/** `top`, the groups and subscriptions beneath it, and the marked scopes inside those, each before its children. */
function scopesFrom(
  top: string,
  marked: readonly string[],
  tree: ScopeTree,
): Pick<ReportedScope, 'scope' | 'parent'>[] {
  const inner = marked.filter((scope) => subscriptionOf(scope) && !tree.node(scope) && tree.contains(top, scope));
  const [first = top, ...rest] = uniqueBy(
    [tree.node(top)?.id ?? top, ...tree.descendants(top).map(({ id }) => id), ...inner],
    idKey,
  );
  const keys = new Set([first, ...rest].map(idKey));
  const children = groupBy(rest, (scope) =>
    tree
      .lineage(scope)
      .slice(1)
      .find((key) => keys.has(key)),
  );
  const sortKey = (scope: string): string =>
    (subscriptionOf(scope)
      ? `1 ${tree.node(scope)?.displayName ?? nameOf(scope)}`
      : `0 ${nameOf(scope)}`
    ).toLowerCase();
  const walk = (scope: string, parent?: string): Pick<ReportedScope, 'scope' | 'parent'>[] => [
    { scope, parent },
    ...(children.get(idKey(scope)) ?? [])
      .sort((a, b) => compareText(sortKey(a), sortKey(b)))
      .flatMap((child) => walk(child, scope)),
  ];
  return walk(first);
}
