import { describe, expect, it } from 'vitest';
import { report } from '../../src/index.js';
import { denying, EFFECT, errorsOf, filesOf } from '../support/policies.js';
import { createWorkspace } from '../support/workspace.js';

const AUDIT = { ...EFFECT, defaultValue: 'Audit' };
const CONTROLS = {
  'storage-tls': ['DP-3'],
  'storage-public': ['NS-2'],
  'vault-public': ['NS-2'],
  'only-audits': ['NS-1'],
};

const project = (effects) => ({
  definitions: Object.keys(CONTROLS).map((name) =>
    denying(
      name,
      { effect: name === 'only-audits' ? { ...AUDIT, allowedValues: ['Audit', 'Disabled'] } : AUDIT },
      { displayName: `Title of ${name.replace('-', ' ')}` },
    ),
  ),
  sets: [
    {
      name: 'baseline',
      policyDefinitionGroups: ['DP-3', 'NS-1', 'NS-2'].map((name) => ({ name })),
      members: Object.entries(CONTROLS).map(([policy, groupNames]) => ({ policy, groupNames })),
    },
  ],
  assignments: [{ name: 'baseline', set: 'baseline', effects }],
});

describe('`effects` with patterns and controls', () => {
  it.each([
    ['a pattern', { 'storage-*': 'Deny' }, ['storage-public', 'storage-tls']],
    ['a pattern of display names', { 'title of vault *': 'Deny' }, ['vault-public']],
    ['a control', { 'ns-2': 'Deny' }, ['storage-public', 'vault-public']],
    ['a pattern of controls', { 'DP-*': 'Deny' }, ['storage-tls']],
    ['a later pattern over an earlier', { '*-*': 'Deny', 'NS-2': 'Audit' }, ['storage-tls']],
    ['a member over a later pattern', { 'storage-tls': 'Audit', 'storage-*': 'Deny' }, ['storage-public']],
  ])('takes %s', async (_, effects, denying) => {
    const workspace = await createWorkspace({ files: filesOf(project(effects)) });
    await workspace.deploy();
    const [{ policies }] = (await report(workspace.options)).report.assignments;
    const names = policies.filter(({ effect }) => effect === 'deny').map(({ referenceId }) => referenceId);
    expect(names.sort()).toEqual(denying);
  });

  it('names the members that do not allow the effect', async () => {
    const { ok, diagnostics } = await (await createWorkspace({ files: filesOf(project({ '*': 'Deny' })) })).plan();
    expect([ok, diagnostics]).toMatchObject([
      true,
      [{ code: 'effect-kept', message: expect.stringMatching(/3 of its 4 members.*"only-audits"/) }],
    ]);
  });

  it.each([
    [{ 'sql-*': 'Deny' }, 'unknown-member'],
    [{ 'NS-9': 'Deny' }, 'unknown-member'],
    [{ 'NS-1': 'Deny' }, 'effect-not-allowed'],
    [{ '*': 'Dney' }, 'effect-not-allowed'],
  ])('refuses %j, which would change nothing', async (effects, code) => {
    const result = await (await createWorkspace({ files: filesOf(project(effects)) })).plan();
    expect(errorsOf(result)).toMatchObject([{ code, file: 'assignments/all.json' }]);
  });
});
