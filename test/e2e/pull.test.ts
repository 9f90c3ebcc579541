import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exempt, pull, validate } from '../../src/index.js';
import {
  appIn,
  assignmentId,
  codesOf,
  definitionId,
  denying,
  deploying,
  EFFECT,
  errorsOf,
  exemptionId,
  ROLES,
  ROOT,
  roleId,
  setId,
  summary,
} from '../support/policies.js';
import { createWorkspace, group, SETTINGS, subscription } from '../support/workspace.js';

const HEX = '98123fde012f4ba8a1c0ffee';
const [CORP, PAYMENTS] = [group('corp'), subscription(2)];
const FILE = 'assignments/a.yaml';
const TWO = {
  ...SETTINGS,
  variables: { mode: 'Deny' },
  environments: { ...SETTINGS.environments, dev: { root: 'platform' } },
};
const DEFINITION = denying('d', { effect: EFFECT, names: { type: 'Array', defaultValue: [] } });

function filesIn({ directory }) {
  const names = readdirSync(directory, { recursive: true });
  return Object.fromEntries(
    names.map((name) => [
      name,
      statSync(join(directory, name)).isFile() && readFileSync(join(directory, name), 'latin1'),
    ]),
  );
}

async function deployed(files = {}) {
  const workspace = await createWorkspace({
    files: { 'definitions/d.json': DEFINITION, [FILE]: 'policy: d\n', ...files },
  });
  workspace.options.environment = 'prod';
  await workspace.deploy();
  workspace.rest();
  return Object.assign(workspace, {
    pull: (...names) => pull({ ...workspace.options, names }),
    read: (file) => readFileSync(join(workspace.directory, file), 'utf8'),
    async edit(id, change) {
      const { identity, location, properties } = structuredClone(workspace.emulator.get(id));
      change(properties);
      await workspace.send('PUT', id, { identity, location, properties });
      workspace.rest();
    },
    async adopt() {
      workspace.rest();
      await workspace.deploy({ allow: ['adopt'] });
      expect(workspace.writes.filter(({ before, after }) => !before || !after)).toEqual([]);
      workspace.rest();
      expect(await workspace.plan({ unmanaged: true })).toMatchObject({ plan: { steps: [] }, unmanaged: [] });
    },
  });
}

describe('what is made in the portal is found, pulled and adopted', () => {
  it('an exemption', async () => {
    const workspace = await deployed({ 'edict.yaml': TWO });
    const properties = {
      displayName: 'Legacy ${app}',
      policyAssignmentId: assignmentId('a'),
      exemptionCategory: 'Waiver',
    };
    await workspace.send('PUT', exemptionId(HEX, appIn(2)), { properties });
    workspace.rest();
    expect((await workspace.plan({ unmanaged: true })).unmanaged).toMatchObject([{ kind: 'exemption', name: HEX }]);
    expect(await workspace.pull('Legacy ${app}')).toMatchObject({ ok: true, files: ['exemptions/Legacy-app.yaml'] });
    expect(workspace.read('exemptions/Legacy-app.yaml')).toMatch(/assignment: a\n.*environments: \[prod\]/s);
    expect((await workspace.plan({ environment: 'dev' })).diagnostics).toEqual([]);
    await workspace.adopt();
  });

  it.each([
    ['the root', ROOT],
    ['a subscription', PAYMENTS],
  ])('an assignment, with its identity, set and definition at %s', async (_, home) => {
    const workspace = await deployed({
      'edict.yaml': `# Ours\nowner: tests # us\nenvironments:\n  prod: { root: contoso, location: westeurope }\n`,
    });
    await workspace.send('PUT', definitionId('theirs', home), deploying('theirs'));
    await workspace.send('PUT', setId('both', home), {
      properties: {
        policyDefinitions: [definitionId('theirs', home), definitionId('d')].map((policyDefinitionId) => ({
          policyDefinitionId,
        })),
      },
    });
    const { identity } = await workspace.send('PUT', assignmentId(HEX, PAYMENTS), {
      identity: { type: 'SystemAssigned' },
      location: 'uksouth',
      properties: { displayName: 'Send logs', policyDefinitionId: setId('both', home) },
    });
    for (const role of [ROLES.logAnalytics, ROLES.reader])
      await workspace.send('PUT', `${PAYMENTS}/providers/Microsoft.Authorization/roleAssignments/${role}`, {
        properties: {
          principalId: identity.principalId,
          principalType: 'ServicePrincipal',
          roleDefinitionId: roleId(role),
        },
      });
    workspace.rest();
    expect((await workspace.plan({ unmanaged: true })).unmanaged.length).toBe(3);
    const result = await workspace.pull('Send logs');
    expect([errorsOf(result), result.objects.length, workspace.writes]).toEqual([[], 3, []]);
    expect(workspace.read('edict.yaml')).toContain('# Ours\nowner: tests # us\n');
    await workspace.adopt();
    expect((await workspace.pull('Send logs')).diagnostics).toMatchObject([{ code: 'nothing-to-pull' }]);
  });
});

