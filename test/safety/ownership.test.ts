// What is someone else's, or newer, is not lost.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { init, report } from '../../src/index.js';
import { importFrom } from '../export/taking-over.js';
import {
  appIn,
  assignmentId,
  codesOf,
  definitionId,
  denying,
  deploying,
  exemptionId,
  grantsIn,
  hazardsOf,
  held,
  ROLES,
  ROOT,
  roleId,
  summary,
} from '../support/policies.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { createWorkspace, subscription } from '../support/workspace.js';
import { deployed, expectStop, SETTINGS, SOUND } from './estate.js';

const [DENY, WAIVER] = ['assignments/deny.yaml', 'exemptions/waiver.yaml'];
const [DENY_ID, WAIVER_ID] = [assignmentId('deny', subscription(2)), exemptionId('waiver', appIn(3))];
const ownerIn = (directory) => /^owner: (.*)$/m.exec(readFileSync(join(directory, 'edict.yaml'), 'utf8'))[1];

describe('G1: an owner', () => {
  it('differs for each init, even in folders of one name', async () => {
    const folders = [1, 2].map(() => join(scratchFolder(), 'policies'));
    for (const directory of folders) await init({ directory });
    expect(new Set(folders.map(ownerIn)).size).toBe(2);
  });

  it('differs for each import, even before the first is adopted', async () => {
    const workspace = await deployed();
    const [one, other] = [await importFrom(workspace), await importFrom(workspace)];
    expect(ownerIn(one.directory)).not.toBe(ownerIn(other.directory));
  });
});

it.each([
  ['an assignment', DENY_ID, assignmentId('copy', subscription(2))],
  ['an assignment at another scope', DENY_ID, assignmentId('deny', subscription(1))],
  ['an exemption', WAIVER_ID, exemptionId('copy', appIn(3))],
  ['a definition', definitionId('d1'), definitionId('copy')],
])('G2: a copy of %s, metadata and all, is not ours', async (_, from, to) => {
  const workspace = await deployed();
  await workspace.send('PUT', to, { properties: { ...workspace.emulator.get(from).properties, scope: undefined } });
  workspace.rest();
  expect((await workspace.plan()).plan.steps).toEqual([]);
  await workspace.destroy();
  expect(workspace.emulator.get(to)).toBeDefined();
});

describe('an adopted identity', () => {
  const CONDITION = "((!(ActionMatches{'Microsoft.Authorization/roleAssignments/write'})))";
  async function imported(role, more = {}) {
    const workspace = await createWorkspace();
    await workspace.send('PUT', definitionId('d'), deploying('d'));
    const body = {
      location: 'westeurope',
      identity: { type: 'SystemAssigned' },
      properties: { policyDefinitionId: definitionId('d') },
    };
    const { principalId } = (await workspace.send('PUT', assignmentId('a'), body)).identity;
    for (const [n, properties] of [
      { roleDefinitionId: roleId(ROLES.logAnalytics) },
      { roleDefinitionId: roleId(role), ...more },
    ].entries()) {
      const id = `${ROOT}/providers/Microsoft.Authorization/roleAssignments/00000000-0000-4000-8000-00000000010${n}`;
      await workspace.send('PUT', id, {
        properties: { principalId, principalType: 'ServicePrincipal', ...properties },
      });
    }
    workspace.rest();
    const project = await importFrom(workspace);
    workspace.options.directory = project.directory;
    await workspace.deploy({ allow: ['adopt'] });
    workspace.rest();
    const edit = (change) =>
      writeFiles(project.directory, { 'assignments/a.yaml': { ...project.read('assignments/a.yaml'), ...change } });
    return { workspace, edit };
  }

  it('G3: loses a role that is removed from its file', async () => {
    const { workspace, edit } = await imported(ROLES.owner);
    edit({ roles: undefined });
    expect(summary((await workspace.deploy()).plan)).toEqual(['delete grant Owner']);
    expect(grantsIn(workspace)).toEqual([held(ROLES.logAnalytics, ROOT)]);
  });

  it('G4: keeps the condition on a role when it is replaced', async () => {
    const { workspace, edit } = await imported(ROLES.reader, { condition: CONDITION, conditionVersion: '2.0' });
    edit({ location: 'northeurope' });
    await workspace.deploy();
    const written = workspace.writes.filter(({ after }) => after?.properties.roleDefinitionId?.endsWith(ROLES.reader));
    expect(written.map(({ after }) => after.properties.condition)).toEqual([CONDITION, CONDITION]);
  });
});

it('G5: every plan lists what bears an adoptFrom stamp and is not declared', async () => {
  const workspace = await deployed();
  workspace.write({ 'edict.yaml': `${SETTINGS.replace('prod', 'live')}    adoptFrom: [tests/prod]\n`, [WAIVER]: null });
  const named = expect.objectContaining({ code: 'not-adopted', message: expect.stringContaining('waiver') });
  expect((await workspace.deploy({ allow: ['adopt'] })).diagnostics).toContainEqual(named);
  workspace.rest();
  expect((await workspace.plan()).diagnostics).toContainEqual(named);
});

