// The way into the state for every PUT, whether a client or a template sends it.

import { scopeLevel, subscriptionOf } from '../model/ids.js';
import { isJsonObject, type Json } from '../model/json.js';
import { type Address, addressOf } from './address.js';
import { type Body, type SentBody, TYPES } from './bodies.js';
import { Refusal, refuse } from './errors.js';
import { KINDS, kindOf, type ObjectRules } from './kinds.js';
import { admitWrite } from './policy/admission.js';
import { checkRoom } from './rules/limits.js';
import { checkChangeable, checkScopeExists } from './rules/scopes.js';
import type { Services } from './services.js';
import { RESOURCE, readShape } from './shapes.js';
import type { Backend } from './state/backend.js';
import { storedId, storedResource } from './stored.js';

export interface Written {
  readonly body: Body;
  readonly isNew: boolean;
}

/** Assumed: roles can be listed and revoked at any scope inside a known subscription. */
export function checkPlace(
  at: { readonly backend: Backend; readonly address: Address },
  kind: ObjectRules,
  reading: boolean,
): void {
  const { scope } = at.address;
  const level = scopeLevel(scope);
  const isTenantRead =
    reading && level === 'tenant' && ![KINDS.assignment, KINDS.exemption, KINDS.enrollment].includes(kind);
  if (!isTenantRead && (level === undefined || !kind.levels.includes(level))) {
    refuse('InvalidScope', `A ${kind.noun} cannot be ${reading ? 'read' : 'changed'} at scope '${scope}'.`);
  }
  const isAboutRoles = kind === KINDS.grant || kind === KINDS.role;
  checkScopeExists(at.backend.current, (isAboutRoles && subscriptionOf(scope)) || scope);
}

export function writeObject(backend: Backend, address: Address, kind: ObjectRules, content: Json | undefined): Written {
  // A group that does not exist grants nobody any right (recorded).
  if (scopeLevel(address.scope) === 'managementGroup' && !backend.current.get(address.scope)) {
    throw new Refusal(403, 'AuthorizationFailed', `The client may not write '${address.id}', or the scope is invalid.`);
  }
  checkPlace({ backend, address }, kind, false);
  // A role cannot be granted at what does not exist (Azure/Azure-Landing-Zones#4108).
  if (kind === KINDS.grant) checkScopeExists(backend.current, address.scope);
  checkChangeable(backend.current, address.id, 'write');
  const sent = readShape<SentBody>(content, kind.shape, { newer: backend.newerMembers });
  const old = backend.current.get(storedId(address));
  if (old === undefined) checkRoom(backend.store, address);
  const write = { backend, address, sent, old, time: backend.nextWriteTime() };
  kind.check(write);
  const body = kind.store(write);
  backend.commit([{ id: body.id, body }]);
  return { body, isNew: old === undefined };
}

/** A resource as it would be stored. Its `properties` may be left out. */
export function resourceFrom(backend: Backend, address: Address, content: Json | undefined, time: string): Body {
  const sent = readShape<SentBody>(isJsonObject(content) ? { properties: {}, ...content } : content, RESOURCE);
  return storedResource({ backend, address, sent, old: backend.current.get(address.id), time });
}

export function checkResourcePlace(backend: Backend, address: Address, operation: 'write' | 'delete'): void {
  const isScope = scopeLevel(address.id) === 'subscription' || address.scope === '';
  if (address.type !== TYPES.resourceGroup && isScope) {
    throw new Refusal(405, 'MethodNotAllowed', `The emulator cannot ${operation} '${address.id}'.`);
  }
  // A child such as `blobServices/default` is there whenever its parent is.
  const parent = addressOf(address.parent);
  const isImplied = parent.name === 'default' && parent.parent !== parent.scope;
  checkScopeExists(backend.current, isImplied ? parent.parent : parent.id);
  checkChangeable(backend.current, address.id, operation);
}

export function writeAny(
  { backend, evaluation }: Services,
  address: Address,
  content: Json | undefined,
  apiVersion: string | undefined,
): Written {
  const kind = kindOf(address.type);
  if (kind) return writeObject(backend, address, kind, content);
  checkResourcePlace(backend, address, 'write');
  const isNew = backend.current.get(address.id) === undefined;
  const sent = resourceFrom(backend, address, content, backend.nextWriteTime());
  if (address.type === TYPES.resourceGroup && !sent.location) {
    refuse('LocationRequired', 'The location property is required for this definition.');
  }
  const body = admitWrite(evaluation, sent, apiVersion);
  backend.commit([{ id: body.id, body }]);
  return { body, isNew };
}
