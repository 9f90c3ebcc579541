import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { catalogWith } from '../../src/actions/session.js';
import { defaultCacheDirectory } from '../../src/azure/index.js';
import { createPolicyLookup } from '../../src/model/policy-lookup.js';
import { scratchFolder } from '../support/scratch.js';
import { A } from './scripted.js';
import { builtIn, outcomeOf, tenantWith } from './tenant.js';

const MANY = Array.from({ length: 40 }, (_, index) => builtIn(`b${index}`, '1.0.0'));
const ALL = { what: 'builtIns', id: '' };
const want = (name, pin) => ({ what: 'builtIn', id: `${A}/policyDefinitions/${name}`, pin });
const WANT_MANY = MANY.map((_, index) => want(`b${index}`));
const versionsOf = (builtIns, name) => builtIns.bodies('definition', name).map(({ properties }) => properties.version);

/** One run against an endpoint that publishes these built-ins. `asked` is what it fetched from Resource Manager. */
async function run(published, reads, { prepare, ...options } = {}) {
  const tenant = await tenantWith(published);
  prepare?.(tenant);
  const reader = await tenant.open(options);
  const live = await reader.read(reads);
  const asked = tenant.requests.filter(({ method }) => method === 'GET').map(({ id }) => id.slice(A.length + 1));
  return { live, reader, tenant, asked };
}

describe('with a cold cache', () => {
  it('a handful are fetched once each, and reach the cache', async () => {
    const cacheDirectory = scratchFolder();
    const { asked, live } = await run(MANY, [want('b1'), want('B1', '1.*.*'), want('none')], { cacheDirectory });
    expect(asked).toEqual(['policyDefinitions/b1', 'policyDefinitions/none']);
    expect([want('b1'), want('none')].map((read) => outcomeOf(live, read).status)).toEqual(['found', 'absent']);
    const cached = (cloud, endpoint) => catalogWith(undefined, { cloud }, { endpoint, cacheDirectory }).someBuiltIns;
    expect(cached('AzureCloud', 'http://127.0.0.1').summaries).toEqual([
      {
        kind: 'definition',
        name: 'b1',
        displayName: 'b1',
        description: '',
        category: 'Test',
        version: '1.0.0',
        deprecated: false,
      },
    ]);
    expect(cached('AzureCloud', 'http://127.0.0.1:2')).toBeUndefined();
    expect(cached('AzureChinaCloud', 'http://127.0.0.1')).toBeUndefined();
  });

  it('many come in bulk, and a body stays the same object', async () => {
    const { reader, live, tenant } = await run(MANY, [want('b1')]);
    const later = await reader.read([...WANT_MANY.slice(2), want('none')]);
    expect(tenant.requests.map(({ id, url }) => url.searchParams.get('$filter') ?? id.split('/').at(-1))).toEqual([
      'b1',
      "policyType eq 'BuiltIn'",
      "policyType eq 'Static'",
      'none',
    ]);
    expect(later.builtIns.bodies('definition', 'B1')[0]).toBe(live.builtIns.bodies('definition', 'b1')[0]);
    expect([versionsOf(later.builtIns, 'b39'), outcomeOf(later, want('none')).status]).toEqual([['1.0.0'], 'absent']);
  });

  it.each([
    ['Static', []],
    ['NotSpecified', ['policyDefinitions/other']],
  ])('one of the type %s is found among many', async (policyType, singly) => {
    const { live, asked } = await run(
      [...MANY, builtIn('other', '1.0.0', { policyType })],
      [...WANT_MANY, want('other')],
    );
    expect([outcomeOf(live, want('other')).status, asked.slice(2)]).toEqual(['found', singly]);
  });

  it('a list that fails calls none absent, and is not followed by a request for each', async () => {
    const prepare = (tenant) => tenant.refuse(/policyDefinitions$/);
    const { live, asked } = await run(MANY, WANT_MANY, { prepare });
    expect(new Set(WANT_MANY.map((read) => outcomeOf(live, read).status))).toEqual(new Set(['failed']));
    expect(new Set(asked)).toEqual(new Set(['policyDefinitions']));
  });

  it('an older version of one among many is fetched once', async () => {
    const { live, asked } = await run([...MANY, builtIn('b1', '0.9.0')], [...WANT_MANY, want('b1', '0.*.*')]);
    expect(asked.slice(2)).toEqual(['policyDefinitions/b1/versions/0.9.0']);
    expect(versionsOf(live.builtIns, 'b1')).toEqual(['1.0.0', '0.9.0']);
  });

  it.each([
    ['the newest fits', '7.*.*', [], 'exact', '7.0.0'],
    ['R12: an older one fits', '6.*.*', ['6.2.0'], 'exact', '6.2.0'],
    ['Azure lists one but does not serve it', '5.*.*', ['5.0.0'], 'approximate', '7.0.0'],
    ['none fits', '4.*.*', [], 'unavailable', '7.0.0'],
  ])('a pin where %s', async (_, pin, fetched, fit, version) => {
    const published = [builtIn('b', '6.1.0'), builtIn('b', '6.2.0'), builtIn('b', '7.0.0', { versions: ['5.0.0'] })];
    const prepare = (tenant) => tenant.refuse(/5\.0\.0$/, 404, 'PolicyDefinitionNotFound');
    const { live, asked } = await run(published, [want('b', pin)], { prepare });
    expect(asked.slice(1)).toEqual(fetched.map((each) => `policyDefinitions/b/versions/${each}`));
    const policy = { id: want('b').id, properties: { version } };
    expect(createPolicyLookup(() => undefined, live.builtIns)(want('b').id, pin)).toMatchObject({ fit, policy });
  });
});