it('a definition at a group of one environment is kept out of the others', async () => {
  const workspace = await deployed({ 'edict.yaml': TWO });
  await workspace.send('PUT', definitionId('theirs', CORP), denying('theirs'));
  workspace.rest();
  const before = summary((await workspace.plan({ environment: 'dev' })).plan);
  await workspace.pull('theirs');
  const { diagnostics, plan } = await workspace.plan({ environment: 'dev' });
  expect([diagnostics, summary(plan)]).toEqual([[], before]);
  await workspace.adopt();
});

const audit = (properties) =>
  Object.assign(properties, { parameters: { ...properties.parameters, effect: { value: 'Audit' } } });
const switchOff = (properties) => Object.assign(properties, { enforcementMode: 'DoNotEnforce' });
const unset = (properties) => delete properties.parameters.effect;

describe('an edit in the portal changes that value alone', () => {
  it.each([
    [
      'a value',
      '# Why\npolicy:   d\nparameters:\n  effect: Deny   # SEC-1\n',
      audit,
      '# Why\npolicy:   d\nparameters:\n  effect: Audit   # SEC-1\n',
    ],
    ['a new key', 'policy: d # why\n\n# end\n', switchOff, 'policy: d # why\nenforcementMode: DoNotEnforce\n\n# end\n'],
    [
      'a byte-order mark and CRLF',
      '\uFEFFpolicy: d\r\n',
      audit,
      '\uFEFFpolicy: d\r\nparameters:\r\n  effect: Audit\r\n',
    ],
    [
      'a value that goes',
      'policy: d\nparameters:\n  effect: Deny\n  names: [x]\n',
      unset,
      'policy: d\nparameters:\n  names: [x]\n',
    ],
    [
      'the second of a list',
      '- { name: b, policy: d }\n- { name: a, policy: d }\n',
      switchOff,
      '- { name: b, policy: d }\n- { name: a, policy: d, enforcementMode: DoNotEnforce }\n',
    ],
    [
      'one of two scopes',
      'policy: d\nscopes:\n  - online\n  - contoso # all\n',
      audit,
      'policy: d\nscopes:\n  - online\n  - { scope: contoso, parameters: { effect: Audit } } # all\n',
    ],
    [
      'one of two environments',
      'policy: d\n',
      switchOff,
      'policy: d\nenvironments:\n  prod:\n    enforcementMode: DoNotEnforce\n',
      TWO,
    ],
    [
      "an environment's own value",
      'policy: d\nenvironments: { prod: { parameters: { effect: Deny } } }\n',
      audit,
      'policy: d\nenvironments: { prod: { parameters: { effect: Audit } } }\n',
      TWO,
    ],
    [
      "Azure's form",
      `properties:\n  policyDefinitionId: ${definitionId('d')}\n  parameters: { effect: { value: Deny } }\n`,
      audit,
      `properties:\n  policyDefinitionId: ${definitionId('d')}\n  parameters: { effect: { value: Audit } }\n`,
    ],
  ])('%s', async (_, before, change, after, settings = SETTINGS) => {
    const workspace = await deployed({ 'edict.yaml': settings, [FILE]: before });
    await workspace.edit(assignmentId('a'), change);
    expect((await workspace.plan()).plan.hazards).toMatchObject([{ kind: 'drift' }]);
    expect(await workspace.pull('a at contoso')).toMatchObject({ diagnostics: [], files: [FILE] });
    expect(workspace.read(FILE)).toBe(after);
    await workspace.adopt();
  });

  it.each([
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
  ])('in %s', async (_, encode) => {
    const workspace = await deployed({ [FILE]: encode('policy: d # Zürich\n') });
    await workspace.edit(assignmentId('a'), switchOff);
    await workspace.pull('a');
    expect(readFileSync(join(workspace.directory, FILE))).toEqual(
      encode('policy: d # Zürich\nenforcementMode: DoNotEnforce\n'),
    );
  });

  it('within the rule of a definition with comments', async () => {
    const text = `// Why\n${JSON.stringify(DEFINITION, null, 4).replace('"like": "d*"', '"like": "d*" /* names */')}`;
    const workspace = await deployed({ 'definitions/d.json': text });
    await workspace.edit(definitionId('d'), ({ policyRule }) => Object.assign(policyRule.if.allOf[0], { like: 'e*' }));
    await workspace.pull('d');
    expect(workspace.read('definitions/d.json')).toBe(text.replace('d*', 'e*'));
    await workspace.adopt();
  });

  it("of a set's members, and of an effect that the files give by member", async () => {
    const sets = 'members:\n  - d # ours\n  - e\n';
    const workspace = await deployed({
      'definitions/more.json': ['e', 'f'].map((name) => denying(name, { effect: EFFECT })),
      'sets/s.yaml': sets,
      'assignments/s.yaml': 'set: s\neffects: { d: Audit }\n',
    });
    await workspace.edit(setId('s'), ({ policyDefinitions }) =>
      policyDefinitions.push({ policyDefinitionId: definitionId('f'), policyDefinitionReferenceId: 'f' }),
    );
    await workspace.edit(assignmentId('s'), ({ overrides }) => Object.assign(overrides[0], { value: 'Disabled' }));
    expect(await workspace.pull('s')).toMatchObject({ diagnostics: [] });
    expect([workspace.read('sets/s.yaml'), workspace.read('assignments/s.yaml')]).toEqual([
      `${sets}  - policy: f\n    referenceId: f\n`,
      'set: s\neffects: { d: Disabled }\n',
    ]);
    await workspace.adopt();
  });

  it('of a definition, with a warning that every environment has it', async () => {
    const workspace = await deployed({ 'edict.yaml': TWO });
    await workspace.edit(definitionId('d'), (properties) => Object.assign(properties, { description: 'New' }));
    expect((await workspace.pull('d')).diagnostics).toMatchObject([{ code: 'shared-edit' }]);
  });

  it('of a set and of an exemption', async () => {
    const workspace = await deployed({
      'sets/s.yaml': 'members:\n  - policy: d # ours\n    parameters: { effect: Deny }\n',
      'exemptions/x.yaml': 'scope: Payments\nassignment: a\nexpiresOn: 2040-01-01\n',
    });
    await workspace.edit(setId('s'), ({ policyDefinitions }) => audit(policyDefinitions[0]));
    await workspace.edit(exemptionId('x', PAYMENTS), (properties) =>
      Object.assign(properties, { expiresOn: '2041-01-01T23:59:59Z', exemptionCategory: 'Mitigated' }),
    );
    expect(await workspace.pull('s', 'x')).toMatchObject({
      diagnostics: [],
      files: ['sets/s.yaml', 'exemptions/x.yaml'],
    });
    await workspace.adopt();
  });
});

