import { describe, expect, test } from 'vitest';
import { positionOf } from '../../src/model/diagnostics.js';
import { faultsOf, placeless, RULE, read, readClean } from './reading.js';

const PARAMETERS = { effect: { type: 'String' } };
const ID = '/providers/Microsoft.Authorization/policyDefinitions/abc';

describe('definitions', () => {
  test.each([
    ['wrapped', { 'other.json': { name: 'a', properties: { parameters: PARAMETERS, policyRule: RULE } } }],
    ['flat and nameless', { 'a.json': { parameters: PARAMETERS, policyRule: RULE } }],
    ['in a list', { 'all.json': [{ name: 'a', parameters: PARAMETERS, policyRule: RULE }] }],
    [
      'in another case',
      { 'b.JSON': { Name: 'a', Properties: { Parameters: { effect: { Type: 'String' } }, PolicyRule: RULE } } },
    ],
    [
      'as three files with examples',
      {
        'a/azurepolicy.json': { properties: { parameters: PARAMETERS, policyRule: RULE } },
        'a/azurepolicy.rules.json': { if: 'drifted' },
        'a/azurepolicy.parameters.json': '{ broken',
        'a/examples/pod.yaml': 'kind: Pod',
      },
    ],
    ['as a rule and parameters', { 'a/azurepolicy.rules.json': RULE, 'a/azurepolicy.parameters.json': PARAMETERS }],
    ['as wrapped fragments', { 'a.rules.json': { policyRule: RULE }, 'a.parameters.json': { parameters: PARAMETERS } }],
    [
      'as exported',
      {
        'export.json': {
          $schema: 'x',
          id: '/subscriptions/s/providers/Microsoft.Authorization/policyDefinitions/a',
          type: 'Microsoft.Authorization/policyDefinitions',
          systemData: {},
          properties: {
            policyType: 'Custom',
            versions: ['1.0.0'],
            mode: null,
            parameters: PARAMETERS,
            policyRule: RULE,
          },
        },
      },
    ],
  ])('are read %s', async (_, files) => {
    const project = await readClean(
      Object.fromEntries(Object.entries(files).map(([name, body]) => [`definitions/${name}`, body])),
    );
    expect(placeless(project.definitions).map(({ exportedFrom, ...rest }) => rest)).toEqual([
      { name: 'a', properties: { parameters: PARAMETERS, policyRule: RULE } },
    ]);
  });

  test("lose Azure's metadata and unknown keys, and keep the rest as written", async () => {
    const policyRule = { If: { AllOf: [] }, then: { effect: 'AUDIT', details: null } };
    const metadata = { createdBy: 'x', updatedOn: null, edict: { v: 1 }, Category: 'c', note: null };
    const { project, diagnostics } = await read({
      'definitions/a.json': { properties: { descripton: 'x', metadata, policyRule } },
    });
    expect(project.definitions[0].properties).toEqual({ metadata: { Category: 'c', note: null }, policyRule });
    expect(diagnostics).toMatchObject([{ severity: 'warning', line: 3, remedy: 'Did you mean "description"?' }]);
  });

  const deploying = (effect, inner) => ({
    if: {},
    then: { effect, details: { deployment: { properties: { template: { a: inner } } } } },
  });
  test.each([
    [
      'escaped throughout',
      deploying("[[parameters('e')]", "[[[field('x')]"),
      deploying("[parameters('e')]", "[[field('x')]"),
    ],
    ['escaped beside a plain expression', deploying("[parameters('e')]", "[[field('x')]")],
    ['escaped only in its template', deploying('deployIfNotExists', "[[parameters('x')]")],
  ])('%s', async (_, policyRule, expected = policyRule) => {
    const project = await readClean({ 'definitions/a.json': { displayName: '[Preview]: a', policyRule } });
    expect(project.definitions[0].properties.policyRule).toEqual(expected);
  });

  test('that are only a rule get one error, which says so', async () => {
    const { diagnostics } = await read({ 'definitions/a.json': RULE });
    expect(diagnostics).toMatchObject([{ severity: 'error', remedy: expect.stringContaining('.rules.json') }]);
  });

  test('know the place of every field', async () => {
    const text = '{ "properties": {\n"policyRule": { "if": { "allOf": [\n  {},\n  { "field": "x" }] } } } }';
    const [{ origin }] = (await readClean({ 'definitions/a.json': text })).definitions;
    expect(positionOf(origin, 'policyRule.if.allOf.1.field')).toEqual({
      file: 'definitions/a.json',
      line: 4,
      column: 5,
    });
  });

  test.each([
    ['no rule', { name: 'a', properties: {} }, 'missing-key'],
    ['an empty object', {}, 'missing-key'],
    ['a set', { properties: { policyDefinitions: [] } }, 'wrong-folder'],
    ['a template', { contentVersion: '1', resources: [] }, 'wrong-folder'],
    ['mere text', '"text"', 'invalid-value'],
  ])('refuse %s', async (_, body, code) => {
    expect(await faultsOf({ 'definitions/a.json': body })).toEqual([`error ${code} definitions/a.json:1`]);
  });
});

