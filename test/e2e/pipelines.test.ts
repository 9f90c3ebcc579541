import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  definitionId,
  denying,
  deploying,
  errorsOf,
  filesOf,
  summary,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, SETTINGS, TENANT } from '../support/workspace.js';
import { applyUntilKilled, guardedWorkspace } from './guarded.js';

const lag = 2000;
const project = ({ parameter = 'tag', description, name = 'a' } = {}) => ({
  definitions: [
    deploying('d', { [parameter]: { type: 'String', defaultValue: 'x' } }),
    denying('other', {}, { description }),
  ],
  assignments: [{ name, policy: 'd' }],
  exemptions: [{ name: 'e', scope: appIn(2), assignment: name, category: 'Waiver' }],
});

describe('a saved plan', () => {
  async function planned(next = project({ parameter: 'renamed' })) {
    const workspace = await guardedWorkspace(project(), { lag });
    const planFile = join(scratchFolder(), 'prod.plan');
    workspace.write(filesOf(next));
    expect((await workspace.plan({ out: planFile })).ok).toBe(true);
    return { workspace, planFile };
  }

  it('is applied as it was made, with no project, and may be applied again', async () => {
    const { workspace, planFile } = await planned();
    const options = { planFile, directory: scratchFolder(), endpoint: undefined };
    expect((await workspace.watch(() => workspace.apply(options))).status).toBe('applied');
    expect((await workspace.plan()).plan.steps).toEqual([]);
    expect(await workspace.apply(options)).toMatchObject({ status: 'applied', outcomes: [] });
  });

  it.each([2, 5, 8, 11, 14])('is finished by applying it again after a kill at write %i', async (count) => {
    const { workspace, planFile } = await planned();
    await workspace.watch(async () => {
      expect(await applyUntilKilled(workspace, count, true, { planFile })).toBe(true);
      const result = await workspace.apply({ planFile });
      expect(errorsOf(result)).toEqual([]);
      return result;
    });
    expect((await workspace.plan()).plan.steps).toEqual([]);
  });

  it.each([
    [
      'an object that it changes was edited',
      (workspace) => workspace.send('PUT', definitionId('other'), denying('other', {}, { displayName: 'Edited' })),
    ],
    ['an object that it changes was deleted', (workspace) => workspace.send('DELETE', definitionId('other'))],
    ['an object that it leaves alone was deleted', (workspace) => workspace.send('DELETE', assignmentId('a'))],
    [
      'another apply has added an object',
      async (workspace) => {
        workspace.write({ ...filesOf(project()), 'definitions/more.json': denying('more') });
        await workspace.deploy();
      },
    ],
  ])('is refused if %s', async (_what, meddle) => {
    const { workspace, planFile } = await planned(project({ description: 'New' }));
    await meddle(workspace);
    workspace.rest();
    const result = await workspace.apply({ planFile, allow: ['drift', 'adopt'] });
    expect([result.status, [...new Set(codesOf(result))], workspace.writes]).toEqual(['refused', ['plan-stale'], []]);
  });

  it('is refused by another tenant', async () => {
    const { planFile } = await planned();
    const other = await createWorkspace({ tenant: { ...TENANT, tenantId: '22222222-2222-4222-8222-222222222222' } });
    expect([codesOf(await other.apply({ planFile })), other.writes]).toEqual([['wrong-tenant'], []]);
  });

  it.each([
    ['re-indented with a byte-order mark', (text) => `\ufeff${JSON.stringify(JSON.parse(text), null, 2)}`, []],
    ['copied as UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'), []],
    ['cut short', (text) => text.slice(0, 300), ['plan-unreadable']],
    ['edited', (text) => text.replace('renamed', 'changed'), ['plan-edited']],
    ['of a later format', (text) => text.replace('"version":1', '"version":2'), ['plan-version']],
    ['something else', () => '{}', ['plan-unreadable']],
  ])('that is %s', async (_how, rewrite, codes) => {
    const { workspace, planFile } = await planned();
    writeFileSync(planFile, rewrite(readFileSync(planFile, 'utf8')));
    expect(codesOf(await workspace.apply({ planFile }))).toEqual(codes);
  });

  it("holds no lock's signature, and is not written for a project with errors", async () => {
    const prod = { ...SETTINGS.environments.prod, lock: 'http://127.0.0.1:9/account/locks/prod?sig=SECRET' };
    const workspace = await createWorkspace({ files: { 'edict.yaml': { ...SETTINGS, environments: { prod } } } });
    const [good, bad] = ['good', 'bad'].map((name) => join(workspace.directory, name));
    await workspace.plan({ out: good });
    expect(readFileSync(good, 'utf8')).not.toContain('SECRET');
    workspace.write(filesOf({ assignments: [{ name: 'a', policy: 'missing' }] }));
    expect([(await workspace.plan({ out: bad })).ok, existsSync(bad)]).toEqual([false, false]);
  });
});

