import { describe, expect, it } from 'vitest';
import { renderApply } from '../../src/report/apply.js';
import { renderDiagnostics } from '../../src/report/diagnostics.js';
import { alzProject } from '../support/alz.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import {
  appIn,
  assignmentId,
  denying,
  deploying,
  EFFECT,
  exemptionId,
  filesOf,
  ROLES,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, group, SETTINGS, TENANT } from '../support/workspace.js';
import { guard, NO_COLOR, planOf, shown, waiver } from './scenes.js';

const GUARD = assignmentId('guard', group('landing-zones'));
const assigned = (assignment) => guard({ assignment });
const exempted = (...exemptions) => guard({ exemptions });
const denyIn = (...regions) =>
  assigned({
    parameters: { effect: 'Audit' },
    overrides:
      regions.length === 0
        ? []
        : [{ kind: 'policyEffect', value: 'Deny', selectors: [{ kind: 'resourceLocation', in: regions }] }],
  });
const logging = (roles, number) => ({
  definitions: [deploying('diag', { workspace: TARGET }, roles)],
  assignments: [
    { name: 'logs', policy: 'diag', scopes: ['corp', 'online'], parameters: { workspace: workspaceIn(number) } },
  ],
});
const defaulting = (defaultValue) => ({
  definitions: [denying('sizes', { most: { type: 'Integer', defaultValue } })],
  assignments: [{ name: 'sizes', policy: 'sizes' }],
});
const section = (text, title) => text.split('\n\n').find((part) => part.startsWith(`${title}\n`)) ?? '';

describe('a plan leads with consequences', () => {
  it.each([
    [
      'an effect moves',
      assigned({ parameters: { effect: 'Audit' } }),
      guard(),
      '~ Audit → Deny for 2 policies at landing-zones (2 subscriptions)  in guard\n      a and b',
    ],
    ['a member joins', guard(), guard({ members: ['a', 'c', 'b'] }), '+ 1 policy joins as Deny at landing-zones'],
    ['a member leaves', guard(), guard({ members: ['a'] }), '- 1 policy with Deny no longer applies at landing-zones'],
    ['a default moves', defaulting(1), defaulting(2), 'most: 1 → 2 for sizes'],
    [
      'enforcement stops',
      guard(),
      assigned({ enforcementMode: 'DoNotEnforce' }),
      '- guard stops enforcing at landing-zones',
    ],
    [
      'an assignment goes',
      guard(),
      { ...guard(), assignments: [] },
      '- guard no longer applies at landing-zones (2 subscriptions)\n      Deny: a and b',
    ],
    [
      'a scope is left out',
      guard(),
      assigned({ notScopes: ['Payments'] }),
      '- guard at landing-zones now leaves out Payments',
    ],
    [
      'one exclusion becomes another',
      assigned({ notScopes: ['corp'] }),
      assigned({ notScopes: ['online'] }),
      'no longer leaves out corp',
    ],
    [
      'the first ring',
      denyIn(),
      denyIn('westeurope'),
      'guard at landing-zones (2 subscriptions): Deny in westeurope\n      Before: the same effects in every region',
    ],
    [
      'the next ring',
      denyIn('uksouth', 'westus'),
      denyIn('eastus', 'northeurope', 'westus'),
      'Deny in eastus, northeurope and westus\n      Before: Deny in uksouth and westus',
    ],
    [
      'a selector',
      guard(),
      assigned({ resourceSelectors: [{ name: 'r', selectors: [{ kind: 'resourceLocation', notIn: ['westus'] }] }] }),
      'only resources outside westus\n      Before: all resources',
    ],
    [
      'an exemption begins',
      guard(),
      exempted(waiver('old', appIn(2), { members: ['a'], expiresOn: '2099-03-31' })),
      '- Payments/app becomes exempt from a in guard, until 2099-03-31',
    ],
    ['an exemption ends', exempted(waiver('old', appIn(2))), guard(), '+ exemption ends: old at Payments/app'],
    [
      'an exemption widens',
      exempted(waiver('old', 'Shop', { members: ['a'] })),
      exempted(waiver('old', 'Shop')),
      'exemption old at Shop covers every member',
    ],
    [
      'an exemption loses its end',
      exempted(waiver('old', 'Shop', { expiresOn: '2099-03-31' })),
      exempted(waiver('old', 'Shop')),
      'runs with no end date rather than until 2099-03-31',
    ],
  ])('%s', async (_, before, after, sentence) => {
    const text = shown(await planOf(before, after));
    expect(section(text, 'Consequences')).toContain(sentence);
    expect(text.indexOf('Consequences')).toBeLessThan(text.indexOf('Changes'));
  });

  it('tells a renamed assignment by what differs from the old one', async () => {
    const upgraded = guard({ members: ['a', 'b', 'c'], assignment: { name: 'guard-2', effects: { a: 'Audit' } } });
    const lines = section(shown(await planOf(guard(), upgraded)), 'Consequences').match(/^ {2}\S.*(?= at )/gm);
    expect(lines).toEqual([
      '  + 1 policy joins as Deny',
      '  ~ Deny → Audit for 1 policy',
      '  ~ guard-2 takes over from guard',
    ]);
    const unrelated = { ...guard(), assignments: [{ name: 'other', policy: 'c', scopes: ['landing-zones'] }] };
    expect(shown(await planOf(guard(), unrelated))).toContain('- guard no longer applies');
  });

  it('says which policy asks for each role, once for all scopes', async () => {
    const text = shown(await planOf(logging([ROLES.reader], 1), logging([ROLES.reader, ROLES.contributor], 1)));
    expect(section(text, 'Roles').split('\n').slice(1)).toEqual([
      '  + grants Contributor to logs at corp and online, needed by diag',
      '  + grants Contributor on Management/app/logs to logs at corp and online, needed by diag, whose workspace points there',
    ]);
  });
});

