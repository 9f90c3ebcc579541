import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nameOf, objectId } from '../../src/model/ids.js';
import { builtIn, definitions, effect, guid, others, ours, policy, ROOT, resolved } from './tenant.js';

const tagged = (type) => policy({ type, parameters: { tag: { type: 'String', defaultValue: 'owner' } } });
const RULES = { a: tagged('A/a'), b: tagged('B/b'), c: tagged('C/c') };
const idOf = (name) => objectId('definition', ROOT, name);
const member = (name, tag = undefined) => ({ policy: name, parameters: tag && { tag } });
const liveMember = (name, referenceId, tag = undefined) => ({
  policyDefinitionId: idOf(name),
  policyDefinitionReferenceId: referenceId,
  parameters: tag && { tag: { value: tag } },
});
const liveRules = Object.entries(RULES).map(([name, properties]) => ours('definition', ROOT, name, properties));
const liveSet = (...policyDefinitions) => ours('set', ROOT, 'all', { policyDefinitions });
const setOf = (members, live = [], rules = RULES, rest = {}) =>
  resolved({ definitions: definitions(rules), sets: [{ name: 'all', members, ...rest }], live });
const referenceIds = ({ body }) => body('set').policyDefinitions.map((each) => each.policyDefinitionReferenceId);
const hashed = (name) => expect.stringMatching(new RegExp(`^${name}-[0-9a-f]{6}$`));

