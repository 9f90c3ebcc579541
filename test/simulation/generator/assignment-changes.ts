// Edits to assignments and exemptions, in the manner of policy-changes.ts.
import {
  addAssignment,
  addExemption,
  addSet,
  drawMember,
  drawOverride,
  drawValue,
  EXPIRIES,
  restateByPolicy,
} from './draw.js';
import { onOne, removing, reword } from './policy-changes.js';
import {
  allPolicies,
  assignmentNamed,
  assignmentsApplying,
  definitionsIn,
  identityOf,
  keyOf,
  memberKeysIn,
  parametersOf,
  policyNamed,
  policyOfKey,
} from './project.js';
import { atOrBeneath, beneath, childrenOf, covers, parentOf, USER_IDENTITIES } from './tenant.js';

export const exemptionsOf = (project, { name }) => project.exemptions.filter(({ assignment }) => assignment === name);
const reaches = ({ scopes }, scope) => scopes.some((upper) => covers(upper, scope));

/** Runs an edit on an exemption that names an assignment. */
const onPlainExemption = (edit) => onOne('exemptions', (exemption, draw) => !exemption.policy && edit(exemption, draw));

function rename(assignment, { project, fresh }) {
  const name = fresh('a');
  for (const exemption of exemptionsOf(project, assignment)) exemption.assignment = name;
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
    Object.assign(addAssignment(draw, addSet(draw).name), { scopes: [...assignment.scopes] });
  policyNamed(project, host.target).members.push({
    ...drawMember(draw, definition),
    values: assignment.values,
    pin: assignment.pin,
  });
  for (const exemption of exemptionsOf(project, assignment)) {
    Object.assign(exemption, { assignment: host.name, members: [definition.name] });
    if (random.chance(0.5)) exemption.name = draw.fresh('e');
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
  const { name } = Object.assign(addAssignment(draw, policy), { scopes: [...assignment.scopes], pin });
  for (const { members, ...exemption } of exemptionsOf(project, assignment)) {
    if (members?.includes(keyOf(member)) !== false)
      project.exemptions.push({ ...exemption, name: fresh('e'), assignment: name });
  }
  return `leaves ${policy} to ${name}`;
}

export const ASSIGNMENT_CHANGES = {
  'assignment added': (draw) => {
    const assignment = addAssignment(draw);
    if (draw.random.chance(0.6)) addExemption(draw, assignment);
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
    for (const exemption of exemptionsOf(project, assignment)) {
      if (covers(scope, exemption.scope)) exemption.assignment = part.name;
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
  'notScopes traded for an exemption': onOne('assignments', (assignment, { project, fresh }) => {
    const scope = assignment.notScopes.pop();
    if (!scope) return false;
    project.exemptions.push({ name: fresh('e'), scope, assignment: assignment.name, category: 'Waiver' });
    return `at ${scope}`;
  }),
  'exemption traded for notScopes': onPlainExemption((exemption, { project }) => {
    const assignment = assignmentNamed(project, exemption.assignment);
    if (assignment.scopes.includes(exemption.scope)) return false;
    assignment.notScopes.push(exemption.scope);
    project.exemptions = project.exemptions.filter((other) => other !== exemption);
    return `of ${assignment.name}`;
  }),
  'exemption added': (draw) => addExemption(draw)?.name,
  'exemption of a policy added': (draw) => {
    const exemption = addExemption(draw);
    return exemption && restateByPolicy(exemption, draw).name;
  },
  'exemption restated by policy': onPlainExemption((exemption, draw) => restateByPolicy(exemption, draw).policy),
  'exemption restated by assignment': onOne('exemptions', (exemption, { project, random }) => {
    const { policy, scope } = exemption;
    if (!policy) return false;
    const { name, target } = random.pick(assignmentsApplying(project, policy, scope));
    exemption.assignment = name;
    if (target !== policy)
      exemption.members = memberKeysIn(project, target).filter((key) => policyOfKey(key) === policy);
    delete exemption.policy;
    return name;
  }),
  'exemption removed': removing('exemptions'),
  'exemption reworded': onOne('exemptions', reword),
  'exemption renamed': onOne('exemptions', (exemption, { fresh }) => {
    exemption.name = fresh('e');
    return `to ${exemption.name}`;
  }),
  'exemption moved': onOne('exemptions', (exemption, { project, random }) => {
    const { assignment, policy, scope } = exemption;
    const [{ scopes }] = policy ? assignmentsApplying(project, policy, scope) : [assignmentNamed(project, assignment)];
    exemption.scope = random.pick(scopes.flatMap(atOrBeneath));
    return `to ${exemption.scope}`;
  }),
  'exemption given another assignment': onPlainExemption((exemption, { project, random }) => {
    const isOther = (one) => one.name !== exemption.assignment && reaches(one, exemption.scope);
    const other = random.pick(project.assignments.filter(isOther));
    if (!other) return false;
    exemption.assignment = other.name;
    delete exemption.members;
    return `now ${other.name}`;
  }),
  'exemption members changed': onPlainExemption((exemption, { project, random }) => {
    const members = memberKeysIn(project, assignmentNamed(project, exemption.assignment).target);
    if (members.length < 2) return false;
    exemption.members = random.chance(0.3) ? undefined : random.some(members, 1, 2);
    return `to ${exemption.members ?? 'all'}`;
  }),
  'exemptions trade members': onPlainExemption((exemption, { project, random }) => {
    const others = exemptionsOf(project, { name: exemption.assignment });
    const other = random.pick(others.filter(({ members }) => `${members}` !== `${exemption.members}`));
    if (!other) return false;
    [exemption.members, other.members] = [other.members, exemption.members];
    return `with ${other.name}`;
  }),
  'exemption expiry changed': onOne('exemptions', (exemption, { random }) => {
    const choices = [undefined, ...Object.values(EXPIRIES)];
    exemption.expiresOn = random.pick(choices.filter((choice) => choice !== exemption.expiresOn));
    return `to ${exemption.expiresOn ?? 'never'}`;
  }),
};
