// Success means that Edict looked, and did what it was asked.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renderPlan } from '../../src/report/plan/index.js';
import { guardedWorkspace } from '../e2e/guarded.js';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  denying,
  deploying,
  exemptionId,
  filesOf,
  grantsIn,
  summary,
  TARGET,
} from '../support/policies.js';
import { createWorkspace, subscription, TENANT } from '../support/workspace.js';
import { deployed, expectStop, SOUND, warningsOf } from './estate.js';

const HOUR = 3_600_000;
const WAIVER = 'exemptions/waiver.yaml';
const refusing =
  (path) =>
  ({ id }) =>
    path.test(id) ? { status: 403, code: 'AuthorizationFailed' } : undefined;
const located = (location) => ({ definitions: [deploying('d')], assignments: [{ name: 'a', policy: 'd', location }] });

/** A transport that lets `change` answer in the emulator's place. */
const through =
  ({ emulator }, change) =>
  async (request) =>
    (await change(request, () => emulator.fetch(request.clone()))) ?? emulator.fetch(request);

describe('a read that fails', () => {
  it('B1: of Resource Graph is no empty plan', async () => {
    const workspace = await deployed();
    workspace.write({ [WAIVER]: null });
    workspace.intercept = refusing(/ResourceGraph/);
    expect(await workspace.plan({ cacheDirectory: false })).toMatchObject({
      ok: false,
      diagnostics: [{ code: 'search-failed' }],
    });
  });

  it.each(['apply', 'destroy'])('B2: of role assignments stops %s before it deletes the identity', async (command) => {
    const workspace = await guardedWorkspace(located('westeurope'));
    workspace.write(filesOf({}));
    workspace.intercept = refusing(/roleAssignments/);
    expect((await workspace[command]()).ok).toBe(false);
    expect(countsIn(workspace)).toMatchObject({ assignments: 1, grants: 1 });
  });

  it.each([/policyExemptions$/, /policyAssignments$/, /policyDefinitions$/, /policySetDefinitions$/, /descendants$/])(
    'of %s is an error, or changes nothing about the plan',
    async (path) => {
      const workspace = await deployed();
      workspace.write({ [WAIVER]: null, 'assignments/deny.yaml': null });
      const whole = summary((await workspace.plan()).plan);
      workspace.intercept = refusing(path);
      const { ok, plan } = await workspace.plan();
      expect(ok ? summary(plan) : whole).toEqual(whole);
    },
  );
});

it.each([
  ['B3: an HTML 404', () => new Response('<h1>Not found</h1>', { status: 404 })],
  ['an empty 200', () => new Response(null, { status: 200 })],
  ['a 204', () => new Response(null, { status: 204 })],
  ['a sign-in page', () => new Response('<form></form>', { status: 200 })],
])('%s from a proxy is not a deletion', async (_, answer) => {
  const workspace = await deployed();
  workspace.write({ [WAIVER]: null });
  const transport = through(workspace, ({ method }) => (method === 'DELETE' ? answer() : undefined));
  expect(codesOf(await workspace.apply({ transport }))).toEqual(['step-failed']);
});

it('B4: an exclusion stays when the list of descendants lacks its subscription', async () => {
  const workspace = await deployed({ 'assignments/wide.yaml': `policy: d1\nnotScopes: [${subscription(1)}]\n` });
  const transport = through(workspace, async ({ url }, ask) => {
    if (!url.includes('/descendants')) return undefined;
    const { value } = await (await ask()).json();
    return Response.json({ value: value.filter(({ id }) => !id.includes(subscription(1))) });
  });
  await workspace.apply({ transport });
  expect(workspace.writes).toEqual([]);
});

it.each([0, 150, 400, 900, 1500])(
  'B5: of two applies of one replacement %i ms apart, none ends well with something lost',
  async (apart) => {
    const workspace = await guardedWorkspace(located('westeurope'), { latency: 100 });
    workspace.write(filesOf(located('northeurope')));
    const fewest = [];
    workspace.onWrite = () => fewest.push(countsIn(workspace).assignments);
    const run = () => workspace.apply({ cacheDirectory: false });
    const results = await Promise.all([run(), workspace.clock.sleep(apart).then(run)]);
    expect(Math.min(...fewest)).toBeGreaterThan(0);
    expect(results.flatMap(codesOf).filter((code) => code !== 'concurrent-run')).toEqual([]);
    if (results.every(({ ok }) => ok)) expect(countsIn(workspace)).toMatchObject({ assignments: 1, grants: 1 });
    workspace.rest();
    await workspace.deploy();
    expect(countsIn(workspace)).toMatchObject({ assignments: 1, grants: 1 });
  },
);

/** So that nothing carries on the work of the assignment `deny`. */
const AUDITING_BASELINE = { 'assignments/effects.csv': 'member,effect\nd1,Audit\nd2,Deny\n' };

