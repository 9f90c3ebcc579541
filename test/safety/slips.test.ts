// A slip in the files stops the run before it writes.
import { describe, expect, it } from 'vitest';
import { appIn, assignmentId, definitionId, denying, exemptionId, setId, summary } from '../support/policies.js';
import { createWorkspace, group, subscription, TENANT } from '../support/workspace.js';
import { deployed, expectStop, SETTINGS, SOUND, warningsOf } from './estate.js';

const [DENY, WAIVER, TABLE] = ['assignments/deny.yaml', 'exemptions/waiver.yaml', 'exemptions/table.csv'];
const EFFECTS = 'assignments/effects.csv';
const edited = (file, from, to) => {
  expect(SOUND[file]).toMatch(from);
  return { [file]: SOUND[file].replace(from, to) };
};
const renamed = (file, name) => ({ [file]: null, [name]: SOUND[file] });
const inAzuresForm = (properties, top = {}) => ({
  [DENY]: { name: 'deny', ...top, properties: { policyDefinitionId: definitionId('d1'), ...properties } },
});
const waiverInAzuresForm = (properties) => ({
  [WAIVER]: {
    name: 'waiver',
    scope: appIn(3),
    properties: { policyAssignmentId: assignmentId('baseline'), exemptionCategory: 'Waiver', ...properties },
  },
});
const HEADER = 'name,scope,assignment,members,expiresOn';
const mistyped = (number) => subscription(number).replace('8000', '8001');

