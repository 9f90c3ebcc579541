import { describe, expect, it } from 'vitest';
import { group, SETTINGS } from '../support/workspace.js';
import {
  ADD_TAG,
  codesOf,
  createSite,
  deployed,
  diagnosticFiles,
  diagnostics,
  HUB,
  HUB_ROLE,
  HUB_RULE,
  PAYMENTS,
  roleId,
  SHOP,
  TAG_ROLE,
  tagFiles,
  tagSetFiles,
  vault,
  vaults,
} from './tenant.js';

const ZONES = group('landing-zones');
const TAGS = `${ZONES}/providers/Microsoft.Authorization/policyAssignments/tags`;
const isTask = ({ method, id }) => method === 'PUT' && /\/remediations\//i.test(id);

describe('remediate', () => {
  it('gets compliance data first, and starts one task for each member that has something to fix', async () => {
    const resources = vaults(4).map((each) => ({ ...each, tags: { b: 'x' } }));
    const site = await deployed({ files: tagSetFiles(['a', 'b', 'c']), resources });
    expect(await site.remediate()).toMatchObject({ ok: true, status: 'complete', checked: 3, fixed: 4 });
    expect(
      site
        .started()
        .map((task) => task.policyDefinitionReferenceId)
        .sort(),
    ).toEqual(['a', 'c']);
  });

  it('names each failed resource, and the role, when the grant on the hub is gone', async () => {
    const site = await createSite({ files: diagnosticFiles() });
    await site.deploy();
    await site.revoke(HUB_ROLE, HUB_RULE);
    const result = await site.remediate();
    expect(result).toMatchObject({ ok: false, status: 'incomplete', fixed: 0, left: 4 });
    const [{ failures, missingRoles }] = result.outcomes;
    expect(failures.map(({ resourceId }) => resourceId).sort()).toEqual(
      vaults(4)
        .map(({ id }) => id.toLowerCase())
        .sort(),
    );
    expect(failures[0]).toMatchObject({
      code: 'LinkedAuthorizationFailed',
      message: expect.stringContaining(HUB_RULE),
    });
    expect(missingRoles).toMatchObject([{ roleName: 'Azure Event Hubs Data Owner', scope: HUB_RULE }]);
  });

  it('fails all of 1,200 resources without the role, and fixes them once someone grants it by hand', async () => {
    const site = await deployed({ files: tagFiles(), resources: vaults(1200) });
    const { properties } = await site.revoke(TAG_ROLE, ZONES);
    const failed = await site.remediate();
    expect([failed.ok, failed.outcomes[0].failures.length]).toEqual([false, 1200]);
    const id = `${group('contoso')}/providers/Microsoft.Authorization/roleAssignments/99999999-9999-4999-8999-999999999999`;
    await site.send('PUT', id, {
      properties: { principalId: properties.principalId, roleDefinitionId: roleId(TAG_ROLE) },
    });
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 1200 });
  });

  it('is not ok if the deployments succeed and fix nothing', async () => {
    const site = await deployed({ files: diagnosticFiles({}, diagnostics({ writes: 'elsewhere' })) });
    const result = await site.remediate();
    expect(result).toMatchObject({ ok: false, left: 4 });
    expect(result.outcomes[0].failures.map(({ code }) => code)).toEqual(Array(4).fill('StillNonCompliant'));
  });

  it('fixes the rest when another policy denies one resource, and does not retry that', async () => {
    const policyRule = { if: { field: 'name', equals: 'kv1' }, then: { effect: 'deny' } };
    const files = {
      ...tagFiles(),
      'definitions/no.json': { properties: { policyRule } },
      'assignments/no.json': { name: 'no', policy: 'no' },
    };
    const site = await deployed({ files });
    const result = await site.remediate();
    expect(result).toMatchObject({
      ok: false,
      fixed: 3,
      outcomes: [{ failures: [{ code: 'RequestDisallowedByPolicy' }] }],
    });
    expect(site.started()).toHaveLength(1);
  });

  it('leaves exempt and excluded resources alone, even with a task at their group', async () => {
    const resources = [
      vault(PAYMENTS, 'in'),
      ...['exempt', 'not-scope', 'excluded'].map((name) => vault(`${SHOP}/resourceGroups/${name}`, name)),
      vault(SHOP, 'beside'),
    ];
    const prod = { ...SETTINGS.environments.prod, excludeScopes: ['/subscriptions/*/resourceGroups/excl*'] };
    const files = {
      ...tagFiles({ notScopes: [`${SHOP}/resourceGroups/not-scope`] }),
      'edict.yaml': { ...SETTINGS, environments: { prod } },
      'exemptions/e.json': {
        name: 'e',
        scope: `${SHOP}/resourceGroups/exempt`,
        assignment: 'tags',
        category: 'Waiver',
      },
    };
    const site = await createSite({ files, resources });
    await site.deploy();
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 2 });
    expect(site.tagged()).toEqual(['beside', 'in']);
  });

  it.each([
    ['an exemption', { 'exemptions/e.json': { name: 'e', scope: SHOP, assignment: 'tags', category: 'Waiver' } }],
    ['an exclusion', tagFiles({ notScopes: [SHOP] })],
  ])('honours %s that Azure has yet to see', async (_, edits) => {
    const site = await deployed({ files: tagFiles(), lag: 600_000, scanDuration: 1000, graphLag: 0 });
    site.write(edits);
    await site.apply();
    expect((await site.remediate()).ok).toBe(true);
    expect(site.tagged()).toEqual(['kv0', 'kv2']);
  });

  it('warns of resources on which the rule fails', async () => {
    const { policyRule, parameters } = ADD_TAG.properties;
    const failing = { allOf: [policyRule.if, { value: "[substring(field('name'), 9)]", equals: 'x' }] };
    const site = await deployed({
      files: {
        ...tagFiles(),
        'definitions/add-tag.json': { properties: { parameters, policyRule: { ...policyRule, if: failing } } },
      },
    });
    expect(codesOf(await site.remediate(), 'warning')).toEqual(['evaluation-failed']);
  });

  it('remediates an assignment that is not enforced only when it is named', async () => {
    const site = await deployed({ files: tagFiles({ enforcementMode: 'DoNotEnforce' }) });
    const unnamed = await site.remediate();
    expect([unnamed.ok, codesOf(unnamed, 'note'), site.tagged()]).toEqual([true, ['not-enforced'], []]);
    expect(await site.remediate({ assignments: ['TAGS'] })).toMatchObject({ ok: true, fixed: 4 });
  });

  it("remediates someone else's assignment only by its full ID", async () => {
    const site = await deployed({ files: tagFiles() });
    site.write({
      'edict.yaml': { ...SETTINGS, owner: 'other' },
      assignments: null,
      definitions: null,
      'assignments/x.json': {
        name: 'x',
        policy: 'Require a tag on resource groups',
        scopes: ['landing-zones'],
        parameters: { tagName: 't' },
      },
    });
    expect(await site.remediate()).toMatchObject({ checked: 0 });
    expect(codesOf(await site.remediate({ assignments: ['tags'] }))).toEqual(['not-ours']);
    expect(await site.remediate({ assignments: [TAGS] })).toMatchObject({ ok: true, fixed: 4 });
  });

  it.each([
    ['an unknown assignment', { assignments: ['tgas'] }, {}, 'unknown-assignment'],
    ['an unknown member', { members: ['nope'] }, {}, 'unknown-member'],
    ['an unknown scope', { scopes: ['Shopp'] }, {}, 'unknown-scope'],
    [
      'a subscription that is not under the root',
      { scopes: ['00000000-0000-4000-8000-000000000077'] },
      {},
      'outside-root',
    ],
    ['a limit of 0', { maxResources: 0 }, {}, 'invalid-option'],
    ['an assignment that is not deployed', { assignments: ['logs'] }, diagnosticFiles(), 'not-deployed'],
    [
      'an assignment whose remediation is off',
      { assignments: ['tags'] },
      tagFiles({ remediation: false }),
      'remediation-off',
    ],
  ])('refuses %s before any scan', async (_, options, edits, code) => {
    const site = await deployed({ files: tagFiles() });
    site.write(edits);
    const result = await site.remediate(options);
    expect([result.ok, codesOf(result), site.scans(), site.writes]).toEqual([false, [code], [], []]);
  });
});

