import { uniqueBy } from '../model/collections.js';
import type { PolicyMatch } from '../model/policy-lookup.js';
import { listedVersions, parsePin } from '../model/versions.js';
import { error, type Fault, show, showAll, showPolicy } from './fault.js';

export function malformedPin(pin: string | undefined, field: string): Fault[] {
  if (!pin || parsePin(pin)) return [];
  const remedy = 'Pin a major or a minor version, as in "1.*.*" or "1.2.*". A patch cannot be pinned.';
  return [error(field, 'invalid-pin', `has the malformed definitionVersion ${show(pin)}`, remedy)];
}

export function unavailablePin(pin: string | undefined, { policy, fit }: PolicyMatch, field: string): Fault[] {
  if (fit !== 'unavailable' || !parsePin(pin ?? '')) return [];
  const versions = showAll(uniqueBy(listedVersions(policy), (version) => version.toLowerCase()));
  const cause = `pins ${showPolicy(policy)} to ${show(pin)}, and no version matches that`;
  return [error(field, 'version-unavailable', cause, `Pin one of its versions: ${versions}.`)];
}

/** What was found in the body of another version than the pinned one proves nothing. */
export function judgedBy(fit: PolicyMatch['fit'], faults: Fault[], against?: Fault['against']): Fault[] {
  if (fit === 'exact') return faults.map((fault) => ({ ...fault, against }));
  if (fit === 'unavailable') return [];
  return faults.map((fault) => ({
    ...fault,
    severity: 'warning',
    message: `${fault.message} in its newest version; the pinned version could not be read`,
    remedy: 'Nothing needs doing if the pinned version accepts this. Correct it before moving the pin.',
  }));
}
