import { createHash } from 'node:crypto';
import { idKey, roleDefinitionId, roleGuid, subscriptionOf } from '../../model/ids.js';
import { type JsonObject, stableJson } from '../../model/json.js';
import { type Address, locationKey } from '../address.js';
import type {
  Assignment,
  Body,
  Draft,
  Exemption,
  Grant,
  Identity,
  Member,
  Policy,
  Remediation,
  Role,
} from '../bodies.js';
import { TYPES } from '../bodies.js';
import { shelf } from '../state/store.js';
import { CALLER_ID, derivedGuid, type World } from '../state/world.js';
import { defaultPin, FIRST_VERSION, versionList, versionOf } from '../versions.js';

/** One write: what was sent where and when, and what was there before. */
export interface Writing<T extends Body = Body> {
  readonly world: World;
  readonly address: Address;
  readonly draft: Draft<T['properties']>;
  readonly old: T | undefined;
  readonly time: string;
}

/** A role belongs to the tenant, whichever scope it is written at. */
export function storedId({ id, type }: Address): string {
  return type === TYPES.role ? roleDefinitionId(roleGuid(id)) : id;
}

/** An ID as the service spells it, if it knows the object. */
function spelled(world: World, id: string): string {
  return world.current.get(id)?.id ?? id;
}

/**
 * Answers have spelled the fixed segments of a scope in lower case (hashicorp/terraform-provider-azurerm#7810).
 * Assumed: a name keeps the spelling that it was created with.
 */
function heading({ world, address, old }: Writing, collection: string): Pick<Body, 'id' | 'name' | 'type'> {
  const type = `Microsoft.Authorization/${collection}`;
  const name = old?.name ?? address.name ?? '';
  const fixedSegment = collection.endsWith('Definitions') ? /\/managementGroups\//i : /\/resourceGroups\//i;
  const scope = spelled(world, address.parent).replace(fixedSegment, (segment) => segment.toLowerCase());
  return { id: old?.id ?? `${scope}/providers/${type}/${name}`, type, name };
}

function systemDataOf({ old, draft, time }: Writing): Readonly<Record<string, string>> {
  const created = { createdBy: CALLER_ID, createdByType: 'Application', createdAt: time };
  const modified = { lastModifiedBy: CALLER_ID, lastModifiedByType: 'Application', lastModifiedAt: time };
  return { ...created, ...old?.systemData, ...modified, ...draft.systemData };
}

/** The service owns these four keys, and the last two are null until the first update (recorded Az tests). */
function auditedMetadata({ old, draft, time }: Writing<Policy | Assignment>): JsonObject {
  const { createdBy = CALLER_ID, createdOn = time } = old?.properties.metadata ?? {};
  const updated = old ? { updatedBy: CALLER_ID, updatedOn: time } : { updatedBy: null, updatedOn: null };
  return { ...draft.properties.metadata, createdBy, createdOn, ...updated };
}

/** Assumed to be a hash of the definition and values, as hashicorp/terraform-provider-azurerm#7810 suggests. */
export function referenceIdOf(member: Member): string {
  if (member.policyDefinitionReferenceId) return member.policyDefinitionReferenceId;
  const content = idKey(member.policyDefinitionId ?? '') + stableJson(member.parameters ?? {});
  return createHash('sha256').update(content).digest().readBigUInt64BE().toString();
}

function pinOf(world: World, { policyDefinitionId = '', definitionVersion }: Member): string {
  return definitionVersion || defaultPin(world.current.get<Policy>(policyDefinitionId));
}

function storedPolicy(writing: Writing<Policy>, collection: string, content: Policy['properties']): Policy {
  const { world, address, draft } = writing;
  const version = draft.properties.version || FIRST_VERSION;
  const older = world.current.list<Policy>(shelf.at(`${address.type}/versions`, address.id)).map(versionOf);
  const owned = {
    policyType: 'Custom',
    metadata: auditedMetadata(writing),
    versions: versionList([version, ...older]),
  };
  const properties = { ...draft.properties, ...content, ...owned, version };
  return { properties, ...heading(writing, collection), systemData: systemDataOf(writing) };
}

export function storedDefinition(writing: Writing<Policy>): Policy {
  return storedPolicy(writing, 'policyDefinitions', { mode: writing.draft.properties.mode ?? 'Indexed' });
}

export function storedSet(writing: Writing<Policy>): Policy {
  const policyDefinitions = (writing.draft.properties.policyDefinitions ?? []).map((member) => ({
    ...member,
    policyDefinitionId: spelled(writing.world, member.policyDefinitionId ?? ''),
    definitionVersion: pinOf(writing.world, member),
    policyDefinitionReferenceId: referenceIdOf(member),
  }));
  return storedPolicy(writing, 'policySetDefinitions', { policyDefinitions });
}

