// The body that the service stores for each type: what was sent, with its defaults and the members that it owns.

import { createHash } from 'node:crypto';
import { idKey, normalLocation, roleDefinitionId, roleGuid, subscriptionOf } from '../model/ids.js';
import { type JsonObject, sameText, stableJson } from '../model/json.js';
import type { Address } from './address.js';
import {
  type Assignment,
  type Body,
  type Declarations,
  type Enrollment,
  type Exemption,
  type Grant,
  type Identity,
  type Member,
  type Policy,
  type Remediation,
  type Role,
  type SentBody,
  TYPES,
} from './bodies.js';
import { PARAMETER_TYPES } from './shapes.js';
import { type Backend, CALLER_ID, derivedGuid } from './state/backend.js';
import { indexKey } from './state/store.js';
import { defaultPin, FIRST_VERSION, versionList, versionOf } from './versions.js';

/** One write: what was sent where and when, and what was there before. */
export interface WriteRequest<T extends Body = Body> {
  readonly backend: Backend;
  readonly address: Address;
  readonly sent: SentBody<T['properties']>;
  readonly old: T | undefined;
  readonly time: string;
}

/** A role belongs to the tenant, whichever scope it is written at. */
export function storedId({ id, type }: Address): string {
  return type === TYPES.role ? roleDefinitionId(roleGuid(id)) : id;
}

/** An ID keeps the spelling that it is sent in (recorded). With `recasing`, it takes that of the object it names. */
function spelled(backend: Backend, id: string): string {
  return (backend.has('recasing') && backend.current.get(id)?.id) || id;
}

/** Assumed: a name keeps the spelling that it was created with. */
function idNameAndType(
  { backend, address, old }: WriteRequest,
  collection: string,
): Pick<Body, 'id' | 'name' | 'type'> {
  const type = `Microsoft.Authorization/${collection}`;
  const name = old?.name ?? address.name ?? '';
  const fixedSegment = collection.endsWith('Definitions') ? /\/managementGroups\//i : /\/resourceGroups\//i;
  const scope = recased(backend, spelled(backend, address.parent), fixedSegment);
  return { id: old?.id ?? `${scope}/providers/${type}/${name}`, type, name };
}

/** With `recasing`, a scope's fixed segments are in lower case (hashicorp/terraform-provider-azurerm#7810). */
function recased(backend: Backend, id: string, segment: RegExp): string {
  return backend.has('recasing') ? id.replace(segment, (text) => text.toLowerCase()) : id;
}

/** With `recasing`, types come back in their documented spelling, as they did until 2021. */
function recasedTypes(declarations: Declarations): Declarations {
  const spelt = (type?: string) => PARAMETER_TYPES.find((known) => sameText(known, type)) ?? type;
  return Object.fromEntries(
    Object.entries(declarations).map(([name, each]) => [name, { ...each, type: spelt(each.type) }]),
  );
}

/** Only an object from a tenant file brings its own. */
function systemDataOf({ old, sent, time }: WriteRequest): Readonly<Record<string, string>> {
  const created = { createdBy: CALLER_ID, createdByType: 'Application', createdAt: time };
  const modified = { lastModifiedBy: CALLER_ID, lastModifiedByType: 'Application', lastModifiedAt: time };
  return sent.systemData ?? { ...created, ...old?.systemData, ...modified };
}

/** The service owns these four keys, and the last two are null until the first update (recorded Az tests). */
function auditedMetadata({ old, sent, time }: WriteRequest<Policy | Assignment>): JsonObject {
  const { createdBy = CALLER_ID, createdOn = time } = old?.properties.metadata ?? {};
  const updated = old ? { updatedBy: CALLER_ID, updatedOn: time } : { updatedBy: null, updatedOn: null };
  return { ...sent.properties.metadata, createdBy, createdOn, ...updated };
}

/** Assumed to be a hash of the definition and values, as hashicorp/terraform-provider-azurerm#7810 suggests. */
export function referenceIdOf(member: Member): string {
  if (member.policyDefinitionReferenceId) return member.policyDefinitionReferenceId;
  const content = idKey(member.policyDefinitionId ?? '') + stableJson(member.parameters ?? {});
  return createHash('sha256').update(content).digest().readBigUInt64BE().toString();
}

function pinOf(backend: Backend, { policyDefinitionId = '', definitionVersion }: Member): string {
  return definitionVersion || defaultPin(backend.current.get<Policy>(policyDefinitionId));
}

