import type { ScopeNode } from '../../model/scope-tree.js';
import type { Plan } from '../../plan/plan.js';
import type { Result } from '../outcome.js';
import type { Planning } from './planning.js';

export interface PlanResult extends Result {
  /** Absent if there are errors. */
  readonly plan?: Plan;
  readonly environment?: {
    readonly name: string;
    readonly owner: string;
    readonly root: string;
    readonly tenantId?: string;
  };
  /** The management groups and subscriptions at, above and below the root. */
  readonly scopes?: readonly ScopeNode[];
}

export function describePlanning({ plan, desired, live }: Planning): Omit<PlanResult, keyof Result> {
  const { environment: name, owner, root } = desired.ownership;
  return { plan, environment: { name, owner, root, tenantId: live.tenantId }, scopes: live.tree.nodes };
}
