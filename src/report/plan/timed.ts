import { nameOf } from '../../model/ids.js';
import type { TimedExemption } from '../../model/suspension.js';
import type { Places } from '../places.js';
import { listed, moment } from '../wording.js';
import type { Entry } from './entry.js';

export function timedEntries(
  exemptions: readonly TimedExemption[],
  state: 'suspended' | 'exempt',
  places: Places,
): Entry[] {
  return exemptions.map(({ id, assignmentId, scope, members, reason, expiresOn, by }) => ({
    mark: '!',
    text: `${members.length > 0 ? `${listed(members)} in ` : ''}${places.titled(nameOf(assignmentId))}: ${state} at ${places.name(scope)} until ${moment(expiresOn)}`,
    aside: [state === 'exempt' && nameOf(id), by && `by ${by}`].filter(Boolean).join(', '),
    notes: reason ? [reason] : [],
    scopes: [scope],
    assignments: [assignmentId],
  }));
}
