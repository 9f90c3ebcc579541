import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { report } from '../../src/index.js';
import { renderDiagnostics } from '../../src/report/diagnostics.js';
import { assignmentId, definitionId, denying, deploying, EFFECT, exemptionId, filesOf } from '../support/policies.js';
import { createWorkspace, group, subscription } from '../support/workspace.js';
import { guard, NO_COLOR, planOf, reportAs, shown, waiver } from './scenes.js';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const AUDIT = { ...EFFECT, defaultValue: 'Audit' };
const section = (text, title) => text.split('\n\n').find((part) => part.startsWith(`${title}\n`)) ?? '';
const firstScreen = (text) => text.split('\n').slice(0, 40).join('\n');
const widened = (definition) => {
  const { policyRule } = definition.properties;
  const rule = { ...policyRule, if: { anyOf: [policyRule.if, { field: 'name', equals: 'more' }] } };
  return { ...definition, properties: { ...definition.properties, policyRule: rule } };
};

/** The project with 30 audits, 30 Denies that are not enforced and 10 deployments, all new and all first by name. */
function amidNoise({ definitions = [], assignments = [], ...rest }) {
  return {
    ...rest,
    definitions: [...definitions, denying('0-audits', { effect: AUDIT }), denying('0-idle'), deploying('0-deploys')],
    assignments: [
      ...times(30, (at) => ({ name: `0-audit-${at}`, policy: '0-audits' })),
      ...times(30, (at) => ({ name: `0-idle-${at}`, policy: '0-idle', enforcementMode: 'DoNotEnforce' })),
      ...times(10, (at) => ({ name: `0-deploy-${at}`, policy: '0-deploys' })),
      ...assignments,
    ],
  };
}
/** All that stands before the first thing that does not deny. */
const gravest = (text) => text.slice(0, text.indexOf('0-deploy-'));

const inRegions = (effect, ...regions) => [
  { kind: 'policyEffect', value: effect, selectors: [{ kind: 'resourceLocation', in: regions }] },
];
const only = (...regions) => [{ name: 'r', selectors: [{ kind: 'resourceLocation', in: regions }] }];
const assigned = (assignment, more) => guard({ assignment, ...more });
const withDefinition = (edit) => ({
  ...guard(),
  definitions: guard().definitions.map((each) => (each.name === 'b' ? edit(each) : each)),
});
const withReferences = (members) => ({
  ...guard({ exemptions: [waiver('old', 'Shop', { members: ['one'] })] }),
  sets: [
    {
      ...guard().sets[0],
      shared: ['effect', 'tag'],
      members: Object.entries(members).map(([referenceId, policy]) => ({ referenceId, policy })),
    },
  ],
});
const ringed = { parameters: { effect: 'Audit' }, overrides: inRegions('Deny', 'westus') };

