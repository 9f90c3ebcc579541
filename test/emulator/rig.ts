import { createEmulator } from '../../src/emulator/index.js';
import { builtInsIn } from '../support/built-ins.js';
import { VirtualClock } from '../support/virtual-clock.js';

export const TENANT_ID = '11111111-1111-1111-1111-111111111111';
export const guid = (number) => `00000000-0000-0000-0000-${String(number).padStart(12, '0')}`;
export const group = (name) => `/providers/Microsoft.Management/managementGroups/${name}`;
export const [ROOT, ZONES, SIBLING] = ['contoso', 'zones', 'sibling'].map(group);
export const [SUB, OTHER_SUB, HUB_SUB] = [1, 2, 3].map((number) => `/subscriptions/${guid(number)}`);
export const APP = `${SUB}/resourceGroups/app`;
export const VAULT = `${APP}/providers/Microsoft.KeyVault/vaults/kv1`;
export const USER_IDENTITY = `${APP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/deployer`;

const idOf = (collection) => (scope, name) => `${scope}/providers/Microsoft.Authorization/${collection}/${name}`;
export const definitionId = idOf('policyDefinitions');
export const setId = idOf('policySetDefinitions');
export const assignmentId = idOf('policyAssignments');
export const exemptionId = idOf('policyExemptions');
export const grantId = idOf('roleAssignments');
export const roleId = (name) => idOf('roleDefinitions')('', name);
export const CONTRIBUTOR = roleId('b24988ac-6180-42a0-ab88-20f7382dd24c');

export function tenantWith(resources = []) {
  return {
    tenantId: TENANT_ID,
    managementGroups: [
      { id: 'contoso', parent: null },
      { id: 'zones', parent: 'contoso' },
      { id: 'sibling', parent: 'contoso' },
    ],
    subscriptions: [
      { id: guid(1), displayName: 'Payments', parent: 'zones' },
      { id: guid(2), displayName: 'Shop', parent: 'zones' },
      { id: guid(3), displayName: 'Hub', parent: 'sibling' },
    ],
    resources: [{ id: VAULT, location: 'westeurope' }, { id: USER_IDENTITY, location: 'westeurope' }, ...resources],
  };
}

/** A definition whose rule uses each of the parameters. */
export function definition(parameters = {}, more = {}) {
  const uses = Object.keys(parameters).map((name) => ({ value: `[string(parameters('${name}'))]`, equals: 'x' }));
  const policyRule = { if: { anyOf: [{ field: 'name', equals: 'bad' }, ...uses] }, then: { effect: 'audit' } };
  return { properties: { parameters, policyRule, ...more } };
}
export const set = (policyDefinitions, more = {}) => ({ properties: { policyDefinitions, ...more } });
export const member = (policyDefinitionId, policyDefinitionReferenceId, more = {}) => ({
  policyDefinitionId,
  policyDefinitionReferenceId,
  ...more,
});
export const assignment = (policyDefinitionId, more = {}, top = {}) => ({
  properties: { policyDefinitionId, ...more },
  ...top,
});
export const exemption = (policyAssignmentId, more = {}) => ({
  properties: { policyAssignmentId, exemptionCategory: 'Waiver', ...more },
});
export const grant = (principalId, roleDefinitionId = CONTRIBUTOR, more = {}) => ({
  properties: { principalId, roleDefinitionId, ...more },
});
export const WITH_IDENTITY = { identity: { type: 'SystemAssigned' }, location: 'westeurope' };

/** An emulator on a virtual clock, and a small client for it. */
export async function rig({ resources, providers, builtIns: folder, ...options } = {}) {
  const clock = options.clock ?? new VirtualClock();
  const builtIns = await builtInsIn(folder);
  const emulator = await createEmulator({
    tenant: { ...tenantWith(resources), providers },
    ...options,
    builtIns,
    clock,
  });
  async function send(method, path, body) {
    const url = new URL(path, 'http://127.0.0.1');
    url.searchParams.set('api-version', '2025-03-01');
    const init = { method, headers: { authorization: 'Bearer any' }, body: body && JSON.stringify(body) };
    const response = await emulator.fetch(new Request(url, init));
    const text = await response.text();
    const json = text ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, body: json, code: json?.error?.code };
  }
  async function accepted(method, path, body) {
    const answer = await send(method, path, body);
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }
  async function list(path, method = 'GET') {
    const page = await accepted(method, path);
    const next = page.nextLink ?? page['@odata.nextLink'];
    return [...page.value, ...(next ? await list(next, method) : [])];
  }
  const GRAPH = '/providers/Microsoft.ResourceGraph/resources';
  return {
    emulator,
    clock,
    send,
    list,
    get: (path) => accepted('GET', path),
    put: (path, body) => accepted('PUT', path, body),
    remove: (path) => accepted('DELETE', path),
    names: async (path) => (await list(path)).map(({ name }) => name).sort(),
    graph: (query, more = {}) => send('POST', GRAPH, { query, ...more }),
    rows: async (query, more = {}) => (await accepted('POST', GRAPH, { query, ...more })).data,
  };
}
