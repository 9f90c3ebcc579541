// Turns one safe order into a graph all of whose orders are safe. Steps that bear on one assignment keep their order, so
// each assignment passes through the same states whatever the others do. Between assignments only handovers matter: a
// step that lets go of a cell waits for the steps by which others came to uphold it.
import { addTo, memoize } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { type PolicyObject, referencesOf, substanceOf } from '../../model/kinds/index.js';
import type { Guard } from '../coverage/guard.js';
import { membersOf } from '../coverage/waivers.js';
import { deletion, lastWrite, type ObjectDraft, runAfter, type Scripts } from '../scripts/draft.js';
import type { Situation, View } from '../situation.js';
import type { Successors } from '../successors.js';
import { addExemptionEdges } from './exemption-edges.js';
import type { Placed } from './schedule.js';

interface Context {
  readonly situation: Situation;
  readonly guard: Guard;
  readonly scripts: Scripts;
  readonly successors: Successors;
}

export function addEdges(order: readonly Placed[], context: Context): void {
  const drafts = order.map(({ draft }) => draft);
  addReferenceEdges(drafts, context);
  const handingOver = addHandoverEdges(order);
  addSuccessorEdges(drafts, context);
  addExemptionEdges(drafts, handingOver, context);
}

/** A step and the changes to what its old or new body refers to keep their order. */
function addReferenceEdges(drafts: readonly ObjectDraft[], { guard, scripts }: Context): void {
  const world = guard.start();
  const writers = new Map<string, ObjectDraft>();
  const readers = new Map<string, ObjectDraft[]>();
  for (const draft of drafts) {
    const { key, kind } = draft.transition;
    const [previous, body] = [world.view(key), draft.write?.body];
    const bodies = kind === 'exemption' ? [body] : [previous, body];
    for (const read of new Set(bodies.flatMap((each) => keysReadBy(each, world.view)))) {
      if (!scripts.has(read)) continue;
      runAfter(draft, writers.get(read), { reason: 'it depends on that object' });
      addTo(readers, read, draft);
    }
    // To an exemption, all that matters of an assignment is that it exists.
    const isSeen = !previous || !body || (kind !== 'assignment' && !sameJson(substanceOf(previous), substanceOf(body)));
    if (isSeen && kind !== 'exemption') {
      for (const reader of readers.get(key) ?? [])
        runAfter(draft, reader, { reason: 'that object depends on it as it was' });
      readers.delete(key);
      writers.set(key, draft);
    }
    world.set(key, body);
  }
}

function keysReadBy(body: PolicyObject | undefined, view: View): string[] {
  if (!body) return [];
  const direct = referencesOf(body).map(idKey);
  if (body.kind === 'set' || (body.kind === 'exemption' && membersOf(body).length === 0)) return direct;
  const referents = direct.flatMap((key) => view(key) ?? []);
  return [...direct, ...referents.flatMap(referencesOf).map(idKey)];
}

/** Gives the steps on either side of a handover. */
function addHandoverEdges(order: readonly Placed[]): Set<ObjectDraft> {
  const gains = new Map<string, Map<string, ObjectDraft[]>>();
  const handingOver = new Set<ObjectDraft>();
  for (const { draft, assessment } of order) {
    for (const [assignment, points] of assessment.heirs) {
      draft.heirs.add(assignment);
      for (const gain of new Set([...points].flatMap((point) => gains.get(assignment)?.get(point) ?? []))) {
        runAfter(draft, gain, { reason: 'the new protection comes before the old goes', settles: true });
        handingOver.add(gain).add(draft);
      }
    }
    for (const [assignment, points] of assessment.gains) {
      const byPoint = memoize(gains, assignment, () => new Map<string, ObjectDraft[]>());
      for (const point of points) addTo(byPoint, point, draft);
    }
  }
  return handingOver;
}

function addSuccessorEdges(drafts: readonly ObjectDraft[], { scripts, successors }: Context): void {
  const positions = new Map(drafts.map((draft, index) => [draft, index]));
  for (const [key, heirs] of successors) {
    const leaving = deletion(scripts.get(key));
    for (const heir of heirs) {
      const arrival = lastWrite(scripts.get(heir));
      if (!leaving || !arrival || (positions.get(arrival) ?? 0) > (positions.get(leaving) ?? 0)) continue;
      runAfter(leaving, arrival, { reason: 'its successor is written first', settles: true });
      leaving.heirs.add(heir);
    }
  }
}
