// Any set of steps that is closed under "waits for" is a state that the full run could pass through, so it opens no gap.

import { groupBy } from '../model/collections.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey, isNamed, type ObjectKind, sameId } from '../model/ids.js';
import { type Edge, isOnObject, type Step } from './plan.js';

export interface Selection {
  /** The kinds to write. Absent means all. */
  readonly only?: readonly ObjectKind[];
  /** Names, display names or full IDs of objects to leave alone. */
  readonly skip?: readonly string[];
  /** The same for the only objects to change, with what they need. Absent means all. */
  readonly target?: readonly string[];
}

/** Of options that hold more. */
export function selectionOf({ only, skip, target }: Selection): Selection {
  return { only, skip, target };
}

/** `skip` and `target` are full IDs. */
export function select(
  steps: readonly Step[],
  { only, skip = [], target }: Selection,
): { steps: readonly Step[]; deferred: Step[] } {
  if (only === undefined && skip.length === 0 && target === undefined) return { steps, deferred: [] };
  const deferred = skippedSteps(steps, skip);
  const needed = target && neededSteps(steps, target);
  for (const { id } of steps) if (needed && !needed.has(id)) deferred.add(id);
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

function subjectOf(step: Step): string {
  return isOnObject(step) ? step.serves : step.assignmentId;
}

/** The steps of these objects, and of every object that one of them waits for, so that no bridge is left half crossed. */
function neededSteps(steps: readonly Step[], ids: readonly string[]): Set<number> {
  const bySubject = groupBy(steps, (step) => idKey(subjectOf(step)));
  const subjects = new Set(ids.map(idKey));
  const needed = new Set<number>();
  for (const subject of subjects) {
    for (const step of bySubject.get(subject) ?? []) {
      needed.add(step.id);
      if (isOnObject(step)) subjects.add(idKey(step.objectId));
      for (const edge of step.after) subjects.add(idKey(subjectOf(steps[edge.step] as Step)));
    }
  }
  return needed;
}

/** A bridge that cannot be finished is not begun: an object with one skipped step has all of them skipped. */
function skippedSteps(steps: readonly Step[], names: readonly string[]): Set<number> {
  const skipped = new Set<number>();
  const halted = new Set<string>();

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

/** Whether an object is skipped, or is no target, by a selection with full IDs. */
export function isLeftOut(id: string, { skip = [], target }: Selection): boolean {
  return skip.some((each) => sameId(id, each)) || (target !== undefined && !target.some((each) => sameId(id, each)));
}

/** An error about objects that are no targets is only a warning. The selection has full IDs. */
export function judgedBy({ target }: Selection, diagnostic: Diagnostic): Diagnostic {
  const { severity, subject } = diagnostic;
  const isAside =
    target && severity === 'error' && subject?.names?.every((name) => !target.some((id) => isNamed(id, name)));
  return isAside ? asLeftOut(diagnostic) : diagnostic;
}

export function asLeftOut(fault: Diagnostic): Diagnostic {
  return {
    ...fault,
    severity: 'warning',
    code: 'fault-left-out',
    message: `${fault.message} That is left out of this run.`,
  };
}
