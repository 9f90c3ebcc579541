import type { Diagnostics } from '../model/diagnostic-list.js';
import type { Selection } from '../plan/selection.js';
import { targetOf, withConnection } from './connection.js';
import { withCommit } from './deploy/age.js';
import { type ApplyResult, type Deployment, deploy, type WriteOptions } from './deploy/carry-out.js';
import { savedPlanner, savedTarget } from './deploy/from-saved-plan.js';
import { planProject } from './deploy/planning.js';
import { loadPlan } from './deploy/saved-plan.js';
import { noteUsed, wasUsed } from './deploy/used-plans.js';
import { loadProject } from './project.js';

export type { ApplyResult };

export interface ApplyOptions extends WriteOptions, Selection {
  /** A plan that `plan` saved, in place of the project's files. */
  readonly planFile?: string;
}

/** Makes the tenant match the project. */
export function apply(given: ApplyOptions = {}): Promise<ApplyResult> {
  return deploy(given, async (deployment, diagnostics, options) => {
    const { planFile, only, skip } = options;
    if (planFile !== undefined) return applySaved(planFile, deployment, diagnostics, options);
    const project = withCommit(await loadProject(options, diagnostics), diagnostics);
    return withConnection(targetOf(project), { ...options, writes: true }, (connection) =>
      deployment.carryOut((suspects) => planProject(connection, project, { only, skip }, suspects)),
    );
  });
}

async function applySaved(
  path: string,
  deployment: Deployment,
  diagnostics: Diagnostics,
  options: ApplyOptions,
): Promise<void> {
  const saved = loadPlan(path);
  options.secrets?.add(saved.sensitive);
  diagnostics.ignore(saved.ignore ?? []);
  const target = await savedTarget(saved, options);
  const settings = { ...options, endpoint: options.endpoint ?? saved.target.endpoint, writes: true };
  await withConnection(target, settings, (connection) =>
    deployment.carryOut(savedPlanner(connection, saved, target.directory, wasUsed(saved.hash, options))),
  );
  if (deployment.status === 'applied') noteUsed(saved.hash, options);
}
