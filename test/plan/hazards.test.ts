import { describe, expect, it } from 'vitest';
import {
  asLive,
  assignment,
  byKey,
  CORP,
  definition,
  exemption,
  hazardsOf,
  LATER,
  OTHER,
  planAgainst,
  planChange,
  RG,
  ROOT,
  SUB,
  selecting,
  set,
  theirs,
  told,
  withoutTag,
} from './tenant.js';

const [X, Y] = [definition('x'), definition('y')];
const a = (more) => assignment('a', 'x', more);
const [A, A0, S] = [a(), assignment('a0', 's0'), set('s0', ['x', 'y'])];
const WEST = { resourceSelectors: selecting({ resourceLocation: ['westeurope'] }) };
const override = (value, selectors, kind = 'policyEffect') => ({ overrides: [{ kind, value, selectors }] });
const IN_WEST = WEST.resourceSelectors[0].selectors;
const byPattern = (hash, matches) => a({ notScopes: matches, entry: { patterns: [{ hash, matches }] } });
const tagged = (name, tag) => assignment(name, 'x', { values: { tag } });

describe('weaken is raised', () => {
  it.each([
    ['by a deletion', [X, A], [X], 'it is deleted'],
    ['by DoNotEnforce', [X, A], [X, a({ enforcementMode: 'DoNotEnforce' })], 'it becomes DoNotEnforce'],
    ['by an effect', [X, A], [X, a({ values: { effect: 'Audit' } })], 'the effect becomes Audit'],
    ["by a definition's default", [X, A], [definition('x', { effect: 'Disabled' }), A], 'the effect becomes Disabled'],
    ['by an override in one region', [X, A], [X, a(override('Audit', IN_WEST))], 'the effect becomes Audit'],
    ['by a Deny that becomes an Append', [X, A], [X, a({ values: { effect: 'Append' } })], 'the effect becomes Append'],
    ['by notScopes', [X, A], [X, a({ notScopes: [RG] })], 'its notScopes grow'],
    [
      'by a pattern that has changed',
      [X, byPattern('old', [RG])],
      [X, byPattern('new', [RG, OTHER])],
      'its notScopes grow',
    ],
    ['by a selector of regions', [X, A], [X, a(WEST)], 'its resource selectors narrow'],
    [
      'by a selector of any other kind',
      [X, A],
      [X, a({ resourceSelectors: selecting({ resourceWithoutLocation: ['subscriptionLevelResources'] }) })],
      'its resource selectors narrow',
    ],
    ['by the mode', [X, A], [definition('x', { mode: 'Indexed' }), A], 'the mode becomes Indexed'],
    ['by a move to a lower scope', [X, A], [X, a({ scope: CORP })], 'it is deleted'],
    [
      'by a new exemption of a subscription for good',
      [X, A],
      [X, A, exemption('e', 'a')],
      'the exemption e covers it, with no end date',
    ],
    [
      'by an exemption that loses its end date',
      [X, A, exemption('e', 'a', { scope: RG, expiresOn: LATER })],
      [X, A, exemption('e', 'a', { scope: RG })],
      'the exemption e covers it, with no end date',
    ],
    [
      'by an exemption that covers more regions',
      [X, A, exemption('e', 'a', { ...WEST, expiresOn: LATER })],
      [X, A, exemption('e', 'a', { expiresOn: LATER })],
      'the exemption e covers it',
    ],
    [
      'by dropping one of two required tags',
      [X, tagged('a', 'cost'), tagged('b', 'owner')],
      [X, tagged('b', 'owner')],
      'it is deleted',
    ],
    [
      'by a move to an assignment that does not enforce',
      [X, A],
      [X, assignment('b', 'x', { enforcementMode: 'DoNotEnforce' })],
      'b takes over, and it becomes DoNotEnforce',
    ],
    [
      'by a rename that excludes more',
      [X, A],
      [X, assignment('b', 'x', { notScopes: [SUB] })],
      'b takes over, and its notScopes grow',
    ],
    [
      'by switching off one tag while another arrives',
      [X, A],
      [X, a({ enforcementMode: 'DoNotEnforce' }), tagged('b', 'cost')],
      'it becomes DoNotEnforce',
    ],
    [
      'by an exemption that ends, traded for notScopes',
      [X, A, exemption('e', 'a', { expiresOn: LATER })],
      [X, a({ notScopes: [SUB] })],
      'its notScopes grow',
    ],
    [
      'by deleting what is exempt only for a time',
      [X, A, exemption('e', 'a', { scope: ROOT, expiresOn: LATER })],
      [X],
      'it is deleted',
    ],
    [
      'by an exemption that moves to a wider scope',
      [X, A, exemption('e', 'a', { scope: RG, expiresOn: LATER })],
      [X, A, exemption('e', 'a', { scope: CORP, expiresOn: LATER })],
      'the exemption e covers it',
    ],
    [
      "under someone else's assignment of our definition",
      [X, theirs(A)],
      [definition('x', { effect: 'Audit' })],
      'the effect becomes Audit',
    ],
  ])('%s', (_, before, after, cause) => {
    const plan = planChange(before, after);
    expect(hazardsOf(plan)).toEqual(['weaken a']);
    expect(plan.hazards[0].details.losses).toMatchObject([{ effect: 'deny', policies: ['x'], cause }]);
  });

  it.each([
    ['by a member that leaves its set', [X, Y, S, A0], [X, Y, set('s0', ['y']), A0]],
    [
      'by an exemption that gains a member',
      [X, Y, S, A0, exemption('e', 'a0', { scope: RG, members: ['y'] })],
      [X, Y, S, A0, exemption('e', 'a0', { scope: RG })],
    ],
    [
      'by one of two uses in a set',
      [
        X,
        set('s0', [
          ['m', 'x'],
          ['n', 'x', { tag: 'cost' }],
        ]),
        A0,
      ],
      [X, set('s0', [['m', 'x']]), A0],
    ],
    ["through someone else's set", [X, Y, theirs(S), theirs(A0)], [definition('x', { effect: 'Audit' }), Y]],
  ])('%s', (_, before, after) => {
    expect(planChange(before, after).hazards).toMatchObject([
      { kind: 'weaken', objectId: A0.id, details: { losses: [{ policies: ['x'] }] } },
    ]);
  });

  it('by an override of the version', () => {
    const version = (number, effect) => definition('built-in', { scope: '', effect, version: number });
    const builtIns = [version('2.0.0', 'Audit'), version('1.0.0', 'Deny')];
    const pinned = (more) => assignment('a', builtIns[0].id, { definitionVersion: '1.*.*', ...more });
    expect(
      hazardsOf(planChange([pinned()], [pinned(override('2.*.*', IN_WEST, 'definitionVersion'))], { builtIns })),
    ).toEqual(['weaken a']);
  });

  it('by the twin of an exemption that moves, which a split run leaves in force', () => {
    const [from, to] = ['b', 'a'].map((name) => exemption('e', name, { scope: RG }));
    const plan = planChange([X, A, assignment('b', 'x'), from], [X, A, to], { only: ['exemption'] });
    expect(told(plan)).toContain('create twin of e');
    expect(hazardsOf(plan)).toEqual(['weaken a']);
  });

  it("by an exemption from someone else's assignment whose policy cannot be read", () => {
    const { hazards } = planChange([theirs(A)], [exemption('e', 'a')]);
    expect(hazards).toMatchObject([{ kind: 'weaken', details: { losses: [{ effect: 'unknown', policies: ['x'] }] } }]);
  });

  const INDEXED = definition('x', { mode: 'Indexed' });
  const DATED = exemption('e', 'a', { scope: RG, expiresOn: LATER });
  it.each([
    [
      'an exemption of one region',
      [X, A],
      [X, a({ notScopes: [SUB] }), exemption('e', 'a', { scope: ROOT, ...WEST })],
      [
        [ROOT, true],
        [SUB, false],
      ],
    ],
    [
      'a narrower mode',
      [X, A],
      [INDEXED, A, exemption('e', 'a')],
      [
        [ROOT, true],
        [SUB, false],
      ],
    ],
    [
      'an exemption that ends',
      [X, A, DATED],
      [X, a({ notScopes: [SUB] }), exemption('e', 'a', { scope: ROOT, expiresOn: LATER })],
      [
        [ROOT, false],
        [SUB, false],
      ],
    ],
  ])('for each loss beneath %s', (_, before, after, expected) => {
    const [{ details }] = planChange(before, after).hazards;
    expect(details.losses.map(({ scopes, partial }) => [...scopes, partial])).toEqual(expected);
  });

  it.each([
    [['x'], false],
    [['y'], false],
    [['x', 'y'], true],
  ])('for two definitions, where answers for %j accept it: %s', (names, accepted) => {
    const allow = names.map((name) => ({ hazard: 'weaken', definition: name }));
    const audits = ['x', 'y'].map((name) => definition(name, { effect: 'Audit' }));
    expect(planChange([X, Y, S, A0], [...audits, S, A0], { allow }).hazards).toMatchObject([{ accepted }]);
  });

  it('only where no other assignment goes on enforcing', () => {
    const above = assignment('b', 'x', { notScopes: [SUB] });
    const { hazards } = planChange([X, a({ scope: CORP }), above], [X, above]);
    expect(hazards[0].details.losses[0].scopes).toEqual([SUB]);
  });
});