describe.each(['text', 'markdown'])('a large plan as %s begins with', (format) => {
  it.each([
    [
      'a rule that changes',
      guard(),
      withDefinition(widened),
      /b: stricter at landing-zones \(2 subscriptions\).*Deny in guard/,
    ],
    [
      'a mode that changes',
      withDefinition((each) => ({ ...each, properties: { ...each.properties, mode: 'Indexed' } })),
      guard(),
      /b: the mode goes from Indexed to All at landing-zones/,
    ],
    ['a value that changes', guard(), assigned({ parameters: { tag: 'y' } }), /a: .* Deny in guard.*tag: "x" → "y"/s],
    [
      'an assignment that starts to enforce',
      assigned({ enforcementMode: 'DoNotEnforce' }),
      guard(),
      /guard starts to enforce at landing-zones \(2 subscriptions\)\n.*Deny: a and b/,
    ],
    [
      'one that stops',
      guard(),
      assigned({ enforcementMode: 'DoNotEnforce' }),
      /guard stops enforcing at landing-zones \(2 subscriptions\)\n.*Deny: a and b/,
    ],
    [
      'an exclusion that ends',
      assigned({ notScopes: ['corp'] }),
      guard(),
      /no longer leaves out corp \(1 subscription\)\n.*Deny: a and b/,
    ],
    [
      'an exclusion that a successor lacks',
      assigned({ notScopes: ['corp'] }),
      assigned({ name: 'next' }),
      /no longer leaves out corp.*\n.*Deny: a and b/,
    ],
    [
      'an exemption that ends',
      guard({ exemptions: [waiver('old', 'Shop', { members: ['b'] })] }),
      guard(),
      /exemption ends: old at Shop.*\n.*Deny: b/,
    ],
    [
      'an exemption that a successor lacks',
      guard({ exemptions: [waiver('old', 'Shop', { members: ['b'] })] }),
      assigned({ name: 'next' }),
      /exemption ends: old at Shop.*\n.*Deny: b/,
    ],
    [
      'a member whose reference ID leaves an exemption',
      withReferences({ one: 'a', two: 'b' }),
      withReferences({ one: 'b', two: 'a' }),
      /guard starts to enforce 1 policy at Shop.*\n.*Deny: a\n/,
    ],
    [
      'a member that joins where a subscription is wholly exempt',
      guard({ exemptions: [waiver('all', 'Shop')] }),
      guard({ exemptions: [waiver('all', 'Shop')], members: ['a', 'b', 'c'] }),
      /1 policy joins as Deny at landing-zones \(1 subscription\)/,
    ],
    [
      'an exemption that begins',
      guard(),
      guard({ exemptions: [waiver('all', 'landing-zones')] }),
      /-`? landing-zones \(2 subscriptions\) becomes exempt from guard, with no end date/,
    ],
    [
      'a selector that widens',
      assigned({ resourceSelectors: only('westus') }),
      guard(),
      /all resources\n.*\n.*Deny: a and b/,
    ],
    [
      'a selector that selects nothing',
      guard(),
      assigned({ resourceSelectors: only() }),
      /no resources, as a selector with an empty list selects nothing/,
    ],
    [
      'a ring that grows',
      assigned(ringed),
      assigned({ ...ringed, overrides: inRegions('Deny', 'westus', 'eastus') }),
      /Deny in eastus and westus\n.*\n.*Deny: a and b/,
    ],
    [
      'a member that joins under a ring',
      assigned(ringed),
      assigned(ringed, { members: ['a', 'b', 'c'] }),
      /1 policy joins as Deny in some regions.*\n.* c\n/,
    ],
    [
      'an enrollment',
      assigned({ enforcementMode: 'Enroll' }),
      { ...assigned({ enforcementMode: 'Enroll' }), enrollments: [{ name: 'in', scope: 'Shop', assignment: 'guard' }] },
      /Shop enrolls in guard.*\n.*Deny: a and b/,
    ],
  ])('%s', async (_, before, after, pattern) => {
    const text = shown(await planOf(before, amidNoise(after)), format);
    expect(firstScreen(gravest(text))).toMatch(pattern);
  });

  it('the four Denies of a set of hundreds, and counts what only audits or is not enforced', async () => {
    const definitions = times(200, (at) => denying(`p${at}`, { effect: at % 50 === 49 ? EFFECT : AUDIT }));
    const sets = [{ name: 'big', members: definitions.map(({ name }) => ({ policy: name })) }];
    const text = shown(
      await planOf({}, amidNoise({ definitions, sets, assignments: [{ name: 'big', set: 'big' }] })),
      format,
    );
    expect(gravest(text)).toMatch(
      /big starts to apply at contoso \(3 subscriptions\)\n.*Deny: p\d+, p\d+, p\d+ and p\d+\n/,
    );
    expect(text).toContain('Only auditing: 226 policies start, under 31 assignments');
    expect(text).toContain('Not enforced, or disabled: 30 policies start, under 30 assignments');
    expect(text.slice(0, text.indexOf('Roles'))).not.toMatch(/0-audit-|0-idle-/);
  });
});

describe('a plan', () => {
  it("tells what our default does under another team's assignment", async () => {
    const between = (workspace) =>
      workspace.send('PUT', assignmentId('theirs', subscription(2)), {
        properties: { policyDefinitionId: definitionId('d') },
      });
    const [before, after] = [AUDIT, EFFECT].map((effect) => ({ definitions: [denying('d', { effect })] }));
    expect(shown(await planOf(before, after, { between }))).toContain(
      'Audit → Deny for 1 policy at Payments  in theirs, which is not ours',
    );
  });

  it('has no consequence when a set loses one of two copies of a member', async () => {
    const holding = (...ids) => ({
      definitions: [denying('d')],
      sets: [{ name: 's', members: ids.map((referenceId) => ({ policy: 'd', referenceId })) }],
      assignments: [{ name: 's', set: 's' }],
    });
    expect((await planOf(holding('one', 'two'), holding('two'))).plan).toMatchObject({ consequences: [], hazards: [] });
  });

  it("lists someone's exemption that ends soon, even when it is empty", async () => {
    const between = async (workspace) => {
      for (const days of [14, 45]) {
        const expiresOn = new Date(workspace.clock.now() + days * 86_400_000).toISOString();
        const properties = {
          policyAssignmentId: assignmentId('guard', group('landing-zones')),
          exemptionCategory: 'Waiver',
          expiresOn,
        };
        await workspace.send('PUT', exemptionId(`in-${days}`, subscription(2)), { properties });
      }
    };
    const text = shown(await planOf(guard(), guard(), { between }));
    expect(text).toMatch(/expire within 30 days\n.*guard: exempt at Payments until .* in-14.*\n\n/);
  });

  it('moves its examples down where they would push a Deny off the first screen', async () => {
    const project = (edit) => ({
      definitions: times(30, (at) => edit(denying(`d${at}`))),
      assignments: times(30, (at) => ({ name: `a${at}`, policy: `d${at}` })),
    });
    const text = shown(
      await planOf(
        project((each) => each),
        project(widened),
      ),
    );
    expect(new Set(firstScreen(text).match(/d\d+: stricter/g)).size).toBe(30);
    expect(section(text, 'Examples').match(/passed and is now denied/g)).toHaveLength(30);
  });

  it('keeps every Deny in a comment that has room for nothing else', async () => {
    const result = await planOf(
      {},
      amidNoise({ definitions: [denying('d')], assignments: [{ name: 'x', policy: 'd' }] }),
    );
    const [denial, ...others] = result.plan.consequences;
    const copies = (consequence, count) =>
      times(count, (at) => ({ ...consequence, assignmentId: `${consequence.assignmentId}-${at}` }));
    const plan = { ...result.plan, consequences: [...copies(others[0], 1500), ...copies(denial, 500)] };
    const markdown = shown({ ...result, plan }, 'markdown');
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
    expect(markdown.match(/ x-\d+ starts to apply/g)).toHaveLength(500);
    expect(markdown).toContain('Modifying or deploying: 1,500 policies start');
  });

  it('tells the warnings of one code together, and never an error', () => {
    const said = (severity) =>
      times(14, (at) => ({ severity, code: 'target-missing', message: `Number ${at}.`, remedy: 'Mend it.' }));
    const text = (severity) => renderDiagnostics(said(severity), { ...NO_COLOR, condensed: true });
    expect(text('warning').match(/^warning|Mend it/gm)).toHaveLength(2);
    expect(text('warning')).toMatch(/also: Number 10\.\n.*3 more like it/);
    expect(text('error').match(/^error/gm)).toHaveLength(14);
  });
});

it('whatever the report shows to be denied anew, the plan has named before anything that does not deny', async () => {
  const NAMES = ['policy-a', 'policy-b', 'policy-c'];
  const effect = fc.constantFrom('Audit', 'Deny', 'Disabled');
  const assignment = fc.record({
    scopes: fc.constantFrom(['contoso'], ['landing-zones']),
    enforcementMode: fc.constantFrom('Default', 'Default', 'DoNotEnforce'),
    notScopes: fc.subarray(['corp', 'Shop']),
    effects: fc.dictionary(fc.constant(NAMES[0]), effect),
  });
  const project = fc.record({
    defaults: fc.tuple(effect, effect, effect),
    members: fc.subarray(NAMES.slice(1)),
    name: fc.constantFrom('one', 'two'),
    assignment,
    waived: fc.subarray(['Payments', 'online']),
  });
  const filesFor = ({ defaults, members, name, assignment, waived }) => ({
    definitions: NAMES.map((each, at) => denying(each, { effect: { ...EFFECT, defaultValue: defaults[at] } })),
    sets: [{ name: 's', members: [NAMES[0], ...members].map((policy) => ({ policy })) }],
    assignments: [
      { name, set: 's', ...assignment, notScopes: assignment.notScopes.length ? assignment.notScopes : undefined },
    ],
    exemptions: waived
      .filter((scope) => !(scope === 'Payments' && assignment.notScopes.includes('corp')))
      .map((scope) => ({ name: scope, scope, assignment: name })),
  });
  const deniedIn = async (workspace) =>
    parse(reportAs(await report(workspace.options), 'csv'), { bom: true, columns: true })
      .filter((row) => row.effect === 'Deny' && row.enforcing === 'true' && row.state === 'applies')
      .map((row) => `${row.scopeName} ${row.policy}`);
  let starts = 0;
  const holds = async (before, after) => {
    const workspace = await createWorkspace({ files: filesOf(filesFor(before)) });
    await workspace.deploy();
    const earlier = await deniedIn(workspace);
    const { definitions, assignments, ...rest } = amidNoise(filesFor(after));
    workspace.write(filesOf({ ...rest, definitions, assignments: assignments.slice(-2) }));
    const text = section(gravest(shown(await workspace.deploy())), 'Consequences');
    const begun = (await deniedIn(workspace)).filter((each) => !earlier.includes(each));
    starts += begun.length;
    expect(begun.filter((each) => !text.includes(each.split(' ')[1]))).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(project, project, holds), { seed: 18, numRuns: 60 });
  expect(starts).toBeGreaterThan(60);
});
