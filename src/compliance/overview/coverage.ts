// How each assignment stands at each scope: inherited, excluded or exempt.

import { addTo, compareText, groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, nameOf, subscriptionOf } from '../../model/ids.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import type { ComplianceSession } from '../session.js';
import type { ComplianceSummary } from '../states.js';
import type {
  AssignmentAtScope,
  ReportedAssignment,
  ReportedCompliance,
  ReportedExemption,
  ReportedScope,
} from './report.js';

interface Described {
  readonly assignments: readonly ReportedAssignment[];
  readonly exemptions: readonly ReportedExemption[];
  readonly compliance: readonly ComplianceSummary[];
}

export function coverageOf(
  top: string,
  { assignments, exemptions, compliance }: Described,
  session: ComplianceSession,
): ReportedScope[] {
  const { tree } = session.tenant.live;
  const assigned = groupBy(assignments, ({ scope }) => idKey(scope));
  const exempted = groupBy(
    exemptions.filter(({ expired }) => !expired),
    ({ scope }) => idKey(scope),
  );
  const excluded = new Map(assignments.map((each) => [each, new Set(each.notScopes.map(idKey))]));
  const results = new Map<string, ComplianceSummary[]>();
  for (const summary of compliance) {
    // For a scope inside a subscription, Azure was asked about that scope alone.
    const scopes = subscriptionOf(top) && !tree.node(top) ? [idKey(top)] : tree.lineage(summary.scope);
    for (const key of scopes) addTo(results, `${key} ${summary.assignmentId}`, summary);
  }
  const marked = [
    ...assignments.flatMap(({ scope, notScopes }) => [scope, ...notScopes]),
    ...exemptions.map(({ scope }) => scope),
  ];
  return scopesFrom(top, marked, tree)
    .filter(({ scope }) => !session.isExcluded(scope))
    .map(({ scope, parent }) => {
      const lineage = tree.lineage(scope).toReversed();
      const exemptions = groupBy(
        lineage.flatMap((key) => exempted.get(key) ?? []),
        ({ assignmentId }) => idKey(assignmentId),
      );
      const standings = lineage
        .flatMap((key) => assigned.get(key) ?? [])
        .map((assignment): AssignmentAtScope => {
          const key = idKey(assignment.id);
          const isExcluded = lineage.some((each) => excluded.get(assignment)?.has(each));
          return {
            assignmentId: assignment.id,
            inheritedFrom: idKey(assignment.scope) === idKey(scope) ? undefined : assignment.scope,
            ...(isExcluded
              ? { state: 'excluded', exemptionIds: [], exemptMembers: [] }
              : stateUnder(exemptions.get(key) ?? [], assignment)),
            compliance: totalOf(results.get(`${idKey(scope)} ${key}`) ?? []),
          };
        });
      return { scope, parent, standings };
    });
}

export function totalOf(summaries: readonly ComplianceSummary[]): ReportedCompliance | undefined {
  const sum = (field: keyof ReportedCompliance): number => summaries.reduce((total, each) => total + each[field], 0);
  if (summaries.length === 0) return undefined;
  return { compliant: sum('compliant'), nonCompliant: sum('nonCompliant'), exempt: sum('exempt'), other: sum('other') };
}

function stateUnder(
  exemptions: readonly ReportedExemption[],
  { policies, unread }: ReportedAssignment,
): Pick<AssignmentAtScope, 'state' | 'exemptionIds' | 'exemptMembers'> {
  const exemptionIds = exemptions.map(({ id }) => id);
  if (exemptions.length === 0) return { state: 'applies', exemptionIds, exemptMembers: [] };
  const outright = exemptions.filter(({ resourceSelectors }) => resourceSelectors.length === 0);
  const named = new Set(outright.flatMap(({ members }) => members.map((member) => member.toLowerCase())));
  const exemptMembers = policies.flatMap(({ referenceId = '' }) =>
    named.has(referenceId.toLowerCase()) ? referenceId : [],
  );
  const isWhole =
    outright.some(({ members }) => members.length === 0) || exemptMembers.length === policies.length + unread.length;
  return isWhole
    ? { state: 'exempt', exemptionIds, exemptMembers: [] }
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
