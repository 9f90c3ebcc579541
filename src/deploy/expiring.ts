import { compareText } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { isExpiring } from '../model/kinds/exemption.js';
import { isExemption } from '../model/kinds/index.js';
import { claimOf } from '../model/stamp.js';
import { describeTimed, isSuspension, type TimedExemption } from '../model/suspension.js';
import type { Planning } from './planning.js';

/** Other people's exemptions from our assignments, the first to end first. Our own get a warning in their files. */
export function expiringExemptions(
  { desired, live }: Pick<Planning, 'desired' | 'live'>,
  now: number,
): TimedExemption[] {
  const declared = new Set(desired.objects.map(({ object }) => idKey(object.id)));
  return [...live.objects.values()]
    .filter(isExemption)
    .filter((each) => isExpiring(each.properties.expiresOn, now) && declared.has(assignmentKeyOf(each)))
    .filter(
      (each) => !declared.has(idKey(each.id)) && claimOf(each, desired.ownership) !== 'ours' && !isSuspension(each),
    )
    .map(describeTimed)
    .sort((a, b) => Date.parse(a.expiresOn) - Date.parse(b.expiresOn) || compareText(a.id, b.id));
}
