import type { Selection } from '../plan/selection.js';
import { targetOf, withConnection } from './connection.js';
import { type ApplyResult, Deployment, type WriteOptions } from './deploy/carry-out.js';
import { savedPlanner, savedTarget } from './deploy/from-saved-plan.js';
import { planProject } from './deploy/planning.js';
import { loadPlan } from './deploy/saved-plan.js';
import { loadProject } from './project.js';

export type { ApplyResult };

export interface ApplyOptions extends WriteOptions, Selection {
  /** A plan that `plan` saved, in place of the project's files. */
  readonly planFile?: string;
}

/** Makes the tenant match the project. */
export function apply(options: ApplyOptions = {}): Promise<ApplyResult> {
  const deployment = new Deployment(options);
  const { planFile, only, skip } = options;
  return deployment.result(async (diagnostics) => {
    if (planFile !== undefined) {
      const saved = loadPlan(planFile);
      const settings = { ...options, endpoint: options.endpoint ?? saved.target.endpoint, writes: true };
      return withConnection(await savedTarget(saved, options), settings, (connection) =>
        deployment.carryOut(savedPlanner(connection, saved)),
      );
    }
    const project = await loadProject(options, diagnostics);
    return withConnection(targetOf(project), { ...options, writes: true }, (connection) =>
      deployment.carryOut((suspects) => planProject(connection, project, { only, skip }, suspects)),
    );
  });
}
