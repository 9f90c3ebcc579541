// Azure's compliance data.
import { textAt } from '../azure/errors.js';
import type { Azure } from '../azure/index.js';
import { compareText, memoize } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { subscriptionKeyOf } from './session.js';

export const POLICY_INSIGHTS = { provider: 'providers/Microsoft.PolicyInsights', apiVersion: '2024-10-01' };

/** What Azure last made of one resource under one member. All text is in lower case, but for the resource's ID. */
export interface PolicyState {
  readonly resourceId: string;
  readonly assignmentId: string;
  readonly referenceId: string;
  readonly effect: string;
  readonly state: string;
  readonly location: string;
  /** Milliseconds since the epoch. */
  readonly judgedAt: number;
}

interface Reader {
  readonly azure: Azure;
  readonly signal?: AbortSignal;
}

const SELECTED =
  'resourceId,policyAssignmentId,policyDefinitionReferenceId,policyDefinitionAction,complianceState,resourceLocation,timestamp';

/** The latest states at and below a scope, of one assignment or of all. */
export async function* statesAt(
  { azure, signal }: Reader,
  scope: string,
  assignmentId?: string,
): AsyncGenerator<PolicyState> {
  const $filter = assignmentId && `policyAssignmentId eq '${idKey(assignmentId).replaceAll("'", "''")}'`;
  const pages = azure.pages({
    method: 'POST',
    path: `${scope}/${POLICY_INSIGHTS.provider}/policyStates/latest/queryResults`,
    apiVersion: POLICY_INSIGHTS.apiVersion,
    query: { $select: SELECTED, ...($filter && { $filter }) },
    signal,
  });
  for await (const page of pages) {
    for (const row of page) {
      const lower = (key: string): string => textAt(row, key)?.toLowerCase() ?? '';
      yield {
        resourceId: textAt(row, 'resourceId') ?? '',
        assignmentId: idKey(lower('policyAssignmentId')),
        referenceId: lower('policyDefinitionReferenceId'),
        effect: lower('policyDefinitionAction'),
        state: lower('complianceState'),
        location: lower('resourceLocation'),
        judgedAt: Date.parse(textAt(row, 'timestamp') ?? ''),
      };
    }
  }
}

/** The resources of one subscription under one assignment. Each counts once, by the worst of its members' states. */
export interface ComplianceSummary {
  /** In lower case, as is the next. */
  readonly assignmentId: string;
  /** The subscription's scope. */
  readonly scope: string;
  readonly nonCompliant: number;
  readonly compliant: number;
  readonly exempt: number;
  /** In error, in conflict, or not attested. */
  readonly other: number;
}

/** As Azure rolls them up: the first that any member has is the resource's. */
const PRECEDENCE = ['nonCompliant', 'compliant', 'other', 'exempt'] as const;

/** What Azure has on record under a scope. It starts no scan, so an assignment that has had none is absent. */
export async function readComplianceSummaries(reader: Reader, scope: string): Promise<ComplianceSummary[]> {
  const ranks = new Map<string, Map<string, number>>();
  for await (const { assignmentId, resourceId, state } of statesAt(reader, scope)) {
    const known = PRECEDENCE.findIndex((name) => name.toLowerCase() === state);
    const rank = known === -1 ? PRECEDENCE.indexOf('other') : known;
    const group = memoize(ranks, `${subscriptionKeyOf(resourceId)} ${assignmentId}`, () => new Map<string, number>());
    group.set(idKey(resourceId), Math.min(rank, group.get(idKey(resourceId)) ?? rank));
  }
  const summaries = [...ranks].map(([key, group]) => {
    const counts = { nonCompliant: 0, compliant: 0, exempt: 0, other: 0 };
    for (const rank of group.values()) counts[PRECEDENCE[rank] ?? 'other']++;
    return { assignmentId: key.slice(key.indexOf(' ') + 1), scope: key.slice(0, key.indexOf(' ')), ...counts };
  });
  return summaries.sort((a, b) => compareText(a.assignmentId, b.assignmentId) || compareText(a.scope, b.scope));
}
