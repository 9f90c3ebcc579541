import { describe, expect, it } from 'vitest';
import { ADD_TAG, assign, INSIGHTS, IS_VAULT, policy, vaultId } from './policies.js';
import {
  APP,
  assignment,
  assignmentId,
  definitionId,
  exemption,
  exemptionId,
  HUB_SUB,
  OTHER_SUB,
  rig,
  SUB,
  VAULT,
  ZONES,
} from './rig.js';

const LAG = 20_000;
const SHOP = `${OTHER_SUB}/resourceGroups/shop`;
const IN_THE_NORTH = { allOf: [IS_VAULT, { field: 'location', equals: 'northeurope' }] };
const NORTH = { location: 'northeurope' };
const RESOURCES = [
  { id: vaultId(SHOP, 'north'), ...NORTH },
  { id: vaultId(`${HUB_SUB}/resourceGroups/hub`, 'outside'), ...NORTH },
];
const STATES = `${INSIGHTS}/policyStates/latest`;
const GRAPH_STATES = "policyresources | where type =~ 'microsoft.policyinsights/policystates' | project id";

async function statesOf(azure, scope = ZONES) {
  const rows = await azure.list(`${scope}${STATES}/queryResults`, 'POST');
  return Object.fromEntries(rows.map((row) => [row.resourceId.split('/').at(-1), row.complianceState]));
}

async function audited(options = {}, more = {}) {
  const azure = await rig({ resources: RESOURCES, ...options });
  return { azure, ...(await assign(azure, 'North', policy(IN_THE_NORTH, 'audit'), more)) };
}

describe('compliance states', () => {
  it('are always current without lag', async () => {
    const { azure, id } = await audited();
    expect(await statesOf(azure)).toEqual({ kv1: 'Compliant', north: 'NonCompliant' });
    await azure.put(exemptionId(SHOP, 'e'), exemption(id));
    await azure.put(VAULT, NORTH);
    expect(await statesOf(azure)).toEqual({ kv1: 'NonCompliant', north: 'Exempt' });
    await azure.remove(id);
    expect(await statesOf(azure)).toEqual({});
  });

  it('leave out excluded scopes, and ignore the exemptions of an earlier assignment', async () => {
    const { azure, id } = await audited();
    await azure.put(exemptionId(SHOP, 'e'), exemption(id));
    await azure.remove(id);
    await azure.put(id, assignment(definitionId(ZONES, 'North'), { notScopes: [SUB] }));
    expect(await statesOf(azure)).toEqual({ north: 'NonCompliant' });
  });

  it('with lag, come for a scope once its scan has ended, and reach Resource Graph later', async () => {
    const { azure } = await audited({ lag: LAG });
    const { status, headers } = await azure.send('POST', `${SHOP}${STATES}/triggerEvaluation`);
    const poll = async () => (await azure.send('GET', headers.get('location'))).status;
    expect([status, headers.get('retry-after'), await poll(), await statesOf(azure)]).toEqual([202, '20', 202, {}]);
    azure.clock.advance(LAG);
    expect([await poll(), await statesOf(azure), await azure.rows(GRAPH_STATES)]).toEqual([
      200,
      { north: 'NonCompliant' },
      [],
    ]);
    azure.clock.advance(LAG);
    expect(await azure.rows(GRAPH_STATES)).toHaveLength(1);
  });

  it('with lag, come for one written resource after the lag, and for all within a day', async () => {
    const { azure } = await audited({ lag: LAG });
    await azure.put(VAULT, NORTH);
    expect(await statesOf(azure)).toEqual({});
    azure.clock.advance(LAG);
    expect(await statesOf(azure)).toEqual({ kv1: 'NonCompliant' });
    azure.clock.advance(24 * 3_600_000);
    expect(await statesOf(azure)).toEqual({ kv1: 'NonCompliant', north: 'NonCompliant' });
  });

  it('with lag, are there for the assignments of the tenant file, and outlast an edit', async () => {
    const [rule, id] = [definitionId(ZONES, 'd'), assignmentId(ZONES, 'a')];
    const azure = await rig({
      lag: LAG,
      resources: [
        { id: rule, ...policy(IS_VAULT, 'audit') },
        { id, ...assignment(rule) },
      ],
    });
    expect(await statesOf(azure)).toEqual({ kv1: 'NonCompliant' });
    await azure.put(rule, policy(IN_THE_NORTH, 'audit'));
    azure.clock.advance(3_600_000);
    expect(await statesOf(azure)).toEqual({ kv1: 'NonCompliant' });
    azure.emulator.catchUpCompliance();
    expect(await statesOf(azure)).toEqual({ kv1: 'Compliant' });
  });

  it('cannot be refreshed at a management group', async () => {
    const { azure } = await audited();
    expect((await azure.send('POST', `${ZONES}${STATES}/triggerEvaluation`)).status).toBe(404);
  });

  it.each([
    [
      "$filter=ComplianceState eq 'noncompliant' and policyAssignmentName eq 'North'&$select=resourceGroup",
      [{ resourceGroup: 'shop' }],
    ],
    [
      "$filter=not (isCompliant eq false or resourceGroup eq 'o''hara')&$select=resourceGroup",
      [{ resourceGroup: 'app' }],
    ],
    ['$orderby=resourceGroup desc&$select=resourceGroup', [{ resourceGroup: 'shop' }, { resourceGroup: 'app' }]],
    ['$top=1&$select=resourceGroup', [{ resourceGroup: 'app' }]],
    ['$apply=groupby((policyDefinitionAction), aggregate($count as n))', [{ policyDefinitionAction: 'audit', n: 2 }]],
    ['$apply=groupby((resourceId))/aggregate($count as n)', [{ n: 2 }]],
  ])('answer %s, over several pages', async (query, rows) => {
    const { azure } = await audited({ pageSize: 1 });
    expect(await azure.list(`${ZONES}${STATES}/queryResults?${query}`, 'POST')).toEqual(rows);
  });

  it.each([
    "$filter=colour eq 'red'",
    "$filter=resourceId is 'x'",
    "$filter=resourceId eq 'x' 'y'",
    '$apply=topcount(1)',
  ])('refuse %s', async (query) => {
    const { azure } = await audited();
    expect((await azure.send('POST', `${SUB}${STATES}/queryResults?${query}`)).code).toBe('InvalidQueryString');
  });

  it('are summarised by assignment and member', async () => {
    const { azure, id } = await audited();
    const [summary] = await azure.list(`${ZONES}${STATES}/summarize`, 'POST');
    const results = { nonCompliantResources: 1, nonCompliantPolicies: 1 };
    const policyAssignments = [
      { policyAssignmentId: id.toLowerCase(), results, policyDefinitions: [{ effect: 'audit', results }] },
    ];
    expect(summary).toMatchObject({ results, policyAssignments });
  });
});

