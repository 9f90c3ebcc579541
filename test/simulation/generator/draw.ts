// Random objects. `draw` is `{ project, random, fresh }`, where `fresh('d')` gives a name that the case has not used.
import {
  allDefinitions,
  allPolicies,
  definitionsIn,
  effectParameterOf,
  emptyProject,
  parametersOf,
  policyNamed,
  valuesFor,
} from './project.js';
import { repair } from './repair.js';
import { atOrBeneath, beneath, ROOT, USER_IDENTITIES } from './tenant.js';

/** A case begins on 1 January 2027, and time may jump by a month. */
export const EXPIRIES = { past: '2026-06-30', soon: '2027-01-15', far: '2030-12-31' };
export const POLICY_ROLES = ['Contributor', 'Tag Contributor', 'Monitoring Contributor'];
export const ASSIGNABLE = ['org', 'org', 'corp', 'corp', 'corp', 'corp-eu', 'online', 'sub-eu', 'sub-web', 'rg-app'];
export const REGIONS = ['westeurope', 'northeurope'];

export const drawValue = (random, parameter) => {
  const values = valuesFor(parameter).filter((value) => value !== 'Disabled' || random.chance(0.25));
  return random.pick(values);
};

export function drawParameter(random, sort, withDefault = random.chance(0.6)) {
  const parameter = { sort, ...(sort === 'text' && random.chance(0.5) && { narrow: true }) };
  return withDefault ? { ...parameter, default: drawValue(random, parameter) } : parameter;
}

export function addDefinition({ project, random, fresh }) {
  const deploys = random.chance(0.4);
  const sort = deploys ? 'deploy' : 'guard';
  const definition = {
    name: fresh('d'),
    home: random.chance(0.3) ? 'corp' : ROOT,
    marker: fresh('rule'),
    roles: deploys ? random.some(POLICY_ROLES, 1, 2) : [],
    parameters: {},
  };
  if (random.chance(0.85)) definition.parameters.effect = drawParameter(random, sort, random.chance(0.9));
  else definition.effect = deploys ? 'DeployIfNotExists' : random.pick(['Audit', 'Deny']);
  if (random.chance(0.7)) definition.parameters.tier = drawParameter(random, random.pick(['text', 'text', 'list']));
  if (deploys && random.chance(0.5)) definition.parameters.workspace = drawParameter(random, 'workspace', false);
  project.definitions.push(definition);
  return definition;
}

export function drawMember({ random, fresh }, definition) {
  const member = { policy: definition.name, referenceId: fresh('m'), values: {}, from: {} };
  for (const [name, parameter] of Object.entries(definition.parameters)) {
    if (random.chance(0.45)) member.from[name] = random.chance(0.5) ? name : fresh(name);
    else if (random.chance(0.4)) member.values[name] = drawValue(random, parameter);
  }
  return member;
}

export function addSet(draw) {
  const { project, random, fresh } = draw;
  const members = random.some(allDefinitions(project), 1, 3).map((definition) => drawMember(draw, definition));
  const set = { name: fresh('s'), home: random.chance(0.3) ? 'corp' : ROOT, defaults: {}, members };
  if (random.chance(0.2)) set.terse = true;
  for (const [name, parameter] of Object.entries(parametersOf(project, set))) {
    if (random.chance(0.6)) set.defaults[name] = drawValue(random, parameter);
  }
  project.sets.push(set);
  return set;
}

export function drawOverride({ project, random }, target) {
  const definition = random.pick(definitionsIn(project, target));
  const [, parameter] = effectParameterOf(definition.parameters);
  if (!parameter) return [];
  const regions = random.chance(0.3) && { regions: [random.pick(REGIONS)] };
  return [{ policy: definition.name, effect: drawValue(random, parameter), ...regions }];
}

function drawTarget({ project, random }) {
  const own = random.chance(0.55) ? project.sets : project.definitions;
  return random.pick(own.length > 0 && random.chance(0.85) ? own : allPolicies(project)).name;
}

export function addAssignment(draw, target = drawTarget(draw)) {
  const { project, random, fresh } = draw;
  const scopes = random.chance(0.1) ? ['corp', 'online'] : [random.pick(ASSIGNABLE)];
  const parameters = Object.entries(parametersOf(project, policyNamed(project, target)));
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
    ...(random.chance(0.06) && { regions: [random.pick(REGIONS)] }),
    ...(random.chance(0.12) && { messageFor: random.pick(definitionsIn(project, target)).name }),
  };
  project.assignments.push(assignment);
  return assignment;
}

export function addExemption({ project, random, fresh }, assignment = random.pick(project.assignments)) {
  if (!assignment) return undefined;
  const members = definitionsIn(project, assignment.target).map(({ name }) => name);
  const exemption = {
    name: fresh('e'),
    scope: random.pick(assignment.scopes.flatMap(atOrBeneath)),
    assignment: assignment.name,
    category: random.pick(['Waiver', 'Mitigated']),
    ...(random.chance(0.5) && { members: random.some(members, 1, 2) }),
    ...(random.chance(0.3) && { expiresOn: random.pick(Object.values(EXPIRIES)) }),
  };
  project.exemptions.push(exemption);
  return exemption;
}

export function drawProject(random, fresh) {
  const draw = { project: emptyProject(), random, fresh };
  const counts = [
    [addDefinition, 2, 4],
    [addSet, 1, 3],
    [addAssignment, 2, 4],
    [addExemption, 1, 4],
  ];
  for (const [add, low, high] of counts) {
    for (let left = random.between(low, high); left > 0; left--) add(draw);
    repair(draw.project);
  }
  return draw.project;
}
