// Steps that change nothing in the end are told as part of the change that needs them.

import type { PublishedPlan, PublishedStep } from '../../deploy/published-plan.js';
import { addTo, groupBy, uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import type { Places } from '../places.js';
import { countTwins, isOnTwin } from '../steps.js';
import { counted, listed } from '../wording.js';

/** The steps of each change, by the change's `idKey`. A step on an unchanged object joins a change that it is linked to. */
export function stepsByChange({ changes, steps }: PublishedPlan): Map<string, PublishedStep[]> {
  const changed = new Set(changes.map(({ id }) => idKey(id)));
  const replaced = new Set(changes.filter(({ action }) => action === 'replace').map(({ id }) => idKey(id)));
  const neighbours = new Map<string, string[]>();
  for (const step of steps) {
    for (const edge of step.after) {
      const [own, other] = [idKey(step.serves), idKey(steps[edge.step]?.serves ?? '')];
      addTo(neighbours, own, other);
      addTo(neighbours, other, own);
    }
  }
  const changeOf = (key: string): string => {
    if (changed.has(key)) return key;
    const linked = (neighbours.get(key) ?? []).filter((other) => changed.has(other));
    return linked.find((other) => replaced.has(other)) ?? linked[0] ?? key;
  };
  const grouped = new Map<string, PublishedStep[]>();
  for (const [key, own] of groupBy(steps, (step) => idKey(step.serves))) {
    for (const step of own) addTo(grouped, changeOf(key), step);
  }
  return grouped;
}

/** How a change is carried out, where that is more than one write. */
export function bridgeNotes(id: string, steps: readonly PublishedStep[], places: Places, names: number): string[] {
  const own = steps.filter((step) => idKey(step.serves) === idKey(id));
  const purposes = own.flatMap((step) => (step.action === 'write' && !isOnTwin(step) ? step.purpose : []));
  const twins = countTwins(steps);
  const bystanders = uniqueBy(
    steps.filter((step) => idKey(step.serves) !== idKey(id) && step.action === 'write'),
    (step) => step.serves,
  ).map((step) => (isOnTwin(step) ? places.object(step.serves) : `${step.kind} ${places.object(step.serves)}`));
  const standIns = `${counted(twins, 'temporary twin')} ${twins === 1 ? 'stands' : 'stand'} in meanwhile`;
  return [
    twins > 0 && `Bridge: ${standIns} (${counted(steps.length, 'step')}).`,
    purposes.includes('open')
      ? 'It enforces at each scope once that is enrolled.'
      : purposes.includes('stage') && 'It is switched on once its exemptions exist.',
    purposes.includes('interim') && 'It is written twice, so that no member is missing in between.',
    bystanders.length > 0 && `Also written, and the same afterwards: ${listed(bystanders, names)}.`,
  ].flatMap((note) => note || []);
}
