import { memoize } from '../../model/collections.js';
import { managementGroupScope, nameOf, resourceGroupOf, roleGuid, subscriptionOf } from '../../model/ids.js';
import { hashOf, type Json, type JsonObject } from '../../model/json.js';
import { addressOf } from '../address.js';
import { type Body, type Grant, type TreeNode, TYPES, typeOf } from '../bodies.js';
import { ancestorsOf, isGroup, isTracked, nameAndDisplayName } from '../hierarchy.js';
import type { PolicyState } from '../policy/compliance.js';
import type { Services } from '../services.js';
import type { Backend } from '../state/backend.js';
import { indexKey } from '../state/store.js';
import type { Query } from './query.js';
import { badQuery, type Row } from './scalar.js';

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
const BLANK_ROW: Row = Object.fromEntries(COLUMNS.map((column) => [column, TEXT_COLUMNS.includes(column) ? '' : null]));

/** A row, and the scope that decides which queries reach it. */
export interface ScopedRow {
  readonly scope: string;
  readonly row: Row;
}

const bodyRows = new WeakMap<Body, ScopedRow>();

function scopedRow(backend: Backend, body: Body, properties: JsonObject = body.properties): ScopedRow {
  const { type, parent } = addressOf(body.id);
  const source: JsonObject = body;
  const row: Record<string, Json> = {};
  for (const column of COLUMNS) row[column] = source[column] ?? BLANK_ROW[column] ?? null;
  Object.assign(row, {
    type,
    properties,
    tenantId: parent === '' && type.startsWith('microsoft.authorization/') ? '' : backend.tenantId,
    resourceGroup: nameOf(resourceGroupOf(body.id) ?? '').toLowerCase(),
    subscriptionId: nameOf(subscriptionOf(body.id) ?? ''),
  });
  return { row, scope: type === TYPES.group || type === TYPES.subscription ? body.id : parent };
}

function bodyRow(backend: Backend, body: Body): ScopedRow {
  return memoize(bodyRows, body, () => scopedRow(backend, body));
}

function nodeRow(backend: Backend, node: TreeNode): ScopedRow {
  const ancestors = ancestorsOf(backend.graph, node);
  const managementGroupAncestorsChain = ancestors.map(nameAndDisplayName);
  const { displayName, state } = node.properties;
  if (!isGroup(node))
    return scopedRow(backend, { ...node, name: displayName }, { state, managementGroupAncestorsChain });
  const parent = ancestors[0] ? { id: ancestors[0].id, ...nameAndDisplayName(ancestors[0]) } : null;
  return scopedRow(backend, node, { displayName, details: { parent, managementGroupAncestorsChain } });
}

/** Here a role's ID never carries a subscription. */
function grantRow(backend: Backend, grant: Grant): ScopedRow {
  const role = `/providers/Microsoft.Authorization/RoleDefinitions/${roleGuid(grant.properties.roleDefinitionId ?? '')}`;
  const blank = backend.has('blank-descriptions') && { description: '' };
  return memoize(bodyRows, grant, () =>
    scopedRow(backend, grant, { ...grant.properties, ...blank, roleDefinitionId: role }),
  );
}

/** There may be millions of states, and few members, so a state is named by its member. */
function stateRows({ tenantId }: Backend, states: readonly PolicyState[]): ScopedRow[] {
  const names = new Map<string, Map<string, string>>();
  const type = TYPES.policyState;
  return states.map((properties) => {
    const { resourceId, resourceLocation: location, resourceGroup, subscriptionId } = properties;
    const { policyAssignmentId: assignment, policyDefinitionReferenceId: reference } = properties;
    const ofAssignment = memoize(names, assignment, () => new Map<string, string>());
    const name = memoize(ofAssignment, reference, () => hashOf([assignment, reference]));
    const id = `${resourceId}/providers/microsoft.policyinsights/policystates/${name}`;
    const row = { ...BLANK_ROW, id, name, type, tenantId, location, resourceGroup, subscriptionId, properties };
    return { row, scope: subscriptionOf(resourceId) ?? resourceId };
  });
}

/** The rows of a table that a query may select, as far as Resource Graph has caught up. */
export function rowsOf({ backend, compliance }: Services, query: Query, scopes: readonly string[]): ScopedRow[] {
  const { table, admits } = query;
  const listed = <T extends Body>(...types: string[]): T[] =>
    types
      .filter((type) => admits(type) && !backend.cloud.unindexedTypes.includes(type))
      .flatMap((type) => [
        ...(backend.builtIns.list(type) as Body[] as T[]),
        ...backend.graph.list<T>(indexKey.ofType(type)),
      ]);
  const plain = (bodies: readonly Body[]): ScopedRow[] => bodies.map((body) => bodyRow(backend, body));
  // Another tenant's grants are not in the caller's index.
  const isOwn = ({ properties }: Grant): boolean => !properties.delegatedManagedIdentityResourceId;
  switch (backend.cloud.refusedTables.includes(table) ? undefined : table) {
    case 'policyresources': {
      const objects = plain(listed(TYPES.definition, TYPES.set, TYPES.assignment, TYPES.exemption, TYPES.enrollment));
      // Resource Graph may not know yet where a subscription has moved, so only subscriptions narrow this.
      const isNarrow = scopes.length > 0 && scopes.every(subscriptionOf);
      const searched = !admits(TYPES.policyState) ? [] : isNarrow ? scopes : [managementGroupScope(backend.tenantId)];
      const states = [...new Set(searched)].flatMap((scope) => compliance.statesAt(scope, 'graph'));
      return [...objects, ...stateRows(backend, states)];
    }
    case 'authorizationresources':
      return [
        ...listed<Grant>(TYPES.grant)
          .filter(isOwn)
          .map((grant) => grantRow(backend, grant)),
        ...plain(listed(TYPES.role)),
      ];
    case 'resourcecontainers': {
      const nodes = listed<TreeNode>(TYPES.group, TYPES.subscription).map((node) => nodeRow(backend, node));
      return [...nodes, ...plain(listed(TYPES.resourceGroup))];
    }
    case 'resources':
      return plain(backend.graph.all().filter((body) => isTracked(body) && admits(typeOf(body))));
    default:
      return badQuery(`Table '${table}' is invalid, unsupported or disallowed.`, 'DisallowedLogicalTableName');
  }
}
