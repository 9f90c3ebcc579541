import { describe, expect, it } from 'vitest';
import { doctor, resume, suspend } from '../../src/index.js';
import * as epac from '../epac/repository.js';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  denying,
  errorsOf,
  filesOf,
  NOTHING,
  summary,
} from '../support/policies.js';
import { createWorkspace, group, subscription } from '../support/workspace.js';
import { guardedWorkspace } from './guarded.js';

const HOUR = 3_600_000;
const [PAYMENTS, SHOP] = [2, 3].map(subscription);
const BROKEN = { 'assignments/broken.yaml': 'policy: [' };

const project = ({ parameter = 'tag', description, ...more } = {}) => ({
  definitions: [
    denying('d', { [parameter]: { type: 'String', defaultValue: 'x' } }),
    denying('other', {}, { description }),
  ],
  assignments: [{ name: 'a', displayName: 'Deny the d', policy: 'd', ...more }],
});

/** Whether a resource group that the policy denies can be made. */
async function letsThrough({ emulator }, scope, name = 'd1') {
  const request = new Request(`http://127.0.0.1:9${scope}/resourceGroups/${name}?api-version=2021-04-01`, {
    method: 'PUT',
    headers: { authorization: 'Bearer portal' },
    body: JSON.stringify({ location: 'westeurope' }),
  });
  return (await emulator.fetch(request)).ok;
}

const suspending = ({ options }, more) =>
  suspend({ ...options, assignment: 'a', scope: 'Payments', for: 5 * HOUR, reason: 'INC-1', ...more });

