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
import { shelf } from '../state/store.js';
import type { World } from '../state/world.js';
import { type Answer, type Call, ok, queryOption, type Routes } from './call.js';
import { page } from './paging.js';

const DEEPEST_LEVEL = 6;

export function nodeAt({ current }: World, id: string): TreeNode {
  const node = current.get<TreeNode>(id);
  if (node === undefined) throw notFound(current, id);
  return node;
}

function heading(node: TreeNode): { id: string; type: string; name: string } {
  return { id: node.id, type: isGroup(node) ? node.type : '/subscriptions', name: node.name };
}

function childrenOf(world: World, group: TreeNode, recurse: boolean): JsonObject[] | null {
  const children = world.current.children(group.id).map((child) => ({
    ...heading(child),
    displayName: child.properties.displayName,
    ...(recurse && { children: childrenOf(world, child, true) }),
  }));
  return children.length > 0 ? children : null;
}

function getGroup(call: Call): Answer {
  const { world } = call;
  const group = nodeAt(world, call.address.id);
  const expand = queryOption(call, '$expand')?.toLowerCase();
  const ancestors = ancestorsOf(world.current, group);
  const [parent] = ancestors;
  const details = {
    version: 1,
    parent: parent ? { id: parent.id, ...nameAndDisplayName(parent) } : null,
    ...(expand === 'path' && { path: [group, ...ancestors].reverse().map(nameAndDisplayName) }),
    ...(expand === 'ancestors' && {
      managementGroupAncestors: ancestors.map(({ name }) => name),
      managementGroupAncestorsChain: ancestors.map(nameAndDisplayName),
    }),
  };
  const recurse = /^true$/i.test(queryOption(call, '$recurse') ?? '');
  const children = expand === 'children' ? childrenOf(world, group, recurse) : undefined;
  const { displayName } = group.properties;
  return ok({ ...heading(group), properties: { tenantId: world.tenantId, displayName, details, children } });
}

function listed(world: World, node: TreeNode): JsonObject & { id: string; properties: JsonObject } {
  const { displayName, parent } = node.properties;
  const type = isGroup(node) ? node.type : 'Microsoft.Management/managementGroups/subscriptions';
  const properties = { tenantId: world.tenantId, displayName, parent: parent ? { id: parent } : null };
  return { ...heading(node), type, properties };
}

function entity(world: World, node: TreeNode): JsonObject {
  const above = ancestorsOf(world.current, node).reverse();
  const properties = {
    ...listed(world, node).properties,
    parentNameChain: above.map(({ name }) => name),
    parentDisplayNameChain: above.map((group) => group.properties.displayName),
    permissions: 'delete',
    inheritedPermissions: 'delete',
  };
  return { ...heading(node), properties };
}

function putGroup(call: Call): Answer {
  const { world, address, body } = call;
  const old = world.current.get<TreeNode>(address.id);
  const parentId = getPath(body, 'properties', 'details', 'parent', 'id') ?? old?.properties.parent;
  const parent = nodeAt(world, managementGroupScope(parentId ? nameOf(String(parentId)) : world.tenantId));
  if (world.current.covers(address.id, parent.id)) refuse('BadRequest', 'A group cannot be placed beneath itself.');
  if (world.current.chain(parent.id).length > DEEPEST_LEVEL) {
    refuse('BadRequest', `Management groups can be nested only ${DEEPEST_LEVEL} levels below the root.`);
  }
  const displayName = getPath(body, 'properties', 'displayName') ?? old?.properties.displayName ?? address.name;
  const group = groupNode(old?.name ?? address.name ?? '', parent.name, String(displayName));
  world.commit([{ id: group.id, body: group }]);
  return getGroup(call);
}

function deleteGroup({ world, address }: Call): Answer {
  const group = world.current.get<TreeNode>(address.id);
  if (group === undefined) return { status: 204 };
  if (!group.properties.parent || world.current.children(group.id).length > 0) {
    refuse('BadRequest', `The management group '${group.name}' is the root, or has children.`);
  }
  world.commit(removalOf(world.current, group, 'with-lag'));
  return { status: 200 };
}

function moveSubscription({ world, address }: Call): Answer {
  const subscription = nodeAt(world, subscriptionScope(address.name ?? ''));
  world.commit([changedNode(subscription, { parent: nodeAt(world, address.parent).id })]);
  return ok(listed(world, nodeAt(world, subscription.id)));
}

function nodes({ world }: Call, ...types: string[]): TreeNode[] {
  return types.flatMap((type) => world.current.list<TreeNode>(shelf.ofType(type)));
}

function listDescendants(call: Call): Answer {
  const { world, address } = call;
  return page(call, world.current.descendants(nodeAt(world, address.parent).id), (node) => listed(world, node));
}

function listSubscriptionsIn(call: Call): Answer {
  const { world, address } = call;
  const subscriptions = world.current.children(nodeAt(world, address.parent).id).filter((node) => !isGroup(node));
  return page(call, subscriptions, (node) => listed(world, node));
}

export const TREE_ROUTES: Routes = {
  [`GET ${TYPES.group}`]: (call) => page(call, nodes(call, TYPES.group), (node) => listed(call.world, node)),
  [`GET ${TYPES.group}/*`]: getGroup,
  [`PUT ${TYPES.group}/*`]: putGroup,
  [`DELETE ${TYPES.group}/*`]: deleteGroup,
  [`GET ${TYPES.group}/descendants`]: listDescendants,
  [`GET ${TYPES.group}/subscriptions`]: listSubscriptionsIn,
  [`PUT ${TYPES.group}/subscriptions/*`]: moveSubscription,
  'POST microsoft.management/getentities': (call) =>
    page(call, nodes(call, TYPES.group, TYPES.subscription), (node) => entity(call.world, node)),
  [`GET ${TYPES.subscription}`]: (call) =>
    page(call, nodes(call, TYPES.subscription), (node) => subscriptionBody(call.world.tenantId, node)),
  [`GET ${TYPES.subscription}/*`]: ({ world, address }) =>
    ok(subscriptionBody(world.tenantId, nodeAt(world, address.id))),
  'GET microsoft.resources/tenants': ({ world: { tenantId } }) =>
    ok({ value: [{ id: `/tenants/${tenantId}`, tenantId }] }),
};
