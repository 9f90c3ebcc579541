// A run is killed at each of its writes in turn, and run again at once, while lists and Resource Graph are still stale.
import { describe, expect, it } from 'vitest';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  definitionId,
  denying,
  deploying,
  filesOf,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, subscription } from '../support/workspace.js';
import { applyUntilKilled, guardedWorkspace } from './guarded.js';

const waiver = (more) => ({ name: 'e', scope: appIn(2), assignment: 'a', category: 'Waiver', ...more });
const ELSEWHERE = { cacheDirectory: false };

/** Gives the number of writes that the whole change takes. */
async function killAtEachWrite(from, to, { afterEffect, reverts, options }) {
  for (let count = 0; ; count++) {
    const workspace = await guardedWorkspace(from, { lag: 1000 });
    const before = countsIn(workspace);
    let isKilled = false;
    const kill = async () => {
      workspace.write(filesOf(to));
      isKilled = await applyUntilKilled(workspace, count, afterEffect);
    };
    // A revert is a change of its own, from wherever the killed run stopped.
    if (reverts) await kill();
    await workspace.watch(async () => {
      await (reverts ? workspace.write(filesOf(from)) : kill());
      const result = await workspace.apply(options);
      expect(codesOf(result), `killed at write ${count}`).toEqual([]);
      return result;
    });
    workspace.rest();
    expect(countsIn(workspace), `killed at write ${count}`).toEqual(before);
    expect((await workspace.plan()).plan.steps).toEqual([]);
    if (!isKilled) return count;
  }
}

describe('a parameter renamed through a definition, its set and two assignments with identities and exemptions', () => {
  const named = (parameter) => ({
    definitions: [deploying('d', { [parameter]: TARGET }), denying('other')],
    sets: [{ name: 's', members: [{ policy: 'd' }, { policy: 'other' }] }],
    assignments: [
      { name: 'a', set: 's', scopes: ['corp', subscription(3)], parameters: { [parameter]: workspaceIn(1) } },
    ],
    exemptions: [waiver({ members: ['d'] }), waiver({ scope: appIn(3) })],
  });

  it.each([
    ['before any write, on another machine', { afterEffect: false, options: ELSEWHERE }],
    ['after any write, with the files reverted', { afterEffect: true, reverts: true }],
  ])('converges when killed %s', async (_when, kill) => {
    expect(await killAtEachWrite(named('old'), named('new'), kill)).toBeGreaterThan(30);
  });
});

describe("someone else's exemption follows `previously`, though a killed run has deleted its assignment", () => {
  const project = (parameter, assignment) => ({
    definitions: [denying('d', { [parameter]: { type: 'String', defaultValue: 'x' } })],
    assignments: [{ policy: 'd', ...assignment }],
  });
  const [A, B] = [{ name: 'a' }, { name: 'b', previously: ['a'] }];
  const THEIRS = `${appIn(2)}/providers/Microsoft.Authorization/policyExemptions/theirs`;

  it.each([
    ['to rename it', B],
    ['to replace it', A],
  ])('%s', async (_, interrupted) => {
    for (let [count, isKilled] = [1, true]; isKilled; count++) {
      const workspace = await createWorkspace({ files: filesOf(project('old', A)) });
      await workspace.deploy();
      await workspace.send('PUT', THEIRS, {
        properties: { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' },
      });
      workspace.rest();
      workspace.write(filesOf(project('new', interrupted)));
      isKilled = await applyUntilKilled(workspace, count, false);
      workspace.rest();
      workspace.write(filesOf(project('new', B)));
      await workspace.deploy();
      const targets = workspace.emulator.snapshot().exemptions.map(({ properties }) => properties.policyAssignmentId);
      expect(targets, `killed at write ${count}`).toEqual([assignmentId('b')]);
    }
  });
});

describe('a twin that no list shows yet is cleaned up from another machine', () => {
  const located = (location) => ({
    definitions: [deploying('d')],
    assignments: [{ name: 'a', policy: 'd', location }],
  });
  const exempting = (assignment) => ({
    definitions: [denying('a'), denying('b')],
    assignments: ['a', 'b'].map((name) => ({ name, policy: name })),
    exemptions: [waiver({ assignment })],
  });

  it.each([
    ['of an assignment', located('westeurope'), located('northeurope')],
    ['of an exemption', exempting('a'), exempting('b')],
  ])('%s', async (_kind, from, to) => {
    expect(await killAtEachWrite(from, to, { afterEffect: true, options: ELSEWHERE })).toBeGreaterThan(3);
  });
});

describe('the last write of a killed run, while lists still lack it', () => {
  const LAGGING = { lag: 60_000, graphLag: 0 };

  it('is not planned again if it undid an edit, which left the stamp as it was', async () => {
    const workspace = await createWorkspace({
      files: filesOf({ definitions: [denying('d')] }),
      ...LAGGING,
      flappingGets: true,
    });
    await workspace.deploy();
    const { properties } = workspace.emulator.get(definitionId('d'));
    workspace.rest();
    await workspace.send('PUT', definitionId('d'), { properties: { ...properties, description: 'Edited' } });
    workspace.rest();
    await workspace.send('PUT', definitionId('d'), { properties });
    expect((await workspace.plan(ELSEWHERE)).plan.steps).toEqual([]);
  });

  it('is made good if it revoked a needed role that someone else had granted', async () => {
    const files = filesOf({ definitions: [deploying('d')], assignments: [{ name: 'a', policy: 'd' }] });
    const workspace = await createWorkspace({ files, ...LAGGING });
    await workspace.deploy();
    const [{ id, properties }] = workspace.emulator.snapshot().grants;
    const theirs = id.replace(/[^/]+$/, '00000000-0000-4000-8000-0000000000aa');
    await workspace.send('DELETE', id);
    workspace.rest();
    await workspace.send('PUT', theirs, { properties: { ...properties, description: undefined } });
    workspace.rest();
    await workspace.send('DELETE', theirs);
    expect((await workspace.plan(ELSEWHERE)).plan.changes).toMatchObject([
      { action: 'create', assignmentId: assignmentId('a') },
    ]);
  });
});
