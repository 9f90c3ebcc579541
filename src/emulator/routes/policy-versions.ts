// How custom versions behave is from Az PowerShell's recorded tests.

import { nameOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { addressOf } from '../address.js';
import { type Policy, type PolicyProperties, type SentBody, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { KINDS, type ObjectRules } from '../kinds.js';
import { checkChangeable } from '../rules/scopes.js';
import { readShape } from '../shapes.js';
import { indexKey } from '../state/store.js';
import { byNewest, versionList, versionOf } from '../versions.js';
import { checkPlace } from '../writes.js';
import { type Answer, type Call, ok, page, type Routes } from './call.js';
import { found, shown } from './objects.js';

function asVersion(policy: Policy): Policy {
  if (policy.type.endsWith('/versions')) return policy;
  const name = versionOf(policy);
  const { versions: _listed, ...properties } = policy.properties;
  return { ...policy, properties, id: `${policy.id}/versions/${name}`, type: `${policy.type}/versions`, name };
}

function versionsOf(call: Call, kind: ObjectRules): Policy[] {
  return call.backend.current.bodiesOf(found(call, kind, call.address.parent).id).map(asVersion);
}

function getVersion(call: Call, kind: ObjectRules): Answer {
  const version = versionsOf(call, kind).find(({ name }) => sameText(name, call.address.name));
  if (version) return ok(shown(call, version));
  const message = `Version '${call.address.name}' of the ${kind.noun} '${nameOf(call.address.parent)}' could not be found.`;
  throw new Refusal(404, kind.notFoundCode, message);
}

function parentToChange(call: Call, kind: ObjectRules, operation: 'write' | 'delete'): Policy {
  checkPlace(call, kind, false);
  checkChangeable(call.backend.current, call.address.id, operation);
  return found(call, kind, call.address.parent);
}

function listing(parent: Policy, versions: readonly string[]): { id: string; body: Policy } {
  return { id: parent.id, body: { ...parent, properties: { ...parent.properties, versions: versionList(versions) } } };
}

function putVersion(call: Call, kind: ObjectRules): Answer {
  const { backend, address } = call;
  const parent = parentToChange(call, kind, 'write');
  const version = address.name ?? '';
  if (byNewest(version, versionOf(parent)) <= 0) {
    refuse('InvalidPolicyDefinitionVersion', `Only a version below '${versionOf(parent)}' can be written here.`);
  }
  const { properties } = readShape<SentBody<PolicyProperties>>(call.body, kind.shape);
  const sent = { properties: { ...properties, version } };
  const write = { backend, address: addressOf(parent.id), sent, old: undefined, time: backend.nextWriteTime() };
  kind.check(write);
  const body = asVersion(kind.store(write));
  const status = backend.current.get(body.id) ? 200 : 201;
  backend.commit([{ id: body.id, body }, listing(parent, [version, ...(parent.properties.versions ?? [])])]);
  return { status, body };
}

function deleteVersion(call: Call, kind: ObjectRules): Answer {
  const { backend, address } = call;
  const parent = parentToChange(call, kind, 'delete');
  if (sameText(address.name, versionOf(parent))) {
    const code = `InvalidDeletePolicy${kind === KINDS.set ? 'Set' : ''}DefinitionRequest`;
    refuse(code, `Deleting the latest version of a ${kind.noun} is not allowed.`);
  }
  if (backend.current.get(address.id) === undefined) return { status: 204 };
  const kept = parent.properties.versions?.filter((version) => !sameText(version, address.name)) ?? [];
  backend.commit([{ id: address.id }, listing(parent, kept)]);
  return { status: 200 };
}

function listAllVersions(call: Call, name: 'definition' | 'set'): Answer {
  const { backend, address } = call;
  checkPlace(call, KINDS[name], true);
  const type = TYPES[name];
  const policies = address.scope ? backend.lagged.list(indexKey.at(type, address.scope)) : backend.builtIns.list(type);
  return page(call, policies.flatMap(({ id }) => backend.lagged.bodiesOf(id)).map(asVersion));
}

function routesOf(name: 'definition' | 'set', action: string): Routes {
  const [type, kind] = [`${TYPES[name]}/versions`, KINDS[name]];
  return {
    [`GET ${type}`]: (call) => page(call, versionsOf(call, kind)),
    [`GET ${type}/*`]: (call) => getVersion(call, kind),
    [`PUT ${type}/*`]: (call) => putVersion(call, kind),
    [`DELETE ${type}/*`]: (call) => deleteVersion(call, kind),
    [`POST microsoft.authorization/${action}`]: (call) => listAllVersions(call, name),
    [`GET microsoft.authorization/${action}`]: (call) => listAllVersions(call, name),
  };
}

export const VERSION_ROUTES: Routes = {
  ...routesOf('definition', 'listpolicydefinitionversions'),
  ...routesOf('set', 'listpolicysetdefinitionversions'),
};
