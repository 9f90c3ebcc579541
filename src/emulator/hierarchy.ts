// Management groups and subscriptions as they are stored, and what lies within them.

import { managementGroupScope, subscriptionOf, subscriptionScope } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import { liesWithin } from './address.js';
import { type Body, type SubscriptionFacts, type TreeNode, TYPES, typeOf } from './bodies.js';
import type { StoreWrite } from './state/backend.js';
import { indexKey } from './state/store.js';
import type { TenantView } from './state/view.js';

/** `parent` is a group's name, and is absent only for the root. */
export function groupNode(name: string, parent: string | undefined, displayName = name): TreeNode {
  const properties = { displayName, parent: parent && managementGroupScope(parent) };
  return { id: managementGroupScope(name), name, type: 'Microsoft.Management/managementGroups', properties };
}

/** `parent` is a group's name. A delegated subscription has none here. */
export function subscriptionNode(
  guid: string,
  parent: string | undefined,
  displayName = guid,
  facts: SubscriptionFacts = {},
): TreeNode {
  const properties = { displayName, parent: parent && managementGroupScope(parent), state: 'Enabled', ...facts };
  return { id: subscriptionScope(guid), name: guid, type: 'Microsoft.Resources/subscriptions', properties };
}

/** `ownTenant` is the caller's. */
export function subscriptionBody(ownTenant: string, { id, name, tags, properties }: TreeNode): JsonObject {
  const { displayName, state, tenantId = ownTenant, quotaId = 'EnterpriseAgreement_2014-09-01' } = properties;
  const managedByTenants = tenantId === ownTenant ? [] : [{ tenantId: ownTenant }];
  const offer = { authorizationSource: 'RoleBased', subscriptionPolicies: { quotaId }, managedByTenants };
  return { id, subscriptionId: name, tenantId, displayName, state, tags, ...offer };
}

/** The customer's tenant, if the ID lies in a subscription that is delegated through Lighthouse. */
export function customerTenantOf(view: TenantView, id: string): string | undefined {
  return view.get<TreeNode>(subscriptionOf(id) ?? '')?.properties.tenantId;
}

export function changedNode(node: TreeNode, changes: Partial<TreeNode['properties']>): StoreWrite {
  return { id: node.id, body: { ...node, properties: { ...node.properties, ...changes } } };
}

/** The groups above a node, nearest first. */
export function ancestorsOf(view: TenantView, node: TreeNode): TreeNode[] {
  return view.chain(node.properties.parent ?? '').flatMap((key) => view.get<TreeNode>(key) ?? []);
}

export function nameAndDisplayName({ name, properties }: TreeNode): { name: string; displayName: string } {
  return { name, displayName: properties.displayName };
}

/**
 * Deletes a scope or resource with all that is inside it (docs: exemption-structure). Resource Graph may go on listing
 * the policy objects (Azure/enterprise-azure-policy-as-code#424).
 */
export function removalOf(view: TenantView, { id }: Body, ghost: StoreWrite['ghost']): StoreWrite[] {
  const subscription = subscriptionOf(id);
  const nearby = subscription ? view.list(indexKey.allIn(subscription)) : view.all();
  const mayLeaveGhost = (body: Body): boolean => /^microsoft\.authorization\/|\/subscriptions$/.test(typeOf(body));
  return nearby
    .filter((body) => liesWithin(body.id, id))
    .map((body) => ({ id: body.id, ghost: mayLeaveGhost(body) ? ghost : undefined }));
}

/** What lists of resources and Resource Graph hold: no scopes, no extensions, and no children without a location. */
export function isTracked(body: Body): boolean {
  const type = typeOf(body);
  if (/^microsoft\.(authorization|policyinsights|management)\/|\/diagnosticsettings$/.test(type)) return false;
  const isOwn = body.id.toLowerCase().split('/providers/').length === 2;
  return isOwn && (body.location !== undefined || type.split('/').length === 2);
}

export function isGroup(body: Body): boolean {
  return typeOf(body) === TYPES.group;
}
