import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openTenant } from '../../src/azure/index.js';
import { idKey } from '../../src/model/ids.js';
import { principalOf } from '../../src/model/kinds/assignment.js';
import { stampOf } from '../../src/model/stamp.js';
import { scratchFolder } from '../support/scratch.js';
import { group, guid, subscription } from './scripted.js';
import {
  assignment,
  definition,
  exemption,
  grant,
  keysOf,
  list,
  OURS,
  outcomeOf,
  ownership,
  ROOT,
  resourceGroup,
  tenantWith,
} from './tenant.js';

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const held = (live) => [...live.objects.keys(), ...live.grants.keys()].sort();
const hashIn = (live, { id }) => stampOf(live.objects.get(idKey(id))).hash;
const GUARD = assignment(ROOT, 'guard', 'h');
const FIRST_READS = [OURS, list('assignment', ROOT)];
const HOUR = 3_600_000;

describe('ours', () => {
  it("finds our objects and grants anywhere, and others' exemptions on our assignments", async () => {
    const theirs = assignment(group('corp'), 'theirs');
    const expected = [
      GUARD,
      definition('stray', 'h'),
      assignment(subscription(3), 'left-the-root', 'h'),
      exemption(resourceGroup('a'), 'ours', theirs, 'h'),
      exemption(resourceGroup('b', 2), 'portal', GUARD),
      grant(resourceGroup('logs', 3), 1),
    ];
    const others = [
      theirs,
      exemption(subscription(1), 'e', theirs),
      definition('x', 'h', 'someone'),
      grant(ROOT, 2, false),
    ];
    const live = await (await (await tenantWith([...expected, ...others], { pageSize: 2 })).open()).read(FIRST_READS);
    expect(outcomeOf(live, OURS)).toEqual({ status: 'found' });
    expect(held(live)).toEqual(keysOf(expected));
  });

  it('costs nothing for a row that a list bears out, and one list for many grants', async () => {
    const zones = range(60, (n) => `${resourceGroup('dns')}/providers/Microsoft.Network/privateDnsZones/z${n}`);
    const grants = [...zones.map((zone, n) => grant(zone, n)), ...range(100, (n) => grant(ROOT, 100 + n))];
    const objects = range(150, (n) => assignment(ROOT, `a${n}`, 'h'));
    const tenant = await tenantWith([...objects, ...grants]);
    const reader = await tenant.open();
    await reader.read(FIRST_READS);
    const live = await reader.read([ROOT, ...zones].map((id) => ({ what: 'grantsAt', id })));
    expect(held(live)).toEqual(keysOf([...objects, ...grants]));
    expect(tenant.requests.length).toBeLessThanOrEqual(10);
  });

  it('halves its pages until they fit', async () => {
    const objects = range(40, (n) => assignment(subscription(1), `a${n}`, 'h'));
    const tenant = await tenantWith(objects, { graphPayloadLimit: 3000 });
    expect(held(await (await tenant.open()).read([OURS]))).toEqual(keysOf(objects));
  });

  it('R8: does not believe a ghost', async () => {
    const ghost = exemption(resourceGroup('app'), 'e', GUARD, 'h');
    const tenant = await tenantWith([GUARD, ghost], { graphLag: HOUR });
    await (await tenant.client()).send({ method: 'DELETE', path: resourceGroup('app'), api: 'resourceGroup' });
    const live = await (await tenant.open()).read(FIRST_READS);
    expect(tenant.requests.filter(({ id }) => idKey(id) === idKey(ghost.id))).toHaveLength(1);
    expect([held(live), outcomeOf(live, OURS).status]).toEqual([keysOf([GUARD]), 'found']);
  });

  it('sees through a stale list when Resource Graph is ahead, and a later list does not undo it', async () => {
    const tenant = await tenantWith([GUARD], { lag: HOUR, graphLag: 0 });
    const added = assignment(ROOT, 'added', 'h');
    for (const object of [assignment(ROOT, 'guard', 'edited'), added]) await (await tenant.client()).put(object);
    const reader = await tenant.open();
    expect(hashIn(await reader.read([list('assignment', ROOT)]), GUARD)).toBe('h');
    await reader.read([OURS]);
    const live = await reader.read([list('assignment', ROOT)]);
    expect([held(live), hashIn(live, GUARD)]).toEqual([keysOf([GUARD, added]), 'edited']);
  });

  it.each([
    ['under the root', 1, 'failed', []],
    ['that has left the root', 3, 'found', ['unreadable-object']],
  ])('with a row that cannot be confirmed in a subscription %s', async (_, number, status, codes) => {
    const tenant = await tenantWith([assignment(subscription(number), 'stray', 'h')]);
    const reader = await tenant.open();
    tenant.refuse(new RegExp(guid(number)));
    const live = await reader.read([OURS]);
    expect([held(live), outcomeOf(live, OURS).status]).toEqual([[], status]);
    expect(reader.diagnostics.map(({ code }) => code)).toEqual(codes);
  });

  it('fails with Resource Graph, while the lists stand', async () => {
    const tenant = await tenantWith([GUARD]);
    tenant.refuse(/ResourceGraph/);
    const live = await (await tenant.open()).read(FIRST_READS);
    expect([held(live), outcomeOf(live, OURS).status]).toEqual([keysOf([GUARD]), 'failed']);
  });
});

