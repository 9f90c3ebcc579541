import { describe, expect, it } from 'vitest';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { scratchFolder } from '../support/scratch.js';
import {
  ADD_TAG,
  assign,
  deploying,
  HUB_ROLE,
  HUB_RULE,
  INSIGHTS,
  IS_VAULT,
  LOGS_ROLE,
  policy,
  settingOf,
  TAG_ROLE,
  vaultId,
} from './policies.js';
import {
  APP,
  assignment,
  assignmentId,
  CONTRIBUTOR,
  definitionId,
  grant,
  grantId,
  guid,
  HUB_SUB,
  member,
  OTHER_SUB,
  rig,
  roleId,
  SUB,
  set,
  setId,
  VAULT,
  WITH_IDENTITY,
  ZONES,
} from './rig.js';

const HUB = { id: HUB_RULE };
const LAG = 20_000;
const HOUR = 3_600_000;
const OTHER_VAULT = vaultId(`${OTHER_SUB}/resourceGroups/shop`, 'kv2');
const taskId = (scope, name = 'fix') => `${scope}${INSIGHTS}/remediations/${name}`;
const vaults = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: vaultId(APP, `v${n}`), location: 'westeurope' }));

async function remediate(azure, policyAssignmentId, more = {}, scope = ZONES) {
  await azure.put(taskId(scope), { properties: { policyAssignmentId, ...more } });
  azure.clock.advance(HOUR);
  const { properties } = await azure.get(taskId(scope));
  const rows = await azure.list(`${taskId(scope)}/listDeployments`, 'POST');
  const errors = rows.flatMap(({ error }) => error ?? []);
  return { state: properties.provisioningState, ...properties.deploymentStatus, rows, errors };
}

