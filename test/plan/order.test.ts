// The steps of a change, and what each waits for.
import { describe, expect, it } from 'vitest';
import { TenantState } from '../../src/effective/state.js';
import {
  asLive,
  assignment,
  byKey,
  CORP,
  definition,
  exemption,
  hazardsOf,
  OTHER,
  planAgainst,
  planChange,
  ROOT,
  SUB,
  selecting,
  set,
  theirs,
  told,
  waitsFor,
  withoutTag,
} from './tenant.js';

const [X, Y, Z] = ['x', 'y', 'z'].map((name) => definition(name));
const A = assignment('a', 'x');
const RENAMED = assignment('b', 'x', { entry: { previously: [A.id] } });
const [A0, A1] = [assignment('a0', 's0'), assignment('a1', 's1')];

describe('the steps of a change', () => {
  it.each([
    ['nothing changes', [X, A], [X, A], []],
    [
      'a first deployment follows the references',
      [],
      [A0, set('s0', ['x']), X],
      ['create x', 'create s0 [x]', 'create a0'],
    ],
    [
      'an assignment enforces only once its exemptions exist',
      [X],
      [X, A, exemption('e', 'a')],
      ['stage a', 'create e', 'switch-on a'],
    ],
    [
      'all goes in the reverse order, and an exemption after its assignment',
      [X, set('s0', ['x']), A0, exemption('e', 'a0')],
      [],
      ['delete a0', 'delete e', 'delete s0', 'delete x'],
    ],
    ['a renamed assignment comes before the old one goes', [X, A], [X, assignment('b', 'x')], ['create b', 'delete a']],
    [
      'a member leaves its set before it is deleted',
      [X, Y, set('s0', ['x', 'y'])],
      [Y, set('s0', ['y'])],
      ['update s0 [y]', 'delete x'],
    ],
    [
      'a replaced member is bridged by a twin, and the assignment is left alone',
      [X, set('s0', ['x']), A0],
      [withoutTag('x'), set('s0', ['x']), A0],
      ['create twin of x', 'interim s0 [twin of x]', 'delete x', 'create x', 'update s0 [x]', 'delete twin of x'],
    ],
    [
      'a replacement spreads to an assignment that cannot point elsewhere',
      [X, A],
      [withoutTag('x'), A],
      [
        'create twin of x',
        'create twin of a',
        'delete a',
        'delete x',
        'create x',
        'create a',
        'delete twin of a',
        'delete twin of x',
      ],
    ],
    [
      'two sets that swap members are written three times',
      [X, Y, set('s0', ['x']), set('s1', ['y']), A0, A1],
      [X, Y, set('s0', ['y']), set('s1', ['x']), A0, A1],
      ['interim s0 [y, x]', 'update s1 [x]', 'update s0 [y]'],
    ],
    [
      "someone else's exemption moves on `previously`",
      [X, A, theirs(exemption('e', 'a'))],
      [X, RENAMED],
      ['stage b', 'create twin of e', 'switch-on b', 'delete a', 'delete e', 'create e', 'delete twin of e'],
    ],
  ])('%s', (_, before, after, steps) => {
    const plan = planChange(before, after);
    expect(told(plan)).toEqual(steps);
    expect(hazardsOf(plan).filter((hazard) => !hazard.startsWith('weaken'))).toEqual([]);
  });

  it('are not ordered where nothing ties them', () => {
    const plan = planChange([], [X, Y, A, assignment('b', 'y')]);
    expect([waitsFor(plan, 'create a', 'create x'), waitsFor(plan, 'create a', 'create y')]).toEqual([true, false]);
  });

  it('give a new identity its roles before the old assignment goes', () => {
    const next = assignment('b', 'x', { identity: { type: 'SystemAssigned' } });
    const grants = [
      { assignmentId: next.id, scope: ROOT, role: 'acdd72a7-3385-48ef-bd42-f606fba81ae7', neededBy: ['x'] },
    ];
    expect(waitsFor(planChange([X, A], [X, next], { grants }), 'delete a', 'grant b')).toBe(true);
  });

  it('are deferred with all that waits for what is skipped', () => {
    const plan = planChange([X, A], [X, Y, assignment('b', 'x')], { skip: ['b'] });
    expect([told(plan), plan.deferred.map(({ name }) => name)]).toEqual([['create y'], ['a', 'b']]);
  });
});

describe('a member that moves between sets assigned to one type', () => {
  const STORAGE = { resourceSelectors: selecting({ resourceType: ['Microsoft.Storage/storageAccounts'] }) };
  const assigned = [X, Y, Z, assignment('a0', 's0', STORAGE), assignment('a1', 's1', STORAGE)];
  const narrow = (policy, kind, count) =>
    Array.from({ length: count }, (_, at) =>
      assignment(`${kind}${at}`, policy, {
        scope: OTHER,
        resourceSelectors: selecting({ [kind]: [kind === 'resourceType' ? `A.B/t${at}` : `region${at}`] }),
      }),
    );

  it.each([
    ['with 8 by 8 slices', 'z', 7],
    ['with 9 by 8 slices', 'z', 8],
    ['with 41 by 8 slices of that very rule', 'x', 40],
  ])('joins before it leaves, %s', (_, policy, regions) => {
    const others = [...assigned, ...narrow(policy, 'resourceType', 6), ...narrow(policy, 'resourceLocation', regions)];
    const plan = planChange(
      [...others, set('s0', ['x', 'y']), set('s1', ['z'])],
      [...others, set('s0', ['y']), set('s1', ['z', 'x'])],
    );
    expect([waitsFor(plan, 'update s0 [y]', 'update s1 [z, x]'), hazardsOf(plan)]).toEqual([true, []]);
  });
});

