import { describe, expect, it } from 'vitest';
import { TENANT } from '../support/workspace.js';
import {
  assignment,
  assignmentId,
  builtIn,
  CONTRIBUTOR,
  CORP,
  DEPLOYED_BY,
  definition,
  deployed,
  effect,
  guid,
  MANAGEMENT,
  MONITOR,
  naming,
  ONLINE,
  OWNER,
  PAYMENTS,
  PLATFORM,
  planned,
  policy,
  READER,
  ROOT,
  resourceGroup,
  roleId,
  SHOP,
  set,
  summary,
  ZONES,
} from './repository.js';

const AUDITING = definition('p1', { parameters: { effect: effect('Audit', 'Deny', 'Disabled') } });
const MODIFYING = definition('d1', { roles: [CONTRIBUTOR] });
const [TMP_PAYMENTS, TMP_SHOP] = [resourceGroup(PAYMENTS, 'tmp-1'), resourceGroup(SHOP, 'tmp-2')];
const TEMPORARY = [TMP_PAYMENTS, TMP_SHOP].map((id) => ({ id, location: 'westeurope' }));
const lower = (ids = []) => ids.map((id) => id.toLowerCase()).sort();

it('a tree yields an assignment for each entry and scope, with what its branch accumulates', async () => {
  const tree = {
    nodeName: '/',
    metadata: { a: { x: 1 }, k: 1 },
    parameters: { effect: 'Deny', typo: 1 },
    notScopes: { '*': ['/subscriptions/subscriptionsPattern/Sh*'], prod: [MANAGEMENT] },
    additionalRoleAssignments: {
      '*': [{ roleDefinitionId: roleId(MONITOR), scope: MANAGEMENT }],
      prod: [{ roleDefinitionId: roleId(READER), scope: MANAGEMENT }],
    },
    definitionEntryList: [
      { policyName: 'p1', assignment: { name: 'P', displayName: 'P ', description: 'dp ' } },
      { policyName: 'd1', assignment: { append: true, name: 'D', displayName: ' D' } },
    ],
    children: [
      {
        nodeName: 'c',
        assignment: { name: 'c', displayName: 'C', description: 'dc' },
        metadata: { a: { y: 2 } },
        parameters: { effect: 'Audit' },
        scope: { prod: [ZONES], '*': PLATFORM, dev: [CORP] },
      },
    ],
  };
  const result = await deployed({
    environment: { globalNotScopes: ['/subscriptions/*/resourceGroups/tmp-*'] },
    files: { ...AUDITING, ...MODIFYING, 'policyAssignments/tree.jsonc': tree },
    live: TEMPORARY,
    ignore: ['epac-undeclared-parameter'],
  });
  const ids = [ZONES, PLATFORM].flatMap((scope) => ['Pc', 'cD'].map((name) => assignmentId(scope, name)));
  expect(result.ids('assignment')).toEqual(ids.toSorted());
  const { notScopes, ...body } = result.body('assignment', ids[0]);
  expect(body).toEqual({
    displayName: 'P C',
    description: 'dp dc',
    enforcementMode: 'Default',
    metadata: { a: { y: 2 }, k: 1, assignedBy: DEPLOYED_BY, pacOwnerId: OWNER },
    policyDefinitionId: result.object('definition', 'p1').id,
  });
  expect(lower(notScopes)).toEqual(lower([SHOP, TMP_PAYMENTS, TMP_SHOP]));
  expect(result.object('assignment', ids[3])).toMatchObject({
    identity: { type: 'SystemAssigned' },
    location: 'westeurope',
    properties: { displayName: 'C D', description: 'dc', notScopes: [MANAGEMENT] },
  });
  const signed = (cause) => `Policy Assignment '${ids[1]}': ${cause} deployed by: '${DEPLOYED_BY}'`;
  const grants = result.grants.filter((grant) => grant.assignmentId === ids[1]);
  expect(grants.map(({ scope, role, description }) => [scope, role, description]).sort()).toEqual([
    [ZONES, CONTRIBUTOR, signed('Role Assignment required by Policy,')],
    [MANAGEMENT, READER, signed('additional Role Assignment')],
  ]);
  expect(result.findings).toEqual([]);
});

