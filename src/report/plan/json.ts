import { allowFlag } from './hazards.js';
import type { ShownPlan } from './result.js';
import { countActions } from './tally.js';

/** The fields that docs/json.md promises. */
export function planFields({ plan, ...rest }: ShownPlan): object {
  if (plan === undefined) return rest;
  const hazards = plan.hazards.map((hazard) => ({ ...hazard, flag: allowFlag([hazard]) }));
  const summary = { ...countActions(plan.changes), deferred: plan.deferred.length };
  return { ...rest, summary, plan: { ...plan, hazards } };
}
