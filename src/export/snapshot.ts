// A tenant as the emulator's file has it.

import type { AliasTable } from '../model/aliases.js';
import { uniqueBy } from '../model/collections.js';
import {
  idKey,
  isBuiltIn,
  nameOf,
  resourceGroupOf,
  roleDefinitionId,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from '../model/ids.js';
import { type JsonObject, objectsIn, textIn } from '../model/json.js';
import { principalOf } from '../model/kinds/assignment.js';
import type { Definition } from '../model/kinds/definition.js';
import type { Grant } from '../model/kinds/grant.js';
import { isAssignment, isDefinition, type Policy, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import { type Live, type Read, readKey } from '../model/live.js';
import { builtInBodies } from '../model/policy-lookup.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { aliasesIn } from '../validate/aliases.js';

/** `targets` are the scopes at which identities need roles. One that holds a grant is known to exist. */
export function readsForSnapshot(live: Live, root: string, targets: readonly string[]): Read[] {
  const held = new Set([...live.grants.values()].map(({ scope }) => idKey(scope)));
  const unproven = targets.filter((id) => subscriptionOf(id) !== undefined && !held.has(idKey(id)));
  return [{ what: 'resourceGroups', id: root }, ...unproven.map((id) => ({ what: 'resource', id }) as const)];
}

/** A target counts as existing unless Azure has said that it does not, as it does in a plan. */
export function snapshotOf(live: Live, targets: readonly string[], aliases?: AliasTable): JsonObject {
  const objects = [...live.objects.values()];
  const principals = new Set(objects.map((object) => isAssignment(object) && principalOf(object)));
  const grants = [...live.grants.values()].filter(({ scope, principalId }) => scope && principals.has(principalId));
  const present = targets.filter((id) => live.outcomes.get(readKey({ what: 'resource', id }))?.status !== 'absent');
  const scopes = [...objects.map(({ id }) => scopeOf(id)), ...grants.map(({ scope }) => scope), ...present];
  const homes = [...scopes, ...live.resources.keys()].map(
    (scope): ScopeNode => ({ id: subscriptionOf(scope) ?? scope }),
  );
  const nodes = uniqueBy([...live.tree.nodes, ...homes], ({ id }) => idKey(id));
  const at = (level: string): ScopeNode[] => nodes.filter(({ id }) => scopeLevel(id) === level);
  // Only that these exist is known. The emulator derives the resource groups around them.
  const places = scopes.filter((scope) => scopeLevel(scope) === 'resource').map((id) => ({ id }));
  // Of a target, the ID is enough: its body may hold keys. An identity's holds its principal.
  const read = [...live.resources.values()].filter(
    ({ id }) => scopeLevel(id) === 'resourceGroup' || /\/userAssignedIdentities\/[^/]+$/i.test(id),
  );
  const groups = scopes.flatMap((scope) => resourceGroupOf(scope) ?? []).map((id) => ({ id, location: 'global' }));
  const builtIns = builtInsUsedBy(objects, live);
  return {
    version: 1,
    // Under a delegated root, the tenant that signs in is another than the root's.
    tenantId: [...(live.delegations?.values() ?? [])].includes(live.tenantId ?? '') ? undefined : live.tenantId,
    managementGroups: at('managementGroup').map(nodeBody),
    subscriptions: at('subscription').map((node) => ({
      ...nodeBody(node),
      ...(node.disabled && { state: 'Disabled' }),
      tenantId: live.delegations?.get(idKey(node.id)),
    })),
    resources: [
      ...uniqueBy([...read, ...groups, ...places], ({ id }) => idKey(id)),
      ...builtIns.map(objectBody),
      ...objects.map(objectBody),
      ...grants.map(grantBody),
    ],
    aliases: aliases && aliasesUsedBy([...objects, ...builtIns].filter(isDefinition), aliases),
  };
}

/** A read of many built-ins brings them all. */
function builtInsUsedBy(objects: readonly PolicyObject[], { builtIns }: Live): Policy[] {
  const named = (users: readonly PolicyObject[]): Policy[] =>
    uniqueBy(users.flatMap(referencesOf).filter(isBuiltIn), idKey).flatMap((id) => builtInBodies(id, builtIns));
  return named([...objects, ...named(objects)]);
}

/** Every type stays, as its capabilities decide the mode `Indexed`. */
function aliasesUsedBy(definitions: readonly Definition[], { providers }: AliasTable): JsonObject[] {
  const used = new Set(definitions.flatMap(aliasesIn).map(({ text }) => text.toLowerCase()));
  const isUsed = (alias: JsonObject): boolean => used.has(textIn(alias, 'name')?.toLowerCase() ?? '');
  return [...providers].map(([namespace, types]) => ({
    namespace,
    resourceTypes: types().map(({ resourceType, capabilities, aliases }) => {
      const own = objectsIn(aliases).filter(isUsed);
      return { resourceType, capabilities, aliases: own.length > 0 ? own : undefined };
    }),
  }));
}

function nodeBody({ id, displayName, parent }: ScopeNode): JsonObject {
  return { id: nameOf(id), displayName, parent: parent === undefined ? null : nameOf(parent) };
}

function objectBody({ kind: _kind, ...body }: PolicyObject): JsonObject {
  return body;
}

function grantBody({ id, role, principalId, description, condition, delegatedIdentity }: Grant): JsonObject {
  return {
    id,
    properties: {
      roleDefinitionId: roleDefinitionId(role),
      principalId,
      description,
      delegatedManagedIdentityResourceId: delegatedIdentity,
      ...(condition && { condition, conditionVersion: '2.0' }),
    },
  };
}
