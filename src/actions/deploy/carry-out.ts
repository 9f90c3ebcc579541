// From a planner to a changed tenant: plan, check, ask, run, and plan again if Azure's answers call for it.
import { runSteps } from '../../apply/run.js';
import type { RemediationReport } from '../../compliance/remediation/report.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type Diagnostic, EdictError, hasErrors, subjectOf } from '../../model/diagnostics.js';
import type { StepOutcome } from '../../model/events.js';
import type { HazardKind } from '../../model/hazards.js';
import { roleName } from '../../model/roles.js';
import { Secrets } from '../../model/secrets.js';
import { claimOf } from '../../model/stamp.js';
import type { Plan } from '../../plan/plan.js';
import type { CommonOptions } from '../options.js';
import { guarded } from '../outcome.js';
import { exemptionFinder } from './exemption-finder.js';
import { describePlanning, type PlanResult } from './plan-result.js';
import type { Planner, Planning } from './planning.js';
import { reviewDoubts, reviewHazards } from './review.js';
import { settleFor } from './settle.js';

export interface WriteOptions extends CommonOptions {
  /** The hazards to accept. */
  readonly allow?: readonly HazardKind[];
  /** Milliseconds for which an assignment outlasts the one that takes over. The default is five minutes on Azure. */
  readonly settle?: number;
  /** Afterwards, remediates what the run changed, and waits for the outcome. */
  readonly remediate?: boolean;
  /** Asked before the first write, if the plan has changes and nothing else stands in its way. The default is yes. */
  readonly confirm?: (planned: PlanResult) => boolean | Promise<boolean>;
}

export interface ApplyResult extends PlanResult {
  /** Nothing is written when a run is `refused` or `declined`. */
  readonly status: 'applied' | 'refused' | 'declined' | 'failed' | 'interrupted';
  readonly outcomes: readonly StepOutcome[];
  /** With `remediate`. If it left something to fix, the status is still `applied`, but `ok` is false. */
  readonly remediation?: RemediationReport;
}

const MAX_ROUNDS = 8;
const PAUSE_BETWEEN_ROUNDS = 1000;

/** Runs the work of `apply` or `destroy`. Whatever goes wrong, the result says what was written. */
export async function deploy<Options extends WriteOptions>(
  given: Options,
  work: (deployment: Deployment, diagnostics: Diagnostics, options: Options) => Promise<void>,
): Promise<ApplyResult> {
  const secrets = given.secrets ?? new Secrets();
  let deployment: Deployment | undefined;
  const { diagnostics } = await guarded({ ...given, secrets }, async (found, options) => {
    deployment = new Deployment(options, found);
    await work(deployment, found, options);
    return {};
  });
  const { status: reached = 'refused', outcomes = [], planned } = deployment ?? {};
  // `strict` can refuse a run, but a warning that comes later does not fail one that has been made.
  const ok = reached === 'applied' && !hasErrors(diagnostics);
  const status = reached !== 'applied' && given.signal?.aborted ? 'interrupted' : reached;
  return { ...secrets.mask({ ...planned, outcomes }), ok, status, diagnostics };
}

/** The state of one `apply` or `destroy`. */
export class Deployment {
  planned: Omit<PlanResult, 'ok' | 'diagnostics'> & Pick<ApplyResult, 'remediation'> = {};
  outcomes: StepOutcome[] = [];
  status: ApplyResult['status'] = 'refused';
  readonly #options: WriteOptions;
  readonly #diagnostics: Diagnostics;

  constructor(options: WriteOptions, diagnostics: Diagnostics) {
    this.#options = options;
    this.#diagnostics = diagnostics;
  }