describe('a write to a set that would hand a rule from one of its assignments to another', () => {
  const sets = [
    set('s0', [
      ['m', 'x'],
      ['n', 'y'],
    ]),
    set('s0', [
      ['n', 'x'],
      ['m', 'y'],
    ]),
  ];
  const [first, second] = ['a0', 'a1'].map((name) => assignment(name, 's0'));
  const waivers = [exemption('e0', 'a0', { members: ['m'] }), exemption('e1', 'a1', { members: ['n'] })];
  const planWith = (ours, others = []) =>
    planChange([X, Y, sets[0], ...ours, ...others.map(theirs)], [X, Y, sets[1], ...ours]);

  it('waits until a twin has settled', () => {
    const plan = planWith([first, second], waivers);
    const update = plan.steps[told(plan).indexOf('update s0 [x, y]')];
    const settling = update.after.filter(({ settles }) => settles).map(({ step }) => told(plan)[step]);
    expect(settling).toEqual(expect.arrayContaining(['switch-on twin of a0', 'switch-on twin of a1']));
    expect(hazardsOf(plan)).not.toContain('gap s0');
  });

  it("raises gap if the assignments are someone else's", () => {
    expect(hazardsOf(planWith([], [first, second, ...waivers]))).toContain('gap s0');
  });

  it('is one step if a third assignment enforces the rule throughout', () => {
    expect(told(planWith([first, second, assignment('a2', 's0'), ...waivers]))).toEqual(['update s0 [x, y]']);
  });
});

describe('a rule that is enforced neither before nor after', () => {
  const waiving = (...members) => exemption('e', 'a0', { members });
  const POLICIES = [X, Y, A0];

  it('leaves its set before its exemption lets go of it', () => {
    const plan = planChange(
      [...POLICIES, set('s0', ['x', 'y']), waiving('x')],
      [...POLICIES, set('s0', ['y']), waiving('y')],
    );
    expect(waitsFor(plan, 'update e', 'update s0 [y]')).toBe(true);
  });

  it('joins a set only once an assignment that goes is gone', () => {
    expect(
      waitsFor(
        planChange([...POLICIES, set('s0', ['y'])], [X, Y, set('s0', ['y', 'x'])]),
        'update s0 [y, x]',
        'delete a0',
      ),
    ).toBe(true);
  });

  const joining = [
    [...POLICIES, set('s0', ['y'])],
    [...POLICIES, set('s0', ['y', 'x']), waiving('x')],
  ];
  it('is looked for in the assignments of others, if it joins with its exemption', () => {
    const { live } = planChange(...joining);
    expect([...live.outcomes.keys()]).toContain(`referrers  ${X.id.toLowerCase()}`);
  });

  it('is looked for there even if it is a built-in', () => {
    const builtIn = definition('x', { scope: '', policyType: 'BuiltIn' });
    const [before, after] = joining.map((objects) =>
      JSON.parse(JSON.stringify(objects.filter((each) => each !== X)).replaceAll(X.id, builtIn.id)),
    );
    const { live } = planChange(before, after, { builtIns: [builtIn] });
    expect([...live.outcomes.keys()]).toContain(`referrers  ${builtIn.id.toLowerCase()}`);
  });

  it("is bridged if someone else's assignment makes the scope exempt", () => {
    const plan = planChange([...joining[0], theirs(A), theirs(exemption('t', 'a'))], joining[1]);
    expect([waitsFor(plan, 'update s0 [y, x]', 'switch-off a0'), hazardsOf(plan)]).toEqual([true, []]);
  });
});

describe('a run that is killed after any step', () => {
  const AUDIT = { values: { effect: 'Audit' } };
  it.each([
    [
      'replacing an assigned definition',
      [X, A, exemption('e', 'a'), theirs(exemption('t', 'a', { scope: CORP }))],
      [withoutTag('x'), A, exemption('e', 'a')],
    ],
    ['replacing a member', [X, set('s0', ['x']), A0], [withoutTag('x'), set('s0', ['x']), A0]],
    ["moving someone else's exemption", [X, A, theirs(exemption('t', 'a', { scope: SUB }))], [X, RENAMED]],
    [
      "moving someone else's exemption to an assignment that needs a twin",
      [X, assignment('a', 'x', AUDIT), theirs(exemption('t', 'a'))],
      [withoutTag('x'), assignment('b', 'x', { ...AUDIT, entry: RENAMED.entry })],
    ],
  ])('is finished by the next, %s', (_, before, after) => {
    const whole = planChange(before, after);
    const ids = ({ objects }) =>
      [...objects].map(([key, { properties }]) => `${key} ${properties.policyAssignmentId}`).sort();
    for (let done = 1; done < whole.steps.length; done++) {
      const left = new TenantState(whole.live).after(whole.steps.slice(0, done));
      const { plan } = planAgainst(left.objects, after);
      expect([ids(left.after(plan.steps)), hazardsOf(plan)]).toEqual([ids(whole.state), []]);
    }
  });
});