describe('suspend', () => {
  it('lets a write through in one subscription, with a broken file, and holds until it expires', async () => {
    const workspace = await guardedWorkspace(project(), { lag: 2000 });
    const states = async () => {
      workspace.clock.advance(2000);
      const both = [await letsThrough(workspace, PAYMENTS), await letsThrough(workspace, SHOP)];
      workspace.rest();
      return both;
    };
    expect(await letsThrough(workspace, PAYMENTS)).toBe(false);
    workspace.write(BROKEN);
    expect(await suspending(workspace)).toMatchObject({
      ok: true,
      stops: [{ policy: 'd', effect: 'deny' }],
      subscriptions: 1,
    });
    expect(await states()).toEqual([true, false]);

    workspace.write({ 'assignments/broken.yaml': null });
    expect(summary((await workspace.change(project({ description: 'New' }))).plan)).toEqual([
      'update definition other',
    ]);
    expect(await states()).toEqual([true, false]);
    expect(summary((await workspace.change(project({ parameter: 'renamed' }))).plan)).toContain('replace assignment a');
    expect(await states()).toEqual([true, false]);
    expect((await workspace.plan()).suspensions).toMatchObject([{ reason: 'INC-1' }]);
    expect((await doctor(workspace.options)).findings).toMatchObject([{ code: 'suspended' }]);

    workspace.clock.advance(5 * HOUR);
    expect(await states()).toEqual([false, false]);
    await workspace.deploy();
    expect(countsIn(workspace).exemptions).toBe(0);
  });

  it('ends by resume, at once and by display name', async () => {
    const workspace = await guardedWorkspace(project());
    workspace.write(BROKEN);
    await suspending(workspace);
    const resuming = () => resume({ ...workspace.options, assignment: 'Deny the d' });
    expect(await resuming()).toMatchObject({ ok: true, status: 'resumed' });
    expect([await letsThrough(workspace, PAYMENTS), codesOf(await resuming())]).toEqual([false, ['not-suspended']]);
  });

  it('takes a missing answer for no', async () => {
    const workspace = await guardedWorkspace(project());
    const { status } = await suspending(workspace, { confirm: () => {} });
    expect([status, workspace.writes]).toEqual(['declined', []]);
  });

  it('moves the end of the same suspension, and writes nothing if the answer is no', async () => {
    const workspace = await guardedWorkspace(project());
    expect([(await suspending(workspace, { confirm: () => false })).status, workspace.writes]).toEqual([
      'declined',
      [],
    ]);
    await suspending(workspace);
    workspace.rest();
    const { suspensions } = await suspending(workspace, { for: 9 * HOUR });
    expect(workspace.emulator.snapshot().exemptions).toMatchObject([
      { properties: { expiresOn: suspensions[0].expiresOn } },
    ]);
  });

  it('follows a rename that says previously, and goes with destroy', async () => {
    const workspace = await guardedWorkspace(project());
    await suspending(workspace);
    workspace.rest();
    await workspace.change(project({ name: 'b', previously: ['a'] }));
    expect(await letsThrough(workspace, PAYMENTS)).toBe(true);
    workspace.rest();
    await workspace.destroy();
    expect(countsIn(workspace)).toEqual(NOTHING);
  });

  it('tells namesakes apart by the scope, or lists them so that they can be typed back', async () => {
    const workspace = await guardedWorkspace(project({ scopes: ['corp', 'online'] }));
    const [refusal] = errorsOf(await suspending(workspace, { scope: undefined }));
    expect(refusal).toMatchObject({ code: 'ambiguous-name', remedy: expect.stringContaining('"a at online"') });
    await suspending(workspace, { assignment: 'a at online', scope: undefined });
    await suspending(workspace, { scope: 'Payments/app' });
    expect(
      workspace.writes.map(({ id, after }) =>
        [id.split('/providers/Microsoft.Auth')[0], after.properties.policyAssignmentId].join().toLowerCase(),
      ),
    ).toEqual(
      [
        [group('online'), assignmentId('a', group('online'))],
        [appIn(2), assignmentId('a', group('corp'))],
      ].map((each) => each.join().toLowerCase()),
    );
  });

  it('stops only the members that are named', async () => {
    const workspace = await guardedWorkspace({
      definitions: [denying('d'), denying('e')],
      sets: [{ name: 's', members: ['d', 'e'] }],
      assignments: [{ name: 'a', set: 's' }],
    });
    expect(codesOf(await suspending(workspace, { members: ['f'] }))).toEqual(['unknown-member']);
    await suspending(workspace, { members: ['d'] });
    expect([await letsThrough(workspace, PAYMENTS), await letsThrough(workspace, PAYMENTS, 'e1')]).toEqual([
      true,
      false,
    ]);
  });

  it.each(['zones', 'landing-zones'])('takes the group %s under groupNames', async (scope) => {
    const prod = { root: 'contoso', groupNames: 'landing-{name}' };
    const workspace = await createWorkspace({
      files: { 'edict.yaml': { owner: 'tests', environments: { prod } }, ...filesOf(project()) },
    });
    await workspace.deploy();
    expect(await suspending(workspace, { scope })).toMatchObject({ suspensions: [{ scope: group('landing-zones') }] });
  });

  it('needs no right above the subscription', async () => {
    const workspace = await guardedWorkspace(project());
    workspace.intercept = ({ id }) =>
      /^\/providers\/Microsoft\.Management/i.test(id) ? { status: 403, code: 'AuthorizationFailed' } : undefined;
    expect(errorsOf(await suspending(workspace))).toEqual([]);
    expect(await letsThrough(workspace, PAYMENTS)).toBe(true);
    expect(errorsOf(await resume({ ...workspace.options, assignment: 'a', scope: 'Payments' }))).toEqual([]);
    expect(await letsThrough(workspace, PAYMENTS)).toBe(false);
  });

  it.each([
    ['an unknown assignment', { assignment: 'b' }, 'unknown-assignment'],
    ['an unknown scope', { scope: 'Paymints' }, 'unknown-scope'],
    ['a blank scope', { scope: '' }, 'invalid-option'],
    ['no time', { for: 0 }, 'invalid-option'],
    ['no reason', { reason: undefined }, 'invalid-option'],
  ])('refuses %s', async (_, options, code) => {
    const workspace = await guardedWorkspace(project());
    expect([codesOf(await suspending(workspace, options)), workspace.writes]).toEqual([[code], []]);
  });

  it('holds in an EPAC repository that claims everything', async () => {
    const workspace = await createWorkspace({
      files: {
        'global-settings.jsonc': epac.settings({ desiredState: { strategy: 'full' } }),
        'policyDefinitions/d.json': denying('d'),
        ...epac.assignment('a', { policyName: 'd' }),
        'policyExemptions/prod/none.jsonc': { exemptions: [] },
      },
    });
    const environment = 'prod';
    await workspace.deploy({ environment });
    workspace.write({ 'policyAssignments/broken.jsonc': '{' });
    expect(errorsOf(await suspending(workspace, { environment }))).toEqual([]);
    workspace.write({ 'policyAssignments/broken.jsonc': null });
    workspace.rest();
    await workspace.deploy({ environment });
    expect([await letsThrough(workspace, PAYMENTS), await letsThrough(workspace, SHOP)]).toEqual([true, false]);
  });
});
