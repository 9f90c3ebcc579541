// What files that were written for other tools, or long ago, need of the rest of Edict.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { init, validate } from '../../src/index.js';
import { RULE, read } from '../project/reading.js';
import {
  assignmentId,
  builtIn,
  codesOf,
  definitionId,
  denying,
  EFFECT,
  errorsOf,
  exemptionId,
  filesOf,
  setId,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS, subscription, TENANT } from '../support/workspace.js';

const holding = (...objects) => ({ ...TENANT, resources: [...TENANT.resources, ...objects] });
const warningsOf = ({ diagnostics }) =>
  diagnostics.filter(({ severity }) => severity === 'warning').map(({ code }) => code);

describe('files that suit an earlier major of a built-in', () => {
  const GUID = '22222222-2222-4222-8222-222222222222';
  const version = (number, allowedValues) =>
    builtIn(GUID, number, denying('b', { effect: { ...EFFECT, allowedValues } }));
  const builtIns = [version('3.0.0', ['Deny']), version('2.0.0', ['Deny']), version('1.0.0', ['Deny', 'deny'])];
  const use = { policyDefinitionId: definitionId(GUID, ''), parameters: { effect: { value: 'deny' } } };
  const tenant = holding(
    ...builtIns.map((each) => ({
      ...each,
      properties: { ...each.properties, versions: ['3.0.0', '2.0.0', '1.0.0'] },
    })),
  );
  const settings = (patches) => ({
    ...SETTINGS,
    environments: { prod: { ...SETTINGS.environments.prod, emulator: 'tenant.json' } },
    sources: [{ folder: 'p', patches }],
  });
  const fed = { ...use, policyDefinitionReferenceId: 'r', parameters: { effect: { value: "[parameters('e')]" } } };

  test.each([
    ['an assignment', { 'p/a.json': { properties: use } }],
    [
      "a set's member",
      { 'p/s.json': { properties: { policyDefinitions: [{ ...use, policyDefinitionReferenceId: 'r' }] } } },
    ],
    [
      "a set's default",
      {
        'p/s.json': {
          properties: { parameters: { e: { type: 'String', defaultValue: 'deny' } }, policyDefinitions: [fed] },
        },
        'p/a.json': { properties: { policyDefinitionId: setId('s') } },
      },
    ],
  ])('in %s only warn offline, and deploy once the remedy is followed', async (_, files) => {
    const workspace = await createWorkspace({
      tenant,
      files: { 'edict.yaml': settings([]), 'tenant.json': tenant, ...files },
    });
    const offline = await validate({ directory: workspace.directory });
    expect([errorsOf(offline), warningsOf(offline)[0]]).toEqual([[], 'older-major']);
    const [{ remedy }] = errorsOf(await workspace.plan());
    const patch = parse(/add the patch (\{.*\})\. Otherwise/.exec(remedy)[1]);
    workspace.write({ 'edict.yaml': settings([patch]) });
    await workspace.deploy();
  });

  test('are said to change where their pin moves from a version that is not at hand', async () => {
    const pinned = (definitionVersion) => ({
      'p/a.json': { properties: { policyDefinitionId: use.policyDefinitionId, definitionVersion } },
    });
    const newestOnly = { ...tenant, resources: tenant.resources.slice(0, -2) };
    const workspace = await createWorkspace({
      tenant: newestOnly,
      files: { 'edict.yaml': settings([]), 'tenant.json': newestOnly, ...pinned('2.*.*') },
    });
    await workspace.deploy();
    workspace.write(pinned('3.*.*'));
    expect((await workspace.plan()).plan.consequences).toMatchObject([
      { rules: [{ effect: 'deny', version: { before: '2.*.*', after: '3.0.0' } }] },
    ]);
  });

  test('fail offline too if they pin the newest', async () => {
    const files = {
      'edict.yaml': settings([]),
      'tenant.json': tenant,
      'p/a.json': { properties: { ...use, definitionVersion: '3.*.*' } },
    };
    expect(codesOf(await validate({ directory: scratchFolder(files) }))).toEqual(['value-not-allowed']);
  });
});

describe.each([
  ['is no scope', `${subscription(2)}/app`],
  ['lies under a sibling group', subscription(1)],
])("an export's exclusion that %s", (_, excluded) => {
  const id = assignmentId('a', group('corp'));
  const assignment = { id, name: 'a', properties: { policyDefinitionId: definitionId('d'), notScopes: [excluded] } };
  const files = filesOf({ definitions: [denying('d')], assignments: [assignment] });

  test('is left out, with a warning', async () => {
    expect(warningsOf(await (await createWorkspace({ files })).deploy())).toEqual(['idle-exclusion']);
  });

  test('is kept where Azure holds it', async () => {
    const tenant = holding({ id: definitionId('d'), ...denying('d') }, assignment);
    const result = await (await createWorkspace({ files, tenant })).plan();
    expect([errorsOf(result), warningsOf(result)]).toEqual([[], ['idle-exclusion']]);
    expect(result.plan.changes.flatMap(({ diffs }) => diffs)).toEqual([]);
  });
});

