import { describe, expect, test } from 'vitest';
import { describeFault, evaluateTemplate } from '../../src/language/template/index.js';
import { APP, CORP, PAYMENTS, SHOP } from '../validate/bodies.js';
import { NOW, VAULTS, vault, wanted } from './rules.js';

const SETTINGS = 'Microsoft.Insights/diagnosticSettings';
const KV = vault().id;
const resource = (changes) => ({ type: VAULTS, apiVersion: '2023-07-01', name: 'kv1', ...changes });
const nested = (template, properties, changes) =>
  resource({
    type: 'Microsoft.Resources/deployments',
    name: 'inner',
    properties: { template, ...properties },
    ...changes,
  });
const INNER = { expressionEvaluationOptions: { scope: 'inner' } };
const run = (template, options) => evaluateTemplate({ template, scope: APP, ...options });

describe('where resources go', () => {
  const setting = `${KV}/providers/${SETTINGS}/logs`;
  test.each([
    ['the resource group', resource(), [KV]],
    ['a child by its full name', resource({ type: `${VAULTS}/secrets`, name: 'kv1/s' }), [`${KV}/secrets/s`]],
    [
      'a child within its parent',
      resource({ resources: [resource({ type: 'secrets', name: 's' })] }),
      [KV, `${KV}/secrets/s`],
    ],
    ['an extension by its scope', resource({ type: SETTINGS, name: 'logs', scope: `${VAULTS}/kv1` }), [setting]],
    ['an extension by a full ID', resource({ type: SETTINGS, name: 'logs', scope: KV }), [setting]],
    [
      'an extension in the older form',
      resource({ type: `${VAULTS}/providers/diagnosticSettings`, name: 'kv1/Microsoft.Insights/logs' }),
      [setting],
    ],
    ['a false condition', resource({ condition: '[false()]', name: '[div(1, 0)]' }), []],
    [
      'a loop',
      resource({ name: "[concat('kv', copyIndex(10))]", copy: { name: 'each', count: 2 } }),
      [`${KV}0`, `${KV}1`],
    ],
    [
      'a nested deployment in another subscription',
      nested({ resources: [resource()] }, {}, { subscriptionId: SHOP.split('/')[2], resourceGroup: 'hub' }),
      [`${SHOP}/resourceGroups/hub/providers/${VAULTS}/kv1`],
    ],
  ])('%s', (_, declared, ids) => {
    const { resources, faults } = run({ resources: [declared] });
    expect([resources.map(({ id }) => id), faults]).toEqual([ids, []]);
  });

  test('a resource group, from a subscription', () => {
    const template = { resources: [resource({ type: 'Microsoft.Resources/resourceGroups', name: 'app' })] };
    expect(run(template, { scope: PAYMENTS }).resources).toMatchObject([{ id: APP }]);
  });
});

test('a body has its loops expanded, and no directive or null', () => {
  const copy = [{ name: 'rules', count: "[parameters('count')]", input: { port: "[copyIndex('rules', 80)]" } }];
  const template = {
    parameters: { count: { type: 'int' }, tier: { type: 'string', defaultValue: "[variables('tier')]" } },
    variables: { tier: 'standard' },
    resources: [resource({ dependsOn: [], sku: "[parameters('TIER')]", properties: { copy, gone: '[null()]' } })],
  };
  expect(run(template, { parameters: { Count: 2 } }).resources.map(({ body }) => body)).toEqual([
    { id: KV, name: 'kv1', type: VAULTS, sku: 'standard', properties: { rules: [{ port: 80 }, { port: 81 }] } },
  ]);
});

test.each([
  ['outer', {}, 'outside'],
  ['inner', INNER, 'inside'],
])('a nested template with the scope %s', (_, options, name) => {
  const inner = { variables: { name: 'inside' }, resources: [resource({ name: "[variables('name')]" })] };
  const { resources } = run({ variables: { name: 'outside' }, resources: [nested(inner, options)] });
  expect(resources).toMatchObject([{ body: { name }, path: 'resources.0.properties.template.resources.0' }]);
});

test('a nested template has its own scope by default in language version 2.0', () => {
  const inner = { variables: { name: 'inside' }, resources: [resource({ name: "[variables('name')]" })] };
  const { resources } = run({ languageVersion: '2.0', variables: { name: 'outside' }, resources: [nested(inner)] });
  expect(resources).toMatchObject([{ body: { name: 'inside' } }]);
});

