// The types that the service reads each request into, and the reading.

import { isJsonArray, isJsonObject, type Json, type JsonObject, keyIgnoringCase, sameText } from '../model/json.js';
import { refuse } from './errors.js';

/** The type that the service reads a part of a request into. */
export type Shape =
  | 'any'
  | 'string'
  | 'number'
  | 'object'
  | 'ignored'
  | { readonly oneOf: readonly string[]; readonly open?: true }
  | { readonly listOf: Shape }
  | { readonly mapOf: Shape }
  | Typed;

interface Typed {
  readonly typeName: string;
  readonly members: Readonly<Record<string, Shape>>;
  readonly open?: true;
}

interface ShapeCursor {
  readonly path: string;
  /** Keeps unknown members and values, as a tenant file may hold what a newer service wrote. */
  readonly lenient: boolean;
  /** The members that such a service has shown, as `TYPE.member`. It takes them in a write too. */
  readonly newer: Set<string>;
}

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

const DECLARATION = typed('PolicyParameterDefinition', {
  type: 'string',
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
        kind: oneOf('policyEffect', 'definitionVersion'),
        value: 'string',
        selectors: SELECTORS,
      }),
    ),
    selfServeExemptionSettings: 'object',
  },
  {
    location: 'string',
    sku: 'object',
    identity: typed('Identity', {
      type: oneOf('SystemAssigned', 'UserAssigned', 'None'),
      ...ignored('principalId', 'tenantId'),
      userAssignedIdentities: { mapOf: 'object' },
    }),
  },
);

const ATTACHED: Members = {
  ...DESCRIBED,
  policyAssignmentId: 'string',
  policyDefinitionReferenceIds: TEXTS,
  assignmentScopeValidation: oneOf('Default', 'DoNotValidate'),
  resourceSelectors: RESOURCE_SELECTORS,
};

export const EXEMPTION = resource('PolicyExemption', {
  ...ATTACHED,
  expiresOn: 'string',
  exemptionCategory: oneOf('Waiver', 'Mitigated'),
  exemptionManagementMode: oneOf('Admin', 'UserSelfServe'),
});

export const ENROLLMENT = resource('PolicyEnrollment', { ...ATTACHED, ...ignored('policyAssignmentInstanceId') });

const AUDITED = ignored('createdOn', 'updatedOn', 'createdBy', 'updatedBy');

export const GRANT = resource('RoleAssignment', {
  ...strings('roleDefinitionId', 'principalId', 'description', 'condition', 'conditionVersion'),
  ...AUDITED,
  scope: 'ignored',
  delegatedManagedIdentityResourceId: 'string',
  canDelegate: 'any',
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

/** Reads a body as the service does: typed keys and fixed values take their canonical case, and nulls go. */
export function readShape<T>(
  value: Json | undefined,
  shape: Shape,
  { lenient = false, newer = new Set() }: Partial<ShapeCursor> = {},
): T {
  const cursor = { path: '', lenient, newer };
  const body = read(value ?? null, shape, cursor);
  if (isJsonObject(body) && body.properties === undefined) invalid("Required property 'properties' not found", cursor);
  return body as T;
}

function invalid(detail: string, { path }: ShapeCursor): never {
  const message = `The request content was invalid and could not be deserialized: '${detail}. Path '${path}'.'`;
  return refuse('InvalidRequestContent', message);
}

function within({ path, lenient, newer }: ShapeCursor, key: string | number): ShapeCursor {
  return { path: path === '' ? String(key) : `${path}.${key}`, lenient, newer };
}

function entriesOf(value: Json, cursor: ShapeCursor): [string, Json][] {
  if (!isJsonObject(value)) invalid('Expected an object', cursor);
  return Object.entries(value).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

function readTyped(value: Json, shape: Typed, cursor: ShapeCursor): JsonObject {
  const entries: [string, Json][] = [];
  for (const [key, item] of entriesOf(value, cursor)) {
    const name = keyIgnoringCase(shape.members, key);
    const member = name === undefined ? undefined : shape.members[name];
    if (name === undefined || member === undefined) {
      acceptUnknownMember(key, shape, cursor);
      entries.push([key, item]);
    } else if (member === 'ignored') {
      if (cursor.lenient) entries.push([name, item]);
    } else if (item !== null || member === 'any') {
      entries.push([name, read(item, member, within(cursor, name))]);
    }
  }
  return Object.fromEntries(entries);
}

function acceptUnknownMember(key: string, { typeName, open }: Typed, cursor: ShapeCursor): void {
  if (cursor.lenient) cursor.newer.add(`${typeName}.${key}`);
  if (open || cursor.newer.has(`${typeName}.${key}`)) return;
  // Azure/azure-powershell#9012
  invalid(`Could not find member '${key}' on object of type '${typeName}'`, within(cursor, key));
}

function readMap(value: Json, shape: Shape, cursor: ShapeCursor): JsonObject {
  const entries = entriesOf(value, cursor);
  // Assumed: names ignore case everywhere else, so two that differ only in case collide.
  if (new Set(entries.map(([key]) => key.toLowerCase())).size < entries.length) {
    invalid('An item with the same key has already been added', cursor);
  }
  return Object.fromEntries(entries.map(([key, item]) => [key, read(item, shape, within(cursor, key))]));
}

function read(value: Json, shape: Shape, cursor: ShapeCursor): Json {
  if (shape === 'any' || shape === 'ignored') return value;
  if (shape === 'object') return isJsonObject(value) ? value : invalid('Expected an object', cursor);
  if (typeof shape === 'string') return typeof value === shape ? value : invalid(`Expected a ${shape}`, cursor);
  if ('members' in shape) return readTyped(value, shape, cursor);
  if ('mapOf' in shape) return readMap(value, shape.mapOf, cursor);
  if ('listOf' in shape) {
    if (!isJsonArray(value)) invalid('Expected an array', cursor);
    return value.map((item, index) => read(item, shape.listOf, within(cursor, index)));
  }
  if (typeof value !== 'string') invalid('Expected a string', cursor);
  const choice = shape.oneOf.find((candidate) => sameText(candidate, value));
  if (choice === undefined && !shape.open && !cursor.lenient) {
    invalid(`Error converting value "${value}": expected one of ${shape.oneOf.join(', ')}`, cursor);
  }
  return choice ?? value;
}

/** Assumed: the keys that a template gives a resource are ignored, like those that the service owns. */
function resource(typeName: string, properties: Members, more: Members = {}): Shape {
  const owned = ignored('id', 'name', 'type', 'systemData', 'etag', 'apiVersion', 'scope', 'dependsOn');
  return typed(typeName, { properties: typed(`${typeName}Properties`, properties), ...owned, ...more });
}
