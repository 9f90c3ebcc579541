import { undeployed, unknownAssignment } from '../compliance/assignment-names.js';
import type { DoctorFinding } from '../compliance/doctor/finding.js';
import { examine } from '../compliance/doctor/index.js';
import { advise } from '../compliance/doctor/objects.js';
import { assignmentsAmong, readOrReport } from '../compliance/reads.js';
import type { ComplianceSession } from '../compliance/session.js';
import { resolveLive } from '../deploy/session.js';
import type { Cloud } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, subjectOf } from '../model/diagnostics.js';
import { idKey, isNamed, parseObjectId, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Read } from '../model/live.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { claimOf } from '../model/stamp.js';
import { maskEarlierSecrets } from './compliance/earlier-secrets.js';
import { siteOf } from './compliance/site.js';
import { checkedRoot } from './option-checks.js';
import type { CommonOptions } from './command.js';
import { guarded, halt, type Result } from './command.js';
import { withSession } from './project.js';
import { withTenant } from './session.js';

export interface DoctorOptions extends CommonOptions {
  /** Names or full IDs. The default is every assignment at or below the root, whoever deployed it. */
  readonly assignments?: readonly string[];
  /** A management group's name, or its or a subscription's full ID. No project is read. */
  readonly root?: string;
  /** With `root`. The default is AzureCloud. */
  readonly cloud?: Cloud;
}

export interface DoctorResult extends Result {
  /** How many assignments were checked. Absent, as are the rest, if the tenant could not be read. */
  readonly checked?: number;
  readonly findings?: readonly DoctorFinding[];
  /** The management groups and subscriptions, for naming them. */
  readonly scopes?: readonly ScopeNode[];
}

/** Explains why assignments cannot remediate. It only reads, and is `ok` if it read all and found nothing but notes. */
export async function doctor(given: DoctorOptions = {}): Promise<DoctorResult> {
  const result = await guarded(given, async (diagnostics, options) => {
    const names = options.assignments ?? [];
    if (options.root !== undefined) {
      if (options.environment !== undefined) {
        const remedy = "Leave out --root to check the environment's own.";
        throw new EdictError('invalid-option', 'With --root no project is read, so --env means nothing.', { remedy });
      }
      const root = checkedRoot(options.root, diagnostics);
      return withTenant(options, { root, cloud: options.cloud }, diagnostics, (session) =>
        check(siteOf(session, options, diagnostics), names, undefined, diagnostics),
      );
    }
    if (options.cloud !== undefined) {
      const remedy = "Add --root, or leave out --cloud to use the environment's own.";
      throw new EdictError('invalid-option', 'Without --root the project names the cloud, so --cloud means nothing.', {
        remedy,
      });
    }
    return withSession(options, diagnostics, async (session, project) => {
      const { desired, diagnostics: found } = await resolveLive(session, project);
      diagnostics.add(found.filter(({ severity }) => severity === 'error'));
      try {
        return await check(siteOf(session, options, diagnostics), names, desired, diagnostics);
      } finally {
        maskEarlierSecrets(session, project, options, desired);
      }
    });
  });
  const remedy = 'Name a project with -C, or check a tenant without one: edict doctor --root SCOPE.';
  return {
    ...result,
    diagnostics: result.diagnostics.map((each) => (each.code === 'no-project' ? { ...each, remedy } : each)),
  };
}

async function check(
  site: ComplianceSession,
  names: readonly string[],
  desired: Desired | undefined,
  diagnostics: Diagnostics,
) {
  site.progress(`Reading the assignments under ${site.root}`);
  const known = await readAssignments(site, names);
  const { tree, objects } = site.tenant.live;
  const isAsked = names.length === 0 ? undefined : (id: string) => names.some((name) => isNamed(id, name));
  const assignments = known.filter(({ id }) => isAsked?.(id) ?? tree.contains(site.root, scopeOf(id)));
  const unknown = names.filter((name) => !known.some(({ id }) => isNamed(id, name)));
  const mistakes = unknown.map((name) => unknownAssignment(name, known, desired));
  diagnostics.push(...mistakes, ...(names.length === 0 ? undeployed(desired, objects, 'note') : []));
  if (mistakes.length > 0) halt();
  const wanted = new Set(desired?.objects.map(({ object }) => idKey(object.id)));
  const isOurs = (assignment: Assignment): boolean =>
    desired !== undefined && wanted.has(idKey(assignment.id)) && claimOf(assignment, desired.ownership) === 'ours';
  const findings = (await examine(site, { assignments, isNamed: isAsked, desired, isOurs, advise })).filter(
    ({ code, severity, objectId }) => !diagnostics.ignores({ code, severity, subject: subjectOf(objectId) }),
  );
  return {
    ok: findings.every(({ severity }) => severity === 'note'),
    checked: assignments.length,
    findings,
    scopes: tree.nodes,
  };
}

/** A part that cannot be read fails the command, but the rest is still checked. One that is named may lie anywhere. */
async function readAssignments(site: ComplianceSession, names: readonly string[]): Promise<Assignment[]> {
  const { tenant, root } = site;
  const beneath: Read[] = [
    { what: 'assignmentsBeneath', id: root },
    { what: 'exemptionsBeneath', id: root },
  ];
  const above = names.length === 0 ? [] : tenant.live.tree.lineage(root).slice(1, -1);
  const byId = names
    .filter((id) => parseObjectId(id)?.kind === 'assignment')
    .map((id): Read => ({ what: 'object', id }));
  const lists = above.map((id): Read => ({ what: 'list', kind: 'assignment', id }));
  const { objects } = await readOrReport(site, [...beneath, ...lists, ...byId]);
  return assignmentsAmong(objects.values());
}
