import { managementGroupScope, nameOf, subscriptionScope } from '../../model/ids.js';
import { getPath, type JsonObject } from '../../model/json.js';
import { type TreeNode, TYPES } from '../bodies.js';
import { refuse } from '../errors.js';
import {
  ancestorsOf,
  changedNode,
  groupNode,
  isGroup,
  nameAndDisplayName,
  removalOf,
  subscriptionBody,
} from '../hierarchy.js';
import { notFound } from '../rules/scopes.js';
import type { Backend } from '../state/backend.js';
import { indexKey } from '../state/store.js';
import { type Answer, type Call, ok, page, queryOption, type Routes } from './call.js';

const MAX_DEPTH = 6;

export function nodeAt({ current }: Backend, id: string): TreeNode {
  const node = current.get<TreeNode>(id);
  if (node === undefined) throw notFound(current, id);
  return node;
}

function idNameAndType(node: TreeNode): { id: string; type: string; name: string } {
  return { id: node.id, type: isGroup(node) ? node.type : '/subscriptions', name: node.name };
}

function childrenOf(backend: Backend, group: TreeNode, recurse: boolean): JsonObject[] | null {
  const children = backend.current.children(group.id).map((child) => ({
    ...idNameAndType(child),
    displayName: child.properties.displayName,
    children: (recurse && childrenOf(backend, child, true)) || undefined,
  }));
  return children.length > 0 ? children : null;
}

function getGroup(call: Call): Answer {
  const { backend } = call;
  const group = nodeAt(backend, call.address.id);
  const expand = queryOption(call, '$expand')?.toLowerCase();
  const ancestors = ancestorsOf(backend.current, group);
  const [parent] = ancestors;
  const details = {
    version: 1,
    updatedTime: '0001-01-01T00:00:00',
    updatedBy: null,
    parent: parent ? { id: parent.id, ...nameAndDisplayName(parent) } : null,
    ...(expand === 'path' && { path: [group, ...ancestors].reverse().map(nameAndDisplayName) }),
    ...(expand === 'ancestors' && {
      managementGroupAncestors: ancestors.map(({ name }) => name),
      managementGroupAncestorsChain: ancestors.map(nameAndDisplayName),
    }),
  };
  const recurse = /^true$/i.test(queryOption(call, '$recurse') ?? '');
  const children = expand === 'children' ? childrenOf(backend, group, recurse) : undefined;
  const { displayName } = group.properties;
  return ok({ ...idNameAndType(group), properties: { tenantId: backend.tenantId, displayName, details, children } });
}

function listed(backend: Backend, node: TreeNode): JsonObject & { id: string; properties: JsonObject } {
  const { displayName, parent } = node.properties;
  const type = isGroup(node) ? node.type : 'Microsoft.Management/managementGroups/subscriptions';
  const properties = { tenantId: backend.tenantId, displayName, parent: parent ? { id: parent } : null };
  return { ...idNameAndType(node), type, properties };
}

function entity(backend: Backend, node: TreeNode): JsonObject {
  const above = ancestorsOf(backend.current, node).reverse();
  const children = backend.current.children(node.id);
  const properties = {
    ...listed(backend, node).properties,
    parent: { id: node.properties.parent ?? null },
    numberOfChildren: children.length,
    numberOfChildGroups: children.filter(isGroup).length,
    numberOfDescendants: backend.current.descendants(node.id).length,
    parentNameChain: above.map(({ name }) => name),
    parentDisplayNameChain: above.map((group) => group.properties.displayName),
    permissions: 'delete',
    inheritedPermissions: 'delete',
  };
  return { ...idNameAndType(node), properties };
}

function putGroup(call: Call): Answer {
  const { backend, address, body } = call;
  const old = backend.current.get<TreeNode>(address.id);
  const parentId = getPath(body, 'properties', 'details', 'parent', 'id') ?? old?.properties.parent;
  const parent = nodeAt(backend, managementGroupScope(parentId ? nameOf(String(parentId)) : backend.tenantId));
  if (backend.current.covers(address.id, parent.id)) refuse('BadRequest', 'A group cannot be placed beneath itself.');
  if (backend.current.chain(parent.id).length > MAX_DEPTH) {
    refuse('BadRequest', `Management groups can be nested only ${MAX_DEPTH} levels below the root.`);
  }
  const displayName = getPath(body, 'properties', 'displayName') ?? old?.properties.displayName ?? address.name;
  const group = groupNode(old?.name ?? address.name ?? '', parent.name, String(displayName));
  backend.commit([{ id: group.id, body: group }]);
  return getGroup(call);
}

function deleteGroup({ backend, address }: Call): Answer {
  const group = backend.current.get<TreeNode>(address.id);
  if (group === undefined) return { status: 204 };
  if (!group.properties.parent || backend.current.children(group.id).length > 0) {
    refuse('BadRequest', `The management group '${group.name}' is the root, or has children.`);
  }
  backend.commit(removalOf(backend.current, group, 'with-lag'));
  return { status: 200 };
}

function moveSubscription({ backend, address }: Call): Answer {
  const subscription = nodeAt(backend, subscriptionScope(address.name ?? ''));
  backend.commit([changedNode(subscription, { parent: nodeAt(backend, address.parent).id })]);
  return ok(listed(backend, nodeAt(backend, subscription.id)));
}

function nodes({ backend }: Call, ...types: string[]): TreeNode[] {
  return types.flatMap((type) => backend.current.list<TreeNode>(indexKey.ofType(type)));
}

function listEntities(call: Call): Answer {
  const own = nodes(call, TYPES.group, TYPES.subscription).filter(({ properties }) => !properties.tenantId);
  const { body } = page(call, own, (node) => entity(call.backend, node));
  return ok({ count: own.length, ...(body as JsonObject) });
}

function listDescendants(call: Call): Answer {
  const { backend, address } = call;
  return page(call, backend.current.descendants(nodeAt(backend, address.parent).id), (node) => listed(backend, node));
}

function listSubscriptionsIn(call: Call): Answer {
  const { backend, address } = call;
  const subscriptions = backend.current.children(nodeAt(backend, address.parent).id).filter((node) => !isGroup(node));
  return page(call, subscriptions, (node) => listed(backend, node));
}

export const TREE_ROUTES: Routes = {
  [`GET ${TYPES.group}`]: (call) => page(call, nodes(call, TYPES.group), (node) => listed(call.backend, node)),
  [`GET ${TYPES.group}/*`]: getGroup,
  [`PUT ${TYPES.group}/*`]: putGroup,
  [`DELETE ${TYPES.group}/*`]: deleteGroup,
  [`GET ${TYPES.group}/descendants`]: listDescendants,
  [`GET ${TYPES.group}/subscriptions`]: listSubscriptionsIn,
  [`PUT ${TYPES.group}/subscriptions/*`]: moveSubscription,
  'POST microsoft.management/getentities': listEntities,
  [`GET ${TYPES.subscription}`]: (call) =>
    page(call, nodes(call, TYPES.subscription), (node) => subscriptionBody(call.backend.tenantId, node)),
  [`GET ${TYPES.subscription}/*`]: ({ backend, address }) =>
    ok(subscriptionBody(backend.tenantId, nodeAt(backend, address.id))),
  'GET microsoft.resources/tenants': ({ backend: { tenantId } }) =>
    ok({ value: [{ id: `/tenants/${tenantId}`, tenantId }] }),
};