describe('a write to a resource', () => {
  const DENY = policy(IN_THE_NORTH, 'deny');
  const NEW = vaultId(APP, 'new');

  it('is denied with the assignment and its message', async () => {
    const azure = await rig();
    const { id } = await assign(azure, 'north', DENY, { nonComplianceMessages: [{ message: 'Go west.' }] });
    const { status, body } = await azure.send('PUT', NEW, NORTH);
    expect([status, body.error.code, azure.emulator.get(NEW)]).toEqual([403, 'RequestDisallowedByPolicy', undefined]);
    expect(body.error.message).toContain('Go west.');
    expect(body.error.additionalInfo).toMatchObject([{ type: 'PolicyViolation', info: { policyAssignmentId: id } }]);
    expect((await azure.send('PATCH', VAULT, NORTH)).status).toBe(403);
  });

  it.each([
    ['the rule does not match', {}, { location: 'westeurope' }],
    ['the assignment does not enforce', { enforcementMode: 'DoNotEnforce' }, NORTH],
    ['its scope is excluded', { notScopes: [APP] }, NORTH],
    ['an override audits instead', { overrides: [{ kind: 'policyEffect', value: 'Audit' }] }, NORTH],
  ])('passes when %s', async (_name, more, body) => {
    const azure = await rig();
    await assign(azure, 'north', DENY, more);
    expect((await azure.send('PUT', NEW, body)).status).toBe(201);
  });

  it('feels an exemption only after the lag', async () => {
    const azure = await rig({ lag: LAG });
    const { id } = await assign(azure, 'north', DENY);
    await azure.put(exemptionId(APP, 'e'), exemption(id));
    expect((await azure.send('PUT', NEW, NORTH)).status).toBe(403);
    azure.clock.advance(LAG);
    expect((await azure.send('PUT', NEW, NORTH)).status).toBe(201);
  });

  it('is modified and appended to before it is judged', async () => {
    const azure = await rig();
    await assign(azure, 'tag', ADD_TAG);
    await assign(azure, 'append', policy(IS_VAULT, 'append', [{ field: 'tags.cost', value: 'shared' }]));
    await assign(azure, 'require', policy({ field: 'tags.team', exists: false }, 'deny'));
    expect((await azure.put(NEW, NORTH)).tags).toEqual({ team: 'platform', cost: 'shared' });
  });

  it("is judged by the tenant file's aliases, which the providers route serves on request", async () => {
    const alias = 'Microsoft.KeyVault/vaults/tier';
    const resourceTypes = [{ resourceType: 'vaults', aliases: [{ name: alias, defaultPath: 'properties.sku.name' }] }];
    const azure = await rig({ providers: [{ namespace: 'Microsoft.KeyVault', resourceTypes }] });
    await assign(azure, 'tier', policy({ field: alias, equals: 'premium' }, 'deny'));
    expect((await azure.send('PUT', NEW, { properties: { sku: { name: 'premium' } } })).status).toBe(403);
    expect(await azure.list('/providers?$expand=resourceTypes/aliases')).toMatchObject([{ resourceTypes }]);
    expect((await azure.get(`${SUB}/providers/microsoft.keyvault`)).resourceTypes).toEqual([
      { resourceType: 'vaults' },
    ]);
  });

  it.each([
    ['deny', 'Indexed', 403],
    ['allow', 'Indexed', 200],
    ['deny', 'All', 200],
  ])(
    'cannot be undone under denyAction; with cascade %s and mode %s its group answers %d',
    async (resourceGroup, mode, status) => {
      const azure = await rig();
      const { properties } = policy(IS_VAULT, 'denyAction', {
        actionNames: ['delete'],
        cascadeBehaviors: { resourceGroup },
      });
      await assign(azure, 'keep', { properties: { ...properties, mode } });
      expect((await azure.send('DELETE', VAULT)).code).toBe('RequestDisallowedByPolicy');
      expect((await azure.send('DELETE', APP)).status).toBe(status);
    },
  );
});