/** An identity that is left out is kept, and a system identity keeps its principal (recorded Az tests). */
function identityOf({ world, address, draft: { identity }, old, time }: Writing): Identity | undefined {
  if (identity === undefined) return old?.identity;
  if (identity.type === 'SystemAssigned') {
    const principalId = identity.principalId ?? old?.identity?.principalId ?? derivedGuid('system', address.id, time);
    return { principalId, tenantId: world.tenantId, type: identity.type };
  }
  if (identity.type !== 'UserAssigned') return { type: 'None' };
  const entries = Object.entries(identity.userAssignedIdentities ?? {}).map(([id, given]) => {
    const { principalId, clientId } = world.current.get(id)?.properties ?? given;
    return [id.replace(/\/resourceGroups\//i, '/resourcegroups/'), { principalId, clientId }];
  });
  return { type: identity.type, userAssignedIdentities: Object.fromEntries(entries) };
}

/** The reference is kept as sent, as is an exemption's: azurerm would replace the object on every run otherwise. */
export function storedAssignment(writing: Writing<Assignment>): Assignment {
  const { world, address, draft, old, time } = writing;
  const identity = identityOf(writing);
  // A location is ignored when there is no identity (docs: assignment-structure).
  const location = old?.location ?? ((identity?.type ?? 'None') === 'None' ? undefined : draft.location);
  const properties = {
    policyDefinitionId: '',
    enforcementMode: 'Default',
    instanceId: old?.properties.instanceId ?? derivedGuid('instance', address.id, time),
    ...(old?.properties.assignmentType && { assignmentType: old.properties.assignmentType }),
    ...draft.properties,
    definitionVersion: pinOf(world, draft.properties),
    scope: spelled(world, address.parent),
    metadata: auditedMetadata(writing),
  };
  return {
    properties,
    ...heading(writing, 'policyAssignments'),
    ...(identity && { identity }),
    ...(location && { location: locationKey(location) }),
    systemData: systemDataOf(writing),
  };
}

/** A time without a zone is in UTC. */
export function parseTime(text: string): number {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return Number.NaN;
  return Date.parse(/T[\d:.]+$/i.test(text) ? `${text}Z` : text);
}

export function storedExemption(writing: Writing<Exemption>): Exemption {
  const expiry = parseTime(writing.draft.properties.expiresOn ?? '');
  const properties = {
    assignmentScopeValidation: 'Default',
    policyAssignmentId: '',
    ...writing.draft.properties,
    ...(!Number.isNaN(expiry) && { expiresOn: new Date(expiry).toISOString().replace('.000Z', 'Z') }),
  };
  return { properties, ...heading(writing, 'policyExemptions'), systemData: systemDataOf(writing) };
}

/** Under a subscription a role's ID carries that subscription (docs: role-based-access-control/troubleshooting). */
export function roleIdAt(scope: string, role: string): string {
  return (subscriptionOf(scope) ?? '') + roleDefinitionId(roleGuid(role));
}

function auditedProperties({ old, draft, time }: Writing): JsonObject {
  const createdOn = old?.properties.createdOn ?? time;
  return { createdOn, updatedOn: time, createdBy: CALLER_ID, updatedBy: CALLER_ID, ...draft.properties };
}

export function storedGrant(writing: Writing<Grant>): Grant {
  const { world, address, draft } = writing;
  const properties = {
    principalType: 'ServicePrincipal',
    ...{ description: null, condition: null, conditionVersion: null, delegatedManagedIdentityResourceId: null },
    ...auditedProperties(writing),
    principalId: draft.properties.principalId?.toLowerCase(),
    roleDefinitionId: roleIdAt(address.parent, draft.properties.roleDefinitionId ?? ''),
    scope: spelled(world, address.parent),
  };
  return { properties, ...heading(writing, 'roleAssignments') };
}

export function storedRole(writing: Writing<Role>): Role {
  const name = roleGuid(writing.address.id);
  const properties = { type: 'CustomRole', ...auditedProperties(writing) };
  return { properties, id: roleDefinitionId(name), name, type: 'Microsoft.Authorization/roleDefinitions' };
}

/** IDs and the name come back in lower case (Azure/azure-policy#1234). */
export function storedRemediation(writing: Writing<Remediation>): Remediation {
  const { address, draft, time } = writing;
  const properties = {
    resourceDiscoveryMode: 'ExistingNonCompliant',
    ...draft.properties,
    policyAssignmentId: idKey(draft.properties.policyAssignmentId ?? ''),
    policyDefinitionReferenceId: draft.properties.policyDefinitionReferenceId?.toLowerCase() || undefined,
    provisioningState: 'Accepted',
    createdOn: time,
    lastUpdatedOn: time,
    correlationId: derivedGuid('remediation', address.id, time),
    deploymentStatus: { totalDeployments: 0, successfulDeployments: 0, failedDeployments: 0 },
  };
  const [id, name] = [idKey(address.id), address.name?.toLowerCase() ?? ''];
  return { properties, id, name, type: 'Microsoft.PolicyInsights/remediations', systemData: systemDataOf(writing) };
}

/** Any other resource is kept as sent, apart from the principal of its identity. */
export function storedResource({ world, address, draft, old, time }: Writing): Body {
  const isGroup = address.type === TYPES.resourceGroup;
  const principal = address.type === TYPES.userIdentity && {
    tenantId: world.tenantId,
    principalId: old?.properties.principalId ?? derivedGuid('principal', address.id, time),
    clientId: old?.properties.clientId ?? derivedGuid('client', address.id, time),
  };
  const { location, identity, ...sent } = draft;
  const principalId = () => old?.identity?.principalId ?? derivedGuid('system', address.id, time);
  const system = /SystemAssigned/i.test(String(identity?.type)) && {
    principalId: principalId(),
    tenantId: world.tenantId,
  };
  // Templates give a diagnostic setting a location, which it does not have.
  const hasLocation = location && address.type !== 'microsoft.insights/diagnosticsettings';
  return {
    ...sent,
    ...(identity && { identity: { ...system, ...identity } }),
    id: old?.id ?? address.id.replace(/^(\/subscriptions\/[^/]+)\/resourceGroups\//i, '$1/resourceGroups/'),
    name: old?.name ?? address.name ?? '',
    type: isGroup ? 'Microsoft.Resources/resourceGroups' : (old?.type ?? address.spelledType),
    ...(hasLocation && { location: locationKey(location) }),
    properties: { ...(isGroup && { provisioningState: 'Succeeded' }), ...principal, ...draft.properties },
  };
}
