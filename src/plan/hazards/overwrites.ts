import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import type { PolicyObject } from '../../model/objects.js';
import { claimantOf } from '../../model/stamp.js';
import { diffObjects } from '../diff.js';
import type { FieldDiff } from '../plan.js';
import { wasEdited } from '../transitions.js';
import type { Finding, Prospect } from './finding.js';

export function adoptions({ situation, written }: Prospect): Finding[] {
  return [...situation.transitions.values()].flatMap(({ key, id, kind, live, adopts, action }): Finding[] => {
    if (!adopts || !live || !written.has(key)) return [];
    if (action === 'delete') {
      const message = `The ${kind} ${nameOf(id)} at ${scopeOf(id)} has no stamp and is not in the files. It would be deleted.`;
      return [
        { kind: 'adopt', objectId: id, message, remedy: 'To keep it, declare it or exclude it in the settings.' },
      ];
    }
    const mark = claimantOf(live) ? `is marked as ${claimantOf(live)}'s` : 'has no stamp';
    return [
      {
        kind: 'adopt',
        objectId: id,
        message: `The ${kind} ${nameOf(id)} at ${scopeOf(id)} already exists and ${mark}. It would be taken over.`,
        remedy: 'To leave it alone, give ours another name.',
      },
    ];
  });
}

/** The files still hold an expired exemption, so deleting its live copy may undo someone's extension of it. */
export function drifts({ situation, written }: Prospect): Finding[] {
  const expired = new Set(situation.desired.expired.map(idKey));
  return [...situation.transitions.values()].flatMap((transition): Finding[] => {
    const { key, id, kind, live, desired, adopts, foreign, twin } = transition;
    if (!live || !(desired || expired.has(key)) || adopts || foreign || twin || !written.has(key) || !wasEdited(live))
      return [];
    const edits = desired ? diffObjects(desired, live) : expiryOf(live);
    if (edits.length === 0) return [];
    const by = live.systemData?.lastModifiedBy ?? live.properties.metadata?.updatedBy ?? 'someone';
    const at = live.systemData?.lastModifiedAt ?? live.properties.metadata?.updatedOn ?? 'an unknown time';
    return [
      {
        kind: 'drift',
        objectId: id,
        message: `The ${kind} ${nameOf(id)} at ${scopeOf(id)} was edited outside Edict by ${by} at ${at}. The edit would be undone.`,
        remedy: `To keep the edit and apply the rest, pass --skip ${nameOf(id)} until the files match it.`,
        details: { by, at, edits: edits.map(({ path, before, after }) => ({ path, files: before, live: after })) },
      },
    ];
  });
}

function expiryOf(live: PolicyObject): FieldDiff[] {
  return live.kind === 'exemption'
    ? [{ path: ['expiresOn'], before: 'expired', after: live.properties.expiresOn }]
    : [];
}
