// What an identity may do. The codes are documented (role-based-access-control/troubleshooting). Which links are
// checked, and how, is assumed.

import { memoize } from '../../model/collections.js';
import { idKey, roleDefinitionId, roleGuid, scopeLevel } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { addressOf, liesWithin } from '../address.js';
import { type Grant, type Permission, type Role, TYPES } from '../bodies.js';
import { Refusal } from '../errors.js';
import type { Backend } from '../state/backend.js';
import { CONTRIBUTOR } from '../state/built-in-roles.js';
import { referenceTo } from '../state/store.js';

/** An assignment's identity, at work for one definition. */
export interface Actor {
  readonly principalId: string;
  /** The GUIDs of the roles that the definition lists. */
  readonly listedRoles: readonly string[];
}

const patterns = new Map<string, RegExp>();

/** What it takes to send diagnostics to a target of each type. */
const DIAGNOSTIC_ACTIONS: ReadonlyMap<string, string> = new Map([
  ['microsoft.operationalinsights/workspaces', 'sharedKeys/action'],
  ['microsoft.eventhub/namespaces/authorizationrules', 'listKeys/action'],
  ['microsoft.storage/storageaccounts', 'listKeys/action'],
]);

/** What identities may do. A new grant takes longer to work than to be listed; a revoked one stops at once. */
export class Access {
  readonly #backend: Backend;
  readonly #inForceFrom = new Map<string, number>();

  constructor(backend: Backend) {
    this.#backend = backend;
    backend.watch(({ id, type, before, after, lag }) => {
      if (type !== TYPES.grant || (before && after)) return;
      if (after) this.#inForceFrom.set(idKey(id), backend.now() + (backend.options.roleDelay ?? 2 * lag));
      else this.#inForceFrom.delete(idKey(id));
    });
  }

  /** The GUIDs of the roles in force at a scope, inherited ones included. */
  rolesAt({ principalId }: Actor, scope: string): string[] {
    const { current } = this.#backend;
    const chain = current.chain(scope);
    const isInForce = ({ id, properties }: Grant): boolean =>
      chain.includes(idKey(properties.scope ?? '')) && (this.#inForceFrom.get(idKey(id)) ?? 0) <= this.#backend.now();
    const grants = current.referrers<Grant>(referenceTo.grantsOf(principalId)).filter(isInForce);
    return grants.map(({ properties }) => roleGuid(properties.roleDefinitionId ?? ''));
  }

  /** A role whose actions are not known here counts as Contributor if the definition lists it, and else as nothing. */
  allows(actor: Actor, action: string, scope: string): boolean {
    const definitionOf = (guid: string): Role | undefined => this.#backend.current.get<Role>(roleDefinitionId(guid));
    return this.rolesAt(actor, scope).some((guid) => {
      const role = definitionOf(guid) ?? (actor.listedRoles.includes(guid) ? definitionOf(CONTRIBUTOR) : undefined);
      return role?.properties.permissions?.some((permission) => permits(permission, action));
    });
  }
}

export function authorize(access: Access, actor: Actor, action: string, scope: string): void {
  if (access.allows(actor, action, scope)) return;
  const fault = `does not have authorization to perform action '${action}' over scope '${scope}' or the scope is invalid`;
  const advice = 'If access was recently granted, please refresh your credentials.';
  throw new Refusal(403, 'AuthorizationFailed', `${clientOf(actor)} ${fault}. ${advice}`);
}

/** A write needs a right on the resource, and one on each other resource that it newly points at. */
export function authorizeWrite(
  { backend, access }: { backend: Backend; access: Access },
  actor: Actor,
  id: string,
  body: JsonObject,
): void {
  const { type, spelledType } = addressOf(id);
  authorize(access, actor, `${spelledType}/write`, id);
  const existing = new Set(linksIn(backend.current.get(id)?.properties).map(idKey));
  for (const link of linksIn(body.properties)) {
    const target = addressOf(link);
    if (existing.has(idKey(link)) || liesWithin(link, id) || target.type.startsWith('microsoft.authorization/'))
      continue;
    const known = linkAction(type, target.type);
    const action = `${target.spelledType}/${known ?? 'read'}`;
    const holdsListedRole = (): boolean => access.rolesAt(actor, link).some((role) => actor.listedRoles.includes(role));
    if (access.allows(actor, action, link) || (known === undefined && holdsListedRole())) continue;
    const held = `has permission to perform action '${spelledType}/write' on scope '${id}'`;
    const lacked = `it does not have permission to perform action(s) '${action}' on the linked scope(s) '${link}'`;
    const message = `${clientOf(actor)} ${held}; however, ${lacked} (respectively) or the linked scope(s) are invalid.`;
    throw new Refusal(403, 'LinkedAuthorizationFailed', message);
  }
}

function matches(pattern: string, action: string): boolean {
  const source = (): string => pattern.replace(/[^\w*/]/g, '\\$&').replace(/\*+/g, '.*');
  return memoize(patterns, pattern, () => new RegExp(`^${source()}$`, 'i')).test(action);
}

function permits({ actions = [], notActions = [] }: Permission, action: string): boolean {
  return actions.some((one) => matches(one, action)) && !notActions.some((one) => matches(one, action));
}

function clientOf({ principalId }: Actor): string {
  return `The client '${principalId}' with object id '${principalId}'`;
}

function linksIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return scopeLevel(value) === 'resource' ? [value] : [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(linksIn) : [];
}

/** Undefined where no more is known than that the identity must have some right there. */
function linkAction(sourceType: string, targetType: string): string | undefined {
  if (sourceType === 'microsoft.insights/diagnosticsettings') return DIAGNOSTIC_ACTIONS.get(targetType);
  return sourceType.startsWith('microsoft.network/') && targetType.startsWith('microsoft.network/')
    ? 'join/action'
    : undefined;
}
