import { scopeLevel, subscriptionOf } from '../../model/ids.js';
import { isJsonObject, type Json } from '../../model/json.js';
import { type Address, liesWithin } from '../address.js';
import { type Body, type Draft, TYPES, typeOf } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { removalOf } from '../hierarchy.js';
import { readShape, type Shape } from '../normalise/shape.js';
import { storedResource } from '../normalise/stored.js';
import { checkChangeable, checkScopeExists, notFound } from '../rules/scopes.js';
import { shelf } from '../state/store.js';
import type { World } from '../state/world.js';
import { type Answer, type Call, ok, type Routes } from './call.js';
import { filterOf, passes } from './filter.js';
import { isPlainResource } from './lists.js';
import { page } from './paging.js';

const RESOURCE: Shape = {
  typeName: 'ResourceDefinition',
  open: true,
  members: { properties: 'object', location: 'string', tags: 'object', identity: 'object' },
};

/** A resource as it would be stored. Its `properties` may be left out. */
export function resourceFrom(world: World, address: Address, content: Json | undefined, time: string): Body {
  const draft = readShape<Draft>(isJsonObject(content) ? { properties: {}, ...content } : content, RESOURCE);
  return storedResource({ world, address, draft, old: world.current.get(address.id), time });
}

function checkResourcePlace({ world, address }: Call, operation: 'write' | 'delete'): void {
  const isScope = scopeLevel(address.id) === 'subscription' || address.scope === '';
  if (address.type !== TYPES.resourceGroup && isScope) {
    throw new Refusal(405, 'MethodNotAllowed', `The emulator cannot ${operation} '${address.id}'.`);
  }
  checkScopeExists(world.current, address.parent);
  checkChangeable(world.current, address.id, operation);
}

function getResource({ world: { current }, address }: Call): Answer {
  const body = current.get(address.id);
  if (body === undefined) throw notFound(current, address.id);
  return ok(body);
}

function putResource(call: Call): Answer {
  const { world, address } = call;
  checkResourcePlace(call, 'write');
  const old = world.current.get(address.id);
  const body = resourceFrom(world, address, call.body, world.stamp());
  if (address.type === TYPES.resourceGroup && !body.location) {
    refuse('LocationRequired', 'The location property is required for this definition.');
  }
  world.commit([{ id: body.id, body }]);
  return { status: old ? 200 : 201, body };
}

function deleteResource(call: Call): Answer {
  const { world, address } = call;
  checkResourcePlace(call, 'delete');
  const old = world.current.get(address.id);
  if (old === undefined) return { status: 204 };
  world.commit(removalOf(world.current, old, 'with-lag'));
  return { status: 200 };
}

function heldIn({ world, address: { parent } }: Call, shelfIn: (subscription: string) => string): Body[] {
  checkScopeExists(world.current, parent);
  return world.lagged.list(shelfIn(subscriptionOf(parent) ?? '')).filter(({ id }) => liesWithin(id, parent));
}

function listOfType(call: Call): Answer {
  const { type, parent } = call.address;
  if (parent === '') throw new Refusal(404, 'InvalidResourceType', `The resource type '${type}' could not be found.`);
  if (scopeLevel(parent) === 'subscription')
    return page(
      call,
      heldIn(call, (id) => shelf.inSubscription(type, id)),
    );
  checkScopeExists(call.world.current, parent);
  return page(call, call.world.lagged.list(shelf.at(type, parent)));
}

function listResources(call: Call): Answer {
  const terms = filterOf(call, ['resourceType', 'location', 'name']);
  const matches = (body: Body): boolean =>
    passes(terms, 'resourceType', typeOf(body)) &&
    passes(terms, 'location', body.location) &&
    passes(terms, 'name', body.name);
  return page(call, heldIn(call, shelf.allIn).filter(isPlainResource).filter(matches));
}

export const RESOURCE_ROUTES: Routes = {
  [`GET ${TYPES.subscription}/resources`]: listResources,
  [`GET ${TYPES.resourceGroup}/resources`]: listResources,
};

/** For every type that has no route of its own. */
export const ANY_TYPE_ROUTES: Routes = {
  GET: listOfType,
  'GET/*': getResource,
  'PUT/*': putResource,
  'DELETE/*': deleteResource,
};
