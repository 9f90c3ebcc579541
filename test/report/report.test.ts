import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { saveReport } from '../../src/actions/report.js';
import { report } from '../../src/index.js';
import { edict } from '../support/command.js';
import {
  appIn,
  assignmentId,
  codesOf,
  denying,
  exemptionId,
  filesOf,
  nameOf,
  workspaceIn,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS, subscription, TENANT } from '../support/workspace.js';
import { guard, livedIn, reportAs } from './scenes.js';

const standingsAt = ({ report }, scope) =>
  report.coverage
    .find((each) => each.scope.toLowerCase() === scope.toLowerCase())
    .standings.map(({ assignmentId, inheritedFrom, state, exemptMembers }) =>
      [nameOf(assignmentId), nameOf(inheritedFrom ?? 'here'), state, ...exemptMembers].join(' '),
    );
const rowsOf = (result) => parse(reportAs(result, 'csv'), { bom: true, columns: true });
const refusing =
  (pattern, status, code) =>
  ({ id }) =>
    pattern.test(id) ? { status, code, message: 'No.' } : undefined;

describe('a report', () => {
  it('says how every assignment stands at each scope, and writes nothing', async () => {
    const { workspace, report } = await livedIn();
    const result = await report();
    expect(result.diagnostics).toEqual([]);
    expect(standingsAt(result, group('contoso'))).toEqual(['logs here applies']);
    expect(standingsAt(result, subscription(2))).toEqual([
      'logs contoso applies',
      'guard landing-zones partly-exempt a',
    ]);
    expect(standingsAt(result, subscription(3))).toEqual(['logs contoso excluded', 'guard landing-zones applies']);
    expect(standingsAt(result, appIn(3))).toEqual(['logs contoso excluded', 'guard landing-zones exempt']);
    expect(standingsAt(result, appIn(1))).toEqual(['logs contoso applies', 'theirs here applies']);
    expect(workspace.writes).toEqual([]);
  });

  it('gives effects, owners, roles and expiry', async () => {
    const { assignments, exemptions } = (await (await livedIn()).report()).report;
    const [logs, guarding, theirs] = assignments;
    expect(guarding.policies.map(({ referenceId, effect }) => `${referenceId} ${effect}`)).toEqual([
      'a deny',
      'b audit',
    ]);
    expect([logs.enforcing, logs.ours, theirs.ours]).toEqual([false, true, false]);
    expect(logs.identity.roles.map(({ roleName, scope }) => `${roleName} ${scope.toLowerCase()}`)).toEqual(
      [group('contoso'), workspaceIn(1)].map((scope) => `Log Analytics Contributor ${scope.toLowerCase()}`),
    );
    expect(exemptions.map(({ name, expired }) => `${name} ${expired}`)).toEqual([
      'lapsed true',
      'partial false',
      'whole false',
    ]);
  });

  it('gives the effects of rings, and only those that no later override hides', async () => {
    const ring = (value, ...selectors) => ({ kind: 'policyEffect', value, selectors });
    const member = (name) => ({ kind: 'policyDefinitionReferenceId', in: [name] });
    const overrides = [ring('Deny', { kind: 'resourceLocation', in: ['westeurope'] }), ring('Disabled', member('b'))];
    const workspace = await createWorkspace({
      files: filesOf(guard({ assignment: { parameters: { effect: 'Audit' }, overrides } })),
    });
    await workspace.deploy();
    const rows = rowsOf(await report({ ...workspace.options, scope: 'Shop' }));
    expect(rows.map(({ effect, regionalEffects }) => [effect, regionalEffects])).toEqual([
      ['Audit', 'Deny in westeurope'],
      ['Disabled', ''],
    ]);
  });

  it.each([
    ['in one region', { in: ['uksouth'] }],
    ['in all but one region', { notIn: ['uksouth'] }],
  ])('gives the members of a version that an override selects %s', async (_name, regions) => {
    const idOf = (collection, name) => `/providers/Microsoft.Authorization/${collection}/${name}`;
    const definition = (name, effect) => ({
      id: idOf('policyDefinitions', name),
      properties: { policyRule: { if: { field: 'name', equals: 'bad' }, then: { effect } } },
    });
    const set = (version, ...names) => ({
      id: idOf('policySetDefinitions', 'baseline'),
      properties: {
        version,
        policyDefinitions: names.map((name) => ({
          policyDefinitionId: idOf('policyDefinitions', name),
          policyDefinitionReferenceId: name,
        })),
      },
    });
    const overrides = [
      { kind: 'definitionVersion', value: '2.*.*', selectors: [{ kind: 'resourceLocation', ...regions }] },
    ];
    const assignment = {
      id: assignmentId('theirs', group('contoso')),
      properties: {
        policyDefinitionId: idOf('policySetDefinitions', 'baseline'),
        definitionVersion: '1.*.*',
        overrides,
      },
    };
    const definitions = [definition('kept', 'audit'), definition('dropped', 'audit'), definition('added', 'deny')];
    const resources = [...definitions, set('1.0.0', 'kept', 'dropped'), set('2.0.0', 'kept', 'added'), assignment];
    const result = await report((await createWorkspace({ tenant: { ...TENANT, resources } })).options);
    expect(result.diagnostics).toEqual([]);
    expect(
      result.report.assignments[0].policies.map(({ referenceId, effect, regional }) => [referenceId, effect, regional]),
    ).toEqual([
      ['kept', 'audit', undefined],
      ['dropped', 'audit', [{ effect: 'disabled', ...regions }]],
      ['added', 'disabled', [{ effect: 'deny', ...regions }]],
    ]);
  });

  it('adds compliance up the hierarchy', async () => {
    const vault = (number, name) => ({
      id: `${appIn(number)}/providers/Microsoft.KeyVault/vaults/${name}`,
      location: 'westeurope',
    });
    const tenant = {
      ...TENANT,
      resources: [...TENANT.resources, vault(1, 'bad0'), vault(2, 'bad1'), vault(3, 'bad2'), vault(3, 'bad3')],
    };
    const workspace = await createWorkspace({
      tenant,
      files: filesOf({ definitions: [denying('bad')], assignments: [{ name: 'bad', policy: 'bad' }] }),
    });
    await workspace.deploy();
    const failing = async (scope) =>
      rowsOf(await report({ ...workspace.options, scope })).map((row) => `${row.scopeName} ${row.nonCompliant}`);
    expect(await failing('landing-zones')).toEqual(['landing-zones 3', 'corp 1', 'Payments 1', 'online 2', 'Shop 2']);
    expect(await failing('Shop/app')).toEqual(['Shop/app 2']);
  });

  it('shows what was applied a moment ago, while lists lag', async () => {
    const workspace = await createWorkspace({
      files: filesOf(guard({ assignment: { scopes: [appIn(2)] } })),
      lag: 20_000,
    });
    await workspace.apply();
    expect(standingsAt(await report(workspace.options), appIn(2))).toEqual(['guard here applies']);
  });

  it('shows what the root inherits, and leaves out excluded scopes', async () => {
    const { workspace } = await livedIn();
    const prod = { ...SETTINGS.environments.prod, root: 'landing-zones', excludeScopes: ['online'] };
    const directory = scratchFolder({ 'edict.yaml': { owner: 'team', environments: { prod } } });
    const result = await report({ ...workspace.options, directory });
    expect(result.report.coverage.map(({ scope }) => nameOf(scope))).toEqual([
      'landing-zones',
      'corp',
      nameOf(subscription(2)),
    ]);
    expect(reportAs(result, 'text')).toMatch(/logs +contoso +DeployIfNotExists .*not enforced; owned by tests\/prod/);
  });

  it.each([
    ["a subscription's exemptions", /0002\/providers\/Microsoft.Authorization\/policyExemptions$/i, 403],
    ["a subscription's assignments", /0002\/providers\/Microsoft.Authorization\/policyAssignments$/i, 500],
    ['role assignments', /roleAssignments$/i, 403],
    ['Resource Graph', /ResourceGraph/i, 403],
    ['a policy', /policyDefinitions/i, 403],
  ])('fails when it cannot read %s, and shows the rest as incomplete', async (_, pattern, status) => {
    const { workspace, report } = await livedIn();
    workspace.intercept = refusing(pattern, status, status === 403 ? 'AuthorizationFailed' : 'InternalServerError');
    const result = await report();
    expect([result.ok, ...new Set(codesOf(result))]).toEqual([false, 'read-failed']);
    expect(result.report.assignments.map(({ name }) => name)).toContain('guard');
    for (const format of ['text', 'markdown', 'html']) expect(reportAs(result, format)).toContain('Incomplete');
  });

  it('does not fail for want of a right above the root, or under excludeScopes', async () => {
    const { workspace } = await livedIn();
    const prod = { ...SETTINGS.environments.prod, root: 'landing-zones', excludeScopes: ['online'] };
    const directory = scratchFolder({ 'edict.yaml': { owner: 'team', environments: { prod } } });
    workspace.intercept = refusing(/managementGroups\/contoso\/|0003\//i, 403, 'AuthorizationFailed');
    const result = await report({ ...workspace.options, directory });
    expect([result.ok, codesOf(result)]).toEqual([true, []]);
    expect(result.diagnostics.map(({ code }) => code)).toContain('report-incomplete');
  });

  it("judges expiry by Azure's clock", async () => {
    const { workspace, report } = await livedIn();
    const clock = {
      now: () => workspace.clock.now() + 30 * 86_400_000,
      sleep: (...args) => workspace.clock.sleep(...args),
    };
    const { exemptions, generatedAt } = (await report({ clock })).report;
    expect([exemptions.find(({ name }) => name === 'partial').expired, generatedAt.slice(0, 10)]).toEqual([
      false,
      '2027-01-01',
    ]);
  });

  it("shows each object's commit in every format", async () => {
    const { workspace, report } = await livedIn();
    const [assigned, exempted] = ['a1b2c3d', 'e4f5a6b'].map((start) => start.padEnd(40, '0'));
    for (const [id, commit] of [
      [assignmentId('guard', group('landing-zones')), assigned],
      [exemptionId('partial', subscription(2)), exempted],
    ]) {
      const body = await workspace.send('GET', id);
      body.properties.metadata.edict.commit = commit;
      await workspace.send('PUT', id, body);
    }
    const result = await report();
    const { assignments, exemptions } = JSON.parse(reportAs(result, 'json')).report;
    expect([...assignments, ...exemptions].flatMap(({ commit }) => commit ?? [])).toEqual([assigned, exempted]);
    for (const format of ['text', 'markdown', 'html'])
      expect(reportAs(result, format)).toMatch(/a1b2c3d[\s\S]*e4f5a6b/);
    const row = rowsOf(result).find(({ exemptions: names }) => names === 'partial');
    expect(row).toMatchObject({ commit: assigned, exemptionCommits: exempted });
  });

  it('refuses a scope that does not exist', async () => {
    const { report } = await livedIn();
    expect((await report({ scope: 'Paymnts' })).diagnostics).toMatchObject([
      { code: 'unknown-scope', remedy: expect.stringContaining('Payments') },
    ]);
    for (const scope of ['Shop/missing', subscription(9)])
      expect(codesOf(await report({ scope }))).toEqual(['unknown-scope']);
    expect(codesOf(await report({ scope: '' }))).toEqual(['invalid-option']);
  });

  it('has a row of CSV for each policy at each scope', async () => {
    const rows = rowsOf(await (await livedIn()).report()).filter(({ scopeName }) => scopeName === 'Payments');
    expect(
      rows.map((row) => [
        row.policy,
        row.inheritedFrom,
        row.effect,
        row.state,
        row.exemptions,
        row.expiresOn.slice(0, 10),
      ]),
    ).toEqual([
      ['logs', 'contoso', 'DeployIfNotExists', 'applies', '', ''],
      ['a', 'landing-zones', 'Deny', 'exempt', 'partial', '2027-01-20'],
      ['b', 'landing-zones', 'Audit', 'applies', '', ''],
    ]);
  });

  it('draws the hierarchy as text, with what each scope adds or lifts', async () => {
    const text = reportAs(await (await livedIn()).report(), 'text');
    expect(text).toMatch(/^│ {2}│ {2}└─ Payments +2 assignments in force/m);
    expect(text).toMatch(
      /At Payments, besides 1 from contoso\n.*\n +guard +guard +landing-zones +Audit .*exempt from 1 policy/,
    );
    expect(text).toMatch(/partial +Payments .*expires 2027-01-20, in 19 days +a/);
  });
});

it('edict report --out takes the format from the extension, and writes nothing when it fails', async () => {
  const environments = { local: { ...SETTINGS.environments.prod, emulator: 'tenant.json' } };
  const cwd = scratchFolder({ 'edict.yaml': { ...SETTINGS, environments }, 'tenant.json': TENANT });
  const [good, bad] = await Promise.all([
    edict(['report', '--out', 'out/r.HTML'], { cwd }),
    edict(['report', '--scope', 'nowhere', '--out', 'r.csv'], { cwd }),
  ]);
  expect(good).toMatchObject({ code: 0, stdout: 'Wrote out/r.HTML\n' });
  expect(readFileSync(join(cwd, 'out/r.HTML'), 'utf8')).toMatch(/^<!doctype html>/);
  expect([bad.code, existsSync(join(cwd, 'r.csv'))]).toEqual([1, false]);
});

it('keeps the earlier report if the new one breaks off', async () => {
  const directory = scratchFolder({ 'r.json': 'earlier' });
  function* pieces() {
    yield '{';
    throw new Error('Stopped.');
  }
  await expect(saveReport(join(directory, 'r.json'), pieces(), { directory })).rejects.toThrow('Stopped.');
  expect(readFileSync(join(directory, 'r.json'), 'utf8')).toBe('earlier');
});
