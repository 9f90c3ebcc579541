import { resolve } from 'node:path';
import type { Impact } from '../compliance/impact/result.js';
import { planProject } from '../deploy/plan-project.js';
import type { Planning } from '../deploy/planning.js';
import { reviewDoubts } from '../deploy/review.js';
import { removePlan, savePlan } from '../deploy/saved-plan.js';
import { findUnmanaged } from '../deploy/unmanaged.js';
import { writeOutput } from '../disk/output-file.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { type Selection, selectionOf } from '../plan/selection.js';
import { Places } from '../report/places.js';
import { answersOf, type CommonOptions, guarded, haltOnFailure } from './command.js';
import { refuseInput } from './option-checks.js';
import { describePlanning, doubtOptionsOf, type PlanResult } from './plan-result.js';
import { loadToDeploy } from './project.js';
import { targetOf, withConnection } from './session.js';

export interface PlanOptions extends CommonOptions, Selection {
  /** Saves the plan to this file, for `apply`'s `planFile`. */
  readonly out?: string;
  /** Also evaluates the changed assignments over the resources that exist. */
  readonly impact?: boolean;
  /** Writes every affected resource to this file, as CSV. It implies `impact`, as does the next. */
  readonly impactOut?: string;
  /** Fails if more resources than this are newly denied. */
  readonly maxDenied?: number;
  /** Also lists the tasks that `apply` would run with `remediate`. */
  readonly remediate?: boolean;
  /** Also lists what people have made under the root that nobody has marked. */
  readonly unmanaged?: boolean;
}

/** Works out what would change. It never writes to Azure. */
export function plan(given: PlanOptions = {}): Promise<PlanResult> {
  const clear = (): void => void (given.out && removePlan(given.out));
  return guarded(
    given,
    async (diagnostics, options) => {
      const { out, impactOut, maxDenied } = options;
      checkOptions(options, diagnostics);
      const project = await loadToDeploy(options, diagnostics);
      for (const path of [out, impactOut]) if (path !== undefined) refuseInput(path, project.inputs);
      return withConnection(targetOf(project), options, async (connection) => {
        const planning = await reviewDoubts(
          await planProject(connection, project, selectionOf(options)),
          diagnostics,
          doubtOptionsOf(options),
        );
        const isAssessed = options.impact || impactOut !== undefined || maxDenied !== undefined;
        const impact = isAssessed ? await assess(planning, options, diagnostics) : undefined;
        const unmanaged = options.unmanaged && planning.plan ? await findUnmanaged(planning, diagnostics) : undefined;
        const described = await describePlanning(planning, options);
        if (out !== undefined && !diagnostics.fails(options))
          savePlan(out, planning, project, { ...options, answers: answersOf(options) });
        return { ...described, ...(unmanaged && { unmanaged }), ...(isAssessed && { impact }) };
      });
    },
    clear,
  );
}

function checkOptions({ out, impactOut, maxDenied = 0 }: PlanOptions, diagnostics: Diagnostics): void {
  const refuse = (message: string, remedy: string) => diagnostics.error(undefined, 'invalid-option', message, remedy);
  if (!Number.isInteger(maxDenied) || maxDenied < 0)
    refuse(`The most resources to deny cannot be ${maxDenied}.`, 'Give a whole number.');
  if (out !== undefined && impactOut !== undefined && resolve(out) === resolve(impactOut))
    refuse(`The plan and its impact would both be written to ${out}.`, 'Name another file for one of them.');
  haltOnFailure(diagnostics);
}

async function assess(
  { session, live, plan }: Planning,
  options: PlanOptions,
  diagnostics: Diagnostics,
): Promise<Impact | undefined> {
  if (plan === undefined) return undefined;
  const { impactOut, maxDenied, secrets } = options;
  const { assessImpact, deniedFaults } = await import('../compliance/impact/index.js');
  const { impact, diagnostics: found } = await assessImpact(session, { live, plan }, options);
  diagnostics.add(found);
  if (impact && maxDenied !== undefined) diagnostics.add(deniedFaults(impact, maxDenied));
  // A file cannot say that it is incomplete.
  if (impact && !impact.incomplete && impactOut !== undefined) {
    const { impactAsCsv } = await import('../report/compliance/impact-csv.js');
    const shown = secrets?.mask({ impact, scopes: live.tree.nodes }) ?? { impact, scopes: live.tree.nodes };
    writeOutput(impactOut, impactAsCsv(shown.impact, new Places(shown.scopes)));
  }
  return impact;
}