describe("someone else's exemption", () => {
  const THEIRS = exemptionId('theirs', appIn(2));
  const exempt = (workspace, policyAssignmentId, more) =>
    workspace.send('PUT', THEIRS, { properties: { policyAssignmentId, exemptionCategory: 'Waiver', ...more } });
  const isAttached = ({ emulator }) => emulator.snapshot().exemptions.find(({ name }) => name === 'theirs')?.attached;

  it('B6: is named when its assignment is deleted, and attached again before that enforces', async () => {
    const workspace = await deployed(AUDITING_BASELINE);
    const id = assignmentId('deny', subscription(2));
    await exempt(workspace, id);
    workspace.rest();
    workspace.write({ 'assignments/deny.yaml': null });
    expect(renderPlan(await workspace.deploy(), 'text', {})).toContain('theirs');
    workspace.rest();
    workspace.write({ ...SOUND, ...AUDITING_BASELINE });
    const unexempted = [];
    workspace.onWrite = () => {
      if (workspace.emulator.get(id)?.properties.enforcementMode === 'Default' && !isAttached(workspace))
        unexempted.push(id);
    };
    await workspace.deploy();
    expect([unexempted, isAttached(workspace)]).toEqual([[], true]);
  });

  it("B7: is judged by Azure's clock, when this machine's is 8 hours fast", async () => {
    const workspace = await guardedWorkspace(located('westeurope'));
    await exempt(workspace, assignmentId('a'), { expiresOn: new Date(workspace.clock.now() + 4 * HOUR).toISOString() });
    workspace.rest();
    workspace.write(filesOf(located('northeurope')));
    const clock = { now: () => workspace.clock.now() + 8 * HOUR, sleep: (...args) => workspace.clock.sleep(...args) };
    await workspace.deploy({ clock });
    expect(isAttached(workspace)).toBe(true);
  });
});

it.each([
  ['the files have a fault', { 'assignments/deny.yaml': 'policy: [' }, undefined],
  ['Azure cannot be read', {}, refusing(/./)],
])('B8: a saved plan is removed when the next fails because %s', async (_, files, intercept) => {
  const workspace = await deployed();
  const out = join(workspace.directory, 'saved.plan');
  expect([(await workspace.plan({ out })).ok, existsSync(out)]).toEqual([true, true]);
  workspace.write(files);
  workspace.intercept = intercept;
  expect([(await workspace.plan({ out })).ok, existsSync(out)]).toEqual([false, false]);
});

it('B11: a waiver that is reverted from a fresh runner while lists lag is found', async () => {
  const workspace = await deployed({}, { lag: 60_000, graphLag: 180_000 });
  const before = countsIn(workspace);
  workspace.write({ 'exemptions/brief.yaml': `scope: ${appIn(1)}\nassignment: baseline\n` });
  expect((await workspace.apply({ cacheDirectory: false })).ok).toBe(true);
  workspace.write({ 'exemptions/brief.yaml': null });
  expect(summary((await workspace.apply({ cacheDirectory: false })).plan)).toEqual(['delete exemption brief']);
  expect(countsIn(workspace)).toEqual(before);
});

it('B12: a target in a resource group that does not exist is left out, with advice, until it does', async () => {
  const home = `${subscription(1)}/resourceGroups/later`;
  const workspace = await createWorkspace({
    files: filesOf({
      definitions: [deploying('d', { target: TARGET })],
      assignments: [{ name: 'a', policy: 'd', scopes: ['corp'], parameters: { target: home } }],
    }),
  });
  await expectStop(workspace, [], { strict: true });
  expect(warningsOf(await workspace.deploy())).toEqual(['target-missing']);
  expect(grantsIn(workspace)).toHaveLength(1);
  await workspace.send('PUT', home, { location: 'westeurope' });
  workspace.rest();
  expect(warningsOf(await workspace.deploy())).toEqual([]);
  expect(grantsIn(workspace)).toHaveLength(2);
});

it.each(['text', 'markdown', 'html', 'json'])('B13: a plan in %s names its tenant, empty or not', async (format) => {
  const workspace = await deployed();
  expect(renderPlan(await workspace.plan(), format, {})).toContain(TENANT.tenantId);
  workspace.write({ 'definitions/d3.json': denying('d3') });
  expect(renderPlan(await workspace.plan(), format, {})).toContain(TENANT.tenantId);
});

it.each([
  ['C3: tokens of Resource Graph that alternate', /ResourceGraph/, (n) => ({ data: [], $skipToken: `t${n % 2}` })],
  ['tokens that never repeat and bring nothing', /ResourceGraph/, (n) => ({ data: [], $skipToken: `t${n}` })],
  [
    'links that alternate',
    /policyAssignments\?/,
    (n, url) => ({ value: [], nextLink: `${url.split('&page')[0]}&page=${n % 2}` }),
  ],
])('%s fail the run', async (_, path, page) => {
  const workspace = await deployed();
  let count = 0;
  const transport = through(workspace, ({ url }) => (path.test(url) ? Response.json(page(count++, url)) : undefined));
  expect((await workspace.plan({ transport })).ok).toBe(false);
});

describe('old protection', () => {
  const credential = { getToken: async () => ({ token: 'any', expiresOnTimestamp: Number.MAX_SAFE_INTEGER }) };
  // The transport is the emulator's, so the name is never looked up.
  const onAzure = { endpoint: undefined, credential };
  const renamed = { 'assignments/deny.yaml': `${SOUND['assignments/deny.yaml']}name: renamed\n` };
  it.each([
    ['outlasts what takes over by five minutes on Azure', renamed, onAzure, 300_000],
    ['does not wait on an emulator', renamed, {}, undefined],
    ['waits as long as --settle says', renamed, { ...onAzure, settle: 20_000 }, 20_000],
    ['does not wait where nothing takes over', { 'assignments/deny.yaml': null }, onAzure, undefined],
  ])('%s', async (_, files, options, settle) => {
    const workspace = await deployed(AUDITING_BASELINE);
    workspace.write(files);
    const [start, times] = [workspace.clock.now(), []];
    workspace.onWrite = () => times.push(workspace.clock.now() - start);
    const result = await workspace.deploy(options);
    expect(result.settle).toBe(settle);
    expect(Math.floor(times.at(-1) / 10_000) * 10_000).toBe(settle ?? 0);
    expect(renderPlan(result, 'text', {}).includes('--settle')).toBe(settle !== undefined);
  });
});
