// Resource IDs: of scopes, of policy objects and of any other resource.

import { memoizeTexts } from './collections.js';

export type PolicyKind = 'definition' | 'set' | 'assignment' | 'exemption' | 'enrollment';
export type ObjectKind = PolicyKind | 'grant';
export type ScopeLevel = 'tenant' | 'managementGroup' | 'subscription' | 'resourceGroup' | 'resource';

export const POLICY_KINDS: readonly PolicyKind[] = ['definition', 'set', 'assignment', 'exemption', 'enrollment'];

/** The last part of each kind's resource type, under Microsoft.Authorization. */
export const COLLECTIONS: Readonly<Record<ObjectKind, string>> = {
  definition: 'policyDefinitions',
  set: 'policySetDefinitions',
  assignment: 'policyAssignments',
  exemption: 'policyExemptions',
  enrollment: 'policyEnrollments',
  grant: 'roleAssignments',
};

/** Built-ins are stored here. */
export const TENANT_SCOPE = '';

const GROUP_PREFIX = '/providers/Microsoft.Management/managementGroups/';
const PROVIDER = '/providers/Microsoft.Authorization';
const KINDS = new Map(
  Object.entries(COLLECTIONS).map(([kind, name]) => [`${PROVIDER}/${name}`.toLowerCase(), kind as ObjectKind]),
);
const AT_TENANT = new RegExp(`^(${[...KINDS.keys()].join('|').replaceAll('.', '\\.')})/[^/]+$`, 'i');

export interface ObjectId {
  readonly kind: ObjectKind;
  readonly scope: string;
  readonly name: string;
}

/**
 * The form in which IDs are compared and used as map keys: Azure re-cases them freely. Equal keys are one string, which
 * a map finds without reading it.
 */
export const idKey: (id: string) => string = memoizeTexts((id) => {
  const lower = id.toLowerCase();
  const key = lower.startsWith('//') || lower.endsWith('/') ? lower.replace(/^\/+/, '/').replace(/\/+$/, '') : lower;
  return key === id ? id : idKey(key);
});

export function sameId(a: string, b: string): boolean {
  return a === b || idKey(a) === idKey(b);
}

/** For a full ID. Azure takes one without its first slash. */
export function withLeadingSlash(id: string): string {
  return id.replace(/^(?=(subscriptions|providers)\/)/i, '/');
}

export function isGuid(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);
}

export function managementGroupScope(name: string): string {
  return GROUP_PREFIX + name;
}

export function subscriptionScope(guid: string): string {
  return `/subscriptions/${guid}`;
}

export function objectId(kind: ObjectKind, scope: string, name: string): string {
  return `${scope}${PROVIDER}/${COLLECTIONS[kind]}/${name}`;
}

export function parseObjectId(id: string): ObjectId | undefined {
  const nameStart = id.lastIndexOf('/') + 1;
  const scopeEnd = id.lastIndexOf('/', nameStart - 2) - PROVIDER.length;
  if (scopeEnd < 0 || nameStart === id.length) return undefined;
  const kind = KINDS.get(id.slice(scopeEnd, nameStart - 1).toLowerCase());
  return kind && { kind, scope: id.slice(0, scopeEnd), name: id.slice(nameStart) };
}

/** The last segment of any ID. */
export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

/** Whether `name` is the object's name or its full ID. */
export function isNamed(id: string, name: string): boolean {
  return idKey(name) === idKey(id) || name.toLowerCase() === nameOf(id).toLowerCase();
}

/** Where an object is stored, given its ID. */
export const scopeOf: (id: string) => string = memoizeTexts((id) => parseObjectId(id)?.scope ?? TENANT_SCOPE);

/** The `idKey` of that scope. */
export const scopeKeyOf: (id: string) => string = memoizeTexts((id) => idKey(parseObjectId(id)?.scope ?? TENANT_SCOPE));

export function isBuiltIn(id: string): boolean {
  return AT_TENANT.test(id);
}

/** Undefined for text that is no well-formed scope. */
export function scopeLevel(scope: string): ScopeLevel | undefined {
  if (scope === TENANT_SCOPE) return 'tenant';
  if (/^\/providers\/Microsoft\.Management\/managementGroups\/[^/]+$/i.test(scope)) return 'managementGroup';
  if (/^\/subscriptions\/[^/]+$/i.test(scope)) return 'subscription';
  if (/^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+$/i.test(scope)) return 'resourceGroup';
  const resource = /^\/subscriptions\/[^/]+(\/resourceGroups\/[^/]+)?\/providers\/[^/]+(\/[^/]+\/[^/]+)+$/i;
  return resource.test(scope) ? 'resource' : undefined;
}

/** Whether an ID ends in a type of resource. It is no scope, and yet Azure takes it in `notScopes`. */
export function endsInType(id: string): boolean {
  return scopeLevel(`${id}/name`) === 'resource';
}

/** The scope of the subscription that an ID lies in, if any. */
export function subscriptionOf(id: string): string | undefined {
  return /^\/subscriptions\/[^/]+/i.exec(id)?.[0];
}

/** The scope of the resource group that an ID lies in, if any. */
export function resourceGroupOf(id: string): string | undefined {
  return /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+/i.exec(id)?.[0];
}

/** Role IDs come with several prefixes and casings; only the final GUID tells them apart. */
export function roleGuid(roleDefinitionId: string): string {
  return nameOf(idKey(roleDefinitionId.trim()));
}

export function roleDefinitionId(guid: string): string {
  return `/providers/Microsoft.Authorization/roleDefinitions/${guid}`;
}

/** `East US 2` and `eastus2` are one place. */
export function normalLocation(location: string): string {
  return location.replaceAll(' ', '').toLowerCase();
}

export const SUBSCRIPTION_TYPE = 'Microsoft.Resources/subscriptions';
/** As Policy names it. Resource Manager's own bodies say `Microsoft.Resources/resourceGroups`. */
export const RESOURCE_GROUP_TYPE = 'Microsoft.Resources/subscriptions/resourceGroups';

export interface ResourceAddress {
  readonly type: string;
  /** Those of its parents, then its own. */
  readonly names: readonly string[];
  /** What comes before its last `/providers/`: a scope, or the resource that it extends. */
  readonly container: string;
}

export function addressOf(id: string): ResourceAddress | undefined {
  const segments = id.split('/').filter((segment) => segment !== '');
  if (segments.length === 0 || segments.length % 2 !== 0) return undefined;
  const start = segments.findLastIndex((segment, index) => index % 2 === 0 && segment.toLowerCase() === 'providers');
  const before = (end: number) => ['', ...segments.slice(0, end)].join('/');
  if (start === -1) {
    const type = segments.length === 2 ? SUBSCRIPTION_TYPE : RESOURCE_GROUP_TYPE;
    return { type, names: segments.slice(-1), container: before(-2) };
  }
  const pairs = segments.slice(start + 2);
  return {
    type: [segments[start + 1], ...pairs.filter((_, index) => index % 2 === 0)].join('/'),
    names: pairs.filter((_, index) => index % 2 === 1),
    container: before(start),
  };
}
