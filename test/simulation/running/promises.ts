// What a run owes its user beyond the state that it leaves: honest hazards, and respect for `only` and `skip`.
import {
  attachmentsOf,
  breach,
  byId,
  isNamed,
  isOurs,
  kindOf,
  lower,
  nameOf,
  policyObjectsOf,
} from '../checker/objects.js';
import { OWNER } from '../generator/tenant.js';

/** `state` is the tenant as the transition found it. */
export function* falseHazards(hazards, { edited, unstamped }, state) {
  const hasOthers = [...attachmentsOf(state), ...state.grants].some((body) => !isOurs(body, OWNER));
  const isFounded = {
    drift: ({ objectId }) => edited.has(lower(objectId)),
    adopt: ({ objectId }) => unstamped.has(lower(objectId)),
    strand: () => hasOthers || unstamped.size > 0,
    'privileged-role': () => false,
  };
  for (const hazard of hazards.filter((one) => isFounded[one.kind]?.(one) === false)) {
    yield breach(`hazard: unfounded ${hazard.kind}`, hazard.message);
  }
}

export function* writeBreaches({ only, skip = [] }, wanted, hazards, { writes, edited }) {
  const declared = byId(policyObjectsOf(wanted));
  for (const { method, id, before, after } of writes) {
    if (only && !only.includes(kindOf(id)))
      yield breach('split: only was ignored', `${method} ${id} is not among ${only}.`);
    if (skip.includes(nameOf(id))) yield breach('split: skip was ignored', `${method} ${id} was to be left alone.`);
    const { description } = before?.properties ?? {};
    const undoesEdit = description === 'Edited in the portal' && after?.properties.description !== description;
    const isStamped = before && isOurs(before, OWNER);
    if (undoesEdit && isStamped && edited.has(lower(id)) && declared.has(lower(id)) && !isNamed(hazards, 'drift', id)) {
      yield breach('hazard: drift not raised', `${method} ${id} undoes an edit made in the portal.`);
    }
  }
}

/** The contract lets an assignment that a run may not touch block a change to the policy that it refers to. */
export function isBlocked(errors, state, isOutOfReach) {
  const fixed = state.assignments.filter((body) => !isOurs(body, OWNER) || isOutOfReach(body.id));
  // A set that the files have dropped cannot go while one of those assigns it.
  const isHeld = ({ id }) => fixed.some(({ properties }) => lower(properties.policyDefinitionId) === lower(id));
  const blockers = [...fixed, ...state.sets.filter(isHeld)];
  return (
    errors.length > 0 && errors.every(({ message }) => blockers.some(({ id }) => lower(message).includes(lower(id))))
  );
}
