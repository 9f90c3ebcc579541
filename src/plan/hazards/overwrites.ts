import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { hasIdentity } from '../../model/kinds/assignment.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { isAssignment, isExemption, type PolicyObject } from '../../model/kinds/index.js';
import { claimantOf } from '../../model/stamp.js';
import { shellWord } from '../../model/wording.js';
import type { PlanContext } from '../context.js';
import { diffObjects } from '../diff.js';
import type { FieldDiff } from '../plan.js';
import { wasEdited } from '../transitions.js';
import type { PlannedRun, RaisedHazard } from './hazard.js';

export function adoptions({ context, written }: PlannedRun): RaisedHazard[] {
  return [...context.transitions.values()].flatMap(({ key, id, kind, live, type, action }): RaisedHazard[] => {
    if (type !== 'adopted' || !live || !written.has(key)) return [];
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
        message: `The ${kind} ${nameOf(id)} at ${scopeOf(id)} already exists and ${mark}. It would be taken over${isAssignment(live) && hasIdentity(live) && !context.desired.ownership.epac ? ', with the grants that its files list' : ''}.`,
        remedy: 'To leave it alone, give ours another name.',
      },
    ];
  });
}

export function drifts({ context, successors, written }: PlannedRun): RaisedHazard[] {
  const expired = new Set(context.desired.expired.map(idKey));
  return [...context.transitions.values()].flatMap((transition): RaisedHazard[] => {
    const { key, id, kind, live, desired, type } = transition;
    if (!live || type !== 'own' || !written.has(key) || !isEditedOutside(live, context)) return [];
    const wanted = desired ? [desired] : (successors.get(key) ?? []).flatMap((each) => context.after.get(each) ?? []);
    const differences = wanted.map((each) => diffObjects(each, live));
    if (
      differences.some((diffs) => diffs.length === 0) ||
      (!desired && isExemption(live) && isExpired(live, context.now))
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
        remedy: `To keep the edit, ${desired && !context.desired.ownership.epac ? `run \`edict pull ${shellWord(nameOf(id))}\`, or ` : ''}pass --skip ${nameOf(id)} until the files match it.`,
        details: { by, at, edits: edits.map(({ path, before, after }) => ({ path, files: before, live: after })) },
      },
    ];
  });
}

/** EPAC's marks hold no hash, so there a write by any person but the caller is taken for an edit. */
function isEditedOutside(live: PolicyObject, { desired, live: { caller = [] } }: PlanContext): boolean {
  if (!desired.ownership.epac) return wasEdited(live);
  const { lastModifiedBy = '', lastModifiedByType } = live.systemData ?? {};
  return sameText(lastModifiedByType, 'User') && !caller.includes(lastModifiedBy.toLowerCase());
}

function expiryOf(live: PolicyObject): FieldDiff[] {
  return isExemption(live) ? [{ path: ['expiresOn'], before: 'expired', after: live.properties.expiresOn }] : [];
}