describe('sets', () => {
  test('in the short form', async () => {
    const text = `shared: [effect]
members:
  - diag-*
  - policy: vault
    referenceId: 16279426196674304703
    parameters: { effect: "[parameters('effect')]" }
`;
    const { sets } = await readClean({ 'sets/diag.yaml': text });
    expect(placeless(sets)).toEqual([
      {
        name: 'diag',
        properties: {},
        shared: ['effect'],
        liftsRequiredParameters: true,
        members: [
          { policy: 'diag-*', parameters: {} },
          { policy: 'vault', referenceId: '16279426196674304703', parameters: { effect: "[parameters('effect')]" } },
        ],
      },
    ]);
    expect(positionOf(sets[0].origin, 'policyDefinitions.1.policyDefinitionReferenceId').line).toBe(5);
    expect(positionOf(sets[0].origin, 'policyDefinitions.1.parameters.effect').line).toBe(6);
  });

  const policyDefinitions = [
    { policyDefinitionId: ID, definitionVersion: '', parameters: { a: { Value: [1] } }, groupNames: ['g'] },
  ];
  const policyDefinitionGroups = [{ name: 'g' }];
  test.each([
    ['whole', { 'sets/s.json': { properties: { policyDefinitions, policyDefinitionGroups } } }],
    ['flat', { 'sets/s.json': { policyDefinitions, policyDefinitionGroups } }],
    [
      'in fragments',
      {
        'sets/s/azurepolicyset.definitions.json': policyDefinitions,
        'sets/s/azurepolicyset.groups.json': policyDefinitionGroups,
      },
    ],
  ])("in Azure's form, %s", async (_, files) => {
    expect(placeless((await readClean(files)).sets)).toEqual([
      {
        name: 's',
        properties: { policyDefinitionGroups },
        shared: [],
        liftsRequiredParameters: false,
        members: [{ policy: ID, parameters: { a: [1] }, groupNames: ['g'] }],
      },
    ]);
  });

  test("refuse a bare value in Azure's form", async () => {
    const set = { properties: { policyDefinitions: [{ policyDefinitionId: ID, parameters: { effect: 'Deny' } }] } };
    expect(await faultsOf({ 'sets/s.json': set })).toEqual(['error invalid-value sets/s.json:7']);
  });
});

test('rule tests become one case each', async () => {
  const text = 'policy: p\ncases:\n  - { name: one, resource: { type: t }, expect: Deny }';
  const { tests } = await readClean({ 'tests/p.yaml': text });
  expect(placeless(tests)).toEqual([
    {
      name: 'one',
      policy: 'p',
      isAssignment: false,
      parameters: {},
      resource: { type: 't' },
      related: [],
      context: {},
      expect: 'Deny',
    },
  ]);
  expect(tests[0].origin.line).toBe(3);
});