function storedPolicy(write: WriteRequest<Policy>, collection: string, content: Policy['properties']): Policy {
  const { backend, address, sent } = write;
  const version = sent.properties.version || FIRST_VERSION;
  const older = backend.current.list<Policy>(indexKey.at(`${address.type}/versions`, address.id)).map(versionOf);
  const owned = {
    policyType: 'Custom',
    metadata: auditedMetadata(write),
    versions: versionList([version, ...older]),
  };
  const { parameters } = sent.properties;
  const types = parameters && backend.has('recasing') && { parameters: recasedTypes(parameters) };
  const properties = { ...sent.properties, ...types, ...content, ...owned, version };
  return { properties, ...idNameAndType(write, collection), systemData: systemDataOf(write) };
}

export function storedDefinition(write: WriteRequest<Policy>): Policy {
  return storedPolicy(write, 'policyDefinitions', { mode: write.sent.properties.mode ?? 'Indexed' });
}

export function storedSet(write: WriteRequest<Policy>): Policy {
  const policyDefinitions = (write.sent.properties.policyDefinitions ?? []).map((member) => ({
    ...member,
    policyDefinitionId: spelled(write.backend, member.policyDefinitionId ?? ''),
    definitionVersion: pinOf(write.backend, member),
    policyDefinitionReferenceId: referenceIdOf(member),
  }));
  return storedPolicy(write, 'policySetDefinitions', { policyDefinitions });
}