it.each([
  ['deleted', { [DENY]: null }],
  ['renamed', { [DENY]: `${SOUND[DENY]}name: renamed\n` }],
  ['renamed with previously', { [DENY]: `${SOUND[DENY]}name: renamed\npreviously: [deny]\n` }],
  ['moved', { [DENY]: SOUND[DENY].replace(subscription(2), 'corp') }],
])('G7: a portal edit is drift on an assignment that is %s', async (_, files) => {
  const workspace = await deployed();
  await workspace.send('PUT', DENY_ID, {
    properties: { ...workspace.emulator.get(DENY_ID).properties, notScopes: [appIn(2)] },
  });
  workspace.rest();
  workspace.write(files);
  expect(hazardsOf(await workspace.plan())).toEqual(['drift']);
  await expectStop(workspace, 'hazard');
});

describe('G6: an old checkout', () => {
  const gitIn =
    (cwd) =>
    (args, date = '2026-01-01T00:00:00Z') =>
      execFileSync(
        'git',
        ['-c', 'user.name=Tests', '-c', 'user.email=tests@example.com', '-c', 'commit.gpgsign=false', ...args],
        {
          cwd,
          encoding: 'utf8',
          stdio: 'pipe',
          env: { ...process.env, GIT_COMMITTER_DATE: date },
        },
      ).trim();

  /** Two commits, both deployed. The second adds a definition and an assignment. */
  async function history(dates = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'], settings = SETTINGS) {
    const workspace = await createWorkspace({ files: { ...SOUND, 'edict.yaml': settings } });
    const git = gitIn(workspace.directory);
    const commit = (files, date) => {
      workspace.write(files);
      git(['add', '-A']);
      git(['commit', '--allow-empty', '-m', 'Change'], date);
    };
    git(['init', '-b', 'main']);
    for (const [index, files] of [{}, { 'assignments/new.yaml': 'policy: d2\n' }].entries()) {
      commit(files, dates[index]);
      await workspace.deploy();
      workspace.rest();
    }
    return { workspace, git, commit };
  }

  it.each([
    ['in order', undefined],
    ['the wrong way round', ['2026-01-02T00:00:00Z', '2026-01-01T00:00:00Z']],
  ])('is outdated by ancestry, with dates %s', async (_, dates) => {
    const { workspace, git } = await history(dates);
    git(['checkout', 'HEAD~1']);
    expect((await expectStop(workspace, 'hazard')).message).toContain('outdated');
    await workspace.deploy({ allow: ['outdated'] });
  });

  it('is outdated by date in a shallow clone', async () => {
    const { workspace, git } = await history();
    git(['branch', 'old', 'HEAD~1']);
    const directory = scratchFolder();
    git(['clone', '--depth', '1', '--branch', 'old', `file://${workspace.directory}`, directory]);
    expect(hazardsOf(await workspace.plan({ directory }))).toEqual(['outdated']);
  });

  it('is outdated after a commit that only deleted', async () => {
    const { workspace, git, commit } = await history();
    commit({ [WAIVER]: null }, '2026-01-03T00:00:00Z');
    await workspace.deploy();
    workspace.rest();
    git(['checkout', 'HEAD~1']);
    await expectStop(workspace, 'hazard');
  });

  it('a revert is a later commit, and a new commit alone rewrites nothing', async () => {
    const { workspace, git, commit } = await history();
    commit({}, '2026-01-03T00:00:00Z');
    expect((await workspace.plan()).plan.steps).toEqual([]);
    git(['revert', '--no-edit', 'HEAD~1'], '2026-01-04T00:00:00Z');
    expect(summary((await workspace.deploy()).plan)).toEqual(['delete assignment new']);
  });

  it('an environment that deploys branches answers it for good', async () => {
    const { workspace, git } = await history(undefined, `${SETTINGS}    allow: [{ hazard: outdated }]\n`);
    git(['checkout', 'HEAD~1']);
    await workspace.deploy();
  });

  it('a plan that was saved before a later commit was applied is outdated', async () => {
    const { workspace, commit } = await history();
    const planFile = join(scratchFolder(), 'saved.plan');
    commit({ 'definitions/d3.json': denying('d3') }, '2026-01-03T00:00:00Z');
    await workspace.plan({ out: planFile });
    commit(
      { 'definitions/d3.json': null, 'assignments/new.yaml': 'policy: d2\ndescription: Later\n' },
      '2026-01-04T00:00:00Z',
    );
    await workspace.deploy();
    workspace.rest();
    expect([(await workspace.apply({ planFile })).ok, workspace.writes]).toEqual([false, []]);
  });

  it.each([
    ['by its commit, on another machine', true],
    ['by the cache, outside git', false],
  ])('a plan that has run to its end cannot bring a revoked waiver back: %s', async (_, isInGit) => {
    const { workspace, commit } = isInGit ? await history() : { workspace: await deployed() };
    const change = (files, date) => (isInGit ? commit(files, date) : workspace.write(files));
    const options = { planFile: join(scratchFolder(), 'saved.plan'), ...(isInGit && { cacheDirectory: false }) };
    change({ 'exemptions/brief.yaml': `scope: ${appIn(1)}\nassignment: baseline\n` }, '2026-01-03T00:00:00Z');
    await workspace.plan({ out: options.planFile });
    expect(codesOf(await workspace.apply(options))).toEqual([]);
    change({ 'exemptions/brief.yaml': null }, '2026-01-04T00:00:00Z');
    await workspace.deploy();
    workspace.rest();
    expect((await expectStop(workspace, 'hazard', options)).message).toContain('outdated');
  });

  it("the report shows each object's commit", async () => {
    const { workspace, git } = await history();
    expect(JSON.stringify(await report(workspace.options))).toContain(git(['rev-parse', 'HEAD']));
  });
});
