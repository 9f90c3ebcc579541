import { describe, expect, test } from 'vitest';
import { objectId, scopeOf } from '../../src/model/ids.js';
import {
  definitions,
  group,
  guid,
  OUTSIDE,
  ourGrant,
  ours,
  PAYMENTS,
  policy,
  READER,
  ROOT,
  refusing,
  resolved,
  SHARED,
  SHOP,
  subscription,
  TENANT,
} from './tenant.js';

const AUDIT = objectId('definition', ROOT, 'audit');
const liveAudit = ours('definition', ROOT, 'audit', policy());
const liveGuard = (scope, properties = {}) =>
  ours('assignment', scope, 'guard', { policyDefinitionId: AUDIT, ...properties });
const guard = (entry, rest = {}) =>
  resolved({
    definitions: definitions({ audit: policy() }),
    assignments: [{ name: 'guard', policy: 'audit', ...entry }],
    ...rest,
  });
const resourceGroup = (above, name) => ({ id: `${above}/resourceGroups/${name}`, location: 'westeurope' });
const dev = { environment: { root: 'dev-contoso', groupNames: 'dev-{name}' } };

describe('naming a scope', () => {
  test.each([
    ['a group by name, in any case', 'CORP', {}, group('corp')],
    ['a subscription by GUID', guid(1), {}, PAYMENTS],
    ['a subscription by display name', 'shop', {}, SHOP],
    ['a full ID with a trailing slash', `${SHOP}/`, {}, SHOP],
    ['a name through groupNames', 'zones', dev, group('dev-zones')],
    ["production's full ID through groupNames", group('zones'), dev, group('dev-zones')],
    ['a full ID that is already under the root', group('dev-zones'), dev, group('dev-zones')],
  ])('%s', async (_, text, rest, scope) => {
    const { ids, findings } = await guard({ scopes: [text] }, rest);
    expect(findings).toEqual([]);
    expect(ids('assignment').map(scopeOf)).toEqual([scope]);
  });

  const namesakes = { subscriptions: [{ id: guid(1), displayName: 'corp', parent: 'corp' }] };
  test.each([
    ['a slip', 'onlin', {}, { code: 'unknown-scope', remedy: 'Did you mean "online"?' }],
    ['a group and a subscription of one name', 'corp', { tenant: namesakes }, { code: 'ambiguous-scope' }],
    ['a group above the root', group('top'), {}, { code: 'outside-root' }],
    ['a group beside the root', group('dev-zones'), {}, { code: 'unknown-scope' }],
    ['a name whose mapped group is missing', 'corp', dev, { code: 'unknown-scope' }],
    ['a malformed ID', `${SHOP}/resourceGroups`, {}, { code: 'invalid-scope' }],
  ])('%s is an error', async (_, text, rest, expected) => {
    const { ids, diagnostics } = await guard({ scopes: [text] }, rest);
    expect(diagnostics).toMatchObject([{ severity: 'error', file: 'assignments/all.json', ...expected }]);
    expect(ids('assignment')).toEqual([]);
  });

  test('two objects with one ID are an error that names both files', async () => {
    const { diagnostics } = await guard(
      { scopes: ['Shop'] },
      { 'assignments/more.json': { name: 'GUARD', policy: 'audit', scopes: [SHOP] } },
    );
    expect(diagnostics).toMatchObject([
      { code: 'duplicate-id', message: expect.stringMatching(/all\.json.*more\.json/) },
    ]);
  });

  test('offline, a bare name is taken for a group', async () => {
    const { ids, findings } = await guard({ scopes: ['anything', SHOP] }, { offline: true });
    expect(findings).toEqual([]);
    expect(ids('assignment').map(scopeOf)).toEqual([group('anything'), SHOP]);
  });
});

