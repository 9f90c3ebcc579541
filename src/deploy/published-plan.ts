// A plan as results give it and docs/json.md promises it. What only the executor needs, such as bodies, is left out.

import type { PolicyKind } from '../model/ids.js';
import { isGrant } from '../model/kinds/index.js';
import type { Change, Consequence, Edge, Hazard, Plan, Step, WritePurpose } from '../plan/plan.js';

export interface PublishedPlan {
  readonly changes: readonly Change[];
  /** Changes that `only` or `skip` leave, in whole or in part, for a later run. */
  readonly deferred: readonly Change[];
  readonly consequences: readonly Consequence[];
  readonly hazards: readonly Hazard[];
  /** In an order that could be run. */
  readonly steps: readonly PublishedStep[];
}

export type PublishedStep = {
  /** Its index. */
  readonly id: number;
  readonly action: 'write' | 'delete' | 'grant' | 'revoke';
  readonly purpose?: WritePurpose;
  /** The `id` of the change that it is part of, or of the unchanged object that it looks after. */
  readonly serves: string;
  readonly after: readonly Edge[];
} & (
  | { readonly kind: PolicyKind; readonly objectId: string }
  | {
      readonly kind: 'grant';
      /** Absent for a new grant. */
      readonly objectId?: string;
      readonly assignmentId: string;
      readonly scope: string;
      readonly role: string;
    }
);

export function published({ changes, consequences, hazards, steps, deferred }: Plan): PublishedPlan {
  return { changes, consequences, hazards, steps: steps.map(publishedStep), deferred };
}

function publishedStep(step: Step): PublishedStep {
  const { id, serves, after } = step;
  if (!isGrant(step)) {
    const { action, kind, objectId } = step;
    return step.action === 'write'
      ? { id, action, purpose: step.purpose, kind, objectId, serves, after }
      : { id, action, kind, objectId, serves, after };
  }
  const { action, purpose, kind, objectId, assignmentId, scope, role } = step;
  return {
    id,
    action,
    ...(purpose && { purpose }),
    kind,
    ...(objectId && { objectId }),
    assignmentId,
    scope,
    role,
    serves,
    after,
  };
}
