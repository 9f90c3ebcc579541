// Edits to definitions and sets. Each gives a sentence that describes it, or nothing if the project has no place for it.
import {
  addDefinition,
  addSecondListing,
  addSet,
  drawMember,
  drawParameter,
  drawValue,
  FIXED_EFFECTS,
  POLICY_ROLES,
} from './draw.js';
import {
  addCopy,
  allAttachments,
  allDefinitions,
  effectParameterOf,
  isEffect,
  keyOf,
  parametersOf,
  policyNamed,
  policyOfKey,
} from './project.js';
import { covers, ROOT } from './tenant.js';

const membersOf = (project, policy) =>
  project.sets.flatMap((set) => set.members.filter((one) => one.policy === policy));
const assignmentsOf = (project, target) => project.assignments.filter((one) => one.target === target);

function renameKey(record, from, to) {
  if (!(from in record)) return;
  record[to] = record[from];
  delete record[from];
}

/** Runs an edit on a random parameter, among those that pass the test, of a definition or set. */
function onParameter(kind, passes, edit) {
  return (draw) => {
    const { project, random } = draw;
    const all = project[kind].flatMap((policy) =>
      Object.entries(parametersOf(project, policy)).map(([name, parameter]) => ({ policy, name, parameter })),
    );
    const chosen = random.pick(all.filter(({ parameter }) => passes(parameter)));
    return chosen && `${chosen.policy.name}.${chosen.name} ${edit(chosen, draw) ?? ''}`;
  };
}

/** Runs an edit on a random object of a kind. The edit may decline by giving false. */
export function onOne(kind, edit) {
  return (draw) => {
    for (const object of draw.random.shuffled(draw.project[kind])) {
      const { name } = object;
      const detail = edit(object, draw);
      if (detail !== false) return `${name} ${detail ?? ''}`;
    }
    return undefined;
  };
}

export function removing(kind) {
  return onOne(kind, (object, { project }) => {
    project[kind] = project[kind].filter((other) => other !== object);
  });
}

function renameSetParameter(project, set, from, to) {
  for (const member of set.members) {
    for (const [own, name] of Object.entries(member.from)) if (name === from) member.from[own] = to;
  }
  renameKey(set.defaults, from, to);
  for (const { values } of assignmentsOf(project, set.name)) renameKey(values, from, to);
}

function renameParameter(project, definition, from, to) {
  renameKey(definition.parameters, from, to);
  for (const { values } of assignmentsOf(project, definition.name)) renameKey(values, from, to);
  for (const member of membersOf(project, definition.name)) {
    renameKey(member.values, from, to);
    renameKey(member.from, from, to);
  }
}

function renamePolicy(policy, { project, fresh }) {
  const from = policy.name;
  const to = fresh(from[0]);
  const swap = (key) => (policyOfKey(key) === from ? key.replace(from, to) : key);
  policy.name = to;
  for (const member of membersOf(project, from)) member.policy = to;
  for (const assignment of project.assignments) {
    assignment.target = swap(assignment.target);
    assignment.messageFor &&= swap(assignment.messageFor);
    for (const override of assignment.overrides) override.member = swap(override.member);
  }
  for (const attachment of allAttachments(project)) {
    attachment.members &&= attachment.members.map(swap);
    attachment.policy &&= swap(attachment.policy);
  }
  return `to ${to}`;
}

/** Gives the receiving set the member, and the scopes that were exempt from it or enrolled in it the same, most of the time. */
function handOver({ project, random, fresh }, member, from, to) {
  from.members = from.members.filter((other) => other !== member);
  to.members.push({ ...member, referenceId: random.chance(0.5) ? member.referenceId : fresh('m') });
  for (const name of Object.values(member.from)) if (name in from.defaults) to.defaults[name] ??= from.defaults[name];
  const givers = assignmentsOf(project, from.name).map(({ name }) => name);
  for (const attachment of allAttachments(project).filter(({ assignment }) => givers.includes(assignment))) {
    if (attachment.members?.includes(keyOf(member)) === false || random.chance(0.2)) continue;
    for (const { name, scopes } of assignmentsOf(project, to.name)) {
      if (!scopes.some((scope) => covers(scope, attachment.scope))) continue;
      addCopy(project, attachment, { name: fresh('e'), assignment: name, members: [keyOf(member)] });
    }
  }
}

/** A member of the set that the other set could take. */
function spareMember(random, set, other) {
  const clashes = (member) =>
    other.members.some(({ policy, referenceId }) => policy === member.policy || referenceId === member.referenceId);
  return random.pick(set.members.filter((member) => !clashes(member)));
}