describe('a changing tenant', () => {
  const disabled = {
    subscriptions: TENANT.subscriptions.map((each) => (each.id === guid(2) ? { ...each, state: 'Disabled' } : each)),
  };
  test.each([
    ['a subscription that is gone', subscription(77), {}],
    ['a subscription that has left the root', OUTSIDE, {}],
    ['a disabled subscription', SHOP, { tenant: disabled, live: [liveAudit, liveGuard(SHOP)] }],
    ['a resource group that is gone', `${SHOP}/resourceGroups/gone`, {}],
    [
      'a resource that is gone',
      `${SHOP}/resourceGroups/app/providers/Microsoft.KeyVault/vaults/gone`,
      { live: [resourceGroup(SHOP, 'app')] },
    ],
  ])('%s costs one warning', async (_, scope, rest) => {
    const { ids, findings, desired } = await guard({ scopes: [scope, PAYMENTS] }, rest);
    expect(findings).toEqual(['warning scope-skipped']);
    expect(ids('assignment').map(scopeOf)).toEqual([PAYMENTS]);
    expect(desired.kept.scopes).toEqual([scope]);
  });

  test('our objects in a subscription that has left the root are reported with their roles, and kept', async () => {
    const stray = liveGuard(OUTSIDE);
    const { diagnostics, desired } = await guard(
      {},
      { live: [liveAudit, stray, ourGrant(SHARED, READER, guid(50), stray.id)] },
    );
    expect(diagnostics).toMatchObject([
      { severity: 'warning', message: expect.stringMatching(/assignment guard; role Reader at/) },
    ]);
    expect(desired.kept).toMatchObject({ scopes: [OUTSIDE], grantsOf: [stray.id] });
  });

  test('an excluded subtree is neither read nor written', async () => {
    const { ids, desired, rounds } = await guard(
      { scopes: [SHOP, PAYMENTS] },
      { environment: { excludeScopes: ['online'] } },
    );
    expect(ids('assignment').map(scopeOf)).toEqual([PAYMENTS]);
    expect(desired.kept.scopes).toEqual([group('online')]);
    expect(rounds.flat().filter(({ id }) => id.startsWith(SHOP))).toEqual([]);
  });

  test('a list that fails is an error', async () => {
    const { findings } = await guard(
      { scopes: [SHOP] },
      { intercept: refusing(new RegExp(`^${SHOP}/.*policyAssignments$`)) },
    );
    expect(findings).toEqual(['error read-failed']);
  });

  test('a failed search for strays is an error', async () => {
    const { findings } = await guard({}, { intercept: refusing(/ResourceGraph/) });
    expect(findings).toEqual(['error search-failed']);
  });

  test("the environment's metadata lies beneath each object's own", async () => {
    const { body } = await guard(
      { metadata: { team: 'shop' } },
      { environment: { metadata: { team: 'platform', ring: 1 } } },
    );
    expect(body('assignment').metadata).toEqual({ team: 'shop', ring: 1 });
    expect(body('definition').metadata).toEqual({ team: 'platform', ring: 1 });
  });
});

describe('notScopes', () => {
  const notScopesOf = ({ all }) => all('assignment').map(({ properties }) => properties.notScopes);
  const SANDBOXES = '/subscriptions/*/resourceGroups/sandbox-*';

  test('each copy of an assignment takes the entries beneath it', async () => {
    const result = await guard({ scopes: ['corp', 'online', 'platform'], notScopes: ['Payments', SHOP] });
    expect(result.findings).toEqual([]);
    expect(notScopesOf(result)).toEqual([[PAYMENTS], [SHOP], undefined]);
  });

  test("the environment's are added to every assignment above them", async () => {
    const result = await guard(
      { scopes: ['contoso', 'online', 'platform'] },
      { environment: { notScopes: ['online'] } },
    );
    expect(notScopesOf(result)).toEqual([[group('online')], undefined, undefined]);
  });

  test.each([
    ['of a new assignment is left for validation to refuse', [], [SHOP], []],
    [
      'of a live one has moved, and is skipped',
      [liveAudit, liveGuard(group('corp'))],
      undefined,
      ['warning scope-skipped'],
    ],
  ])('a subscription outside the scope %s', async (_, live, notScopes, findings) => {
    const result = await guard({ scopes: ['corp'], notScopes: [SHOP] }, { live });
    expect(result.findings).toEqual(findings);
    expect(notScopesOf(result)).toEqual([notScopes]);
  });

  test('wildcards expand beneath the assignment only', async () => {
    const live = [resourceGroup(SHOP, 'Sandbox-1'), resourceGroup(SHOP, 'app'), resourceGroup(SHARED, 'sandbox-2')];
    const result = await guard({ scopes: ['zones'], notScopes: [SANDBOXES, 'cor*'] }, { live });
    expect(notScopesOf(result)).toEqual([[group('corp'), `${SHOP}/resourceGroups/Sandbox-1`]]);
  });

  test.each([
    ['goes when Resource Manager says it is gone', undefined, undefined],
    ['stays when that cannot be confirmed', refusing(/sandbox-old$/), [`${SHOP}/resourceGroups/sandbox-old`]],
  ])('a live entry that no list shows %s', async (_, intercept, expected) => {
    const live = [liveAudit, liveGuard(ROOT, { notScopes: [`${SHOP}/resourceGroups/sandbox-old`] })];
    expect(notScopesOf(await guard({ notScopes: [SANDBOXES] }, { live, intercept }))).toEqual([expected]);
  });

  test('past the limit the live entries stay, and the rest are reported', async () => {
    const groups = Array.from({ length: 402 }, (_, index) => resourceGroup(SHOP, `sandbox-${1000 + index}`));
    const held = groups.slice(2).map(({ id }) => id);
    const result = await guard(
      { notScopes: [SANDBOXES] },
      { live: [...groups, liveAudit, liveGuard(ROOT, { notScopes: held })] },
    );
    expect(notScopesOf(result)).toEqual([held]);
    expect(result.diagnostics).toMatchObject([
      { severity: 'warning', message: expect.stringMatching(/sandbox-1000, .*sandbox-1001\.$/) },
    ]);
  });
});
