import {
  assignmentSettings,
  attachmentBody,
  declarations,
  definitionBody,
  memberValues,
  resourceSelectors,
} from './bodies.js';
import { identityOf, parametersOf, policyNamed } from './project.js';
import { GROUP_PATTERN, MATCHED_GROUP, OWNER, ROLES, ROOT, scopeId, USER_IDENTITIES } from './tenant.js';

/** A required parameter that is given no value becomes a set parameter of the same name. */
function impliedParameters(project, set, { policy, from }) {
  const fed = set.members.flatMap((member) => Object.values(member.from));
  const { parameters } = policyNamed(project, policy);
  const isRequired = (name) => parameters[name].default === undefined && set.defaults[name] === undefined;
  const isAlone = (name) => fed.indexOf(name) === fed.lastIndexOf(name);
  return Object.keys(from).filter((name) => from[name] === name && isRequired(name) && isAlone(name));
}

const asPattern = (id) => (id === scopeId(MATCHED_GROUP) ? GROUP_PATTERN : id);

function shortSet(project, set) {
  const { name, description, terse } = set;
  const parameters = declarations(parametersOf(project, set));
  const members = set.members.map((member) => {
    const values = memberValues(member);
    for (const own of terse ? impliedParameters(project, set, member) : []) {
      delete values[own];
      delete parameters[own];
    }
    const { policy, referenceId, pin } = member;
    return { policy, referenceId: terse ? undefined : referenceId, definitionVersion: pin, parameters: values };
  });
  return { name, displayName: name, description, parameters, members };
}

function shortAssignment(project, assignment, scope) {
  const { name, target, values, identity, location, roles, previously } = assignment;
  const settings = assignmentSettings(project, assignment, scope);
  return {
    name,
    [policyNamed(project, target).members ? 'set' : 'policy']: target,
    scopes: [scopeId(scope)],
    ...settings,
    notScopes: settings.notScopes.map(asPattern),
    parameters: values,
    identity: USER_IDENTITIES[identity] ?? identity,
    location: identityOf(project, assignment) && location,
    roles: roles.map((role) => ({ role: ROLES[role] })),
    previously: previously && [previously],
  };
}

function shortAttachment(project, attachment) {
  const { name, scope, assignment, policy, category, expiresOn, description, selectors } = attachment;
  return {
    name,
    displayName: name,
    description,
    scope: scopeId(scope),
    assignment,
    policy,
    members: assignment && attachmentBody(project, attachment).properties.policyDefinitionReferenceIds,
    category,
    expiresOn,
    resourceSelectors: resourceSelectors(selectors),
  };
}

/** A project's files by path. Every project has the same paths, so one overwrites another. */
export function filesOf(project) {
  const files = {
    'edict.yaml': [
      `owner: ${OWNER.owner}`,
      `environments: { ${OWNER.environment}: { root: ${ROOT}, location: westeurope } }`,
      'storeAt: { "*/corp.json": corp }',
    ].join('\n'),
    'assignments/all.json': project.assignments.flatMap((assignment) =>
      assignment.scopes.map((scope) => shortAssignment(project, assignment, scope)),
    ),
    'exemptions/all.json': project.exemptions.map((exemption) => shortAttachment(project, exemption)),
    'enrollments/all.json': project.enrollments.map((enrollment) => shortAttachment(project, enrollment)),
  };
  for (const home of [ROOT, 'corp']) {
    const stored = (policies) => policies.filter((policy) => policy.home === home);
    files[`definitions/${home}.json`] = stored(project.definitions)
      .map(definitionBody)
      .map(({ name, properties }) => ({ name, properties }));
    files[`sets/${home}.json`] = stored(project.sets).map((set) => shortSet(project, set));
  }
  return files;
}
