import { scopeLevel, subscriptionOf } from '../model/ids.js';
import { isJsonObject, type Json } from '../model/json.js';
import { type Address, addressOf } from './address.js';
import { type Body, type Draft, TYPES } from './bodies.js';
import { Refusal, refuse } from './errors.js';
import { KINDS, type Kind, kindOf } from './kinds.js';
import { readShape } from './normalise/shape.js';
import { RESOURCE } from './normalise/shapes.js';
import { storedId, storedResource } from './normalise/stored.js';
import { admitWrite } from './policy/admission.js';
import { checkRoom } from './rules/limits.js';
import { checkChangeable, checkScopeExists } from './rules/scopes.js';
import type { Services } from './services.js';
import type { World } from './state/world.js';

// The way into the state for every PUT, whether a client or a template sends it.

export interface Written {
  readonly body: Body;
  readonly isNew: boolean;
}

/** Assumed: roles can be listed and revoked at any scope inside a known subscription. */
export function checkPlace(
  at: { readonly world: World; readonly address: Address },
  kind: Kind,
  reading: boolean,
): void {
  const { scope } = at.address;
  const level = scopeLevel(scope);
  const isTenantRead = reading && level === 'tenant' && kind !== KINDS.assignment && kind !== KINDS.exemption;
  if (!isTenantRead && (level === undefined || !kind.levels.includes(level))) {
    refuse('InvalidScope', `A ${kind.noun} cannot be ${reading ? 'read' : 'changed'} at scope '${scope}'.`);
  }
  const isAboutRoles = kind === KINDS.grant || kind === KINDS.role;
  checkScopeExists(at.world.current, (isAboutRoles && subscriptionOf(scope)) || scope);
}

export function writeObject(world: World, address: Address, kind: Kind, content: Json | undefined): Written {
  checkPlace({ world, address }, kind, false);
  // A role cannot be granted at what does not exist (Azure/Azure-Landing-Zones#4108).
  if (kind === KINDS.grant) checkScopeExists(world.current, address.scope);
  checkChangeable(world.current, address.id, 'write');
  const draft = readShape<Draft>(content, kind.shape);
  const old = world.current.get(storedId(address));
  if (old === undefined) checkRoom(world.store, address);
  const writing = { world, address, draft, old, time: world.stamp() };
  kind.check(writing);
  const body = kind.store(writing);
  world.commit([{ id: body.id, body }]);
  return { body, isNew: old === undefined };
}

/** A resource as it would be stored. Its `properties` may be left out. */
export function resourceFrom(world: World, address: Address, content: Json | undefined, time: string): Body {
  const draft = readShape<Draft>(isJsonObject(content) ? { properties: {}, ...content } : content, RESOURCE);
  return storedResource({ world, address, draft, old: world.current.get(address.id), time });
}

export function checkResourcePlace(world: World, address: Address, operation: 'write' | 'delete'): void {
  const isScope = scopeLevel(address.id) === 'subscription' || address.scope === '';
  if (address.type !== TYPES.resourceGroup && isScope) {
    throw new Refusal(405, 'MethodNotAllowed', `The emulator cannot ${operation} '${address.id}'.`);
  }
  // A child such as `blobServices/default` is there whenever its parent is.
  const parent = addressOf(address.parent);
  const isImplied = parent.name === 'default' && parent.parent !== parent.scope;
  checkScopeExists(world.current, isImplied ? parent.parent : parent.id);
  checkChangeable(world.current, address.id, operation);
}

export function writeAny(
  { world, evaluation }: Services,
  address: Address,
  content: Json | undefined,
  apiVersion: string | undefined,
): Written {
  const kind = kindOf(address.type);
  if (kind) return writeObject(world, address, kind, content);
  checkResourcePlace(world, address, 'write');
  const isNew = world.current.get(address.id) === undefined;
  const sent = resourceFrom(world, address, content, world.stamp());
  if (address.type === TYPES.resourceGroup && !sent.location) {
    refuse('LocationRequired', 'The location property is required for this definition.');
  }
  const body = admitWrite(evaluation, sent, apiVersion);
  world.commit([{ id: body.id, body }]);
  return { body, isNew };
}
