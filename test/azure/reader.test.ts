import { describe, expect, it } from 'vitest';
import { idKey } from '../../src/model/ids.js';
import { A, group, guid, subscription } from './scripted.js';
import {
  assignment,
  definition,
  exemption,
  grant,
  keysOf,
  list,
  OURS,
  outcomeOf,
  POLICY,
  READER_ROLE,
  ROOT,
  resourceGroup,
  TENANT_ID,
  tenantWith,
} from './tenant.js';

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const held = (map) => [...map.keys()];
const statuses = (live, reads) => reads.map((read) => outcomeOf(live, read).status);
const GUARD = assignment(ROOT, 'guard', 'h');

describe('the tree', () => {
  it('holds the root, its ancestors and its descendants, with the states of subscriptions', async () => {
    const tenant = await tenantWith([], { subscriptions: [{ id: guid(4), parent: 'corp', state: 'Disabled' }] });
    const { tree, tenantId } = (await tenant.open()).live;
    expect(tenantId).toBe(TENANT_ID);
    expect(tree.lineage(subscription(1)).slice(1, 4)).toEqual(['corp', 'contoso', 'top'].map(group).map(idKey));
    expect(tree.node(subscription(1))).toMatchObject({ displayName: 'S1' });
    expect([1, 4].map((number) => tree.node(subscription(number)).disabled)).toEqual([undefined, true]);
    expect(tree.knows(subscription(3))).toBe(false);
  });

  it('needs no right above the root', async () => {
    const tenant = await tenantWith();
    tenant.refuse(/\/top$/);
    const reader = await tenant.open();
    expect(reader.live.tree.contains(group('top'), subscription(1))).toBe(true);
    expect(reader.diagnostics).toEqual([]);
  });

  it('may be rooted at a subscription', async () => {
    const { tree, tenantId } = (await (await tenantWith()).open({ root: subscription(1) })).live;
    expect([tenantId, tree.contains(ROOT, subscription(1)), tree.knows(subscription(2))]).toEqual([
      TENANT_ID,
      true,
      false,
    ]);
  });

  it.each([
    ['a missing group', { root: group('nowhere') }, 'root-not-found'],
    ['a missing subscription', { root: subscription(77) }, 'root-not-found'],
    ['another tenant', { tenantId: guid(5) }, 'wrong-tenant'],
  ])('refuses %s', async (_, options, code) => {
    await expect((await tenantWith()).open(options)).rejects.toMatchObject({ code });
  });

  it('costs few more requests with 2,000 subscriptions', async () => {
    const cost = async (count) => {
      const tenant = await tenantWith([GUARD], {
        subscriptions: range(count, (n) => ({ id: guid(5000 + n), parent: 'corp' })),
      });
      const reader = await tenant.open();
      const live = await reader.read([OURS, list('assignment', ROOT), { what: 'resourceGroups', id: ROOT }]);
      expect(live.tree.descendants(ROOT)).toHaveLength(3 + count);
      return reader.opening.length + tenant.requests.length;
    };
    expect((await cost(2000)) - (await cost(0))).toBeLessThanOrEqual(15);
  });
});

