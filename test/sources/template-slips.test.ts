import { describe, expect, test } from 'vitest';
import { assignment, nested, soundTemplate } from '../language/large-templates.js';
import { placeless, read, readClean, SETTINGS } from '../project/reading.js';

const projectWith = (main, source = {}) => ({
  'edict.yaml': `${SETTINGS}sources:\n  - ${JSON.stringify({ template: 'main.json', ...source })}`,
  'main.json': main,
});
const holding = (...resources) => ({ resources: [assignment({}, { name: 'stays' }), ...resources] });
const module = (more, properties) => {
  const whole = nested({ resources: [assignment()] }, more);
  return { ...whole, properties: { ...whole.properties, ...properties } };
};
const UNDECLARED = { kind: 'project', names: [], undeclared: true };

async function refusalOf(files) {
  const { diagnostics } = await read(files);
  expect(diagnostics).toMatchObject([{ severity: 'error' }]);
  return `${diagnostics[0].message} ${diagnostics[0].remedy}`;
}

describe('a template that has lost something', () => {
  test.each([
    ['no resource', { resources: [] }],
    ['only a false condition', { resources: [assignment({}, { condition: false })] }],
    ['an empty module', holding(nested({ resources: [] }))],
  ])('with %s is a doubt about whatever would be deleted', async (_, main) => {
    const { diagnostics } = await read(projectWith(main));
    expect(diagnostics).toMatchObject([{ code: 'empty-template', kind: 'doubt', subject: UNDECLARED }]);
  });

  test('is not one with a module that only has outputs, or counts its use', async () => {
    const counter = nested({ resources: [] }, { name: "[format('pid-{0}', 1)]" });
    await readClean(projectWith(holding(counter, nested({ resources: [], outputs: { a: { value: 1 } } }))));
  });

  test('is refused wherever its file is cut', async () => {
    const text = JSON.stringify(holding(module()), null, 2);
    for (let end = 0; end < text.length; end += 37) await refusalOf(projectWith(text.slice(0, end)));
  });

  test.each([
    ['Microsoft.Authorization/policyAssignment', 'policyAssignments'],
    ['Microsoft.Authorization/policyAsignments', 'policyAssignments'],
    ['Microsoft.Authorisation/policyExemptions', 'policyExemptions'],
    ['Microsoft.Policy/policyDefinitions', 'policyDefinitions'],
    ['Microsoft.Authorization/policySetDefinition', 'policySetDefinitions'],
    ['Microsoft.Authorization.policyAssignments', 'policyAssignments'],
    ['Microsoft.Authorization/policyAssignments@2023-04-01', 'policyAssignments'],
    ['Microsoft.Authorization/policyAssignments ', 'policyAssignments'],
    ['policyAssignments', 'policyAssignments'],
    ["[concat('Microsoft.Authorization/', 'policyExemption')]", 'policyExemptions'],
    ['Microsoft.Resources/deployment', 'deployments'],
    ['Microsoft.Resource/deployments', 'deployments'],
  ])('is refused for the type %s', async (type, meant) => {
    expect(await refusalOf(projectWith(holding(assignment({}, { type }))))).toMatch(new RegExp(`mean ".*/${meant}"`));
  });

  test.each([
    'Microsoft.Authorization/roleAssignments',
    'Microsoft.Authorization/roleDefinitions',
    'Microsoft.Authorization/policyDefinitions/versions',
    'Microsoft.Authorization/roleManagementPolicyAssignments',
    'Microsoft.Resources/deploymentScripts',
    'Microsoft.Resources/deploymentStacks',
    'Microsoft.Solutions/applicationDefinitions',
    'Microsoft.CognitiveServices/accounts/deployments',
  ])('is not refused for the real type %s', async (type) => {
    const { diagnostics } = await read(projectWith(holding({ type, name: 'x' })));
    expect(diagnostics).toMatchObject([{ code: 'skipped-resources' }]);
  });
});

