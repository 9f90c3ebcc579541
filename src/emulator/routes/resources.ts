import { scopeLevel, subscriptionOf } from '../../model/ids.js';
import { isJsonObject } from '../../model/json.js';
import { liesWithin } from '../address.js';
import { type Body, TYPES, typeOf } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { isTracked, removalOf } from '../hierarchy.js';
import { admitDelete } from '../policy/admission.js';
import { deployAfterWrite } from '../policy/remediate-resource.js';
import { checkChangeable, checkScopeExists, notFound } from '../rules/scopes.js';
import { indexKey } from '../state/store.js';
import { checkResourcePlace, writeAny } from '../writes.js';
import { type Answer, type Call, filterOf, ok, page, passes, queryOption, type Routes } from './call.js';

function resourceAt({ backend: { current }, address }: Call): Body {
  const body = current.get(address.id);
  if (body === undefined) throw notFound(current, address.id);
  return body;
}

function putResource(call: Call): Answer {
  const { body, isNew } = writeAny(call, call.address, call.body, queryOption(call, 'api-version'));
  deployAfterWrite(call, body.id);
  return { status: isNew ? 201 : 200, body };
}

/** Each key that is sent replaces the stored one, and so does each key of `properties`. */
function patchResource(call: Call): Answer {
  const [old, changes] = [resourceAt(call), call.body];
  if (!isJsonObject(changes)) refuse('InvalidRequestContent', 'The request content must be an object.');
  const properties = { ...old.properties, ...(isJsonObject(changes.properties) && changes.properties) };
  return putResource({ ...call, body: { ...old, ...changes, properties } });
}

function deleteResource({ backend, evaluation, address }: Call): Answer {
  checkResourcePlace(backend, address, 'delete');
  const old = backend.current.get(address.id);
  if (old === undefined) return { status: 204 };
  const removal = removalOf(backend.current, old, 'with-lag');
  const contents = removal.map(({ id }) => id).filter((id) => id !== old.id);
  for (const id of contents) checkChangeable(backend.current, id, 'delete');
  admitDelete(evaluation, old, address.type === TYPES.resourceGroup ? contents : []);
  backend.commit(removal);
  return { status: 200 };
}

function listOfType(call: Call): Answer {
  const { type, parent } = call.address;
  if (parent === '') throw new Refusal(404, 'InvalidResourceType', `The resource type '${type}' could not be found.`);
  checkScopeExists(call.backend.current, parent);
  const reachesDown = scopeLevel(parent) === 'subscription' && type !== 'microsoft.insights/diagnosticsettings';
  return page(call, call.backend.lagged.list((reachesDown ? indexKey.under : indexKey.at)(type, parent)));
}

function listResources(call: Call): Answer {
  const { backend, address } = call;
  checkScopeExists(backend.current, address.parent);
  const terms = filterOf(call, ['resourceType', 'location', 'name']);
  const matches = (body: Body): boolean =>
    liesWithin(body.id, address.parent) &&
    passes(terms, 'resourceType', typeOf(body)) &&
    passes(terms, 'location', body.location) &&
    passes(terms, 'name', body.name);
  return page(
    call,
    backend.lagged
      .list(indexKey.allIn(subscriptionOf(address.parent) ?? ''))
      .filter(isTracked)
      .filter(matches),
  );
}

export const RESOURCE_ROUTES: Routes = {
  [`GET ${TYPES.subscription}/resources`]: listResources,
  [`GET ${TYPES.resourceGroup}/resources`]: listResources,
};

/** For every type that has no route of its own. */
export const ANY_TYPE_ROUTES: Routes = {
  GET: listOfType,
  'GET/*': (call) => ok(resourceAt(call)),
  'PATCH/*': patchResource,
  'PUT/*': putResource,
  'DELETE/*': deleteResource,
};
