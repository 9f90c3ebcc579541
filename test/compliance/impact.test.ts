import { describe, expect, it } from 'vitest';
import { assignmentId, exemptionId } from '../support/policies.js';
import { group } from '../support/workspace.js';
import {
  createSite,
  diagnosticFiles,
  effectParameter,
  HUB_RULE,
  HUB_SUBSCRIPTION,
  IS_VAULT,
  PAYMENTS,
  SHOP,
  tagFiles,
  tenantWith,
  vault,
} from './tenant.js';

const resources = [
  vault(PAYMENTS, 'west', { tags: { team: 'platform' } }),
  vault(PAYMENTS, 'east', { location: 'eastus' }),
  vault(SHOP, 'north', { location: 'northeurope' }),
  vault(HUB_SUBSCRIPTION, 'outside', { location: 'eastus' }),
  {
    id: `${vault(PAYMENTS, 'west').id}/providers/Microsoft.Insights/diagnosticSettings/hub`,
    properties: { eventHubAuthorizationRuleId: HUB_RULE },
  },
];

function ruleFiles(condition, assignment = {}, parameters = {}, mode = 'Indexed') {
  const policyRule = { if: condition, then: { effect: "[parameters('effect')]" } };
  return {
    'definitions/rule.json': {
      properties: { mode, policyRule, parameters: { effect: effectParameter('Deny', 'Audit'), ...parameters } },
    },
    'assignments/rule.json': { name: 'rule', policy: 'rule', scopes: ['landing-zones'], ...assignment },
  };
}

function places(allowed, { parameters, ...assignment } = {}) {
  const condition = { allOf: [IS_VAULT, { field: 'location', notIn: "[parameters('allowed')]" }] };
  return ruleFiles(
    condition,
    { ...assignment, parameters: { allowed, ...parameters } },
    { allowed: { type: 'Array' } },
  );
}

const WEST = ['westeurope'];
const EXEMPTION = { 'exemptions/e.json': { name: 'e', scope: SHOP, assignment: 'rule', category: 'Waiver' } };
const UNTAGGED = { allOf: [IS_VAULT, { field: 'tags.team', exists: false }] };
const both = (...names) => ({ denied: names, nonCompliant: names });

async function impactOf(before, after, settings = {}) {
  const site = await (await createSite({ files: before, resources, lag: 0, ...settings })).deployed();
  site.write(after);
  const result = await site.plan({ impact: true });
  expect([result.diagnostics.filter(({ severity }) => severity === 'error'), site.writes, site.scans()]).toEqual([
    [],
    [],
    [],
  ]);
  return { ...result.impact, site };
}

