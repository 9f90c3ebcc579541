// What is read before it is asked for: the built-ins that the files name, and the reads that confirm a first plan.
import { expect, it } from 'vitest';
import { builtIn, codesOf, denying, filesOf } from '../support/policies.js';
import { createWorkspace, SETTINGS, subscription, TENANT } from '../support/workspace.js';

const guids = Array.from({ length: 40 }, (_, number) => subscription(100 + number).slice('/subscriptions/'.length));
const builtIns = guids.map((guid) => builtIn(guid, '1.0.0', denying(guid)));
const definitions = Array.from({ length: 70 }, (_, number) => denying(`own-${number}`));
const project = (more = {}) =>
  filesOf({
    definitions,
    sets: [{ name: 'all', members: builtIns.map(({ id }) => id) }],
    assignments: [{ name: 'all', set: 'all', scopes: ['contoso'], ...more }],
  });

/** The list of built-ins takes twenty pages, and so outlasts every other read. */
function withSlowDownload(files) {
  const tenant = { ...TENANT, resources: [...TENANT.resources, ...builtIns] };
  return createWorkspace({ files, tenant, latency: 100, pageSize: 2 });
}

const idsRead = ({ answers }) => answers.filter(({ method }) => method === 'GET').map(({ id }) => id);
const isPage = (id) => id === '/providers/Microsoft.Authorization/policyDefinitions';

it('new definitions are confirmed while the built-ins download, each of them once', async () => {
  const workspace = await withSlowDownload(project());
  expect((await workspace.plan()).plan.changes).toHaveLength(72);
  const read = idsRead(workspace);
  const isOwn = (id) => id.includes('/own-');
  expect(
    read
      .filter(isOwn)
      .map((id) => id.split('/').at(-1))
      .sort(),
  ).toEqual(definitions.map(({ name }) => name).sort());
  expect(read.findLastIndex(isOwn)).toBeLessThan(read.findLastIndex(isPage));
});

it('a fault that is found while a plan is being confirmed stops the run all the same', async () => {
  const workspace = await withSlowDownload(project({ parameters: { absent: 1 } }));
  expect([codesOf(await workspace.apply()), workspace.writes]).toEqual([['unknown-parameter'], []]);
});

it('a mistyped root is told at once, and the download ends with the command', async () => {
  const settings = { ...SETTINGS, environments: { prod: { root: 'contos', location: 'westeurope' } } };
  const workspace = await withSlowDownload({ ...project(), 'edict.yaml': settings });
  expect(codesOf(await workspace.plan())).toEqual(['root-not-found']);
  await workspace.clock.sleep(60_000);
  expect(idsRead(workspace).filter(isPage).length).toBeLessThan(10);
});
