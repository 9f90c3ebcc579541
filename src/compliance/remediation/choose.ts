// From what `remediate` is asked, to the members that it works on.

import { rulesAnywhere } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import type { Code } from '../../model/codes.js';
import type { RemediationSettings } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Severity, subjectOf } from '../../model/diagnostics.js';
import { idKey, isNamed, nameOf, parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, isEnforcing, isEnrolling } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { Read } from '../../model/live.js';
import { asNamesOrIds } from '../../model/names.js';
import { didYouMean } from '../../model/nearest.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { claimOf, stampOf } from '../../model/stamp.js';
import { desiredState } from '../../validate/desired-state.js';
import { undeployed, unknownAssignment } from '../assignment-names.js';
import { type AssignedMember, remediatingMembers } from '../members.js';
import { readOrReport, readPolicies, reportFailure, whyUnread } from '../reads.js';
import type { ComplianceSession } from '../session.js';
import { checkScopeKeys } from './checks.js';
import { isAsDeclared } from './departures.js';
import { targetsAmong, whereEnforced } from './targets.js';

/** Its scopes are full IDs. */
type RemediationRequest = RemediationSettings & { readonly assignments?: readonly string[] };

export async function chooseTargets(session: ComplianceSession, desired: Desired, request: RemediationRequest) {
  const { tenant, diagnostics } = session;
  const found = await findAssignments(session, desired, request.assignments);
  const matchesFiles = await checkAgainstFiles(session, desired, found, request);
  const assignments = found.flatMap(({ id }) => tenant.live.objects.get(idKey(id)) ?? []).filter(isAssignment);
  const findPolicy = await readPolicies(tenant, assignments);
  const settings = new Map(desired.objects.map(({ object, remediation }) => [idKey(object.id), remediation]));
  const isAsked = request.assignments !== undefined;
  const enrolled = new Set(new TenantState(tenant.live).enrollments.map(assignmentKeyOf));
  const everyMember: AssignedMember[] = [];
  const targets = assignments.flatMap((assignment) => {
    const { id } = assignment;
    const say = (severity: Severity, code: Code, what: string, remedy?: string): never[] => {
      diagnostics.push({
        severity,
        code,
        message: `The assignment "${nameOf(id)}" ${what}.`,
        remedy,
        subject: subjectOf(id),
      });
      return [];
    };
    const own = settings.get(idKey(id)) ?? {};
    const members = remediatingMembers(assignment, findPolicy);
    everyMember.push(...members);
    if (own === false)
      return isAsked
        ? say('error', 'remediation-off', 'has `remediation: false`', 'Remove that key to remediate it.')
        : [];
    for (const policy of rulesAnywhere(assignment, findPolicy).missing) {
      const failure = whyUnread(tenant.live, policy);
      if (failure) reportFailure(session, `${policy}, which "${nameOf(id)}" applies`, failure);
      else say('warning', 'unchecked-policy', `applies ${policy}, which does not exist`, '`edict doctor` says more.');
    }
    if (members.length === 0) {
      const what = 'has no policy whose effect deploys or modifies';
      return isAsked ? say('warning', 'does-not-remediate', what, '`edict doctor` says more.') : [];
    }
    if (!isAsked && !isEnforcing(assignment) && !enrolled.has(idKey(id)))
      return say('note', 'not-enforced', 'is not enforced, so it is left out', 'Name it to remediate it.');
    if (targetsAmong(members, [own], tenant.live.tree).length === 0)
      return say(isAsked ? 'warning' : 'note', 'filtered-out', 'has a `remediation` key that leaves nothing to fix');
    const chosen = targetsOf(session, members, own, request);
    return chosen.length > 0 || !isAsked
      ? chosen
      : say('warning', 'filtered-out', 'has nothing that passes both the filters and its `remediation` key');
  });
  if (assignments.length > 0 && matchesFiles) checkMemberNames(request.members ?? [], everyMember, diagnostics);
  await readOthersExemptions(session, desired, assignments);
  return { targets, findPolicy };
}

/** With no names, all that the project has deployed. */
function findAssignments(
  session: ComplianceSession,
  desired: Desired,
  names: readonly string[] = [],
): Promise<Assignment[]> {
  return names.length > 0 ? namedAssignments(session, desired, names) : deployedAssignments(session, desired);
}

function targetsOf(
  { tenant, root }: ComplianceSession,
  members: readonly AssignedMember[],
  own: RemediationSettings,
  request: RemediationRequest,
) {
  const asked = { ...request, members: request.members?.flatMap((name) => referenceIdsNamed(members, name)) };
  // An assignment that is named is remediated wherever it reaches, enforced or not.
  const enrollments = members.some(({ assignment }) => isEnrolling(assignment))
    ? new TenantState(tenant.live).enrollments
    : [];
  const limitOf = (member: AssignedMember) =>
    request.assignments === undefined ? whereEnforced(member, enrollments) : {};
  return members.flatMap((member) =>
    targetsAmong([member], [own, { scopes: [root] }, asked, limitOf(member)], tenant.live.tree),
  );
}

