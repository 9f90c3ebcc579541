// Any set of steps that is closed under "waits for" is a state that the full run could pass through, so it opens no gap.

import { isNamed, type ObjectKind } from '../model/ids.js';
import { type Edge, isOnObject, type Step } from './plan.js';

export interface Selection {
  /** The kinds to write. Absent means all. */
  readonly only?: readonly ObjectKind[];
  /** Names or full IDs of objects to leave alone. */
  readonly skip?: readonly string[];
}

export function select(steps: readonly Step[], { only, skip = [] }: Selection): { steps: Step[]; deferred: Step[] } {
  const deferred = skippedSteps(steps, skip);
  const passedOver = new Set<number>();
  for (const step of steps) {
    const isExcluded = only !== undefined && !only.includes(step.kind);
    if (deferred.has(step.id) || step.after.some((edge) => deferred.has(edge.step))) deferred.add(step.id);
    // A write that changes nothing is in every plan until its predecessor is gone, so it cannot hold up another kind.
    else if (isExcluded && step.action !== 'delete' && ['affirm', 'restamp'].includes(step.purpose ?? ''))
      passedOver.add(step.id);
    else if (isExcluded) deferred.add(step.id);
  }
  const chosen = steps.filter(({ id }) => !deferred.has(id) && !passedOver.has(id));
  if (chosen.length === steps.length) return { steps: chosen, deferred: [] };
  const numbers = new Map(chosen.map((step, index) => [step.id, index]));
  const edgesOf = (step: Step | undefined): Edge[] =>
    (step?.after ?? []).flatMap((edge) =>
      passedOver.has(edge.step) ? edgesOf(steps[edge.step]) : [{ ...edge, step: numbers.get(edge.step) ?? -1 }],
    );
  const renumbered = chosen.map((step, id): Step => {
    const after = edgesOf(step).sort((a, b) => a.step - b.step);
    if (isOnObject(step) || typeof step.principal === 'string') return { ...step, id, after };
    return { ...step, id, after, principal: { step: numbers.get(step.principal.step) ?? -1 } };
  });
  return { steps: renumbered, deferred: steps.filter(({ id }) => deferred.has(id)) };
}

/** A bridge that cannot be finished is not begun: an object with one skipped step has all of them skipped. */
function skippedSteps(steps: readonly Step[], names: readonly string[]): Set<number> {
  const skipped = new Set<number>();
  const halted = new Set<string>();
  const subjectOf = (step: Step): string => (isOnObject(step) ? step.serves : step.assignmentId);
  const named = new Set(steps.filter((step) => names.some((name) => isNamed(subjectOf(step), name))));
  for (let before = -1; named.size > 0 && skipped.size > before; ) {
    before = skipped.size;
    for (const step of steps) {
      const isHalted = isOnObject(step) && halted.has(step.objectId);
      if (!named.has(step) && !isHalted && !step.after.some((edge) => skipped.has(edge.step))) continue;
      skipped.add(step.id);
      if (isOnObject(step)) halted.add(step.objectId);
    }
  }
  return skipped;
}
