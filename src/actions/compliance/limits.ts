// A mistyped scope or region matches no resource, which would pass for "nothing to fix".

import { readOrReport } from '../../compliance/failed-reads.js';
import { type Site, subscriptionsIn } from '../../compliance/site.js';
import type { Code } from '../../model/codes.js';
import type { DeclaredProject } from '../../model/declared.js';
import type { DesiredObject } from '../../model/desired.js';
import { positionOf, subjectOf } from '../../model/diagnostics.js';
import { idKey, nameOf, normalLocation, subscriptionOf } from '../../model/ids.js';
import { type Read, readKey } from '../../model/live.js';
import { didYouMean } from '../../model/nearest.js';
import { ResolveContext } from '../../resolve/context.js';
import { isUnknownRegion, regionsRead } from '../../resolve/regions.js';
import { ScopeNames } from '../../resolve/scope-names.js';

export async function checkLocations(site: Site, names: readonly string[] = []): Promise<void> {
  const inReach = new Set(subscriptionsIn(site, site.root));
  const read = regionsRead(site.tenant.live.tree, (scope) => inReach.has(idKey(scope)));
  if (names.length === 0 || read === undefined) return;
  const live = await readOrReport(site, [read]);
  for (const name of names.filter((each) => isUnknownRegion(each, live))) {
    const remedy = didYouMean(normalLocation(name), live.regions ?? [], '`az account list-locations` lists them.');
    site.report({ severity: 'error', code: 'unknown-region', message: `Azure has no region "${name}".`, remedy });
  }
}

/** The IDs of the scopes that `--scope` names. Each must exist. */
export async function scopesAsked(project: DeclaredProject, site: Site, texts: readonly string[] | undefined) {
  const { tenant, azure, root, isExcluded, report } = site;
  const context = new ResolveContext(project, tenant.live, azure.time.now());
  const position = project.environment.origin;
  const scopes = texts?.flatMap((text) => new ScopeNames(context).find({ text, position }) ?? []);
  for (const { severity, code, message, remedy } of context.diagnostics.all)
    report({ severity, code, message, remedy });
  const refuse = (code: Code, message: string, remedy: string): void =>
    report({ severity: 'error', code, message, remedy });
  const isAbsent = await absenceOf(site, scopes ?? []);
  for (const scope of scopes ?? []) {
    if (!tenant.live.tree.knows(scope))
      refuse('outside-root', `${scope} is not under the root, ${root}.`, 'Name a scope at or below the root.');
    else if (isExcluded(scope))
      refuse('excluded-scope', `${scope} is under excludeScopes, so nothing is remediated there.`, 'Leave it out.');
    else if (isAbsent(scope)) refuse('unknown-scope', `${scope} does not exist.`, 'Correct it, or leave it out.');
  }
  return scopes;
}

/** Subscriptions come and go, so one that is gone is passed over while the list has a scope that exists. */
export async function checkScopeKeys(site: Site, entries: readonly DesiredObject[]): Promise<void> {
  const scopesOf = ({ remediation }: DesiredObject): readonly string[] =>
    remediation ? (remediation.scopes ?? []) : [];
  const isAbsent = await absenceOf(site, entries.flatMap(scopesOf));
  const { tree } = site.tenant.live;
  for (const entry of entries) {
    const missing = scopesOf(entry).filter((scope) => !tree.knows(scope) || isAbsent(scope));
    for (const scope of missing) {
      const isSkipped = !tree.knows(scope) && !!subscriptionOf(scope) && missing.length < scopesOf(entry).length;
      site.report({
        severity: isSkipped ? 'warning' : 'error',
        code: isSkipped ? 'scope-skipped' : 'unknown-scope',
        ...positionOf(entry.origin, 'remediation.scopes'),
        message: `The remediation of "${nameOf(entry.object.id)}" names ${scope}, which does not exist under ${nameOf(site.root)}.`,
        remedy: 'Correct it, or take it out of `remediation.scopes`. An empty list remediates nothing.',
        subject: subjectOf(entry.object.id),
      });
    }
  }
}

/** Tells the resource groups and resources that Azure says are not there. */
async function absenceOf(site: Site, scopes: readonly string[]): Promise<(scope: string) => boolean> {
  const { tree } = site.tenant.live;
  const readOf = (id: string): Read => ({ what: 'resource', id });
  const inner = scopes.filter((scope) => tree.knows(scope) && !tree.node(scope));
  const { outcomes } = await readOrReport(site, inner.map(readOf));
  return (scope) => outcomes.get(readKey(readOf(scope)))?.status === 'absent';
}
