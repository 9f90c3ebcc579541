import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { doctor, init, release, remediate, report } from '../../src/index.js';
import { edict } from '../support/command.js';
import {
  assignmentId,
  codesOf,
  definitionId,
  denying,
  deploying,
  errorsOf,
  exemptionId,
  filesOf,
  hazardsOf,
  summary,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS, subscription, TENANT } from '../support/workspace.js';

const HEX = '98123fde012f4ba8a1c0ffee';
const TWO = {
  ...SETTINGS,
  environments: {
    prod: { root: 'landing-zones', location: 'westeurope' },
    dev: { root: 'platform', location: 'westeurope' },
  },
};

it("someone's exemption follows its subscription to another group", async () => {
  const at = (scope, more) =>
    filesOf({ definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd', scopes: [scope], ...more }] });
  const workspace = await createWorkspace({ files: at('corp') });
  await workspace.deploy();
  const id = exemptionId('theirs', subscription(2));
  await workspace.send('PUT', id, {
    properties: { policyAssignmentId: assignmentId('a', group('corp')), exemptionCategory: 'Waiver' },
  });
  workspace.emulator.moveSubscription(subscription(2), 'online');
  workspace.rest();
  workspace.write(at('online', { previously: ['a'] }));
  await workspace.deploy();
  expect(workspace.emulator.get(id).properties.policyAssignmentId.toLowerCase()).toBe(
    assignmentId('a', group('online')).toLowerCase(),
  );
});

describe('a second environment', () => {
  const withEntry = (entry) =>
    createWorkspace({
      files: {
        'edict.yaml': TWO,
        ...filesOf({
          definitions: [deploying('d', { logs: TARGET })],
          assignments: [{ name: 'a', policy: 'd', parameters: { logs: workspaceIn(2) }, ...entry }],
        }),
      },
    });

  it("must be allowed a role under the first one's root, in a saved plan too", async () => {
    const workspace = await withEntry();
    const planFile = join(scratchFolder(), 'plan.json');
    expect(hazardsOf(await workspace.plan({ environment: 'prod' }))).toEqual([]);
    const { plan } = await workspace.plan({ environment: 'dev', out: planFile });
    expect(plan.hazards).toMatchObject([
      { kind: 'privileged-role', message: expect.stringContaining('environment prod') },
    ]);
    expect([codesOf(await workspace.apply({ planFile, environment: 'dev' })), workspace.writes]).toEqual([
      ['hazard'],
      [],
    ]);
    await workspace.deploy({ environment: 'dev', allow: ['privileged-role'] });
  });

  it("is told to keep the first one's entries out with environments, and that works", async () => {
    const planning = async (more) =>
      (await withEntry({ scopes: [subscription(2)], ...more })).plan({ environment: 'dev' });
    expect((await planning()).diagnostics).toMatchObject([{ remedy: expect.stringContaining('environments: [') }]);
    const { diagnostics, plan } = await planning({ environments: ['prod'] });
    expect([diagnostics, summary(plan)]).toEqual([[], ['create definition d']]);
  });

  it.each([
    [[], 'invalid-value'],
    [['prd'], 'unknown-environment'],
  ])('environments: %j is refused', async (environments, code) => {
    expect(codesOf(await (await withEntry({ environments })).plan({ environment: 'prod' }))).toEqual([code]);
  });
});

it('a display name will do in files and commands, and a report has it with the policy and the file', async () => {
  const files = filesOf({
    definitions: [{ name: HEX, properties: { ...deploying('d').properties, displayName: 'Logs' } }],
    assignments: [{ name: HEX, displayName: 'Send logs', policy: 'Logs' }],
    exemptions: [{ name: 'e', scope: 'Shop', assignment: 'Send logs' }],
  });
  const workspace = await createWorkspace({ files });
  await workspace.deploy();
  workspace.rest();
  const options = { ...workspace.options, assignments: ['Send logs'] };
  expect([(await doctor(options)).checked, errorsOf(await remediate(options))]).toEqual([1, []]);
  expect((await report(workspace.options)).report).toMatchObject({
    assignments: [{ policyDisplayName: 'Logs', file: 'assignments/all.json' }],
    exemptions: [{ file: 'exemptions/all.json' }],
  });
});

describe('a remedy works when followed', () => {
  it("for a destroy that someone's assignment blocks", async () => {
    const workspace = await createWorkspace({ files: filesOf({ definitions: [denying('d')] }) });
    await workspace.deploy();
    await workspace.send('PUT', assignmentId('theirs'), { properties: { policyDefinitionId: definitionId('d') } });
    workspace.rest();
    expect(errorsOf(await workspace.destroy())).toMatchObject([{ remedy: expect.stringContaining('edict release') }]);
    workspace.write(filesOf({}));
    expect([
      errorsOf(await release({ ...workspace.options, names: ['d'] })),
      errorsOf(await workspace.destroy()),
    ]).toEqual([[], []]);
  });

  it('for a group that is gone, which is not taken for a subscription', async () => {
    const tenant = {
      ...TENANT,
      subscriptions: TENANT.subscriptions.map((each) => ({
        ...each,
        displayName: each.displayName.replace('Shop', 'CRM'),
      })),
    };
    const files = filesOf({ definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd', scopes: ['farm'] }] });
    const remedies = errorsOf(await (await createWorkspace({ files, tenant })).plan());
    expect(remedies).toMatchObject([{ code: 'unknown-scope', remedy: expect.not.stringContaining('CRM') }]);
  });

  it('for old schemas, which init renews', async () => {
    const [directory, file] = [scratchFolder(), '.schemas/assignment.schema.json'];
    await init({ directory });
    const current = readFileSync(join(directory, file), 'utf8');
    writeFiles(directory, { [file]: '{}' });
    expect([(await init({ directory })).files, readFileSync(join(directory, file), 'utf8')]).toEqual([[file], current]);
  });
});

describe('the command', () => {
  it('finds the project from a subfolder, and the environment in EDICT_ENV', async () => {
    const directory = scratchFolder({
      'edict.yaml': TWO,
      'definitions/deep/d.json': denying('d'),
      'other/.git/HEAD': '',
    });
    const validating = async (folder, env) => (await edict(['validate'], { cwd: join(directory, folder), env })).code;
    const env = { EDICT_ENV: 'dev' };
    expect([
      await validating('definitions/deep', env),
      await validating('.', { EDICT_ENV: 'test' }),
      await validating('other', env),
    ]).toEqual([0, 1, 1]);
  });

  it.each(['bash', 'zsh', 'fish', 'powershell'])('prints a completion script for %s', async (shell) => {
    expect(await edict(['completion', shell])).toMatchObject({ code: 0, stdout: expect.stringContaining('complete') });
  });

  it.each([
    [['susp'], ['suspend']],
    [['plan', '--unm'], ['--unmanaged']],
    [
      ['plan', '--env', ''],
      ['prod', 'dev'],
    ],
    [['suspend', ''], ['a']],
    [['apply', '--target', 'd'], ['d']],
  ])('completes %j', async (words, offered) => {
    const cwd = scratchFolder({
      'edict.yaml': TWO,
      ...filesOf({ definitions: [denying('d')], assignments: ['a', '$(b)'].map((name) => ({ name, policy: 'd' })) }),
    });
    const { stdout } = await edict(['complete', '--', ...words], { cwd });
    expect(
      stdout
        .split('\n')
        .slice(0, -2)
        .map((line) => line.split('\t')[0]),
    ).toEqual(offered);
  });
});
