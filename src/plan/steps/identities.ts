// What becomes of an assignment's system identity.

import { type Assignment, principalOf } from '../../model/kinds/assignment.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { Transition } from '../transitions.js';

export function hasSystemIdentity(object: PolicyObject | undefined): object is Assignment {
  return isAssignment(object) && object.identity?.type === 'SystemAssigned';
}

/** The live system identity, if it outlives the run. */
export function lastingPrincipal({ live, desired, action }: Transition): string | undefined {
  return hasSystemIdentity(live) && hasSystemIdentity(desired) && action !== 'replace' ? principalOf(live) : undefined;
}

/** The live system identity, if the run ends it. A twin's ends too, but only after it has served. */
export function endingPrincipal(transition: Transition): string | undefined {
  const { live, type } = transition;
  return hasSystemIdentity(live) && (type === 'twin' || !lastingPrincipal(transition)) ? principalOf(live) : undefined;
}
