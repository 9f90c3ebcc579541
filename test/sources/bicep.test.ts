import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Secrets } from '../../src/model/secrets.js';
import { read, SETTINGS } from '../project/reading.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, SETTINGS as PROD } from '../support/workspace.js';
import { EXPRESSIONS } from './functions-in-bicep.js';

const hasBicep = spawnSync('bicep', ['--version']).status === 0;
if (!hasBicep) process.stderr.write('Skipping "Bicep files": they need a working bicep on the PATH.\n');

const fixture = (name) => fileURLToPath(new URL(`fixtures/bicep/${name}`, import.meta.url));
const SOURCE = `${SETTINGS}sources: [{ template: main.bicep }]`;

describe.skipIf(!hasBicep)('Bicep files', () => {
  test('an assignment that uses an initiative module that uses a policy module deploys in one run, with lag', async () => {
    const source = {
      template: fixture('main.bicep'),
      parameterFile: fixture('main.bicepparam'),
      scope: 'landing-zones',
    };
    const workspace = await createWorkspace({ files: { 'edict.yaml': { ...PROD, sources: [source] } }, lag: 45_000 });
    const { diagnostics } = await workspace.deploy();
    expect(diagnostics).toEqual([]);
    expect(workspace.answers.some(({ transient }) => transient === 'lag')).toBe(true);
    const { definitions, sets, assignments, grants } = workspace.emulator.snapshot();
    expect(definitions.map(({ name }) => name).sort()).toEqual(['add-owner', 'add-team']);
    expect(definitions[0].properties.policyRule.then.details.operations[0].value).toBe("[parameters('value')]");
    expect(sets[0].properties.policyDefinitions.map((member) => member.policyDefinitionReferenceId)).toEqual([
      'owner',
      'team',
    ]);
    expect(assignments).toMatchObject([
      { properties: { scope: group('landing-zones'), parameters: { value: { value: 'landing-zones' } } } },
    ]);
    expect(grants).toMatchObject([{ properties: { principalId: assignments[0].identity.principalId } }]);
  });

  test('expressions give what `bicep build-params` gives', async () => {
    const values = `[\n${EXPRESSIONS.join('\n')}\n]`;
    const rule = "{ if: { field: 'name', equals: 'x' }, then: { effect: 'audit' } }";
    const { project, diagnostics } = await read({
      'edict.yaml': `${SETTINGS}sources: [{ template: main.bicep, parameterFile: main.bicepparam }]`,
      'main.bicepparam': `using 'main.bicep'\nparam expected = ${values}`,
      'main.bicep': `targetScope = 'managementGroup'\nparam expected array\nvar actual = ${values}
        resource d 'Microsoft.Authorization/policyDefinitions@2023-04-01' = {
          name: 'd'
          properties: { metadata: { expected: expected, actual: actual }, policyRule: ${rule} }
        }`,
    });
    expect(diagnostics).toEqual([]);
    const { expected, actual } = project.definitions[0].properties.metadata;
    const named = (results) => Object.fromEntries(EXPRESSIONS.map((each, at) => [each, results[at]]));
    expect([named(actual), actual.length]).toEqual([named(expected), EXPRESSIONS.length]);
  });

  const WITH_VALUES = {
    'edict.yaml': `${SETTINGS}sources: [{ template: main.bicep, parameterFile: main.bicepparam }]`,
    'main.bicep': "targetScope = 'managementGroup'\n@secure()\nparam hook object",
  };

  test('@secure() makes a value sensitive', async () => {
    const secrets = new Secrets();
    await read(
      { ...WITH_VALUES, 'main.bicepparam': "using 'main.bicep'\nparam hook = { key: 'hunter2' }" },
      { secrets },
    );
    expect([secrets.texts, secrets.hides('main.bicepparam')]).toEqual([['hunter2'], true]);
  });

  test("the compiler's errors quote no value of a parameter file", async () => {
    const { diagnostics } = await read({
      ...WITH_VALUES,
      'main.bicepparam': "using 'main.bicep'\nparam hook = 'hunter2'",
    });
    expect(diagnostics).toMatchObject([{ code: 'bicep', message: expect.stringMatching(/type "\(sensitive\)"/) }]);
  });

  test("the compiler's errors keep their file and line", async () => {
    const { diagnostics } = await read({
      'edict.yaml': SOURCE,
      'main.bicep': "module inner 'parts/inner.bicep' = { name: 'inner' }",
      'parts/inner.bicep': '\noutput a string = nothing',
    });
    expect(diagnostics).toContainEqual(
      expect.objectContaining({
        code: 'bicep',
        file: 'parts/inner.bicep',
        line: 2,
        message: expect.stringContaining('"nothing"'),
      }),
    );
  });
});

test('without the compiler, a Bicep file is an error and not an empty source', async () => {
  for (const name of ['PATH', 'HOME', 'USERPROFILE']) vi.stubEnv(name, scratchFolder());
  onTestFinished(() => vi.unstubAllEnvs());
  const { diagnostics } = await read({ 'edict.yaml': SOURCE, 'main.bicep': '' });
  expect(diagnostics).toMatchObject([{ severity: 'error', code: 'no-bicep', file: 'edict.yaml', line: 5 }]);
});
