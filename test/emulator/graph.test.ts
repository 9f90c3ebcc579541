import { describe, expect, it } from 'vitest';
import { settingOf, vaultId } from './policies.js';
import {
  APP,
  assignment,
  assignmentId,
  definition,
  definitionId,
  exemption,
  exemptionId,
  grant,
  grantId,
  guid,
  member,
  OTHER_SUB,
  ROOT,
  rig,
  SUB,
  set,
  setId,
  VAULT,
  ZONES,
} from './rig.js';

const DEFINITION = definitionId(ROOT, 'd');
const resources = [
  { id: DEFINITION, ...definition() },
  { id: setId(ROOT, 's'), ...set(Array.from({ length: 130 }, (_, n) => member(DEFINITION, `m${n}`))) },
  { id: assignmentId(ROOT, 'top'), ...assignment(DEFINITION, { metadata: { owner: "O'Hara" } }) },
  { id: assignmentId(SUB, 'low'), ...assignment(DEFINITION) },
  { id: exemptionId(APP, 'e'), ...exemption(assignmentId(ROOT, 'top')) },
  { id: grantId(SUB, 'g'), ...grant(guid(5)) },
  { id: settingOf(VAULT) },
  { id: `${VAULT}/secrets/s` },
];
const ASSIGNMENTS = "PolicyResources | where type == 'microsoft.authorization/policyassignments'";
const EXEMPTIONS = "PolicyResources | where type == 'microsoft.authorization/policyexemptions'";
const namesOf = (rows) =>
  rows
    .map(({ name }) => name)
    .sort()
    .join(' ');
const causeOf = ({ status, body }) => [status, body.error.code, body.error.details[0].code];

