// From what `remediate` is asked, to the members that it works on.

import { readOrReport, reportFailure } from '../../compliance/failed-reads.js';
import { assignmentsAmong, readPolicies, whyUnread } from '../../compliance/policies.js';
import { remediatingMembers, targetsAmong } from '../../compliance/remediation/targets.js';
import type { Site } from '../../compliance/site.js';
import type { CompiledRule } from '../../effective/evaluator.js';
import { effectiveRules } from '../../effective/rules.js';
import type { Catalog } from '../../model/catalog.js';
import type { Code } from '../../model/codes.js';
import type { RemediationSettings } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import type { Diagnostic, Severity } from '../../model/diagnostics.js';
import { subjectOf } from '../../model/diagnostics.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { didYouMean } from '../../model/nearest.js';
import { claimOf } from '../../model/stamp.js';
import { desiredState } from '../../validate/desired-state.js';
import { readDepartures } from './departures.js';
import { findAssignments } from './find-assignments.js';
import { checkScopeKeys } from './limits.js';

/** Its scopes are full IDs. */
type Request = RemediationSettings & { readonly assignments?: readonly string[] };

export async function chooseTargets(site: Site, desired: Desired, request: Request) {
  const { tenant, report } = site;
  const found = await findAssignments(site, desired, request.assignments);
  const isAsDeclared = await checkAgainstFiles(site, desired, found, request);
  const assignments = assignmentsAmong(found.flatMap(({ id }) => tenant.live.objects.get(idKey(id)) ?? []));
  const catalog = await readPolicies(tenant, assignments);
  const keys = new Map(desired.objects.map(({ object, remediation }) => [idKey(object.id), remediation]));
  const isAsked = request.assignments !== undefined;
  const everyMember: CompiledRule[] = [];
  const targets = assignments.flatMap((assignment) => {
    const { id } = assignment;
    const say = (severity: Severity, code: Code, what: string, remedy?: string): never[] => {
      report({ severity, code, message: `The assignment "${nameOf(id)}" ${what}.`, remedy, subject: subjectOf(id) });
      return [];
    };
    const [own, members] = [keys.get(idKey(id)) ?? {}, remediatingMembers(assignment, catalog)];
    everyMember.push(...members);
    if (own === false)
      return isAsked
        ? say('error', 'remediation-off', 'has `remediation: false`', 'Remove that key to remediate it.')
        : [];
    for (const policy of effectiveRules(assignment, catalog).missing) {
      const failure = whyUnread(tenant.live, policy);
      if (failure) reportFailure(site, `${policy}, which "${nameOf(id)}" applies`, failure);
      else say('warning', 'unchecked-policy', `applies ${policy}, which does not exist`, '`edict doctor` says more.');
    }
    if (members.length === 0) {
      const what = 'has no policy whose effect deploys or modifies';
      return isAsked ? say('warning', 'does-not-remediate', what, '`edict doctor` says more.') : [];
    }
    if (!isAsked && !isEnforcing(assignment))
      return say('note', 'not-enforced', 'is not enforced, so it is left out', 'Name it to remediate it.');
    if (targetsAmong(members, [own], tenant.live.tree).length === 0)
      return say(isAsked ? 'warning' : 'note', 'filtered-out', 'has a `remediation` key that leaves nothing to fix');
    const chosen = targetsOf(site, members, own, request);
    return chosen.length > 0 || !isAsked
      ? chosen
      : say('warning', 'filtered-out', 'has nothing that passes both the filters and its `remediation` key');
  });
  if (assignments.length > 0 && isAsDeclared) unknownMembers(request.members ?? [], everyMember).forEach(report);
  await readOthersExemptions(site, desired, assignments);
  return { targets, catalog };
}

function targetsOf(
  { tenant, root }: Site,
  members: readonly CompiledRule[],
  own: RemediationSettings,
  request: Request,
) {
  const asked = { ...request, members: request.members?.flatMap((name) => referenceIdsNamed(members, name)) };
  return targetsAmong(members, [own, { scopes: [root] }, asked], tenant.live.tree);
}

/** An edit in the portal may be why an assignment seems to have nothing to fix, so the files' version counts too. */
async function checkAgainstFiles(site: Site, desired: Desired, found: readonly Assignment[], request: Request) {
  const catalog = await readPolicies(site.tenant, found);
  const future = desiredState(desired, site.tenant.live);
  const entries = new Map(desired.objects.map((entry) => [idKey(entry.object.id), entry]));
  const hasWork = (assignment: Assignment, policies: Catalog, own: RemediationSettings): boolean =>
    (request.assignments !== undefined || isEnforcing(assignment)) &&
    targetsOf(site, remediatingMembers(assignment, policies), own, request).length > 0;
  const concerned = (overriding: RemediationSettings): string[] =>
    found.flatMap((assignment) => {
      const { object, remediation = {} } = entries.get(idKey(assignment.id)) ?? {};
      if (remediation === false) return [];
      const own = { ...remediation, ...overriding };
      const isWanted = object?.kind === 'assignment' && hasWork(object, future.catalog, own);
      return isWanted || hasWork(assignment, catalog, own) ? assignment.id : [];
    });
  const unscoped = concerned({ scopes: undefined }).flatMap((id) => entries.get(idKey(id)) ?? []);
  await checkScopeKeys(site, unscoped);
  const errors = await readDepartures(site, desired, concerned({}));
  errors.forEach(site.report);
  return errors.length === 0;
}

/** The search for what is ours finds the exemptions on our assignments only. */
function readOthersExemptions(site: Site, { ownership }: Desired, assignments: readonly Assignment[]) {
  const { tree } = site.tenant.live;
  const scopes = assignments.filter((each) => claimOf(each, ownership) !== 'ours').map(({ id }) => scopeOf(id));
  return readOrReport(
    site,
    scopes.map((scope) => ({ what: 'exemptionsBeneath', id: tree.contains(site.root, scope) ? scope : site.root })),
  );
}

/** A reference ID goes before a policy's name, which other members may share. */
function referenceIdsNamed(members: readonly CompiledRule[], name: string): string[] {
  const byReference = members.filter(({ referenceId }) => sameText(referenceId, name));
  const byPolicy = members.filter(({ definition: { id, properties } }) =>
    [nameOf(id), properties.displayName].some((own) => sameText(own, name)),
  );
  return (byReference.length > 0 ? byReference : byPolicy).map(({ referenceId = '' }) => referenceId);
}

function unknownMembers(names: readonly string[], members: readonly CompiledRule[]): Diagnostic[] {
  const candidates = members.flatMap(({ referenceId, definition }) =>
    [referenceId ?? [], nameOf(definition.id)].flat(),
  );
  return names
    .filter((name) => referenceIdsNamed(members, name).length === 0)
    .map((name) => ({
      severity: 'error',
      code: 'unknown-member',
      message: `No member that deploys or modifies is named "${name}".`,
      remedy: didYouMean(name, candidates, "Give a member's reference ID, or its policy's name."),
    }));
}
