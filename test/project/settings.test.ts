import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { faultsOf, placeless, RULE, read, readClean, SETTINGS } from './reading.js';

const withEnvironments = (text) => ({ 'edict.yaml': `owner: o\nenvironments:\n${text}\n` });

describe('edict.yaml', () => {
  test('carries every setting of the chosen environment', async () => {
    const project = await readClean({
      'edict.yaml': `version: 1
owner: platform
leastPrivilege: yes
allow: [{ hazard: Privileged-Role, assignment: a, role: Owner }]
environments:
  prod:
    root: /SUBSCRIPTIONS/abc/
    cloud: azureusgovernment
    groupNames: "dev-{name}"
    emulator: local\\tenant.json
    lock: https://account.blob.core.windows.net/locks/prod
    variables: { spare: [a, b] }
    notScopes: ["\${spare}", c]
    excludeScopes: sandbox
    metadata: { team: x }
    adoptFrom: [old/prod]
`,
    });
    expect(placeless(project)).toMatchObject({
      leastPrivilege: true,
      allow: [{ hazard: 'privileged-role', assignment: 'a', role: 'Owner' }],
      ownership: { owner: 'platform', environment: 'prod', root: '/subscriptions/abc', adoptFrom: ['old/prod'] },
      environment: {
        cloud: 'AzureUSGovernment',
        groupNames: 'dev-{name}',
        emulator: join(project.directory, 'local', 'tenant.json'),
        lock: 'https://account.blob.core.windows.net/locks/prod',
        notScopes: [{ text: 'a' }, { text: 'b' }, { text: 'c' }],
        excludeScopes: [{ text: 'sandbox' }],
        metadata: { team: 'x' },
      },
    });
  });

  test.each([
    ['the only one', '  prod: { root: a }', undefined, 'prod'],
    ['local among several', '  prod: { root: a }\n  local: { root: a }', undefined, 'local'],
    ['the named one, in its own spelling', '  prod: { root: a }\n  local: { root: a }', 'PROD', 'prod'],
  ])('chooses %s', async (_, text, environment, name) => {
    const project = await readClean(withEnvironments(text), { environment });
    expect(project.environment).toMatchObject({ name, root: '/providers/Microsoft.Management/managementGroups/a' });
  });

  test.each([
    ['no settings', { 'edict.yaml': null }, 'no-project edict.yaml:1'],
    ['two settings files', { 'edict.yml': SETTINGS }, 'two-settings edict.yml:1'],
    ['a newer format', { 'edict.yaml': 'novelty: 1\nversion: 2' }, 'newer-format edict.yaml:2'],
    ['no choice', withEnvironments('  a: { root: a }\n  b: { root: b }'), 'no-environment edict.yaml:2'],
    ['no root', withEnvironments('  a: { location: x }'), 'missing-key edict.yaml:3'],
    [
      'a resource group as root',
      withEnvironments('  a: { root: /subscriptions/s/resourceGroups/g }'),
      'invalid-value edict.yaml:3',
    ],
    ['groupNames without {name}', withEnvironments('  a: { root: a, groupNames: dev }'), 'invalid-value edict.yaml:3'],
    [
      'a slip in another environment',
      withEnvironments('  local: { root: a }\n  b: { rooot: b }'),
      'unknown-key edict.yaml:4',
    ],
    ['a blanket answer', { 'edict.yaml': `${SETTINGS}allow: [{ hazard: gap }]` }, 'invalid-value edict.yaml:5'],
    ['an unknown kind of source', { 'edict.yaml': `${SETTINGS}sources: [{ git: x }]` }, 'unknown-source edict.yaml:5'],
  ])('refuses %s', async (_, files, fault) => {
    expect(await faultsOf(files)).toEqual([`error ${fault}`]);
  });

  test('suggests the nearest environment', async () => {
    const { project, diagnostics } = await read({}, { environment: 'prd' });
    expect(project).toBeUndefined();
    expect(diagnostics).toMatchObject([{ code: 'unknown-environment', remedy: 'Did you mean "prod"?' }]);
  });

  test.each([
    ['definitions/zones (corp)/**', 'definitions/zones (corp)/a.json'],
    ['definitions/[old]/*.json', 'definitions/[old]/a.json'],
    ['definitions/{corp,online}/**', 'definitions/corp/a.json'],
  ])('lets %s match %s', async (pattern, file) => {
    const files = { 'edict.yaml': `${SETTINGS}storeAt: { "${pattern}": corp }`, [file]: { policyRule: RULE } };
    expect((await read(files)).project.definitions).toMatchObject([{ scope: { text: 'corp' } }]);
  });

  test('stores policies by the longest matching pattern', async () => {
    const { project, diagnostics } = await read({
      'edict.yaml': `${SETTINGS}storeAt: { "definitions/data/sql/**": sql, "definitions/data/**": data, "sets/x/**": x }`,
      'definitions/a.json': { policyRule: RULE },
      'definitions/data/b.json': { policyRule: RULE },
      'definitions/data/sql/c.json': { policyRule: RULE },
    });
    expect(project.definitions.map(({ scope }) => scope?.text)).toEqual([undefined, 'data', 'sql']);
    expect(diagnostics).toMatchObject([{ severity: 'warning', code: 'unmatched-pattern' }]);
  });
});

describe('variables', () => {
  const settings = `owner: o
variables: { team: shared, count: 3, id: "/x/\${team}", loop: "\${loop}" }
environments:
  prod: { root: a, variables: { team: blue, regions: [we, ne] } }
`;
  const files = (value) => ({
    'edict.yaml': settings,
    'assignments/a.json': { policy: 'p', parameters: { x: value } },
  });
  const filled = async (value, options) =>
    (await readClean(files(value), options)).assignments[0].properties.parameters.x.value;

  test.each([
    ['${count}', 3],
    ['${regions}', ['we', 'ne']],
    ['n=${count}', 'n=3'],
    ['${id}', '/x/blue'],
    ['$${team} ${team} $&', '${team} blue $&'],
    [{ '${team}': ['${count}'] }, { blue: [3] }],
  ])('fills %j', async (value, expected) => {
    expect(await filled(value)).toEqual(expected);
  });

  test.each([
    ['${teem}', 'undefined-variable'],
    ['${constructor}', 'undefined-variable'],
    ['in ${regions}', 'invalid-variable'],
    ['${team', 'invalid-variable'],
    ['${loop}', 'invalid-variable'],
  ])('refuses %j', async (value, code) => {
    expect((await read(files(value))).diagnostics).toMatchObject([{ severity: 'error', code }]);
  });

  test('given values win over files, and files over the settings', async () => {
    const folder = scratchFolder({
      'plain.yaml': 'team: red\ncount: 4\nzone: 1',
      'terraform.json': { count: { sensitive: false, type: 'number', value: 5 } },
    });
    const variableFiles = ['plain.yaml', 'terraform.json'].map((name) => join(folder, name));
    const variables = { zone: '${as is}', regions: '["uk"]' };
    const values = await filled(['${team}', '${count}', '${zone}', '${regions}'], { variableFiles, variables });
    expect(values).toEqual(['red', 5, '${as is}', ['uk']]);
  });

  test('a missing variable file is an error', async () => {
    expect((await read({}, { variableFiles: ['absent.json'] })).diagnostics).toMatchObject([{ code: 'unreadable' }]);
  });

  test('definitions are left alone', async () => {
    const project = await readClean({ 'definitions/a.json': { description: '${x} $${y}', policyRule: RULE } });
    expect(project.definitions[0].properties.description).toBe('${x} $${y}');
  });
});
