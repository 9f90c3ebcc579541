import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lint } from '../../src/index.js';
import { readProject } from '../../src/project/index.js';
import { placeless, RULE, read, SETTINGS } from '../project/reading.js';
import { assignmentId, definitionId, exemptionId, setId } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS as PROD, subscription } from '../support/workspace.js';

const TYPE = 'Microsoft.Authorization';
const ZONES = group('landing-zones');
const SIZED = { if: { field: 'name', equals: "[parameters('size')]" }, then: { effect: 'deny' } };
const SIZE = { size: { type: 'String', defaultValue: 's' } };
const GUID = subscription(2).split('/').at(-1);
const withSource = (files, source = {}) => ({
  'edict.yaml': `${SETTINGS}sources: [${JSON.stringify({ folder: 'p', ...source })}]`,
  ...files,
});
const problemsIn = ({ diagnostics }) =>
  diagnostics.filter(({ severity }) => severity !== 'note').map(({ code, file }) => `${code} ${file}`);
async function declared(files, source) {
  const result = await read(withSource(files, source));
  expect(problemsIn(result)).toEqual([]);
  return placeless(result.project);
}
const template = (...resources) => ({ contentVersion: '1.0.0.0', resources });
const assigning = (id, more) => ({ properties: { policyDefinitionId: id, ...more } });

describe('a definition in several files', () => {
  const header = { displayName: 'Title', mode: 'All' };
  test.each([
    [
      'the GitHub Action',
      { 'policy.json': { properties: header }, 'policy.rules.json': SIZED, 'policy.parameters.json': SIZE },
    ],
    [
      'empty keys in the main file',
      {
        'policy.json': { ...header, policyRule: {}, parameters: {} },
        'policy.rules.json': SIZED,
        'policy.parameters.json': SIZE,
      },
    ],
    [
      'a configuration',
      {
        'azurepolicy.config.json': { name: 'Title', mode: 'All' },
        'azurepolicy.rules.json': SIZED,
        'azurepolicy.parameters.json': SIZE,
      },
    ],
    [
      'bare names',
      { 'properties.json': { properties: header }, 'rules.json': SIZED, 'params.json': { parameters: SIZE } },
    ],
    [
      'stale copies beside the whole',
      { 'azurepolicy.json': { ...header, policyRule: SIZED, parameters: SIZE }, 'azurepolicy.rules.json': RULE },
    ],
  ])('with %s', async (_, parts) => {
    const files = Object.fromEntries(Object.entries(parts).map(([name, content]) => [`p/sized/${name}`, content]));
    const expected = [{ name: 'sized', properties: { ...header, policyRule: SIZED, parameters: SIZE } }];
    expect((await declared(files)).definitions).toEqual(expected);
    const own = Object.fromEntries(
      Object.entries(files).map(([name, content]) => [name.replace(/^p/, 'definitions'), content]),
    );
    expect(placeless((await read(own)).project.definitions)).toEqual(expected);
    expect(
      (await lint({ directory: scratchFolder(files), paths: ['p'] })).diagnostics.map(({ code }) => code),
    ).not.toContain('undeclared-parameter');
  });

  test('takes no part from a policy whose name only ends like one', async () => {
    const { definitions } = await declared({
      'p/open.json': { policyRule: RULE },
      'p/open-rules.json': { policyRule: RULE },
    });
    expect(definitions.map(({ name }) => name).sort()).toEqual(['open', 'open-rules']);
  });

  test('takes its mode from a configuration beside a main file', async () => {
    const { definitions } = await declared({
      'p/a/policy.json': { policyRule: RULE },
      'p/a/policy.config.json': { mode: 'All' },
    });
    expect(definitions[0].properties.mode).toBe('All');
  });

  test('is not read without a part that is broken', async () => {
    const result = await read(
      withSource({ 'p/a/policy.rules.json': SIZED, 'p/a/policy.parameters.json': '{ "size":' }),
    );
    expect([problemsIn(result), result.project.definitions]).toEqual([['syntax p/a/policy.parameters.json'], []]);
  });
});

