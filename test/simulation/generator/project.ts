// The generator's own small model of a project. Names are unique within a case, so they serve as references.
//
//   definition  { name, home, marker, roles, effect (when fixed), parameters: { NAME: { sort, default, narrow } } }
//   set         { name, home, terse, defaults, members: [{ policy, referenceId, values, from }] }
//   assignment  { name, scopes, target, values, overrides, notScopes, identity, location, roles, previously, … }
//   exemption   { name, scope, assignment, members, category, expiresOn }
//
// A member's `values` are literals, and `from` names the set parameter that feeds each of the rest.
import { WORKSPACES } from './tenant.js';

export const KINDS = ['definitions', 'sets', 'assignments', 'exemptions'];

/** What a parameter can be. A `narrow` one leaves out the last value. */
export const SORTS = {
  guard: { type: 'String', values: ['Audit', 'Deny', 'Disabled'], listed: true },
  deploy: { type: 'String', values: ['DeployIfNotExists', 'AuditIfNotExists', 'Disabled'], listed: true },
  text: { type: 'String', values: ['gold', 'silver', 'bronze'], listed: true },
  list: { type: 'Array', values: [['red'], ['red', 'blue']] },
  workspace: { type: 'String', values: WORKSPACES },
};

export const isEffect = ({ sort }) => sort === 'guard' || sort === 'deploy';
export const valuesFor = ({ sort, narrow }) => (narrow ? SORTS[sort].values.slice(0, -1) : SORTS[sort].values);
export const fits = (value, parameter) =>
  valuesFor(parameter).some((one) => JSON.stringify(one) === JSON.stringify(value));

const builtIn = (number) => `b0000000-0000-4000-8000-00000000000${number}`;

export const BUILT_INS = {
  definitions: [
    {
      name: builtIn(1),
      marker: 'built-in-guard',
      roles: [],
      parameters: { effect: { sort: 'guard', default: 'Audit' } },
    },
    {
      name: builtIn(2),
      marker: 'built-in-deploy',
      roles: ['Monitoring Contributor'],
      parameters: { effect: { sort: 'deploy', default: 'DeployIfNotExists' }, workspace: { sort: 'workspace' } },
    },
  ],
  sets: [
    {
      name: builtIn(3),
      defaults: { guardEffect: 'Deny' },
      members: [
        { policy: builtIn(1), referenceId: 'guard', values: {}, from: { effect: 'guardEffect' } },
        { policy: builtIn(2), referenceId: 'deploy', values: {}, from: { workspace: 'workspace' } },
      ],
    },
  ],
};

export const emptyProject = () => ({ definitions: [], sets: [], assignments: [], exemptions: [] });
export const allDefinitions = (project) => [...project.definitions, ...BUILT_INS.definitions];
export const allPolicies = (project) => [...allDefinitions(project), ...project.sets, ...BUILT_INS.sets];
export const policyNamed = (project, name) => allPolicies(project).find((policy) => policy.name === name);
export const assignmentNamed = (project, name) => project.assignments.find((one) => one.name === name);

/** The definitions that a definition or set applies. */
export function definitionsIn(project, name) {
  const policy = policyNamed(project, name);
  return policy.members?.map((member) => policyNamed(project, member.policy)) ?? [policy];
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

export function needsIdentity(project, assignment) {
  return definitionsIn(project, assignment.target).some(({ roles }) => roles.length > 0);
}

/** `system`, the name of a user-assigned identity, or undefined. */
export function identityOf(project, assignment) {
  return assignment.identity ?? (needsIdentity(project, assignment) ? 'system' : undefined);
}
