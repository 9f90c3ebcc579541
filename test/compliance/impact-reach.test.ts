import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { renderRemediation } from '../../src/report/compliance/commands.js';
import { NO_COLOR, shown } from '../report/scenes.js';
import { codesOf, errorsOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createSite, diagnosticFiles, IS_VAULT, PAYMENTS, SHOP, tagFiles, vault } from './tenant.js';

const within = (scope, path) => `${scope}/resourceGroups/app/providers/Microsoft.${path}`;
const denial = (name, ...conditions) => ({
  [`definitions/${name}.json`]: {
    properties: { mode: 'All', policyRule: { if: { allOf: conditions }, then: { effect: 'deny' } } },
  },
  [`assignments/${name}.json`]: { policy: name },
});
const ofType = (type) => ({ field: 'type', equals: `Microsoft.${type}` });
const OPEN = { field: 'name', like: 'open*' };
const impactOf = async (resources, files, options) =>
  (await createSite({ resources, files })).plan({ impact: true, ...options });
const deniedIn = ({ impact }) => impact.resources.map(({ id }) => id.split('/').slice(-3).join('/'));

it('finds what is denied once the Modify that saved it goes', async () => {
  const untagged = { field: 'tags.saved', exists: false };
  const details = {
    roleDefinitionIds: ['/providers/Microsoft.Authorization/roleDefinitions/4a9ae827-6dc8-4573-8ac7-8239d42aa03f'],
    operations: [{ operation: 'add', field: 'tags.saved', value: 'yes' }],
  };
  const saving = { policyRule: { if: { allOf: [IS_VAULT, untagged] }, then: { effect: 'modify', details } } };
  const files = {
    ...denial('needs-tag', IS_VAULT, untagged),
    'definitions/saves.json': saving,
    'assignments/saves.json': { policy: 'saves' },
  };
  const site = await createSite({ resources: [vault(PAYMENTS, 'kv1')], files });
  await site.deploy();
  site.write({ 'assignments/saves.json': [] });
  expect((await site.plan({ impact: true })).impact.totals.denied).toBe(1);
});

describe('the impact on children', () => {
  const network = (name, properties) => ({
    id: within(PAYMENTS, `Network/virtualNetworks/${name}`),
    location: 'westeurope',
    properties,
  });

  it("reads them from their parent's body, or else lists them", async () => {
    const [inline, bare] = [network('a', { subnets: [{ name: 'open1' }, { name: 'shut' }] }), network('b', {})];
    const resources = [inline, bare, { id: `${bare.id}/subnets/open2`, properties: {} }];
    const result = await impactOf(resources, denial('subnets', ofType('Network/virtualNetworks/subnets'), OPEN));
    expect(deniedIn(result)).toEqual(['a/subnets/open1', 'b/subnets/open2']);
    expect(result.impact).toMatchObject({ evaluated: 3, unseen: [] });
  });

  it('lists grandchildren', async () => {
    const account = within(SHOP, 'Storage/storageAccounts/files');
    const paths = ['/blobServices/default', '/blobServices/default/containers/open'];
    const resources = [{ id: account, location: 'westeurope' }, ...paths.map((path) => ({ id: account + path }))];
    const files = denial('containers', ofType('Storage/storageAccounts/blobServices/containers'), OPEN);
    expect(deniedIn(await impactOf(resources, files))).toEqual(['default/containers/open']);
  });

  it('says what it could not see, and does not let --max-denied pass over that in silence', async () => {
    const files = denial('grants', ofType('Authorization/roleAssignments'), OPEN);
    const result = await impactOf([], files, { maxDenied: 0 });
    expect(shown(result)).toMatch(/Others could not be seen.*microsoft.authorization\/roleassignments \(Deny\)/s);
    expect(result.diagnostics).toMatchObject([{ severity: 'warning', code: 'impact-unseen' }]);
  });
});