describe('a GET that flaps', () => {
  const GET = { what: 'object', id: GUARD.id };
  const denying = async (times) => {
    const tenant = await tenantWith([GUARD]);
    let left = times;
    tenant.faults.intercept = ({ id }) =>
      id === GUARD.id && left-- > 0 ? { status: 404, code: 'PolicyAssignmentNotFound' } : undefined;
    return tenant.open();
  };

  it.each([
    [2, [GUARD]],
    [3, []],
  ])('is weighed against a list after %i 404s', async (times, expected) => {
    expect(held(await (await denying(times)).read([GET, list('assignment', ROOT)]))).toEqual(keysOf(expected));
  });

  it.each([
    ['is waited for when Resource Graph lacks the object', 10 * 60_000, [], []],
    ['is warned of when it never steadies', 2 * HOUR, [GUARD], ['unsteady-object']],
  ])('%s', async (_what, lag, expected, codes) => {
    const tenant = await tenantWith([GUARD], { lag, flappingGets: true });
    await (await tenant.client()).delete(GUARD.id);
    tenant.emulator.catchUpGraph();
    const reader = await tenant.open();
    expect(held(await reader.read(FIRST_READS))).toEqual(keysOf(expected));
    expect(reader.diagnostics.map(({ code }) => code)).toEqual(codes);
  });

  it('is asked again when a later list disputes its single 404', async () => {
    const reader = await denying(2);
    expect(outcomeOf(await reader.read([GET]), GET).status).toBe('absent');
    const live = await reader.read([list('assignment', ROOT)]);
    expect([held(live), outcomeOf(live, GET).status]).toEqual([keysOf([GUARD]), 'found']);
  });
});

