// Grants that outlived the identity they were made for. Only the directory knows whether a principal exists, so a grant
// is judged only if its description names a policy assignment, as those of Edict and of EPAC do.

import { AzureError, searchGrantsForAssignments, textAt } from '../../azure/index.js';
import { uniqueBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { Read } from '../../model/live.js';
import { shellWord } from '../../model/wording.js';
import type { Grants } from '../grants.js';
import { isAbsent, readOrReport, unlessFailed } from '../reads.js';
import type { ComplianceSession } from '../session.js';
import { type DoctorFinding, finding } from './finding.js';

interface DescribedGrant {
  readonly id: string;
  readonly principalId: string;
  readonly assignmentId: string;
}

const ASSIGNMENT_ID =
  /(?:^|[\s'"])(\/(?:subscriptions|providers\/Microsoft\.Management)\/\S+\/providers\/Microsoft\.Authorization\/policyAssignments\/[^'"/]+)/i;

/** `scopes` are listed as well, as Resource Graph lags. */
export async function orphanFindings(
  session: ComplianceSession,
  grants: Grants,
  scopes: readonly string[],
  isAsked: (assignmentId: string) => boolean,
) {
  const { tenant, root } = session;
  const inUse = new Set([...tenant.live.objects.values()].filter(isAssignment).map(principalOf));
  const isSuspect = ({ id, principalId, assignmentId }: DescribedGrant): boolean =>
    !inUse.has(principalId) &&
    isAsked(assignmentId) &&
    tenant.live.tree.contains(root, scopeOf(assignmentId)) &&
    !session.isExcluded(scopeOf(id));
  const suspects = uniqueBy((await describedGrants(session, grants, scopes)).filter(isSuspect), ({ id }) => idKey(id));
  const readOf = ({ assignmentId }: DescribedGrant): Read => ({ what: 'object', id: assignmentId });
  const live = await readOrReport(session, suspects.map(readOf));
  const judge = async (described: DescribedGrant): Promise<DoctorFinding[]> => {
    const assignment = [live.objects.get(idKey(described.assignmentId))].find(isAssignment);
    const isOrphan = assignment ? principalOf(assignment) !== described.principalId : isAbsent(live, readOf(described));
    const grant = isOrphan
      ? await unlessFailed(session, described.id, described.id, grants.get(described.id))
      : undefined;
    if (!grant) return [];
    const { id, role, scope } = grant;
    const roleName = await grants.nameOfRole(role, scope);
    const message = `The role ${roleName} at ${scope} is orphaned: it was granted for ${described.assignmentId}, which ${assignment ? 'has another identity now' : 'no longer exists'}.`;
    const remedy = `Unless something else uses the principal ${described.principalId}, remove it: az role assignment delete --ids ${shellWord(id)}`;
    return [finding('orphaned-role', id, message, remedy, { role, roleName, scope })];
  };
  return (await Promise.all(suspects.map(judge))).flat();
}

async function describedGrants(
  session: ComplianceSession,
  grants: Grants,
  scopes: readonly string[],
): Promise<DescribedGrant[]> {
  const searching = searchGrantsForAssignments(session).catch((error: unknown) => {
    if (!(error instanceof AzureError)) throw error;
    const message = `Could not search for orphaned roles: ${error.code}: ${error.message}`;
    session.diagnostics.error(undefined, 'search-failed', message, error.remedy ?? 'Run the command again.');
    return [];
  });
  const [rows, lists] = await Promise.all([
    searching,
    Promise.all(
      scopes.map((scope) => unlessFailed(session, `the role assignments at ${scope}`, scope, grants.at(scope))),
    ),
  ]);
  const everywhere = async () =>
    (await readOrReport(session, [{ what: 'grantsEverywhere', id: session.root }])).grants.values();
  return [...(rows ?? (await everywhere())), ...lists.flatMap((list) => list ?? [])].flatMap((row) => {
    const assignmentId = ASSIGNMENT_ID.exec(textAt(row, 'description') ?? '')?.[1];
    return assignmentId
      ? [{ id: String(row.id), principalId: String(row.principalId).toLowerCase(), assignmentId }]
      : [];
  });
}
