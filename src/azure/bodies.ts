// Between Azure's bodies and the model's objects.

import { type ObjectId, parseObjectId, roleDefinitionId, roleGuid, subscriptionOf } from '../model/ids.js';
import { isJsonObject, type Json, type JsonObject } from '../model/json.js';
import type { Grant } from '../model/kinds/grant.js';
import { isAssignment, isGrant, type PolicyObject, readProperties, withoutReadOnly } from '../model/kinds/index.js';
import { mapOf, oneOf, typed } from '../model/kinds/kind.js';
import { textAt, unusableAnswer } from './errors.js';

export type StoredObject = PolicyObject | Grant;

const envelope = typed(['properties', 'location'], {
  systemData: typed(['createdAt', 'lastModifiedAt', 'lastModifiedBy', 'lastModifiedByType']),
  identity: typed(['principalId'], {
    type: oneOf('SystemAssigned', 'UserAssigned', 'None'),
    userAssignedIdentities: mapOf((entry) => typed(['principalId'])(entry ?? {})),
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
    properties: readProperties(kind, properties),
    ...(systemData && { systemData }),
    ...(kind === 'assignment' && identity && { identity }),
    ...(kind === 'assignment' && location && { location }),
  } as PolicyObject;
}

function grantFrom(id: string, { scope }: ObjectId, properties: JsonObject): Grant {
  const [createdOn, description, condition, delegatedIdentity] = [
    'createdOn',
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
    ...(createdOn && { createdOn }),
    ...(description && { description }),
    ...(condition && { condition }),
    ...(delegatedIdentity && { delegatedIdentity }),
  };
}

export function bodyOf(object: StoredObject): Json {
  if (isGrant(object)) {
    const { scope, role, principalId, description, condition, delegatedIdentity } = object;
    const roleId = (subscriptionOf(scope) ?? '') + roleDefinitionId(role);
    // Naming the type spares the directory lookup that fails while a new principal replicates.
    const principal = { principalId, principalType: 'ServicePrincipal' };
    const delegation = delegatedIdentity && { delegatedManagedIdentityResourceId: delegatedIdentity };
    const limit = condition && { condition, conditionVersion: '2.0' };
    return { properties: { roleDefinitionId: roleId, ...principal, description, ...limit, ...delegation } };
  }
  const { properties } = withoutReadOnly(object);
  if (!isAssignment(object)) return { properties };
  const { location, identity } = object;
  const users = Object.keys(identity?.userAssignedIdentities ?? {});
  const userAssignedIdentities = users.length > 0 ? Object.fromEntries(users.map((id) => [id, {}])) : undefined;
  return { properties, location, identity: identity && { type: identity.type, userAssignedIdentities } };
}