describe('notScopes', () => {
  const APP = resourceGroup(PAYMENTS, 'app');
  const vault = (scope) => `${scope}/providers/Microsoft.KeyVault/vaults/kv`;
  it.each([
    ['a star crosses slashes', [`${PAYMENTS}*`], [], [PAYMENTS, APP, TMP_PAYMENTS]],
    ['? and ranges count beside a star', ['/subscriptions/*/resourceGroups/t?p-[2-9]'], [], [TMP_SHOP]],
    ['the scope itself, and what is not below it, are dropped', [ZONES, PLATFORM, MANAGEMENT, CORP], [], [CORP]],
    ['a misspelt resource group is dropped', [resourceGroup(PAYMENTS, 'ap'), APP], [], [APP]],
    ['a resource is kept if its group exists', [vault(APP), vault(resourceGroup(PAYMENTS, 'gone'))], [], [vault(APP)]],
    ['a literal within a global match gives way to it', [APP, SHOP], [CORP], [CORP, SHOP]],
    ['a global pattern matches only its own kind, and only the topmost', [], ['/subscriptions/*', CORP], [CORP, SHOP]],
  ])('%s', async (_, notScopes, globalNotScopes, expected) => {
    const files = { ...AUDITING, ...assignment('a', { policyName: 'p1' }, { notScopes: { prod: notScopes } }) };
    const result = await planned({ files, environment: { globalNotScopes }, live: TEMPORARY });
    expect(lower(result.body('assignment').notScopes)).toEqual(lower(expected));
  });

  it('follows the resource groups as they come and go', async () => {
    const { workspace } = await deployed({
      environment: { globalNotScopes: ['/subscriptions/*/resourceGroups/tmp-*'] },
      files: { ...AUDITING, ...assignment('a', { policyName: 'p1' }) },
      live: TEMPORARY.slice(0, 1),
    });
    await workspace.send('PUT', TMP_SHOP, { location: 'westeurope' });
    await workspace.send('DELETE', TMP_PAYMENTS);
    expect(lower(summary(await workspace.deploy()).body('assignment').notScopes)).toEqual(lower([TMP_SHOP]));
  });
});

describe('parameters', () => {
  const parameters = {
    regions: { type: 'Array', defaultValue: ['a', 'b'] },
    Tag: { type: 'String', defaultValue: 'x' },
  };
  it.each([
    ['the declared spelling is sent', { tag: 'y' }, {}, { Tag: { value: 'y' } }],
    ['a value that is loosely its default is left out', { regions: ['B', 'a'], Tag: 'X' }, {}, undefined],
    ['a JSON file wins over its own node', { Tag: 'y' }, { parameterFile: 'values.jsonc' }, { Tag: { value: 'z' } }],
    ['a file may be named by a path', {}, { parameterFile: '.\\more\\values.jsonc' }, { Tag: { value: 'z' } }],
  ])('%s', async (_, values, node, expected) => {
    const files = {
      ...definition('p', { parameters }),
      ...assignment('a', { policyName: 'p' }, { parameters: values, ...node }),
      ...(node.parameterFile && { 'policyAssignments/more/values.jsonc': { parameters: { tag: 'z' } } }),
    };
    expect((await planned({ files })).body('assignment').parameters).toEqual(expected);
  });

  it.each([
    ['is disabled', {}, 'Disabled'],
    ['stays on request', { doNotDisableDeprecatedPolicies: true }, 'Deny'],
  ])("a deprecated member's effect %s", async (_, desiredState, expected) => {
    const declared = effect('Audit', 'Deny', 'Disabled');
    const files = {
      ...definition('old', { parameters: { effect: declared }, metadata: { version: '1.0.0-deprecated' } }),
      ...set('s', { m: ['old', { effect: "[parameters('e')]" }] }, { parameters: { e: declared } }),
      ...assignment('a', { policySetName: 's' }, { parameters: { e: 'Deny' } }),
    };
    const result = await planned({ files, environment: { desiredState } });
    expect(result.body('assignment').parameters).toEqual({ e: { value: expected } });
  });
});

