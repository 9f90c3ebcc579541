import { describe, expect, it } from 'vitest';
import { release } from '../../src/index.js';
import { appIn, codesOf, denying, deploying, errorsOf, filesOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';

const STAYING = { definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }] };
const LEAVING = {
  definitions: [deploying('e')],
  assignments: [{ name: 'b', policy: 'e' }],
  exemptions: [{ name: 'x', scope: appIn(2), assignment: 'b' }],
};
const names = ['b', 'e', 'x'];

async function whole() {
  const both = Object.fromEntries(
    Object.entries(LEAVING).map(([kind, all]) => [kind, [...all, ...(STAYING[kind] ?? [])]]),
  );
  const workspace = await createWorkspace({ files: filesOf(both), lag: 2000 });
  await workspace.deploy();
  workspace.rest();
  return workspace;
}

function secondOwner(adoptFrom) {
  const environments = { prod: { ...SETTINGS.environments.prod, adoptFrom } };
  return {
    directory: scratchFolder({ 'edict.yaml': { owner: 'second', environments }, ...filesOf(LEAVING) }),
    allow: ['adopt'],
  };
}

describe('a project that is split between two owners has nothing recreated', () => {
  it.each([
    [
      'the first releases, then the second adopts',
      async (workspace) => {
        workspace.write(filesOf(STAYING));
        expect(errorsOf(await release({ ...workspace.options, names }))).toEqual([]);
        await workspace.deploy();
        await workspace.deploy(secondOwner());
      },
    ],
    [
      'the second takes over, then the first drops its files',
      async (workspace) => {
        await workspace.deploy(secondOwner(['tests/prod']));
        workspace.write(filesOf(STAYING));
        await workspace.deploy();
      },
    ],
  ])('%s', async (_, split) => {
    const workspace = await whole();
    await split(workspace);
    expect(workspace.writes.filter(({ before, after }) => !before || !after)).toEqual([]);
    workspace.rest();
    expect([(await workspace.plan()).plan.steps, (await workspace.plan(secondOwner())).plan.steps]).toEqual([[], []]);
    expect(workspace.emulator.snapshot().grants).toMatchObject([
      { properties: { description: expect.stringContaining('second/prod') } },
    ]);
  });
});

describe('release', () => {
  it('refuses what the files still hold, and what is not ours', async () => {
    const workspace = await whole();
    expect([codesOf(await release({ ...workspace.options, names: ['b', 'z'] })).sort(), workspace.writes]).toEqual([
      ['not-ours', 'still-declared'],
      [],
    ]);
  });

  it.each([false, undefined])(
    'names what would be left behind, and writes nothing if the answer is %s',
    async (answer) => {
      const workspace = await whole();
      workspace.write(filesOf(STAYING));
      const result = await release({ ...workspace.options, names: ['b'], confirm: () => answer });
      expect([result, workspace.writes]).toMatchObject([
        { status: 'declined', diagnostics: [{ code: 'not-released' }] },
        [],
      ]);
    },
  );
});