describe('the changes of a plan', () => {
  it('show an added member as one line', async () => {
    const text = shown(await planOf(guard(), guard({ members: ['a', 'c', 'b'] })));
    expect(section(text, 'Changes').split('\n').slice(1)).toEqual([
      '  ~ update set guard at contoso',
      `      + members.c: c (effect: "[parameters('effect')]")`,
    ]);
  });

  it('give the cause and cost of a replacement, and fold its bridge into it', async () => {
    const exemptions = [waiver('old', 'Shop')];
    const result = await planOf(guard({ exemptions }), guard({ exemptions, parameter: 'label' }));
    const text = shown(result);
    expect(text).toContain(
      '± replace set guard at contoso\n      Forced because parameter "tag" is renamed to "label".',
    );
    expect(text).toMatch(/Cost: its compliance history is reset\.\n +Bridge: 2 temporary twins stand in/);
    expect(text).toContain('Also written, and the same afterwards: exemption old at Shop.');
    expect(text).not.toMatch(/edict-[0-9a-f]{18}/);
    const counted = [...text.matchAll(/\((\d+) steps\)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
    expect(counted).toBe(result.plan.steps.length);
  });

  it('leave the rule of a new definition to --verbose', async () => {
    const result = await planOf({}, guard());
    expect(shown(result)).not.toContain('policyRule');
    expect(shown(result, 'text', { color: false, verbose: true })).toContain('policyRule');
  });

  it('list what is deferred, and do not call that no changes', async () => {
    const text = shown(await planOf(guard(), exempted(waiver('old', 'Shop')), { only: ['definition'] }));
    expect(section(text, 'Deferred to a later run')).toContain('+ create exemption old at Shop');
    expect(text).toContain('Nothing to do in this run. 1 change deferred');
  });

  it('are none when only a stamp is refreshed', async () => {
    const result = await planOf(guard(), assigned({ description: 'Edited' }), {
      between: (workspace) => edit(workspace, { description: 'Edited' }),
    });
    expect(result.plan.steps).toHaveLength(1);
    expect(shown(result)).toBe(`Plan for tests/prod at contoso, in tenant ${TENANT.tenantId}\n\nNo changes.\n`);
  });
});

async function edit(workspace, properties) {
  const live = await workspace.send('GET', GUARD);
  await workspace.send('PUT', GUARD, { properties: { ...live.properties, ...properties } });
}

describe('the hazards of a plan', () => {
  it.each(['text', 'markdown', 'html'])(
    'show a portal edit and a stranded exemption in full, as %s',
    async (format) => {
      const drift = shown(
        await planOf(guard(), guard(), {
          between: (workspace) => edit(workspace, { enforcementMode: 'DoNotEnforce' }),
        }),
        format,
      );
      expect(drift).toContain('--allow drift');
      expect(drift).toMatch(/enforcementMode: \S+Default\S+ → \S+DoNotEnforce/);
      const properties = { policyAssignmentId: GUARD, exemptionCategory: 'Waiver', description: 'Ticket 4711' };
      const between = (workspace) => workspace.send('PUT', exemptionId('theirs', appIn(2)), { properties });
      const strand = shown(await planOf(guard(), assigned({ name: 'renamed' }), { between }), format);
      for (const part of ['--allow strand', 'Ticket 4711', '{ hazard: strand, exemption: theirs }'])
        expect(strand).toContain(part);
    },
  );

  it.each(['logs', 'no', '2024', 'a, {b}'])(
    'give lines that edict.yaml accepts for an assignment named %s',
    async (name) => {
      const project = {
        definitions: [deploying('diag', {}, [ROLES.accessAdministrator])],
        assignments: [{ name, policy: 'diag' }],
      };
      const workspace = await createWorkspace({ files: { 'edict.yaml': settings(''), ...filesOf(project) } });
      workspace.write({ 'edict.yaml': settings(section(shown(await workspace.plan()), 'allow:')) });
      const text = shown(await workspace.plan());
      expect(text).toContain('accepted in edict.yaml');
      expect(text).not.toContain('--allow');
    },
  );
});

const settings = (more) => `owner: tests\nenvironments: ${JSON.stringify(SETTINGS.environments)}\n${more}\n`;

describe('a plan as Markdown', () => {
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  async function swollen({ changes = 1, hazards = 0, value = 'x' }) {
    const result = await planOf({}, { definitions: [denying('a', { effect: EFFECT })] });
    const [change] = result.plan.changes;
    const diffs = [{ path: ['description'], before: 'old', after: value }];
    const plan = {
      ...result.plan,
      changes: many(changes, (index) => ({
        ...change,
        action: index === changes - 1 ? 'replace' : 'update',
        id: `${change.id}${index}`,
        diffs,
      })),
      hazards: many(hazards, (index) => ({
        kind: index % 2 ? 'gap' : 'adopt',
        message: `Hazard ${index} of many.`,
        objectId: `${change.id}${index}`,
        accepted: false,
      })),
    };
    return shown({ ...result, plan }, 'markdown');
  }

  it('is whole when it fits', async () => {
    expect(await swollen({ changes: 300 })).not.toMatch(/Shortened|not shown/);
  });

  it.each([
    ['many changes', { changes: 1500 }, /and 1,\d{3} more, not shown/],
    ['one huge value', { value: '界'.repeat(100_000) }, /界…/],
  ])('fits a comment with %s, says so, and keeps every hazard', async (_, size, mark) => {
    const markdown = await swollen({ ...size, hazards: 100 });
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
    expect(markdown).toContain('Shortened to fit');
    expect(markdown).toMatch(mark);
    expect(markdown).toContain('replace definition');
    expect(markdown.match(/Hazard \d+ of many/g)).toHaveLength(100);
  });

  it('counts the hazards that cannot fit, and names every flag', async () => {
    const markdown = await swollen({ hazards: 2000 });
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
    expect(markdown.match(/Hazard \d+ of many/g)).toHaveLength(200);
    expect(markdown).toContain('Not shown, for lack of room: 900 adopt hazards and 900 gap hazards.');
    expect(markdown).toContain('--allow adopt,gap');
  });

  it('holds the errors when there is no plan', async () => {
    const markdown = shown(await planOf({}, { assignments: [{ name: 'x', policy: 'missing' }] }), 'markdown');
    expect(markdown).toMatch(/No plan could be made.*"missing".*assignments\/all\.json:\d+/s);
  });
});

describeWithCorpus('the plan of the whole landing zone library', () => {
  it('names roles and policies, and fits a comment with every consequence, role and hazard', async () => {
    const result = await (await createWorkspace({ ...alzProject(), builtIns: BUILT_INS })).plan();
    const [text, markdown] = [shown(result), shown(result, 'markdown')];
    expect(text).toMatch(/\(149 definitions, 42 sets, 123 assignments and \d+ role grants\)/);
    expect(text).not.toMatch(/needed by [0-9a-f-]{36}/);
    expect(text.split('\n').length).toBeLessThan(700);
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
    for (const each of [/ starts to apply/g, /\+`? grants /g, /privileged-role: /g]) {
      expect(markdown.match(each)).toHaveLength(text.match(each).length);
    }
    const denies = result.plan.consequences
      .filter(({ enforcing }) => enforcing.after)
      .flatMap(({ effects }) => effects.flatMap(({ after, policies }) => (after === 'deny' ? policies : [])));
    const gravest = text.slice(0, text.search(/DeployIfNotExists|Modify: |Audit: /));
    expect(denies.length).toBeGreaterThan(100);
    expect(denies.filter((name) => !gravest.includes(name))).toEqual([]);
    const warnings = renderDiagnostics(result.diagnostics, { ...NO_COLOR, condensed: true }).match(/^warning: .*/gm);
    expect(warnings).toEqual([
      expect.stringMatching(/The library in .* has \d\d pieces of advice.*deprecated-policy/),
      expect.stringContaining('[target-missing]'),
    ]);
  });
});

describe('the summary of an apply', () => {
  const summary = (result) => renderApply(result, 'text', NO_COLOR);

  it('counts what was done', async () => {
    const workspace = await createWorkspace({ files: filesOf(guard()) });
    expect(summary(await workspace.apply({ confirm: () => false }))).toBe('Declined: nothing was written.\n');
    expect(summary(await workspace.apply())).toBe('Applied: 5 created.\n');
    expect(summary(await workspace.apply())).toBe('Nothing to apply.\n');
  });

  it('does not count as done what was only begun', async () => {
    const exemptions = [{ name: 'waived', scope: appIn(1), assignment: 'a' }];
    const project = { definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }], exemptions };
    const workspace = await createWorkspace({ files: filesOf(project) });
    expect(summary(await workspace.apply({ only: ['definition', 'assignment'] }))).toBe(
      'Applied: 1 created, 1 begun. 2 changes deferred to a later run.\n',
    );
  });

  it('names what failed, and counts what that held back', async () => {
    const workspace = await createWorkspace({ files: filesOf(guard()) });
    workspace.intercept = ({ method, id }) =>
      method === 'PUT' && id.endsWith('/b') ? { status: 403, code: 'AuthorizationFailed', message: 'No.' } : undefined;
    const result = await workspace.apply();
    expect(summary(result)).toContain('✗ create definition b at contoso  AuthorizationFailed');
    expect(summary(result)).toContain('Failed: 2 of 5 steps done, 1 failed, 2 held back by a failure.');
    expect(JSON.parse(renderApply(result, 'json', NO_COLOR))).toMatchObject({
      formatVersion: 1,
      command: 'apply',
      status: 'failed',
      summary: { create: 5 },
    });
  });
});
