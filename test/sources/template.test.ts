import { describe, expect, test } from 'vitest';
import { placeless, read, readClean, SETTINGS } from '../project/reading.js';
import { createWorkspace, group, SETTINGS as PROD, subscription } from '../support/workspace.js';

const TYPE = 'Microsoft.Authorization';
const schema = (level) => `https://schema.management.azure.com/schemas/2019-08-01/${level}.json#`;
const resource = (kind, name, properties, more) => ({
  type: `${TYPE}/${kind}`,
  apiVersion: '2023-04-01',
  name,
  properties,
  ...more,
});
const assignment = (properties, more) =>
  resource('policyAssignments', 'a', { policyDefinitionId: 'p', ...properties }, more);
const template = (resources, parameters = {}, level = 'managementGroupDeploymentTemplate') => ({
  $schema: schema(level),
  contentVersion: '1.0.0.0',
  parameters,
  resources,
});
const module = (inner, more) => ({
  type: 'Microsoft.Resources/deployments',
  apiVersion: '2022-09-01',
  name: 'module',
  properties: { expressionEvaluationOptions: { scope: 'inner' }, template: template(inner) },
  ...more,
});
const projectWith = (main, source = {}, files = {}) => ({
  'edict.yaml': `${SETTINGS}sources:\n  - ${JSON.stringify({ template: 'main.json', ...source })}`,
  'main.json': main,
  ...files,
});
const GUID = subscription(2).split('/').at(-1);
const DESCRIBED = template(
  [assignment({ description: "[concat(parameters('a'), parameters('b'), parameters('c'))]" })],
  {
    a: { type: 'string' },
    b: { type: 'string' },
    c: { type: 'string', defaultValue: '${c}' },
  },
);

describe('an ARM template', () => {
  test('deploys all four kinds with lag, takes patches, and plans empty', async () => {
    const idOf = (kind, name) => `[managementGroupResourceId('contoso', '${TYPE}/${kind}', '${name}')]`;
    const definition = resource('policyDefinitions', 'rule', {
      parameters: { effect: { type: 'String', defaultValue: 'Audit' } },
      policyRule: { if: { field: 'location', equals: 'eastus' }, then: { effect: "[[parameters('effect')]" } },
    });
    const exemption = resource('policyExemptions', 'e', {
      policyAssignmentId: idOf('policyAssignments', 'a'),
      exemptionCategory: 'Waiver',
    });
    const main = template([
      assignment({ policyDefinitionId: idOf('policySetDefinitions', 'rules') }),
      resource('policySetDefinitions', 'rules', {
        policyDefinitions: [{ policyDefinitionId: idOf('policyDefinitions', 'rule') }],
      }),
      module([definition], { copy: { name: 'twice', count: 2 } }),
      module([exemption], { subscriptionId: GUID, resourceGroup: 'app' }),
      assignment({}, { name: 'never', condition: false }),
      { type: 'Microsoft.PolicyInsights/remediations', name: '[nonsense()]' },
    ]);
    const sources = [
      { template: 'main.json', patches: [{ assignment: 'a', at: 'contoso', effects: { rule: 'Deny' } }] },
    ];
    const workspace = await createWorkspace({
      files: { 'edict.yaml': { ...PROD, sources }, 'main.json': main },
      lag: 30_000,
    });
    const { diagnostics } = await workspace.deploy({ strict: true });
    expect(diagnostics).toMatchObject([
      { code: 'skipped-resources', message: expect.stringContaining('remediations') },
    ]);
    expect(workspace.emulator.snapshot()).toMatchObject({
      definitions: [{ properties: { policyRule: { then: { effect: "[parameters('effect')]" } } } }],
      sets: [{ name: 'rules' }],
      assignments: [{ properties: { overrides: [{ value: 'Deny' }] } }],
      exemptions: [
        { id: expect.stringMatching(new RegExp(`^${subscription(2)}/resourceGroups/app/`, 'i')), attached: true },
      ],
    });
  });

  test('takes values from the settings, then a file, then its defaults', async () => {
    const values = { parameters: { a: { value: 'file ' }, B: { value: 'file ' } } };
    const source = { parameterFile: 'values.json', parameters: { b: '${given} ' } };
    const { assignments } = await readClean(projectWith(DESCRIBED, source, { 'values.json': values }), {
      variables: { given: 'var' },
    });
    expect(placeless(assignments)).toMatchObject([{ identity: 'none', properties: { description: 'file var ${c}' } }]);
  });

  test.each([
    ['corp', group('corp')],
    [GUID, subscription(2)],
    [`${subscription(2)}/resourceGroups/app/`, `${subscription(2)}/resourceGroups/app`],
  ])('is deployed and patched at %s', async (scope, id) => {
    const patches = [{ assignment: 'a', at: [scope], description: 'patched' }];
    const { assignments } = await readClean(projectWith(template([assignment()]), { scope, patches }));
    expect(assignments).toMatchObject([{ scope: { text: id }, properties: { description: 'patched' } }]);
  });

  test('may have comments, and expressions over several lines', async () => {
    const text = `{ // a "quote\n"resources": [{ "type": "${TYPE}/policyAssignments", "apiVersion": "1", "name": "[concat('a',\r\n\t'b')]",\n"properties": { "policyDefinitionId": "p" } }] }`;
    const [{ name, origin }] = (await readClean(projectWith(text))).assignments;
    expect([name, origin.line]).toEqual(['ab', 2]);
  });

  const lineOf = (main, text) => JSON.stringify(main, null, 2).split(text)[0].split('\n').length;
  const LIVE = template([assignment({ description: '[utcNow()]' })]);
  test.each([
    [
      'a value that only Azure has',
      projectWith(LIVE),
      `main.json:${lineOf(LIVE, 'utcNow')}`,
      /depends on utcNow\(\), which/,
    ],
    [
      'a missing parameter',
      projectWith(DESCRIBED, { parameters: { a: '' } }),
      'edict.yaml:6',
      /"b" \(string\) has no value/,
    ],
    ['an unknown parameter', projectWith(template([]), { parameters: { x: 1 } }), 'edict.yaml:6', /no parameter "x"/],
    [
      'a narrower template with no scope',
      projectWith(template([], {}, 'deploymentTemplate')),
      'edict.yaml:6',
      /resourceGroup/,
    ],
    ['a scope that is none', projectWith(LIVE, { scope: '/x' }), 'edict.yaml:6', /cannot be deployed/],
    ['a file that is no template', projectWith({ parameters: {} }), 'edict.yaml:6', /not a template/],
    ['a missing file', projectWith(null), 'edict.yaml:6', /does not exist/],
    [
      'a secret',
      projectWith(DESCRIBED, { parameterFile: 'v.json' }, { 'v.json': { a: { reference: {} }, b: { value: '' } } }),
      'edict.yaml:6',
      /"a" \(string\) has no value/,
    ],
    [
      'an assignment that claims another scope',
      projectWith(template([assignment({ scope: group('corp') })])),
      'main.json:12',
      /its "scope" is/,
    ],
    [
      'policy at the tenant',
      projectWith(template([assignment()], {}, 'tenantDeploymentTemplate')),
      'main.json:6',
      /at the tenant/,
    ],
    [
      'a link without an address',
      projectWith(template([module([], { properties: { templateLink: {} } })])),
      'main.json:11',
      /is no address/,
    ],
  ])('refuses %s', async (_, files, place, words) => {
    const { diagnostics } = await read(files);
    expect(diagnostics.map(({ severity, file, line }) => `${severity} ${file}:${line}`)).toEqual([`error ${place}`]);
    expect(diagnostics[0].message).toMatch(words);
  });
});
