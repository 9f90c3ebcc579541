import type { Step } from '../../plan/plan.js';
import { allowFlag } from './hazards.js';
import type { ShownPlan } from './result.js';
import { countActions } from './tally.js';

/** The fields that docs/json.md promises. Bodies and the like belong to a saved plan, whose format may change freely. */
export function planFields({ plan, ...rest }: ShownPlan): object {
  if (plan === undefined) return rest;
  const hazards = plan.hazards.map((hazard) => ({ ...hazard, flag: allowFlag([hazard]) }));
  const summary = { ...countActions(plan.changes), deferred: plan.deferred.length };
  const { changes, consequences, deferred } = plan;
  return { ...rest, summary, plan: { changes, consequences, hazards, steps: plan.steps.map(stepFields), deferred } };
}

function stepFields(step: Step): object {
  const { id, action, kind, objectId, serves, after } = step;
  const purpose = step.action === 'delete' ? undefined : step.purpose;
  const grant = step.kind === 'grant' && { assignmentId: step.assignmentId, scope: step.scope, role: step.role };
  return { id, action, purpose, kind, objectId, ...grant, serves, after };
}