/** An edit in the portal may be why an assignment seems to have nothing to fix, so the files' version counts too. */
async function checkAgainstFiles(
  session: ComplianceSession,
  desired: Desired,
  found: readonly Assignment[],
  request: RemediationRequest,
) {
  const findPolicy = await readPolicies(session.tenant, found);
  const future = desiredState(desired, session.tenant.live);
  const entries = new Map(desired.objects.map((entry) => [idKey(entry.object.id), entry]));
  const hasWork = (assignment: Assignment, policies: PolicyLookup, own: RemediationSettings): boolean =>
    targetsOf(session, remediatingMembers(assignment, policies), own, request).length > 0;
  const concerned = (overriding: RemediationSettings): string[] =>
    found.flatMap((assignment) => {
      const { object, remediation = {} } = entries.get(idKey(assignment.id)) ?? {};
      if (remediation === false) return [];
      const own = { ...remediation, ...overriding };
      const isWanted = isAssignment(object) && hasWork(object, future.findPolicy, own);
      return isWanted || hasWork(assignment, findPolicy, own) ? assignment.id : [];
    });
  const unscoped = concerned({ scopes: undefined }).flatMap((id) => entries.get(idKey(id)) ?? []);
  await checkScopeKeys(session, unscoped);
  return isAsDeclared(session, desired, concerned({}));
}

/** The search for what is ours finds the exemptions on our assignments only. */
function readOthersExemptions(session: ComplianceSession, { ownership }: Desired, assignments: readonly Assignment[]) {
  const { tree } = session.tenant.live;
  const scopes = assignments.filter((each) => claimOf(each, ownership) !== 'ours').map(({ id }) => scopeOf(id));
  return readOrReport(
    session,
    scopes.map((scope) => ({
      what: 'exemptionsBeneath',
      id: tree.contains(session.root, scope) ? scope : session.root,
    })),
  );
}

/** A reference ID goes before a policy's name, which other members may share. */
function referenceIdsNamed(members: readonly AssignedMember[], name: string): string[] {
  const byReference = members.filter(({ referenceId }) => sameText(referenceId, name));
  const byPolicy = members.filter(({ definition: { id, properties } }) =>
    [nameOf(id), properties.displayName].some((own) => sameText(own, name)),
  );
  return (byReference.length > 0 ? byReference : byPolicy).map(({ referenceId = '' }) => referenceId);
}

function checkMemberNames(names: readonly string[], members: readonly AssignedMember[], diagnostics: Diagnostics) {
  const candidates = members.flatMap(({ referenceId, definition }) =>
    [referenceId ?? [], nameOf(definition.id)].flat(),
  );
  for (const name of names.filter((each) => referenceIdsNamed(members, each).length === 0)) {
    const remedy = didYouMean(name, candidates, "Give a member's reference ID, or its policy's name.");
    diagnostics.error(undefined, 'unknown-member', `No member that deploys or modifies is named "${name}".`, remedy);
  }
}

/** A stale list may lack an assignment that was only just written, so one that seems missing is asked for by ID. */
async function readDeclared(
  session: ComplianceSession,
  desired: Desired,
  others: readonly string[] = [],
): Promise<Assignment[]> {
  const ids = [
    ...desired.objects
      .map(({ object }) => object)
      .filter(isAssignment)
      .map(({ id }) => id),
    ...others,
  ];
  const unseen = ids.filter((id) => !session.tenant.live.objects.has(idKey(id)));
  const { objects } = await readOrReport(
    session,
    unseen.map((id): Read => ({ what: 'object', id })),
  );
  return [...new Set(ids.map(idKey))].flatMap((key) => objects.get(key) ?? []).filter(isAssignment);
}

async function deployedAssignments(session: ComplianceSession, desired: Desired): Promise<Assignment[]> {
  const ours = (await readDeclared(session, desired)).filter((each) => claimOf(each, desired.ownership) === 'ours');
  session.diagnostics.add(undeployed(desired, new Map(ours.map((each) => [idKey(each.id), each])), 'warning'));
  return ours;
}

async function namedAssignments(
  session: ComplianceSession,
  desired: Desired,
  typed: readonly string[],
): Promise<Assignment[]> {
  const { tenant, diagnostics } = session;
  const ids = typed.filter((name) => parseObjectId(name)?.kind === 'assignment');
  const isOurs = (each: Assignment): boolean => claimOf(each, desired.ownership) === 'ours';
  const candidates = (await readDeclared(session, desired, ids)).filter(
    (each) => isOurs(each) || ids.some((id) => sameId(id, each.id)),
  );
  const names = asNamesOrIds(typed, candidates, tenant.live.tree);
  const chosen = candidates.filter(({ id }) => names.some((name) => isNamed(id, name)));
  for (const name of names.filter((each) => !candidates.some(({ id }) => isNamed(id, each)))) {
    const others = [...tenant.live.objects.values()].filter(isAssignment).filter(({ id }) => isNamed(id, name));
    const message = `The assignment "${name}" is not this project's.`;
    const remedy = `To remediate it all the same, give its full ID: ${others[0]?.id}`;
    // Those that the files have dropped are chosen, to be refused as such.
    if (others.some(isOurs)) chosen.push(...others.filter(isOurs));
    else if (others.length > 0) diagnostics.error(undefined, 'not-ours', message, remedy);
    else diagnostics.push(unknownAssignment(name, candidates, desired));
  }
  const isStaged = (each: Assignment): boolean => stampOf(each)?.staged === true;
  for (const { id } of chosen.filter(isStaged)) {
    const message = `The assignment "${nameOf(id)}" at ${scopeOf(id)} is still without its exemptions, as an apply did not finish.`;
    diagnostics.error(undefined, 'unfinished-run', message, 'Run `edict apply` first.');
  }
  return chosen.filter((each) => !isStaged(each));
}