describe('an export of an assignment', () => {
  const [id, policy] = [assignmentId('a', ZONES), definitionId('d')];
  const properties = {
    policyDefinitionId: policy,
    scope: ZONES,
    notScopes: [group('corp')],
    parameters: { size: { value: 'xl' } },
    enforcementMode: 'DoNotEnforce',
    nonComplianceMessages: [{ message: 'No.' }],
    overrides: [{ kind: 'policyEffect', value: 'Audit', selectors: [{ kind: 'resourceLocation', in: ['westus'] }] }],
  };
  const portal = { id, name: 'a', type: `${TYPE}/policyAssignments`, identity: { type: 'SystemAssigned' }, properties };
  const cli = { ...portal, properties: undefined, ...properties, systemData: {}, description: null };
  const six = {
    ...{ Name: 'a', ResourceId: id, ResourceName: 'a', ResourceType: portal.type, PolicyAssignmentId: id, Sku: null },
    Identity: { IdentityType: 'SystemAssigned', PrincipalId: GUID, UserAssignedIdentities: null },
    Properties: { ...properties, enforcementMode: 1, notScopes: { value: properties.notScopes, Count: 1 } },
  };
  const seven = {
    ...{
      Id: id,
      Name: 'a',
      Type: portal.type,
      Scope: ZONES,
      PolicyDefinitionId: policy,
      EnforcementMode: 'DoNotEnforce',
    },
    ...{
      IdentityType: 'SystemAssigned',
      IdentityPrincipalId: GUID,
      IdentityUserAssignedIdentity: {},
      SystemDataCreatedAt: '2026',
    },
    ...{ NotScope: properties.notScopes, Parameter: properties.parameters, ResourceSelector: null },
    NonComplianceMessage: [{ Message: 'No.', PolicyDefinitionReferenceId: null }],
    Override: [
      { Kind: 'policyEffect', Value: 'Audit', Selector: [{ In: ['westus'], Kind: 'resourceLocation', NotIn: null }] },
    ],
  };
  const utf16 = (value) => Buffer.from(`\uFEFF${JSON.stringify(value, null, 4).replaceAll('\n', '\r\n')}`, 'utf16le');
  test.each([
    ['the Azure CLI', [cli]],
    ['the REST API', { value: [portal], nextLink: null }],
    ['Az.Resources 6', six],
    ['Az.Resources 7', seven],
    ['Windows PowerShell', utf16([seven])],
  ])("by %s reads as the portal's does, in a source and in assignments/", async (_, content) => {
    const { assignments } = await declared({ 'p/x.json': portal });
    expect(assignments).toMatchObject([
      { scope: { text: ZONES }, identity: 'system', notScopes: [{ text: group('corp') }] },
    ]);
    expect((await declared({ 'p/x.json': content })).assignments).toEqual(assignments);
    const own = await read({ 'assignments/x.json': content });
    expect([problemsIn(own), placeless(own.project.assignments)]).toMatchObject([
      [],
      [{ ...assignments[0], placeholders: undefined }].map(placeless),
    ]);
  });

  test('that PowerShell cut off is refused', async () => {
    const { diagnostics } = await read(
      withSource({ 'p/x.json': { ...seven, Parameter: { size: { value: '@{a=1}' } } } }),
    );
    expect(diagnostics).toMatchObject([{ severity: 'error', remedy: expect.stringContaining('-Depth 100') }]);
  });

  test('whose id and scope disagree is refused', async () => {
    const files = { 'p/x.json': { ...portal, id: assignmentId('a', group('corp')) } };
    expect(problemsIn(await read(withSource(files)))).toEqual(['invalid-scope p/x.json']);
  });
});

test("PowerShell's sets and exemptions keep their reference IDs, groups and end", async () => {
  const { sets, exemptions } = await declared({
    'p/s.json': {
      ...{ Id: setId('s', ZONES), Name: 's', PolicyDefinitionGroup: [{ Name: 'g' }] },
      PolicyDefinition: [
        { Id: 'one', GroupName: ['g'], Parameter: { size: { value: 'm' } }, PolicyDefinitionId: definitionId('d') },
      ],
    },
    'p/e.json': {
      ...{
        Id: exemptionId('e', subscription(2)),
        Name: 'e',
        ExemptionCategory: 'Waiver',
        ExpiresOn: '/Date(1798761600000)/',
      },
      ...{ PolicyAssignmentId: assignmentId('a'), PolicyDefinitionReferenceId: ['one'] },
    },
  });
  expect(sets[0].members).toMatchObject([{ referenceId: 'one', groupNames: ['g'], parameters: { size: 'm' } }]);
  expect(exemptions).toMatchObject([
    { members: ['one'], properties: { expiresOn: expect.stringMatching(/^2027-01-01T00:00/) } },
  ]);
});

