// The Ours only guarantee, judged for each write.
import {
  breach,
  essenceOf,
  isAttachment,
  isNamed,
  isOurs,
  isSpentSuspension,
  kindOf,
  lower,
  scopeOf,
  stampOf,
  targetOf,
} from './objects.js';

function isAdopted({ id, before }, hazards) {
  return !stampOf(before) && !before.properties.metadata?.pacOwnerId && isNamed(hazards, 'adopt', id);
}

/** Adopting an assignment adopts its grants, of which only the description may change. A split run may defer that. */
function isAdoptedGrant({ id, before, after }, hazards) {
  if (kindOf(id) !== 'roles' || !after) return false;
  const terms = ({ properties: { principalId, roleDefinitionId, condition } }) =>
    lower(`${principalId} ${roleDefinitionId} ${condition}`);
  const [, assignment = ''] = / (\S+\/policyAssignments\/\S+)/i.exec(after.properties.description ?? '') ?? [];
  return terms(before) === terms(after) && isNamed(hazards, 'adopt', assignment);
}

/** Someone's attachment on an assignment of ours may be written again or moved, if nothing else about it changes. */
function isCareOfAttachment({ id, before, after }, memory) {
  if (!isAttachment(id)) return false;
  const bodies = [before, after].filter(Boolean);
  return bodies.every((body) => memory.assignments.has(targetOf(body)) && memory.essences.has(essenceOf(body)));
}

/** Someone's grant to a system identity of ours may go. That the identity goes too is checked at the end. */
function isEndOfIdentity({ id, before, after }, memory) {
  return kindOf(id) === 'roles' && !after && memory.principals.has(before.properties.principalId);
}

export function* oursOnlyBreaches(write, context) {
  const { owner, tenant, hazards, hazardsSoFar, memory } = context;
  const { number, method, id, before, after } = write;
  const subject = `Write ${number}, ${method} ${id},`;
  if (kindOf(id) !== 'roles' && !tenant.chain(scopeOf(id)).includes(lower(owner.root))) {
    yield breach('ours only: write outside the root', `${subject} lies outside the root.`);
  }
  if (isCareOfAttachment(write, memory) || isEndOfIdentity(write, memory)) return;
  if (!after && isSpentSuspension(before, context)) return;
  if (before && !isOurs(before, owner) && !isAdopted(write, hazards) && !isAdoptedGrant(write, hazardsSoFar)) {
    yield breach('ours only: wrote what is not ours', `${subject} changes an object without our stamp.`);
  } else if (after && !isOurs(after, owner)) {
    yield breach('ours only: wrote without the stamp', `${subject} leaves an object without our stamp.`);
  }
}