describe('deployIfNotExists', () => {
  const ALL_GRANTS = [
    [LOGS_ROLE, ZONES],
    [HUB_ROLE, HUB_RULE],
  ];

  it('creates the setting of each vault in two subscriptions, after which they comply', async () => {
    const azure = await rig({ resources: [{ id: OTHER_VAULT, location: 'westeurope' }, HUB] });
    const { id, give } = await assign(azure, 'logs', deploying());
    for (const [role, scope] of ALL_GRANTS) await give(role, scope);
    expect(await remediate(azure, id)).toMatchObject({ state: 'Succeeded', successfulDeployments: 2 });
    for (const vault of [VAULT, OTHER_VAULT]) {
      const setting = await azure.get(settingOf(vault));
      expect([setting.properties, setting.location]).toEqual([{ eventHubAuthorizationRuleId: HUB_RULE }, undefined]);
    }
    expect(await remediate(azure, id)).toMatchObject({ state: 'Succeeded', totalDeployments: 0 });
  });

  it.each([
    ['no role at all', [], 'AuthorizationFailed', 'Microsoft.Resources/deployments/write'],
    [
      'a role that can deploy but not write the setting',
      [[TAG_ROLE, ZONES]],
      'AuthorizationFailed',
      'diagnosticSettings/write',
    ],
    ['a role in another subscription only', [[CONTRIBUTOR, OTHER_SUB]], 'AuthorizationFailed', SUB],
    [
      'no role at the hub',
      [
        [LOGS_ROLE, ZONES],
        [HUB_ROLE, ZONES],
      ],
      'LinkedAuthorizationFailed',
      HUB_RULE,
    ],
    [
      'the wrong role at the hub',
      [
        [LOGS_ROLE, ZONES],
        [LOGS_ROLE, HUB_SUB],
      ],
      'LinkedAuthorizationFailed',
      'listKeys',
    ],
    ['an unknown role that the policy does not list', [[roleId(guid(9)), ZONES]], 'AuthorizationFailed', 'deployments'],
  ])('fails with %s', async (_name, grants, code, detail) => {
    const azure = await rig();
    const { id, give } = await assign(azure, 'logs', deploying());
    for (const [role, scope] of grants) await give(role, scope);
    const errors = [{ code, message: expect.stringContaining(detail) }];
    expect(await remediate(azure, id)).toMatchObject({ state: 'Failed', failedDeployments: 1, errors });
    expect(azure.emulator.get(settingOf(VAULT))).toBeUndefined();
  });

  it('takes an unknown role that the policy lists for a sufficient one', async () => {
    const azure = await rig();
    const { id, give } = await assign(azure, 'logs', deploying(undefined, [roleId(guid(9))]));
    for (const scope of [SUB, HUB_SUB]) await give(roleId(guid(9)), scope);
    expect(await remediate(azure, id)).toMatchObject({ state: 'Succeeded', successfulDeployments: 1 });
  });

  it('fails while a grant is fresh, however late the task is looked at, and at once after a revocation', async () => {
    const azure = await rig({ lag: LAG, complianceDelay: 0, resources: [HUB] });
    const { id, give } = await assign(azure, 'logs', deploying());
    await give(LOGS_ROLE, ZONES);
    const hubGrant = await give(HUB_ROLE, HUB_RULE);
    azure.clock.advance(LAG);
    expect((await remediate(azure, id)).errors).toMatchObject([{ code: 'AuthorizationFailed' }]);
    await azure.remove(hubGrant.id);
    expect((await remediate(azure, id)).errors).toMatchObject([{ code: 'LinkedAuthorizationFailed' }]);
    await give(HUB_ROLE, HUB_RULE);
    azure.clock.advance(2 * LAG);
    expect(await remediate(azure, id)).toMatchObject({ state: 'Succeeded', successfulDeployments: 1 });
  });

  const child = (name, properties = {}) => ({
    type: 'Microsoft.KeyVault/vaults/secrets',
    apiVersion: '1',
    name,
    properties,
  });
  it.each([
    ['an undeclared parameter', child("[parameters('none')]"), 'InvalidTemplate'],
    [
      'a value that only Azure has',
      child('kv1/s', { key: `[listKeys('${HUB_RULE}', '1').primaryKey]` }),
      'EmulatorCannotEvaluate',
    ],
    ['a parent that is not there', child('other/s'), 'ResourceNotFound'],
    [
      'a resource that another policy denies',
      { ...child('kv1/denied'), location: 'westeurope' },
      'RequestDisallowedByPolicy',
    ],
  ])('reports a template with %s', async (_name, resource, code) => {
    const azure = await rig();
    await assign(azure, 'deny', policy({ field: 'name', equals: 'denied' }, 'deny'));
    const { id, give } = await assign(azure, 'logs', deploying([resource]));
    await give(CONTRIBUTOR, ZONES);
    expect((await remediate(azure, id)).errors).toMatchObject([{ code }]);
  });

  it.each([
    ['Default', true],
    ['DoNotEnforce', false],
  ])('under %s, deploys after a write: %s', async (enforcementMode, deploys) => {
    const azure = await rig({ resources: [HUB] });
    const { give } = await assign(azure, 'logs', deploying(), { enforcementMode });
    for (const [role, scope] of ALL_GRANTS) await give(role, scope);
    await azure.put(vaultId(APP, 'new'), { location: 'westeurope' });
    expect([vaultId(APP, 'new'), VAULT].map((vault) => Boolean(azure.emulator.get(settingOf(vault))))).toEqual([
      deploys,
      false,
    ]);
  });
});

