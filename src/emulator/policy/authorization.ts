import { idKey, scopeLevel } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { addressOf, liesWithin } from '../address.js';
import { Refusal } from '../errors.js';
import type { Services } from '../services.js';
import type { Actor } from './access.js';

// The codes are documented (role-based-access-control/troubleshooting). Which links are checked, and how, is assumed.

/** What it takes to send diagnostics to a target of each type. */
const DIAGNOSTIC_ACTIONS: ReadonlyMap<string, string> = new Map([
  ['microsoft.operationalinsights/workspaces', 'sharedKeys/action'],
  ['microsoft.eventhub/namespaces/authorizationrules', 'listKeys/action'],
  ['microsoft.storage/storageaccounts', 'listKeys/action'],
]);

function clientOf({ principalId }: Actor): string {
  return `The client '${principalId}' with object id '${principalId}'`;
}

export function authorize({ access }: Services, actor: Actor, action: string, scope: string): void {
  if (access.allows(actor, action, scope)) return;
  const fault = `does not have authorization to perform action '${action}' over scope '${scope}' or the scope is invalid`;
  const advice = 'If access was recently granted, please refresh your credentials.';
  throw new Refusal(403, 'AuthorizationFailed', `${clientOf(actor)} ${fault}. ${advice}`);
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

/** A write needs a right on the resource, and one on each other resource that it newly points at. */
export function authorizeWrite(services: Services, actor: Actor, id: string, body: JsonObject): void {
  const { world, access } = services;
  const { type, spelledType } = addressOf(id);
  authorize(services, actor, `${spelledType}/write`, id);
  const standing = new Set(linksIn(world.current.get(id)?.properties).map(idKey));
  for (const link of linksIn(body.properties)) {
    const target = addressOf(link);
    if (standing.has(idKey(link)) || liesWithin(link, id) || target.type.startsWith('microsoft.authorization/'))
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
