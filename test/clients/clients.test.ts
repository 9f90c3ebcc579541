// Microsoft's own clients, unchanged, over TLS. They check each status, and follow pages and long-running operations.
import { AuthorizationManagementClient } from '@azure/arm-authorization';
import { PolicyClient } from '@azure/arm-policy';
import { PolicyInsightsClient } from '@azure/arm-policyinsights';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serveEmulator } from '../../src/emulator/index.js';
import { ADD_TAG, assign, TAG_ROLE, vaultId } from '../emulator/policies.js';
import { APP, CONTRIBUTOR, definition, guid, rig, SUB, VAULT, WITH_IDENTITY, ZONES } from '../emulator/rig.js';

const credential = { getToken: async () => ({ token: 'any', expiresOnTimestamp: Date.now() + 3_600_000 }) };

async function connected(Client, options = {}) {
  const azure = await rig({ pageSize: 2, ...options });
  const served = await serveEmulator(azure.emulator, { port: 0, tls: true });
  onTestFinished(() => served.close());
  const client = new Client(credential, guid(1), { endpoint: served.url, tlsOptions: { ca: served.certificate } });
  client.pipeline.removePolicy({ name: 'proxyPolicy' });
  return { azure, client };
}

async function all(pages) {
  const items = [];
  for await (const item of pages) items.push(item);
  return items;
}

describe('@azure/arm-policy', () => {
  it('creates, reads, updates and deletes definitions, sets and assignments', async () => {
    const { azure, client } = await connected(PolicyClient);
    const { policyDefinitions: definitions, policySetDefinitions: sets, policyAssignments: assignments } = client;
    const defined = await definitions.createOrUpdateAtManagementGroup('zones', 'd', definition().properties);
    expect(defined).toMatchObject({
      policyType: 'Custom',
      mode: 'Indexed',
      systemData: { createdAt: expect.any(Date) },
    });
    const gathered = await sets.createOrUpdate('s', { policyDefinitions: [{ policyDefinitionId: defined.id }] });
    const body = { policyDefinitionId: gathered.id, ...WITH_IDENTITY };
    const { id, identity } = await assignments.create(APP, 'with space', body);
    await assignments.create(APP, 'with space', { ...body, description: 'again' });
    const resourceSelectors = [{ name: 'west', selectors: [{ kind: 'resourceLocation', in: ['westeurope'] }] }];
    await assignments.update(APP, 'with space', { resourceSelectors });
    expect(await assignments.get(APP, 'with space')).toMatchObject({
      id,
      identity,
      description: 'again',
      resourceSelectors,
    });
    expect(await all(assignments.listForResourceGroup('app'))).toMatchObject([{ id }]);
    await expect(sets.delete('s')).rejects.toMatchObject({
      statusCode: 400,
      code: 'InvalidDeletePolicySetDefinitionRequest',
    });
    await assignments.delete(APP, 'with space');
    await sets.delete('s');
    await definitions.deleteAtManagementGroup('zones', 'd');
    await expect(sets.get('s')).rejects.toMatchObject({ statusCode: 404, code: 'PolicySetDefinitionNotFound' });
    expect(Object.values(azure.emulator.snapshot()).flat()).toEqual([]);
  });

  it('pages through built-ins, and filters', async () => {
    const { client } = await connected(PolicyClient);
    await client.policyDefinitions.createOrUpdate('d', definition().properties);
    const builtIns = await all(client.policyDefinitions.listBuiltIn());
    expect(builtIns.length).toBeGreaterThan(2);
    expect(await all(client.policyDefinitions.list())).toHaveLength(builtIns.length + 1);
    expect(await all(client.policyDefinitions.list({ filter: "policyType eq 'Custom'" }))).toMatchObject([
      { name: 'd' },
    ]);
    expect(await client.policyDefinitions.getBuiltIn(builtIns[0].name)).toEqual(builtIns[0]);
  });
});

describe('@azure/arm-authorization', () => {
  it('grants, lists and revokes roles', async () => {
    const { roleAssignments: grants } = (await connected(AuthorizationManagementClient)).client;
    const body = { principalId: guid(9), roleDefinitionId: CONTRIBUTOR, principalType: 'ServicePrincipal' };
    for (const [n, scope] of [ZONES, SUB, VAULT].entries()) await grants.create(scope, guid(n), body);
    await expect(grants.create(SUB, guid(5), body)).rejects.toMatchObject({
      statusCode: 409,
      code: 'RoleAssignmentExists',
    });
    expect(await grants.get(SUB, guid(1))).toMatchObject({ scope: SUB, createdOn: expect.any(Date) });
    expect(await all(grants.listForSubscription({ filter: `principalId eq '${guid(9)}'` }))).toHaveLength(3);
    await grants.delete(SUB, guid(1));
    expect(await all(grants.listForScope(SUB, { filter: 'atScope()' }))).toMatchObject([{ scope: ZONES }]);
  });

  it('writes a custom role, finds roles by name, and reads permissions', async () => {
    const { roleDefinitions: roles, permissions } = (await connected(AuthorizationManagementClient)).client;
    await roles.createOrUpdate(SUB, guid(7), {
      roleName: 'Mine',
      assignableScopes: [SUB],
      permissions: [{ actions: ['*/read'] }],
    });
    expect(await roles.get(SUB, guid(7))).toMatchObject({ roleName: 'Mine', roleType: 'CustomRole' });
    expect(await all(roles.list(SUB, { filter: "roleName eq 'Contributor'" }))).toMatchObject([
      { id: SUB + CONTRIBUTOR },
    ]);
    expect(await roles.delete(SUB, guid(7))).toMatchObject({ name: guid(7) });
    expect(await all(permissions.listForResourceGroup('app'))).toMatchObject([{ actions: ['*'] }]);
  });
});

describe('@azure/arm-policyinsights', () => {
  it('scans, queries states, and remediates', async () => {
    const resources = ['kv2', 'kv3'].map((name) => ({ id: vaultId(APP, name), location: 'westeurope' }));
    const { azure, client } = await connected(PolicyInsightsClient, { resources, complianceDelay: 86_400_000 });
    const { policyStates: states, remediations } = client;
    const { id, give } = await assign(azure, 'tag', ADD_TAG);
    await give(TAG_ROLE, ZONES);
    const queryOptions = { filter: "complianceState eq 'NonCompliant'" };
    const faulty = () => all(states.listQueryResultsForManagementGroup('latest', 'zones', { queryOptions }));
    expect(await faulty()).toEqual([]);
    await states.beginTriggerSubscriptionEvaluationAndWait(guid(1), { updateIntervalInMs: 0 });
    expect(await faulty()).toMatchObject(
      Array(3).fill({ policyAssignmentId: id.toLowerCase(), timestamp: expect.any(Date) }),
    );
    const summary = await states.summarizeForSubscriptionLevelPolicyAssignment('latest', guid(1), 'tag');
    expect(summary.value).toMatchObject([{ results: { nonCompliantResources: 3 } }]);

    await remediations.createOrUpdateAtSubscription('fix', { policyAssignmentId: id });
    expect(await all(remediations.listForSubscription())).toMatchObject([{ provisioningState: 'Succeeded' }]);
    expect(await all(remediations.listDeploymentsAtSubscription('fix'))).toMatchObject(
      Array(3).fill({ status: 'Succeeded' }),
    );
    await expect(remediations.cancelAtSubscription('fix')).rejects.toMatchObject({ statusCode: 400 });
    expect(await remediations.deleteAtSubscription('fix')).toMatchObject({ name: 'fix' });
    expect(await faulty()).toEqual([]);
  });
});
