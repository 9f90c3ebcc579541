// Edits to assignments, in the manner of policy-changes.ts.
import { addAssignment, addEnrollment, addExemption, addSet, drawMember, drawOverride, drawValue } from './draw.js';
import { onOne, removing, reword } from './policy-changes.js';
import {
  addCopy,
  allPolicies,
  attachmentsOf,
  definitionsIn,
  identityOf,
  keyOf,
  parametersOf,
  policyNamed,
} from './project.js';
import { beneath, childrenOf, covers, parentOf, USER_IDENTITIES } from './tenant.js';

export const reaches = ({ scopes }, scope) => scopes.some((upper) => covers(upper, scope));

function rename(assignment, { project, fresh }) {
  const name = fresh('a');
  for (const attachment of attachmentsOf(project, assignment)) attachment.assignment = name;
  assignment.name = name;
  delete assignment.previously;
  return `to ${name}`;
}

function moveTo(assignment, scopes) {
  if (scopes.length === 0) return false;
  assignment.scopes = scopes;
  return `to ${scopes}`;
}

function toggle(object, key, value) {
  if (object[key] === undefined) object[key] = value;
  else delete object[key];
}

/** The set is one that is assigned over the same scopes already, if there is one. */
function fold(assignment, draw) {
  const { project, random } = draw;
  const definition = policyNamed(project, assignment.target);
  if (definition.members) return false;
  const isHost = (other) =>
    project.sets.some(({ name }) => name === other.target) && assignment.scopes.every((scope) => reaches(other, scope));
  const host =
    random.pick(project.assignments.filter(isHost)) ??
    Object.assign(addAssignment(draw, addSet(draw).name), {
      scopes: [...assignment.scopes],
      enroll: assignment.enroll,
    });
  policyNamed(project, host.target).members.push({
    ...drawMember(draw, definition),
    values: assignment.values,
    pin: assignment.pin,
  });
  for (const attachment of attachmentsOf(project, assignment)) {
    Object.assign(attachment, { assignment: host.name, members: [definition.name] });
    if (random.chance(0.5)) attachment.name = draw.fresh('e');
  }
  project.assignments = project.assignments.filter((other) => other !== assignment);
  return `into ${host.target}, assigned by ${host.name}`;
}

function unfold(assignment, draw) {
  const { project, random, fresh } = draw;
  const set = project.sets.find(({ name }) => name === assignment.target);
  if (!set) return false;
  const [member] = set.members.splice(random.between(0, set.members.length - 1), 1);
  const { policy, pin } = member;
  const { scopes, enroll } = assignment;
  const { name } = Object.assign(addAssignment(draw, policy), { scopes: [...scopes], pin, enroll });
  for (const attachment of attachmentsOf(project, assignment)) {
    if (attachment.members?.includes(keyOf(member)) !== false)
      addCopy(project, attachment, { name: fresh('e'), assignment: name, members: undefined });
  }
  return `leaves ${policy} to ${name}`;
}

export const ASSIGNMENT_CHANGES = {
  'assignment added': (draw) => {
    const assignment = addAssignment(draw);
    if (draw.random.chance(0.6)) addExemption(draw, assignment);
    addEnrollment(draw, assignment);
    return assignment.name;
  },
  'assignment removed': removing('assignments'),
  'assignment reworded': onOne('assignments', reword),
  'assignment renamed': onOne('assignments', rename),
  'assignment renamed with previously': onOne('assignments', (assignment, draw) => {
    const previously = assignment.name;
    const detail = rename(assignment, draw);
    assignment.previously = previously;
    return detail;
  }),
  'assignment moved up': onOne('assignments', (assignment) => {
    return moveTo(assignment, [assignment.scopes.length > 1 ? 'org' : parentOf(assignment.scopes[0])].filter(Boolean));
  }),
  'assignment moved down': onOne('assignments', (assignment, { random }) => {
    return moveTo(assignment, random.some(assignment.scopes.flatMap(childrenOf), 1, 2));
  }),
  'assignment given another policy': onOne('assignments', (assignment, { project, random }) => {
    const held = definitionsIn(project, assignment.target);
    const others = allPolicies(project).filter(({ name }) => name !== assignment.target);
    const alike = others.filter(({ name }) => definitionsIn(project, name).some((one) => held.includes(one)));
    assignment.target = random.pick(alike.length > 0 && random.chance(0.7) ? alike : others).name;
    return `now ${assignment.target}`;
  }),
  'assignment location changed': onOne('assignments', (assignment, { project }) => {
    return identityOf(project, assignment) ? toggle(assignment, 'location', 'northeurope') : false;
  }),
  'assignment identity changed': onOne('assignments', (assignment, { random }) => {
    const choices = [undefined, 'system', ...Object.keys(USER_IDENTITIES)];
    assignment.identity = random.pick(choices.filter((choice) => choice !== assignment.identity));
    return `to ${assignment.identity ?? 'the default'}`;
  }),
  'assignment roles changed': onOne('assignments', (assignment, { project }) => {
    if (!identityOf(project, assignment)) return false;
    assignment.roles = assignment.roles.length > 0 ? [] : ['Reader'];
    return undefined;
  }),
  'assignment value changed': onOne('assignments', (assignment, { project, random }) => {
    const chosen = random.pick(Object.entries(parametersOf(project, policyNamed(project, assignment.target))));
    if (!chosen) return false;
    toggle(assignment.values, chosen[0], drawValue(random, chosen[1]));
    if (random.chance(0.5)) assignment.values[chosen[0]] = drawValue(random, chosen[1]);
    return chosen[0];
  }),
  'assignment switched on or off': onOne('assignments', (assignment) => toggle(assignment, 'off', true)),
  'assignment given or relieved of the mode Enroll': onOne('assignments', (assignment, draw) => {
    toggle(assignment, 'enroll', true);
    if (draw.random.chance(0.8)) addEnrollment(draw, assignment);
  }),
  'assignment overrides changed': onOne('assignments', (assignment, draw) => {
    const clears = assignment.overrides.length > 0 && draw.random.chance(0.5);
    assignment.overrides = clears ? [] : [...drawOverride(draw, assignment.target), ...assignment.overrides];
  }),
  'assignment notScopes changed': onOne('assignments', (assignment, { random }) => {
    assignment.notScopes = random.some(assignment.scopes.flatMap(beneath), 0, 2);
  }),
  'assignment split at an excluded scope': onOne('assignments', (assignment, { project, random, fresh }) => {
    const scope = random.pick(assignment.scopes.flatMap(beneath));
    if (!scope) return false;
    const part = { ...structuredClone(assignment), name: fresh('a'), scopes: [scope], previously: undefined };
    for (const attachment of attachmentsOf(project, assignment)) {
      if (covers(scope, attachment.scope)) attachment.assignment = part.name;
    }
    project.assignments.push(part);
    assignment.notScopes.push(scope);
    return `leaves ${scope} to ${part.name}`;
  }),
  'two assignments trade policies': onOne('assignments', (assignment, { project, random }) => {
    const other = random.pick(project.assignments.filter(({ target }) => target !== assignment.target));
    if (!other) return false;
    [assignment.target, other.target] = [other.target, assignment.target];
    [assignment.values, other.values] = [other.values, assignment.values];
    return `with ${other.name}`;
  }),
  'assigned policy folded into a set': onOne('assignments', fold),
  'member taken out and assigned directly': onOne('assignments', unfold),
};
