// Between Azure's bodies and the model's objects.
import {
  type ObjectId,
  type PolicyKind,
  parseObjectId,
  roleDefinitionId,
  roleGuid,
  subscriptionOf,
} from '../model/ids.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers, sameText } from '../model/json.js';
import type { Grant, PolicyObject } from '../model/objects.js';
import { textAt, unusableAnswer } from './errors.js';

export type StoredObject = PolicyObject | Grant;

/** Puts one member into the model's spelling. Undefined drops it. */
type Shape = (value: Json) => Json | undefined;

const plain: Shape = (value) => value ?? undefined;

function oneOf(...spellings: readonly string[]): Shape {
  return (value) =>
    spellings.find((spelling) => typeof value === 'string' && sameText(spelling, value)) ?? plain(value);
}

function listOf(item: Shape): Shape {
  return (value) => (isJsonArray(value) ? value.map(item).filter((entry) => entry !== undefined) : undefined);
}

function mapOf(item: Shape): Shape {
  return (value) => (isJsonObject(value) ? mapMembers(value, (member) => item(member ?? null)) : undefined);
}

/** An object with these typed members. Others are kept as they are. */
function typed(plainKeys: string, shaped: Readonly<Record<string, Shape>> = {}): Shape {
  const members = [...plainKeys.split(' ').map((key) => [key, plain] as const), ...Object.entries(shaped)];
  const known = new Map(members.map((member) => [member[0].toLowerCase(), member]));
  const convert = (member: Json | undefined, key: string): Json | undefined => {
    const shape = known.get(key.toLowerCase())?.[1];
    return shape ? shape(member ?? null) : (member ?? null);
  };
  const spell = (key: string): string => known.get(key.toLowerCase())?.[0] ?? key;
  return (value) => (isJsonObject(value) ? mapMembers(value, convert, spell) : undefined);
}

const DESCRIBED = 'displayName description metadata';
const VERSIONED = `${DESCRIBED} version versions policyType`;
const declarations = mapOf(typed('type defaultValue allowedValues schema metadata'));
const values = mapOf(typed('', { value: (value) => value }));
const selectors = listOf(typed('kind in notIn'));
const resourceSelectors = listOf(typed('name', { selectors }));

const PROPERTIES: Readonly<Record<PolicyKind, Shape>> = {
  definition: typed(`${VERSIONED} mode policyRule`, { parameters: declarations }),
  set: typed(VERSIONED, {
    parameters: declarations,
    policyDefinitions: listOf(
      typed('policyDefinitionId policyDefinitionReferenceId definitionVersion groupNames', { parameters: values }),
    ),
    policyDefinitionGroups: listOf(typed('name displayName category description additionalMetadataId')),
  }),
  assignment: typed(`${DESCRIBED} policyDefinitionId definitionVersion notScopes assignmentType`, {
    parameters: values,
    enforcementMode: oneOf('Default', 'DoNotEnforce', 'Enroll'),
    overrides: listOf(typed('kind value', { selectors })),
    resourceSelectors,
    nonComplianceMessages: listOf(typed('message policyDefinitionReferenceId')),
  }),
  exemption: typed(`${DESCRIBED} policyAssignmentId policyDefinitionReferenceIds expiresOn`, {
    exemptionCategory: oneOf('Waiver', 'Mitigated'),
    assignmentScopeValidation: oneOf('Default', 'DoNotValidate'),
    resourceSelectors,
  }),
};

/** What later stages rely on. An object that lacks it still loads, so that it cannot hide the rest of its list. */
const REQUIRED: Readonly<Record<PolicyKind, JsonObject>> = {
  definition: { policyRule: {} },
  set: { policyDefinitions: [] },
  assignment: { policyDefinitionId: '' },
  exemption: { policyAssignmentId: '' },
};

const envelope = typed('properties location', {
  systemData: typed('createdAt lastModifiedAt lastModifiedBy lastModifiedByType'),
  identity: typed('principalId', {
    type: oneOf('SystemAssigned', 'UserAssigned', 'None'),
    userAssignedIdentities: mapOf((entry) => typed('principalId')(entry ?? {})),
  }),
});

/** `id` stands in for the body's own, which for a version of a policy is that of the version. */
export function objectFrom(body: Json | undefined, id = textAt(body, 'id')): StoredObject {
  const parsed = id === undefined ? undefined : parseObjectId(id);
  const { properties, systemData, identity, location } = (envelope(body ?? null) ?? {}) as JsonObject;
  if (id === undefined || parsed === undefined || !isJsonObject(properties)) {
    throw unusableAnswer(`Azure gave ${id ?? 'an object'} without a usable ID or properties.`);
  }
  const { kind } = parsed;
  if (kind === 'grant') return grantFrom(id, parsed, properties);
  return {
    kind,
    id,
    properties: { ...REQUIRED[kind], ...(PROPERTIES[kind](properties) as JsonObject) },
    ...(systemData && { systemData }),
    ...(kind === 'assignment' && identity && { identity }),
    ...(kind === 'assignment' && location && { location }),
  } as PolicyObject;
}

function grantFrom(id: string, { scope }: ObjectId, properties: JsonObject): Grant {
  const [description, condition, delegatedIdentity] = [
    'description',
    'condition',
    'delegatedManagedIdentityResourceId',
  ].map((key) => textAt(properties, key));
  return {
    kind: 'grant',
    id,
    scope,
    role: roleGuid(textAt(properties, 'roleDefinitionId') ?? ''),
    principalId: (textAt(properties, 'principalId') ?? '').toLowerCase(),
    ...(description && { description }),
    ...(condition && { condition }),
    ...(delegatedIdentity && { delegatedIdentity }),
  };
}

export function bodyOf(object: StoredObject): Json {
  if (object.kind === 'grant') {
    const { scope, role, principalId, description, condition, delegatedIdentity } = object;
    const roleId = (subscriptionOf(scope) ?? '') + roleDefinitionId(role);
    // Naming the type spares the directory lookup that fails while a new principal replicates.
    const principal = { principalId, principalType: 'ServicePrincipal' };
    const delegation = delegatedIdentity && { delegatedManagedIdentityResourceId: delegatedIdentity };
    const limit = condition && { condition, conditionVersion: '2.0' };
    return { properties: { roleDefinitionId: roleId, ...principal, description, ...limit, ...delegation } };
  }
  if (object.kind !== 'assignment') return { properties: object.properties };
  const { properties, location, identity } = object;
  const users = Object.keys(identity?.userAssignedIdentities ?? {});
  const userAssignedIdentities = users.length > 0 ? Object.fromEntries(users.map((id) => [id, {}])) : undefined;
  return { properties, location, identity: identity && { type: identity.type, userAssignedIdentities } };
}
