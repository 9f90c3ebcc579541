import { groupBy } from '../../model/collections.js';
import type { GrantNeed } from '../../model/desired.js';
import { idKey } from '../../model/ids.js';
import { type Assignment, principalOf } from '../../model/kinds/assignment.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { ObjectDraft, Script } from '../scripts/draft.js';
import type { Situation } from '../situation.js';
import type { Transition } from '../transitions.js';

export function hasSystemIdentity(object: PolicyObject | undefined): object is Assignment {
  return object?.kind === 'assignment' && object.identity?.type === 'SystemAssigned';
}

/** The live system identity, if it outlives the run. */
export function lastingPrincipal({ live, desired, action }: Transition): string | undefined {
  return hasSystemIdentity(live) && hasSystemIdentity(desired) && action !== 'replace' ? principalOf(live) : undefined;
}

/** The live system identity, if the run ends it. A twin's ends too, but only after it has served. */
export function endingPrincipal(transition: Transition): string | undefined {
  const { live, twin } = transition;
  return hasSystemIdentity(live) && (twin || !lastingPrincipal(transition)) ? principalOf(live) : undefined;
}

/** The step at which Azure deletes the live system identity. */
export function endOfIdentity(script: Script): ObjectDraft | undefined {
  return script.find((draft) => !hasSystemIdentity(draft.write?.body));
}

/** The needs of an assignment's transition. A twin needs what its original does. */
export function needsIndex({ desired, isKeptScope }: Situation): (transition: Transition) => readonly GrantNeed[] {
  const reachable = desired.grants.filter((need) => !isKeptScope(need.scope));
  const byAssignment = groupBy(reachable, (need) => idKey(need.assignmentId));
  return ({ key, twin, desired: body }) => (body && byAssignment.get(twin?.twinOf ? idKey(twin.twinOf) : key)) || [];
}
