// Small policies for end-to-end tests.
import { group, subscription } from './workspace.js';

export const ROLES = {
  owner: '8e3af657-a8ff-443c-a75c-2fe8c4bcb635',
  contributor: 'b24988ac-6180-42a0-ab88-20f7382dd24c',
  reader: 'acdd72a7-3385-48ef-bd42-f606fba81ae7',
  accessAdministrator: '18d7d88d-d35e-4fb5-a5c3-7773c20a72d9',
  logAnalytics: '92aaf0da-9dab-42b6-94a3-d43ce8d16293',
};

export const ROOT = group('contoso');
export const appIn = (number) => `${subscription(number)}/resourceGroups/app`;
export const workspaceIn = (number) => `${appIn(number)}/providers/Microsoft.OperationalInsights/workspaces/logs`;

const idIn =
  (collection) =>
  (name, scope = ROOT) =>
    `${scope}/providers/Microsoft.Authorization/${collection}/${name}`;
export const definitionId = idIn('policyDefinitions');
export const setId = idIn('policySetDefinitions');
export const assignmentId = idIn('policyAssignments');
export const exemptionId = idIn('policyExemptions');
export const enrollmentId = idIn('policyEnrollments');
export const roleId = (guid) => `/providers/Microsoft.Authorization/roleDefinitions/${guid}`;

const usesOf = (parameters) =>
  Object.keys(parameters)
    .filter((name) => name !== 'effect')
    .map((name) => ({ value: `[string(parameters('${name}'))]`, notEquals: '' }));

/** A definition that uses each of its parameters. With an `effect` parameter, that is its effect. */
export function denying(name, parameters = {}, more = {}) {
  const effect = parameters.effect ? "[parameters('effect')]" : 'deny';
  const conditions = [{ field: 'name', like: `${name}*` }, ...usesOf(parameters)];
  return {
    name,
    properties: { mode: 'All', parameters, policyRule: { if: { allOf: conditions }, then: { effect } }, ...more },
  };
}

export const EFFECT = { type: 'String', defaultValue: 'Deny', allowedValues: ['Audit', 'Deny', 'Disabled'] };
export const TARGET = { type: 'String', metadata: { assignPermissions: true } };

/** A deployIfNotExists definition. */
export function deploying(name, parameters = {}, roles = [ROLES.logAnalytics]) {
  const { properties } = denying(name, parameters);
  const template = { contentVersion: '1.0.0.0', resources: [] };
  const details = {
    type: 'Microsoft.Insights/diagnosticSettings',
    roleDefinitionIds: roles.map(roleId),
    deployment: { properties: { mode: 'incremental', template } },
  };
  const effect = parameters.effect ? "[parameters('effect')]" : 'deployIfNotExists';
  return {
    name,
    properties: { ...properties, policyRule: { if: properties.policyRule.if, then: { effect, details } } },
  };
}

/** A project's files, one for each kind. Kinds that are left out are emptied, apart from enrollments. */
export function filesOf({ definitions = [], sets = [], assignments = [], exemptions = [], enrollments }) {
  return {
    'definitions/all.json': definitions,
    'sets/all.json': sets,
    'assignments/all.json': assignments,
    'exemptions/all.json': exemptions,
    ...(enrollments && { 'enrollments/all.json': enrollments }),
  };
}

/** A built-in definition for a tenant file or for `publishBuiltIn`. */
export function builtIn(guid, version, { properties }) {
  return {
    id: definitionId(guid, ''),
    name: guid,
    properties: {
      ...properties,
      displayName: `Built-in ${guid}`,
      policyType: 'BuiltIn',
      version,
      metadata: { version },
    },
  };
}

export const nameOf = (id) => id.split('/').at(-1);

/** Each change as `action kind name`. */
export function summary(plan) {
  return plan.changes.map(({ action, kind, name, roleName }) => `${action} ${kind} ${name ?? roleName}`);
}

/** Each grant as `role scope`, in lower case and in order. */
export function grantsIn({ emulator }) {
  const { grants } = emulator.snapshot();
  return grants.map(({ properties }) => held(nameOf(properties.roleDefinitionId), properties.scope)).sort();
}

export const held = (role, scope) => `${role} ${scope}`.toLowerCase();

export function countsIn({ emulator }) {
  return Object.fromEntries(Object.entries(emulator.snapshot()).map(([kind, all]) => [kind, all.length]));
}

export const NOTHING = { definitions: 0, sets: 0, assignments: 0, exemptions: 0, enrollments: 0, grants: 0 };

export const errorsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === 'error');
export const codesOf = (result) => errorsOf(result).map(({ code }) => code);
export const hazardsOf = ({ plan }) => plan.hazards.map(({ kind }) => kind);
