// From a planner to a changed tenant: plan, check, ask, run, and plan again if Azure's answers call for it.
import { runSteps } from '../../apply/run.js';
import type { RemediationReport } from '../../compliance/remediation/report.js';
import { DiagnosticList } from '../../model/diagnostic-list.js';
import { type Diagnostic, EdictError, hasErrors } from '../../model/diagnostics.js';
import type { StepOutcome } from '../../model/events.js';
import type { HazardKind } from '../../model/hazards.js';
import { roleName } from '../../model/roles.js';
import type { Plan } from '../../plan/plan.js';
import type { CommonOptions } from '../options.js';
import { guarded } from '../outcome.js';
import { exemptionFinder } from './exemption-finder.js';
import { describePlanning, type PlanResult } from './plan-result.js';
import type { Planner, Planning } from './planning.js';

export interface WriteOptions extends CommonOptions {
  /** The hazards to accept. */
  readonly allow?: readonly HazardKind[];
  /** Milliseconds for which old protection outlasts the write of what replaces it. */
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

const MOST_ROUNDS = 8;
const PAUSE_BETWEEN_ROUNDS = 1000;

/** The state of one `apply` or `destroy`. It outlives a fault, so that the result always says what was written. */
export class Deployment {
  readonly #options: WriteOptions;
  #diagnostics = new DiagnosticList();
  #planned: Omit<PlanResult, 'ok' | 'diagnostics'> & Pick<ApplyResult, 'remediation'> = {};
  #outcomes: StepOutcome[] = [];
  #status: ApplyResult['status'] = 'refused';

  constructor(options: WriteOptions) {
    this.#options = options;
  }

  async result(work: (diagnostics: DiagnosticList) => Promise<void>): Promise<ApplyResult> {
    // `strict` can refuse a run, but a warning that comes later does not fail one that has been made.
    const { diagnostics } = await guarded({ signal: this.#options.signal }, async (found) => {
      this.#diagnostics = found;
      await work(found);
      return {};
    });
    const ok = this.#status === 'applied' && !hasErrors(diagnostics);
    const status = this.#status !== 'applied' && this.#options.signal?.aborted ? 'interrupted' : this.#status;
    return { ...this.#planned, ok, status, outcomes: this.#outcomes, diagnostics };
  }

  async carryOut(planner: Planner): Promise<void> {
    const planning = await planner([]);
    this.#planned = await describePlanning(planning, this.#options);
    this.#diagnostics.add(planning.diagnostics);
    const { plan } = planning;
    if (plan === undefined || !this.#allows(plan) || this.#diagnostics.fails(this.#options)) return;
    const { confirm = () => true } = this.#options;
    this.#status = 'declined';
    const asked = { ...this.#planned, ok: true, diagnostics: this.#diagnostics.all };
    if (plan.changes.length > 0 && !(await confirm(asked))) return;
    this.#status = 'failed';
    await this.#converge(planning, plan, planner, 1);
    await this.#remediate(planning);
  }

  async #remediate({ session }: Planning): Promise<void> {
    const { remediations } = this.#planned;
    if (this.#status !== 'applied' || remediations === undefined) return;
    // It may take hours, and changes nothing that another run plans from.
    await session.unlock?.();
    const { remediateAfterApply } = await import('../compliance/after-apply.js');
    const { remediation, diagnostics } = await remediateAfterApply(session, remediations, this.#options);
    this.#planned = { ...this.#planned, remediation };
    this.#diagnostics.add(diagnostics);
  }

  async #converge({ session, live }: Planning, plan: Plan, planner: Planner, round: number): Promise<void> {
    const { azure, clock, signal, tenant } = session;
    const { random = Math.random, settle = 0, onEvent } = this.#options;
    const exemptionsOn = exemptionFinder(tenant);
    const run = await runSteps(plan.steps, { azure, clock, signal, live, random, settle, onEvent, exemptionsOn });
    this.#outcomes = [...this.#outcomes.filter(({ status }) => status === 'done'), ...run.outcomes];
    if (run.wrongReads.length === 0 || signal.aborted) {
      this.#diagnostics.add(this.#outcomes.flatMap(diagnosticOf));
      if (run.outcomes.every(({ status }) => status === 'done' || status === 'skipped')) this.#status = 'applied';
      else signal.throwIfAborted();
      return;
    }
    if (round === MOST_ROUNDS) throw keepsChanging(run.wrongReads);
    onEvent?.({
      type: 'progress',
      message: `${run.wrongReads[0]} is not as it was read, so the run is planned again.`,
    });
    await clock.sleep(PAUSE_BETWEEN_ROUNDS * 2 ** (round - 1), signal);
    const next = await planner(run.wrongReads);
    this.#diagnostics.push(...next.diagnostics.filter(({ severity }) => severity === 'error'));
    if (next.plan === undefined) return;
    if (this.#allows(next.plan)) await this.#converge(next, next.plan, planner, round + 1);
    else this.#planned = await describePlanning(next, {});
  }

  #allows({ hazards }: Plan): boolean {
    const open = hazards.filter(({ kind, accepted }) => !accepted && !this.#options.allow?.includes(kind));
    const kinds = [...new Set(open.map(({ kind }) => kind))];
    if (kinds.length === 0) return true;
    this.#diagnostics.push({
      severity: 'error',
      code: 'hazard',
      message: `The plan raises ${kinds.length > 1 ? 'hazards that are' : 'a hazard that is'} not allowed: ${kinds.join(', ')}.`,
      remedy: `Review the plan's hazards, then apply with --allow ${kinds.join(',')}.`,
    });
    return false;
  }
}

function diagnosticOf({ status, fault, action, kind, id, scope, role = '' }: StepOutcome): Diagnostic[] {
  if (fault === undefined) return [];
  const subject = kind === 'grant' ? `${roleName(role)} at ${scope} for ${id}` : id;
  const cause = `${fault.code}: ${fault.message}${fault.requestId ? ` (request ID ${fault.requestId})` : ''}`;
  return status === 'failed'
    ? [
        {
          severity: 'error',
          code: 'step-failed',
          message: `Could not ${action} ${subject}: ${cause}`,
          remedy: fault.remedy,
        },
      ]
    : [{ severity: 'warning', code: 'step-skipped', message: `Did not ${action} ${subject}: ${cause}` }];
}

function keepsChanging(ids: readonly string[]): EdictError {
  return new EdictError('keeps-changing', `${ids.join(', ')} kept turning out other than it was read.`, {
    remedy: 'Make sure that nobody else is changing it, wait a few minutes, and apply again.',
  });
}