describe('Resource Graph', () => {
  it.each([
    ["resourcecontainers | where type == 'microsoft.resources/subscriptions/resourcegroups'", 'app'],
    ["PolicyResources | where type == 'microsoft.authorization/policydefinitions' and tenantId != ''", 'd'],
    ["PolicyResources | where type == 'microsoft.authorization/policysetdefinitions'", 's'],
    [ASSIGNMENTS, 'low top'],
    [EXEMPTIONS, 'e'],
    ["policyresources | where type =~ 'microsoft.authorization/policyenrollments'", ''],
    [
      `authorizationresources | where type == "microsoft.authorization/roleassignments" and properties.principalId in ( "a", "${guid(5)}" )`,
      'g',
    ],
    [
      'authorizationresources | where type == "microsoft.authorization/roleassignments" and properties.principalId in ( "" )',
      '',
    ],
    [
      'authorizationresources | where type == "microsoft.authorization/roledefinitions" and name startswith "b249"',
      'b24988ac-6180-42a0-ab88-20f7382dd24c',
    ],
    ['resources', 'deployer kv1'],
    ["resources | where type == 'Microsoft.KeyVault/vaults'", ''],
    ["policyresources | where type endswith 'exemptions' or name == 'top'", 'e top'],
    ["policyresources | extend type = name | where type == 'top'", 'top'],
    ["policyresources | where tostring(properties.metadata.owner) == 'O\\'Hara'", 'top'],
    ['policyresources | where isnotempty(properties.Metadata.owner)', ''],
  ])('selects with %s', async (query, names) => {
    expect(namesOf(await (await rig({ resources })).rows(query))).toBe(names);
  });

  it.each([
    [`${ASSIGNMENTS} | project name | order by name`, [{ name: 'top' }, { name: 'low' }]],
    [`${ASSIGNMENTS} | summarize n = count(), countif(name == 'low') by kind`, [{ kind: '', n: 2, countif_: 1 }]],
    [`${ASSIGNMENTS} | distinct type`, [{ type: 'microsoft.authorization/policyassignments' }]],
    [`${EXEMPTIONS} | project id, resourceGroup | project-away id`, [{ resourceGroup: 'app' }]],
    ["policyresources | where name == 's' | mv-expand m = properties.policyDefinitions | count", [{ Count: 128 }]],
  ])('shapes with %s', async (query, rows) => {
    expect(await (await rig({ resources })).rows(query)).toEqual(rows);
  });

  it.each([
    ['a group', { managementGroups: ['zones'] }, 'low'],
    ['another subscription', { subscriptions: [guid(2)] }, ''],
    [
      'a subscription and above',
      { subscriptions: [guid(2)], options: { authorizationScopeFilter: 'AtScopeAndAbove' } },
      'top',
    ],
    [
      'exactly a group',
      { managementGroups: ['contoso'], options: { authorizationScopeFilter: 'AtScopeExact' } },
      'top',
    ],
  ])('keeps to %s', async (_name, scope, names) => {
    expect(namesOf(await (await rig({ resources })).rows(ASSIGNMENTS, scope))).toBe(names);
  });

  it.each([
    ['an unknown table', 'things', {}, 'DisallowedLogicalTableName'],
    ['an unknown column', 'resources | project name | where id == 1', {}, 'InvalidQuery'],
    ['an open string', "resources | where name == 'x", {}, 'InvalidQuery'],
    ['a dynamic group key', 'resources | summarize count() by properties', {}, 'InvalidQuery'],
    ['1,001 rows a page', 'resources', { options: { $top: 1001 } }, 'InvalidRequest'],
    ['only unknown scopes', 'resources', { subscriptions: [guid(9)] }, 'NoValidSubscriptionsInQueryRequest'],
  ])('refuses %s', async (_name, query, more, code) => {
    expect(causeOf(await (await rig()).graph(query, more))).toEqual([400, 'BadRequest', code]);
  });

  it('pages by 1,000, but only with an ID and no limit', async () => {
    const azure = await rig({ resources: Array.from({ length: 1000 }, (_, n) => ({ id: vaultId(APP, `v${n}`) })) });
    const query = 'resources | project id | order by id asc';
    const { body } = await azure.graph(query);
    expect(body).toMatchObject({ count: 1000, totalRecords: 1002, resultTruncated: 'false' });
    const last = await azure.graph(query, { options: { $skipToken: body.$skipToken } });
    expect([new Set([...body.data, ...last.body.data].map(({ id }) => id)).size, last.body.$skipToken]).toEqual([
      1002,
      undefined,
    ]);
    for (const truncated of ['resources | project name', 'resources | project id | take 1001']) {
      const answer = (await azure.graph(truncated)).body;
      expect([answer.resultTruncated, answer.$skipToken]).toEqual(['true', undefined]);
    }
  });

  it('refuses an answer above 16 MiB, and serves it in smaller pages', async () => {
    const properties = { text: 'n'.repeat(1_048_576) };
    const azure = await rig({
      resources: Array.from({ length: 16 }, (_, n) => ({ id: vaultId(APP, `v${n}`), properties })),
    });
    const query = "resources | where name startswith 'v'";
    expect(causeOf(await azure.graph(query))).toEqual([400, 'BadRequest', 'ResponsePayloadTooLarge']);
    expect(await azure.rows(query, { options: { $top: 15 } })).toHaveLength(15);
  });

  it('shows a write, a delete and a move only after its own lag', async () => {
    const azure = await rig({ resources, graphLag: 60_000 });
    await azure.put(assignmentId(ZONES, 'new'), assignment(DEFINITION));
    await azure.put(assignmentId(OTHER_SUB, 'moved'), assignment(DEFINITION));
    await azure.remove(assignmentId(SUB, 'low'));
    azure.clock.advance(30_000);
    azure.emulator.moveSubscription(OTHER_SUB, 'sibling');
    const seen = [];
    for (const wait of [0, 30_000, 30_000]) {
      azure.clock.advance(wait);
      seen.push(namesOf(await azure.rows(ASSIGNMENTS, { managementGroups: ['zones'] })));
    }
    expect(seen).toEqual(['low', 'moved new', 'new']);
  });

  it.each([
    [1000, 'e'],
    [0, ''],
  ])('with a lag of %d, keeps as ghosts of a deleted group: "%s"', async (lag, ghosts) => {
    const azure = await rig({ resources, lag });
    await azure.remove(APP);
    azure.clock.advance(3_600_000);
    expect([namesOf(await azure.rows(EXEMPTIONS)), await azure.rows('resources')]).toEqual([ghosts, []]);
    expect((await azure.send('GET', exemptionId(APP, 'e'))).code).toBe('ResourceGroupNotFound');
    azure.emulator.catchUpGraph();
    expect(await azure.rows(EXEMPTIONS)).toEqual([]);
  });
});
