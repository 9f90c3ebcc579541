// Reads what a report needs. A read that fails is an error, and the report is made of the rest.

import { compareText } from '../../model/collections.js';
import { idKey, nameOf, roleGuid, scopeOf } from '../../model/ids.js';
import { getPath } from '../../model/json.js';
import { type Assignment, principalOf } from '../../model/kinds/assignment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import type { Grant } from '../../model/kinds/grant.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { type Live, type Read, readKey } from '../../model/live.js';
import { roleName } from '../../model/roles.js';
import { assignmentsAmong, excuseFor, exemptionsAmong, readOrReport, readPolicies, unlessFailed } from '../reads.js';
import type { ComplianceSession } from '../session.js';
import { type ComplianceSummary, readComplianceSummaries } from '../states.js';

export interface TenantPolicies {
  readonly live: Live;
  /** Those at, above and beneath the scope, highest first. */
  readonly assignments: readonly Assignment[];
  readonly exemptions: readonly Exemption[];
  /** Of the assignments' identities. */
  readonly grants: readonly Grant[];
  /** By GUID, for the roles that Edict has no name for. */
  readonly roleNames: ReadonlyMap<string, string>;
  readonly compliance: readonly ComplianceSummary[];
}

export async function readTenantPolicies(session: ComplianceSession, top: string): Promise<TenantPolicies> {
  const { tenant } = session;
  const { tree } = tenant.live;
  session.progress('ReportLookup assignments and exemptions');
  const above = tree
    .lineage(top)
    .slice(1, -1)
    .map((key) => tree.node(key)?.id ?? key);
  await readAll(session, [
    { what: 'assignmentsBeneath', id: top },
    { what: 'exemptionsBeneath', id: top },
    ...above.flatMap((id) =>
      (['assignment', 'exemption'] as const).map((kind) => ({ what: 'list', kind, id }) as const),
    ),
    // Brings in our own recent writes, which lists may not show yet.
    { what: 'ours', id: session.root },
  ]);
  const depth = ({ id }: PolicyObject): number => tree.lineage(scopeOf(id)).length;
  const objects = [...tenant.live.objects.values()]
    .filter(({ id }) => tree.contains(top, scopeOf(id)) || tree.contains(scopeOf(id), top))
    .sort((a, b) => depth(a) - depth(b) || compareText(idKey(a.id), idKey(b.id)));
  const assignments = assignmentsAmong(objects);
  session.progress('ReportLookup policies, roles and compliance');
  const [compliance = [], grants] = await Promise.all([
    unlessFailed(session, 'compliance', top, readComplianceSummaries(session, top)),
    readPolicies(tenant, assignments).then(() => readGrants(session, assignments)),
  ]);
  return {
    live: tenant.live,
    assignments,
    exemptions: exemptionsAmong(objects),
    grants,
    roleNames: await readRoleNames(session, grants),
    compliance: compliance.filter(({ scope }) => !session.isExcluded(scope)),
  };
}

async function readGrants(session: ComplianceSession, assignments: readonly Assignment[]): Promise<Grant[]> {
  const acting = assignments.filter((assignment) => principalOf(assignment) !== undefined);
  const principals = new Set(acting.flatMap((assignment) => principalOf(assignment) ?? []));
  await readAll(session, [
    ...acting.map(({ id }) => ({ what: 'grantsAt', id: scopeOf(id) }) as const),
    ...[...principals].map((id) => ({ what: 'grantsTo', id }) as const),
  ]);
  return [...session.tenant.live.grants.values()].filter(({ principalId }) => principals.has(principalId));
}

async function readAll(session: ComplianceSession, reads: readonly Read[]): Promise<void> {
  const { outcomes } = await readOrReport(session, reads);
  for (const read of reads) {
    const outcome = outcomes.get(readKey(read));
    if (outcome?.status !== 'failed' || excuseFor(session, read.id, outcome) !== 'above-root') continue;
    session.report({
      severity: 'warning',
      code: 'report-incomplete',
      message: `What is assigned at ${nameOf(read.id)}, above the root, may not be read, and is left out.`,
      remedy: 'Give this principal the Reader role there.',
    });
  }
}

async function readRoleNames(session: ComplianceSession, grants: readonly Grant[]): Promise<Map<string, string>> {
  if (grants.every(({ role }) => roleName(role) !== role)) return new Map();
  const { azure, root, signal } = session;
  const path = `${root}/providers/Microsoft.Authorization/roleDefinitions`;
  const request = { path, apiVersion: azure.cloud.apiVersions.role, query: { $filter: 'atScopeAndBelow()' }, signal };
  const roles = (await unlessFailed(session, 'the names of roles', root, azure.list(request))) ?? [];
  return new Map(
    roles.flatMap((role) => {
      const name = getPath(role, 'properties', 'roleName');
      return typeof name === 'string' ? [[roleGuid(String(role.id)), name] as const] : [];
    }),
  );
}
