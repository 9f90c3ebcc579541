import { type Planning, planProject } from '../deploy/planning.js';
import { reviewDoubts } from '../deploy/review.js';
import { removePlan, savePlan } from '../deploy/saved-plan.js';
import { findUnmanaged } from '../deploy/unmanaged.js';
import { type Selection, selectionOf } from '../plan/selection.js';
import { answersOf, type CommonOptions, guarded } from './command.js';
import { refuseInput } from './option-checks.js';
import { describePlanning, doubtOptionsOf, type PlanResult } from './plan-result.js';
import { loadToDeploy } from './project.js';
import { targetOf, withConnection } from './session.js';

export interface PlanOptions extends CommonOptions, Selection {
  /** Saves the plan to this file, for `apply`'s `planFile`. */
  readonly out?: string;
  /** Also evaluates the changed assignments over the resources that exist. */
  readonly impact?: boolean;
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
      const { out } = options;
      const project = await loadToDeploy(options, diagnostics);
      if (out !== undefined) refuseInput(out, project.inputs);
      return withConnection(targetOf(project), options, async (connection) => {
        const planning = await reviewDoubts(
          await planProject(connection, project, selectionOf(options)),
          diagnostics,
          doubtOptionsOf(options),
        );
        const assessed = options.impact ? await assess(planning, options) : undefined;
        diagnostics.add(assessed?.diagnostics ?? []);
        const unmanaged = options.unmanaged && planning.plan ? await findUnmanaged(planning, diagnostics) : undefined;
        const described = await describePlanning(planning, options);
        if (out !== undefined && !diagnostics.fails(options))
          savePlan(out, planning, project, { ...options, answers: answersOf(options) });
        return { ...described, ...(unmanaged && { unmanaged }), ...(assessed && { impact: assessed.impact }) };
      });
    },
    clear,
  );
}

async function assess({ session, live, plan }: Planning, options: CommonOptions) {
  return plan && (await import('../compliance/impact.js')).assessImpact(session, { live, plan }, options);
}
