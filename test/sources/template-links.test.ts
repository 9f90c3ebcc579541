import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readProject } from '../../src/project/index.js';
import { placeless, read, SETTINGS } from '../project/reading.js';
import { definitionId, denying, errorsOf, grantsIn, held, ROLES, roleId } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS as PROD, subscription } from '../support/workspace.js';

const template = (resources, more) => ({ contentVersion: '1.0.0.0', resources, ...more });
const resource = (type, name, properties, more) => ({ type, apiVersion: '2022-09-01', name, properties, ...more });
const assignment = (properties, more) =>
  resource(
    'Microsoft.Authorization/policyAssignments',
    'a',
    { policyDefinitionId: definitionId('d'), ...properties },
    more,
  );
const deployment = (properties, more) => resource('Microsoft.Resources/deployments', 'm', properties, more);
const linking = (templateLink, more) => template([deployment({ templateLink, ...more })]);
const nested = (resources, more) =>
  deployment({ expressionEvaluationOptions: { scope: 'inner' }, template: template(resources) }, more);
const projectOf = (main, files = {}, source = {}) => ({
  'edict.yaml': `${SETTINGS}sources: [${JSON.stringify({ template: 'arm/main.json', ...source })}]`,
  'arm/main.json': main,
  ...files,
});
const CHILD = template([assignment({ description: "[parameters('text')]" })], {
  parameters: { text: { type: 'string', defaultValue: 'plain' } },
});
const descriptionsIn = (result) => [
  errorsOf(result),
  result.project.assignments.map(({ properties }) => properties.description),
];

describe('a link', () => {
  const files = { 'arm/a b/child.json': CHILD, 'arm/hop/hop.json': linking({ relativePath: '../a b/child.json' }) };
  test.each([
    ['by a relative path', { relativePath: 'a b/child.json' }],
    ["from the template's address", { uri: "[uri(deployment().properties.templateLink.uri, 'a b/child.json')]" }],
    ['with a token', { uri: "[concat(uri(deployment().properties.templateLink.uri, 'a b/child.json'), '?sig=1')]" }],
    ['through another link', { relativePath: 'hop/hop.json' }],
    ['to an address that has a copy', { uri: 'https://example.com/v1/a%20b/child.json' }],
  ])('%s is followed', async (_, link) => {
    const result = await read(projectOf(linking(link), files, { links: { 'https://example.com/v1': 'arm' } }));
    expect(descriptionsIn(result)).toEqual([[], ['plain']]);
    expect(result.project.assignments[0].origin.file).toBe('arm/a b/child.json');
  });

  test.each([
    ['inline', { parameters: { text: { value: "[concat('gi', 'ven')]" } } }],
    ['linked', { parametersLink: { relativePath: 'values.json' } }],
  ])('takes parameters that are %s', async (_, more) => {
    const values = { $schema: 'deploymentParameters.json#', parameters: { text: { value: 'given' } } };
    const project = projectOf(linking({ relativePath: 'a b/child.json' }, more), {
      ...files,
      'arm/values.json': values,
    });
    expect(descriptionsIn(await read(project))).toEqual([[], ['given']]);
  });

  test.each([
    ['to a host', { uri: 'https://example.com/child.json' }, /example.com\/child.json leaves the repository/],
    ['to a file: address', { uri: 'file:///etc/child.json' }, /leaves the repository/],
    ['upwards', { relativePath: '../../child.json' }, /\.\.\/child.json leaves the repository/],
    ['to nothing', { relativePath: 'gone.json' }, /arm\/gone.json leads nowhere/],
    ['to itself', { relativePath: 'main.json' }, /main.json loops/],
    ['to a template spec', { id: '/subscriptions/s/spec' }, /spec \/subscriptions\/s\/spec is not on disk/],
  ])('%s is refused by name', async (_, link, message) => {
    expect(errorsOf(await read(projectOf(linking(link))))).toMatchObject([
      { file: 'arm/main.json', message: expect.stringMatching(message) },
    ]);
  });

  test('does not leave the repository through a symbolic link', async () => {
    const directory = scratchFolder(projectOf(linking({ relativePath: 'out/child.json' })));
    symlinkSync(scratchFolder({ 'child.json': CHILD }), join(directory, 'arm/out'));
    expect(errorsOf(await readProject({ directory }))[0].message).toMatch(/leaves the repository/);
  });
});