describe('every affected resource', () => {
  const resources = Array.from({ length: 48 }, (_, at) => vault(at < 40 ? SHOP : PAYMENTS, `open${at}`));
  const files = denial('=vaults', IS_VAULT, OPEN);

  it('is counted by subscription, and written as CSV', async () => {
    const impactOut = join(scratchFolder(), 'impact.csv');
    const result = await impactOf(resources, files, { impact: undefined, impactOut });
    expect(shown(result)).toMatch(/Shop: 40 newly denied.*\n.*Payments: 8 newly denied/);
    const rows = parse(readFileSync(impactOut), { bom: true, columns: true }).filter((row) => row.impact === 'denied');
    expect(rows.map((row) => row.resource).sort()).toEqual(resources.map(({ id }) => id).sort());
    expect(rows[0]).toMatchObject({
      subscriptionName: 'Payments',
      policy: "'=vaults",
      effect: 'Deny',
      reason: expect.stringContaining('"open40"'),
    });
  });

  it('counts against --max-denied, past which no plan is saved but the list is', async () => {
    const folder = scratchFolder();
    const [out, impactOut] = ['plan', 'impact.csv'].map((name) => join(folder, name));
    const refused = await impactOf(resources, files, { maxDenied: 47, out, impactOut });
    expect(errorsOf(refused)).toMatchObject([{ code: 'too-many-denied', message: expect.stringContaining('48 by') }]);
    expect([existsSync(out), existsSync(impactOut)]).toEqual([false, true]);
    expect(await impactOf(resources, files, { maxDenied: 48, out })).toMatchObject({ ok: true });
  });

  it('is not written over an input, or over the plan', async () => {
    const site = await createSite({ resources, files });
    const impactOut = join(site.directory, 'exemptions', 'impact.csv');
    expect(codesOf(await site.plan({ impactOut }))).toEqual(['output-is-input']);
    expect(codesOf(await site.plan({ impactOut, out: impactOut }))).toEqual(['invalid-option']);
  });
});

describe.each([
  ['modify', tagFiles(), denial('strict', IS_VAULT, OPEN)],
  [
    'deployIfNotExists',
    diagnosticFiles(),
    denial('strict', ofType('Insights/diagnosticSettings'), { field: 'id', contains: '/open' }),
  ],
])('a remediation by %s that our own Deny refuses', (_, remediating, denying) => {
  const resources = Array.from({ length: 30 }, (_, at) => vault(SHOP, `${at < 9 ? 'open' : 'kv'}${at}`));
  const BLOCKED = '9 blocked by strict at contoso';

  it('is named by the plan, a dry run and doctor, and is just what then fails', async () => {
    const site = await (await createSite({ resources, files: denying })).deployed();
    site.write(remediating);
    const planned = await site.plan({ impact: true });
    expect(planned.impact.totals).toMatchObject({ remediated: 30, blocked: 9 });
    expect(shown(planned)).toContain(BLOCKED);
    await site.deployed();
    const dry = await site.remediate({ dryRun: true });
    expect(dry).toMatchObject({ found: 30, blocked: 9 });
    expect(renderRemediation(dry, 'text', NO_COLOR)).toContain(BLOCKED);
    const findings = [{ code: 'remediation-blocked', message: expect.stringContaining(BLOCKED) }];
    expect(await site.doctor()).toMatchObject({ ok: false, findings });
    expect(await site.remediate()).toMatchObject({ fixed: 21, left: 9 });
  });

  it('is not, where that Deny does not enforce', async () => {
    const off = { 'assignments/strict.json': { policy: 'strict', enforcementMode: 'DoNotEnforce' } };
    const site = await createSite({ resources, files: { ...denying, ...off, ...remediating } });
    expect((await site.plan({ impact: true })).impact.totals).toMatchObject({ remediated: 30, blocked: 0 });
    expect(await (await site.deployed()).doctor()).toMatchObject({ findings: [] });
  });
});
