// Edits are crude. This makes the rest of a project follow them, as its author would, so that it is valid again.
import {
  assignmentNamed,
  definitionsIn,
  effectParameterOf,
  fits,
  identityOf,
  parametersOf,
  policyNamed,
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

function repairSet(project, set) {
  set.members = set.members.filter(
    ({ policy }, index) =>
      policyNamed(project, policy) && set.members.findIndex((one) => one.policy === policy) === index,
  );
  const sorts = {};
  for (const member of set.members) {
    const { parameters } = policyNamed(project, member.policy);
    for (const [own, name] of Object.entries(member.from)) {
      sorts[name] ??= parameters[own]?.sort;
      if (!parameters[own] || sorts[name] !== parameters[own].sort) delete member.from[own];
    }
    member.values = validValues(member.values, parameters, member.from);
  }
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
  assignment.overrides = assignment.overrides.filter(({ policy, effect }, index, all) => {
    const [, parameter] = effectParameterOf(definitions.find(({ name }) => name === policy)?.parameters ?? {});
    return parameter && fits(effect, parameter) && all.findIndex((one) => one.policy === policy) === index;
  });
  if (!definitions.some(({ name }) => name === assignment.messageFor)) delete assignment.messageFor;
  if (!identityOf(project, assignment)) assignment.roles = [];
  if (assignmentNamed(project, assignment.previously)) delete assignment.previously;
  for (const policy of [policyNamed(project, target), ...definitions]) {
    if (policy.home && !scopes.every((scope) => covers(policy.home, scope))) policy.home = ROOT;
  }
}

/** False when nothing is left for it to exempt. */
function repairExemption(project, exemption) {
  const assignment = assignmentNamed(project, exemption.assignment);
  if (!assignment?.scopes.some((scope) => covers(scope, exemption.scope))) return false;
  if (!exemption.members) return true;
  const held = definitionsIn(project, assignment.target).map(({ name }) => name);
  exemption.members = [...new Set(exemption.members)].filter((name) => held.includes(name));
  if (exemption.members.length === 0) return false;
  if (!policyNamed(project, assignment.target).members) delete exemption.members;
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
  project.exemptions = project.exemptions.filter((exemption) => repairExemption(project, exemption));
  return project;
}