describe('filters', () => {
  const resources = [
    vault(PAYMENTS, 'pay-west'),
    vault(PAYMENTS, 'pay-east', { location: 'eastus' }),
    vault(SHOP, 'shop-west'),
    vault(`${SHOP}/resourceGroups/old`, 'shop-old', { location: 'eastus' }),
  ];

  it.each([
    ['by location', { locations: ['East US'] }, undefined, ['pay-east', 'shop-old']],
    ['by a group', { scopes: ['corp'] }, undefined, ['pay-east', 'pay-west']],
    [
      'by a resource group and a resource',
      { scopes: [`${SHOP}/resourceGroups/old`, resources[0].id] },
      undefined,
      ['pay-west', 'shop-old'],
    ],
    [
      'by a scope above the assignment',
      { scopes: ['contoso'], locations: ['westeurope'] },
      undefined,
      ['pay-west', 'shop-west'],
    ],
    ['by the key', {}, { scopes: ['Shop'], locations: ['eastus'] }, ['shop-old']],
    [
      'by both, each narrowing the other',
      { scopes: ['Payments'], locations: ['eastus', 'westeurope'] },
      { locations: ['westeurope'] },
      ['pay-west'],
    ],
    ['by both, with nothing in common', { locations: ['eastus'] }, { locations: ['westeurope'] }, []],
    ['to nothing by `false`', {}, false, []],
  ])('narrow %s', async (_, flags, remediation, expected) => {
    const site = await deployed({ files: tagFiles({ remediation }), resources });
    expect(await site.remediate(flags)).toMatchObject({ ok: true, fixed: expected.length });
    expect(site.tagged()).toEqual(expected);
  });

  it('narrow by member', async () => {
    const site = await deployed({ files: tagSetFiles(['a', 'b', 'c'], { remediation: { members: ['a', 'b'] } }) });
    expect((await site.remediate({ members: ['B', 'c'] })).ok).toBe(true);
    expect(site.started().map((task) => task.policyDefinitionReferenceId)).toEqual(['b']);
  });

  it.each([3, 130])('stop at a limit of %i through retries, and say what is left', async (maxResources) => {
    const site = await createSite({
      files: tagFiles({ remediation: { maxResources } }),
      resources: vaults(140),
      roleDelay: 30_000,
    });
    await site.deploy();
    expect(await site.remediate({ maxResources: 135 })).toMatchObject({
      ok: false,
      fixed: maxResources,
      left: 140 - maxResources,
      outcomes: [{ failures: [] }],
    });
    expect(site.tagged()).toHaveLength(maxResources);
  });
});