describeWithCorpus("Microsoft's own Key Vault policies", () => {
  it.each([
    ['ed7c8c13-51e7-49d1-8a43-8490431a0da2', { eventHubRuleId: HUB_RULE }],
    ['71153be3-4742-4aae-9aec-150f7589311b', { eventHubAuthorizationRuleId: HUB_RULE, resourceLocation: 'westeurope' }],
  ])('%s deploys a setting that satisfies it', async (name, values) => {
    const azure = await rig({ builtIns: BUILT_INS, resources: [HUB] });
    const parameters = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }]));
    const { id, identity } = await azure.put(
      assignmentId(ZONES, 'logs'),
      assignment(definitionId('', name), { parameters }, WITH_IDENTITY),
    );
    const roles = azure.emulator.get(definitionId('', name)).properties.policyRule.then.details.roleDefinitionIds;
    const needs = roles.flatMap((role) => [ZONES, HUB_RULE].map((scope) => ({ role, scope })));
    for (const [n, { role, scope }] of needs.entries())
      await azure.put(grantId(scope, guid(n)), grant(identity.principalId, role));
    expect(await remediate(azure, id)).toMatchObject({ errors: [], successfulDeployments: 1 });
    expect(await remediate(azure, id)).toMatchObject({ totalDeployments: 0 });
  });
});

