// Steps that change nothing in the end are told as part of the change that needs them.

import type { PublishedPlan, PublishedStep } from '../../deploy/published-plan.js';
import { addTo, groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, sameId } from '../../model/ids.js';
import type { Places } from '../places.js';
import { countTwins, isOnTwin } from '../steps.js';
import { counted, listed } from '../wording.js';

/** The steps of each change, by the change's `idKey`. A step on an unchanged object joins a change that it is linked to. */
export function stepsByChange({ changes, steps }: PublishedPlan): Map<string, PublishedStep[]> {
  const changed = new Set(changes.map(({ id }) => idKey(id)));
  const served = steps.map(({ serves }) => idKey(serves));
  const isChanged = served.map((key) => changed.has(key));
  const linkedChanges = new Map<string, string[]>();
  for (const { id, after } of steps) {
    for (const { step } of after) {
      if (isChanged[id] === isChanged[step]) continue;
      const [unchanged, change] = isChanged[id] ? [step, id] : [id, step];
      addTo(linkedChanges, served[unchanged] ?? '', served[change] ?? '');
    }
  }
  const byServed = groupBy(steps, ({ id }) => served[id] ?? '');
  if (linkedChanges.size === 0) return byServed;
  const replaced = new Set(changes.filter(({ action }) => action === 'replace').map(({ id }) => idKey(id)));
  const changeOf = (key: string): string => {
    const linked = linkedChanges.get(key) ?? [];
    return linked.find((other) => replaced.has(other)) ?? linked[0] ?? key;
  };
  const grouped = new Map<string, PublishedStep[]>();
  for (const [key, own] of byServed) {
    const change = changeOf(key);
    for (const step of own) addTo(grouped, change, step);
  }
  return grouped;
}

/** How a change is carried out, where that is more than one write. */
export function bridgeNotes(id: string, steps: readonly PublishedStep[], places: Places, names: number): string[] {
  const isOwn = (step: PublishedStep): boolean => sameId(step.serves, id);
  const writes = steps.filter(({ action }) => action === 'write');
  const purposes = writes.filter((step) => isOwn(step) && !isOnTwin(step)).map(({ purpose }) => purpose);
  const twins = countTwins(steps);
  const others = writes.filter((step) => !isOwn(step));
  const unchanged = uniqueBy(others, (step) => step.serves).map((step) =>
    isOnTwin(step) ? places.object(step.serves) : `${step.kind} ${places.object(step.serves)}`,
  );
  const twinsText = `${counted(twins, 'temporary twin')} ${twins === 1 ? 'stands' : 'stand'} in meanwhile`;
  return [
    twins > 0 && `Bridge: ${twinsText} (${counted(steps.length, 'step')}).`,
    purposes.includes('open')
      ? 'It enforces at each scope once that is enrolled.'
      : purposes.includes('stage') && 'It is switched on once its exemptions exist.',
    purposes.includes('interim') && 'It is written twice, so that no member is missing in between.',
    unchanged.length > 0 && `Also written, and the same afterwards: ${listed(unchanged, names)}.`,
  ].filter((note) => note !== false);
}
