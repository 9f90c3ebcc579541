import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { group, SETTINGS, subscription, TENANT } from '../support/workspace.js';
import { assignmentId, CONTRIBUTOR, definition, idOf, nameOf, rolesOf } from './objects.js';
import { RECIPES, testRecipe } from './recipe.js';

const INHERIT_TAG = { policy: 'Inherit a tag from the resource group if missing', parameters: { tagName: 'owner' } };

testRecipe('Survive an edit in the portal', {}, async (recipe) => {
  const id = assignmentId(group('contoso'), 'locations');
  const live = () => recipe.emulator.get(id);
  const switchOff = () =>
    recipe.send('PUT', id, { properties: { ...live().properties, enforcementMode: 'DoNotEnforce' } });
  await recipe.applied();
  recipe.rest();
  const { systemData } = await switchOff();

  const { text } = await recipe.refused('drift');
  const told = [
    'DoNotEnforce',
    systemData.lastModifiedBy,
    systemData.lastModifiedAt.slice(0, 10),
    '--allow drift',
    '--skip locations',
  ];
  for (const words of told) expect(text).toContain(words);

  await recipe.applied();
  expect(recipe.writes.map((write) => nameOf(write.id))).toEqual(['owner-tag']);
  expect(live().properties.enforcementMode).toBe('DoNotEnforce');

  await recipe.applied();
  expect(live().properties.enforcementMode).toBe('Default');

  recipe.rest();
  await switchOff();
  recipe.rest();
  const caughtUp = (regions) => ({
    'assignments/locations.yaml': {
      policy: 'Allowed locations',
      enforcementMode: 'DoNotEnforce',
      parameters: { listOfAllowedLocations: regions },
    },
  });
  recipe.write(caughtUp(['westeurope']));
  await recipe.deploy();
  recipe.rest();
  recipe.write(caughtUp(['uksouth']));
  expect((await recipe.deploy()).plan.hazards).toEqual([]);
});

const WITH_ELSEWHERE = {
  ...TENANT,
  managementGroups: [
    { id: 'top', parent: null },
    { id: 'elsewhere', parent: 'top' },
    ...TENANT.managementGroups.map((each) => ({ ...each, parent: each.parent ?? 'top' })),
  ],
};

testRecipe('Live with a changing tenant', { tenant: WITH_ELSEWHERE }, async (recipe) => {
  await recipe.applied();
  recipe.emulator.setSubscriptionState(subscription(2), 'Disabled');
  recipe.emulator.moveSubscription(subscription(3), 'elsewhere');

  const { diagnostics, text } = await recipe.applied();
  expect(recipe.writes.map(({ id }) => id)).toEqual([assignmentId(subscription(1), 'inherit-tag')]);
  const skipped = diagnostics.filter(({ code }) => code === 'scope-skipped').map(({ message }) => message);
  expect(skipped).toEqual([
    expect.stringMatching(/disabled/),
    expect.stringMatching(/not under contoso.*inherit-tag.*Contributor/),
  ]);
  expect(text).toMatch(/migration.*2027-01-20/);

  recipe.emulator.removeSubscription(subscription(2));
  recipe.rest();
  expect(await recipe.plan()).toMatchObject({ ok: true, plan: { changes: [] } });
});

const sandbox = (number, name) => `${subscription(number)}/resourceGroups/sandbox-${name}`;
const SANDBOXES = [sandbox(1, 'a'), ...Array.from({ length: 399 }, (_, index) => sandbox(3, index))];
const WITH_SANDBOXES = { ...TENANT, resources: SANDBOXES.map((id) => ({ id, location: 'westeurope' })) };

testRecipe('Keep parts of the tenant out', { tenant: WITH_SANDBOXES }, async (recipe) => {
  const exclusions = () => recipe.emulator.snapshot().assignments[0].properties.notScopes;
  await recipe.applied();
  expect(recipe.emulator.snapshot().assignments).toMatchObject([
    { properties: { scope: group('landing-zones'), metadata: { repository: 'contoso/policy' } } },
  ]);
  expect(exclusions().toSorted()).toEqual(SANDBOXES.slice(1).sort());
  expect(recipe.answers.filter(({ id }) => id.startsWith(group('platform')) || id.startsWith(subscription(1)))).toEqual(
    [],
  );

  for (const name of ['x', 'y', 'z']) await recipe.send('PUT', sandbox(2, name), { location: 'westeurope' });
  recipe.rest();
  expect((await recipe.apply()).diagnostics).toContainEqual(
    expect.objectContaining({ severity: 'error', message: expect.stringMatching(/sandbox-y.*sandbox-z/) }),
  );
  expect(recipe.writes).toEqual([]);
});

testRecipe('Take over from another owner', { files: { 'assignments/tag.yaml': INHERIT_TAG } }, async (recipe) => {
  recipe.write({ 'edict.yaml': { ...SETTINGS, owner: 'old-team' } });
  await recipe.deploy();
  const [{ identity }] = recipe.emulator.snapshot().assignments;
  recipe.write({ 'edict.yaml': { ...SETTINGS, owner: 'contoso-platform' } });
  recipe.rest();
  expect((await recipe.apply({ allow: ['adopt'] })).diagnostics).toMatchObject([
    { severity: 'error', remedy: expect.stringContaining('adoptFrom') },
  ]);

  await recipe.applied();
  expect(recipe.emulator.snapshot().assignments).toMatchObject([
    { identity, properties: { metadata: { edict: { owner: 'contoso-platform' } } } },
  ]);
  expect(rolesOf(recipe)).toEqual([CONTRIBUTOR]);
});

testRecipe('Answer a hazard once', {}, async (recipe) => {
  const { text } = await recipe.refused('privileged-role');
  const { body: pasted } = RECIPES.get('Answer a hazard once').find(({ path }) => path === 'edict.yaml');
  for (const line of pasted.trim().split('\n')) expect(text).toContain(line.trim());
  await recipe.applied();
  expect(rolesOf(recipe)).toHaveLength(2);

  recipe.write({ 'assignments/other.yaml': { ...INHERIT_TAG, roles: ['Owner'] } });
  expect((await recipe.apply()).status).toBe('refused');
});

testRecipe('Give a team its own project', {}, async (recipe) => {
  const platform = { 'edict.yaml': SETTINGS, 'definitions/a.json': definition('deny-public-ip', ['Deny']) };
  await recipe.deploy({ directory: scratchFolder(platform) });
  const above = [group('contoso'), group('landing-zones'), group('platform'), group('online')];
  recipe.intercept = ({ id }) =>
    above.some((scope) => id.startsWith(scope)) ? { status: 403, code: 'AuthorizationFailed' } : undefined;

  expect((await recipe.applied()).diagnostics).toEqual([]);
  expect(
    recipe.emulator.get(assignmentId(subscription(2), 'no-public-ip')).properties.policyDefinitionId.toLowerCase(),
  ).toBe(idOf(group('contoso'), 'policyDefinitions', 'deny-public-ip').toLowerCase());

  recipe.intercept = undefined;
  recipe.rest();
  expect((await recipe.plan({ directory: scratchFolder({ 'edict.yaml': SETTINGS }) })).diagnostics).toMatchObject([
    { severity: 'error', message: expect.stringContaining('no-public-ip') },
  ]);
});

test('every recipe on the page has a test', () => {
  const folder = new URL('.', import.meta.url);
  const sources = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), 'utf8'));
  const tested = [...sources.join().matchAll(/testRecipe\('([^']+)'/g)].map(([, title]) => title);
  expect(tested.sort()).toEqual([...RECIPES.keys()].sort());
});
