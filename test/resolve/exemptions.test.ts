import { describe, expect, test } from 'vitest';
import { nameOf, objectId } from '../../src/model/ids.js';
import {
  builtIn,
  builtInId,
  definitions,
  group,
  guid,
  others,
  ours,
  PAYMENTS,
  policy,
  ROOT,
  resolved,
  SHOP,
} from './tenant.js';

const [ZONES, CORP] = ['zones', 'corp'].map(group);
const guardAt = (scope, name = 'guard') => objectId('assignment', scope, name);
const exempting = (entry, rest = {}) =>
  resolved({
    definitions: definitions({ a: policy({ type: 'A/a' }), b: policy({ type: 'B/b' }) }),
    sets: [{ name: 'all', members: [{ policy: 'a', referenceId: 'first' }, 'b'] }],
    assignments: [{ name: 'guard', set: 'all', scopes: ['contoso', 'corp'] }],
    exemptions: [{ name: 'waiver', scope: PAYMENTS, ...entry }],
    ...rest,
  });
const targets = ({ all }) =>
  all('exemption').map(({ properties }) => [properties.policyAssignmentId, properties.policyDefinitionReferenceIds]);
const liveWaiver = (policyAssignmentId, properties = {}) =>
  ours('exemption', PAYMENTS, 'waiver', { policyAssignmentId, exemptionCategory: 'Waiver', ...properties });

const policyDefinitions = [{ policyDefinitionId: builtInId(guid(700)), policyDefinitionReferenceId: 'tls' }];
const theirs = [
  builtIn(guid(700), policy({ displayName: 'Require TLS' })),
  builtIn(guid(710), { policyDefinitions }, 'set'),
  others('assignment', group('top'), 'benchmark', { policyDefinitionId: builtInId(guid(710), 'set') }),
];
const BENCHMARK = guardAt(group('top'), 'benchmark');

describe('the target', () => {
  const direct = { assignments: [{ name: 'guard', policy: 'a' }] };
  test.each([
    ['is the nearest assignment of that name', { assignment: 'Guard' }, {}, [[guardAt(CORP), undefined]]],
    ['may be a farther one by ID', { assignment: guardAt(ROOT) }, {}, [[guardAt(ROOT), undefined]]],
    [
      'has members by reference ID or policy',
      { assignment: 'guard', members: ['a', 'FIRST', 'b'] },
      {},
      [[guardAt(CORP), ['first', 'b']]],
    ],
    [
      'is whole when its one definition is named',
      { assignment: 'guard', members: ['a'] },
      direct,
      [[guardAt(ROOT), undefined]],
    ],
    [
      "may be someone else's",
      { assignment: 'benchmark', members: ['Require TLS'] },
      { live: theirs },
      [[BENCHMARK, ['tls']]],
    ],
    [
      'is every assignment of a member policy',
      { policy: 'a' },
      {},
      [
        [guardAt(ROOT), ['first']],
        [guardAt(CORP), ['first']],
      ],
    ],
    ['is every assignment of a set', { policy: 'all', scope: SHOP }, {}, [[guardAt(ROOT), undefined]]],
    ["is someone else's assignment of a built-in", { policy: guid(700) }, { live: theirs }, [[BENCHMARK, ['tls']]]],
    [
      'may lie elsewhere without validation',
      { assignment: guardAt(CORP), scope: SHOP, assignmentScopeValidation: 'DoNotValidate' },
      {},
      [[guardAt(CORP), undefined]],
    ],
    ['is found offline', { assignment: 'guard', members: ['a'] }, { offline: true }, [[guardAt(ROOT), ['first']]]],
  ])('%s', async (_, entry, rest, expected) => {
    const result = await exempting(entry, rest);
    expect(result.findings).toEqual([]);
    expect(targets(result)).toEqual(expected);
  });

  const leaving = [...theirs, ours('assignment', ZONES, 'old', { policyDefinitionId: builtInId(guid(700)) })];
  const onlyCorp = { assignments: [{ name: 'guard', set: 'all', scopes: ['corp'] }] };
  test.each([
    ['a slip', { assignment: 'gaurd' }, {}, { code: 'unknown-assignment', remedy: 'Did you mean "guard"?' }],
    ['one of ours that is leaving', { assignment: 'old' }, { live: leaving }, { code: 'unknown-assignment' }],
    [
      'an unknown member',
      { assignment: 'guard', members: ['firts'] },
      {},
      { code: 'unknown-member', remedy: 'Did you mean "first"?' },
    ],
    [
      'a group outside the assignment',
      { assignment: 'guard', scope: 'online' },
      onlyCorp,
      { code: 'exemption-out-of-scope' },
    ],
    ['an unknown policy', { policy: 'nothing' }, {}, { code: 'policy-not-assigned' }],
  ])('%s is an error', async (_, entry, rest, expected) => {
    const result = await exempting(entry, rest);
    expect(result.diagnostics).toMatchObject([{ severity: 'error', ...expected }]);
    expect(targets(result)).toEqual([]);
  });

  test('a subscription that has moved out from under its assignment warns, and keeps its exemption', async () => {
    const waiver = liveWaiver(guardAt(group('online')));
    const rest = { assignments: [{ name: 'guard', set: 'all', scopes: ['online'] }], live: [waiver] };
    const { findings, desired } = await exempting({ assignment: 'guard' }, rest);
    expect(findings).toEqual(['warning scope-skipped']);
    expect(desired.kept.ids).toEqual([waiver.id]);
  });
});

describe('the names of exemptions from a policy', () => {
  const names = ({ ids }) => ids('exemption').map(nameOf);

  test('is the declared one for a single assignment', async () => {
    expect(names(await exempting({ policy: 'a', scope: SHOP }))).toEqual(['waiver']);
  });

  test('are distinct and within 64 characters for several', async () => {
    const found = names(await exempting({ policy: 'a', name: 'w'.repeat(64) }));
    expect(new Set(found).size).toBe(2);
    expect(found.map((name) => name.length)).toEqual([64, 64]);
  });

  test('a live one keeps its name when a second assignment appears', async () => {
    const [, derived] = names(await exempting({ policy: 'a' }));
    expect(names(await exempting({ policy: 'a' }, { live: [liveWaiver(guardAt(ROOT))] }))).toEqual(['waiver', derived]);
  });
});

describe('expiry', () => {
  const ID = objectId('exemption', PAYMENTS, 'waiver');
  test.each([
    ['is kept once it has expired too', '2026-12-01T00:00:00Z', [ID]],
    ['goes while it is still in force', '2027-06-01T00:00:00Z', []],
  ])('an expired exemption is not written, and its live copy %s', async (_, expiresOn, kept) => {
    const entry = { assignment: 'long-gone', expiresOn: '2026-12-31' };
    const { findings, desired, ids } = await exempting(entry, { live: [liveWaiver(guardAt(CORP), { expiresOn })] });
    expect(findings).toEqual(['warning exemption-expired']);
    expect([ids('exemption'), desired.expired, desired.kept.ids]).toEqual([[], [ID], kept]);
  });

  test.each([
    ['2027-01-30', ['warning exemption-expiring']],
    ['2027-01-31', []],
  ])('one that ends on %s is noted only within 30 days', async (expiresOn, findings) => {
    expect((await exempting({ assignment: 'guard', expiresOn })).findings).toEqual(findings);
  });
});
