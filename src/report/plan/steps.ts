// The order of the steps, as a list that says what each waits for.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { groupBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import type { Block } from '../document/blocks.js';
import type { Places } from '../places.js';
import { describeStep } from '../steps.js';
import { capitalised, listed } from '../wording.js';
import type { Entry } from './entry.js';

const MAX_AWAITED = 8;

export const ABOUT_STEPS: Block = {
  type: 'paragraph',
  tone: 'quiet',
  text: 'A step starts as soon as those that it waits for are done. Steps of one stage can run together.',
};

export function stepEntries({ steps, changes }: PublishedPlan, places: Places): Entry[] {
  const stages: number[] = [];
  for (const { id, after } of steps)
    stages[id] = after.reduce((most, edge) => Math.max(most, stages[edge.step] ?? 0), 0) + 1;
  const ordered = steps.toSorted((a, b) => (stages[a.id] ?? 0) - (stages[b.id] ?? 0));
  const numbers = new Map(ordered.map(({ id }, at) => [id, at + 1]));
  const byKey = new Map(changes.map((change) => [idKey(change.id), change]));
  return ordered.map((step) => ({
    text: `${numbers.get(step.id)}. ${capitalised(describeStep(step, places))}`,
    aside: `stage ${stages[step.id]}`,
    notes: [...groupBy(step.after, ({ reason }) => reason)].map(([reason, edges]) => {
      const awaited = edges.map((edge) => numbers.get(edge.step) ?? 0).sort((a, b) => a - b);
      const settling = edges.some(({ settles }) => settles) ? ' --settle waits here.' : '';
      return `After ${listed(awaited.map(String), MAX_AWAITED)}: ${reason}.${settling}`;
    }),
    scopes: step.kind === 'grant' ? [step.scope, scopeOf(step.assignmentId)] : [scopeOf(step.objectId)],
    change: byKey.get(idKey(step.serves)),
  }));
}
