import { nameOf } from '../../model/ids.js';
import type { Suspension } from '../../model/suspension.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { listed, moment } from '../wording.js';

export function suspensionItems(suspensions: readonly Suspension[], places: Places): Item[] {
  return suspensions.map(({ assignmentId, scope, members, reason, expiresOn, by }) => ({
    mark: '!',
    text: `${members.length > 0 ? `${listed(members)} in ` : ''}${places.titled(nameOf(assignmentId))}: suspended at ${places.name(scope)} until ${moment(expiresOn)}`,
    aside: by && `by ${by}`,
    notes: [reason],
  }));
}
