import { describe, expect, test } from 'vitest';
import { objectId } from '../../src/model/ids.js';
import {
  builtIn,
  builtInId,
  definitions,
  group,
  guid,
  others,
  ours,
  policy,
  ROOT,
  refusing,
  resolved,
  SHOP,
} from './tenant.js';

const TLS = guid(700);
const tls = (version = '2.1.0', versions = [version]) =>
  builtIn(TLS, policy({ displayName: 'Require TLS', version, versions }));
const atTop = others('definition', group('top'), 'rule', policy());
const assigning = (name, rest = {}, entry = {}) =>
  resolved({ assignments: [{ name: 'guard', policy: name, scopes: ['corp'], ...entry }], ...rest });

describe('naming a policy', () => {
  const own = definitions({ rule: policy() });
  const twoLevels = {
    definitions: own,
    'definitions/low/rule.json': own,
    settings: { storeAt: { 'definitions/low/**': 'zones' } },
  };
  test.each([
    [
      "the project's before an ancestor's",
      'RULE',
      { definitions: own, live: [atTop] },
      objectId('definition', ROOT, 'rule'),
    ],
    ["the nearest of the project's", 'rule', twoLevels, objectId('definition', group('zones'), 'rule')],
    ["an ancestor's", 'rule', { live: [atTop] }, atTop.id],
    ["an ancestor's by ID", atTop.id, { live: [atTop] }, atTop.id],
    [
      "someone else's below the root",
      'rule',
      { live: [others('definition', group('zones'), 'rule', policy())] },
      objectId('definition', group('zones'), 'rule'),
    ],
    [
      "an ancestor's before a built-in",
      TLS,
      { live: [tls(), others('definition', group('top'), TLS, policy())] },
      objectId('definition', group('top'), TLS),
    ],
    ['a built-in by GUID', TLS, { live: [tls()] }, builtInId(TLS)],
    ['a built-in by display name', 'Require TLS', { live: [tls()] }, builtInId(TLS)],
    [
      'a built-in with no right above the root',
      TLS,
      { live: [tls()], intercept: refusing(/managementGroups\/top/) },
      builtInId(TLS),
    ],
    [
      'one that a stale list lacks',
      'rule',
      { live: [atTop], intercept: refusing(/top\/.*policyDefinitions$/) },
      atTop.id,
    ],
  ])('%s', async (_, name, rest, id) => {
    const { body, findings } = await assigning(name, rest);
    expect(findings).toEqual([]);
    expect(body('assignment').policyDefinitionId.toLowerCase()).toBe(id.toLowerCase());
  });

  const leaving = ours('definition', ROOT, 'rule', policy());
  const twin = ours('definition', ROOT, 'edict-1', policy(), { twinOf: leaving.id });
  test.each([
    ['a slip', 'rul', { definitions: own }, { code: 'unknown-policy', remedy: 'Did you mean "rule"?' }],
    ['a slip in a display name', 'Require TSL', { live: [tls()] }, { remedy: 'Did you mean "Require TLS"?' }],
    ['an unknown GUID', guid(701), {}, { code: 'unknown-policy' }],
    ['one of ours that the files no longer hold', 'rule', { live: [leaving] }, { code: 'unknown-policy' }],
    ['the same by ID', leaving.id, { live: [leaving] }, { message: expect.stringContaining('would be deleted') }],
    ['a twin', 'edict-1', { live: [twin] }, { code: 'unknown-policy' }],
    [
      'one stored beside the scope',
      'rule',
      { definitions: own, settings: { storeAt: { 'definitions/**': 'online' } } },
      { code: 'policy-out-of-scope' },
    ],
    [
      'a display name of two built-ins',
      'Require TLS',
      { live: [tls(), builtIn(guid(701), policy({ displayName: 'Require TLS' }))] },
      { code: 'ambiguous-policy' },
    ],
    [
      'a set named as a definition',
      'all',
      { definitions: own, sets: [{ name: 'all', members: ['rule'] }] },
      { remedy: expect.stringContaining('`set:`') },
    ],
  ])('%s is an error', async (_, name, rest, expected) => {
    const { diagnostics, ids } = await assigning(name, rest);
    expect(diagnostics).toMatchObject([{ severity: 'error', ...expected }]);
    expect(ids('assignment')).toEqual([]);
  });

  test('a fault is reported once, and whatever depends on it stays as it is', async () => {
    const set = ours('set', ROOT, 'all', {
      policyDefinitions: [{ policyDefinitionId: leaving.id, policyDefinitionReferenceId: 'rule' }],
    });
    const assignment = ours('assignment', ROOT, 'guard', { policyDefinitionId: set.id });
    const exemption = ours('exemption', SHOP, 'waiver', {
      policyAssignmentId: assignment.id,
      exemptionCategory: 'Waiver',
    });
    const { findings, desired } = await resolved({
      definitions: own,
      sets: [{ name: 'all', members: ['rul'] }],
      assignments: [{ name: 'guard', set: 'all' }],
      exemptions: [{ name: 'waiver', scope: SHOP, assignment: 'guard' }],
      live: [leaving, set, assignment, exemption],
    });
    expect(findings).toEqual(['error unknown-policy']);
    expect(desired.kept.ids).toEqual([assignment.id, set.id, exemption.id]);
  });

  test.each([
    ['a GUID', TLS, 'note'],
    ['any other name', 'rul', 'warning'],
  ])('offline, %s that is not in the project is unchecked', async (_, name, severity) => {
    const { findings, ids } = await assigning(name, { offline: true, definitions: own });
    expect(findings).toEqual([`${severity} unchecked-policy`]);
    expect(ids('assignment')).toHaveLength(1);
  });

  test('a built-in set that is assigned many times is read once, in two rounds', async () => {
    const policyDefinitions = [{ policyDefinitionId: builtInId(TLS), policyDefinitionReferenceId: 'tls' }];
    const live = [tls(), builtIn(guid(710), { policyDefinitions }, 'set')];
    const { rounds } = await resolved({
      assignments: [{ name: 'all', set: guid(710), scopes: ['corp', 'online', 'platform'] }],
      live,
    });
    expect(rounds.map((reads) => reads.filter(({ what }) => what.startsWith('builtIn')).length)).toEqual([1, 1]);
  });
});