describe('without waiting or writing', () => {
  it('a dry run counts by its own evaluation where Azure has no data, and neither scans nor writes', async () => {
    const site = await deployed({ files: { ...tagFiles(), ...diagnosticFiles() } });
    const result = await site.remediate({ dryRun: true });
    expect(result).toMatchObject({
      ok: true,
      status: 'planned',
      outcomes: [
        { found: 4, estimated: true },
        { found: 4, estimated: true },
      ],
    });
    site.emulator.catchUpCompliance();
    expect((await site.remediate({ dryRun: true })).outcomes).toMatchObject([
      { found: 4, estimated: undefined },
      { found: 4 },
    ]);
    expect([site.scans(), site.writes]).toEqual([[], []]);
  });

  it('starts nothing if it is declined', async () => {
    const site = await deployed({ files: tagFiles() });
    const asked = [];
    const result = await site.remediate({ confirm: ({ found }) => asked.push(found) < 0 });
    expect([result.ok, result.status, asked, site.writes]).toEqual([false, 'declined', [4], []]);
  });

  it('takes a missing answer for no', async () => {
    const site = await deployed({ files: tagFiles() });
    expect([(await site.remediate({ confirm: () => {} })).status, site.writes]).toEqual(['declined', []]);
  });

  it('fans out to the subscriptions, which scan first, where there is no data', async () => {
    const site = await deployed({ files: tagFiles() });
    expect(await site.remediate({ wait: false })).toMatchObject({ ok: true, status: 'started' });
    expect(site.started().map((task) => [task.scope, task.resourceDiscoveryMode])).toEqual(
      [PAYMENTS, SHOP].map((scope) => [scope, 'ReEvaluateCompliance']),
    );
    expect(site.tagged()).toEqual([]);
    site.rest();
    await site.send('GET', HUB);
    expect(site.tagged()).toHaveLength(4);
  });

  it('with no scan, trusts the data that there is', async () => {
    const site = await deployed({ files: tagFiles() });
    site.emulator.catchUpCompliance();
    expect(await site.remediate({ scan: false })).toMatchObject({ ok: true, fixed: 4 });
    expect(site.scans()).toEqual([]);
  });

  it('with no scan, still gets data where there is none', async () => {
    const site = await deployed({ files: tagFiles() });
    expect(await site.remediate({ scan: false })).toMatchObject({ ok: true, fixed: 4 });
  });
});

