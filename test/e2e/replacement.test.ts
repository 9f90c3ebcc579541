import { describe, expect, it } from 'vitest';
import {
  appIn,
  countsIn,
  denying,
  deploying,
  EFFECT,
  errorsOf,
  filesOf,
  hazardsOf,
  summary,
} from '../support/policies.js';
import { guardedWorkspace } from './guarded.js';

const lag = 20_000;
const TEXT = { type: 'String', defaultValue: 'x' };
const waiver = (more) => ({ name: 'e', scope: appIn(2), assignment: 'a', category: 'Waiver', ...more });

describe('a change that Azure refuses as an update', () => {
  const inSet = (parameters, values) => ({
    definitions: [deploying('d', parameters)],
    sets: [{ name: 's', members: [{ policy: 'd', parameters: values }] }],
    assignments: [{ name: 'a', set: 's' }],
    exemptions: [waiver({ members: ['d'] })],
  });

  it.each([
    ['dropped', inSet({})],
    ['renamed', inSet({ other: TEXT })],
    ['retyped', inSet({ tag: { type: 'Array', defaultValue: [] } })],
    ['added without a default', inSet({ tag: TEXT, more: { type: 'String' } }, { more: 'y' })],
  ])(
    "a definition's parameter %s leaves the set's assignments, identities and exemptions alone",
    async (_how, next) => {
      const workspace = await guardedWorkspace(inSet({ tag: TEXT }), { lag });
      const { plan } = await workspace.change(next);
      expect(plan.changes[0]).toMatchObject({ action: 'replace', name: 'd', reasons: [expect.any(String)] });
      expect(workspace.writes.filter(({ id }) => !/policy(Set)?Definitions/.test(id))).toEqual([]);
    },
  );

  it('widening allowedValues is a plain update', async () => {
    const allowing = (...allowedValues) => inSet({ tag: { ...TEXT, allowedValues } });
    const workspace = await guardedWorkspace(allowing('x'), { lag });
    await workspace.change(allowing('x', 'y'));
    expect(workspace.writes.length).toBe(1);
  });

  const assigning = (more, exemption) => ({
    definitions: [deploying('d'), deploying('other')],
    assignments: [
      { name: 'a', policy: 'd', ...more },
      { name: 'b', policy: 'd', scopes: ['corp'] },
    ],
    exemptions: [waiver(exemption)],
  });

  it.each([
    ['policy', { policy: 'other' }],
    ['location', { location: 'northeurope' }],
  ])("an assignment's %s changes under the same name, and the plan says what that costs", async (_what, more) => {
    const workspace = await guardedWorkspace(assigning(), { lag });
    const { plan } = await workspace.change(assigning(more));
    const costs = [expect.stringContaining('new principal'), expect.stringContaining('compliance history')];
    expect(plan.changes[0]).toMatchObject({ action: 'replace', name: 'a', costs });
    expect(countsIn(workspace)).toMatchObject({ assignments: 2, exemptions: 1, grants: 2 });
  });

  it("an exemption's assignment changes under the same name", async () => {
    const workspace = await guardedWorkspace(assigning(), { lag });
    expect(summary((await workspace.change(assigning({}, { assignment: 'b' }))).plan)).toEqual(['replace exemption e']);
    expect(workspace.writes.filter(({ id }) => !id.includes('/policyExemptions/'))).toEqual([]);
  });
});