it('pull reads the hierarchy once', async () => {
  const workspace = await deployed();
  await workspace.edit(assignmentId('a'), (properties) => Object.assign(properties, { description: 'Edited' }));
  const paths = [];
  const result = await pull({ ...workspace.options, names: ['a'], onEvent: ({ path = '' }) => paths.push(path) });
  expect([result.files, paths.filter((path) => path.includes('/descendants')).length]).toEqual([[FILE], 1]);
});

describe('pull writes nothing', () => {
  it('where the value comes from a variable, and prints the edit', async () => {
    const workspace = await deployed({ 'edict.yaml': TWO, [FILE]: 'policy: d\nparameters: { effect: "${mode}" }\n' });
    await workspace.edit(assignmentId('a'), audit);
    const before = filesIn(workspace);
    expect((await workspace.pull('a')).diagnostics).toMatchObject([
      { code: 'edit-by-hand', file: FILE, remedy: expect.stringContaining('Audit') },
    ]);
    expect(filesIn(workspace)).toEqual(before);
  });

  it('where the value comes from a source, and prints a patch that works', async () => {
    const resources = [
      {
        type: 'Microsoft.Authorization/policyAssignments',
        apiVersion: '2024-04-01',
        name: 't',
        properties: { policyDefinitionId: definitionId('d') },
      },
    ];
    const settings = (patch = '') =>
      `owner: tests\nenvironments: { prod: { root: contoso } }\nsources: [{ template: main.json, patches: [${patch}] }]\n`;
    const $schema = 'https://schema.management.azure.com/schemas/2019-08-01/managementGroupDeploymentTemplate.json#';
    const workspace = await deployed({
      'edict.yaml': settings(),
      'main.json': { $schema, contentVersion: '1.0.0.0', resources },
    });
    await workspace.edit(assignmentId('t'), audit);
    const { files, diagnostics } = await workspace.pull('t');
    expect(files).toEqual([]);
    workspace.write({ 'edict.yaml': settings(/\{.*\}/.exec(diagnostics[0].remedy)[0]) });
    await workspace.adopt();
  });

  it('where it is the files that are ahead', async () => {
    const workspace = await deployed();
    workspace.write({ [FILE]: 'policy: d\ndescription: New\n' });
    expect(await workspace.pull('a')).toMatchObject({ files: [], diagnostics: [{ code: 'nothing-to-pull' }] });
  });

  it.each([
    ['an unknown name', ['nothing'], 'not-pulled'],
    ['one good name and one unknown', ['loose at corp', 'nothing'], 'not-pulled'],
    ['a name that fits two', ['loose'], 'ambiguous-name'],
    ["another owner's object", ['owned'], 'not-pulled'],
    ['no name', [], 'invalid-option'],
  ])('for %s', async (_, names, code) => {
    const workspace = await deployed();
    const properties = { policyDefinitionId: definitionId('d') };
    for (const scope of [CORP, PAYMENTS]) await workspace.send('PUT', assignmentId('loose', scope), { properties });
    await workspace.send('PUT', assignmentId('owned'), {
      properties: { ...properties, metadata: { pacOwnerId: 'theirs' } },
    });
    workspace.rest();
    const before = filesIn(workspace);
    expect([codesOf(await workspace.pull(...names)), filesIn(workspace)]).toEqual([[code], before]);
  });
});

