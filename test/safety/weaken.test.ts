// A run that takes protection away needs a review, or an answer. test/plan/ has the ways in which a change weakens.

import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renderPlan } from '../../src/report/plan/index.js';
import * as epac from '../epac/repository.js';
import { tenantWith } from '../export/taking-over.js';
import {
  assignmentId,
  builtIn,
  codesOf,
  definitionId,
  denying,
  EFFECT,
  filesOf,
  hazardsOf,
  setId,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { subscription } from '../support/workspace.js';
import { deployed, SETTINGS, SOUND } from './estate.js';

const NOTHING = Object.fromEntries(Object.keys(SOUND).flatMap((file) => (file === 'edict.yaml' ? [] : [[file, null]])));
const ALLOWED_LOCATIONS = '/providers/Microsoft.Authorization/policyDefinitions/e56962a6-4747-49cd-b67b-bf8b01975c4c';
const newGroup = (workspace, id) => workspace.send('PUT', id, { location: 'westeurope' });

async function emptied() {
  const workspace = await deployed();
  workspace.write(NOTHING);
  return workspace;
}

describe('a checkout that holds only edict.yaml', () => {
  it('deletes nothing unreviewed', async () => {
    const workspace = await emptied();
    const result = await workspace.applyUnreviewed();
    expect([result.status, codesOf(result), workspace.writes]).toEqual(['refused', ['hazard'], []]);
  });

  it.each([
    ['--allow weaken', async () => ({ allow: ['weaken'] })],
    ['confirm', async () => ({ confirm: () => true })],
    [
      'a saved plan',
      async (workspace) => {
        const out = join(scratchFolder(), 'saved.plan');
        await workspace.plan({ out });
        return { planFile: out };
      },
    ],
    [
      'standing answers',
      async (workspace) => {
        workspace.write({
          'edict.yaml': `${SETTINGS}allow: [{ hazard: weaken, assignment: baseline }, { hazard: weaken, assignment: deny }]\n`,
        });
      },
    ],
  ])('is applied after %s', async (_, answer) => {
    const workspace = await emptied();
    expect((await workspace.applyUnreviewed(await answer(workspace))).status).toBe('applied');
  });

  it.each(['text', 'markdown', 'html'])('shows what it weakens first, in %s', async (format) => {
    const shown = renderPlan(await (await emptied()).plan(), format, {});
    expect(shown).toMatch(/Weakens.*would no longer enforce Deny for d1.*Consequences/s);
  });

  it('is no hazard to destroy', async () => {
    expect(hazardsOf(await (await deployed()).destroy())).toEqual([]);
  });
});

it('a saved plan is stale once it would weaken what it did not show', async () => {
  const workspace = await deployed({ 'assignments/baseline.yaml': 'set: s\n' });
  const theirs = assignmentId('theirs');
  await workspace.send('PUT', theirs, {
    properties: { policyDefinitionId: definitionId('d1'), parameters: { effect: { value: 'Deny' } } },
  });
  workspace.rest();
  workspace.write({ 'assignments/deny.yaml': null });
  const out = join(scratchFolder(), 'saved.plan');
  expect(hazardsOf(await workspace.plan({ out }))).toEqual([]);
  await workspace.send('DELETE', theirs);
  workspace.rest();
  expect(codesOf(await workspace.applyUnreviewed({ planFile: out }))).toEqual(['plan-stale']);
});

it("someone else's assignment is found through our set, at a scope that the files do not name", async () => {
  const byDefault = (defaultValue) => ({
    'definitions/d2.json': denying('d2', { effect: { ...EFFECT, defaultValue } }),
  });
  const workspace = await deployed({
    ...byDefault('Deny'),
    'assignments/baseline.yaml': null,
    'assignments/effects.csv': null,
    'exemptions/waiver.yaml': null,
  });
  const theirs = `${subscription(1)}/providers/Microsoft.Authorization/policyAssignments/theirs`;
  await workspace.send('PUT', theirs, { properties: { policyDefinitionId: setId('s') } });
  workspace.rest();
  workspace.write(byDefault('Audit'));
  expect((await workspace.plan()).plan.hazards).toMatchObject([{ kind: 'weaken', objectId: theirs }]);
});

it("an exemption weakens someone else's assignment of a built-in that the files do not name", async () => {
  const workspace = await deployed();
  const theirs = assignmentId('theirs');
  await workspace.send('PUT', theirs, {
    properties: {
      policyDefinitionId: ALLOWED_LOCATIONS,
      parameters: { listOfAllowedLocations: { value: ['westeurope'] } },
    },
  });
  workspace.rest();
  workspace.write({ 'exemptions/theirs.yaml': `scope: ${subscription(2)}\nassignment: ${theirs}\n` });
  const result = await workspace.plan();
  expect(result.plan.hazards).toMatchObject([
    { kind: 'weaken', objectId: theirs, details: { losses: [{ effect: 'deny' }] } },
  ]);
  expect(renderPlan(result, 'text', {})).toMatch(/enforce Deny for "Allowed locations" at \w+ \(the exemption theirs/);
});

it("someone else's assignment makes up for a deletion, at a scope that the files no longer name", async () => {
  const workspace = await deployed({ 'assignments/baseline.yaml': 'set: s\n', 'assignments/effects.csv': null });
  const properties = { policyDefinitionId: definitionId('d1'), parameters: { effect: { value: 'Deny' } } };
  await workspace.send('PUT', `${subscription(2)}/providers/Microsoft.Authorization/policyAssignments/theirs`, {
    properties,
  });
  workspace.rest();
  workspace.write({ 'assignments/deny.yaml': null });
  const result = await workspace.plan();
  expect([result.plan.changes.length, hazardsOf(result)]).toEqual([1, []]);
});

describe('a pattern in notScopes', () => {
  const excluding = (pattern) => ({
    'assignments/baseline.yaml': `${SOUND['assignments/baseline.yaml']}notScopes: ["/subscriptions/*/resourceGroups/${pattern}"]\n`,
  });

  it('weakens nothing by its first match, though it was added when it had none', async () => {
    const workspace = await deployed();
    workspace.write(excluding('tmp-*'));
    expect((await workspace.applyUnreviewed()).status).toBe('applied');
    await newGroup(workspace, `${subscription(1)}/resourceGroups/tmp-1`);
    workspace.rest();
    const result = await workspace.plan();
    expect([result.plan.changes.length, hazardsOf(result)]).toEqual([1, []]);
  });

  it('weakens when it is widened', async () => {
    const workspace = await deployed();
    await newGroup(workspace, `${subscription(1)}/resourceGroups/tmp-1`);
    workspace.rest();
    workspace.write(excluding('tmp-*'));
    await workspace.deploy();
    workspace.write(excluding('*p*'));
    expect(hazardsOf(await workspace.plan())).toEqual(['weaken']);
  });

  it('of an EPAC repository weakens when it is added, and not by a further match', async () => {
    const files = {
      ...epac.definition('p', { parameters: { effect: epac.effect('Deny') } }),
      ...epac.assignment('a', { policyName: 'p' }),
    };
    const { workspace } = await epac.deployed({ files });
    await newGroup(workspace, epac.resourceGroup(epac.SHOP, 'tmp-1'));
    workspace.rest();
    workspace.write({
      'global-settings.jsonc': epac.settings({ globalNotScopes: ['/subscriptions/*/resourceGroups/tmp-*'] }),
    });
    expect(hazardsOf(await workspace.deploy())).toEqual(['weaken']);
    await newGroup(workspace, epac.resourceGroup(epac.PAYMENTS, 'tmp-2'));
    workspace.rest();
    const result = await workspace.plan();
    expect([result.plan.changes.length, hazardsOf(result)]).toEqual([1, []]);
  });
});

it('adopting a set raises weaken for a built-in that only its live body holds', async () => {
  const guid = 'b0000000-0000-4000-8000-000000000001';
  const holding = (...members) =>
    filesOf({
      definitions: [denying('d')],
      sets: [{ name: 's', members: ['d', ...members] }],
      assignments: [{ name: 'a', set: 's' }],
    });
  const workspace = await tenantWith([builtIn(guid, '1.0.0', denying('b'))], { files: holding(guid) });
  await workspace.deploy();
  await workspace.send('PUT', setId('s'), {
    properties: { ...workspace.emulator.get(setId('s')).properties, metadata: {} },
  });
  workspace.rest();
  workspace.write(holding());
  expect(hazardsOf(await workspace.plan())).toEqual(['weaken', 'adopt']);
});
