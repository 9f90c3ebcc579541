// Steps that have no number yet. Their edges grow, and they are given places, while the plan is put together.

import type { GrantNeed } from '../../model/desired.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Edge, GrantStep, WritePurpose } from '../plan.js';
import type { Transition } from '../transitions.js';

export type PendingStep = PendingObjectStep | PendingGrantStep;

export interface PendingWrite {
  readonly body: PolicyObject;
  readonly purpose: WritePurpose;
}

export interface PendingObjectStep {
  readonly transition: Transition;
  /** The object as the step finds it. The steps of one object never change their order. */
  readonly previous: PolicyObject | undefined;
  /** Absent for a deletion. */
  readonly write?: PendingWrite;
  readonly after: Map<PendingStep, Omit<Edge, 'step'>>;
  /** The keys of the assignments that take over what this step lets go of. Their roles come first. */
  readonly takenOverBy: string[];
  /** Its index in the safe order of the steps on objects, once it has been taken. */
  position: number | undefined;
  /** Its `id` in the plan, once it has a place there. */
  number: number | undefined;
}

export interface PendingGrantStep {
  readonly grant: Omit<GrantStep, 'id' | 'after' | 'principal' | 'kind'>;
  readonly principal: string | PendingObjectStep;
  /** Why it is granted. */
  readonly need?: Pick<GrantNeed, 'neededBy' | 'parameters'>;
  /** False for a twin's grant, or a new stamp: the tenant ends as it began. */
  readonly isChange: boolean;
  readonly after: Map<PendingStep, Omit<Edge, 'step'>>;
  number: number | undefined;
}

/** The steps of one object, in the order that they run. */
export type ObjectSteps = readonly PendingObjectStep[];

export function isObjectStep(step: PendingStep): step is PendingObjectStep {
  return 'transition' in step;
}

export function runAfter(
  step: PendingStep | undefined,
  earlier: PendingStep | undefined,
  edge: Omit<Edge, 'step'>,
): void {
  if (!step || !earlier || step === earlier) return;
  if (edge.settles || !step.after.has(earlier)) step.after.set(earlier, edge);
}

/** The write that brings the object, or its replacement, into being; for an update, the first write. */
export function firstWrite(steps: ObjectSteps | undefined): PendingObjectStep | undefined {
  return steps?.find((step) => step.write);
}

export function lastWrite(steps: ObjectSteps | undefined): PendingObjectStep | undefined {
  return steps?.findLast((step) => step.write);
}

export function deletion(steps: ObjectSteps | undefined): PendingObjectStep | undefined {
  return steps?.find((step) => !step.write);
}
