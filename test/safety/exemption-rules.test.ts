import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { doctor, exempt, explain, suspend, validate } from '../../src/index.js';
import { guard, waiver } from '../report/scenes.js';
import { appIn, assignmentId, codesOf, errorsOf, exemptionId, filesOf, workspaceIn } from '../support/policies.js';
import { createWorkspace, group, SETTINGS, subscription } from '../support/workspace.js';

const DAY = 86_400_000;
const GUARD = assignmentId('guard', group('landing-zones'));
const ruled = (exemptionRules) => ({ 'edict.yaml': { ...SETTINGS, exemptionRules } });
const dayAfter = ({ clock }, days) => new Date(clock.now() + days * DAY).toISOString().slice(0, 10);

/** The rules are adopted once `before` is deployed. */
async function adopting(rules, before = guard()) {
  const workspace = await createWorkspace({ files: filesOf(before) });
  await workspace.deploy();
  workspace.rest();
  workspace.write(ruled(rules));
  return workspace;
}

describe('an exemption that stands', () => {
  const exemptions = [waiver('all', 'Shop')];
  it.each([
    ['comes to waive a forbidden member', ['c'], /waives "c" in "guard"/],
    ['waived a forbidden member before', ['a'], undefined],
  ])('and %s', async (_, never, breach) => {
    const workspace = await adopting({ never, maxDays: 30 }, guard({ exemptions }));
    workspace.write(filesOf(guard({ exemptions, members: ['a', 'b', 'c'] })));
    expect(errorsOf(await workspace.plan())).toMatchObject(breach ? [{ message: expect.stringMatching(breach) }] : []);
  });
});

describe('a new exemption', () => {
  it.each([
    ['has no end', { maxDays: 180 }, {}, /no end date.*180 days/],
    ['ends a day late', { maxDays: 180 }, { days: 181 }, /runs until.*180 days/],
    ['ends on the last day', { maxDays: 180 }, { days: 180 }],
    ['is of the category with a limit', { maxDays: { Waiver: 30 } }, { days: 31 }, /30 days/],
    ['is of the other category', { maxDays: { Waiver: 30 } }, { category: 'Mitigated' }],
    ['is too wide', { widestScope: 'subscription' }, { scope: 'corp' }, /covers a management group/],
    ['is as wide as may be', { widestScope: 'Subscription' }, {}],
    ['is no single resource', { widestScope: 'resource' }, { scope: appIn(3) }, /covers a resource group/],
    ['is a single resource', { widestScope: 'resource' }, { scope: workspaceIn(3) }],
    ['has no reason', { require: 'description' }, {}, /has no description/],
    ['has a blank ticket', { require: ['metadata.ticket'] }, { metadata: { ticket: ' ' } }, /no metadata.ticket/],
    ['has a ticket in another case', { require: ['metadata.ticket'] }, { metadata: { Ticket: 12 } }],
    ['waives a forbidden assignment', { never: ['GUARD'] }, { members: ['b'] }, /waives "guard"/],
    ['waives a forbidden member', { never: ['a'] }, { members: ['a'] }, /waives "a" in "guard"/],
    ['waives it with the whole set', { never: ['a'] }, {}, /waives "a" in "guard"/],
    ['waives it by a pattern', { never: ['gu*'] }, {}, /waives "guard"/],
    ['waives another member', { never: ['a'] }, { members: ['b'] }],
  ])('that %s', async (_, rules, { days, ...more }, breach = undefined) => {
    const workspace = await adopting(rules);
    const expiresOn = days && dayAfter(workspace, days);
    workspace.write(filesOf(guard({ exemptions: [waiver('new', 'Shop', { expiresOn, ...more })] })));
    const result = await workspace.apply();
    const error = { code: 'exemption-rule', file: 'exemptions/all.json', message: expect.stringMatching(breach ?? '') };
    expect(errorsOf(result)).toMatchObject(breach ? [error] : []);
    expect(workspace.writes.length > 0).toBe(!breach);
  });

  it('gets every breach at once, and a date that will do', async () => {
    const workspace = await adopting({ maxDays: 10, widestScope: 'resourceGroup', require: ['description'] });
    workspace.write(filesOf(guard({ exemptions: [waiver('new', 'Shop')] })));
    const errors = errorsOf(await workspace.plan());
    expect(errors).toHaveLength(3);
    const [expiresOn] = errors[0].remedy.match(/\d{4}-\d\d-\d\d/);
    workspace.write(filesOf(guard({ exemptions: [waiver('new', appIn(3), { expiresOn, description: 'Why' })] })));
    await workspace.deploy();
  });

  it('is stopped by a name in `never` that means nothing', async () => {
    const workspace = await adopting({ never: ['gaurd'] });
    expect(codesOf(await workspace.plan())).toEqual([]);
    workspace.write(filesOf(guard({ exemptions: [waiver('new', appIn(3))] })));
    expect(errorsOf(await workspace.plan())).toMatchObject([
      { code: 'unmatched-pattern', file: 'edict.yaml', remedy: expect.stringContaining('"guard"') },
    ]);
  });

  it("follows its environment's rules where they differ", async () => {
    const workspace = await adopting({});
    const environments = { prod: { ...SETTINGS.environments.prod, exemptionRules: { maxDays: 5 } } };
    workspace.write({
      'edict.yaml': { ...SETTINGS, environments, exemptionRules: { maxDays: 50, require: ['description'] } },
      ...filesOf(guard({ exemptions: [waiver('new', 'Shop', { expiresOn: dayAfter(workspace, 6) })] })),
    });
    expect(errorsOf(await workspace.plan()).map(({ message }) => message)).toEqual([
      expect.stringContaining('allows 5 days'),
      expect.stringContaining('has no description'),
    ]);
  });
});

