// Makes the plan's steps of pending ones, with all that the executor checks them against.

import { groupBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isAssignment, isAttachment, type PolicyObject } from '../../model/kinds/index.js';
import { mapEach, QUICK, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import type { Edge, Step, WriteStep } from '../plan.js';
import type { Successors } from '../successors.js';
import { hasSystemIdentity, isTemporary, ofAttachments, resumesStaged, type Transition } from '../transitions.js';
import { isObjectStep, type PendingObjectStep, type PendingStep } from './pending.js';

/** `steps` are in the order of their numbers. */
export function numberSteps(steps: readonly PendingStep[], context: PlanContext, successors: Successors): Work<Step[]> {
  const knownAttachmentsOn = attachmentIndex(context);
  return mapEach(
    steps,
    (step, id): Step => {
      const after = edgesOf(step);
      if (!isObjectStep(step)) {
        const principal = typeof step.principal === 'string' ? step.principal : { step: step.principal.number ?? -1 };
        return { id, kind: 'grant', ...step.grant, principal, after };
      }
      const { transition, write } = step;
      const { kind, id: objectId, serves = objectId } = transition;
      const knownAttachments = restsOnAttachments(step, successors) ? knownAttachmentsOn(transition.key) : undefined;
      if (!write) return { action: 'delete', id, kind, objectId, serves, after, knownAttachments };
      const { body, purpose } = write;
      const foreign = transition.type === 'foreign' || undefined;
      const expects = expectationOf(transition, body);
      return { action: 'write', id, kind, objectId, serves, after, knownAttachments, body, purpose, foreign, expects };
    },
    QUICK,
  );
}

function edgesOf({ after }: PendingStep): Edge[] {
  const edges = [...after.keys()].map((earlier): Edge => {
    const { reason, settles } = after.get(earlier) as Omit<Edge, 'step'>;
    const step = earlier.number ?? -1;
    return settles ? { step, reason, settles } : { step, reason };
  });
  return edges.sort(byStep);
}

function byStep(a: Edge, b: Edge): number {
  return a.step - b.step;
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