describe('lists', () => {
  it('give what is at exactly the scope, over several pages, and leave an earlier view unchanged', async () => {
    const own = range(5, (n) => assignment(subscription(1), `a${n}`));
    const others = [GUARD, assignment(resourceGroup('app'), 'below')];
    const reader = await (await tenantWith([...own, ...others], { pageSize: 2 })).open();
    const before = reader.live;
    const live = await reader.read([list('assignment', subscription(1)), list('definition', subscription(1))]);
    expect(held(live.objects)).toEqual(keysOf(own));
    expect([before.objects.size, before.outcomes.size]).toEqual([0, 0]);
  });

  it('share requests within a subscription, and still tell an empty scope from a missing one', async () => {
    const exemptions = range(20, (n) => exemption(resourceGroup(`full${n}`), 'e', GUARD));
    const empty = range(20, (n) => ({ id: resourceGroup(`empty${n}`), location: 'westeurope' }));
    const tenant = await tenantWith([GUARD, ...exemptions, ...empty]);
    const names = [...range(20, (n) => `full${n}`), ...range(20, (n) => `empty${n}`), 'gone'];
    const reads = names.map((name) => list('exemption', resourceGroup(name)));
    const live = await (await tenant.open()).read(reads);
    expect(held(live.objects)).toEqual(keysOf(exemptions));
    expect(statuses(live, reads)).toEqual([...Array(40).fill('found'), 'absent']);
    expect(tenant.requests).toHaveLength(3);
  });

  it("fall back on each scope when the subscription's list is refused", async () => {
    const exemptions = range(4, (n) => exemption(resourceGroup(`g${n}`), 'e', GUARD));
    const tenant = await tenantWith([GUARD, ...exemptions]);
    tenant.refuse(/^\/subscriptions\/[^/]+\/providers/);
    const live = await (await tenant.open()).read(range(4, (n) => list('exemption', resourceGroup(`g${n}`))));
    expect(held(live.objects)).toEqual(keysOf(exemptions));
  });

  it('of grants do not rest on a subscription reaching down', async () => {
    const grants = range(4, (n) => grant(resourceGroup(`g${n}`), n));
    const tenant = await tenantWith(grants);
    const shallow = async (request) => {
      const url = new URL(request.url);
      if (url.pathname.endsWith('roleAssignments')) url.searchParams.set('$filter', 'atScope()');
      return tenant.fetch(new Request(url, request));
    };
    const live = await (await tenant.open({ transport: shallow })).read(
      range(4, (n) => ({ what: 'grantsAt', id: resourceGroup(`g${n}`) })),
    );
    expect(held(live.grants)).toEqual(keysOf(grants));
  });

  it('that fail on a later page give nothing', async () => {
    const tenant = await tenantWith(
      range(5, (n) => assignment(ROOT, `a${n}`)),
      { pageSize: 2 },
    );
    const reader = await tenant.open();
    tenant.faults.intercept = () =>
      tenant.requests.length > 1 ? { status: 500, code: 'InternalServerError' } : undefined;
    const live = await reader.read([list('assignment', ROOT)]);
    expect(outcomeOf(live, list('assignment', ROOT))).toMatchObject({ status: 'failed', code: 'InternalServerError' });
    expect(live.objects.size).toBe(0);
  });

  it('are made afresh when asked again', async () => {
    const tenant = await tenantWith([GUARD]);
    const reader = await tenant.open();
    await reader.read([list('assignment', ROOT)]);
    await (await tenant.client()).delete(GUARD.id);
    expect((await reader.read([list('assignment', ROOT)])).objects.size).toBe(0);
  });

  it('of exemptions beneath a group cover every group and subscription, or fail', async () => {
    const beneath = [group('corp'), subscription(2), resourceGroup('app')].map((scope) => exemption(scope, 'e', GUARD));
    const tenant = await tenantWith([GUARD, exemption(ROOT, 'above', GUARD), ...beneath]);
    const read = { what: 'exemptionsBeneath', id: group('corp') };
    expect(held((await (await tenant.open()).read([read])).objects)).toEqual(keysOf(beneath));
    tenant.refuse(new RegExp(guid(2)));
    expect(outcomeOf(await (await tenant.open()).read([read]), read).message).toContain(guid(2));
  });
});