describe('a slip', () => {
  it.each([
    ['A1: members from an empty --var', edited(WAIVER, '[d1]', '${waived}'), 'blank-variable', { waived: '' }],
    ['members from an empty list', edited(WAIVER, '[d1]', '${waived}'), 'empty-limit', { waived: [] }],
    ['an empty list of members', edited(WAIVER, '[d1]', '[]'), 'empty-limit'],
    ['members with no value', edited(WAIVER, ' [d1]', ''), 'blank-value'],
    ['an expiry with no value', edited(WAIVER, ' 2027-06-30', ''), 'blank-value'],
    ['an expiry from an empty --var', edited(WAIVER, '2027-06-30', '${end}'), 'blank-variable', { end: '' }],
    ['no resource selectors', { [WAIVER]: `${SOUND[WAIVER]}resourceSelectors: []\n` }, 'empty-limit'],
    ['A2: a row that ends early', { [TABLE]: `${HEADER}\nrow,${appIn(2)},baseline\n` }, 'csv-row'],
    [
      'A3: a merge conflict in a table',
      { [EFFECTS]: 'member,effect\nd1,Deny\n<<<<<<< HEAD\n=======\nd2,Disabled\n>>>>>>> topic\n' },
      'csv-row',
    ],
    ['a row of effects that ends early', edited(EFFECTS, 'd2,Deny', 'd2'), 'csv-row'],
    ['a blank effect in a table', edited(EFFECTS, 'd2,Deny', 'd2,'), 'blank-value'],
    ['a table cut after its header', { [EFFECTS]: 'member,effect\n' }, 'empty-file'],
    ['A4: a file renamed to .yml.bak', renamed(DENY, 'assignments/deny.yml.bak'), 'unread-file'],
    ['A4: a file without its extension', renamed(DENY, 'assignments/deny'), 'unread-file'],
    ['an exemption renamed to .txt', renamed(WAIVER, 'exemptions/waiver.txt'), 'unread-file'],
    ['a misspelt folder', renamed(WAIVER, 'exemption/waiver.yaml'), 'unread-file'],
    ['A5: scopes from an empty --var', edited(DENY, /\[.*\]/, '${where}'), 'blank-variable', { where: '' }],
    [
      'A5: a wildcard whose prefix is an empty --var',
      { [DENY]: `${SOUND[DENY]}notScopes: ["/subscriptions/*/resourceGroups/\${prefix}*"]\n` },
      'blank-variable',
      { prefix: '' },
    ],
    [
      'a misspelt --var, which leaves the default in place',
      { ...edited(DENY, 'Deny', '${effect}'), 'edict.yaml': `${SETTINGS}variables: { effect: Audit }\n` },
      'misspelt-variable',
      { efect: 'Deny' },
    ],
    ['A7: policyDefinitionReferencesIds', waiverInAzuresForm({ policyDefinitionReferencesIds: ['d1'] }), 'unknown-key'],
    ["a misspelt expiry in Azure's form", waiverInAzuresForm({ expireOn: '2027-06-30' }), 'unknown-key'],
    ['A8: parameter for parameters', inAzuresForm({ parameter: { effect: { value: 'Deny' } } }), 'unknown-key'],
    ['A8: scopes inside properties', inAzuresForm({ scopes: [subscription(2)] }), 'unknown-key'],
    ['A8: environments inside properties', inAzuresForm({ environments: { prod: false } }), 'unknown-key'],
    ['A8: a blank effect', edited(DENY, ' Deny', ''), 'blank-value'],
    [
      'a value without "value"',
      inAzuresForm({ parameters: { effect: {} } }, { scopes: [subscription(2)] }),
      'blank-value',
    ],
    ['parameters whose lines are lost', edited(DENY, '  effect: Deny\n', ''), 'blank-value'],
    ['A9: a mistyped subscription in scopes', edited(DENY, subscription(2), mistyped(2)), 'scope-not-found'],
    ['a mistyped scope of an exemption', edited(WAIVER, '/app', '/apq'), 'scope-not-found'],
    ['A10: a file cut after its first line', { [DENY]: '# yaml-language-server: $schema=../x.json\n' }, 'empty-file'],
    ['a file cut to nothing', { [DENY]: '' }, 'empty-file'],
    ['A10: a name like that of a licence', renamed(DENY, 'assignments/license-check.yaml.txt'), 'unread-file'],
    [
      'A12: a cell without its closing quote',
      { [TABLE]: `name,scope,assignment,description\na,${appIn(1)},baseline,"open\nb,${appIn(2)},baseline,"whole"\n` },
      'syntax',
    ],
    [
      'A15: a stray byte in a UTF-8 file',
      { [DENY]: Buffer.concat([Buffer.from(`${SOUND[DENY]}description: München\n# `), Buffer.from([0x92])]) },
      'mixed-encoding',
    ],
    ['a file that has become hidden', renamed(DENY, 'assignments/.deny.yaml'), 'unread-file'],
    ['a file renamed to .yaml.md', renamed(DENY, 'assignments/deny.yaml.md'), 'unread-file'],
    [
      'a list of nothing but commas from --var',
      {
        ...edited(DENY, /\[.*\]/, '${where}'),
        'edict.yaml': `${SETTINGS}variables: { where: [${subscription(2)}] }\n`,
      },
      'blank-variable',
      { where: ',' },
    ],
    [
      "an environment's variable, misspelt",
      {
        ...edited(DENY, 'Deny', '${effect}'),
        'edict.yaml': `${SETTINGS}    variables: { efect: Deny }\nvariables: { effect: Audit }\n`,
      },
      'misspelt-variable',
    ],
    [
      "an environment's variables, lost",
      {
        ...edited(DENY, 'Deny', '${effect}'),
        'edict.yaml': `${SETTINGS}    variables:\nvariables: { effect: Audit }\n`,
      },
      'blank-value',
    ],
    ['an item of a list with no value', edited(WAIVER, ' [d1]', '\n  - d2\n  -'), 'invalid-value'],
    [
      "a null expiry in Azure's form",
      waiverInAzuresForm({ policyDefinitionReferenceIds: ['d1'], expiresOn: null }),
      'blank-value',
    ],
    [
      "null members in Azure's form",
      waiverInAzuresForm({ policyDefinitionReferenceIds: null, expiresOn: '2027-06-30' }),
      'blank-value',
    ],
    ["an empty scope in Azure's form", inAzuresForm({ scope: '' }), 'blank-value'],
    [
      'a variable in a definition',
      {
        'edict.yaml': `${SETTINGS}variables: { kind: Audit }\n`,
        'definitions/d3.json': { ...denying('d3'), displayName: '${kind}' },
      },
      'placeholder',
    ],
    [
      'a table of effects that seems to name a scope',
      { [EFFECTS]: 'member,effect,scope\nd1,Audit,sandbox\nd2,Deny,\n' },
      'unknown-key',
    ],
  ])('%s', async (_, files, code, variables) => {
    const workspace = await deployed();
    workspace.write(files);
    const error = await expectStop(workspace, code, { variables });
    expect(error.file).toBeDefined();
  });

  it("null in Azure's form is no slip where Azure has no value either", async () => {
    const workspace = await deployed(waiverInAzuresForm({ expiresOn: null }));
    workspace.write(waiverInAzuresForm({ expiresOn: null, description: 'Changed' }));
    expect(summary((await workspace.deploy()).plan)).toEqual(['update exemption waiver']);
  });

  it('does not hold back destroy, which reads no assignment', async () => {
    const workspace = await deployed();
    workspace.write(renamed(DENY, 'assignments/deny.old'));
    expect((await workspace.destroy()).status).toBe('applied');
  });

  it('A2, A12: is named with its line', async () => {
    const workspace = await deployed();
    workspace.write({ [TABLE]: `${HEADER}\none,${appIn(1)},baseline,d1,\nshort,${appIn(2)},baseline\n` });
    expect(await expectStop(workspace, 'csv-row')).toMatchObject({ file: TABLE, line: 3 });
    workspace.write({ [TABLE]: `${HEADER}\none,${appIn(1)},baseline,d1,\nopen,${appIn(2)},baseline,"d1,\n` });
    expect(await expectStop(workspace, 'syntax')).toMatchObject({ file: TABLE, line: 3 });
  });

  it('A5: a --var that nothing uses is named', async () => {
    const { ok, diagnostics } = await (await deployed()).plan({ variables: { nobody: 'x' } });
    expect([ok, diagnostics]).toMatchObject([
      true,
      [{ code: 'unused-variable', message: expect.stringContaining('nobody') }],
    ]);
  });

  it('a "" that the files hold is a value', async () => {
    const workspace = await deployed({
      'edict.yaml': `${SETTINGS}variables: { suffix: "" }\n`,
      [DENY]: `${SOUND[DENY]}displayName: Deny\${suffix}\n`,
    });
    expect(workspace.emulator.get(assignmentId('deny', subscription(2))).properties.displayName).toBe('Deny');
  });

  it('A10: a template that now yields nothing', async () => {
    const template = (resources) => ({
      'main.json': { $schema: 'managementGroupDeploymentTemplate.json#', contentVersion: '1', resources },
    });
    const assignment = {
      type: 'Microsoft.Authorization/policyAssignments',
      apiVersion: '2023-04-01',
      name: 'templated',
      properties: { policyDefinitionId: setId('s') },
    };
    const workspace = await deployed({
      'edict.yaml': `${SETTINGS}sources: [{ template: main.json }]\n`,
      ...template([assignment]),
    });
    workspace.write(template([]));
    await expectStop(workspace, 'empty-template');
  });

  it('A11: a submodule that was not fetched', async () => {
    const modules = '[submodule "team"]\n\tpath = assignments/team\n\turl = ../team\n';
    const workspace = await deployed({ '.gitmodules': modules, 'assignments/team/more.yaml': 'policy: d2\n' });
    workspace.write({ 'assignments/team/more.yaml': null });
    await expectStop(workspace, 'empty-submodule');
  });

  it('A14: wildcards that match over 400 exclusions', async () => {
    const resources = Array.from({ length: 401 }, (_, n) => ({
      id: `${subscription(2)}/resourceGroups/tmp-${n}`,
      location: 'westeurope',
    }));
    const files = { ...SOUND, [DENY]: `${SOUND[DENY]}notScopes: ["/subscriptions/*/resourceGroups/tmp-*"]\n` };
    const workspace = await createWorkspace({
      files,
      tenant: { ...TENANT, resources: [...TENANT.resources, ...resources] },
    });
    await expectStop(workspace, 'too-many-not-scopes');
  });

  it('A18: a waiver for a resource that does not exist offers its group or notScopes', async () => {
    const workspace = await deployed();
    workspace.write({
      'exemptions/new.yaml': `scope: ${appIn(2)}/providers/Microsoft.Web/sites/soon\nassignment: baseline\n`,
    });
    const [{ message, remedy }] = (await workspace.plan()).diagnostics;
    expect(message).toContain('does not exist');
    expect(remedy).toMatch(/resourceGroups\/app.*notScopes/);
  });
});

