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
  EFFECT,
  filesOf,
  summary,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { guardedWorkspace } from './guarded.js';

const OTHER = 'assignments/other.yaml';
const project = ({ effect = 'Audit', description, parameter = 'tag', more = [] } = {}) => ({
  definitions: [
    denying('d', { effect: EFFECT }),
    deploying('e', { [parameter]: { type: 'String', defaultValue: 'x' } }),
    denying('f', {}, { description }),
  ],
  assignments: [{ name: 'a', displayName: 'One, two', policy: 'd', parameters: { effect } }, ...more],
  exemptions: [{ name: 'x', scope: appIn(2), assignment: 'other' }],
});
const deployed = () => guardedWorkspace(project(), { lag: 2000, files: { [OTHER]: 'policy: e' } });

describe('--target', () => {
  it.each([[['a']], [['One', 'two']], [['assignment a at contoso']]])('%j writes that alone', async (target) => {
    const workspace = await deployed();
    workspace.write(filesOf(project({ effect: 'Deny', description: 'New' })));
    const { plan } = await workspace.apply({ target });
    expect([summary(plan), summary({ changes: plan.deferred }), workspace.writes.length]).toEqual([
      ['update assignment a'],
      ['update definition f'],
      1,
    ]);
  });

  it("gets past another owner's object, unless the target needs it", async () => {
    const workspace = await deployed();
    await workspace.send('PUT', definitionId('theirs'), denying('theirs', {}, { metadata: { pacOwnerId: 'x' } }));
    workspace.rest();
    workspace.write({
      ...filesOf(project({ effect: 'Deny', more: [{ name: 'b', policy: 'theirs' }] })),
      'definitions/theirs.json': denying('theirs'),
    });
    expect(codesOf(await workspace.apply({ target: ['b'] }))).toEqual(['owned-by-another']);
    expect([
      codesOf(await workspace.apply({ target: ['a'] })),
      workspace.writes.map(({ after }) => after.name),
    ]).toEqual([[], ['a']]);
  });

  it("writes nothing if someone's assignment blocks a replacement that the target waits for", async () => {
    const workspace = await deployed();
    await workspace.send('PUT', assignmentId('theirs'), {
      identity: { type: 'SystemAssigned' },
      location: 'westeurope',
      properties: { policyDefinitionId: definitionId('e') },
    });
    workspace.rest();
    workspace.write(filesOf(project({ parameter: 'renamed', effect: 'Deny' })));
    expect([codesOf(await workspace.apply({ target: ['x'] })), workspace.writes]).toEqual([
      ['blocked-by-referrer'],
      [],
    ]);
    expect(codesOf(await workspace.apply({ target: ['a'] }))).toEqual([]);
  });

  it('takes what the target needs, with no gap', async () => {
    const workspace = await deployed();
    workspace.write(filesOf(project({ parameter: 'renamed', effect: 'Deny' })));
    const { plan } = await workspace.watch(() => workspace.apply({ target: ['e'] }));
    expect(summary(plan)).toContain('replace assignment other');
    expect(summary((await workspace.plan()).plan)).toEqual(['update assignment a']);
  });

  it.each([
    ['that cannot be parsed', { [OTHER]: 'policy: [' }],
    ['that is blank', { [OTHER]: '' }],
    ['with an unknown key', { [OTHER]: 'policy: e\nscopez: [corp]' }],
    ['with an unknown policy', { [OTHER]: 'policy: nothing' }],
    ['with an unknown scope', { [OTHER]: 'policy: e\nscopes: [nowhere]' }],
    ['with an unknown parameter', { [OTHER]: 'policy: e\nparameters: { what: 1 }' }],
    ['of exemptions that cannot be parsed', { 'exemptions/all.json': '[' }],
    ['of a new definition that cannot be parsed', { 'definitions/new.json': '{' }],
  ])('gets past a file %s, and deletes nothing', async (_, fault) => {
    const workspace = await deployed();
    const [before, out] = [countsIn(workspace), join(scratchFolder(), 'plan.json')];
    workspace.write({ ...filesOf(project({ effect: 'Deny' })), ...fault });
    expect((await workspace.plan()).ok).toBe(false);
    const planned = await workspace.plan({ target: ['a'], out });
    expect([codesOf(planned), planned.diagnostics.map(({ code }) => code)]).toEqual([
      [],
      expect.arrayContaining(['fault-left-out']),
    ]);
    expect(codesOf(await workspace.apply({ planFile: out }))).toEqual([]);
    expect([workspace.writes.map(({ after }) => after.name), countsIn(workspace)]).toEqual([['a'], before]);
  });

  it.each([
    ['the target is in the broken file', { [OTHER]: 'policy: [' }, ['other']],
    ['the target is at fault', { [OTHER]: 'policy: nothing' }, ['other']],
    ['the policy that it changes is in the broken file', { 'definitions/all.json': '[' }, ['d']],
    [
      'a new target may have exemptions in the broken file',
      { 'assignments/new.yaml': 'policy: f', 'exemptions/new.yaml': '[' },
      ['new'],
    ],
    ['the name matches nothing', {}, ['b']],
    ['the list is empty', {}, []],
  ])('writes nothing if %s', async (_, fault, target) => {
    const workspace = await deployed();
    workspace.write({ ...filesOf(project({ effect: 'Deny' })), ...fault });
    expect([(await workspace.apply({ target })).ok, workspace.writes]).toEqual([false, []]);
  });
});
