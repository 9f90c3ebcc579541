// From what `remediate` is asked, to the members that it works on.

import { assignmentsAmong, readPolicies, whyUnread } from '../../compliance/policies.js';
import { isMemberNamed, remediatingMembers, targetsAmong } from '../../compliance/remediation/targets.js';
import { applicationsOf } from '../../language/applications.js';
import type { AssignedRule } from '../../language/policy/index.js';
import type { Code } from '../../model/codes.js';
import type { RemediationSettings } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import type { DiagnosticList } from '../../model/diagnostic-list.js';
import type { Diagnostic, Severity } from '../../model/diagnostics.js';
import { idKey, isNamed, nameOf, parseObjectId, sameId, scopeOf } from '../../model/ids.js';
import type { Read } from '../../model/live.js';
import { didYouMean } from '../../model/nearest.js';
import { type Assignment, isEnforcing } from '../../model/objects.js';
import { claimOf, stampOf } from '../../model/stamp.js';

import { Context } from '../../resolve/context.js';
import { ScopeNames } from '../../resolve/scope-names.js';
import type { Session } from '../session.js';
import { undeployed, unknownAssignment } from './assignment-names.js';

type Request = RemediationSettings & { readonly assignments?: readonly string[] };

export async function chooseTargets(session: Session, desired: Desired, request: Request, diagnostics: DiagnosticList) {
  const { tenant, project } = session;
  const names = request.assignments ?? [];
  const assignments = await (names.length > 0
    ? named(session, desired, names, diagnostics)
    : declared(session, desired, diagnostics));
  const catalog = await readPolicies(tenant, assignments);
  const settings = new Map(desired.objects.map(({ object, remediation }) => [idKey(object.id), remediation]));
  const filters = [
    { scopes: [project.environment.root] },
    { ...request, scopes: scopesNamed(session, request.scopes, diagnostics) },
  ];
  const say = (severity: Severity, code: Code, { id }: Assignment, what: string, remedy?: string): never[] => {
    diagnostics.push({ severity, code, message: `The assignment "${nameOf(id)}" ${what}.`, remedy });
    return [];
  };
  const everyMember: AssignedRule[] = [];
  const targets = assignments.flatMap((assignment) => {
    const own = settings.get(idKey(assignment.id)) ?? {};
    const members = remediatingMembers(assignment, catalog);
    everyMember.push(...members);
    if (own === false)
      return names.length > 0
        ? say('error', 'remediation-off', assignment, 'has `remediation: false`', 'Remove that key to remediate it.')
        : [];
    for (const id of applicationsOf(assignment, catalog).missing) {
      const reason = whyUnread(tenant.live, id);
      if (reason !== undefined)
        say('error', 'read-failed', assignment, `applies ${id}, which could not be read: ${reason}`);
    }
    if (members.length === 0) {
      return names.length > 0
        ? say(
            'warning',
            'does-not-remediate',
            assignment,
            'has no policy whose effect deploys or modifies',
            '`edict doctor` says more.',
          )
        : [];
    }
    if (names.length === 0 && !isEnforcing(assignment)) {
      return say('note', 'not-enforced', assignment, 'is not enforced, so it is left out', 'Name it to remediate it.');
    }
    const chosen = targetsAmong(members, [own, ...filters], tenant.live.tree);
    return chosen.length > 0 || names.length === 0
      ? chosen
      : say(
          'warning',
          'filtered-out',
          assignment,
          'has nothing that passes both the filters and its `remediation` key',
        );
  });
  if (assignments.length > 0) diagnostics.push(...unknownMembers(request.members ?? [], everyMember));
  return { targets, catalog };
}

/** A stale list may lack an assignment that was only just written, so one that seems missing is asked for by ID. */
async function readDeclared(
  { tenant }: Session,
  desired: Desired,
  others: readonly string[] = [],
): Promise<Assignment[]> {
  const ids = [...assignmentsAmong(desired.objects.map(({ object }) => object)).map(({ id }) => id), ...others];
  const unseen = ids.filter((id) => !tenant.live.objects.has(idKey(id)));
  const { objects } = await tenant.read(unseen.map((id): Read => ({ what: 'object', id })));
  return assignmentsAmong([...new Set(ids.map(idKey))].flatMap((key) => objects.get(key) ?? []));
}

async function declared(session: Session, desired: Desired, diagnostics: DiagnosticList): Promise<Assignment[]> {
  const assignments = await readDeclared(session, desired);
  const ours = assignments.filter((each) => claimOf(each, desired.ownership) === 'ours');
  diagnostics.push(...undeployed(desired, new Map(ours.map((each) => [idKey(each.id), each])), 'warning'));
  return ours.filter((each) => !stampOf(each)?.staged);
}

async function named(session: Session, desired: Desired, names: readonly string[], diagnostics: DiagnosticList) {
  const ids = names.filter((name) => parseObjectId(name)?.kind === 'assignment');
  const isOpen = (each: Assignment): boolean =>
    claimOf(each, desired.ownership) === 'ours' || ids.some((id) => sameId(id, each.id));
  const candidates = (await readDeclared(session, desired, ids)).filter(isOpen);
  for (const name of names.filter((each) => !candidates.some(({ id }) => isNamed(id, each)))) {
    const other = assignmentsAmong(session.tenant.live.objects.values()).find(({ id }) => isNamed(id, name));
    const [message, remedy] = [
      `The assignment "${name}" is not this project's.`,
      `To remediate it all the same, give its full ID: ${other?.id}`,
    ];
    diagnostics.push(
      other ? { severity: 'error', code: 'not-ours', message, remedy } : unknownAssignment(name, candidates, desired),
    );
  }
  const chosen = candidates.filter(({ id }) => names.some((name) => isNamed(id, name)));
  for (const { id } of chosen.filter((each) => stampOf(each)?.staged)) {
    const message = `The assignment "${nameOf(id)}" at ${scopeOf(id)} is still without its exemptions, as an apply did not finish.`;
    diagnostics.push({ severity: 'error', code: 'unfinished-run', message, remedy: 'Run `edict apply` first.' });
  }
  return chosen;
}

function scopesNamed(
  { project, tenant, azure }: Session,
  texts: readonly string[] | undefined,
  diagnostics: DiagnosticList,
) {
  const context = new Context(project, tenant.live, azure.time.now());
  const position = project.environment.origin;
  const scopes = texts?.flatMap((text) => new ScopeNames(context).find({ text, position }) ?? []);
  diagnostics.push(
    ...context.diagnostics.map(({ severity, code, message, remedy }) => ({ severity, code, message, remedy })),
  );
  for (const scope of scopes?.filter((each) => !tenant.live.tree.knows(each)) ?? []) {
    const message = `${scope} is not under the root, ${project.environment.root}.`;
    diagnostics.push({
      severity: 'error',
      code: 'outside-root',
      message,
      remedy: 'Name a scope at or below the root.',
    });
  }
  return scopes;
}

function unknownMembers(names: readonly string[], members: readonly AssignedRule[]): Diagnostic[] {
  const candidates = members.flatMap(({ referenceId, definition }) =>
    [referenceId ?? [], nameOf(definition.id)].flat(),
  );
  return names
    .filter((name) => !members.some((member) => isMemberNamed(member, name)))
    .map((name) => ({
      severity: 'error',
      code: 'unknown-member',
      message: `No member that deploys or modifies is named "${name}".`,
      remedy: didYouMean(name, candidates, "Give a member's reference ID, or its policy's name."),
    }));
}