test('an export of AzOps deploys each object at the scope of its folder', async () => {
  const [top, payments] = ['p/Top (contoso)', `p/Top (contoso)/Corp (corp)/Payments (${GUID})`];
  const resource = (type, name, properties) =>
    template({ type: `${TYPE}/${type}`, apiVersion: '2023-04-01', name, properties });
  const input = {
    value: { Name: 'd', ResourceType: `${TYPE}/policyDefinitions`, Properties: { Mode: 'All', PolicyRule: RULE } },
  };
  const workspace = await createWorkspace({
    files: {
      'edict.yaml': { ...PROD, sources: [{ folder: 'p' }] },
      [`${top}/.azstate/microsoft.authorization_policydefinitions-d.parameters.json`]: {
        contentVersion: '1.0.0.0',
        parameters: { input },
      },
      [`${payments}/auto/microsoft.authorization_policyassignments-a.json`]: resource('policyAssignments', 'a', {
        PolicyDefinitionId: definitionId('d'),
      }),
      [`${payments}/app/microsoft.authorization_policyexemptions-e.json`]: resource('policyExemptions', 'e', {
        policyAssignmentId: assignmentId('a', subscription(2)),
        exemptionCategory: 'Waiver',
      }),
      [`${payments}/app/microsoft.storage_storageaccounts-x.json`]: template({
        type: 'Microsoft.Storage/storageAccounts',
      }),
    },
  });
  const { plan } = await workspace.deploy();
  expect(plan.changes.map(({ id }) => id)).toEqual([
    definitionId('d'),
    assignmentId('a', subscription(2)),
    exemptionId('e', `${subscription(2)}/resourceGroups/app`),
  ]);
});

describe('a template in an export of AzOps', () => {
  const top = 'p/Top (contoso)';
  const named = {
    type: `${TYPE}/policyAssignments`,
    apiVersion: '2023-04-01',
    name: "[parameters('name')]",
    ...assigning(definitionId('d')),
  };
  const module = { ...template(named), parameters: { name: { type: 'string', defaultValue: 'default' } } };
  const values = (value) => ({ contentVersion: '1.0.0.0', parameters: { name: { value } } });
  const linking = (relativePath) =>
    template({
      type: 'Microsoft.Resources/deployments',
      apiVersion: '2022-09-01',
      name: 'm',
      properties: { templateLink: { relativePath }, parameters: values('real').parameters },
    });
  const exported = { [`${top}/microsoft.management_managementgroups-contoso.json`]: template() };
  test.each([
    ['its parameters', { [`${top}/t.json`]: module, [`${top}/t.parameters.json`]: values('real') }],
    ['a module beside it', { [`${top}/t.json`]: linking('modules/m.json'), [`${top}/modules/m.json`]: module }],
    ['a module elsewhere', { [`${top}/t.json`]: linking('../../m.json'), 'm.json': module }],
  ])('is deployed once, with %s', async (_, files) => {
    expect((await declared({ ...exported, ...files })).assignments.map(({ name }) => name)).toEqual(['real']);
  });

  test('is not deployed with its defaults where it has other files of parameters', async () => {
    const files = { [`${top}/t.json`]: module, [`${top}/t.x1.parameters.json`]: values('one') };
    const result = await read(withSource({ ...exported, ...files }));
    expect([problemsIn(result).at(-1), result.project.assignments]).toEqual([`unread-file ${top}/t.json`, []]);
  });
});

describe('a definition is stored', () => {
  const bare = { name: 'd', properties: { policyRule: RULE } };
  test.each([
    ['where its id says', { ...bare, id: definitionId('d', ZONES) }, ZONES, {}, ZONES],
    ['where the others refer to it', bare, ZONES, {}, ZONES],
    ['at the root, if they refer to a placeholder', bare, group('<yours>'), {}, undefined],
    ['at storeAt, whatever its id', { ...bare, id: definitionId('d', ZONES) }, ZONES, { storeAt: 'corp' }, 'corp'],
    ["at the source's scope", bare, ZONES, { scope: 'corp' }, 'corp'],
  ])('%s', async (_, definition, referredAt, source, expected) => {
    const files = { 'p/d.json': definition, 'q/a.json': assigning(definitionId('d', referredAt)) };
    const { definitions, assignments } = await declared(files, { folder: ['p', 'q'], ...source });
    expect(definitions[0].scope?.text).toBe(expected);
    expect(assignments[0].policy.text).toBe(definition.id && !source.storeAt ? definition.id : 'd');
  });
});

test.each([
  [
    'takes the mode All where the gettek modules read it',
    { 'main.tf': 'module "d" { policy_category = "Compute" }' },
    'All',
  ],
  ["keeps Azure's default elsewhere", {}, undefined],
])('a definition without a mode %s', async (_, more, mode) => {
  const { definitions } = await declared(
    { 'policies/Compute/d.json': { properties: { policyRule: RULE } }, ...more },
    { folder: 'policies' },
  );
  expect(definitions[0].properties.mode).toBe(mode);
});

