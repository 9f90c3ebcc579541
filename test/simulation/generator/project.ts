// The generator's own small model of a project. Names are unique within a case, so they serve as references.
//
//   definition  { name, home, marker, roles, mode, effect (when fixed), parameters: { NAME: { sort, default, narrow } } }
//   set         { name, home, terse, defaults, members: [{ policy, referenceId, values, from, pin, second }] }
//   assignment  { name, scopes, target, values, overrides, notScopes, selectors, pin, versionOverrides, identity, … }
//   exemption   { name, scope, assignment and members (or else policy), category, expiresOn, selectors }
//   enrollment  { name, scope, assignment, members, selectors }, of an assignment that has `enroll`
//
// A member's `values` are literals, and `from` names the set parameter that feeds each of the rest. A member is referred
// to by its key: its policy's name, with `#2` added for the `second` listing of a policy.
// `selectors` are entries of `{ regions, types }`, each of which is `{ in }`, `{ notIn }` or absent.
import { covers, WORKSPACES } from './tenant.js';

const ATTACHMENT_KINDS = ['exemptions', 'enrollments'];
export const KINDS = ['definitions', 'sets', 'assignments', ...ATTACHMENT_KINDS];

/** What a parameter can be. A `narrow` one leaves out the last value. */
export const SORTS = {
  guard: { type: 'String', values: ['Audit', 'Deny', 'Disabled'], listed: true },
  deploy: { type: 'String', values: ['DeployIfNotExists', 'AuditIfNotExists', 'Disabled'], listed: true },
  modify: { type: 'String', values: ['Modify', 'Deny', 'Audit'], listed: true },
  text: { type: 'String', values: ['gold', 'silver', 'bronze'], listed: true },
  list: { type: 'Array', values: [['red'], ['red', 'blue']] },
  workspace: { type: 'String', values: WORKSPACES },
};

export const isEffect = ({ sort }) => ['guard', 'deploy', 'modify'].includes(sort);
export const valuesFor = ({ sort, narrow }) => (narrow ? SORTS[sort].values.slice(0, -1) : SORTS[sort].values);
export const fits = (value, parameter) =>
  valuesFor(parameter).some((one) => JSON.stringify(one) === JSON.stringify(value));

const builtIn = (number) => `b0000000-0000-4000-8000-00000000000${number}`;

const guardParameters = (effect) => ({ effect: { sort: 'guard', default: effect } });
const deployParameters = (effect) => ({
  effect: { sort: 'deploy', default: effect },
  workspace: { sort: 'workspace' },
});
const builtInMembers = (pin) => [
  { policy: builtIn(1), referenceId: 'guard', values: {}, from: { effect: 'guardEffect' }, pin },
  { policy: builtIn(2), referenceId: 'deploy', values: {}, from: { workspace: 'workspace' }, pin },
];

/** `versions` go from the oldest, each with the pin that selects it and what it has in place of the newest's. */
export const BUILT_INS = {
  definitions: [
    {
      name: builtIn(1),
      marker: 'built-in-guard',
      roles: [],
      parameters: guardParameters('Audit'),
      versions: [
        { version: '1.0.0', pin: '1.0.*', parameters: guardParameters('Deny') },
        { version: '1.1.0', pin: '1.*.*' },
      ],
    },
    {
      name: builtIn(2),
      marker: 'built-in-deploy',
      roles: ['Monitoring Contributor'],
      parameters: deployParameters('DeployIfNotExists'),
      versions: [
        { version: '1.0.0', pin: '1.0.*', roles: ['Contributor'], parameters: deployParameters('AuditIfNotExists') },
        { version: '1.1.0', pin: '1.*.*' },
      ],
    },
    {
      name: builtIn(4),
      marker: 'built-in-majors',
      roles: ['Contributor'],
      effect: 'DeployIfNotExists',
      parameters: {},
      // Without a pin it would stay on the major version that it has in the tenant, which the files do not tell.
      isAlwaysPinned: true,
      versions: [
        { version: '1.0.0', pin: '1.*.*', effect: 'Deny', roles: [] },
        { version: '2.0.0', pin: '2.0.*', effect: 'Modify', roles: ['Tag Contributor'], mode: 'All' },
        { version: '2.1.0', pin: '2.*.*' },
      ],
    },
  ],
  sets: [
    {
      name: builtIn(3),
      defaults: { guardEffect: 'Deny' },
      members: builtInMembers('1.*.*'),
      versions: [
        { version: '1.0.0', pin: '1.0.*', defaults: { guardEffect: 'Audit' }, members: builtInMembers('1.0.*') },
        { version: '1.1.0', pin: '1.*.*' },
      ],
    },
  ],
};