describe('the journal', () => {
  const doomed = assignment(ROOT, 'doomed', 'h');
  const added = assignment(subscription(2), 'added', 'h');

  async function afterWrites(options) {
    const cacheDirectory = scratchFolder();
    const tenant = await tenantWith([GUARD, doomed], { lag: 60_000, ...options });
    const azure = await tenant.client({ cacheDirectory });
    await Promise.all([azure.put(assignment(ROOT, 'guard', 'edited')), azure.put(added), azure.delete(doomed.id)]);
    return { tenant, cacheDirectory };
  }

  it.each([false, true])(
    'shows the last run through stale lists and a stale graph (flapping: %s)',
    async (flappingGets) => {
      const { tenant, cacheDirectory } = await afterWrites({ flappingGets });
      expect(held(await (await tenant.open()).read(FIRST_READS))).toEqual(keysOf([GUARD, doomed]));
      const live = await (await tenant.open({ cacheDirectory })).read(FIRST_READS);
      expect([held(live), hashIn(live, GUARD)]).toEqual([keysOf([GUARD, added]), 'edited']);
    },
  );

  it("shows a client its own writes without a cache, and outdates that reader's earlier GETs", async () => {
    const azure = await (await tenantWith([GUARD, doomed], { lag: 60_000 })).client();
    const reader = await openTenant(azure, { ownership });
    await reader.read([...FIRST_READS, { what: 'object', id: doomed.id }]);
    await Promise.all([azure.put(added), azure.delete(doomed.id)]);
    expect(held(await reader.read(FIRST_READS))).toEqual(keysOf([GUARD, added]));
  });

  it('corrects a stale list that is read later', async () => {
    const { tenant, cacheDirectory } = await afterWrites();
    expect(held(await (await tenant.open({ cacheDirectory })).read([list('assignment', ROOT)]))).toEqual(
      keysOf([GUARD]),
    );
  });

  it.each([
    ['was made but never answered', 'lose-response', [added]],
    ['never arrived', 'drop', []],
  ])('covers a write that %s', async (_, fault, expected) => {
    const cacheDirectory = scratchFolder();
    const tenant = await tenantWith([], { lag: 60_000 });
    const killed = new AbortController();
    tenant.faults.intercept = ({ method }) => (method === 'PUT' ? (killed.abort() ?? fault) : undefined);
    await expect((await tenant.client({ cacheDirectory })).put(added, { signal: killed.signal })).rejects.toThrow();
    expect(held(await (await tenant.open({ cacheDirectory })).read([OURS]))).toEqual(keysOf(expected));
  });

  it('tells a recreated assignment from its predecessor with the same body', async () => {
    const cacheDirectory = scratchFolder();
    const withIdentity = { ...GUARD, location: 'westeurope', identity: { type: 'SystemAssigned' } };
    const tenant = await tenantWith([withIdentity], { lag: 60_000 });
    const azure = await tenant.client({ cacheDirectory });
    await azure.delete(GUARD.id);
    const recreated = await azure.put(withIdentity);
    const principalSeen = async (options) =>
      principalOf((await (await tenant.open(options)).read(FIRST_READS)).objects.get(idKey(GUARD.id)));
    expect(await principalSeen()).not.toBe(principalOf(recreated));
    expect(await principalSeen({ cacheDirectory })).toBe(principalOf(recreated));
  });

  it('costs nothing once the lists agree', async () => {
    const { tenant, cacheDirectory } = await afterWrites();
    tenant.clock.advance(10 * 60_000);
    await (await tenant.open({ cacheDirectory })).read([...FIRST_READS, list('assignment', subscription(2))]);
    expect(tenant.requests.filter(({ id }) => /policyAssignments\//.test(id))).toEqual([]);
  });

  it('is harmless when damaged, and is cleared away when old', async () => {
    const { tenant, cacheDirectory } = await afterWrites({ lag: 0 });
    const files = () => readdirSync(cacheDirectory, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    writeFileSync(join(cacheDirectory, files()[0]), `null\n{"id":7}\n{"id":"/x","at":9e15}\n\0{"id":`);
    expect(held(await (await tenant.open({ cacheDirectory })).read(FIRST_READS))).toEqual(keysOf([GUARD, added]));
    tenant.clock.advance(2 * HOUR);
    await (await tenant.open({ cacheDirectory })).read(FIRST_READS);
    expect(files()).toEqual([]);
  });

  it('does not stop a write when the cache cannot be written', async () => {
    const azure = await (await tenantWith()).client({ cacheDirectory: join(scratchFolder({ file: '' }), 'file') });
    expect(idKey((await azure.put(added)).id)).toBe(idKey(added.id));
  });
});
