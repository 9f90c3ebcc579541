import { createHash } from 'node:crypto';
import { memoize } from '../../model/collections.js';
import { managementGroupScope, nameOf, resourceGroupOf, roleGuid, subscriptionOf } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { addressOf } from '../address.js';
import { type Body, type Grant, type TreeNode, TYPES, typeOf } from '../bodies.js';
import { ancestorsOf, isGroup, isTracked, nameAndDisplayName } from '../hierarchy.js';
import { type PolicyState, stateKey } from '../policy/states.js';
import type { Services } from '../services.js';
import { shelf } from '../state/store.js';
import type { World } from '../state/world.js';
import type { Query } from './query.js';
import type { Row } from './scalar.js';
import { badQuery } from './tokens.js';

const TEXT_COLUMNS = [
  'id',
  'name',
  'type',
  'tenantId',
  'kind',
  'location',
  'resourceGroup',
  'subscriptionId',
  'managedBy',
];
const DYNAMIC_COLUMNS = ['sku', 'plan', 'properties', 'tags', 'identity', 'zones', 'extendedLocation', 'systemData'];
export const COLUMNS: readonly string[] = [...TEXT_COLUMNS, ...DYNAMIC_COLUMNS];

/** A row, and the scope that decides which queries reach it. */
export interface Placed {
  readonly scope: string;
  readonly row: Row;
}

const placedBodies = new WeakMap<Body, Placed>();

function place(world: World, body: Body, properties: JsonObject = body.properties): Placed {
  const { type, parent } = addressOf(body.id);
  const source: JsonObject = body;
  const row = {
    ...Object.fromEntries(TEXT_COLUMNS.map((column) => [column, source[column] ?? ''])),
    ...Object.fromEntries(DYNAMIC_COLUMNS.map((column) => [column, source[column] ?? null])),
    type,
    properties,
    tenantId: parent === '' && type.startsWith('microsoft.authorization/') ? '' : world.tenantId,
    resourceGroup: nameOf(resourceGroupOf(body.id) ?? '').toLowerCase(),
    subscriptionId: nameOf(subscriptionOf(body.id) ?? ''),
  };
  return { row, scope: type === TYPES.group || type === TYPES.subscription ? body.id : parent };
}

function placeOnce(world: World, body: Body): Placed {
  return memoize(placedBodies, body, () => place(world, body));
}

function placeNode(world: World, node: TreeNode): Placed {
  const ancestors = ancestorsOf(world.graph, node);
  const managementGroupAncestorsChain = ancestors.map(nameAndDisplayName);
  const { displayName, state } = node.properties;
  if (!isGroup(node)) return place(world, { ...node, name: displayName }, { state, managementGroupAncestorsChain });
  const parent = ancestors[0] ? { id: ancestors[0].id, ...nameAndDisplayName(ancestors[0]) } : null;
  return place(world, node, { displayName, details: { parent, managementGroupAncestorsChain } });
}

/** Here a role's ID never carries a subscription. */
function placeGrant(world: World, grant: Grant): Placed {
  const role = `/providers/Microsoft.Authorization/RoleDefinitions/${roleGuid(grant.properties.roleDefinitionId ?? '')}`;
  return memoize(placedBodies, grant, () => place(world, grant, { ...grant.properties, roleDefinitionId: role }));
}

const placedStates = new WeakMap<PolicyState, Placed>();

function placeState(world: World, state: PolicyState): Placed {
  return memoize(placedStates, state, () => {
    const name = createHash('sha256').update(stateKey(state)).digest('hex').slice(0, 32);
    const id = `${state.resourceId}/providers/microsoft.policyinsights/policystates/${name}`;
    return place(world, { id, name, type: TYPES.policyState, location: state.resourceLocation, properties: state });
  });
}

/** The rows of a table that a query may select, as far as Resource Graph has caught up. */
export function rowsOf({ world, compliance }: Services, { table, admits }: Query): Placed[] {
  const listed = <T extends Body>(...types: string[]): T[] =>
    types
      .filter(admits)
      .flatMap((type) => [...(world.builtIns.list(type) as Body[] as T[]), ...world.graph.list<T>(shelf.ofType(type))]);
  const plain = (bodies: readonly Body[]): Placed[] => bodies.map((body) => placeOnce(world, body));
  switch (table) {
    case 'policyresources': {
      const objects = plain(listed(TYPES.definition, TYPES.set, TYPES.assignment, TYPES.exemption));
      const states = admits(TYPES.policyState)
        ? compliance.statesAt(managementGroupScope(world.tenantId), 'graph')
        : [];
      return [...objects, ...states.map((state) => placeState(world, state))];
    }
    case 'authorizationresources':
      return [...listed<Grant>(TYPES.grant).map((grant) => placeGrant(world, grant)), ...plain(listed(TYPES.role))];
    case 'resourcecontainers': {
      const nodes = listed<TreeNode>(TYPES.group, TYPES.subscription).map((node) => placeNode(world, node));
      return [...nodes, ...plain(listed(TYPES.resourceGroup))];
    }
    case 'resources':
      return plain(world.graph.all().filter((body) => isTracked(body) && admits(typeOf(body))));
    default:
      return badQuery(`Table '${table}' is invalid, unsupported or disallowed.`, 'DisallowedLogicalTableName');
  }
}
