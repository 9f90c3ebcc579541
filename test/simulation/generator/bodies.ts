// What a project means in Azure's terms: the state that a tenant must end in, worked out without the engine.
import {
  assignmentNamed,
  BUILT_INS,
  effectParameterOf,
  identityOf,
  isEffect,
  keyOf,
  modeOf,
  parametersOf,
  policyNamed,
  SORTS,
  valuesFor,
} from './project.js';
import { covers, MATCHED_GROUP, objectId, roleId, scopeId, USER_IDENTITIES } from './tenant.js';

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

function detailsOf({ roles, effect, parameters }) {
  if (roles.length === 0) return undefined;
  if (effect !== 'Modify' && effectParameterOf(parameters)[1]?.sort !== 'modify') return deploymentDetails(roles);
  const operations = [{ operation: 'addOrReplace', field: 'tags.checked', value: 'yes' }];
  return { roleDefinitionIds: roles.map(roleId), operations };
}

export function definitionBody(definition) {
  const { name, marker, mode = 'Indexed', parameters, effect, description } = definition;
  const conditions = Object.entries(parameters)
    .filter(([, parameter]) => !isEffect(parameter))
    .map(([key, { sort }]) => ({ field: 'tags.level', [sort === 'list' ? 'notIn' : 'notEquals']: use(key) }));
  const policyRule = {
    if: { allOf: [{ field: `tags.${marker}`, exists: true }, ...conditions] },
    then: {
      effect: effect ?? use(effectParameterOf(parameters)[0]),
      details: detailsOf(definition),
    },
  };
  const properties = {
    displayName: name,
    description,
    mode,
    parameters: declarations(parameters),
    policyRule,
  };
  return { id: policyId(definition), name, properties };
}

/** A terse set gives no reference IDs, and its members go by their policies' names. */
export function referenceIdOf(set, key) {
  return set.terse ? key : set.members.find((member) => keyOf(member) === key).referenceId;
}

export const memberValues = ({ values, from }) => ({ ...values, ...mapValues(from, use) });

function setBody(project, set) {
  const policyDefinitions = set.members.map((member) => ({
    policyDefinitionId: policyId(policyNamed(project, member.policy)),
    policyDefinitionReferenceId: referenceIdOf(set, keyOf(member)),
    definitionVersion: member.pin,
    parameters: wrapped(memberValues(member)),
  }));
  const parameters = declarations(parametersOf(project, set));
  const properties = { displayName: set.name, description: set.description, parameters, policyDefinitions };
  return { id: policyId(set), name: set.name, properties, choosesReferenceIds: !set.terse };
}

function selectorsOf({ regions, types }) {
  const all = [regions && { kind: 'resourceLocation', ...regions }, types && { kind: 'resourceType', ...types }];
  return all.filter(Boolean);
}

export const resourceSelectors = (entries) =>
  entries?.map((entry, index) => ({ name: `ring${index}`, selectors: selectorsOf(entry) }));

/** The properties that an assignment has alike in the short form and in Azure's. */
export function assignmentSettings(project, assignment, scope) {
  const target = policyNamed(project, assignment.target);
  const member = (key) => target.members && referenceIdOf(target, key);
  const override = (kind, value, selectors) => ({
    kind,
    value,
    selectors: selectors.length > 0 ? selectors : undefined,
  });
  const byMember = (key) => (target.members ? [{ kind: 'policyDefinitionReferenceId', in: [member(key)] }] : []);
  const overrides = [
    ...assignment.overrides.map((one) =>
      override('policyEffect', one.effect, [...byMember(one.member), ...selectorsOf(one)]),
    ),
    ...(assignment.versionOverrides ?? []).map((one) => override('definitionVersion', one.pin, selectorsOf(one))),
  ];
  const { name, description, notScopes, selectors, pin, messageFor } = assignment;
  return {
    displayName: name,
    description,
    enforcementMode: modeOf(assignment),
    notScopes: notScopes.filter((excluded) => covers(scope, excluded)).map(scopeId),
    definitionVersion: pin,
    overrides,
    resourceSelectors: resourceSelectors(selectors),
    nonComplianceMessages: messageFor && [{ message: 'Ask first.', policyDefinitionReferenceId: member(messageFor) }],
  };
}

