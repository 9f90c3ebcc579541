// Edits are crude. This makes the rest of a project follow them, as its author would, so that it is valid again.
import { canonical } from '../checker/objects.js';
import { memberValues } from './bodies.js';
import {
  assignmentNamed,
  assignmentsApplying,
  definitionsIn,
  effectParameterOf,
  fits,
  identityOf,
  keyOf,
  memberKeysIn,
  modeOf,
  newerPins,
  parametersOf,
  pinsOf,
  policyNamed,
  policyOfKey,
  valuesFor,
} from './project.js';
import { covers, ROOT } from './tenant.js';

function validValues(values, parameters, fed = {}) {
  const entries = Object.entries(parameters).flatMap(([name, parameter]) => {
    if (name in fed) return [];
    if (fits(values[name], parameter)) return [[name, values[name]]];
    return parameter.default === undefined ? [[name, valuesFor(parameter)[0]]] : [];
  });
  return Object.fromEntries(entries);
}

function repairDefinition({ parameters }) {
  for (const parameter of Object.values(parameters)) {
    if (parameter.default !== undefined && !fits(parameter.default, parameter)) {
      parameter.default = valuesFor(parameter)[0];
    }
  }
}

function repairPin(user, policy) {
  if (pinsOf(policy).includes(user.pin)) return;
  if (policy.isAlwaysPinned) [user.pin] = pinsOf(policy);
  else delete user.pin;
}

/** The first of the items for each key. */
const firstsBy = (items, key) =>
  items.filter((item, index) => items.findIndex((one) => key(one) === key(item)) === index);

function repairSet(project, set) {
  // Without reference IDs, the files could not say which listing of a policy is meant.
  for (const member of set.terse ? set.members : []) delete member.second;
  set.members = firstsBy(set.members, keyOf).filter(({ policy }) => policyNamed(project, policy));
  const sorts = {};
  for (const member of set.members) {
    const { parameters } = policyNamed(project, member.policy);
    for (const [own, name] of Object.entries(member.from)) {
      sorts[name] ??= parameters[own]?.sort;
      if (!parameters[own] || sorts[name] !== parameters[own].sort) delete member.from[own];
    }
    member.values = validValues(member.values, parameters, member.from);
    repairPin(member, policyNamed(project, member.policy));
  }
  set.members = firstsBy(set.members, (member) => canonical([member.policy, memberValues(member)]));
  const parameters = parametersOf(project, set);
  for (const [name, value] of Object.entries(set.defaults)) {
    if (!parameters[name]) delete set.defaults[name];
    else if (!fits(value, parameters[name])) set.defaults[name] = valuesFor(parameters[name])[0];
  }
}

function repairAssignment(project, assignment) {
  const { target, scopes } = assignment;
  const definitions = definitionsIn(project, target);
  assignment.values = validValues(assignment.values, parametersOf(project, policyNamed(project, target)));
  assignment.notScopes = [...new Set(assignment.notScopes)].filter((excluded) =>
    scopes.some((scope) => scope !== excluded && covers(scope, excluded)),
  );
  const keys = memberKeysIn(project, target);
  assignment.overrides = firstsBy(assignment.overrides, ({ member }) => member).filter(({ member, effect }) => {
    const [, parameter] = keys.includes(member)
      ? effectParameterOf(policyNamed(project, policyOfKey(member)).parameters)
      : [];
    return parameter && fits(effect, parameter);
  });
  if (!keys.includes(assignment.messageFor)) delete assignment.messageFor;
  repairPin(assignment, policyNamed(project, target));
  const newer = newerPins(policyNamed(project, target), assignment.pin);
  assignment.versionOverrides &&= assignment.versionOverrides.filter(({ pin }) => newer.includes(pin));
  if (assignment.versionOverrides?.length === 0) delete assignment.versionOverrides;
  if (!identityOf(project, assignment)) assignment.roles = [];
  if (assignmentNamed(project, assignment.previously)) delete assignment.previously;
  for (const policy of [policyNamed(project, target), ...definitions]) {
    if (policy.home && !scopes.every((scope) => covers(policy.home, scope))) policy.home = ROOT;
  }
}

/** False when nothing is left for it to cover. */
function repairAttachment(project, attachment) {
  if (attachment.policy) return assignmentsApplying(project, attachment.policy, attachment.scope).length > 0;
  const assignment = assignmentNamed(project, attachment.assignment);
  if (!assignment?.scopes.some((scope) => covers(scope, attachment.scope))) return false;
  if (!attachment.members) return true;
  const held = memberKeysIn(project, assignment.target);
  attachment.members = [...new Set(attachment.members)].filter((name) => held.includes(name));
  if (attachment.members.length === 0) return false;
  if (!policyNamed(project, assignment.target).members) delete attachment.members;
  return true;
}

export function repair(project) {
  project.definitions.forEach(repairDefinition);
  for (const set of project.sets) repairSet(project, set);
  project.sets = project.sets.filter(({ members }) => members.length > 0);
  project.assignments = project.assignments.filter(({ target }) => policyNamed(project, target));
  for (const assignment of project.assignments) repairAssignment(project, assignment);
  for (const set of project.sets) {
    for (const definition of definitionsIn(project, set.name)) {
      if (definition.home && !covers(definition.home, set.home)) definition.home = ROOT;
    }
  }
  project.exemptions = project.exemptions.filter((exemption) => repairAttachment(project, exemption));
  project.enrollments = project.enrollments.filter(
    (one) => repairAttachment(project, one) && modeOf(assignmentNamed(project, one.assignment)) === 'Enroll',
  );
  return project;
}
