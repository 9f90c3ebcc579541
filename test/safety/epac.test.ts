// What EPAC passes over in silence stops a run that it would change.
import { describe, expect, it } from 'vitest';
import {
  assignment,
  assignmentId,
  csv,
  definition,
  deployed,
  effect,
  exemptions,
  OWNER,
  PAYMENTS,
  PLATFORM,
  ROOT,
  repository,
  resourceGroup,
  SHOP,
  set,
  settings,
  summary,
  ZONES,
} from '../epac/repository.js';
import { definitionId, hazardsOf } from '../support/policies.js';
import { expectStop } from './estate.js';

const P = definition('p', { parameters: { effect: effect('Audit', 'Deny', 'Disabled') } });
const NODE = { parameters: { effect: 'Deny' }, enforcementMode: 'DoNotEnforce', notScopes: { prod: [PAYMENTS] } };
const tree = (node) => assignment('a', { policyName: 'p' }, node);
const without = (key, more) => tree({ ...NODE, [key]: undefined, ...more });
const waiver = (more) => exemptions({ scope: SHOP, policyAssignmentId: assignmentId(ZONES, 'a'), ...more });
const SANDBOX = resourceGroup(SHOP, 'app');

async function sound(files = {}, environment = {}) {
  const { workspace } = await deployed({ files: { ...P, ...tree(NODE), ...files }, environment });
  workspace.rest();
  return workspace;
}

describe('A13: a slip in an EPAC repository', () => {
  const repeated = JSON.stringify(Object.values(tree(NODE))[0]).replace(/}$/, ',"parameters":{}}');
  it.each([
    ['efect', tree({ ...NODE, parameters: { efect: 'Deny' } }), 'epac-undeclared-parameter'],
    ['Parameters', without('parameters', { Parameters: NODE.parameters }), 'unknown-key'],
    ['EnforcementMode', without('enforcementMode', { EnforcementMode: 'DoNotEnforce' }), 'unknown-key'],
    ['globalNotScope', { 'global-settings.jsonc': settings({ globalNotScope: [SANDBOX] }) }, 'unknown-key'],
    ['a selector Prod', tree({ ...NODE, notScopes: { Prod: [PAYMENTS] } }), 'unknown-selector'],
    ['ExpiresOn', waiver({ ExpiresOn: '2027-06-30' }), 'unknown-key'],
    ['a null scope', tree({ ...NODE, scope: { prod: null } }), 'blank-value'],
    ['a null expiry', waiver({ expiresOn: null }), 'blank-value'],
    ['a null enforcementMode', tree({ ...NODE, enforcementMode: null }), 'blank-value'],
    ['a repeated key', { 'policyAssignments/a.jsonc': repeated }, 'duplicate-key'],
    ['a null value', tree({ ...NODE, parameters: { effect: null } }), 'blank-value'],
  ])('%s', async (_, files, code) => {
    const workspace = await sound(waiver({ expiresOn: '2027-06-30' }), { globalNotScopes: [SANDBOX] });
    workspace.write(files);
    await expectStop(workspace, code);
  });

  it("a file of exemptions moved out of its selector's folder", async () => {
    const [[file, content]] = Object.entries(waiver());
    const workspace = await sound({ [file]: content });
    workspace.write({ [file]: null, 'policyExemptions/waivers.jsonc': content });
    await expectStop(workspace, 'unread-file');
  });

  it('a row of exemptions that EPAC loses', async () => {
    const [file, header] = [
      'policyExemptions/prod/all.csv',
      ['name', 'displayName', 'exemptionCategory', 'scope', 'assignmentReferenceId'],
    ];
    const row = ['waiver', 'Waiver', 'Waiver', SHOP, 'policyDefinitions/p'];
    const workspace = await sound({ [file]: csv(header, row) });
    workspace.write({ [file]: csv([...header, 'policyAssignmentId'], [...row, '']) });
    await expectStop(workspace, 'epac-lost-row');
  });

  it('a row lost from a table of effects, though a member that never had one needs none', async () => {
    const table = (...names) => ({
      'policyAssignments/table.csv': csv(
        ['name', 'referencePath', 'prodEffect', 'prodParameters'],
        ...names.map((name) => [name, '', 'Deny', '']),
      ),
    });
    const workspace = await sound({
      ...definition('q'),
      ...definition('r'),
      ...set('s', { p: 'p', q: 'q', r: 'r' }),
      ...table('p', 'q'),
      ...assignment('b', { policySetName: 's' }, { parameterFile: 'table.csv', parameterSelector: 'prod' }),
    });
    workspace.write(table('p'));
    await expectStop(workspace, 'epac-lost-row');
    workspace.write(table('p', 'q', 'r'));
    await workspace.deploy();
  });
});

describe('G8: selectors that share an owner', () => {
  const BOTH = {
    ...P,
    ...tree({ scope: { prod: [ZONES] } }),
    ...assignment('d', { policyName: 'p' }, { scope: { dev: [PLATFORM] } }),
  };
  it.each([
    ["dev's root lies under prod's", PLATFORM],
    ['the roots are the same', ROOT],
  ])('spare what the other declares when %s', async (_, devRoot) => {
    const all = settings();
    all.pacEnvironments[1].deploymentRootScope = devRoot;
    const workspace = await repository({ files: { ...BOTH, 'global-settings.jsonc': all } });
    const names = () =>
      workspace.emulator
        .snapshot()
        .assignments.map(({ name }) => name)
        .sort();
    for (const environment of ['dev', 'prod', 'dev']) {
      await workspace.deploy({ environment });
      workspace.rest();
    }
    expect(names()).toEqual(['a', 'd']);
    expect(summary(await workspace.destroy({ environment: 'dev' })).findings).toEqual([]);
    expect(names()).toEqual(['a']);
  });
});

it.each([
  ['a person is drift', 'User', ['weaken', 'drift']],
  ['a pipeline is not', 'Application', ['weaken']],
])('G7: an edit by %s', async (_, lastModifiedByType, hazards) => {
  const { definitions, assignments } = (await sound()).emulator.snapshot();
  const edited = assignments.map((body) => ({
    ...body,
    properties: { ...body.properties, enforcementMode: 'Default' },
    systemData: { ...body.systemData, lastModifiedBy: 'someone@example.com', lastModifiedByType },
  }));
  const workspace = await repository({ files: { ...P, ...tree(NODE) }, live: [...definitions, ...edited] });
  expect(hazardsOf(await workspace.plan())).toEqual(hazards);
});

it('G9: unmarked objects count as a mass deletion, whatever else is allowed', async () => {
  const { properties } = Object.values(P)[0];
  const live = Array.from({ length: 21 }, (_, n) => ({ id: definitionId(`theirs-${n}`), properties }));
  const workspace = await repository({
    files: { ...P, ...tree(NODE) },
    environment: { desiredState: { strategy: 'full' } },
    live,
  });
  expect((await expectStop(workspace, 'hazard', { allow: ['adopt'] })).message).toContain('mass-delete');
});

it('a marked assignment in an excluded resource group is spared', async () => {
  const properties = { policyDefinitionId: definitionId('p'), metadata: { pacOwnerId: OWNER } };
  const workspace = await sound({}, { desiredState: { excludedScopes: [SANDBOX] } });
  await workspace.send('PUT', assignmentId(SANDBOX, 'dropped'), { properties });
  workspace.rest();
  expect((await workspace.plan()).plan.changes).toEqual([]);
});
