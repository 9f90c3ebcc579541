import { connect, openTenant } from '../../src/azure/index.js';
import { createEmulator } from '../../src/emulator/index.js';
import { idKey } from '../../src/model/ids.js';
import { grantId } from '../../src/model/kinds/grant.js';
import { readKey } from '../../src/model/live.js';
import { grantStampPrefix } from '../../src/model/stamp.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { A, group, guid, subscription } from './scripted.js';

export const ROOT = group('contoso');
export const TENANT_ID = guid(999);
export const READER_ROLE = 'acdd72a7-3385-48ef-bd42-f606fba81ae7';
export const ownership = { owner: "o'brien", environment: 'prod', root: ROOT, adoptFrom: [] };
export const OURS = { what: 'ours', id: ROOT };
export const resourceGroup = (name, number = 1) => `${subscription(number)}/resourceGroups/${name}`;
export const list = (kind, id) => ({ what: 'list', kind, id });

const RULE = { if: { field: 'type', equals: 'none' }, then: { effect: 'audit' } };
const stamped = (hash, owner = ownership.owner) =>
  hash ? { metadata: { edict: { v: 1, owner, environment: 'prod', root: ROOT, hash } } } : {};

export const definition = (name, hash, owner) => ({
  kind: 'definition',
  id: `${ROOT}${A}/policyDefinitions/${name}`,
  properties: { policyRule: RULE, ...stamped(hash, owner) },
});
export const POLICY = definition('policy');
export const builtIn = (name, version, more = {}) => ({
  id: `${A}/policyDefinitions/${name}`,
  properties: { policyRule: RULE, displayName: name, version, metadata: { version, category: 'Test' }, ...more },
});
export const assignment = (scope, name, hash, policy = POLICY) => ({
  kind: 'assignment',
  id: `${scope}${A}/policyAssignments/${name}`,
  properties: { policyDefinitionId: policy.id, ...stamped(hash) },
});
export const exemption = (scope, name, of, hash) => ({
  kind: 'exemption',
  id: `${scope}${A}/policyExemptions/${name}`,
  properties: { policyAssignmentId: of.id, exemptionCategory: 'Waiver', ...stamped(hash) },
});
export const grant = (scope, number, isOurs = true) => ({
  id: isOurs ? grantId(scope, guid(number), READER_ROLE) : `${scope}${A}/roleAssignments/${guid(number)}`,
  properties: {
    roleDefinitionId: `${A}/roleDefinitions/${READER_ROLE}`,
    principalId: guid(number),
    ...(isOurs && { description: `${grantStampPrefix(ownership)}${ROOT}${A}/policyAssignments/a` }),
  },
});

export const keysOf = (objects) => objects.map(({ id }) => idKey(id)).sort();
export const outcomeOf = (live, read) => live.outcomes.get(readKey(read));

/**
 * An emulated tenant: top > contoso > corp > subscriptions 1 and 2, and subscription 3 beside contoso.
 * `requests` records what reaches it, and `faults.intercept` may be set at any time.
 */
export async function tenantWith(resources = [], { subscriptions = [], clock = new VirtualClock(), ...options } = {}) {
  const tenant = {
    tenantId: TENANT_ID,
    managementGroups: [
      { id: 'top', parent: null },
      { id: 'contoso', parent: 'top' },
      { id: 'corp', parent: 'contoso' },
    ],
    subscriptions: [
      ...['corp', 'corp', 'top'].map((parent, index) => ({
        id: guid(index + 1),
        displayName: `S${index + 1}`,
        parent,
      })),
      ...subscriptions,
    ],
    resources: [POLICY, ...resources].map(({ kind, ...body }) => body),
  };
  const requests = [];
  const faults = {};
  const intercept = (request) => {
    requests.push(request);
    return faults.intercept?.(request);
  };
  const emulator = await createEmulator({ tenant, clock, intercept, quirks: ['recasing'], ...options });
  const transport = (request) => emulator.fetch(request);
  const client = (more) =>
    connect({ cloud: 'AzureCloud', endpoint: 'http://127.0.0.1', clock, random: () => 0.5, transport, ...more });
  const open = async ({ excluded, root = ROOT, signal, foreseen, ...more } = {}) => {
    const reader = await openTenant(await client(more), {
      ownership: { ...ownership, root },
      excluded,
      signal,
      foreseen,
    });
    const opening = requests.splice(0);
    return Object.assign(reader, { opening });
  };
  const refuse = (pattern, status = 403, code = 'AuthorizationFailed') => {
    faults.intercept = ({ id }) => (pattern.test(id) ? { status, code } : undefined);
  };
  return { emulator, clock, requests, faults, refuse, client, open, fetch: transport };
}
