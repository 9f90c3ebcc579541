// The objects that `skip` and `target` name.

import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { idKey, nameOf } from '../model/ids.js';
import { possibleEntriesOf } from '../model/kinds/attachment.js';
import { isAttachment, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { objectsNamed, rejoined, type Titled } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import { claimOf, originalIdOf } from '../model/stamp.js';
import type { Selection } from './selection.js';

/** The same with full IDs. The targets gain all that they refer to. */
export function withFullIds(
  { only, skip, target }: Selection,
  desired: Desired,
  live: Live,
  diagnostics: Diagnostics,
): Selection {
  if (skip === undefined && target === undefined) return { only };
  const wanted = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const unwritten = [...desired.expired, ...desired.kept.ids].map((id) => ({ id, properties: {} }));
  const idsOf = (names: readonly string[], flag: 'skip' | 'target', held: readonly PolicyObject[]): string[] => {
    const known: Titled[] = [
      ...wanted.values(),
      ...held.map((each) => ({ ...each, id: originalIdOf(each) })),
      ...held,
      ...unwritten,
    ];
    const named = (name: string): readonly Titled[] => {
      const found = objectsNamed(name, known, live.tree);
      return found.length > 0 ? found : [...wanted.values()].filter((each) => isDerivedFrom(name, each));
    };
    return rejoined(names, (name) => named(name).length > 0).flatMap((name) => {
      const ids = named(name).map(({ id }) => id);
      if (ids.length > 0) return ids;
      const message = `There is no "${name}" to ${flag}, in the files or ${flag === 'skip' ? 'in the tenant' : 'among what is ours'}.`;
      const remedy = didYouMean(
        name,
        known.map(({ id }) => nameOf(id)),
        "Give an object's name, display name or full ID.",
      );
      return diagnostics.error(undefined, `unknown-${flag}`, message, remedy) ?? [];
    });
  };
  const all = [...live.objects.values()];
  const ours = target ? all.filter((each) => claimOf(each, desired.ownership) === 'ours') : [];
  const targets = new Set(target && idsOf(target, 'target', ours).map(idKey));
  for (const key of targets) {
    const object = wanted.get(key);
    for (const id of object ? neededBy(object, live) : []) if (wanted.has(idKey(id))) targets.add(idKey(id));
  }
  return { only, skip: skip && idsOf(skip, 'skip', all), target: target && [...targets] };
}

/** An attachment needs no more of an assignment that exists than its steps wait for, and so can go ahead of a change to it. */
function neededBy(object: PolicyObject, { objects }: Live): readonly string[] {
  return referencesOf(object).filter((id) => !isAttachment(object) || !objects.has(idKey(id)));
}

function isDerivedFrom(name: string, object: PolicyObject): boolean {
  return isAttachment(object) && possibleEntriesOf(nameOf(object.id)).includes(name.toLowerCase());
}