describe('beside the policy', () => {
  const policy = { 'p/d.json': { properties: { policyRule: RULE } } };
  test.each([
    ['a template', 'p/t.json', template({ type: `${TYPE}/policyAssignments` }), 'unread-file'],
    ['Bicep', 'p/t.bicep', `resource a '${TYPE}/policyAssignments@2023-04-01' = {}`, 'unread-file'],
    ['Terraform', 'p/t.tf', 'resource "azurerm_management_group_policy_assignment" "a" {}', 'unread-file'],
    ['a copy with another ending', 'p/e.json.txt', JSON.stringify({ policyRule: RULE }), 'unread-file'],
    [
      'a module from a registry',
      'p/t.bicep',
      "module a 'br/public:avm/ptn/authorization/policy-assignment:0.1.0' = {}",
      'unread-file',
    ],
    ['one page of a list', 'p/e.json', { value: [{ name: 'e', policyRule: RULE }], nextLink: 'next' }, 'unread-file'],
    ['a rule alone', 'p/e.json', RULE, 'unread-file'],
    ['a list of members', 'p/e.json', [{ policyDefinitionId: definitionId('d') }], 'unread-file'],
    ['the short form', 'p/e.yaml', 'policy: d', 'unread-file'],
    ['a file that ends early', 'p/e.json', '{ "properties": { "displayName": "x"', 'syntax'],
    ['an empty file', 'p/e.json', '', 'empty-file'],
    [
      "a pipeline's token",
      'p/e.json',
      { properties: { policyRule: { ...RULE, then: { effect: '{{effect}}' } } } },
      'placeholder',
    ],
  ])('%s is not passed over in silence, unless it is excluded', async (_, file, content, code) => {
    expect(problemsIn(await read(withSource({ ...policy, [file]: content })))).toEqual([`${code} ${file}`]);
    expect((await declared({ ...policy, [file]: content }, { exclude: [file] })).definitions).toHaveLength(1);
  });

  test('other files and listed built-ins are passed over with a note', async () => {
    const builtIn = { id: definitionId('b', ''), policyType: 'BuiltIn', policyRule: RULE };
    const { diagnostics, project } = await read(
      withSource({ ...policy, 'p/README.md': 'policyRule: x', 'p/data.json': {}, 'p/all.json': [builtIn] }),
    );
    expect(diagnostics).toMatchObject([
      { severity: 'note', message: expect.stringMatching(/README.md.*data.json.*built-ins \(1\)/) },
    ]);
    expect(project.definitions).toHaveLength(1);
  });

  test('a text may run over lines', async () => {
    const { definitions } = await declared({
      'p/d.json': `{ "description": "one\r\ntwo", "policyRule": ${JSON.stringify(RULE)} }`,
    });
    expect(definitions[0].properties.description).toBe('one\ntwo');
  });
});

describe('inside the repository that it reads, a project', () => {
  const files = {
    'initiatives/s.json': { properties: { policyDefinitions: [{ policyDefinitionId: definitionId('d') }] } },
    'assignments/live/a.json': assigning(definitionId('d')),
    'tests/data.json': { some: 'thing' },
  };
  test.each([['.'], [['initiatives', 'assignments']]])('reads each file once with folder: %s', async (folder) => {
    const { sets, assignments } = await declared(files, { folder });
    expect([sets.length, assignments.length]).toEqual([1, 1]);
  });

  test('says so when it reads the rest of a folder as its own', async () => {
    const more = { ...files, 'assignments/old/b.json': assigning(definitionId('d')) };
    const source = { folder: ['initiatives', 'assignments/live'] };
    expect(problemsIn(await read(withSource(more, source)))).toEqual(['shared-folder assignments/old/b.json']);
    expect((await declared(more, { ...source, exclude: ['assignments/old'] })).assignments).toHaveLength(1);
  });
});

describe('in a subfolder of the repository that it reads, a project', () => {
  const readAbove = (source, files) =>
    readProject({
      directory: join(
        scratchFolder({
          'edict/edict.yaml': `${SETTINGS}sources: [${JSON.stringify({ folder: '..', ...source })}]`,
          'policies/theirs.json': { policyRule: RULE },
          ...files,
        }),
        'edict',
      ),
    });
  const filesOf = (entries) => entries.map(({ origin }) => origin.file);

  test('keeps its own folders from the source', async () => {
    const result = await readAbove(
      {},
      { 'edict/definitions/own.json': { policyRule: RULE }, 'edict/assignments/a.yaml': 'policy: theirs' },
    );
    expect(problemsIn(result)).toEqual([]);
    expect(filesOf(result.project.definitions)).toEqual(['definitions/own.json', '../policies/theirs.json']);
  });

  test.each([
    ['drafts/**', 'edict/drafts/d.json'],
    ['../edict/drafts/**', 'edict/drafts/d.json'],
    ['../drafts/**', 'drafts/d.json'],
  ])('can exclude %s', async (pattern, file) => {
    const result = await readAbove({ exclude: [pattern] }, { [file]: { policyRule: RULE } });
    expect([problemsIn(result), filesOf(result.project.definitions)]).toEqual([[], ['../policies/theirs.json']]);
  });
});
