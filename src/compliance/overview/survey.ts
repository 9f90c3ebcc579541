// Reads what a report needs. What the principal may not read leaves a hole that is warned of; other failures end it.
import { AzureError } from '../../azure/index.js';
import { compareText, uniqueBy } from '../../model/collections.js';
import { EdictError } from '../../model/diagnostics.js';
import { idKey, nameOf, roleGuid, scopeOf } from '../../model/ids.js';
import { getPath } from '../../model/json.js';
import { isDenied, type Live, type Read, readKey } from '../../model/live.js';
import { type Assignment, type Exemption, type Grant, type PolicyObject, principalOf } from '../../model/objects.js';
import { roleName } from '../../model/roles.js';
import { assignmentsAmong, exemptionsAmong, readPolicies } from '../policies.js';
import type { Site } from '../site.js';
import { type ComplianceSummary, readComplianceSummaries } from '../states.js';

export interface Surveyed {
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

export async function survey(site: Site, top: string): Promise<Surveyed> {
  const { tenant } = site;
  const { tree } = tenant.live;
  site.progress('Reading assignments and exemptions');
  const above = tree
    .lineage(top)
    .slice(1, -1)
    .map((key) => tree.node(key)?.id ?? key);
  await readAll(site, [
    { what: 'assignmentsBeneath', id: top },
    { what: 'exemptionsBeneath', id: top },
    ...above.flatMap((id) =>
      (['assignment', 'exemption'] as const).map((kind) => ({ what: 'list', kind, id }) as const),
    ),
    // Brings in our own recent writes, which lists may not show yet.
    { what: 'ours', id: site.root },
  ]);
  const depth = ({ id }: PolicyObject): number => tree.lineage(scopeOf(id)).length;
  const objects = [...tenant.live.objects.values()]
    .filter(({ id }) => tree.contains(top, scopeOf(id)) || tree.contains(scopeOf(id), top))
    .sort((a, b) => depth(a) - depth(b) || compareText(idKey(a.id), idKey(b.id)));
  const assignments = assignmentsAmong(objects);
  site.progress('Reading policies, roles and compliance');
  const [compliance, grants] = await Promise.all([
    unlessRefused(site, 'compliance', () => readComplianceSummaries(site, top)),
    readPolicies(tenant, assignments).then(() => readGrants(site, assignments)),
  ]);
  return {
    live: tenant.live,
    assignments,
    exemptions: exemptionsAmong(objects),
    grants,
    roleNames: await readRoleNames(site, grants),
    compliance: compliance.filter(({ scope }) => !site.isExcluded(scope)),
  };
}

async function readGrants(site: Site, assignments: readonly Assignment[]): Promise<Grant[]> {
  const acting = assignments.filter((assignment) => principalOf(assignment) !== undefined);
  const principals = new Set(acting.flatMap((assignment) => principalOf(assignment) ?? []));
  await readAll(site, [
    ...acting.map(({ id }) => ({ what: 'grantsAt', id: scopeOf(id) }) as const),
    ...[...principals].map((id) => ({ what: 'grantsTo', id }) as const),
  ]);
  return [...site.tenant.live.grants.values()].filter(({ principalId }) => principals.has(principalId));
}

async function readAll({ tenant, root, report }: Site, reads: readonly Read[]): Promise<void> {
  const { outcomes, tree } = await tenant.read(reads);
  for (const read of uniqueBy(reads, readKey)) {
    const outcome = outcomes.get(readKey(read));
    if (outcome?.status !== 'failed') continue;
    const cause = `${outcome.code}: ${outcome.message}`;
    if (!isDenied(outcome)) {
      throw new EdictError('read-failed', `The tenant could not be read (${cause})`, {
        remedy: 'Run the command again.',
      });
    }
    const isAbove = read.what !== 'grantsTo' && !tree.contains(root, read.id);
    report({
      severity: 'warning',
      code: 'report-incomplete',
      message: isAbove
        ? `What is assigned at ${nameOf(read.id)}, above the root, may not be read, and is left out.`
        : `The report has a hole, as something may not be read (${cause})`,
      remedy: 'Give this principal the Reader role there.',
    });
  }
}

async function readRoleNames(site: Site, grants: readonly Grant[]): Promise<Map<string, string>> {
  if (grants.every(({ role }) => roleName(role) !== role)) return new Map();
  const { azure, root, signal } = site;
  const path = `${root}/providers/Microsoft.Authorization/roleDefinitions`;
  const request = { path, apiVersion: azure.cloud.apiVersions.role, query: { $filter: 'atScopeAndBelow()' }, signal };
  const roles = await unlessRefused(site, 'the names of roles', () => azure.list(request));
  return new Map(
    roles.flatMap((role) => {
      const name = getPath(role, 'properties', 'roleName');
      return typeof name === 'string' ? [[roleGuid(String(role.id)), name] as const] : [];
    }),
  );
}

async function unlessRefused<T>(
  { report }: Site,
  subject: string,
  read: () => Promise<readonly T[]>,
): Promise<readonly T[]> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    const message = `The report leaves out ${subject}, which could not be read (${error.code}: ${error.message})`;
    report({ severity: 'warning', code: 'report-incomplete', message });
    return [];
  }
}
