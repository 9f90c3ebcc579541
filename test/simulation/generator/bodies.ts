// What a project means in Azure's terms: the state that a tenant must end in, worked out without the engine.
import {
  assignmentNamed,
  BUILT_INS,
  effectParameterOf,
  identityOf,
  isEffect,
  parametersOf,
  policyNamed,
  SORTS,
  valuesFor,
} from './project.js';
import { covers, objectId, roleId, scopeId, USER_IDENTITIES } from './tenant.js';

export const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
const wrapped = (values) => mapValues(values, (value) => ({ value }));
const use = (name) => `[parameters('${name}')]`;

export const policyId = (policy) =>
  objectId(policy.home, policy.members ? 'policySetDefinitions' : 'policyDefinitions', policy.name);

export function declarations(parameters) {
  return mapValues(parameters, (parameter) => ({
    type: SORTS[parameter.sort].type,
    defaultValue: parameter.default,
    allowedValues: SORTS[parameter.sort].listed && valuesFor(parameter),
    metadata: parameter.sort === 'workspace' ? { assignPermissions: true } : undefined,
  }));
}

function deploymentDetails(roles) {
  const schema = 'https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#';
  const template = { $schema: schema, contentVersion: '1.0.0.0', resources: [] };
  return {
    type: 'Microsoft.Insights/diagnosticSettings',
    roleDefinitionIds: roles.map(roleId),
    deployment: { properties: { mode: 'incremental', template } },
  };
}

export function definitionBody(definition) {
  const { name, marker, roles, parameters, effect, description } = definition;
  const conditions = Object.entries(parameters)
    .filter(([, parameter]) => !isEffect(parameter))
    .map(([key, { sort }]) => ({ field: 'tags.level', [sort === 'list' ? 'notIn' : 'notEquals']: use(key) }));
  const policyRule = {
    if: { allOf: [{ field: `tags.${marker}`, exists: true }, ...conditions] },
    then: {
      effect: effect ?? use(effectParameterOf(parameters)[0]),
      details: roles.length > 0 ? deploymentDetails(roles) : undefined,
    },
  };
  const properties = {
    displayName: name,
    description,
    mode: 'Indexed',
    parameters: declarations(parameters),
    policyRule,
  };
  return { id: policyId(definition), name, properties };
}

/** A terse set gives no reference IDs, and its members go by their policies' names. */
export function referenceIdOf(set, policy) {
  return set.terse ? policy : set.members.find((member) => member.policy === policy).referenceId;
}

export const memberValues = ({ values, from }) => ({ ...values, ...mapValues(from, use) });

function setBody(project, set) {
  const policyDefinitions = set.members.map((member) => ({
    policyDefinitionId: policyId(policyNamed(project, member.policy)),
    policyDefinitionReferenceId: referenceIdOf(set, member.policy),
    parameters: wrapped(memberValues(member)),
  }));
  const parameters = declarations(parametersOf(project, set));
  const properties = { displayName: set.name, description: set.description, parameters, policyDefinitions };
  return { id: policyId(set), name: set.name, properties, choosesReferenceIds: !set.terse };
}

/** The properties that an assignment has alike in the short form and in Azure's. */
export function assignmentSettings(project, assignment, scope) {
  const target = policyNamed(project, assignment.target);
  const member = (policy) => target.members && referenceIdOf(target, policy);
  const inRegions = (regions) => (regions ? [{ kind: 'resourceLocation', in: regions }] : []);
  const overrides = assignment.overrides.map(({ policy, effect, regions }) => {
    const byMember = target.members ? [{ kind: 'policyDefinitionReferenceId', in: [member(policy)] }] : [];
    const selectors = [...byMember, ...inRegions(regions)];
    return { kind: 'policyEffect', value: effect, selectors: selectors.length > 0 ? selectors : undefined };
  });
  const { name, description, off, notScopes, regions, messageFor } = assignment;
  return {
    displayName: name,
    description,
    enforcementMode: off ? 'DoNotEnforce' : 'Default',
    notScopes: notScopes.filter((excluded) => covers(scope, excluded)).map(scopeId),
    overrides,
    resourceSelectors: regions && [{ name: 'ring', selectors: inRegions(regions) }],
    nonComplianceMessages: messageFor && [{ message: 'Ask first.', policyDefinitionReferenceId: member(messageFor) }],
  };
}

function assignmentBody(project, assignment, scope) {
  const identity = identityOf(project, assignment);
  const userAssigned = { type: 'UserAssigned', userAssignedIdentities: { [USER_IDENTITIES[identity]]: {} } };
  return {
    id: objectId(scope, 'policyAssignments', assignment.name),
    name: assignment.name,
    identity: identity && (identity === 'system' ? { type: 'SystemAssigned' } : userAssigned),
    location: identity && (assignment.location ?? 'westeurope'),
    properties: {
      ...assignmentSettings(project, assignment, scope),
      policyDefinitionId: policyId(policyNamed(project, assignment.target)),
      parameters: wrapped(assignment.values),
    },
    extraRoles: assignment.roles.map(roleId),
    previously: assignment.previously,
  };
}

export function exemptionBody(project, { name, scope, members, category, expiresOn, description, ...exemption }) {
  const assignment = assignmentNamed(project, exemption.assignment);
  const above = assignment.scopes.find((upper) => covers(upper, scope));
  const properties = {
    displayName: name,
    description,
    policyAssignmentId: objectId(above, 'policyAssignments', assignment.name),
    policyDefinitionReferenceIds: members?.map((policy) =>
      referenceIdOf(policyNamed(project, assignment.target), policy),
    ),
    exemptionCategory: category,
    expiresOn: expiresOn && `${expiresOn}T23:59:59Z`,
  };
  return { id: objectId(scope, 'policyExemptions', name), name, properties, attached: true };
}

const withoutUndefined = (value) => JSON.parse(JSON.stringify(value));

/** In the shape of the emulator's snapshot. */
export function wantedState(project) {
  return withoutUndefined({
    definitions: project.definitions.map(definitionBody),
    sets: project.sets.map((set) => setBody(project, set)),
    assignments: project.assignments.flatMap((one) => one.scopes.map((scope) => assignmentBody(project, one, scope))),
    exemptions: project.exemptions.map((exemption) => exemptionBody(project, exemption)),
  });
}

export const BUILT_IN_BODIES = withoutUndefined(
  [...BUILT_INS.definitions.map(definitionBody), ...BUILT_INS.sets.map((set) => setBody(BUILT_INS, set))].map(
    ({ id, properties }) => ({ id, properties: { ...properties, version: '1.0.0' } }),
  ),
);