describe('nothing is weakened', () => {
  it.each([
    ['by deleting an audit', [X, a({ values: { effect: 'Audit' } })], [X]],
    ['by deleting what does not enforce', [X, a({ enforcementMode: 'DoNotEnforce' })], [X]],
    ['by a rename', [X, A], [X, assignment('b', 'x')]],
    ['by a rename of the definition', [X, A], [definition('z', { text: 'x' }), assignment('b', 'z')]],
    ['by a replacement', [X, A], [withoutTag('x'), A]],
    ['by a move into a set', [X, Y, A], [X, Y, S, A0]],
    ['by a move to a higher scope', [X, a({ scope: CORP })], [X, A]],
    ['by a move that changes a value', [X, tagged('a', 'cost')], [X, tagged('b', 'owner')]],
    ['by deleting a duplicate', [X, A, assignment('b', 'x', { scope: SUB })], [X, A]],
    [
      'by a split into regions',
      [X, A],
      [
        X,
        a(WEST),
        assignment('b', 'x', {
          resourceSelectors: [{ name: 'rest', selectors: [{ kind: 'resourceLocation', notIn: ['westeurope'] }] }],
        }),
      ],
    ],
    ['by an Append that becomes a Deny', [X, a(override('Append'))], [X, A]],
    ['by the mode All', [definition('x', { mode: 'Indexed' }), A], [X, A]],
    ['by a new exemption that ends', [X, A], [X, A, exemption('e', 'a', { scope: CORP, expiresOn: LATER })]],
    ['by a new exemption of a resource group', [X, A], [X, A, exemption('e', 'a', { scope: RG })]],
    [
      'by an exemption that runs longer',
      [X, A, exemption('e', 'a', { expiresOn: LATER })],
      [X, A, exemption('e', 'a', { expiresOn: '2028-01-01T00:00:00Z' })],
    ],
    ['by deleting what is exempt for good', [X, A, exemption('e', 'a', { scope: ROOT })], [X]],
    [
      'by an exemption that moves to another group',
      [X, A, exemption('e', 'a', { scope: RG })],
      [X, A, exemption('e', 'a', { scope: `${RG}2` })],
    ],
    ['by a renamed exemption', [X, A, exemption('e', 'a')], [X, A, exemption('f', 'a')]],
    ['by an exemption traded for notScopes', [X, A, exemption('e', 'a')], [X, a({ notScopes: [SUB] })]],
    ['by a new match of an unchanged pattern', [X, byPattern('same', [])], [X, byPattern('same', [RG])]],
  ])('%s', (_, before, after) => {
    expect(hazardsOf(planChange(before, after))).toEqual([]);
  });

  it('by a step that is deferred', () => {
    expect(hazardsOf(planChange([X, A], [X, Y], { only: ['definition'] }))).toEqual([]);
  });
});

