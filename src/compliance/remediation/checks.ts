// What keeps a remediation from starting. A mistyped scope or region matches no resource, which would pass for
// "nothing to fix", and a doubt about the files may hide an exemption.

import type { Code } from '../../model/codes.js';
import type { DeclaredProject } from '../../model/declared.js';
import type { Desired, DesiredObject } from '../../model/desired.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { concerns, isOfKind, positionOf, type Subject, subjectOf, withoutPosition } from '../../model/diagnostics.js';
import { idKey, isBuiltIn, nameOf, normalLocation, subscriptionOf } from '../../model/ids.js';
import { isExemption, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { Read } from '../../model/live.js';
import { didYouMean } from '../../model/nearest.js';
import { ResolveContext } from '../../resolve/context.js';
import { isUnknownRegion, regionsRead } from '../../resolve/regions.js';
import { ScopeNames } from '../../resolve/scope-names.js';
import { isAbsent, readOrReport } from '../reads.js';
import { type ComplianceSession, subscriptionsIn } from '../session.js';

export async function checkLocations(session: ComplianceSession, names: readonly string[] = []): Promise<void> {
  const inReach = new Set(subscriptionsIn(session, session.root));
  const read = regionsRead(session.tenant.live.tree, (scope) => inReach.has(idKey(scope)));
  if (names.length === 0 || read === undefined) return;
  const live = await readOrReport(session, [read]);
  for (const name of names.filter((each) => isUnknownRegion(each, live))) {
    const remedy = didYouMean(normalLocation(name), live.regions ?? [], '`az account list-locations` lists them.');
    session.diagnostics.error(undefined, 'unknown-region', `Azure has no region "${name}".`, remedy);
  }
}

/** The IDs of the scopes that `--scope` names. Each must exist. */
export async function scopesAsked(
  session: ComplianceSession,
  project: DeclaredProject,
  texts: readonly string[] | undefined,
) {
  const { tenant, azure, root, isExcluded, diagnostics } = session;
  const context = new ResolveContext(project, tenant.live, azure.time.now());
  const position = project.environment.origin;
  const scopes = texts?.flatMap((text) => new ScopeNames(context).find({ text, position }) ?? []);
  diagnostics.push(...context.diagnostics.all.map(withoutPosition));
  const refuse = (code: Code, message: string, remedy: string): void =>
    diagnostics.error(undefined, code, message, remedy);
  const isMissing = await readMissing(session, scopes ?? []);
  for (const scope of scopes ?? []) {
    if (!tenant.live.tree.knows(scope))
      refuse('outside-root', `${scope} is not under the root, ${root}.`, 'Name a scope at or below the root.');
    else if (isExcluded(scope))
      refuse('excluded-scope', `${scope} is under excludeScopes, so nothing is remediated there.`, 'Leave it out.');
    else if (isMissing(scope)) refuse('unknown-scope', `${scope} does not exist.`, 'Correct it, or leave it out.');
  }
  return scopes;
}

/** Subscriptions come and go, so one that is gone is passed over while the list has a scope that exists. */
export async function checkScopeKeys(session: ComplianceSession, entries: readonly DesiredObject[]): Promise<void> {
  const scopesOf = ({ remediation }: DesiredObject): readonly string[] =>
    remediation ? (remediation.scopes ?? []) : [];
  const isMissing = await readMissing(session, entries.flatMap(scopesOf));
  const { tree } = session.tenant.live;
  for (const entry of entries) {
    const missing = scopesOf(entry).filter((scope) => !tree.knows(scope) || isMissing(scope));
    for (const scope of missing) {
      const isSkipped = !tree.knows(scope) && !!subscriptionOf(scope) && missing.length < scopesOf(entry).length;
      session.diagnostics.push({
        severity: isSkipped ? 'warning' : 'error',
        code: isSkipped ? 'scope-skipped' : 'unknown-scope',
        ...positionOf(entry.origin, 'remediation.scopes'),
        message: `The remediation of "${nameOf(entry.object.id)}" names ${scope}, which does not exist under ${nameOf(session.root)}.`,
        remedy: 'Correct it, or take it out of `remediation.scopes`. An empty list remediates nothing.',
        subject: subjectOf(entry.object.id),
      });
    }
  }
}

/**
 * Makes an error of each doubt that concerns the remediation of these assignments: one about the assignment, about a
 * policy that it applies, or about any exemption, which may have been meant for it.
 */
export function holdRemediation(diagnostics: Diagnostics, desired: Desired, assignmentIds: readonly string[]): void {
  const declared = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const policiesOf = (id: string): PolicyObject[] => {
    const object = declared.get(idKey(id));
    const references = object ? referencesOf(object).filter((each) => !isBuiltIn(each)) : [];
    return references.flatMap((each) => [declared.get(idKey(each)) ?? [], policiesOf(each)].flat());
  };
  const isAbout = (subject: Subject, { kind, id }: PolicyObject): boolean =>
    concerns(subject, { action: 'remediate', kind, id });
  const exemptions = [...declared.values()].filter(isExemption);
  const mayHideExemption = (subject: Subject): boolean =>
    subject.kind === 'exemption' ||
    (isOfKind(subject, 'exemption') && (!!subject.undeclared || exemptions.some((each) => isAbout(subject, each))));
  for (const { kind, subject, ...doubt } of diagnostics.all) {
    if (kind !== 'doubt' || doubt.severity !== 'warning' || subject === undefined) continue;
    const concerned = mayHideExemption(subject)
      ? assignmentIds
      : assignmentIds.filter((id) => policiesOf(id).some((policy) => isAbout(subject, policy)));
    // The list holds a diagnostic once, so this widens its subject.
    diagnostics.add(concerned.map((id) => ({ ...doubt, subject: subjectOf(id) })));
  }
  diagnostics.holdAgainst(assignmentIds.map((id) => ({ action: 'remediate', kind: 'assignment', id })));
}

/** Asks for the resource groups and resources among these scopes. Gives a test for those that are not there. */
async function readMissing(session: ComplianceSession, scopes: readonly string[]): Promise<(scope: string) => boolean> {
  const { tree } = session.tenant.live;
  const readOf = (id: string): Read => ({ what: 'resource', id });
  const inner = scopes.filter((scope) => tree.knows(scope) && !tree.node(scope));
  const live = await readOrReport(session, inner.map(readOf));
  return (scope) => isAbsent(live, readOf(scope));
}
