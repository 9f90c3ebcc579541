import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, hasIdentity } from '../../model/kinds/assignment.js';
import { isExpired } from '../../model/kinds/exemption.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { claimantOf } from '../../model/stamp.js';
import { diffObjects } from '../diff.js';
import type { FieldDiff } from '../plan.js';
import type { Situation } from '../situation.js';
import { isLeftoverTwin, wasEdited } from '../transitions.js';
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
        message: `The ${kind} ${nameOf(id)} at ${scopeOf(id)} already exists and ${mark}. It would be taken over${kind === 'assignment' && hasIdentity(live as Assignment) && !situation.desired.ownership.epac ? ', with the grants that its files list' : ''}.`,
        remedy: 'To leave it alone, give ours another name.',
      },
    ];
  });
}

export function drifts({ situation, successors, written }: Prospect): Finding[] {
  const expired = new Set(situation.desired.expired.map(idKey));
  return [...situation.transitions.values()].flatMap((transition): Finding[] => {
    const { key, id, kind, live, desired, adopts, foreign, twin } = transition;
    if (
      !live ||
      adopts ||
      foreign ||
      twin ||
      isLeftoverTwin(transition) ||
      !written.has(key) ||
      !isEditedOutside(live, situation)
    )
      return [];
    const wanted = desired ? [desired] : (successors.get(key) ?? []).flatMap((heir) => situation.after(heir) ?? []);
    const differences = wanted.map((each) => diffObjects(each, live));
    if (
      differences.some((diffs) => diffs.length === 0) ||
      (!desired && live.kind === 'exemption' && isExpired(live, situation.now))
    )
      return [];
    // The files still hold an expired exemption, so deleting its live copy may undo someone's extension of it.
    const edits = differences[0] ?? (expired.has(key) ? expiryOf(live) : []);
    const by = live.systemData?.lastModifiedBy ?? live.properties.metadata?.updatedBy ?? 'someone';
    const at = live.systemData?.lastModifiedAt ?? live.properties.metadata?.updatedOn ?? 'an unknown time';
    return [
      {
        kind: 'drift',
        objectId: id,
        message: `The ${kind} ${nameOf(id)} at ${scopeOf(id)} was edited outside Edict by ${by} at ${at}. The edit would be ${desired ? 'undone' : 'deleted with it'}.`,
        remedy: `To keep the edit and apply the rest, pass --skip ${nameOf(id)} until the files match it.`,
        details: { by, at, edits: edits.map(({ path, before, after }) => ({ path, files: before, live: after })) },
      },
    ];
  });
}

/** EPAC's marks hold no hash, so there a write by any person but the caller is taken for an edit. */
function isEditedOutside(live: PolicyObject, { desired, live: { caller = [] } }: Situation): boolean {
  if (!desired.ownership.epac) return wasEdited(live);
  const { lastModifiedBy = '', lastModifiedByType } = live.systemData ?? {};
  return sameText(lastModifiedByType, 'User') && !caller.includes(lastModifiedBy.toLowerCase());
}

function expiryOf(live: PolicyObject): FieldDiff[] {
  return live.kind === 'exemption'
    ? [{ path: ['expiresOn'], before: 'expired', after: live.properties.expiresOn }]
    : [];
}