describe('a value that only a real deployment has', () => {
  const LOGS = `${subscription(2)}/resourceGroups/app/providers/Microsoft.OperationalInsights/workspaces/logs`;
  const parameters = { stamp: { type: 'string', defaultValue: '[utcNow()]' }, secret: { type: 'string' } };
  test.each([
    [
      `reference('${LOGS}', '2022-10-01').customerId`,
      /existing: \{ "\/subscriptions/,
      { existing: { [LOGS]: { properties: { customerId: 'given' } } } },
    ],
    ["parameters('stamp')", /Give "stamp"/, { parameters: { stamp: 'given' } }],
    ["parameters('secret')", /Give "secret"/, { parameters: { secret: 'given' } }],
  ])('%s matters only where policy needs it, and can be given', async (expression, remedy, settings) => {
    const choosing = (key) =>
      template([assignment({ description: `[variables('texts').${key}]` })], {
        parameters,
        variables: { texts: { plain: 'plain', late: `[${expression}]` } },
      });
    expect(descriptionsIn(await read(projectOf(choosing('plain'))))).toEqual([[], ['plain']]);
    expect(errorsOf(await read(projectOf(choosing('late'))))).toMatchObject([
      { remedy: expect.stringMatching(remedy) },
    ]);
    expect(descriptionsIn(await read(projectOf(choosing('late'), {}, settings)))).toEqual([[], ['given']]);
  });

  test.each([
    ['a condition', nested([assignment()], { condition: "[empty(parameters('secret'))]" })],
    ['a count', assignment({}, { copy: { name: 'each', count: "[length(parameters('secret'))]" } })],
    ['a scope', nested([assignment()], { subscriptionId: "[parameters('secret')]" })],
    ["the template's address", assignment({ description: '[deployment().properties.templateLink.uri]' })],
  ])('is never guessed for %s', async (_, declared) => {
    const result = await read(projectOf(template([declared], { parameters })));
    expect([errorsOf(result).length, result.project.assignments]).toEqual([1, []]);
  });

  test("may be a pipeline's token in the file of parameters", async () => {
    const files = { 'values.json': { parameters: { text: { value: '{{text}}' } } } };
    const result = await read(projectOf(CHILD, files, { parameterFile: 'values.json' }));
    expect(errorsOf(result)).toMatchObject([{ remedy: expect.stringContaining('Give "text"') }]);
  });
});

test('a module without policy may fail, and so may a fallback that is not taken', async () => {
  const failing = nested([resource('Microsoft.Network/virtualNetworks', 'n', {})], { resourceGroup: 'nowhere' });
  const main = template([failing, assignment({ description: "[coalesce('plain', createArray()[1])]" })]);
  expect(descriptionsIn(await read(projectOf(main)))).toEqual([[], ['plain']]);
});

test('the last of two equal keys counts, with a warning', async () => {
  const main = JSON.stringify(template([assignment({ description: 'last' })])).replace(
    '"description"',
    '"description":"first","description"',
  );
  const result = await read(projectOf(main));
  expect([result.diagnostics.map(({ code }) => code), descriptionsIn(result)[1]]).toEqual([['repeated-key'], ['last']]);
});

describe('a role assignment', () => {
  const PRINCIPAL =
    "[toLower(reference('/providers/Microsoft.Authorization/policyAssignments/a', '2023-04-01', 'Full').identity.principalId)]";
  const grant = (principalId, more) =>
    resource(
      'Microsoft.Authorization/roleAssignments',
      `[guid('${principalId.length}')]`,
      { principalId, roleDefinitionId: roleId(ROLES.logAnalytics) },
      more,
    );
  const inModule = deployment(
    {
      expressionEvaluationOptions: { scope: 'inner' },
      parameters: { principal: { value: PRINCIPAL } },
      template: template([grant("[parameters('principal')]", { condition: "[not(empty(parameters('principal')))]" })], {
        parameters: { principal: { type: 'string' } },
      }),
    },
    { scope: 'Microsoft.Management/managementGroups/platform' },
  );
  const main = template([
    assignment({}, { identity: { type: 'SystemAssigned' } }),
    grant(PRINCIPAL),
    inModule,
    grant('someone'),
  ]);

  test("to the policy's identity is granted, at any depth, and no other is", async () => {
    const files = {
      ...projectOf(main),
      'edict.yaml': { ...PROD, sources: [{ template: 'arm/main.json' }] },
      'definitions/d.json': denying('d'),
    };
    const workspace = await createWorkspace({ files });
    const { diagnostics } = await workspace.deploy();
    expect(grantsIn(workspace).sort()).toEqual(
      ['contoso', 'platform'].map((name) => held(ROLES.logAnalytics, group(name))),
    );
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining('roleAssignments (1)') }]);
  });

  test.each([
    ['adds to', { roles: ['Reader'] }, 3],
    ['drops', { grants: 'none' }, 0],
  ])('a patch %s those of the template', async (_, patch, count) => {
    const { project } = await read(projectOf(main, {}, { patches: [{ assignment: 'a', ...patch }] }));
    expect(placeless(project.assignments[0].roles)).toHaveLength(count);
  });
});