describe('a standing answer to weaken', () => {
  it.each([
    ['that names the assignment', { assignment: 'a' }, true],
    ['that names the exemption which does it', { exemption: 'e' }, true],
    ['that names another', { assignment: 'b' }, false],
    ['that has run out', { assignment: 'a', until: '2026-12-31T00:00:00Z' }, false],
  ])('%s', (_, answer, accepted) => {
    const { hazards } = planChange([X, A], [X, A, exemption('e', 'a')], { allow: [{ hazard: 'weaken', ...answer }] });
    expect(hazards).toMatchObject([{ accepted }]);
  });
});

describe("strand, for someone else's exemption", () => {
  const [T, B] = [theirs(exemption('t', 'a')), assignment('b', 'x')];
  const onMember = theirs(exemption('t', 'a0', { members: ['x'] }));
  it.each([
    ['is raised by a rename', [X, A, T], [X, B], true],
    ['is raised though ours covers one region', [X, A, T], [X, B, exemption('e', 'b', WEST)], true],
    [
      'is not raised if ours covers all that it did',
      [X, A, theirs(exemption('t', 'a', WEST))],
      [X, B, exemption('e', 'b', WEST)],
      false,
    ],
    [
      'is raised where part of its scope is split off',
      [X, A, T],
      [X, a({ notScopes: [RG] }), assignment('b', 'x', { scope: RG })],
      true,
    ],
    ['is not raised by a deletion', [X, A, T], [X], false],
    [
      'is raised where an assignment that takes the rule over was excluded beneath',
      [X, Y, S, A0, onMember, a({ notScopes: [RG] })],
      [X, Y, set('s0', ['y']), A0, A],
      true,
    ],
    [
      'is not raised by an assignment that was there all along',
      [X, Y, S, A0, onMember, A],
      [X, Y, set('s0', ['y']), A0, A],
      false,
    ],
    ['is not raised by a second assignment', [X, A, T], [X, A, B], false],
    [
      "is raised by a member's new reference ID",
      [X, Y, S, A0, onMember],
      [X, Y, set('s0', [['m', 'x'], 'y']), A0],
      true,
    ],
    [
      'is raised where ours covers that member, and another assignment takes it over',
      [X, Y, S, A0, onMember, exemption('e', 'a0')],
      [X, Y, set('s0', [['m', 'x'], 'y']), A0, exemption('e', 'a0'), B],
      true,
    ],
  ])('%s', (_, before, after, isRaised) => {
    expect(hazardsOf(planChange(before, after)).includes('strand t')).toBe(isRaised);
  });

  describe('on an assignment in which its scope is not enrolled', () => {
    const ENROLLING = a({ enforcementMode: 'Enroll' });
    const [BEFORE_IT, AFTER_IT] = ['2026-01-01T00:00:00Z', '2026-03-01T00:00:00Z'];
    it.each([
      ['is raised by a new assignment, as a killed run may have just made the old one Enroll', AFTER_IT, [], [B], true],
      ['is not raised if the old one was so when the exemption was made', BEFORE_IT, [], [B], false],
      ['is not raised if ours covers the new one', AFTER_IT, [], [B, exemption('e', 'b')], false],
      ['is not raised again by an edit', AFTER_IT, [B], [assignment('b', 'x', { values: { tag: 'cost' } })], false],
    ])('%s', (_, lastModifiedAt, before, after, isRaised) => {
      const live = [
        { ...asLive(ENROLLING), systemData: { lastModifiedAt } },
        { ...asLive(T), systemData: { createdAt: '2026-02-01T00:00:00Z' } },
        ...[X, ...before].map(asLive),
      ];
      const { plan } = planAgainst(byKey(live), [X, ENROLLING, ...after]);
      expect(hazardsOf(plan).includes('strand t')).toBe(isRaised);
    });
  });

  it.each([
    ['is raised by the part of a split run that starts the new assignment', 's0', true],
    ['is not raised by a part that starts nothing', 'b', false],
  ])('%s', (_, skipped, isRaised) => {
    const plan = planChange([X, Y, S, A0, onMember], [X, Y, set('s0', ['y']), A0, B], { skip: [skipped] });
    expect(hazardsOf(plan).includes('strand t')).toBe(isRaised);
  });
});

describe('other hazards', () => {
  const audits = (count) =>
    Array.from({ length: count }, (_, at) => assignment(`a${at}`, 'x', { values: { effect: 'Audit' } }));
  it.each([
    ['adopt: the files claim an object with no stamp', [theirs(X)], [X], ['adopt x']],
    ['mass-delete: six of six assignments go', [X, ...audits(6)], [X], ['mass-delete']],
    ['none: five go', [X, ...audits(5)], [X], []],
  ])('%s', (_, before, after, hazards) => {
    expect(hazardsOf(planChange(before, after))).toEqual(hazards);
  });
});