/** An identity that is left out is kept, and a system identity keeps its principal (recorded Az tests). */
function identityOf({ backend, address, sent: { identity }, old, time }: WriteRequest): Identity | undefined {
  if (identity === undefined) return old?.identity;
  if (identity.type === 'SystemAssigned') {
    const principalId = identity.principalId ?? old?.identity?.principalId ?? derivedGuid('system', address.id, time);
    return { principalId, tenantId: backend.tenantId, type: identity.type };
  }
  if (identity.type !== 'UserAssigned') return { type: 'None' };
  const entries = Object.entries(identity.userAssignedIdentities ?? {}).map(([id, given]) => {
    const { principalId, clientId } = backend.current.get(id)?.properties ?? given;
    return [recased(backend, id, /\/resourceGroups\//i), { principalId, clientId }];
  });
  return { type: identity.type, userAssignedIdentities: Object.fromEntries(entries) };
}

/** The reference is kept as sent, as is an exemption's: azurerm would replace the object on every run otherwise. */
export function storedAssignment(write: WriteRequest<Assignment>): Assignment {
  const { backend, address, sent, old, time } = write;
  const identity = identityOf(write);
  // A location is kept even where there is no identity (recorded).
  const location = old?.location ?? sent.location;
  const properties = {
    policyDefinitionId: '',
    enforcementMode: 'Default',
    instanceId: old?.properties.instanceId ?? derivedGuid('instance', address.id, time),
    ...(old?.properties.assignmentType && { assignmentType: old.properties.assignmentType }),
    ...sent.properties,
    definitionVersion: pinOf(backend, sent.properties),
    scope: spelled(backend, address.parent),
    metadata: auditedMetadata(write),
  };
  return {
    properties,
    ...idNameAndType(write, 'policyAssignments'),
    ...('sku' in sent && { sku: sent.sku }),
    ...(identity && { identity }),
    ...(location && { location: normalLocation(location) }),
    systemData: systemDataOf(write),
  };
}

/** A time without a zone is in UTC. */
export function parseTime(text: string): number {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return Number.NaN;
  return Date.parse(/T[\d:.]+$/i.test(text) ? `${text}Z` : text);
}

export function storedExemption(write: WriteRequest<Exemption>): Exemption {
  const expiry = parseTime(write.sent.properties.expiresOn ?? '');
  const properties = {
    policyAssignmentId: '',
    ...write.sent.properties,
    ...(!Number.isNaN(expiry) && { expiresOn: new Date(expiry).toISOString().replace('.000Z', 'Z') }),
  };
  return { properties, ...idNameAndType(write, 'policyExemptions'), systemData: systemDataOf(write) };
}

export function storedEnrollment(write: WriteRequest<Enrollment>): Enrollment {
  const { policyAssignmentId = '' } = write.sent.properties;
  const policyAssignmentInstanceId = write.backend.current.get<Assignment>(policyAssignmentId)?.properties.instanceId;
  const properties = { policyAssignmentId, policyAssignmentInstanceId, ...write.sent.properties };
  return { properties, ...idNameAndType(write, 'policyEnrollments'), systemData: systemDataOf(write) };
}

/** Under a subscription a role's ID carries that subscription (docs: role-based-access-control/troubleshooting). */
export function roleIdAt(scope: string, role: string): string {
  return (subscriptionOf(scope) ?? '') + roleDefinitionId(roleGuid(role));
}

function auditedProperties({ old, sent, time }: WriteRequest): JsonObject {
  const createdOn = old?.properties.createdOn ?? time;
  return { createdOn, updatedOn: time, createdBy: CALLER_ID, updatedBy: CALLER_ID, ...sent.properties };
}

export function storedGrant(write: WriteRequest<Grant>): Grant {
  const { backend, address, sent } = write;
  const properties = {
    principalType: 'ServicePrincipal',
    ...{ description: null, condition: null, conditionVersion: null, delegatedManagedIdentityResourceId: null },
    ...auditedProperties(write),
    principalId: sent.properties.principalId?.toLowerCase(),
    roleDefinitionId: roleIdAt(address.parent, sent.properties.roleDefinitionId ?? ''),
    scope: spelled(backend, address.parent),
  };
  return { properties, ...idNameAndType(write, 'roleAssignments') };
}

export function storedRole(write: WriteRequest<Role>): Role {
  const name = roleGuid(write.address.id);
  const none = { actions: [], notActions: [], dataActions: [], notDataActions: [] };
  const permissions = write.sent.properties.permissions?.map((permission) => ({ ...none, ...permission }));
  const properties = { type: 'CustomRole', ...auditedProperties(write), permissions };
  return { properties, id: roleDefinitionId(name), name, type: 'Microsoft.Authorization/roleDefinitions' };
}

/** IDs and the name come back in lower case (Azure/azure-policy#1234). */
export function storedRemediation(write: WriteRequest<Remediation>): Remediation {
  const { address, sent, time } = write;
  const properties = {
    resourceDiscoveryMode: 'ExistingNonCompliant',
    ...sent.properties,
    policyAssignmentId: idKey(sent.properties.policyAssignmentId ?? ''),
    policyDefinitionReferenceId: sent.properties.policyDefinitionReferenceId?.toLowerCase() || undefined,
    provisioningState: 'Accepted',
    createdOn: time,
    lastUpdatedOn: time,
    correlationId: derivedGuid('remediation', address.id, time),
    deploymentStatus: { totalDeployments: 0, successfulDeployments: 0, failedDeployments: 0 },
  };
  const [id, name] = [idKey(address.id), address.name?.toLowerCase() ?? ''];
  return { properties, id, name, type: 'Microsoft.PolicyInsights/remediations', systemData: systemDataOf(write) };
}

/** Any other resource is kept as sent, apart from the principal of its identity. */
export function storedResource({ backend, address, sent, old, time }: WriteRequest): Body {
  const isGroup = address.type === TYPES.resourceGroup;
  const principal = address.type === TYPES.userIdentity && {
    tenantId: backend.tenantId,
    principalId: old?.properties.principalId ?? derivedGuid('principal', address.id, time),
    clientId: old?.properties.clientId ?? derivedGuid('client', address.id, time),
  };
  const { location, identity, ...rest } = sent;
  const principalId = () => old?.identity?.principalId ?? derivedGuid('system', address.id, time);
  const system = /SystemAssigned/i.test(String(identity?.type)) && {
    principalId: principalId(),
    tenantId: backend.tenantId,
  };
  // Templates give a diagnostic setting a location, which it does not have.
  const hasLocation = location && address.type !== 'microsoft.insights/diagnosticsettings';
  return {
    ...rest,
    ...(identity && { identity: { ...system, ...identity } }),
    id: old?.id ?? address.id.replace(/^(\/subscriptions\/[^/]+)\/resourceGroups\//i, '$1/resourceGroups/'),
    name: old?.name ?? address.name ?? '',
    type: isGroup ? 'Microsoft.Resources/resourceGroups' : (old?.type ?? address.spelledType),
    ...(hasLocation && { location: normalLocation(location) }),
    properties: { ...(isGroup && { provisioningState: 'Succeeded' }), ...principal, ...sent.properties },
  };
}
