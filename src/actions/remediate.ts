import { checkLocations, holdRemediation, scopesAsked } from '../compliance/remediation/checks.js';
import { chooseTargets } from '../compliance/remediation/choose.js';
import { isAsDeclared } from '../compliance/remediation/departures.js';
import type { RemediationReport } from '../compliance/remediation/report.js';
import { type RemediationOptions, runRemediation } from '../compliance/remediation/run.js';
import { assignmentsOf } from '../compliance/remediation/targets.js';
import { reportingTo } from '../compliance/session.js';
import { openSession, resolveLive, type Session } from '../deploy/session.js';
import type { DeclaredProject, RemediationSettings } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { type CommonOptions, guarded, haltOnFailure, type Result } from './command.js';
import { loadProject } from './project.js';
import { isEmbedded, targetOf, withConnection } from './session.js';

/** `locations`, `scopes`, `members` and `maxResources` narrow whatever an assignment's `remediation` key allows. */
export interface RemediateOptions extends CommonOptions, RemediationSettings, Omit<RemediationOptions, 'confirm'> {
  /** Names or full IDs; someone else's goes only by its ID. The default is every enforcing assignment of the project. */
  readonly assignments?: readonly string[];
  /** Asked before the first task starts, if there is anything to fix. Without it, the run goes ahead. */
  readonly confirm?: (planned: RemediateResult) => boolean | Promise<boolean>;
}

export interface RemediateResult extends Result, Partial<RemediationReport> {
  /** The management groups and subscriptions, for naming them. */
  readonly scopes?: readonly ScopeNode[];
}

/** Fixes existing resources. Unless it is a dry run or does not wait, it is `ok` only if nothing is left to fix. */
export function remediate(given: RemediateOptions = {}): Promise<RemediateResult> {
  return guarded(given, async (diagnostics, options) => {
    const { maxResources = 1 } = options;
    if (!Number.isInteger(maxResources) || maxResources < 1) {
      throw new EdictError('invalid-option', `The most resources to fix cannot be ${maxResources}.`, {
        remedy: 'Give a whole number above 0.',
      });
    }
    const project = await loadProject(options, diagnostics);
    // In Azure a run may take hours and writes no policy, so it leaves the lock to others.
    const writes = isEmbedded(project.environment, options) && !options.dryRun;
    return withConnection(targetOf(project), { ...options, writes }, async (connection) =>
      remediateIn(await openSession(connection, project), project, options, diagnostics),
    );
  });
}

async function remediateIn(
  session: Session,
  project: DeclaredProject,
  options: RemediateOptions,
  diagnostics: Diagnostics,
) {
  const { desired, diagnostics: found } = await resolveLive(session, project);
  diagnostics.add(found.filter(({ severity, kind }) => severity === 'error' || kind === 'doubt'));
  diagnostics.add(session.tenant.diagnostics);
  haltOnFailure(diagnostics);
  const reporting = reportingTo(session, diagnostics, options);
  await checkLocations(reporting, options.locations);
  const request = { ...options, scopes: await scopesAsked(reporting, project, options.scopes) };
  haltOnFailure(diagnostics);
  const { targets, findPolicy } = await chooseTargets(reporting, desired, request);
  diagnostics.add(session.tenant.diagnostics);
  holdRemediation(diagnostics, desired, assignmentsOf(targets));
  haltOnFailure(diagnostics, options);
  const scopes = session.tenant.live.tree.nodes;
  const confirm: RemediationOptions['confirm'] = (planned) =>
    options.confirm ? options.confirm({ ...planned, ok: true, diagnostics: diagnostics.all, scopes }) : true;
  const recheck = () => isAsDeclared(reporting, desired, assignmentsOf(targets));
  const report = await runRemediation(reporting, targets, { findPolicy, desired, recheck }, { ...options, confirm });
  return { ...report, ok: ['complete', 'started', 'planned'].includes(report.status), scopes };
}