describe('make before break', () => {
  const definitions = ['x', 'y', 'z'].map((name) => denying(name));
  const direct = (more, exemptions = []) => ({
    definitions,
    assignments: [{ name: 'a', policy: 'x', ...more }],
    exemptions,
  });
  const inSets = (first, second, exemptions = []) => ({
    definitions,
    sets: [first, second].map((names, index) => ({
      name: `s${index}`,
      members: [...names].map((policy) => ({ policy })),
    })),
    assignments: [
      { name: 'a', set: 's0' },
      { name: 'b', set: 's1' },
    ],
    exemptions,
  });
  const byDefault = (defaultValue, parameters) => ({
    definitions: [denying('x', { effect: { ...EFFECT, defaultValue } })],
    assignments: [{ name: 'a', policy: 'x', parameters }],
  });
  const ofX = [waiver({ assignment: undefined, policy: 'x' })];
  const inRing = (referenceId) => {
    const selectors = [
      { kind: 'policyDefinitionReferenceId', in: [referenceId] },
      { kind: 'resourceLocation', in: ['westeurope'] },
    ];
    return {
      definitions: [denying('x', { effect: { ...EFFECT, defaultValue: 'Audit' } })],
      sets: [{ name: 's', members: [{ policy: 'x', referenceId }] }],
      assignments: [{ name: 'a', set: 's', overrides: [{ kind: 'policyEffect', value: 'Deny', selectors }] }],
    };
  };
  const CHANGES = [
    ["a new reference ID under one region's override", inRing('old'), inRing('new')],
    ['a renamed assignment', direct({}, [waiver()]), direct({ name: 'b' }, [waiver({ assignment: 'b' })])],
    ['an assignment moved up', direct({ scopes: ['corp'] }, [waiver()]), direct({}, [waiver()])],
    ['a member moved between sets', inSets('xy', 'z'), inSets('y', 'zx')],
    ['an exempted member moved between sets', inSets('xy', 'z', ofX), inSets('y', 'zx', ofX)],
    ['members swapped between sets', inSets('xy', 'z'), inSets('zy', 'x')],
    ['a policy folded into a set', direct({}, ofX), inSets('y', 'zx', ofX)],
    ['notScopes traded for an exemption', direct({ notScopes: [appIn(2)] }), direct({}, [waiver()])],
    ['an exemption traded for notScopes', direct({}, [waiver()]), direct({ notScopes: [appIn(2)] })],
    ['a renamed exemption', direct({}, [waiver()]), direct({}, [waiver({ name: 'f' })])],
    [
      'an effect moved from the default into the assignment',
      byDefault('Deny'),
      byDefault('Disabled', { effect: 'Deny' }),
    ],
    [
      'an effect moved from the assignment into the default',
      byDefault('Disabled', { effect: 'Deny' }),
      byDefault('Deny'),
    ],
  ];

  it.each(CHANGES)('%s opens no gap, and raises no hazard', async (_change, before, after) => {
    const workspace = await guardedWorkspace(before, { lag });
    expect(hazardsOf(await workspace.change(after))).toEqual([]);
  });

  it('an assignment moved down opens no gap, and weakens only the group that it leaves', async () => {
    const workspace = await guardedWorkspace(direct({}, [waiver()]), { lag });
    expect(hazardsOf(await workspace.change(direct({ scopes: ['corp', 'online'] }, [waiver()])))).toEqual(['weaken']);
  });

  it('settle holds the overlap', async () => {
    const workspace = await guardedWorkspace(direct(), { lag: 0 });
    const times = [];
    const { onWrite } = workspace;
    workspace.onWrite = (event) => {
      onWrite(event);
      times.push([event.method, workspace.clock.now()]);
    };
    await workspace.change(direct({ name: 'b' }), { settle: 1_800_000 });
    expect(times).toEqual([
      ['PUT', times[0][1]],
      ['DELETE', times[0][1] + 1_800_000],
    ]);
  });

  it('where a full scope leaves no room for a twin, the plan names the gap first', async () => {
    const crowded = (location) => ({
      definitions: [deploying('x'), denying('y')],
      assignments: [
        { name: 'a', policy: 'x', location },
        ...Array.from({ length: 199 }, (_, index) => ({ name: `filler-${index}`, policy: 'y' })),
      ],
    });
    const workspace = await guardedWorkspace(crowded('westeurope'));
    workspace.write(filesOf(crowded('northeurope')));
    const refused = await workspace.apply();
    expect(refused.plan.hazards).toMatchObject([{ kind: 'gap', message: expect.stringMatching(/\bx\b.*contoso/) }]);
    expect([errorsOf(refused)[0].remedy, workspace.writes]).toEqual([expect.stringContaining('--allow gap'), []]);
    await workspace.change(crowded('northeurope'), { allow: ['gap'] });
  });
});
