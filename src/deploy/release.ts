// Takes our marks off objects that the files no longer hold, so that they stay in force and are nobody's.

import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { positionOf } from '../model/diagnostics.js';
import { idKey, nameOf, sameId } from '../model/ids.js';
import { withoutKeys } from '../model/json.js';
import type { Grant } from '../model/kinds/grant.js';
import {
  isAssignment,
  kindOf,
  type PolicyObject,
  referencesOf,
  STAMP_KEY,
  withProperties,
} from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { choicesAmong, objectsNamed, titleOf } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import { bearsOurMark, EPAC_OWNER_KEY, grantMadeFor, isUnfinished, theirDescription } from '../model/stamp.js';
import { shellWord } from '../model/wording.js';

export interface Release {
  /** As they are to be written. */
  readonly objects: readonly PolicyObject[];
  readonly grants: readonly Grant[];
}

export function planRelease(names: readonly string[], desired: Desired, live: Live, diagnostics: Diagnostics): Release {
  const ours = [...live.objects.values()].filter((each) => bearsOurMark(each, desired.ownership));
  const declared = new Map(desired.objects.map((entry) => [idKey(entry.object.id), entry]));
  const dropped = ours.filter(({ id }) => !declared.has(idKey(id)));
  const unfinished = ours.find(isUnfinished);
  if (unfinished)
    diagnostics.error(
      undefined,
      'unfinished-run',
      `${unfinished.id} is part of a run that has not finished.`,
      'Run `edict apply` first, with the files that it had.',
    );
  const chosen = new Set(
    names.flatMap((name) => {
      const found = objectsNamed(name, dropped, live.tree);
      if (found.length > 0) return found;
      const [held] = objectsNamed(name, ours, live.tree);
      const origin = held && declared.get(idKey(held.id))?.origin;
      if (origin)
        return (
          diagnostics.error(
            positionOf(origin),
            'still-declared',
            `The files still hold the ${held.kind} "${titleOf(held)}".`,
            'Take it out of them first, or the next apply would ask to adopt it again.',
          ) ?? []
        );
      const remedy = didYouMean(
        name,
        dropped.map(({ id }) => nameOf(id)),
        'Name an object that `edict plan` would delete.',
      );
      return diagnostics.error(undefined, 'not-ours', `Nothing of ours is named "${name}".`, remedy) ?? [];
    }),
  );
  noteLeftBehind(chosen, dropped, live, diagnostics);
  const holders = [...chosen].filter(isAssignment);
  const grants = [...live.grants.values()].filter((grant) =>
    holders.some(({ id }) => sameId(id, grantMadeFor(grant, desired.ownership) ?? '')),
  );
  return {
    objects: [...chosen].map(unmarked),
    grants: grants.map((grant) => ({ ...grant, description: theirDescription(grant) })),
  };
}

function unmarked(object: PolicyObject): PolicyObject {
  const marks = [STAMP_KEY, EPAC_OWNER_KEY, ...kindOf(object.kind).auditKeys];
  return withProperties(object, { metadata: withoutKeys(object.properties.metadata, marks) });
}

/** The next apply deletes what stays ours, although a released object needs it or is exempted by it. */
function noteLeftBehind(
  chosen: ReadonlySet<PolicyObject>,
  dropped: readonly PolicyObject[],
  { tree }: Live,
  diagnostics: Diagnostics,
): void {
  const refersTo = (from: PolicyObject, to: PolicyObject): boolean =>
    referencesOf(from).some((id) => sameId(id, to.id));
  const related = new Set(chosen);
  for (const each of related)
    for (const other of dropped)
      if (refersTo(each, other) || (isAssignment(each) && refersTo(other, each))) related.add(other);
  const left = [...related].filter((each) => !chosen.has(each));
  if (left.length === 0) return;
  const message = `These belong with what is released, and stay ours for the next apply to delete: ${choicesAmong(left, tree)}.`;
  diagnostics.warn(
    undefined,
    'not-released',
    message,
    `To keep them: edict release ${left.map(({ id }) => shellWord(nameOf(id))).join(' ')}`,
  );
}