it("a qualifier's name is compared with the assignment's, and its ID with the policy's", async () => {
  const selecting = (name, qualifier) => ({
    name,
    selectors: [{ kind: 'resourceLocation', in: ['westeurope'] }],
    ...qualifier,
  });
  const node = {
    definitionEntryList: ['p1', 'd1'].map((policyName) => ({ policyName, assignment: naming(`${policyName}-`) })),
    resourceSelectors: [
      selecting('all'),
      selecting('by-policy-name', { policyName: 'p1' }),
      selecting('by-assignment-name', { policyName: 'p1-a' }),
      selecting('by-id', { policyId: `${ROOT}/providers/Microsoft.Authorization/policyDefinitions/d1` }),
    ],
  };
  const files = { ...AUDITING, ...MODIFYING, ...assignment('a', undefined, node) };
  expect((await planned({ files })).findings).toEqual(['error epac-qualifier']);
  const result = await planned({ files, ignore: ['epac-qualifier'] });
  expect(result.body('assignment', 'p1-a').resourceSelectors).toEqual([
    selecting('all'),
    selecting('by-assignment-name'),
  ]);
  expect(result.body('assignment', 'd1-a').resourceSelectors).toEqual([selecting('all'), selecting('by-id')]);
  expect(result.findings).toEqual([]);
});

it.each([
  ['ignoreBranch', { ignoreBranch: true }],
  ['another cloud', { epacCloudEnvironments: ['AzureChinaCloud'] }],
  ['a scope for another environment only', { scope: { dev: [PLATFORM] }, parameterFile: 'absent.csv' }],
])('%s yields nothing, in silence', async (_, node) => {
  const result = await planned({ files: assignment('a', { policyName: 'unknown' }, node) });
  expect([result.findings, result.changes]).toEqual([[], []]);
});

describe('identities', () => {
  const IDENTITY = `${resourceGroup(MANAGEMENT, 'app')}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/one`;
  const live = [{ id: IDENTITY, location: 'westeurope', properties: { principalId: guid(7) } }];
  const extra = { additionalRoleAssignments: { '*': [{ roleDefinitionId: roleId(READER), scope: ONLINE }] } };

  it('a policy that lists no role gets none, whatever the branch says', async () => {
    const node = { ...extra, userAssignedIdentity: { '*': `${IDENTITY}-absent` } };
    const result = await deployed({ files: { ...AUDITING, ...assignment('a', { policyName: 'p1' }, node) } });
    expect([result.object('assignment').identity, result.grants]).toEqual([{ type: 'None' }, []]);
  });

  it.each([
    ['an ID', IDENTITY],
    ['a list', [{ policyName: 'd1', identity: IDENTITY }]],
  ])('a user-assigned identity, given as %s, is granted nothing', async (_, value) => {
    const node = { ...extra, userAssignedIdentity: { prod: value }, managedIdentityLocations: { '*': 'eastus' } };
    const result = await deployed({ files: { ...MODIFYING, ...assignment('a', { policyName: 'd1' }, node) }, live });
    expect(result.object('assignment')).toMatchObject({
      location: 'eastus',
      identity: { userAssignedIdentities: { [IDENTITY]: {} } },
    });
    expect(result.grants).toEqual([]);
  });

  it('assignPermissions grants nothing', async () => {
    const parameters = { target: { type: 'String', metadata: { assignPermissions: true } } };
    const node = { parameters: { target: resourceGroup(MANAGEMENT, 'app') } };
    const files = {
      ...definition('d', { roles: [READER], parameters }),
      ...assignment('a', { policyName: 'd' }, node),
    };
    expect((await deployed({ files })).grants.map(({ scope }) => scope)).toEqual([ZONES]);
  });

  it('a cross-tenant role names the assignment whose identity it is for', async () => {
    const node = {
      additionalRoleAssignments: { '*': [{ roleDefinitionId: roleId(READER), scope: SHOP, crossTenant: true }] },
    };
    const subscriptions = TENANT.subscriptions.map((each) =>
      SHOP.endsWith(each.id) ? { id: each.id, tenantId: '22222222-2222-4222-8222-222222222222' } : each,
    );
    const files = { ...MODIFYING, ...assignment('a', { policyName: 'd1' }, node) };
    const { workspace } = await deployed({ files, tenant: { ...TENANT, subscriptions } });
    expect(workspace.writes.find(({ id }) => id.startsWith(SHOP)).after.properties).toMatchObject({
      delegatedManagedIdentityResourceId: assignmentId(ZONES, 'a'),
      description: expect.stringContaining('additional cross tenant Role Assignment'),
    });
  });

  it.each([
    [false, [READER, CONTRIBUTOR]],
    [true, [CONTRIBUTOR]],
  ])('filterRoleAssignmentsByEffect: %s', async (filterRoleAssignmentsByEffect, expected) => {
    const files = {
      ...MODIFYING,
      ...definition('off', { roles: [READER], parameters: { effect: effect('Modify', 'Disabled') } }),
      ...set('s', { one: 'd1', two: ['off', { effect: 'Disabled' }] }),
      ...assignment('a', { policySetName: 's' }),
    };
    const { grants } = await planned({ files, environment: { filterRoleAssignmentsByEffect } });
    expect(grants.map(({ role }) => role).sort()).toEqual(expected);
  });
});

