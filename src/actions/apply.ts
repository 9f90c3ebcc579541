import { resolve } from 'node:path';
import type { RemediationReport } from '../compliance/remediation/report.js';
import { Convergence, type RunStatus } from '../deploy/converge.js';
import { planProject } from '../deploy/plan-project.js';
import type { Planner, Planning } from '../deploy/planning.js';
import { type PublishedPlan, published } from '../deploy/published-plan.js';
import { loadPlan, noteUsed, savedPlanner, wasUsed } from '../deploy/saved-plan.js';
import type { SavedPlan } from '../deploy/saved-plan-format.js';
import type { HazardKind } from '../model/answers.js';
import { memoize } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, hasErrors } from '../model/diagnostics.js';
import type { StepOutcome } from '../model/events.js';
import { Secrets } from '../model/secrets.js';
import { type Selection, selectionOf } from '../plan/selection.js';
import { readProject } from '../project/index.js';
import { type CommonOptions, guarded, maskedResult } from './command.js';
import { describePlanning, doubtOptionsOf, type PlanResult } from './plan-result.js';
import { loadToDeploy } from './project.js';
import { cacheDirectoryOf, type Target, targetOf, withConnection } from './session.js';

export interface WriteOptions extends CommonOptions {
  /** The hazards to accept. */
  readonly allow?: readonly HazardKind[];
  /** Milliseconds for which an assignment outlasts the one that takes over. The default is five minutes on Azure. */
  readonly settle?: number;
  /** Afterwards, remediates what the run changed, and waits for the outcome. */
  readonly remediate?: boolean;
  /**
   * Asked before the first write, if the plan has changes and nothing else stands in its way, and again if the run
   * finds more to change. Its yes also answers the hazard `weaken`. Without it, the run goes ahead.
   */
  readonly confirm?: (planned: PlanResult) => boolean | Promise<boolean>;
  /** @internal `confirm` only shows the plan, so its yes is no review. */
  readonly unattended?: boolean;
}

export interface ApplyOptions extends WriteOptions, Selection {
  /** A plan that `plan` saved, in place of the project's files. */
  readonly planFile?: string;
}

export interface ApplyResult extends PlanResult {
  /** Nothing is written when a run is `refused` or `declined`. */
  readonly status: RunStatus;
  readonly outcomes: readonly StepOutcome[];
  /** If the run had to plan again: every plan that ran, in order. */
  readonly plans?: readonly PublishedPlan[];
  /** With `remediate`. If it left something to fix, the status is still `applied`, but `ok` is false. */
  readonly remediation?: RemediationReport;
}

type CarryOut = (planner: Planner) => Promise<RunStatus>;

/** Makes the tenant match the project. */
export function apply(given: ApplyOptions = {}): Promise<ApplyResult> {
  return deploy(given, async (carryOut, diagnostics, options) => {
    const { planFile } = options;
    if (planFile !== undefined) return applySaved(planFile, carryOut, diagnostics, options);
    const project = await loadToDeploy(options, diagnostics);
    return withConnection(targetOf(project), { ...options, writes: true }, (connection) =>
      carryOut((suspects) => planProject(connection, project, selectionOf(options), suspects)),
    );
  });
}

