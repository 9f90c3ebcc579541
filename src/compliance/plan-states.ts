// The tenant before and after a plan, for its impact and for the remediation that follows it.

import { TenantState } from '../effective/state.js';
import { idKey } from '../model/ids.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { isAttachment, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { Plan } from '../plan/plan.js';

export interface PlanOverLive {
  readonly live: Live;
  readonly plan: Pick<Plan, 'changes' | 'steps'>;
}

/** `touched` holds the keys of the assignments that a plan changes, or whose policies or attachments it changes. */
export function statesAround({ live, plan }: PlanOverLive): {
  before: TenantState;
  after: TenantState;
  touched: Set<string>;
} {
  const before = new TenantState(live);
  const after = before.after(plan.steps);
  const changed = new Set(plan.changes.map(({ id }) => idKey(id)));
  const isChanged = (id: string): boolean => {
    const object = after.get(idKey(id));
    return changed.has(idKey(id)) || (object !== undefined && referencesOf(object).some(isChanged));
  };
  const assignments = [...before.assignments, ...after.assignments].map(({ id }) => idKey(id)).filter(isChanged);
  const attachments = [...changed].flatMap((key) => [before.get(key), after.get(key)]).filter(isAttachment);
  return { before, after, touched: new Set([...assignments, ...attachments.map(assignmentKeyOf)]) };
}