describe('pins', () => {
  const pinned = (definitionVersion) =>
    ours('assignment', group('corp'), 'guard', { policyDefinitionId: builtInId(TLS), definitionVersion });
  const versioned = tls('2.1.0', ['2.1.0', '1.3.0']);
  test.each([
    ["a new assignment follows the built-in's newest major", { live: [versioned] }, {}, '2.*.*'],
    ['a preview keeps its suffix', { live: [tls('3.0.0-preview')] }, {}, '3.*.*-preview'],
    ['a live major stays when a newer one appears', { live: [versioned, pinned('1.*.*')] }, {}, '1.*.*'],
    ['a minor pin that the files drop is released', { live: [versioned, pinned('2.1.*')] }, {}, '2.*.*'],
    ['the files prevail', { live: [versioned, pinned('2.*.*')] }, { definitionVersion: '1.3.*' }, '1.3.*'],
    ['a custom policy takes none', { definitions: definitions({ [TLS]: policy() }) }, {}, undefined],
    [
      'a custom policy past its first major does',
      { definitions: definitions({ [TLS]: policy({ version: '2.0.1' }) }) },
      {},
      '2.*.*',
    ],
  ])('%s', async (_, rest, entry, pin) => {
    const { body, findings } = await assigning(TLS, rest, entry);
    expect(findings).toEqual([]);
    expect(body('assignment').definitionVersion).toBe(pin);
  });

  test("a set's member keeps its live major", async () => {
    const policyDefinitions = [
      { policyDefinitionId: builtInId(TLS), policyDefinitionReferenceId: 'tls', definitionVersion: '1.*.*' },
    ];
    const { body } = await resolved({
      sets: [{ name: 'all', members: [TLS] }],
      live: [versioned, ours('set', ROOT, 'all', { policyDefinitions })],
    });
    expect(body('set').policyDefinitions).toEqual(policyDefinitions);
  });
});