describe('an exemption that stands already', () => {
  const exemptions = [waiver('old', 'Shop', { members: ['a'] })];

  it.each([
    ['nothing changes', guard({ exemptions })],
    ['its assignment changes', guard({ exemptions, assignment: { description: 'A hotfix' } })],
    ['its assignment is replaced', guard({ exemptions, parameter: 'label' })],
    [
      'its assignment is renamed',
      guard({ exemptions: [{ ...exemptions[0], assignment: 'next' }], assignment: { name: 'next' } }),
    ],
    ['it is removed', guard()],
  ])('blocks no run in which %s', async (_, after) => {
    const workspace = await adopting({ maxDays: 30 }, guard({ exemptions }));
    workspace.write(filesOf(after));
    await workspace.deploy();
  });

  it('blocks no run that finishes a replacement, wherever that was killed', async () => {
    for (let writes = 1, isKilled = true; isKilled; writes++) {
      const workspace = await adopting({ maxDays: 30 }, guard({ exemptions }));
      workspace.write(filesOf(guard({ exemptions, parameter: 'label' })));
      const stop = new AbortController();
      workspace.onWrite = () => workspace.writes.length === writes && stop.abort();
      isKilled = !(await workspace.apply({ signal: stop.signal })).ok;
      workspace.onWrite = undefined;
      workspace.rest();
      await workspace.deploy();
    }
  });

  it.each([
    ['is described anew', { description: 'Still needed' }],
    ['covers another member', { members: ['b'] }],
    ['covers the whole set', { members: undefined }],
  ])('stops the run in which it %s, unless that is skipped', async (_, edit) => {
    const workspace = await adopting({ maxDays: 30 }, guard({ exemptions }));
    workspace.write(filesOf(guard({ exemptions: [{ ...exemptions[0], ...edit }] })));
    expect(codesOf(await workspace.plan())).toEqual(['exemption-rule']);
    expect(codesOf(await workspace.plan({ skip: ['old'] }))).toEqual([]);
  });

  it('is a finding of doctor, whoever made it, and a note of validate; a suspension is neither', async () => {
    const workspace = await adopting({ require: ['metadata.ticket'] }, guard({ exemptions }));
    const properties = { policyAssignmentId: GUARD, exemptionCategory: 'Waiver' };
    await workspace.send('PUT', exemptionId('theirs', subscription(2)), { properties });
    const request = { assignment: 'guard', for: 3_600_000, reason: 'Outage' };
    expect(await suspend({ ...workspace.options, ...request })).toMatchObject({ status: 'suspended' });
    const { findings } = await doctor(workspace.options);
    const breaches = findings.filter(({ code }) => code === 'exemption-rule');
    expect(breaches.map(({ objectId }) => objectId.split('/').at(-1))).toEqual(['theirs', 'old']);
    expect(await validate({ ...workspace.options, strict: true })).toMatchObject({
      ok: true,
      diagnostics: [{ severity: 'note', code: 'exemption-rule' }],
    });
  });
});

describe('the commands that offer an exemption', () => {
  const rules = { maxDays: 14, require: ['displayName', 'metadata.ticket'], never: ['b'] };

  it('write none that a plan would refuse', async () => {
    const workspace = await adopting(rules);
    const request = { ...workspace.options, scope: 'Shop', policy: 'a', reason: 'Migration', for: 14 * DAY };
    expect(errorsOf(await exempt(request))).toMatchObject([{ remedy: expect.stringContaining('--metadata') }]);
    expect(readdirSync(join(workspace.directory, 'exemptions'))).toEqual(['all.json']);
    expect(await exempt({ ...request, metadata: { ticket: 'SEC-1' } })).toMatchObject({ ok: true });
    await workspace.deploy();
  });

  it('explain a denial with a command that meets the rules, or with none', async () => {
    const workspace = await adopting(rules);
    const commandFor = async (member) => {
      const info = { policyAssignmentId: GUARD, policyDefinitionReferenceId: member };
      const error = { code: 'RequestDisallowedByPolicy', additionalInfo: [{ type: 'PolicyViolation', info }] };
      return (await explain({ ...workspace.options, text: JSON.stringify({ error }) })).denials[0].exempt;
    };
    expect(await commandFor('a')).toMatch(/--for 14d --reason REASON --metadata ticket=VALUE$/);
    expect(await commandFor('b')).toBeUndefined();
  });
});

it.each([
  [{ maxDay: 3 }, 'maxDays'],
  [{ maxDays: 0 }, 'from 1'],
  [{ maxDays: { Waver: 3 } }, 'Waiver'],
  [{ widestScope: 'tenant' }, 'subscription'],
  [{ require: ['ticket'] }, 'metadata.ticket'],
])('refuses the rules %j', async (rules, hint) => {
  const workspace = await createWorkspace({ files: ruled(rules) });
  const [{ file, message, remedy }] = errorsOf(await validate(workspace.options));
  expect([file, `${message} ${remedy}`]).toEqual(['edict.yaml', expect.stringContaining(hint)]);
});