test('a definition that is stored elsewhere than the id by which it is assigned is a doubt that names storeAt', async () => {
  const id = definitionId('d', group('corp'));
  const tenant = holding({ id, ...denying('d') });
  const files = filesOf({
    definitions: [{ id, ...denying('d') }],
    assignments: [{ name: 'a', policy: id, scopes: ['corp'] }],
  });
  const workspace = await createWorkspace({ files, tenant });
  const { remedy } = (await workspace.plan()).diagnostics.find(({ code }) => code === 'stored-elsewhere');
  workspace.write({ 'edict.yaml': { ...SETTINGS, ...parse(/Add (.*) to edict/.exec(remedy)[1]) } });
  const { plan } = await workspace.deploy({ allow: ['adopt'] });
  expect(plan.changes.filter(({ kind }) => kind === 'definition').map((each) => each.id)).toEqual([id]);
});

test('a table may name a resource group as plans print it, and have a column of remarks', async () => {
  const files = {
    ...filesOf({ definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }] }),
    'exemptions/table.csv': 'name,scope,assignment,Remarks\ne,Payments/app,a,Until the move',
  };
  const workspace = await createWorkspace({ files });
  expect(errorsOf(await validate({ directory: workspace.directory }))).toEqual([]);
  await workspace.deploy();
  expect(workspace.emulator.snapshot().exemptions).toMatchObject([
    {
      id: exemptionId('e', `${subscription(2)}/resourcegroups/app`),
      properties: { metadata: { Remarks: 'Until the move' } },
    },
  ]);
  expect(codesOf(await read({ 'exemptions/t.csv': 'name,scope,assignment,Region\ne,Shop,a,westus' }))).toEqual([
    'unknown-key',
  ]);
});

describe('init in a repository that holds policy', () => {
  const definition = { id: definitionId('d', group('acme')), properties: { policyRule: RULE } };
  const resources = [
    {
      type: 'Microsoft.Authorization/policyDefinitions',
      apiVersion: '2023-04-01',
      name: "[parameters('name')]",
      properties: { policyRule: RULE },
    },
  ];
  const template = { contentVersion: '1.0.0.0', parameters: { name: { type: 'string' } }, resources };
  const link = {
    type: 'Microsoft.Resources/deployments',
    apiVersion: '2022-09-01',
    name: 'm',
    properties: { templateLink: { relativePath: 'inner.json' }, parameters: { name: { value: 'd' } } },
  };
  test.each([
    [
      'the GitHub Action',
      {
        'policies/d/policy.json': definition,
        'assignments/assign.a.json': { properties: { policyDefinitionId: definition.id } },
        'docs/example.json': definition,
      },
      [{ folder: ['assignments', 'policies'] }],
      'acme',
    ],
    [
      'AzOps',
      { 'root/Top (top)/microsoft.authorization_policydefinitions-d.json': definition },
      [{ folder: 'root' }],
      'top',
    ],
    [
      'linked templates',
      { 'arm/main.json': { contentVersion: '1.0.0.0', resources: [link] }, 'arm/inner.json': template },
      [{ template: 'arm/main.json' }],
      'YOUR-MANAGEMENT-GROUP',
    ],
  ])('writes settings for %s, and no sample', async (_, files, sources, root) => {
    const directory = scratchFolder(files);
    const before = readdirSync(directory);
    expect((await init({ directory })).ok).toBe(true);
    expect(parse(readFileSync(join(directory, 'edict.yaml'), 'utf8'))).toMatchObject({
      sources,
      environments: { prod: { root } },
    });
    expect(readdirSync(directory).filter((name) => !before.includes(name) && name[0] !== '.')).toEqual(['edict.yaml']);
    expect(errorsOf(await validate({ directory }))).toEqual([]);
  });

  test.each([
    [
      'takes the only file of parameters',
      ['parameters/prod.json'],
      [{ template: 'main.json', parameterFile: 'parameters/prod.json' }],
    ],
    [
      'leaves the choice among several',
      ['main.parameters.dev.json', 'main.parameters.prod.json'],
      [{ template: 'main.json', parameterFile: 'CHOOSE-ONE' }],
    ],
  ])('%s', async (_, names, sources) => {
    const values = { contentVersion: '1.0.0.0', parameters: { name: { value: 'd' } } };
    const directory = scratchFolder({
      'main.json': template,
      ...Object.fromEntries(names.map((name) => [name, values])),
    });
    await init({ directory });
    expect(parse(readFileSync(join(directory, 'edict.yaml'), 'utf8')).sources).toEqual(sources);
  });

  test('says which values are left to fill in', async () => {
    const { diagnostics } = await init({ directory: scratchFolder({ 'main.json': template }) });
    expect(diagnostics.map(({ remedy }) => remedy)).toEqual(
      expect.arrayContaining(['Fill in "root".', expect.stringContaining('Give "name"')]),
    );
  });
});