describe('definitions and sets', () => {
  it('are sent as EPAC sends them', async () => {
    const policyRule = { if: { field: "[[concat('tags[[', 'a', ']')]", exists: true }, then: { effect: 'audit' } };
    const file = {
      Name: 'p',
      id: 'x',
      DisplayName: 'P',
      Version: '3.0.0',
      policyType: 'Custom',
      policyRule,
      metadata: { pacOwnerId: 'x' },
    };
    const result = await deployed({ files: { 'policyDefinitions/deep/any.json': file } });
    expect(result.body('definition', 'p')).toEqual({
      displayName: 'P',
      mode: 'All',
      metadata: { pacOwnerId: OWNER, deployedBy: DEPLOYED_BY },
      policyRule: { ...policyRule, if: { field: "[concat('tags[', 'a', ']')]", exists: true } },
    });
    expect(result.findings).toEqual(['warning epac-brackets']);
  });

  it('one for another cloud, or in an excluded file, is absent', async () => {
    const files = {
      ...definition('a', { metadata: { epacCloudEnvironments: ['AzureUSGovernment'] } }),
      ...definition('b'),
      ...definition('c'),
    };
    const result = await planned({
      files,
      environment: { desiredState: { excludedPolicyDefinitionFiles: ['b.jsonc'] } },
    });
    expect(result.changes).toEqual(['create definition c']);
  });

  it('a set imports the groups that its members name, and pins nothing', async () => {
    const member = builtIn(guid(1), policy({ version: '2.1.0' }));
    const policyDefinitions = [{ policyDefinitionId: member.id, policyDefinitionReferenceId: 'm' }];
    const policyDefinitionGroups = ['b', 'unused', 'a'].map((name) => ({ name, category: 'c' }));
    const result = await deployed({
      files: set(
        's',
        { m: [guid(1), {}, { groupNames: ['b', 'a'], note: 1 }] },
        { importPolicyDefinitionGroups: [guid(2)] },
      ),
      live: [member, builtIn(guid(2), { policyDefinitions, policyDefinitionGroups }, 'set')],
    });
    expect(result.body('set').policyDefinitions).toEqual([{ ...policyDefinitions[0], groupNames: ['b', 'a'] }]);
    expect(result.body('set').policyDefinitionGroups).toEqual(['a', 'b'].map((name) => ({ name, category: 'c' })));
  });
});