describe('split runs', () => {
  const POLICY = ['definition', 'set', 'assignment', 'exemption'];

  it.each([
    ['a first deployment', {}, project()],
    ['a rename', project(), project({ name: 'b' })],
    ['a replacement', project(), project({ parameter: 'renamed' })],
    ['a removal', project(), {}],
  ])(
    'two principals, one for policy and one for roles, finish %s between them with no gap',
    async (_change, from, to) => {
      const workspace = await guardedWorkspace(from, { lag });
      workspace.write(filesOf(to));
      await workspace.watch(async () => {
        for (let turn = 0; turn < 12; turn++) {
          const isRoles = turn % 2 === 1;
          workspace.forget();
          const result = await workspace.apply({ only: isRoles ? ['grant'] : POLICY });
          expect(codesOf(result)).toEqual([]);
          expect(workspace.writes.filter(({ id }) => id.includes('/roleAssignments/') !== isRoles)).toEqual([]);
          if (result.plan.deferred.length === 0) return result;
        }
        throw new Error('The runs never finished.');
      });
      expect((await workspace.plan()).plan.steps).toEqual([]);
    },
  );

  it('exemptions have a fast lane', async () => {
    const workspace = await guardedWorkspace({ ...project(), exemptions: [] }, { lag });
    workspace.write(filesOf(project({ description: 'New' })));
    const { plan } = await workspace.apply({ only: ['exemption'] });
    expect([summary(plan), summary({ changes: plan.deferred })]).toEqual([
      ['create exemption e'],
      ['update definition other'],
    ]);
    expect(workspace.writes.length).toBe(1);
  });

  it('skipping a successor keeps its predecessor, and a name that matches nothing is an error', async () => {
    const workspace = await guardedWorkspace(project(), { lag });
    workspace.write(filesOf(project({ name: 'b', description: 'New' })));
    expect(codesOf(await workspace.apply({ skip: ['c'] }))).toEqual(['unknown-skip']);
    expect(summary((await workspace.apply({ skip: ['b'] })).plan)).toEqual(['update definition other']);
    expect(workspace.writes.length).toBe(1);
  });
});

describe('a run that meets trouble', () => {
  it.each([
    [403, 'AuthorizationFailed', 'Resource Policy Contributor'],
    [409, 'ScopeLocked', 'resource lock'],
  ])('%i %s is reported once; independent steps go on, and the old protection stands', async (status, code, remedy) => {
    const workspace = await guardedWorkspace(project(), { lag });
    workspace.write(filesOf(project({ name: 'b', description: 'New' })));
    workspace.intercept = ({ method, id }) =>
      method === 'PUT' && id.endsWith('/policyAssignments/b') ? { status, code } : undefined;
    const result = await workspace.apply();
    expect(result.status).toBe('failed');
    expect(errorsOf(result)).toMatchObject([
      { message: expect.stringMatching(`${code}.*request ID \\w`), remedy: expect.stringContaining(remedy) },
    ]);
    expect(workspace.writes.map(({ after }) => after.name)).toEqual(['other']);
    expect(new Set(result.outcomes.map((outcome) => outcome.status))).toEqual(new Set(['done', 'failed', 'blocked']));
  });

  it('a refusal that looks like lag but never ends is given up on', async () => {
    const workspace = await createWorkspace({ files: filesOf(project()) });
    workspace.intercept = ({ method, id }) =>
      method === 'PUT' && id.includes('/policyAssignments/')
        ? { status: 400, code: 'PolicyDefinitionNotFound' }
        : undefined;
    const started = workspace.clock.now();
    expect(codesOf(await workspace.apply())).toEqual(['step-failed']);
    expect(Math.round((workspace.clock.now() - started) / 60_000)).toBe(15);
  });

  it('a resource group that goes during the run costs a warning, and holds no guardrail back', async () => {
    const workspace = await createWorkspace({ files: filesOf(project()), lag });
    const confirm = () => {
      workspace.emulator.deleteResourceGroup(appIn(2));
      return true;
    };
    expect(await workspace.apply({ confirm })).toMatchObject({ ok: true, diagnostics: [{ code: 'step-skipped' }] });
    expect(workspace.emulator.get(assignmentId('a')).properties.enforcementMode).toBe('Default');
  });

  it('an interruption lets the writes in flight finish, and starts no other', async () => {
    const workspace = await createWorkspace({ files: filesOf(project()), latency: 500 });
    const stop = new AbortController();
    workspace.onWrite = () => stop.abort();
    const result = await workspace.apply({ signal: stop.signal });
    expect(result.status).toBe('interrupted');
    expect(countsIn(workspace)).toMatchObject({ definitions: 2, assignments: 0 });
    expect(result.outcomes.filter(({ status }) => status === 'done').length).toBe(2);
  });

  it('nothing is written if the answer is no, or if strict meets a warning', async () => {
    const deprecated = {
      definitions: [denying('d', {}, { metadata: { deprecated: true } })],
      assignments: [{ name: 'a', policy: 'd' }],
    };
    const workspace = await createWorkspace({ files: filesOf(deprecated) });
    expect((await workspace.apply({ confirm: () => false })).status).toBe('declined');
    expect(await workspace.apply({ strict: true })).toMatchObject({ ok: false, status: 'refused' });
    expect(workspace.writes).toEqual([]);
  });
});
