import type { Selection } from '../plan/selection.js';
import { targetOf, withConnection } from './connection.js';
import { describePlanning, type PlanResult } from './deploy/plan-result.js';
import { type Planning, planProject } from './deploy/planning.js';
import { savePlan } from './deploy/saved-plan.js';
import type { CommonOptions } from './options.js';
import { guarded } from './outcome.js';
import { loadProject } from './project.js';
import type { Session } from './session.js';

export type { PlanResult };

export interface PlanOptions extends CommonOptions, Selection {
  /** Saves the plan to this file, for `apply`'s `planFile`. */
  readonly out?: string;
  /** Also evaluates the changed assignments over the resources that exist. */
  readonly impact?: boolean;
  /** Also lists the tasks that `apply` would run with `remediate`. */
  readonly remediate?: boolean;
}

/** Works out what would change. It never writes to Azure. */
export function plan(given: PlanOptions = {}): Promise<PlanResult> {
  return guarded(given, async (diagnostics, options) => {
    const project = await loadProject(options, diagnostics);
    const { only, skip, out } = options;
    return withConnection(targetOf(project), options, async (connection) => {
      const planning = await planProject(connection, project, { only, skip });
      diagnostics.add(planning.diagnostics);
      const assessed = options.impact ? await assess(planning, options) : undefined;
      diagnostics.push(...(assessed?.diagnostics ?? []));
      if (out !== undefined && !diagnostics.fails(options)) savePlan(out, planning, options);
      return { ...(await describePlanning(planning, options)), ...(assessed && { impact: assessed.impact }) };
    });
  });
}

async function assess({ session, desired, live, plan }: Planning<Session>, options: CommonOptions) {
  return plan && (await import('./compliance/impact.js')).assessImpact(session, { desired, live, plan }, options);
}