export const pinsOf = ({ versions = [] }) => versions.map(({ pin }) => pin);
export const newerPins = (policy, pin) => (pin ? pinsOf(policy).slice(pinsOf(policy).indexOf(pin) + 1) : []);
const atPin = (policy, pin) => ({ ...policy, ...policy.versions?.find((version) => version.pin === pin) });

export const keyOf = ({ policy, second }) => (second ? `${policy}#2` : policy);
export const policyOfKey = (key) => key.split('#')[0];

export const emptyProject = () => Object.fromEntries(KINDS.map((kind) => [kind, []]));
export const allAttachments = (project) => ATTACHMENT_KINDS.flatMap((kind) => project[kind]);
export const attachmentsOf = (project, { name }) =>
  allAttachments(project).filter(({ assignment }) => assignment === name);
export const allDefinitions = (project) => [...project.definitions, ...BUILT_INS.definitions];
export const allPolicies = (project) => [...allDefinitions(project), ...project.sets, ...BUILT_INS.sets];
export const policyNamed = (project, name) => allPolicies(project).find((policy) => policy.name === name);
export const assignmentNamed = (project, name) => project.assignments.find((one) => one.name === name);

export const modeOf = ({ off, enroll }) => (off ? 'DoNotEnforce' : enroll ? 'Enroll' : 'Default');

/** Adds an exemption or enrollment like another. */
export function addCopy(project, original, changes) {
  const kind = ATTACHMENT_KINDS.find((one) => project[one].includes(original));
  project[kind].push({ ...structuredClone(original), ...changes });
}

/** The definitions that a definition or set applies. */
export function definitionsIn(project, name) {
  const policy = policyNamed(project, name);
  return policy.members?.map((member) => policyNamed(project, member.policy)) ?? [policy];
}

/** A definition that is assigned by itself counts as its own only member. */
export const memberKeysIn = (project, name) => policyNamed(project, name).members?.map(keyOf) ?? [name];

export function assignmentsApplying(project, policy, scope) {
  const applies = ({ target }) => target === policy || memberKeysIn(project, target).map(policyOfKey).includes(policy);
  return project.assignments.filter((one) => applies(one) && one.scopes.some((upper) => covers(upper, scope)));
}

/** A set's parameters follow from the members that they feed. */
export function parametersOf(project, policy) {
  if (!policy.members) return policy.parameters;
  const parameters = {};
  for (const member of policy.members) {
    for (const [own, name] of Object.entries(member.from)) {
      const { sort, narrow } = policyNamed(project, member.policy).parameters[own];
      parameters[name] = { sort, narrow: narrow || parameters[name]?.narrow, default: policy.defaults[name] };
    }
  }
  return parameters;
}

export function effectParameterOf(parameters) {
  return Object.entries(parameters).find(([, parameter]) => isEffect(parameter)) ?? [];
}

function needsIdentity(project, { target, pin, versionOverrides = [] }) {
  const hasRoles = ({ members, roles }) =>
    members?.some((member) => hasRoles(atPin(policyNamed(project, member.policy), member.pin))) ?? roles.length > 0;
  const pins = [pin, ...versionOverrides.map((override) => override.pin)];
  return pins.some((one) => hasRoles(atPin(policyNamed(project, target), one)));
}

/** `system`, the name of a user-assigned identity, or undefined. */
export function identityOf(project, assignment) {
  return assignment.identity ?? (needsIdentity(project, assignment) ? 'system' : undefined);
}