describe('a slip in a key', () => {
  const MODE = { parameters: { mode: { type: 'string', defaultValue: 'Default' } } };
  const given = (entry) =>
    nested({ ...MODE, resources: [assignment({ enforcementMode: "[parameters('mode')]" })] }, {}, { mode: entry });
  test.each([
    ['conditon', holding(assignment({}, { conditon: false })), /mean "condition"/],
    ['scop', holding(assignment({}, { scop: '/subscriptions/x' })), /mean "scope"/],
    ['cpy', holding(assignment({}, { cpy: { name: 'c', count: 2 } })), /mean "copy"/],
    ["a module's conditon", holding(module({ conditon: false })), /mean "condition"/],
    ["a module's resourceGrop", holding(module({ resourceGrop: 'app' })), /mean "resourceGroup"/],
    ["a module's paramters", holding(module({}, { paramters: {} })), /mean "parameters"/],
    ["a module's resouces", holding(nested({ resouces: [assignment()] })), /mean "resources"/],
    ['a module with no resources', holding(nested({})), /has no "resources"/],
    ['iner', holding(module({}, { expressionEvaluationOptions: { scope: 'iner' } })), /"inner" or "outer"/],
    ['allowedValue', { ...holding(), parameters: { p: { defaultValue: 1, allowedValue: [2] } } }, /"allowedValues"/],
    ["a module's bare value", holding(given('DoNotEnforce')), /"value"/],
    ["a module's vaule", holding(given({ vaule: 'DoNotEnforce' })), /"value"/],
    [
      "an output's valeu",
      holding(
        nested({ resources: [], outputs: { mode: { valeu: 'DoNotEnforce' } } }),
        assignment({ enforcementMode: "[reference('module').outputs.mode.value]" }),
      ),
      /has no "value"/,
    ],
    ['a loop in brackets', holding(assignment({}, { copy: [{ name: 'c', count: 0 }] })), /must be an object/],
    ['a condition that is null', holding(assignment({}, { condition: '[null()]' })), /expected a boolean/],
    ['"existing" as a text', holding(assignment({}, { existing: 'false' })), /expected a boolean/],
  ])('%s is refused', async (_, main, words) => {
    expect(await refusalOf(projectWith(main))).toMatch(words);
  });

  test("a condition among a module's properties is a doubt about everything", async () => {
    const { diagnostics } = await read(projectWith(holding(module({}, { condition: false }))));
    expect(diagnostics).toMatchObject([{ code: 'unknown-key', kind: 'doubt', remedy: 'Move it beside "type".' }]);
    expect(diagnostics[0].subject).toEqual({ kind: 'project' });
  });
});

describe("a parameter's value", () => {
  const definitions = {
    mode: { type: 'string', allowedValues: ['Default', 'DoNotEnforce'] },
    ring: {
      type: 'object',
      additionalProperties: false,
      properties: { name: { type: 'string' }, mode: { $ref: '#/definitions/mode', nullable: true } },
    },
  };
  const taking = (type, p, value = "[parameters('p')]") =>
    projectWith(
      { definitions, parameters: { p: type }, resources: [assignment({ metadata: { value } })] },
      { parameters: { p } },
    );
  const RINGS = { type: 'array', items: { $ref: '#/definitions/ring' } };

  test.each([
    ['a text for a list', { type: 'array' }, 'westeurope', /must be an array, not a string/],
    ['"no" for a boolean', { type: 'bool' }, 'no', /must be a boolean/],
    ['an empty list', { type: 'array', minLength: 1 }, [], /length of at least 1/],
    ['too large a number', { type: 'int', maxValue: 5 }, 6, /at most 5/],
    ['a value that its named type lacks', { $ref: '#/definitions/mode' }, 'Off', /not an allowed value/],
    ['a part that its type lacks', RINGS, [{ name: 'a', mode: 'Off' }], /allowed value of "p.0.mode"/],
    ['a missing part', RINGS, [{}], /"p.0.name" has no value/],
    ['a misspelt part of a sealed type', RINGS, [{ name: 'a', mod: 'DoNotEnforce' }], /key "mod"/],
  ])('is refused if it is %s', async (_, type, value, words) => {
    expect(await refusalOf(taking(type, value))).toMatch(words);
  });

  test.each([
    ['bool', 'true', "[equals(parameters('p'), true())]", true],
    ['int', '3', "[equals(parameters('p'), 3)]", true],
    ['string', 2024, "[parameters('p')]", '2024'],
  ])('takes the declared type %s, as from a variable', async (type, given, expression, value) => {
    const { assignments } = await readClean(taking({ type }, given, expression));
    expect(placeless(assignments)).toMatchObject([{ properties: { metadata: { value } } }]);
  });

  test('that is unset leaves the default that union() merges it with', async () => {
    const merged = "union(createObject('mode', 'DoNotEnforce'), createObject('mode', parameters('p')))";
    const main = {
      parameters: { p: { type: 'string', nullable: true } },
      resources: [assignment({ enforcementMode: `[${merged}.mode]` })],
    };
    const { assignments } = await readClean(projectWith(main));
    expect(placeless(assignments)).toMatchObject([{ properties: { enforcementMode: 'DoNotEnforce' } }]);
  });
});

test('a template that is large and sound is read whole', async () => {
  expect((await readClean(projectWith(soundTemplate(2, true)))).definitions).toHaveLength(1000);
});

describe("the deployment's name", () => {
  test.each([
    ["an object's name", assignment({}, { name: '[uniqueString(deployment().name)]' })],
    ['a value', assignment({ parameters: { p: { value: '[deployment().name]' } } })],
  ])('is refused in %s', async (_, resource) => {
    expect(await refusalOf(projectWith(holding(resource)))).toContain('deployment().name');
  });

  test("does no harm in a module's name", async () => {
    await readClean(projectWith(holding(module({ name: "[concat(deployment().name, '-inner')]" }))));
  });
});

test('a parameter from a key vault that no policy needs may be left out', async () => {
  const main = { ...holding(), parameters: { password: { type: 'securestring' } } };
  const files = { 'values.json': { parameters: { password: { reference: { secretName: 's' } } } } };
  const source = { parameterFile: 'values.json' };
  await readClean({ ...projectWith(main, source), ...files });
  await readClean({ ...projectWith(main, { ...source, parameters: { password: 'unused' } }), ...files });
});
