import { expect } from 'vitest';
import { group } from '../support/workspace.js';
import { assignmentId, CONTRIBUTOR, definition } from './objects.js';
import { testRecipe } from './recipe.js';

/** The effect that an assignment's body gives a member in a region. The last override that fits wins. */
function effectIn({ properties }, wanted) {
  const fits = ({ selectors = [] }) => selectors.every((selector) => selector.in.includes(wanted[selector.kind]));
  return properties.overrides?.findLast(fits)?.value ?? properties.parameters?.effect?.value ?? 'default';
}

testRecipe('Roll out a Deny in rings', {}, async (recipe) => {
  const ring = async () => {
    const { plan } = await recipe.applied();
    expect(plan.hazards).toEqual([]);
    const effects = ['online', 'corp'].map((name) => {
      const assignment = recipe.emulator.get(assignmentId(group(name), 'https-storage'));
      return ['westeurope', 'eastus'].map((resourceLocation) => effectIn(assignment, { resourceLocation })).join('/');
    });
    return [...effects, recipe.writes.length];
  };
  expect(await ring()).toEqual(['Audit/Audit', 'Audit/Audit', 2]);
  recipe.options.withBodies = true;
  expect((await recipe.next()).plan.steps).toMatchObject([
    { body: { properties: { overrides: [{ selectors: [{ in: ['westeurope', 'northeurope'] }] }] } } },
  ]);
  expect(await ring()).toEqual(['Deny/Audit', 'Audit/Audit', 1]);
  expect(await ring()).toEqual(['Deny/Deny', 'Audit/Audit', 1]);
  expect(await ring()).toEqual(['Deny/Deny', 'Deny/Audit', 1]);
  expect(await ring()).toEqual(['Deny/Deny', 'Deny/Deny', 1]);
});

const diagnostic = (name, type = 'String') =>
  definition(`diag-${name}`, ['DeployIfNotExists', 'AuditIfNotExists', 'Disabled'], {
    parameters: { workspace: { type } },
    roles: [CONTRIBUTOR],
  });
const HUNDRED = { 'definitions/all.json': Array.from({ length: 100 }, (_, index) => diagnostic(index)) };

testRecipe('Build a large set', { files: HUNDRED }, async (recipe) => {
  const members = () => recipe.emulator.snapshot().sets[0].properties.policyDefinitions;
  await recipe.applied();
  const before = members();
  const wired = { effect: { value: "[parameters('effect')]" }, workspace: { value: "[parameters('workspace')]" } };
  expect(before.map(({ parameters }) => parameters)).toEqual(Array(100).fill(wired));

  recipe.write({ 'definitions/diag-queues.json': diagnostic('queues', 'Array') });
  expect((await recipe.plan()).diagnostics).toMatchObject([
    { code: 'incompatible-parameter', message: expect.stringContaining('array in diag-queues') },
  ]);
  recipe.write({ 'definitions/diag-queues.json': diagnostic('queues') });
  await recipe.applied();
  expect(recipe.writes).toHaveLength(2);
  expect(members()).toHaveLength(101);
  expect(members()).toEqual(expect.arrayContaining(before));
});

const SET = { 'sets/diagnostics.yaml': { shared: ['effect', 'workspace'], members: ['diag-*'] } };

testRecipe('Choose effects member by member', { files: { ...HUNDRED, ...SET } }, async (recipe) => {
  const effectsAt = (name, members) => {
    const assignment = recipe.emulator.get(assignmentId(group(name), 'diagnostics'));
    return members.map((policyDefinitionReferenceId) => effectIn(assignment, { policyDefinitionReferenceId }));
  };
  await recipe.applied();
  expect(effectsAt('corp', ['diag-1', 'diag-2', 'diag-3'])).toEqual(['Disabled', 'default', 'default']);
  expect(effectsAt('online', ['diag-1', 'diag-2', 'diag-3'])).toEqual(['Disabled', 'default', 'Disabled']);

  const most = Array.from({ length: 90 }, (_, index) => `diag-${index + 10}`);
  recipe.write({
    'assignments/effects.csv': `member;effect\r\n${most.map((name) => `${name};disabled\r\n`).join('')}`,
  });
  await recipe.deploy();
  expect(effectsAt('corp', ['diag-1', ...most])).toEqual(['default', ...Array(90).fill('Disabled')]);
});

const OUTPUTS = {
  regions: { sensitive: false, type: ['list', 'string'], value: ['uksouth', 'ukwest'] },
  estate: { sensitive: false, type: 'string', value: 'Fabrikam' },
};

testRecipe('Take values from Terraform', { files: { 'outputs.json': OUTPUTS } }, async (recipe) => {
  await recipe.applied();
  expect(recipe.emulator.snapshot().assignments[0].properties).toMatchObject({
    description: 'Regions of Contoso',
    parameters: { listOfAllowedLocations: { value: ['uksouth', 'ukwest'] } },
  });
});