function otherSet({ project, random }, set) {
  const others = project.sets.filter((other) => other !== set);
  return random.pick(others.filter(({ name }) => assignmentsOf(project, name).length > 0)) ?? random.pick(others);
}

function twoListings({ members }) {
  const listings = members.map(({ policy }) => members.filter((one) => one.policy === policy));
  return listings.find(({ length }) => length > 1) ?? [];
}

const any = () => true;
const isPlain = ({ sort }) => sort === 'text' || sort === 'list';
const anotherDefault = (random, parameter) =>
  [0, 1, 2, 3].map(() => drawValue(random, parameter)).find((value) => `${value}` !== `${parameter.default}`);

function rehome(policy) {
  policy.home = policy.home === ROOT ? 'corp' : ROOT;
  return `to ${policy.home}`;
}

export function reword(object, { fresh }) {
  object.description = fresh('wording ');
}

export const POLICY_CHANGES = {
  'definition added': (draw) => addDefinition(draw).name,
  'definition removed': removing('definitions'),
  'definition renamed': onOne('definitions', renamePolicy),
  'definition stored elsewhere': onOne('definitions', rehome),
  'definition reworded': onOne('definitions', reword),
  'definition rule edited': onOne('definitions', (definition, { fresh }) => {
    definition.marker = fresh('rule');
  }),
  'definition mode changed': onOne('definitions', (definition) => {
    definition.mode = definition.mode === 'All' ? undefined : 'All';
    return `to ${definition.mode ?? 'Indexed'}`;
  }),
  'definition roles changed': onOne('definitions', (definition, { random }) => {
    if (definition.roles.length === 0) return false;
    definition.roles = random.some(POLICY_ROLES, 1, 2);
    return `to ${definition.roles}`;
  }),
  'definition parameter dropped': onParameter('definitions', any, ({ policy, name, parameter }) => {
    if (isEffect(parameter)) policy.effect = FIXED_EFFECTS[parameter.sort];
    delete policy.parameters[name];
  }),
  'definition parameter renamed': onParameter('definitions', any, ({ policy, name }, { project, fresh }) => {
    renameParameter(project, policy, name, fresh('p'));
  }),
  'definition parameter retyped': onParameter('definitions', isPlain, ({ parameter }) => {
    parameter.sort = parameter.sort === 'text' ? 'list' : 'text';
    delete parameter.narrow;
  }),
  'definition parameter added without a default': onOne('definitions', (definition, { project, random, fresh }) => {
    const name = fresh('p');
    definition.parameters[name] = drawParameter(random, 'text', false);
    for (const member of membersOf(project, definition.name)) if (random.chance(0.5)) member.from[name] = name;
  }),
  'definition parameter added with a default': onOne('definitions', (definition, { project, random, fresh }) => {
    const name = fresh('p');
    definition.parameters[name] = drawParameter(random, 'text', true);
    for (const { values } of [...membersOf(project, definition.name), ...assignmentsOf(project, definition.name)]) {
      if (random.chance(0.5)) values[name] = 'silver';
    }
  }),
  'allowed values widened': onParameter(
    'definitions',
    ({ narrow }) => narrow,
    ({ policy, name, parameter }, { project }) => {
      delete parameter.narrow;
      for (const { values } of assignmentsOf(project, policy.name)) values[name] = 'bronze';
    },
  ),
  'allowed values narrowed': onParameter(
    'definitions',
    ({ sort, narrow }) => sort === 'text' && !narrow,
    ({ parameter }) => {
      parameter.narrow = true;
    },
  ),
  'definition default changed': onParameter('definitions', any, ({ parameter }, { random }) => {
    parameter.default = anotherDefault(random, parameter);
  }),
  'effect moved from a default into its users': onOne('definitions', (definition, { project, random }) => {
    const [name, parameter] = effectParameterOf(definition.parameters);
    if (parameter?.default === undefined) return false;
    for (const { values } of [...membersOf(project, definition.name), ...assignmentsOf(project, definition.name)]) {
      values[name] ??= parameter.default;
    }
    parameter.default = random.chance(0.3) ? 'Disabled' : anotherDefault(random, parameter);
    return `whose default is now ${parameter.default}`;
  }),
  'effect moved from an assignment into the default': onOne('assignments', (assignment, { project }) => {
    const policy = policyNamed(project, assignment.target);
    const [name, parameter] = effectParameterOf(parametersOf(project, policy));
    if (!policy.home || !(name in assignment.values) || parameter.default === assignment.values[name]) return false;
    if (policy.members) policy.defaults[name] = assignment.values[name];
    else parameter.default = assignment.values[name];
    delete assignment.values[name];
    return `of ${policy.name}`;
  }),
  'effect moved from a set default into its assignments': onParameter(
    'sets',
    (parameter) => isEffect(parameter) && parameter.default !== undefined,
    ({ policy, name, parameter }, { project, random }) => {
      for (const { values } of assignmentsOf(project, policy.name)) values[name] ??= parameter.default;
      policy.defaults[name] = anotherDefault(random, parameter);
    },
  ),
  'parameter renamed through its sets': onParameter('definitions', any, ({ policy, name }, { project, fresh }) => {
    const to = fresh('p');
    for (const set of project.sets) {
      const feeder = set.members.find((member) => member.policy === policy.name)?.from[name];
      if (feeder) renameSetParameter(project, set, feeder, to);
    }
    renameParameter(project, policy, name, to);
  }),
  'set added': (draw) => addSet(draw).name,
  'set removed': removing('sets'),
  'set renamed': onOne('sets', renamePolicy),
  'set stored elsewhere': onOne('sets', rehome),
  'set reworded': onOne('sets', reword),
  'set parameter renamed': onParameter('sets', any, ({ policy, name }, { project, fresh }) => {
    renameSetParameter(project, policy, name, fresh('p'));
  }),
  'set parameter dropped': onParameter('sets', any, ({ policy, name }) => {
    for (const { from } of policy.members)
      for (const own of Object.keys(from)) if (from[own] === name) delete from[own];
  }),
  'set parameter added': onOne('sets', (set, { project, random, fresh }) => {
    const member = random.pick(set.members);
    const { parameters } = policyNamed(project, member.policy);
    const own = random.pick(Object.keys(parameters).filter((name) => !(name in member.from)));
    if (!own) return false;
    member.from[own] = fresh('p');
    if (random.chance(0.5)) set.defaults[member.from[own]] = drawValue(random, parameters[own]);
    return `for ${member.policy}.${own}`;
  }),
  'set default changed': onParameter('sets', any, ({ policy, name, parameter }, { random }) => {
    policy.defaults[name] = anotherDefault(random, parameter);
  }),
  'member added': onOne('sets', (set, draw) => {
    const isNew = ({ name }) => !set.members.some(({ policy }) => policy === name);
    const definition = draw.random.pick(allDefinitions(draw.project).filter(isNew));
    if (!definition) return false;
    set.members.splice(draw.random.between(0, set.members.length), 0, drawMember(draw, definition));
    return `gains ${definition.name}`;
  }),
  'policy listed a second time': onOne('sets', (set, draw) => addSecondListing(draw, set)?.policy ?? false),
  'two listings trade reference IDs': onOne('sets', (set) => {
    const [first, second] = twoListings(set);
    if (!first) return false;
    [first.referenceId, second.referenceId] = [second.referenceId, first.referenceId];
    return `of ${first.policy}`;
  }),
  'one of two listings removed': onOne('sets', (set, { random }) => {
    const member = random.pick(twoListings(set));
    if (!member) return false;
    set.members = set.members.filter((other) => other !== member);
    return `loses ${member.referenceId}`;
  }),
  'member removed': onOne('sets', (set, { random }) => {
    return (
      set.members.length > 1 && `loses ${set.members.splice(random.between(0, set.members.length - 1), 1)[0].policy}`
    );
  }),
  'member given a new reference ID': onOne('sets', (set, { random, fresh }) => {
    return !set.terse && `has ${Object.assign(random.pick(set.members), { referenceId: fresh('m') }).referenceId}`;
  }),
  'members reordered': onOne('sets', (set) => set.members.length > 1 && void set.members.reverse()),
  'member moved between sets': onOne('sets', (set, draw) => {
    const other = otherSet(draw, set);
    const member = other && spareMember(draw.random, set, other);
    if (!member) return false;
    handOver(draw, member, set, other);
    return `gives ${member.policy} to ${other.name}`;
  }),
  'members swapped between sets': onOne('sets', (set, draw) => {
    const other = otherSet(draw, set);
    const given = other && spareMember(draw.random, set, other);
    const taken = other && spareMember(draw.random, other, set);
    if (!given || !taken) return false;
    handOver(draw, given, set, other);
    handOver(draw, taken, other, set);
    return `gives ${given.policy} to ${other.name} for ${taken.policy}`;
  }),
};