function assignmentBody(project, assignment, scope, newGroups) {
  const settings = assignmentSettings(project, assignment, scope);
  const matched = scopeId(MATCHED_GROUP);
  const patternMatches = settings.notScopes.includes(matched) ? [matched, ...newGroups] : undefined;
  const identity = identityOf(project, assignment);
  const userAssigned = { type: 'UserAssigned', userAssignedIdentities: { [USER_IDENTITIES[identity]]: {} } };
  return {
    id: objectId(scope, 'policyAssignments', assignment.name),
    name: assignment.name,
    identity: identity && (identity === 'system' ? { type: 'SystemAssigned' } : userAssigned),
    location: identity && (assignment.location ?? 'westeurope'),
    properties: {
      ...settings,
      notScopes: [...new Set([...settings.notScopes, ...(patternMatches ?? [])])],
      policyDefinitionId: policyId(policyNamed(project, assignment.target)),
      parameters: wrapped(assignment.values),
    },
    extraRoles: assignment.roles.map(roleId),
    previously: assignment.previously,
    patternMatches,
  };
}

const attachmentSettings = ({ name, description, category, expiresOn, selectors }) => ({
  displayName: name,
  description,
  exemptionCategory: category,
  expiresOn: expiresOn && `${expiresOn}T23:59:59Z`,
  resourceSelectors: resourceSelectors(selectors),
});

export function attachmentBody(project, attachment) {
  const { name, scope, members, category } = attachment;
  const assignment = assignmentNamed(project, attachment.assignment);
  const above = assignment.scopes.find((upper) => covers(upper, scope));
  const properties = {
    ...attachmentSettings(attachment),
    policyAssignmentId: objectId(above, 'policyAssignments', assignment.name),
    policyDefinitionReferenceIds: members?.map((key) => referenceIdOf(policyNamed(project, assignment.target), key)),
  };
  return {
    id: objectId(scope, category ? 'policyExemptions' : 'policyEnrollments', name),
    name,
    properties,
    attached: true,
  };
}

const policyExemption = (project, exemption) => ({
  id: objectId(exemption.scope, 'policyExemptions', exemption.name),
  policyId: policyId(policyNamed(project, exemption.policy)),
  properties: attachmentSettings(exemption),
});

const withoutUndefined = (value) => JSON.parse(JSON.stringify(value));

/**
 * In the shape of the emulator's snapshot, but for `policyExemptions`, which depend on other people's assignments.
 * `newGroups` are the IDs of the resource groups that have come to match the pattern in `notScopes`.
 */
export function wantedState(project, newGroups = []) {
  const { definitions, sets, assignments, exemptions, enrollments } = project;
  return withoutUndefined({
    definitions: definitions.map(definitionBody),
    sets: sets.map((set) => setBody(project, set)),
    assignments: assignments.flatMap((one) =>
      one.scopes.map((scope) => assignmentBody(project, one, scope, newGroups)),
    ),
    exemptions: exemptions.filter(({ policy }) => !policy).map((one) => attachmentBody(project, one)),
    enrollments: enrollments.map((one) => attachmentBody(project, one)),
    policyExemptions: exemptions.filter(({ policy }) => policy).map((one) => policyExemption(project, one)),
  });
}

/** Every version of every built-in. */
export const BUILT_IN_BODIES = withoutUndefined(
  [...BUILT_INS.definitions, ...BUILT_INS.sets].flatMap((policy) =>
    policy.versions.map(({ version, ...differences }) => {
      const model = { ...policy, ...differences };
      const { id, properties } = policy.members ? setBody(BUILT_INS, model) : definitionBody(model);
      return { id, properties: { ...properties, version } };
    }),
  ),
);