describe('plan with impact', () => {
  it("keeps someone else's exemption that moves with a renamed assignment", async () => {
    const site = await (await createSite({ files: places(WEST), resources, lag: 0 })).deployed();
    const policyAssignmentId = assignmentId('rule', group('landing-zones'));
    await site.send('PUT', exemptionId('theirs', SHOP), {
      properties: { policyAssignmentId, exemptionCategory: 'Waiver' },
    });
    site.write(places(WEST, { name: 'renamed', previously: ['rule'] }));
    const { plan, impact } = await site.plan({ impact: true });
    expect(plan.changes).toContainEqual(expect.objectContaining({ kind: 'exemption', action: 'replace' }));
    expect(impact.totals).toEqual({ denied: 0, nonCompliant: 0, remediated: 0, blocked: 0, unknown: 0 });
  });

  it.each([
    ['a new deny', {}, places(WEST), both('east', 'north')],
    [
      'a new deny that is not enforced',
      {},
      places(WEST, { enforcementMode: 'DoNotEnforce' }),
      { nonCompliant: ['east', 'north'] },
    ],
    ['a new deny with an exemption', {}, { ...places(WEST), ...EXEMPTION }, both('east')],
    [
      'switching enforcement on',
      places(WEST, { enforcementMode: 'DoNotEnforce' }),
      places(WEST),
      { denied: ['east', 'north'] },
    ],
    [
      'audit becoming deny',
      places(WEST, { parameters: { effect: 'Audit' } }),
      places(WEST),
      { denied: ['east', 'north'] },
    ],
    ['a narrower list', places([...WEST, 'northeurope']), places(WEST), both('north')],
    ['a wider list', places(WEST), places([...WEST, 'northeurope']), {}],
    ['an exemption that is removed', { ...places(WEST), ...EXEMPTION }, { 'exemptions/e.json': null }, both('north')],
    ['an exclusion that is removed', places(WEST, { notScopes: [PAYMENTS] }), places(WEST), both('east')],
    ['a move to the root', places(WEST), places(WEST, { scopes: ['contoso'] }), both('outside')],
    ['a new name', places(WEST), places(WEST, { name: 'renamed' }), {}],
    ['a removal', places(WEST), { 'assignments/rule.json': null }, {}],
    [
      'an edit of the rule alone',
      ruleFiles({ field: 'name', equals: 'east' }),
      ruleFiles({ field: 'name', in: ['east', 'west'] }),
      both('west'),
    ],
    ['a deny that a standing modify satisfies', tagFiles(), ruleFiles(UNTAGGED), { nonCompliant: ['east', 'north'] }],
    ['a new modify', {}, tagFiles(), { nonCompliant: ['east', 'north'], remediated: ['east', 'north'] }],
    [
      'a modify with a new value',
      tagFiles(),
      tagFiles({ parameters: { value: 'shop' } }),
      { nonCompliant: ['west'], remediated: ['east', 'north', 'west'] },
    ],
    [
      'a deployment whose related type Resource Graph lacks',
      {},
      diagnosticFiles(),
      { nonCompliant: ['east', 'north'], remediated: ['east', 'north'] },
    ],
    [
      'a rule for resource groups',
      {},
      ruleFiles(
        { field: 'type', equals: 'Microsoft.Resources/subscriptions/resourceGroups' },
        { scopes: ['Shop'] },
        {},
        'All',
      ),
      both('app'),
    ],
    ['a column that a resource lacks', {}, ruleFiles({ allOf: [IS_VAULT, { field: 'kind', exists: true }] }), {}],
    [
      'a rule that depends on the request',
      {},
      ruleFiles(
        { allOf: [IS_VAULT, { value: '[requestContext().identity.idtyp]', equals: 'user' }] },
        { scopes: ['Shop'] },
      ),
      { unknown: ['north'] },
    ],
  ])('%s', async (_, before, after, expected) => {
    const { members, totals } = await impactOf(before, after);
    const names = (kind) =>
      members.flatMap((member) => member[kind]?.examples ?? []).map(({ resourceId }) => resourceId.split('/').at(-1));
    for (const kind of ['denied', 'nonCompliant', 'remediated', 'unknown']) {
      expect([kind, names(kind).sort(), totals[kind]]).toEqual([
        kind,
        expected[kind] ?? [],
        expected[kind]?.length ?? 0,
      ]);
    }
  });

  it('asks only for the types that the rules name, counts past a page, and explains its examples', async () => {
    const many = Array.from({ length: 30 }, (_, index) => vault(SHOP, `kv${index}`, { location: 'eastus' }));
    const { members, site } = await impactOf({}, places(WEST), { resources: many, pageSize: 7 });
    expect(members).toMatchObject([{ policy: 'rule', effect: 'deny', denied: { count: 30, examples: { length: 5 } } }]);
    expect(members[0].denied.examples[0].reason).toBe('location is "eastus", so "notIn" ["westeurope"] is true');
    const queries = site.answers.map(({ body }) => body?.query).filter((query) => query?.startsWith('resources '));
    expect(queries[0]).toContain("where type in~ ('microsoft.keyvault/vaults')");
  });

  it("uses the tenant's aliases, and says where it had none", async () => {
    const name = 'Microsoft.KeyVault/vaults/open';
    const providers = [
      {
        namespace: 'Microsoft.KeyVault',
        resourceTypes: [{ resourceType: 'vaults', aliases: [{ name, defaultPath: 'properties.acls.open' }] }],
      },
    ];
    const vaults = [
      vault(SHOP, 'real', { properties: { acls: { open: true } } }),
      vault(SHOP, 'seeming', { properties: { open: true } }),
    ];
    const files = ruleFiles({ field: name, equals: true });
    const [told, guessed] = [
      await impactOf({}, files, { tenant: tenantWith(vaults, { providers }) }),
      await impactOf({}, files, { resources: vaults }),
    ];
    expect([told.members[0].denied.examples[0].resourceId, told.assumptions]).toEqual([vaults[0].id, []]);
    expect(guessed.assumptions).toEqual([expect.stringContaining('inferred')]);
  });
});