describe('exempt', () => {
  const exempting = ({ options }, more) =>
    exempt({ ...options, scope: 'Payments/app', policy: 'd', for: 90 * 86_400_000, reason: 'Costs ${much}', ...more });

  it.each([[{}], [{ policy: undefined, assignment: 'a' }], [{ scope: 'Payments/app/logs' }]])(
    'writes a file that deploys, for %j',
    async (more) => {
      const workspace = await deployed({ 'edict.yaml': TWO });
      const result = await exempting(workspace, { metadata: { ticket: '012' }, ...more });
      expect([result, workspace.writes]).toMatchObject([
        { diagnostics: [], files: [expect.stringMatching(/^exemptions\//)] },
        [],
      ]);
      expect((await validate(workspace.options)).ok).toBe(true);
      expect(summary((await workspace.deploy()).plan)).toEqual([expect.stringContaining('create exemption')]);
      expect(workspace.emulator.get(result.exemptions[0]).properties).toMatchObject({
        description: 'Costs ${much}',
        metadata: { ticket: '012' },
      });
      expect((await exempting(workspace, more)).files).not.toEqual(result.files);
    },
  );

  it.each([
    ['a resource that is still to come', { scope: 'Payments/app/new' }, 'Payments/app'],
    ['the same by its ID', { scope: `${appIn(2)}/providers/Microsoft.Storage/storageAccounts/new` }, 'Payments/app'],
    ['an unknown policy', { policy: 'nothing' }, ''],
    ['a policy that is not assigned', { policy: 'idle' }, 'assigned'],
    ['both a policy and an assignment', { assignment: 'a' }, '--policy'],
  ])('leaves no trace for %s', async (_, more, remedy) => {
    const workspace = await deployed({ 'definitions/idle.json': denying('idle') });
    const before = filesIn(workspace);
    expect([errorsOf(await exempting(workspace, more)), filesIn(workspace)]).toMatchObject([
      [{ remedy: expect.stringContaining(remedy) }],
      before,
    ]);
    expect(filesIn(workspace)).toEqual(before);
  });
});