it("a move of someone's exemption to a member with a new reference ID can be reverted after any step", () => {
  const before = [X, set('s0', [['m', 'x']]), A0];
  const after = [X, set('s0', [['n', 'x']]), assignment('b', 's0', { entry: { previously: [A0.id] } })];
  const whole = planChange([...before, theirs(exemption('t', 'a0', { members: ['m'] }))], after);
  for (let done = 1; done < whole.steps.length; done++) {
    const left = new TenantState(whole.live).after(whole.steps.slice(0, done));
    const { plan, diagnostics } = planAgainst(left.objects, before);
    expect(
      diagnostics.filter(({ severity }) => severity === 'error'),
      told(whole)[done - 1],
    ).toEqual([]);
    const [{ properties }] = left.after(plan.steps).exemptions;
    expect(properties.policyAssignmentId === A0.id || hazardsOf(plan).includes('strand t'), told(whole)[done - 1]).toBe(
      true,
    );
  }
});

describe("a run that is killed with an assignment deleted, and someone else's exemption on it, and is then renamed", () => {
  const whole = () => planChange([X, A, theirs(exemption('t', 'a'))], [withoutTag('x'), A]);
  it.each([
    ['moves the exemption on `previously`', RENAMED, [RENAMED.id], []],
    ['raises strand otherwise', assignment('b', 'x'), [A.id], ['strand t']],
  ])('%s', (_, next, targets, hazards) => {
    const first = whole();
    const left = new TenantState(first.live).after(first.steps.slice(0, told(first).indexOf('delete a') + 1));
    const { plan } = planAgainst(left.objects, [withoutTag('x'), next]);
    const exempted = left.after(plan.steps).exemptions.map(({ properties }) => properties.policyAssignmentId);
    expect([exempted, hazardsOf(plan)]).toEqual([targets, hazards]);
  });
});

describe('no plan is made', () => {
  const principal = { type: 'SystemAssigned', principalId: 'p' };
  it.each([
    [
      'if the exemptions on an assignment that is adopted cannot be read',
      [X, theirs(A)],
      [X, A],
      (read) => read.what === 'attachmentsOn',
      'read-failed',
    ],
    ['if a read that confirms an object fails', [], [X], (read) => read.what === 'object', 'read-failed'],
    [
      'if the roles of an identity that ends cannot be read',
      [X, assignment('a', 'x', { identity: principal })],
      [X],
      (read) => read.what.startsWith('grants'),
      'read-failed',
    ],
    [
      "if someone else's assignment holds a definition that must go",
      [X, theirs(A)],
      [],
      undefined,
      'blocked-by-referrer',
    ],
  ])('%s', (_, before, after, fails, code) => {
    const { plan, diagnostics } = planAgainst(byKey(before.map(asLive)), after, { fails });
    expect([plan, diagnostics.map((each) => each.code)]).toEqual([undefined, [code]]);
  });
});

it('a change says what it succeeds, and how the two differ', () => {
  const plan = planChange([X, Y, set('s0', ['x', 'y']), A0], [X, Y, set('s1', ['x']), A1]);
  expect(plan.changes.find(({ name }) => name === 'a1').succeeds).toEqual([A0.id]);
  expect(plan.consequences.at(-1).takeover).toMatchObject({
    assignmentId: A0.id,
    effects: [{ before: 'deny', policies: ['y'] }],
  });
});

describe('a renamed assignment', () => {
  const at = (name, scope) => assignment(name, 'x', { scope });

  it('waits for its own successor alone, though another is renamed above it', () => {
    const plan = planChange([X, at('top', ROOT), at('low', CORP)], [X, at('top2', ROOT), at('low2', CORP)]);
    expect(waitsFor(plan, 'delete low', 'create low2')).toBe(true);
    expect(waitsFor(plan, 'delete low', 'create top2')).toBe(false);
    expect(hazardsOf(plan)).toEqual([]);
  });

  it('waits too for whatever takes over where its successor is exempt', () => {
    const plan = planChange([X, A], [X, at('b', ROOT), exemption('e', 'b'), at('c', SUB)]);
    expect(waitsFor(plan, 'delete a', 'switch-on b')).toBe(true);
    expect(waitsFor(plan, 'delete a', 'create c')).toBe(true);
    expect(hazardsOf(plan)).toEqual([]);
  });

  it('weakens where its successor is exempt and nothing takes over', () => {
    expect(hazardsOf(planChange([X, A], [X, at('b', ROOT), exemption('e', 'b')]))).toEqual(['weaken a']);
  });
});
