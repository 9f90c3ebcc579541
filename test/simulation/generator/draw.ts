// Random objects. `draw` is `{ project, random, fresh }`, where `fresh('d')` gives a name that the case has not used.
import {
  allDefinitions,
  allPolicies,
  assignmentNamed,
  effectParameterOf,
  emptyProject,
  memberKeysIn,
  newerPins,
  parametersOf,
  pinsOf,
  policyNamed,
  policyOfKey,
  valuesFor,
} from './project.js';
import { repair } from './repair.js';
import { drawManySelectors, drawSelector, drawSelectors } from './selectors.js';
import { atOrBeneath, beneath, ROOT, USER_IDENTITIES } from './tenant.js';

/** A case begins on 1 January 2027, and time may jump by a month. */
export const EXPIRIES = { past: '2026-06-30', soon: '2027-01-15', far: '2030-12-31' };
export const POLICY_ROLES = ['Contributor', 'Tag Contributor', 'Monitoring Contributor'];
export const ASSIGNABLE = ['org', 'org', 'corp', 'corp', 'corp', 'corp-eu', 'online', 'sub-eu', 'sub-web', 'rg-app'];

export const drawValue = (random, parameter) => {
  const values = valuesFor(parameter).filter((value) => value !== 'Disabled' || random.chance(0.25));
  return random.pick(values);
};

export function drawParameter(random, sort, withDefault = random.chance(0.6)) {
  const parameter = { sort, ...(sort === 'text' && random.chance(0.5) && { narrow: true }) };
  return withDefault ? { ...parameter, default: drawValue(random, parameter) } : parameter;
}

/** The effect that a definition has when it takes none as a parameter. */
export const FIXED_EFFECTS = { guard: 'Deny', deploy: 'DeployIfNotExists', modify: 'Modify' };

export function addDefinition({ project, random, fresh }) {
  const sort = random.chance(0.4) ? random.pick(['deploy', 'deploy', 'modify']) : 'guard';
  const definition = {
    name: fresh('d'),
    home: random.chance(0.3) ? 'corp' : ROOT,
    marker: fresh('rule'),
    roles: sort === 'guard' ? [] : random.some(POLICY_ROLES, 1, 2),
    parameters: {},
    ...(random.chance(0.3) && { mode: 'All' }),
  };
  if (random.chance(0.85)) definition.parameters.effect = drawParameter(random, sort, random.chance(0.9));
  else definition.effect = sort === 'guard' && random.chance(0.5) ? 'Audit' : FIXED_EFFECTS[sort];
  if (random.chance(0.7)) definition.parameters.tier = drawParameter(random, random.pick(['text', 'text', 'list']));
  if (sort === 'deploy' && random.chance(0.5))
    definition.parameters.workspace = drawParameter(random, 'workspace', false);
  project.definitions.push(definition);
  return definition;
}

export function drawPin(random, policy) {
  return policy.versions && (policy.isAlwaysPinned || random.chance(0.6)) && { pin: random.pick(pinsOf(policy)) };
}

export function drawVersionOverrides(random, policy, assignedPin) {
  return random
    .some(newerPins(policy, assignedPin), 1, 2)
    .map((pin) => ({ pin, ...(random.chance(0.7) && { regions: drawSelector(random, 'regions') }) }));
}

export function drawMember({ random, fresh }, definition) {
  const member = {
    policy: definition.name,
    referenceId: fresh('m'),
    values: {},
    from: {},
    ...drawPin(random, definition),
  };
  for (const [name, parameter] of Object.entries(definition.parameters)) {
    if (random.chance(0.45)) member.from[name] = random.chance(0.5) ? name : fresh(name);
    else if (random.chance(0.4)) member.values[name] = drawValue(random, parameter);
  }
  return member;
}

/** Lists one of a set's policies again, with another value. Gives the new member, if the set has a place for one. */
export function addSecondListing(draw, set) {
  const { project, random } = draw;
  const parametersIn = ({ policy }) => Object.entries(policyNamed(project, policy).parameters);
  const isAlone = ({ policy }) => set.members.filter((one) => one.policy === policy).length === 1;
  const first = random.pick(set.members.filter((one) => !one.second && isAlone(one) && parametersIn(one).length > 0));
  if (!first || set.terse) return undefined;
  const member = { ...drawMember(draw, policyNamed(project, first.policy)), second: true };
  const [name, parameter] = parametersIn(first).at(-1);
  const held = `${first.values[name] ?? parameter.default ?? valuesFor(parameter)[0]}`;
  member.values[name] = random.pick(valuesFor(parameter).filter((value) => `${value}` !== held));
  delete member.from[name];
  set.members.push(member);
  return member;
}

export function addSet(draw) {
  const { project, random, fresh } = draw;
  const members = random.some(allDefinitions(project), 1, 3).map((definition) => drawMember(draw, definition));
  const set = { name: fresh('s'), home: random.chance(0.3) ? 'corp' : ROOT, defaults: {}, members };
  if (random.chance(0.2)) set.terse = true;
  if (random.chance(0.25)) addSecondListing(draw, set);
  for (const [name, parameter] of Object.entries(parametersOf(project, set))) {
    if (random.chance(0.6)) set.defaults[name] = drawValue(random, parameter);
  }
  project.sets.push(set);
  return set;
}