describe('an exclusion that is not found', () => {
  const excluding = (scope) => ({ 'assignments/wide.yaml': `policy: d1\nnotScopes: [${scope}]\n` });
  const leavingOut = (scope) => ({ 'edict.yaml': `${SETTINGS}    excludeScopes: [${scope}]\n` });

  it('A9: stops a run that would drop one that exists', async () => {
    const workspace = await deployed(excluding(subscription(1)));
    workspace.write(excluding(mistyped(1)));
    await expectStop(workspace, 'scope-not-found');
  });

  it('A9: stops a run that would create the assignment without it', async () => {
    const workspace = await deployed();
    workspace.write(excluding(mistyped(1)));
    await expectStop(workspace, 'scope-not-found');
  });

  it("stops as well when it is the environment's", async () => {
    const everywhere = (scope) => ({ 'edict.yaml': `${SETTINGS}    notScopes: [${scope}]\n` });
    const workspace = await deployed(everywhere(subscription(1)));
    workspace.write(everywhere(mistyped(1)));
    await expectStop(workspace, 'scope-not-found');
  });

  it('stops for a mistyped pattern', async () => {
    const excluding = (pattern) => ({
      'assignments/wide.yaml': `policy: d2\nnotScopes: ["/subscriptions/*/resourceGroups/${pattern}"]\n`,
    });
    const workspace = await deployed(excluding('app*'));
    workspace.write(excluding('apl*'));
    await expectStop(workspace, 'scope-not-found');
  });

  it('stops for a mistyped resource group too', async () => {
    const workspace = await deployed(excluding(appIn(1)));
    workspace.write(excluding(`${appIn(1)}x`));
    await expectStop(workspace, 'scope-not-found');
  });

  it('A9: in excludeScopes, stops a run that would write where it may have meant', async () => {
    const workspace = await deployed(leavingOut(subscription(2)));
    workspace.write(leavingOut(mistyped(2)));
    await expectStop(workspace, 'scope-not-found');
  });

  it('stops for a mistyped resource group in excludeScopes too', async () => {
    const workspace = await deployed(leavingOut(appIn(3)));
    workspace.write(leavingOut(`${appIn(3)}x`));
    await expectStop(workspace, 'scope-not-found');
  });
});

