// Makes the plan's steps of pending ones, with all that the executor checks them against.

import { groupBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isAssignment, isAttachment, type PolicyObject } from '../../model/kinds/index.js';
import { mapEach, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import type { Edge, Step, WriteStep } from '../plan.js';
import type { Successors } from '../successors.js';
import { hasSystemIdentity, isTemporary, ofAttachments, resumesStaged, type Transition } from '../transitions.js';
import { isObjectStep, type PendingObjectStep, type PendingStep } from './pending.js';

export function numberSteps(steps: readonly PendingStep[], context: PlanContext, successors: Successors): Work<Step[]> {
  const numbers = new Map(steps.map((step, index) => [step, index]));
  const numberOf = (step: PendingStep): number => numbers.get(step) ?? -1;
  const knownAttachments = attachmentIndex(context);
  return mapEach(steps, (step, id): Step => {
    const after = Array.from(
      step.after,
      ([earlier, { reason, settles }]): Edge =>
        settles ? { step: numberOf(earlier), reason, settles } : { step: numberOf(earlier), reason },
    ).sort((a, b) => a.step - b.step);
    if (!isObjectStep(step)) {
      const principal = typeof step.principal === 'string' ? step.principal : { step: numberOf(step.principal) };
      return { id, kind: 'grant', ...step.grant, principal, after };
    }
    const { transition, write } = step;
    const base = {
      id,
      kind: transition.kind,
      objectId: transition.id,
      serves: transition.serves ?? transition.id,
      after,
      knownAttachments: restsOnAttachments(step, successors) ? knownAttachments(transition.key) : undefined,
    };
    if (!write) return { action: 'delete', ...base };
    return {
      action: 'write',
      ...base,
      ...write,
      foreign: transition.type === 'foreign' || undefined,
      expects: expectationOf(transition, write.body),
    };
  });
}

/** Whether the step would end an attachment that someone has made since the plan. */
function restsOnAttachments({ transition, write }: PendingObjectStep, successors: Successors): boolean {
  const { key, live, desired, action } = transition;
  if (!isAssignment(live ?? desired) || isTemporary(transition)) return false;
  if (!write) return action === 'replace' || successors.has(key);
  return write.purpose !== 'stage' && (action === 'replace' || resumesStaged(transition));
}

export function expectationOf({ live, action }: Transition, body: PolicyObject): WriteStep['expects'] {
  if (!live || action === 'replace' || isAttachment(live)) return undefined;
  const createdOn = live.properties.metadata?.createdOn;
  const keepsIdentity = hasSystemIdentity(live) && hasSystemIdentity(body);
  return {
    createdOn: typeof createdOn === 'string' ? createdOn : undefined,
    principalId: keepsIdentity ? principalOf(live) : undefined,
  };
}

function attachmentIndex({ live, transitions }: PlanContext): (assignment: string) => string[] {
  const planned = ofAttachments(transitions).flatMap(({ desired }) => desired ?? []);
  const all = [...live.objects.values(), ...planned].filter(isAttachment);
  const byAssignment = groupBy(all, assignmentKeyOf);
  return (assignment) => [...new Set(byAssignment.get(assignment)?.map(({ id }) => idKey(id)))];
}
