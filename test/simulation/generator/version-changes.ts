// Edits to the versions of built-ins, in the manner of policy-changes.ts.
import { drawVersionOverrides } from './draw.js';
import { onOne } from './policy-changes.js';
import { newerPins, pinsOf, policyNamed } from './project.js';

function repin(user, policy, random) {
  if (!policy.versions) return false;
  const choices = [...pinsOf(policy), ...(policy.isAlwaysPinned ? [] : [undefined])];
  user.pin = random.pick(choices.filter((pin) => pin !== user.pin));
  return `has ${policy.name} at ${user.pin ?? 'no pin'}`;
}

export const VERSION_CHANGES = {
  'assignment pin changed': onOne('assignments', (assignment, { project, random }) => {
    return repin(assignment, policyNamed(project, assignment.target), random);
  }),
  'member pin changed': onOne('sets', (set, { project, random }) => {
    const member = random.pick(set.members.filter(({ policy }) => policyNamed(project, policy).versions));
    return member ? repin(member, policyNamed(project, member.policy), random) : false;
  }),
  'version overrides changed': onOne('assignments', (assignment, { project, random }) => {
    const policy = policyNamed(project, assignment.target);
    if (!policy.versions) return false;
    // An override can only name a newer version.
    if (newerPins(policy, assignment.pin).length === 0) [assignment.pin] = pinsOf(policy);
    const clears = assignment.versionOverrides && random.chance(0.4);
    assignment.versionOverrides = clears ? undefined : drawVersionOverrides(random, policy, assignment.pin);
    return undefined;
  }),
  'version override made the pin': onOne('assignments', (assignment) => {
    if (!assignment.versionOverrides) return false;
    assignment.pin = assignment.versionOverrides.pop().pin;
    return assignment.pin;
  }),
};
