import { idKey, nameOf, resourceGroupOf } from '../../model/ids.js';
import { getPath, type JsonObject, sameText } from '../../model/json.js';
import { type Address, addressOf } from '../address.js';
import { type Body, type PolicyProperties, type SentBody, TYPES } from '../bodies.js';
import { Refusal } from '../errors.js';
import { groupNode, subscriptionNode } from '../hierarchy.js';
import { KINDS, kindOf } from '../kinds.js';
import { readShape } from '../shapes.js';
import { type Problem, rejectProblems } from '../tenant-file.js';
import { resourceFrom } from '../writes.js';
import { type Backend, timeText } from './backend.js';
import { BUILT_IN_ROLES, builtInRole } from './built-in-roles.js';
import { builtInBody } from './built-ins.js';
import { StateFile } from './state-file.js';

/** Fixed, so that a seeded object reads the same in every process. */
const SEEDED_AT = timeText(Date.parse('2020-01-01T00:00:00Z'));
const DEFAULT_LOCATION = 'westeurope';
const AUDIT_KEYS = ['createdBy', 'createdOn', 'updatedBy', 'updatedOn'];

/** After everything else come the types that take defaults from what they refer to, in this order. */
const SEEDED_LAST: readonly string[] = [
  TYPES.definition,
  TYPES.set,
  TYPES.assignment,
  TYPES.exemption,
  TYPES.enrollment,
  TYPES.grant,
];

function seedTree({ store, tenantId, options: { tenant, roles = [] } }: Backend): void {
  const parentOf = (parent: string | null | undefined): string => (parent ? nameOf(parent) : tenantId);
  const groups = (tenant.managementGroups ?? []).map(({ id, parent, displayName }) =>
    groupNode(nameOf(id), sameText(nameOf(id), tenantId) ? undefined : parentOf(parent), displayName ?? undefined),
  );
  const subscriptions = (tenant.subscriptions ?? []).map(
    ({ id, parent, displayName, tags, tenantId: own, ...facts }) => {
      const isDelegated = own !== undefined && !sameText(own, tenantId);
      const [above, delegation] = isDelegated ? [undefined, { tenantId: own }] : [parentOf(parent), {}];
      return { ...subscriptionNode(nameOf(id), above, displayName ?? undefined, { ...facts, ...delegation }), tags };
    },
  );
  const root = groupNode(tenantId, undefined, 'Tenant Root Group');
  for (const body of [root, ...groups, ...subscriptions, ...BUILT_IN_ROLES, ...roles.map(builtInRole)])
    store.write(body.id, body);
}

/** Adds a definition or set at the tenant's scope, or another version of one. */
export function addBuiltIn(backend: Backend, content: JsonObject & { readonly id: string }): void {
  const [, id = '', version] = /^(.*?)(?:\/versions\/([^/]+))?$/is.exec(content.id) ?? [];
  const kind = addressOf(id).type === TYPES.set ? KINDS.set : KINDS.definition;
  const { properties } = readShape<SentBody<PolicyProperties>>(content, kind.shape, { lenient: true });
  const members = kind === KINDS.set && { policyDefinitions: [] };
  backend.builtIns.add(builtInBody(nameOf(id), { ...members, ...properties, version: version ?? properties.version }));
}

function seededBody(backend: Backend, address: Address, content: JsonObject): Body {
  const kind = kindOf(address.type);
  if (kind === undefined) return resourceFrom(backend, address, content, SEEDED_AT);
  const sent = readShape<SentBody>(content, kind.shape, { lenient: true, newer: backend.newerMembers });
  const body = kind.store({ backend, address, sent, old: undefined, time: SEEDED_AT });
  // What the file says of an object's past is kept.
  const past = AUDIT_KEYS.map((key) => [key, getPath(sent.properties, 'metadata', key)]).filter(([, value]) => value);
  if (past.length === 0) return body;
  const metadata = { ...(body.properties.metadata as JsonObject), ...Object.fromEntries(past) };
  return { ...body, properties: { ...body.properties, metadata } };
}

function seedResource(backend: Backend, content: JsonObject & { readonly id: string }): void {
  const address = addressOf(content.id);
  if (address.scope === '' && /^microsoft\.authorization\/policy(set)?definitions/.test(address.type)) {
    addBuiltIn(backend, content);
    return;
  }
  const group = resourceGroupOf(address.parent);
  if (group && backend.current.get(group) === undefined) {
    seedResource(backend, { id: group, location: content.location ?? DEFAULT_LOCATION });
  }
  const body = seededBody(backend, address, content);
  backend.store.write(body.id, body);
}

/** Fills the backend from the tenant file. Policy objects are normalised but not judged. */
export function seed(backend: Backend): void {
  seedTree(backend);
  const resources = (backend.options.tenant.resources ?? []).map((content, index) => {
    return { content, index, rank: SEEDED_LAST.indexOf(addressOf(content.id).type) };
  });
  const problems: Problem[] = [];
  for (const { content, index } of resources.sort((a, b) => a.rank - b.rank)) {
    try {
      seedResource(backend, content);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push({ path: ['resources', index], message: error.message });
    }
  }
  rejectProblems(backend.options.tenant, problems);
}

/** Lays earlier writes over the seeded backend, and has later ones saved. */
export function restoreSaved(backend: Backend, directory: string): void {
  const seeded = new Set(backend.current.all().map(({ id }) => idKey(id)));
  const stateFile = new StateFile(directory, (id) => seeded.has(idKey(id)));
  const saved = [...stateFile.load()];
  for (const [id, body] of saved) backend.restore(id, body ?? undefined);
  // What lay in a group or subscription that has left the tenant file is gone with it.
  const home = /^\/(subscriptions|providers\/Microsoft\.Management\/managementGroups)\/[^/]+/i;
  for (const [id] of saved) {
    const node = home.exec(id)?.[0];
    if (node && backend.current.get(node) === undefined) backend.restore(id, undefined);
  }
  backend.stateFile = stateFile;
}