describe('functions', () => {
  const twice = { parameters: [{ name: 'n' }], output: { value: "[mul(parameters('n'), 2)]" } };
  const surroundings = {
    functions: [{ namespace: 'my', members: { twice } }],
    resources: [
      resource({ name: 'own', properties: { size: 3 } }),
      nested({ outputs: { a: { value: 1 }, b: { value: '[newGuid()]' } } }, INNER),
    ],
  };
  const stored = { [KV]: { location: 'eastus', properties: { uri: 'u' } }, [APP]: { location: 'northeurope' } };
  const each = (body) => `lambda('x', ${body.replaceAll('X', "lambdaVariables('x')")})`;
  test.each([
    [`resourceId('${VAULTS}', 'kv1')`, KV],
    [
      `resourceId('hub', '${VAULTS}/secrets', 'a', 'b')`,
      `${PAYMENTS}/resourceGroups/hub/providers/${VAULTS}/a/secrets/b`,
    ],
    ["subscriptionResourceId('a.b/c', 'd')", `${PAYMENTS}/providers/a.b/c/d`],
    ["managementGroupResourceId('corp', 'a.b/c', 'd')", `${CORP}/providers/a.b/c/d`],
    ["tenantResourceId('a.b/c', 'd')", '/providers/a.b/c/d'],
    [`extensionResourceId('${KV}', 'a.b/c', 'd')`, `${KV}/providers/a.b/c/d`],
    ['resourceGroup().location', 'northeurope'],
    ['subscription().id', PAYMENTS],
    ['environment().suffixes.storage', 'core.windows.net'],
    ['deployment().name', 'main'],
    [`reference('${KV}', '2023-07-01').uri`, 'u'],
    [`reference('${KV}', '2023-07-01', 'Full').location`, 'eastus'],
    ["reference('own').size", 3],
    ["reference('inner').outputs.a.value", 1],
    ['my.twice(my.twice(2))', 8],
    [`map(filter(range(0, 4), ${each('greater(X, 1)')}), ${each('mul(X, X)')})`, [4, 9]],
    ["reduce(range(1, 3), 0, lambda('a', 'b', add(lambdaVariables('a'), lambdaVariables('b'))))", 6],
    ["sort(createArray(2, 3, 1), lambda('a', 'b', less(lambdaVariables('a'), lambdaVariables('b'))))", [1, 2, 3]],
    [`mapValues(toObject(range(1, 2), ${each('string(X)')}), ${each('add(X, 1)')})`, { 1: 2, 2: 3 }],
    [`groupBy(range(1, 3), ${each('string(mod(X, 2))')})`, { 0: [2], 1: [1, 3] }],
    ["utcNow('yyyy-MM-dd')", '2026-03-01'],
    ["dateTimeAdd('2024-01-31T00:00:00Z', 'P1MT2H')", '2024-03-01T02:00:00Z'],
    ['dateTimeToEpoch(dateTimeFromEpoch(86400))', 86_400],
  ])('%s', (expression, value) => {
    const probe = resource({ name: 'probe', properties: { value: `[${expression}]` } });
    const template = { ...surroundings, resources: [...surroundings.resources, probe] };
    const { resources, faults } = run(template, { now: NOW, lookup: (id) => stored[id] });
    expect([faults, resources.at(-1).body.properties]).toEqual([[], { value }]);
  });
});

describe('faults', () => {
  const using = (expression, rest) => ({ resources: [resource({ kind: `[${expression}]` })], ...rest });
  const endless = [{ namespace: 'my', members: { f: { output: { value: '[my.f()]' } } } }];
  test.each([
    [
      'a missing parameter',
      { parameters: { p: { type: 'string' } } },
      /^parameters.p: .*no value and no default/,
      true,
    ],
    [
      'a value that is not allowed',
      using("parameters('p')", { parameters: { p: { defaultValue: 'b', allowedValues: ['a'] } } }),
      /not an allowed value/,
      true,
    ],
    ['a missing variable', using("variables('v')"), /^resources.0.kind: cannot evaluate .*no variable "v"/, true],
    ['a cycle', using("variables('v')", { variables: { v: "[variables('v')]" } }), /depends on itself/, true],
    ['endless recursion', using('my.f()', { functions: endless }), /too deeply/, true],
    [
      'a name with too few segments',
      { resources: [resource({ type: `${VAULTS}/secrets` })] },
      /one segment for each/,
      true,
    ],
    ['801 copies', { resources: [resource({ copy: { name: 'c', count: 801 } })] }, /from 0 to 800/, true],
    ['resources that are no list', { resources: 'none' }, /must be an array/, true],
    ['a secret', using(`listKeys('${KV}', '1').key`), /only during a real deployment/, false],
    ['a resource that was not read', using(`reference('${KV}0').uri`), /only during a real deployment/, false],
    ['a linked template', { resources: [nested(undefined, { templateLink: {} })] }, /written inline/, false],
  ])('%s', (_, template, reason, failed) => {
    const { faults } = run(template);
    expect(faults.map((fault) => [describeFault(fault), fault.failed])).toEqual([[wanted(reason), failed]]);
  });

  test('a parameter that the template lacks', () => {
    expect(run({}, { parameters: { p: 1 } }).faults).toMatchObject([{ path: 'parameters.p', failed: true }]);
  });

  test('one resource does not spoil the others', () => {
    const { resources, faults } = run({ resources: [resource({ name: '[div(1, 0)]' }), resource()] });
    expect([resources, faults]).toMatchObject([[{ id: KV }], [{ path: 'resources.0.name' }]]);
  });

  test('an unwanted resource is listed, and not evaluated', () => {
    const result = run(using('div(1, 0)'), { wants: () => false });
    expect(result).toMatchObject({ resources: [], faults: [], skipped: [{ type: VAULTS, path: 'resources.0' }] });
  });
});