describe('every sort of read', () => {
  const APP = resourceGroup('app');
  const IDENTITY = `${APP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/id`;
  const VAULT = `${APP}/providers/Microsoft.KeyVault/vaults/kv`;
  const set = {
    id: `${group('corp')}${A}/policySetDefinitions/theirs`,
    properties: {
      policyDefinitions: [{ policyDefinitionId: POLICY.id.toUpperCase(), policyDefinitionReferenceId: 'r' }],
    },
  };
  const unrelated = definition('other');
  const user = {
    ...assignment(subscription(2), 'user', undefined, unrelated),
    location: 'westeurope',
    identity: { type: 'UserAssigned', userAssignedIdentities: { [IDENTITY]: {} } },
  };
  const [direct, near, far] = [assignment(APP, 'direct'), grant(APP, 1, false), grant(subscription(3), 2, false)];
  const resources = [
    { id: IDENTITY, location: 'westeurope' },
    { id: VAULT, location: 'westeurope' },
  ];
  const world = [...resources, unrelated, set, user, direct, near, far];
  const ROWS = [
    [{ what: 'object', id: direct.id }, [direct]],
    [{ what: 'object', id: far.id }, [far]],
    [{ what: 'referrers', id: POLICY.id }, [set, direct]],
    [{ what: 'identityUsers', id: IDENTITY }, [user]],
    [{ what: 'grantsAt', id: APP }, [near]],
    [{ what: 'grantsTo', id: guid(2) }, [far]],
    [{ what: 'resource', id: IDENTITY }, [resources[0]]],
    [{ what: 'resource', id: VAULT }, [resources[1]]],
    [{ what: 'resource', id: APP }, [{ id: APP }]],
    [{ what: 'resourceGroups', id: ROOT }, [{ id: APP }]],
    [{ what: 'exemptionsBeneath', id: APP }, []],
    [list('set', group('corp')), [set]],
    [OURS, []],
  ];

  it.each(ROWS)('%j is answered', async (read, expected) => {
    const live = await (await (await tenantWith(world)).open()).read([read]);
    expect(outcomeOf(live, read)).toEqual({ status: 'found' });
    expect([live.objects, live.grants, live.resources].flatMap(held).sort()).toEqual(keysOf(expected));
  });

  it.each([
    [403, 'AuthorizationFailed'],
    [409, 'ReadOnlyDisabledSubscription'],
    [503, 'ServiceUnavailable'],
  ])('fails, and is never absent, on a %i', async (status, code) => {
    const tenant = await tenantWith(world);
    const reader = await tenant.open();
    tenant.refuse(/./, status, code);
    const others = [
      { what: 'roleNamed', id: 'Reader' },
      { what: 'builtIn', id: `${A}/policyDefinitions/x` },
      { what: 'builtIns', id: '' },
    ];
    const reads = [...ROWS.map(([read]) => read), ...others];
    const live = await reader.read(reads);
    expect(reads.map((read) => outcomeOf(live, read))).toMatchObject(reads.map(() => ({ status: 'failed', code })));
  });

  it("is absent on Resource Manager's word", async () => {
    const reads = [
      { what: 'object', id: definition('none').id },
      { what: 'resource', id: `${VAULT}2` },
      { what: 'resource', id: resourceGroup('none') },
      { what: 'roleNamed', id: "Nobody's role" },
      list('assignment', subscription(77)),
    ];
    expect(statuses(await (await (await tenantWith(world)).open()).read(reads), reads)).toEqual(
      reads.map(() => 'absent'),
    );
  });

  it('checks hundreds of resource groups with one list, and a GET for each that it lacks', async () => {
    const groups = range(200, (n) => ({ id: resourceGroup(`g${n}`), location: 'westeurope' }));
    const tenant = await tenantWith(groups);
    const reads = range(201, (n) => ({ what: 'resource', id: resourceGroup(`g${n}`) }));
    const live = await (await tenant.open()).read(reads);
    expect([statuses(live, reads), tenant.requests.length]).toEqual([[...Array(200).fill('found'), 'absent'], 2]);
  });

  it('takes a resource group that is gone for all that it would hold', async () => {
    const tenant = await tenantWith(world);
    const vaults = range(5, (n) => `${resourceGroup('none')}/providers/Microsoft.KeyVault/vaults/v${n}`);
    const reads = [...vaults, resourceGroup('none'), VAULT, APP].map((id) => ({ what: 'resource', id }));
    const live = await (await tenant.open()).read(reads);
    expect(statuses(live, reads)).toEqual([...Array(6).fill('absent'), 'found', 'found']);
    expect(tenant.requests.filter(({ id }) => id.includes('/vaults/')).map(({ id }) => id)).toEqual([VAULT]);
  });

  it("asks a resource's own subscription for its API version where the first one is gone", async () => {
    const tenant = await tenantWith(world);
    const ids = [VAULT.replace(subscription(1), subscription(77)), VAULT];
    await (await tenant.open()).read(ids.map((id) => ({ what: 'resource', id })));
    expect(tenant.requests.map(({ id }) => id).filter((id) => id.endsWith('KeyVault'))).toEqual(
      [77, 1].map((n) => `${subscription(n)}/providers/Microsoft.KeyVault`),
    );
  });

  it('finds a role by its name in any case', async () => {
    const live = await (await (await tenantWith()).open()).read([{ what: 'roleNamed', id: 'READER' }]);
    expect([...live.roles]).toEqual([['reader', READER_ROLE]]);
  });

  it('finds resource groups in many subscriptions with one query', async () => {
    const subscriptions = range(30, (n) => ({ id: guid(100 + n), parent: 'corp' }));
    const groups = range(30, (n) => ({ id: resourceGroup('app', 100 + n), location: 'westeurope' }));
    const tenant = await tenantWith([...groups, { id: resourceGroup('outside', 3), location: 'westeurope' }], {
      subscriptions,
    });
    const live = await (await tenant.open()).read([{ what: 'resourceGroups', id: ROOT }]);
    expect([held(live.resources), tenant.requests.length]).toEqual([keysOf(groups), 1]);
  });

  it('R16: reads nothing under an excluded scope', async () => {
    const tenant = await tenantWith([...world, GUARD, exemption(APP, 'e', GUARD, 'h'), grant(APP, 7)]);
    const reader = await tenant.open({ excluded: (scope) => scope === idKey(group('corp')) });
    const live = await reader.read([...ROWS.map(([read]) => read), { what: 'exemptionsBeneath', id: ROOT }]);
    expect(tenant.requests.filter(({ id }) => /corp|subscriptions\/.*[12]\//.test(id))).toEqual([]);
    expect([live.objects, live.grants, live.resources].flatMap(held).sort()).toEqual(keysOf([GUARD, far]));
    expect(outcomeOf(live, { what: 'grantsAt', id: APP })).toMatchObject({ status: 'failed', code: 'Excluded' });
  });

  it('ends with the interruption, not with an outcome', async () => {
    const stop = new AbortController();
    const tenant = await tenantWith(world);
    const reader = await tenant.open({ signal: stop.signal });
    tenant.faults.intercept = () => stop.abort(new Error('stop')) ?? 'drop';
    await expect(reader.read(ROWS.map(([read]) => read))).rejects.toThrow('stop');
  });
});
