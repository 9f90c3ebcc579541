// The errors for stamps in a format that only a later release reads.

import type { Desired } from '../model/desired.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import type { Live } from '../model/live.js';
import { hasLaterStamp, laterStampNames } from '../model/stamp.js';
import type { Plan } from '../plan/plan.js';

/** A later release has deployed this environment, so this one cannot tell what it would undo. */
export function laterStampsOfOurs({ ownership }: Desired, live: Live): Diagnostic[] {
  const held = [...live.objects.values(), ...live.grants.values()];
  const ours = held.find((object) => hasLaterStamp(object) && laterStampNames(object, ownership));
  return ours ? [laterStampError(ours.id)] : [];
}

/** A plan may move someone else's exemption or adopt their grant, but not one whose stamp it cannot read. */
export function laterStampsWritten(plan: Plan | undefined, live: Live): Diagnostic[] {
  return (plan?.steps ?? []).flatMap(({ objectId = '' }) => {
    const object = live.objects.get(idKey(objectId)) ?? live.grants.get(idKey(objectId));
    return object && hasLaterStamp(object) ? laterStampError(object.id) : [];
  });
}

function laterStampError(id: string): Diagnostic {
  return {
    severity: 'error',
    code: 'stamp-version',
    message: `${id} was stamped by a later release of Edict, in a format that this one cannot read.`,
    remedy: 'Upgrade Edict, and run the command again.',
  };
}