describe('a remediation task', () => {
  async function tagging(options = {}, scope = ZONES) {
    const azure = await rig(options);
    const { id, give } = await assign(azure, 'tag', ADD_TAG);
    await give(TAG_ROLE, scope);
    azure.clock.advance(2 * LAG);
    const tagged = () => azure.emulator.list('Microsoft.KeyVault/vaults').filter(({ tags }) => tags?.team).length;
    const start = (name, more = {}) =>
      azure.send('PUT', taskId(SUB, name), { properties: { policyAssignmentId: id, ...more } });
    return { azure, id, tagged, start };
  }

  it('stops at 500 resources unless told otherwise', async () => {
    const { azure, id, tagged } = await tagging({ resources: vaults(1199) });
    expect(await remediate(azure, id)).toMatchObject({ state: 'Succeeded', totalDeployments: 500 });
    expect(tagged()).toBe(500);
    expect((await remediate(azure, id, { resourceCount: 50_000 })).rows).toHaveLength(700);
    expect(tagged()).toBe(1200);
  });

  it('succeeds at once, having done nothing, where there is no compliance data', async () => {
    const { azure, id, tagged, start } = await tagging({ lag: LAG });
    const { body } = await start('Early');
    expect(body).toMatchObject({ id: taskId(SUB, 'early').toLowerCase(), name: 'early' });
    expect(body.properties).toMatchObject({ provisioningState: 'Succeeded', policyAssignmentId: id.toLowerCase() });
    expect(tagged()).toBe(0);
    await remediate(azure, id, { resourceDiscoveryMode: 'ReEvaluateCompliance' }, SUB);
    expect(tagged()).toBe(1);
  });

  it('passes through its states, and cannot be replaced or deleted meanwhile', async () => {
    const { azure, start } = await tagging({ lag: LAG, resources: vaults(14), deploymentDuration: 1000 });
    const states = [
      (await start('fix', { resourceDiscoveryMode: 'ReEvaluateCompliance' })).body.properties.provisioningState,
    ];
    expect((await start('FIX')).code).toBe('InvalidUpdateRemediationRequest');
    expect((await azure.send('DELETE', taskId(SUB))).code).toBe('InvalidDeleteRemediationRequest');
    for (const wait of [0, LAG + 1000, 1000]) {
      azure.clock.advance(wait);
      states.push((await azure.get(taskId(SUB))).properties.provisioningState);
    }
    expect(states).toEqual(['Accepted', 'Evaluating', 'Running', 'Succeeded']);
    expect(await azure.names(`${SUB}${INSIGHTS}/remediations`)).toEqual(['fix']);
    expect([
      (await azure.send('DELETE', taskId(SUB))).status,
      (await azure.send('DELETE', taskId(SUB))).status,
    ]).toEqual([200, 204]);
  });

  it('stops when cancelled, and cannot be cancelled again', async () => {
    const { azure, tagged, start } = await tagging({ resources: vaults(29), deploymentDuration: 1000 });
    await start('fix');
    azure.clock.advance(1000);
    expect((await azure.send('POST', `${taskId(SUB)}/cancel`)).body.properties.provisioningState).toBe('Cancelling');
    azure.clock.advance(HOUR);
    expect([(await azure.get(taskId(SUB))).properties.provisioningState, tagged()]).toEqual(['Canceled', 10]);
    expect((await azure.send('POST', `${taskId(SUB)}/cancel`)).status).toBe(400);
  });

  it('is refused while 100 others are active', async () => {
    const { azure, start } = await tagging({ deploymentDuration: 1000 });
    for (let n = 0; n < 100; n++) expect((await start(`t${n}`)).status).toBe(201);
    expect((await start('more')).code).toBe('RemediationLimitExceeded');
    azure.clock.advance(1000);
    expect((await start('more')).status).toBe(201);
  });

  const TWO_PLACES = { resources: [{ id: OTHER_VAULT, location: 'North Europe' }] };
  it.each([
    ['some failures', {}, { state: 'Complete', successfulDeployments: 1, failedDeployments: 1 }],
    [
      'failures above its threshold',
      { failureThreshold: { percentage: 0.1 }, parallelDeployments: 1 },
      { state: 'Failed', successfulDeployments: 0 },
    ],
    [
      'a filter of locations',
      { filters: { locations: ['North Europe'] } },
      { state: 'Succeeded', totalDeployments: 1 },
    ],
    ['a filter of IDs', { filters: { resourceIds: [VAULT] } }, { state: 'Failed', totalDeployments: 1 }],
  ])('ends as it should with %s', async (_name, more, outcome) => {
    const { azure, id } = await tagging(TWO_PLACES, OTHER_SUB);
    expect(await remediate(azure, id, more)).toMatchObject(outcome);
  });

  it('goes on after a restart', async () => {
    const options = { dataDirectory: scratchFolder(), resources: vaults(29), deploymentDuration: 1000 };
    const { azure, tagged, start } = await tagging(options);
    await start('fix');
    azure.clock.advance(1000);
    expect(tagged()).toBe(10);
    const restarted = await rig(options);
    restarted.clock.advance(HOUR);
    const { properties } = await restarted.get(taskId(SUB));
    expect(properties).toMatchObject({
      provisioningState: 'Succeeded',
      deploymentStatus: { successfulDeployments: 30 },
    });
  });

  const RESCAN = { resourceDiscoveryMode: 'ReEvaluateCompliance' };
  it.each([
    [
      'a set without a reference ID',
      SUB,
      { policyDefinitionReferenceId: undefined },
      'single policy definition reference ID',
    ],
    ['an unknown reference ID', SUB, { policyDefinitionReferenceId: 'none' }, 'does not exist'],
    ['a fresh scan at a management group', ZONES, RESCAN, 'subscription scope and below'],
    [
      'a fresh scan of listed resources',
      SUB,
      { ...RESCAN, filters: { resourceIds: [VAULT] } },
      'filter of resource IDs',
    ],
    ['a scope outside the assignment', HUB_SUB, {}, 'out of scope'],
    ['too many resources', SUB, { resourceCount: 50_001 }, 'resourceCount'],
    ['too many deployments at once', SUB, { parallelDeployments: 31 }, 'parallelDeployments'],
    ['a threshold in per cent', SUB, { failureThreshold: { percentage: 10 } }, 'failureThreshold'],
  ])('is refused for %s', async (_name, scope, more, detail) => {
    const azure = await rig();
    await azure.put(definitionId(ZONES, 'd'), policy(IS_VAULT, 'audit'));
    await azure.put(setId(ZONES, 's'), set([member(definitionId(ZONES, 'd'), 'one')]));
    const { id } = await azure.put(assignmentId(ZONES, 'a'), assignment(setId(ZONES, 's')));
    const properties = { policyAssignmentId: id, policyDefinitionReferenceId: 'ONE', ...more };
    const { body } = await azure.send('PUT', taskId(scope), { properties });
    expect(body.error).toEqual({ code: 'InvalidCreateRemediationRequest', message: expect.stringContaining(detail) });
  });
});