  async carryOut(planner: Planner): Promise<void> {
    const planning = await this.#review(await planner([]));
    this.planned = await describePlanning(planning, this.#options);
    const { plan } = planning;
    if (plan === undefined || this.#diagnostics.fails(this.#options)) return;

    const { confirm = () => true } = this.#options;
    this.status = 'declined';
    const asked = { ...this.planned, ok: true, diagnostics: this.#diagnostics.all };
    if (plan.changes.length > 0 && !(await confirm(asked))) return;
    this.status = 'failed';
    await this.#converge(planning, plan, planner, 1);
    await this.#awaitLists(planning);
    await this.#remediate(planning);
  }

  async #review(planning: Planning): Promise<Planning> {
    const { allow = [] } = this.#options;
    const reviewed = await reviewDoubts(planning, this.#diagnostics, this.#options);
    if (reviewed.plan) reviewHazards(reviewed.plan, allow, this.#diagnostics);
    return reviewed;
  }

  async #converge({ session, live }: Planning, plan: Plan, planner: Planner, round: number): Promise<void> {
    const { azure, clock, signal, tenant } = session;
    const { random = Math.random, onEvent } = this.#options;
    const [settle, exemptionsOn] = [settleFor(session, this.#options), exemptionFinder(tenant, live)];
    const run = await runSteps(plan.steps, { azure, clock, signal, live, random, settle, onEvent, exemptionsOn });
    this.outcomes = [...this.outcomes.filter(({ status }) => status === 'done'), ...run.outcomes];

    if (run.wrongReads.length === 0 || run.conflict || signal.aborted) {
      this.#diagnostics.add(this.outcomes.flatMap(diagnosticOf));
      if (run.conflict) throw run.conflict;
      if (run.outcomes.every(({ status }) => status === 'done' || status === 'skipped')) this.status = 'applied';
      else signal.throwIfAborted();
      return;
    }
    if (round === MAX_ROUNDS) throw keepsChanging(run.wrongReads);
    onEvent?.({
      type: 'progress',
      message: `${run.wrongReads[0]} is not as it was read, so the run is planned again.`,
    });
    await clock.sleep(PAUSE_BETWEEN_ROUNDS * 2 ** (round - 1), signal);
    const next = await this.#review(await planner(run.wrongReads));
    if (next.plan === undefined) return;
    if (this.#diagnostics.fails()) this.planned = await describePlanning(next, {});
    else await this.#converge(next, next.plan, planner, round + 1);
  }

  /** A first deployment has no earlier files to be reverted to, and so does not wait. */
  async #awaitLists({ session, desired, live, plan }: Planning): Promise<void> {
    const isFirst = ![...live.objects.values()].some((object) => claimOf(object, desired.ownership) === 'ours');
    if (this.status !== 'applied' || isFirst || plan?.changes.length === 0) return;
    const message = 'Waiting until Azure lists the changes, so that the next run sees them.';
    const isListed = await session.tenant
      .untilWritesShow(() => this.#options.onEvent?.({ type: 'progress', message }))
      .catch((error: unknown) => (session.signal.aborted ? false : Promise.reject(error)));
    if (isListed) return;
    this.#diagnostics.push({
      severity: 'warning',
      code: 'not-yet-listed',
      message: 'The changes are made, but Azure does not list them all yet, so a run on another machine may miss them.',
      remedy: 'If you revert them soon, plan again a little later.',
    });
  }

  async #remediate({ session, desired }: Planning): Promise<void> {
    const { remediations } = this.planned;
    if (this.status !== 'applied' || remediations === undefined) return;
    // It may take hours, and changes nothing that another run plans from.
    await session.unlock?.();
    const { remediateAfterApply } = await import('../compliance/after-apply.js');
    const { remediation, diagnostics } = await remediateAfterApply(session, desired, remediations, this.#options);
    this.planned = { ...this.planned, remediation };
    this.#diagnostics.add(diagnostics);
  }
}

function diagnosticOf({ status, fault, action, kind, id, scope, role = '' }: StepOutcome): Diagnostic[] {
  if (fault === undefined || fault.code === 'concurrent-run') return [];
  const what = kind === 'grant' ? `${roleName(role)} at ${scope} for ${id}` : id;
  const cause = `${fault.code}: ${fault.message}${fault.requestId ? ` (request ID ${fault.requestId})` : ''}`;
  return status === 'failed'
    ? [
        {
          severity: 'error',
          code: 'step-failed',
          message: `Could not ${action} ${what}: ${cause}`,
          remedy: fault.remedy,
          subject: subjectOf(id),
        },
      ]
    : [
        {
          severity: 'warning',
          code: 'step-skipped',
          message: `Did not ${action} ${what}: ${cause}`,
          subject: subjectOf(id),
        },
      ];
}

function keepsChanging(ids: readonly string[]): EdictError {
  return new EdictError('keeps-changing', `${ids.join(', ')} kept turning out other than it was read.`, {
    remedy: 'Make sure that nobody else is changing it, wait a few minutes, and apply again.',
  });
}