describe('reference IDs', () => {
  const twinOfA = ours('definition', ROOT, 'edict-a', RULES.a, { twinOf: idOf('a') });
  const twinSet = ours(
    'set',
    ROOT,
    'edict-s',
    { policyDefinitions: [liveMember('a', '17')] },
    { twinOf: objectId('set', ROOT, 'all') },
  );
  test.each([
    ["a new member takes its policy's name", ['b', 'a'], [], ['b', 'a']],
    [
      'a policy listed twice gets a hash of its values',
      [member('a', 'x'), member('a', 'y')],
      [],
      [hashed('a'), hashed('a')],
    ],
    [
      'listing it again leaves the first alone',
      [member('a', 'y'), member('a', 'x')],
      [liveSet(liveMember('a', 'a', 'x'))],
      [hashed('a'), 'a'],
    ],
    [
      'the survivor of two keeps its own',
      [member('a', 'y')],
      [liveSet(liveMember('a', '1', 'x'), liveMember('a', '2', 'y'))],
      ['2'],
    ],
    [
      'an edited value keeps it',
      [member('a', 'z'), member('a', 'x')],
      [liveSet(liveMember('a', '1', 'x'), liveMember('a', '2', 'y'))],
      ['2', '1'],
    ],
    [
      "another tool's are adopted",
      ['b', 'a'],
      [others('set', ROOT, 'all', { policyDefinitions: [liveMember('a', '11'), liveMember('b', '22')] })],
      ['22', '11'],
    ],
    ['a new member never takes one that is in use', ['a'], [liveSet(liveMember('b', 'a'))], [hashed('a')]],
    ['nor one that the files give to another', ['a', { policy: 'b', referenceId: 'A' }], [], [hashed('a'), 'A']],
    [
      "a set that points at a definition's twin keeps them",
      ['a'],
      [twinOfA, liveSet(liveMember('edict-a', '17'))],
      ['17'],
    ],
    ['a set that is missing takes them from its twin', ['a'], [twinSet], ['17']],
  ])('%s', async (_, members, live, expected) => {
    const result = await setOf(members, [...liveRules, ...live]);
    expect(result.findings).toEqual([]);
    expect(referenceIds(result)).toEqual(expected);
    expect(new Set(referenceIds(result)).size).toBe(members.length);
  });

  test.each([
    ['a renamed definition keeps its ID', { renamed: RULES.a }, 'a'],
    ['unless its rule changed too', { renamed: RULES.b }, 'renamed'],
    ['or the old one is still there', { a: RULES.a, renamed: RULES.a }, 'renamed'],
  ])('%s', async (_, rules, expected) => {
    expect(referenceIds(await setOf(['renamed'], [...liveRules, liveSet(liveMember('a', 'a'))], rules))).toEqual([
      expected,
    ]);
  });

  test.each([
    ['both values change', [member('a', 'p'), member('a', 'q')]],
    ['one goes and the other changes', [member('a', 'p')]],
  ])('it asks for referenceId when %s', async (_, members) => {
    const { diagnostics, ids } = await setOf(members, [
      ...liveRules,
      liveSet(liveMember('a', '1', 'x'), liveMember('a', '2', 'y')),
    ]);
    expect(diagnostics[0]).toMatchObject({ code: 'ambiguous-member', remedy: expect.stringContaining('referenceId') });
    expect(ids('set')).toEqual([]);
  });

  test('they do not depend on position, and do not move once live', async () => {
    const members = fc.array(
      fc.record({ name: fc.constantFrom('a', 'b', 'c'), tag: fc.constantFrom(undefined, 'x', 'y') }),
      { minLength: 1, maxLength: 7 },
    );
    const sorted = ({ body }) =>
      body('set')
        .policyDefinitions.map((each) => JSON.stringify(each))
        .sort();
    const property = fc.asyncProperty(members, async (drawn) => {
      const listed = drawn.map(({ name, tag }) => member(name, tag));
      const first = await setOf(listed);
      expect(sorted(await setOf(listed.toReversed()))).toEqual(sorted(first));
      const live = [...liveRules, liveSet(...first.body('set').policyDefinitions)];
      const grown = await setOf([member(drawn[0].name, 'new'), ...listed.toReversed()], live);
      expect(sorted(grown)).toEqual(expect.arrayContaining(sorted(first)));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe('parameters from members', () => {
  const needing = (parameters) => policy({ parameters });
  const required = { type: 'String', metadata: { assignPermissions: true } };

  test('a required one with no value is lifted into the set', async () => {
    const rules = {
      a: needing({ workspace: required }),
      b: needing({ Workspace: required }),
      c: needing({ workspace: required }),
    };
    const { body } = await setOf(['b', 'a', { policy: 'c', parameters: { workspace: 'fixed' } }], [], rules);
    expect(body('set').parameters).toEqual({ workspace: required });
    expect(body('set').policyDefinitions.map((each) => each.parameters)).toEqual([
      { Workspace: { value: "[parameters('workspace')]" } },
      { workspace: { value: "[parameters('workspace')]" } },
      { workspace: { value: 'fixed' } },
    ]);
  });

  test.each([
    ['allows what all allow', effect('Audit', 'Disabled'), effect('Audit', 'Disabled')],
    [
      'has no default where theirs differ',
      effect('Deny', 'Audit'),
      { type: 'String', allowedValues: ['Audit', 'Deny'] },
    ],
  ])('a shared one %s', async (_, second, expected) => {
    const rules = {
      a: needing({ effect: effect('Audit', 'Deny', 'Disabled') }),
      b: needing({ effect: second }),
      c: policy(),
    };
    const { body } = await setOf(['a', 'b', 'c'], [], rules, { shared: ['effect'] });
    expect(body('set').parameters).toEqual({ effect: expected });
    expect(body('set').policyDefinitions.map((each) => each.parameters !== undefined)).toEqual([true, true, false]);
  });

  test.each([
    ['types', { type: 'Array', defaultValue: [] }],
    ['allowed values', effect('two')],
  ])('members whose %s clash are named', async (_, declaration) => {
    const rules = { first: needing({ size: effect('one') }), second: needing({ size: declaration }) };
    const { diagnostics } = await setOf(['first', 'second'], [], rules, { shared: ['size'] });
    expect(diagnostics).toMatchObject([
      { code: 'incompatible-parameter', message: expect.stringMatching(/in first;.* in second/) },
    ]);
  });

  test('sharing what no member declares is an error', async () => {
    const { diagnostics } = await setOf(['a'], [], RULES, { shared: ['tags'] });
    expect(diagnostics).toMatchObject([{ severity: 'error', remedy: 'Did you mean "tag"?' }]);
  });

  test('offline, a value for a member that is not known is left unchecked', async () => {
    const { body } = await resolved({
      sets: [{ name: 'all', members: [guid(700)] }],
      assignments: [{ name: 'guard', set: 'all', parameters: { workspace: 'x' } }],
      offline: true,
    });
    expect(body('assignment').parameters).toEqual({});
  });
});

describe('member patterns', () => {
  const rules = { 'diag-b': RULES.b, 'diag-a': RULES.a, 'diag-plain': policy(), other: RULES.c };

  test('add each match once, with the values that it declares', async () => {
    const { body } = await setOf([member('diag-*', 'x'), member('diag-b', 'y')], [], rules);
    const listed = body('set').policyDefinitions.map((each) => [
      nameOf(each.policyDefinitionId),
      each.parameters?.tag.value,
    ]);
    expect(listed).toEqual([
      ['diag-a', 'x'],
      ['diag-plain', undefined],
      ['diag-b', 'y'],
    ]);
  });

  test("fall back on built-ins' display names, leaving out deprecated ones", async () => {
    const live = [
      builtIn(guid(701), policy({ displayName: 'Ship logs of vaults' })),
      builtIn(guid(702), policy({ displayName: 'Ship logs of disks', metadata: { deprecated: true } })),
    ];
    expect(referenceIds(await setOf(['Ship logs of *'], live, rules))).toEqual([guid(701)]);
  });

  test('must match something', async () => {
    expect((await setOf(['none-*'], [], rules)).findings).toEqual(['error unknown-policy']);
  });
});