describe('tasks that are running', () => {
  const slow = { files: tagFiles(), deploymentDuration: 60_000 };

  it('are attached to, whoever started them', async () => {
    const site = await deployed(slow);
    site.emulator.catchUpCompliance();
    const id = `${SHOP}/providers/Microsoft.PolicyInsights/remediations/portal`;
    await site.send('PUT', id, { properties: { policyAssignmentId: TAGS } });
    const result = await site.remediate();
    expect(result).toMatchObject({ ok: true, fixed: 4 });
    expect(result.outcomes[0].tasks.map(({ attached }) => attached)).toEqual([true, undefined]);
  });

  it('are not started twice by runs that overlap or do not wait', async () => {
    const site = await deployed(slow);
    site.emulator.catchUpCompliance();
    await Promise.all([site.remediate({ wait: false }), site.remediate({ wait: false })]);
    expect((await site.remediate({ wait: false })).outcomes[0].tasks).toMatchObject([{ attached: true }]);
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 4 });
    expect(site.started()).toHaveLength(1);
  });

  it.each([true, false])("stay within Azure's limit of 100, with wait %s", async (wait) => {
    const tags = Array.from({ length: 105 }, (_, index) => `t${index}`);
    const site = await deployed({ ...slow, files: tagSetFiles(tags), resources: vaults(1), deploymentDuration: 1000 });
    expect((await site.remediate({ wait })).ok).toBe(true);
    expect(site.refusals()).toEqual([]);
    expect(site.started().length).toBeGreaterThanOrEqual(wait ? 100 : 105);
  });

  it('are waited for where they leave no room', async () => {
    const site = await deployed({
      ...slow,
      files: tagSetFiles(['a', 'b', 'c']),
      resources: vaults(1),
      maxRemediations: 1,
    });
    expect(await site.remediate()).toMatchObject({ ok: true, left: 0 });
    expect(site.refusals()).not.toEqual([]);
  });

  it('run on after a timeout', async () => {
    const site = await deployed(slow);
    const result = await site.remediate({ timeout: 20_000 });
    expect([result.status, codesOf(result), result.outcomes[0].tasks[0].state]).toEqual([
      'incomplete',
      ['remediation-timeout'],
      'Accepted',
    ]);
  });

  it('run on after an interruption', async () => {
    const site = await deployed(slow);
    const stop = new AbortController();
    site.intercept = (request) => void (isTask(request) && stop.abort());
    expect(await site.remediate({ signal: stop.signal })).toMatchObject({ ok: false, status: 'interrupted', left: 4 });
  });

  it('are not started again once someone cancels them', async () => {
    const site = await deployed(slow);
    let cancelling: Promise<unknown> | undefined;
    const onEvent = ({ type, message }) => {
      if (type === 'progress' && / deployed/.test(message))
        cancelling ??= site.send('POST', `${site.started()[0].id}/cancel`);
    };
    const result = await site.remediate({ onEvent });
    await cancelling;
    expect([result.ok, result.outcomes[0].failures[0].code, site.started().length]).toEqual([false, 'TaskCanceled', 1]);
  });
});

describe('when Azure refuses', () => {
  const DENIED = { status: 403, code: 'AuthorizationFailed', message: 'No.' };

  it("one member's task, the others go on", async () => {
    const site = await deployed({ files: { ...tagFiles(), ...diagnosticFiles({ enforcementMode: 'DoNotEnforce' }) } });
    site.intercept = (request) => (isTask(request) && /edict-logs/.test(request.id) ? DENIED : undefined);
    expect(await site.remediate({ assignments: ['logs', 'tags'] })).toMatchObject({
      ok: false,
      outcomes: [{ left: 4, failures: Array(4).fill({ code: DENIED.code }) }, { fixed: 4 }],
    });
  });

  it('to scan a subscription, the run is not ok although the rest is fixed', async () => {
    const site = await deployed({ files: tagFiles() });
    site.intercept = ({ id }) => (id.startsWith(SHOP) && /triggerEvaluation/.test(id) ? DENIED : undefined);
    const result = await site.remediate();
    expect([result.ok, result.status, codesOf(result), site.tagged()]).toEqual([
      false,
      'incomplete',
      ['scan-failed'],
      ['kv0', 'kv2'],
    ]);
  });

  it('to give compliance data, that is not taken for nothing to fix', async () => {
    const site = await deployed({ files: tagFiles() });
    site.intercept = ({ id }) => (/queryResults/.test(id) ? DENIED : undefined);
    expect(await site.remediate()).toMatchObject({
      ok: false,
      status: 'incomplete',
      diagnostics: [{ code: DENIED.code }],
    });
  });

  it("nothing, but loses the answer to a task's creation, that task is followed", async () => {
    const site = await deployed({ files: tagFiles(), deploymentDuration: 10_000 });
    let losses = 0;
    site.intercept = (request) => (isTask(request) && losses++ === 0 ? 'lose-response' : undefined);
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 4 });
    expect(site.started()).toHaveLength(1);
  });
});
