import type { Shape } from './shape.js';

type Members = Readonly<Record<string, Shape>>;

export const PARAMETER_TYPES = ['String', 'Array', 'Object', 'Boolean', 'Integer', 'Float', 'DateTime'];

const typed = (typeName: string, members: Members): Shape => ({ typeName, members });
const listOf = (shape: Shape): Shape => ({ listOf: shape });
const oneOf = (...choices: string[]): Shape => ({ oneOf: choices });
const ignored = (...names: string[]): Members => Object.fromEntries(names.map((name) => [name, 'ignored']));
const strings = (...names: string[]): Members => Object.fromEntries(names.map((name) => [name, 'string']));

const TEXTS = listOf('string');
const DESCRIBED: Members = { ...strings('displayName', 'description'), metadata: 'object' };
const VALUES: Shape = { mapOf: typed('PolicyParameter', { value: 'any' }) };
const RESOLVED_VERSIONS = ignored('latestDefinitionVersion', 'effectiveDefinitionVersion');

/** Assumed: the keys that a template gives a resource are ignored, like those that the service owns. */
function resource(typeName: string, properties: Members, more: Members = {}): Shape {
  const owned = ignored('id', 'name', 'type', 'systemData', 'etag', 'apiVersion', 'scope', 'dependsOn');
  return typed(typeName, { properties: typed(`${typeName}Properties`, properties), ...owned, ...more });
}

const DECLARATION = typed('PolicyParameterDefinition', {
  type: { oneOf: PARAMETER_TYPES, open: true },
  metadata: {
    typeName: 'PolicyParameterMetadata',
    open: true,
    members: { displayName: 'any', description: 'any', strongType: 'any', assignPermissions: 'any' },
  },
  allowedValues: listOf('any'),
  defaultValue: 'any',
  schema: 'object',
});

const POLICY: Members = {
  ...DESCRIBED,
  policyType: oneOf('Custom', 'BuiltIn', 'Static', 'NotSpecified'),
  parameters: { mapOf: DECLARATION },
  version: 'string',
  versions: TEXTS,
};

const SELECTORS = listOf(
  typed('Selector', {
    kind: oneOf(
      'resourceLocation',
      'resourceType',
      'resourceWithoutLocation',
      'policyDefinitionReferenceId',
      'resourceRolloutPercentage',
      'userPrincipalId',
      'groupPrincipalId',
    ),
    in: TEXTS,
    notIn: TEXTS,
    progress: 'number',
  }),
);
const RESOURCE_SELECTORS = listOf(typed('ResourceSelector', { name: 'string', selectors: SELECTORS }));

export const DEFINITION = resource('PolicyDefinition', {
  ...POLICY,
  mode: { oneOf: ['All', 'Indexed'], open: true },
  policyRule: 'object',
  externalEvaluationEnforcementSettings: 'object',
});

export const SET = resource('PolicySetDefinition', {
  ...POLICY,
  policyDefinitions: listOf(
    typed('PolicyDefinitionReference', {
      ...strings('policyDefinitionId', 'policyDefinitionReferenceId', 'definitionVersion'),
      ...RESOLVED_VERSIONS,
      parameters: VALUES,
      groupNames: TEXTS,
    }),
  ),
  policyDefinitionGroups: listOf(
    typed('PolicyDefinitionGroup', strings('name', 'displayName', 'category', 'description', 'additionalMetadataId')),
  ),
});

export const ASSIGNMENT = resource(
  'PolicyAssignment',
  {
    ...DESCRIBED,
    ...strings('policyDefinitionId', 'definitionVersion'),
    ...ignored('scope', 'instanceId'),
    ...RESOLVED_VERSIONS,
    parameters: VALUES,
    notScopes: TEXTS,
    enforcementMode: oneOf('Default', 'DoNotEnforce', 'Enroll'),
    assignmentType: oneOf('NotSpecified', 'System', 'SystemHidden', 'Custom'),
    nonComplianceMessages: listOf(typed('NonComplianceMessage', strings('message', 'policyDefinitionReferenceId'))),
    resourceSelectors: RESOURCE_SELECTORS,
    overrides: listOf(
      typed('Override', {
        kind: oneOf('policyEffect', 'definitionVersion', 'policyVersion'),
        value: 'string',
        selectors: SELECTORS,
      }),
    ),
    selfServeExemptionSettings: 'object',
  },
  {
    location: 'string',
    identity: typed('Identity', {
      type: oneOf('SystemAssigned', 'UserAssigned', 'None'),
      ...ignored('principalId', 'tenantId'),
      userAssignedIdentities: { mapOf: 'object' },
    }),
  },
);

export const EXEMPTION = resource('PolicyExemption', {
  ...DESCRIBED,
  ...strings('policyAssignmentId', 'expiresOn'),
  policyDefinitionReferenceIds: TEXTS,
  exemptionCategory: oneOf('Waiver', 'Mitigated'),
  assignmentScopeValidation: oneOf('Default', 'DoNotValidate'),
  resourceSelectors: RESOURCE_SELECTORS,
});

const AUDITED = ignored('createdOn', 'updatedOn', 'createdBy', 'updatedBy');

export const GRANT = resource('RoleAssignment', {
  ...strings('roleDefinitionId', 'principalId', 'description', 'condition', 'conditionVersion'),
  ...AUDITED,
  scope: 'ignored',
  delegatedManagedIdentityResourceId: 'string',
  principalType: oneOf('User', 'Group', 'ServicePrincipal', 'ForeignGroup', 'Device'),
});

export const ROLE = resource('RoleDefinition', {
  ...strings('roleName', 'description', 'type'),
  ...AUDITED,
  assignableScopes: TEXTS,
  permissions: listOf(
    typed('Permission', { actions: TEXTS, notActions: TEXTS, dataActions: TEXTS, notDataActions: TEXTS }),
  ),
});

export const RESOURCE: Shape = {
  typeName: 'ResourceDefinition',
  open: true,
  members: { properties: 'object', location: 'string', tags: 'object', identity: 'object' },
};

export const REMEDIATION = resource('Remediation', {
  ...strings('policyAssignmentId', 'policyDefinitionReferenceId'),
  ...ignored('provisioningState', 'createdOn', 'lastUpdatedOn', 'deploymentStatus', 'statusMessage', 'correlationId'),
  resourceDiscoveryMode: oneOf('ExistingNonCompliant', 'ReEvaluateCompliance'),
  filters: typed('RemediationFilters', { locations: TEXTS, resourceIds: TEXTS }),
  resourceCount: 'number',
  parallelDeployments: 'number',
  failureThreshold: typed('FailureThreshold', { percentage: 'number' }),
});
