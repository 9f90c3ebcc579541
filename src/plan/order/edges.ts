// Turns one safe order into a graph all of whose orders are safe. Steps that bear on one assignment keep their order, so
// each assignment passes through the same states whatever the others do. Between assignments only handovers matter: a
// step that lets go of a cell waits for the steps by which others came to keep it.

import type { ObjectLookup } from '../../effective/state.js';
import { addTo, memoize } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { referenceKeysOf } from '../../model/kinds/exemption.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { isAssignment, isExemption, isSet, referencesOf, substanceOf } from '../../model/kinds/index.js';
import type { CoverageIndex } from '../coverage/coverage-index.js';
import type { Assessment } from '../coverage/guard.js';
import type { PendingObjectStep } from '../steps/pending.js';
import { deletion, lastWrite, runAfter } from '../steps/pending.js';
import type { Successors } from '../successors.js';
import { addExemptionEdges } from './exemption-edges.js';
import type { Layout } from './precedence.js';

export interface AssessedStep {
  readonly step: PendingObjectStep;
  readonly assessment: Assessment;
}

interface EdgeInputs extends Layout {
  readonly index: CoverageIndex;
  readonly successors: Successors;
}

export function addEdges(order: readonly AssessedStep[], inputs: EdgeInputs): void {
  const steps = order.map(({ step }) => step);
  addReferenceEdges(steps, inputs);
  const handingOver = addHandoverEdges(order);
  addSuccessorEdges(steps, inputs);
  addExemptionEdges(steps, handingOver, inputs);
}

/** A step and the changes to what its old or new body refers to keep tsuccessor order. */
function addReferenceEdges(steps: readonly PendingObjectStep[], { context, byObject }: EdgeInputs): void {
  const state = context.trial();
  const writers = new Map<string, PendingObjectStep>();
  const readers = new Map<string, PendingObjectStep[]>();
  for (const step of steps) {
    const { key } = step.transition;
    const [previous, body] = [state.get(key), step.write?.body];
    const bodies = isExemption(previous ?? body) ? [body] : [previous, body];
    for (const read of new Set(bodies.flatMap((each) => keysReadBy(each, state)))) {
      if (!byObject.has(read)) continue;
      runAfter(step, writers.get(read), { reason: 'it depends on that object' });
      addTo(readers, read, step);
    }
    // To an exemption, all that matters of an assignment is that it exists.
    const isSeen = !previous || !body || (!isAssignment(body) && !sameJson(substanceOf(previous), substanceOf(body)));
    if (isSeen && !isExemption(previous ?? body)) {
      for (const reader of readers.get(key) ?? [])
        runAfter(step, reader, { reason: 'that object depends on it as it was' });
      readers.delete(key);
      writers.set(key, step);
    }
    state.set(key, body);
  }
}

function keysReadBy(body: PolicyObject | undefined, state: ObjectLookup): string[] {
  if (!body) return [];
  const direct = referencesOf(body).map(idKey);
  if (isSet(body) || (isExemption(body) && referenceKeysOf(body).length === 0)) return direct;
  const referents = direct.flatMap((key) => state.get(key) ?? []);
  return [...direct, ...referents.flatMap(referencesOf).map(idKey)];
}

/** Gives the steps on either side of a handover. */
function addHandoverEdges(order: readonly AssessedStep[]): Set<PendingObjectStep> {
  const gains = new Map<string, Map<string, PendingObjectStep[]>>();
  const handingOver = new Set<PendingObjectStep>();
  for (const { step, assessment } of order) {
    for (const [assignment, scopes] of assessment.keptBy) {
      step.takenOverBy.add(assignment);
      for (const gain of new Set([...scopes].flatMap((scope) => gains.get(assignment)?.get(scope) ?? []))) {
        runAfter(step, gain, { reason: 'the new protection comes before the old goes', settles: true });
        handingOver.add(gain).add(step);
      }
    }
    for (const [assignment, scopes] of assessment.gains) {
      const byScope = memoize(gains, assignment, () => new Map<string, PendingObjectStep[]>());
      for (const scope of scopes) addTo(byScope, scope, step);
    }
  }
  return handingOver;
}

function addSuccessorEdges(steps: readonly PendingObjectStep[], { byObject, successors }: EdgeInputs): void {
  const positions = new Map(steps.map((step, index) => [step, index]));
  for (const [key, keys] of successors) {
    const leaving = deletion(byObject.get(key));
    for (const successor of keys) {
      const arrival = lastWrite(byObject.get(successor));
      if (!leaving || !arrival || (positions.get(arrival) ?? 0) > (positions.get(leaving) ?? 0)) continue;
      runAfter(leaving, arrival, { reason: 'its successor is written first', settles: true });
      leaving.takenOverBy.add(successor);
    }
  }
}