describe('built-ins that are foreseen', () => {
  const members = ['b1', 'b2'].map((name) => ({
    policyDefinitionId: want(name).id,
    policyDefinitionReferenceId: name,
  }));
  const set = { id: `${A}/policySetDefinitions/s`, properties: { policyDefinitions: members, version: '1.0.0' } };
  const foreseen = [{ what: 'builtIn', id: set.id }];

  it('come with their members in the first reading, and are fetched once', async () => {
    const { live, reader, asked } = await run([...MANY, set], foreseen, { foreseen });
    const early = reader.opening.map(({ id }) => id.slice(A.length + 1));
    expect([...early, ...asked].filter((path) => path.startsWith('policy')).sort()).toEqual([
      'policyDefinitions/b1',
      'policyDefinitions/b2',
      'policySetDefinitions/s',
    ]);
    expect([...foreseen, want('b1'), want('b2')].map((read) => outcomeOf(live, read).status)).toEqual(
      Array(3).fill('found'),
    );
  });

  it('are left unanswered where they fail, so that whoever needs one asks again', async () => {
    const prepare = (tenant) => tenant.refuse(/b2$/);
    const { live, reader } = await run([...MANY, set], [], { foreseen, prepare });
    expect([outcomeOf(live, want('b1')), outcomeOf(live, want('b2'))]).toEqual([{ status: 'found' }, undefined]);
    expect(outcomeOf(await reader.read([want('b2')]), want('b2')).status).toBe('failed');
  });
});

describe('with a warm cache', () => {
  async function warmed(reads = [ALL]) {
    const cacheDirectory = scratchFolder();
    await run(MANY, reads, { cacheDirectory });
    return cacheDirectory;
  }

  it.each([
    ['some', WANT_MANY],
    ['all', [ALL]],
  ])('%s cost one query', async (_, reads) => {
    const { live, tenant, reader } = await run(MANY, reads, { cacheDirectory: await warmed() });
    expect(tenant.requests.map(({ method }) => method)).toEqual(['POST']);
    expect([versionsOf(live.builtIns, 'b7'), reader.diagnostics]).toEqual([['1.0.0'], []]);
  });

  it.each([
    ['some', [...WANT_MANY, want('new')]],
    ['all', [ALL]],
  ])('what has changed is noticed when reading %s', async (_, reads) => {
    const deprecated = builtIn('b2', '1.0.0', { metadata: { version: '1.0.0-deprecated' } });
    const published = [builtIn('b1', '1.1.0'), deprecated, builtIn('new', '1.0.0'), ...MANY.slice(3)];
    const { live, asked } = await run(published, reads, { cacheDirectory: await warmed() });
    expect(asked.sort()).toEqual(['b0', 'b1', 'b2', 'new'].map((name) => `policyDefinitions/${name}`));
    expect(['b0', 'b1', 'new'].map((name) => versionsOf(live.builtIns, name))).toEqual([[], ['1.1.0'], ['1.0.0']]);
    expect(live.builtIns.summaries.find(({ name }) => name === 'b2').deprecated).toBe(true);
  });

  it('a version that it lacks is asked of Azure', async () => {
    const { live } = await run([...MANY, builtIn('b1', '0.9.0')], [want('b1', '0.*.*')], {
      cacheDirectory: await warmed(),
    });
    expect(versionsOf(live.builtIns, 'b1')).toEqual(['1.0.0', '0.9.0']);
  });

  it('a few do not pass for all', async () => {
    const { live } = await run(MANY, [ALL], { cacheDirectory: await warmed([want('b1')]) });
    expect(versionsOf(live.builtIns, 'b39')).toEqual(['1.0.0']);
  });

  it('its age is told when it cannot be checked', async () => {
    const prepare = (tenant) => {
      tenant.clock.advance(3 * 86_400_000);
      tenant.refuse(/ResourceGraph/);
    };
    const { reader, live } = await run(MANY, WANT_MANY, { cacheDirectory: await warmed(), prepare });
    expect(versionsOf(live.builtIns, 'b1')).toEqual(['1.0.0']);
    expect(reader.diagnostics).toMatchObject([
      { code: 'built-ins-unchecked', message: expect.stringContaining('3 days old') },
    ]);
  });

  it('refresh replaces it', async () => {
    const cacheDirectory = await warmed();
    const edited = [builtIn('b1', '1.0.0', { description: 'Edited in place.' })];
    await run(edited, [want('b1')], { cacheDirectory, refresh: true });
    const { live, asked } = await run(edited, [want('b1')], { cacheDirectory });
    expect([asked, live.builtIns.summaries[0].description]).toEqual([[], 'Edited in place.']);
  });

  it.each([
    ['emptied', () => ''],
    ['cut short', (text) => text.slice(0, -50)],
    ['altered', (text) => text.replace('audit', 'xudit')],
  ])('it heals when %s', async (_, damage) => {
    const cacheDirectory = await warmed();
    const file = join(cacheDirectory, readdirSync(cacheDirectory)[0], 'built-ins.catalog');
    writeFileSync(file, damage(readFileSync(file, 'latin1')), 'latin1');
    expect((await run(MANY, WANT_MANY, { cacheDirectory })).asked).toEqual(['policyDefinitions', 'policyDefinitions']);
    expect((await run(MANY, WANT_MANY, { cacheDirectory })).asked).toEqual([]);
  });
});

it('the cache is where EDICT_CACHE_DIR says, and otherwise in a folder of its own', () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('EDICT_CACHE_DIR', 'there');
  expect(defaultCacheDirectory()).toBe('there');
  vi.stubEnv('EDICT_CACHE_DIR', '');
  expect(defaultCacheDirectory()).toMatch(/[\\/]edict\b/);
});