export function drawOverride({ project, random }, target) {
  const member = random.pick(memberKeysIn(project, target));
  const [, parameter] = effectParameterOf(policyNamed(project, policyOfKey(member)).parameters);
  if (!parameter) return [];
  const regions = random.chance(0.3) && { regions: drawSelector(random, 'regions') };
  return [{ member, effect: drawValue(random, parameter), ...regions }];
}

function drawTarget({ project, random }) {
  if (random.chance(0.1)) return random.pick(allPolicies(project).filter(({ versions }) => versions)).name;
  const own = random.chance(0.55) ? project.sets : project.definitions;
  return random.pick(own.length > 0 && random.chance(0.85) ? own : allPolicies(project)).name;
}

export function addAssignment(draw, target = drawTarget(draw)) {
  const { project, random, fresh } = draw;
  const scopes = random.chance(0.1) ? ['corp', 'online'] : [random.pick(ASSIGNABLE)];
  const policy = policyNamed(project, target);
  const parameters = Object.entries(parametersOf(project, policy));
  const given = parameters.filter(() => random.chance(0.4));
  const assignment = {
    name: fresh('a'),
    scopes,
    target,
    values: Object.fromEntries(given.map(([name, parameter]) => [name, drawValue(random, parameter)])),
    overrides: random.chance(0.25) ? drawOverride(draw, target) : [],
    notScopes: random.chance(0.3) ? random.some(scopes.flatMap(beneath), 1, 2) : [],
    roles: random.chance(0.15) ? ['Reader'] : [],
    ...(random.chance(0.2) && { identity: random.pick(['system', ...Object.keys(USER_IDENTITIES)]) }),
    ...(random.chance(0.08) && { off: true }),
    ...(random.chance(0.25) && { enroll: true }),
    ...(random.chance(0.15) && { selectors: drawSelectors(random) }),
    ...(random.chance(0.12) && { messageFor: random.pick(memberKeysIn(project, target)) }),
    ...drawPin(random, policy),
  };
  if (policy.versions && random.chance(0.45)) {
    assignment.pin = random.pick(pinsOf(policy).slice(0, -1));
    assignment.versionOverrides = drawVersionOverrides(random, policy, assignment.pin);
  }
  project.assignments.push(assignment);
  return assignment;
}

function drawAttachment({ project, random, fresh }, assignment) {
  return {
    name: fresh('e'),
    scope: random.pick(assignment.scopes.flatMap(atOrBeneath)),
    assignment: assignment.name,
    ...(random.chance(0.5) && { members: random.some(memberKeysIn(project, assignment.target), 1, 2) }),
    ...(random.chance(0.15) && { selectors: drawSelectors(random) }),
  };
}

export function addExemption(draw, assignment = draw.random.pick(draw.project.assignments)) {
  if (!assignment) return undefined;
  const { project, random } = draw;
  const exemption = {
    ...drawAttachment(draw, assignment),
    category: random.pick(['Waiver', 'Mitigated']),
    ...(random.chance(0.3) && { expiresOn: random.pick(Object.values(EXPIRIES)) }),
  };
  project.exemptions.push(exemption);
  return exemption;
}

export function addEnrollment(
  draw,
  assignment = draw.random.pick(draw.project.assignments.filter(({ enroll }) => enroll)),
) {
  if (!assignment?.enroll) return undefined;
  const enrollment = drawAttachment(draw, assignment);
  draw.project.enrollments.push(enrollment);
  return enrollment;
}

/** Has an exemption name a policy of its assignment in place of the assignment. */
export function restateByPolicy(exemption, { project, random }) {
  const { target } = assignmentNamed(project, exemption.assignment);
  exemption.policy = policyOfKey(random.pick(exemption.members ?? [target, ...memberKeysIn(project, target)]));
  delete exemption.assignment;
  delete exemption.members;
  return exemption;
}

export function drawProject(random, fresh) {
  const draw = { project: emptyProject(), random, fresh };
  const counts = [
    [addDefinition, 2, 4],
    [addSet, 1, 3],
    [addAssignment, 2, 4],
    [addExemption, 1, 4],
    [addEnrollment, 2, 4],
  ];
  for (const [add, low, high] of counts) {
    for (let left = random.between(low, high); left > 0; left--) add(draw);
    repair(draw.project);
  }
  const { assignments, exemptions } = draw.project;
  for (const exemption of exemptions) if (random.chance(0.12)) restateByPolicy(exemption, draw);
  if (random.chance(0.08)) {
    const [first, ...others] = random.shuffled([...assignments, ...exemptions]);
    first.selectors = drawManySelectors(random);
    for (const other of others) if (random.chance(0.5)) other.selectors = drawSelectors(random);
  }
  return draw.project;
}