/** Runs the work of `apply` or `destroy`. Whatever goes wrong, the result says what was written. */
export async function deploy(
  given: ApplyOptions,
  work: (carryOut: CarryOut, diagnostics: Diagnostics, options: ApplyOptions) => Promise<unknown>,
): Promise<ApplyResult> {
  const secrets = given.secrets ?? new Secrets();
  const descriptions = new Map<Planning, ReturnType<typeof describePlanning>>();
  const describe = (planning: Planning) => memoize(descriptions, planning, () => describePlanning(planning, given));
  let convergence: Convergence | undefined;
  let remediation: RemediationReport | undefined;
  const { diagnostics } = await guarded({ ...given, secrets }, async (found, options) => {
    const { confirm, unattended, planFile } = options;
    const carryOut: CarryOut = async (planner) => {
      convergence = new Convergence(planner, found, {
        ...options,
        ...doubtOptionsOf(options),
        isReviewed: planFile !== undefined || (confirm !== undefined && !unattended),
        confirm:
          confirm && (async (planning) => confirm({ ...(await describe(planning)), ok: true, diagnostics: found.all })),
      });
      await convergence.run();
      const { status, shown } = convergence;
      if (status === 'applied' && shown)
        remediation = await remediateAfter(shown, await describe(shown), found, options);
      return status;
    };
    await work(carryOut, found, options);
    return {};
  });
  const { status: reached = 'refused', outcomes = [], plans = [], shown } = convergence ?? {};
  const hasReplanned = plans.some((plan) => plan !== shown?.plan);
  const described = {
    ...(shown && (await describe(shown))),
    ...(hasReplanned && { plans: plans.map(published) }),
    ...(remediation && { remediation }),
  };
  // `strict` can refuse a run, but a warning that comes later does not fail one that has been made.
  const ok = reached === 'applied' && !hasErrors(diagnostics);
  const status = reached !== 'applied' && given.signal?.aborted ? 'interrupted' : reached;
  return { ...(await maskedResult({ ...described, outcomes }, secrets, given)), ok, status, diagnostics };
}

async function remediateAfter(
  { session, desired }: Planning,
  { remediations }: Pick<PlanResult, 'remediations'>,
  diagnostics: Diagnostics,
  options: CommonOptions,
): Promise<RemediationReport | undefined> {
  if (remediations === undefined) return undefined;
  // It may take hours, and changes nothing that another run plans from.
  await session.unlock?.();
  const { remediateAfterApply } = await import('../compliance/remediation/after-apply.js');
  const done = await remediateAfterApply(session, desired, remediations, options);
  diagnostics.add(done.diagnostics);
  return done.remediation;
}

async function applySaved(
  path: string,
  carryOut: CarryOut,
  diagnostics: Diagnostics,
  options: ApplyOptions,
): Promise<void> {
  const saved = loadPlan(path);
  options.secrets?.add(saved.sensitive);
  diagnostics.ignore(saved.ignore ?? []);
  const target = await savedTarget(saved, options);
  const cache = cacheDirectoryOf(options);
  const settings = { ...options, endpoint: options.endpoint ?? saved.target.endpoint, writes: true };
  const status = await withConnection(target, settings, (connection) =>
    carryOut(savedPlanner(connection, saved, target.directory, wasUsed(saved.hash, cache))),
  );
  if (status === 'applied') noteUsed(saved.hash, cache);
}

/** Where a saved plan goes. The project's files are not needed, unless they hold the lock's signature. */
async function savedTarget({ target }: SavedPlan, options: CommonOptions & Selection): Promise<Target> {
  if (Object.values(selectionOf(options)).some((each) => each !== undefined)) {
    const remedy = 'Give them to `edict plan --out`, so that they are part of what is reviewed.';
    throw new EdictError('plan-is-fixed', '--only, --skip and --target cannot change a saved plan.', { remedy });
  }
  if (options.environment !== undefined && options.environment !== target.name) {
    const message = `The plan was made for the environment "${target.name}", not "${options.environment}".`;
    throw new EdictError('wrong-environment', message, { remedy: 'Leave out --env, or plan for that environment.' });
  }
  const directory = resolve(options.directory ?? '.');
  const inProject = (path?: string): string | undefined => path && resolve(directory, path);
  const lock = target.lockIsSigned ? await signedLock(target.name, directory, options) : target.lock;
  const paths = {
    emulator: inProject(target.emulator),
    builtIns: inProject(target.builtIns),
    catalog: inProject(target.catalog),
  };
  return { ...target, ...paths, directory, lock, tenantId: undefined };
}

async function signedLock(environment: string, directory: string, options: CommonOptions): Promise<string> {
  const { project } = await readProject({ ...options, directory, environment });
  if (project?.environment.lock !== undefined) return project.environment.lock;
  throw new EdictError('lock-unknown', "A saved plan does not hold the signature of the environment's lock.", {
    remedy: 'Apply it in the project folder, with the variables that `lock` needs.',
  });
}