describe('A9: a subscription that is really gone holds nothing back', () => {
  it.each([
    ['deleted', (emulator) => emulator.removeSubscription(subscription(1))],
    ['disabled', (emulator) => emulator.setSubscriptionState(subscription(1), 'Disabled')],
  ])('when it is %s', async (_, lose) => {
    const files = (effect) => ({
      'assignments/both.yaml': `policy: d1\nscopes: [${subscription(1)}, ${subscription(3)}]\nparameters: { effect: ${effect} }\n`,
      'assignments/wide.yaml': `policy: d2\nnotScopes: [${subscription(1)}, ${appIn(2)}]\nparameters: { effect: ${effect} }\n`,
      'exemptions/there.yaml': `scope: ${appIn(1)}\nassignment: baseline\n`,
    });
    const workspace = await deployed(files('Audit'));
    lose(workspace.emulator);
    workspace.rest();
    workspace.write({ ...files('Deny'), [WAIVER]: null });
    expect(summary((await workspace.deploy()).plan)).toEqual(
      expect.arrayContaining(['update assignment both', 'update assignment wide', 'delete exemption waiver']),
    );
  });
});

describe('a doubt', () => {
  const stray = { 'assignments/old.yaml.bak': 'policy: d2\n' };

  it('is only shown while the plan is empty, or writes nothing that it concerns', async () => {
    const workspace = await deployed(stray);
    expect(await workspace.plan()).toMatchObject({ ok: true, diagnostics: [{ severity: 'warning', kind: 'doubt' }] });
    workspace.write({ [WAIVER]: null, 'definitions/d3.json': denying('d3') });
    expect(warningsOf(await workspace.deploy())).toEqual(['unread-file']);
    expect(workspace.emulator.get(exemptionId('waiver', appIn(3)))).toBeUndefined();
  });

  it('about one assignment lets another change', async () => {
    const workspace = await deployed({ 'assignments/other.yaml': 'policy: d2\n' });
    workspace.write({
      'assignments/other.yaml': 'policy: d2\nparameters:\n',
      ...edited(DENY, subscription(2), group('corp')),
    });
    expect(warningsOf(await workspace.deploy())).toEqual(['blank-value']);
  });

  it('stops a plan from being saved', async () => {
    const workspace = await deployed();
    workspace.write(renamed(DENY, 'assignments/deny.bak'));
    const out = `${workspace.directory}/saved.plan`;
    expect((await workspace.plan({ out })).ok).toBe(false);
    await expectStop(workspace, 'plan-unreadable', { planFile: out });
  });

  const answering = (answer) => ({ 'edict.yaml': `${SETTINGS}ignore:\n  - ${answer}\n` });
  it.each([
    ['its code', 'blank-value', true],
    ['its object', '{ code: blank-value, assignment: deny, reason: on purpose }', true],
    ['its file', `{ code: blank-value, file: ${DENY} }`, true],
    ['a date to come', '{ code: blank-value, until: 2027-01-01 }', true],
    ['a date that is past', '{ code: blank-value, until: 2026-12-31 }', false],
    ['another object', '{ code: blank-value, assignment: baseline }', false],
    ['another code', 'unread-file', false],
  ])('under an answer with %s', async (_, answer, isAccepted) => {
    const workspace = await deployed();
    workspace.write({ ...edited(DENY, ' Deny', ''), ...answering(answer) });
    if (isAccepted) expect(warningsOf(await workspace.deploy({ strict: true }))).toEqual([]);
    else await expectStop(workspace, 'blank-value');
  });

  it('is accepted by --ignore, which an error is not', async () => {
    const workspace = await deployed();
    workspace.write({ [EFFECTS]: 'member,effect\nd1\n' });
    await expectStop(workspace, 'invalid-option', { ignore: ['csv-row'] });
    workspace.write({ ...SOUND, ...edited(DENY, ' Deny', '') });
    await workspace.deploy({ ignore: ['blank-value'] });
  });

  it.each([
    ['a code that does not exist', '{ code: blank-values }'],
    ['a name with no value, which would accept all', '{ code: blank-value, assignment: }'],
    ['a date with no value, which would last for ever', '{ code: blank-value, until: }'],
    ['a date that is none', '{ code: blank-value, until: soon }'],
  ])('an answer with %s is refused', async (_, answer) => {
    const workspace = await deployed();
    workspace.write({ ...edited(DENY, ' Deny', ''), ...answering(answer) });
    expect([(await workspace.apply()).ok, workspace.writes]).toEqual([false, []]);
  });

  it('an answer to a hazard counts until its date', async () => {
    const workspace = await deployed();
    const allowing = (until) =>
      `${SETTINGS}allow: [{ hazard: adopt, definition: d3, until: ${until}, reason: SEC-41 }]\n`;
    await workspace.send('PUT', definitionId('d3'), denying('d3'));
    workspace.rest();
    workspace.write({ 'definitions/d3.json': denying('d3'), 'edict.yaml': allowing('2026-12-31') });
    await expectStop(workspace, 'hazard');
    workspace.write({ 'edict.yaml': allowing('2027-01-01') });
    await workspace.deploy();
  });
});
