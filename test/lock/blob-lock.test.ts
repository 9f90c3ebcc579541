import { spawn } from 'node:child_process';
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { systemClock } from '../../src/actions/command.js';
import { acquireBlobLock } from '../../src/deploy/lock/blob-lock.js';
import { scripted } from '../azure/scripted.js';
import { codesOf, countsIn, denying, filesOf } from '../support/policies.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';

const client = async (options) => (await scripted(() => Response.error(), options)).azure;

describe('against Azurite', () => {
  const key = randomBytes(32);
  const clock = new VirtualClock();
  let [azurite, account, azure] = [];

  /** An account-wide shared access signature. */
  function signature(sp = 'rcw') {
    const terms = { sp, ss: 'b', srt: 'co', se: '2099-01-01T00:00:00Z', sv: '2019-12-12' };
    const signed = ['locks', terms.sp, terms.ss, terms.srt, '', terms.se, '', '', terms.sv, ''].join('\n');
    return new URLSearchParams({ ...terms, sig: createHmac('sha256', key).update(signed).digest('base64') });
  }
  const urlOf = (blob, permissions) => `${account}/${blob}?${signature(permissions)}`;

  beforeAll(async () => {
    const main = createRequire(import.meta.url).resolve('azurite/dist/src/blob/main.js');
    const flags =
      '--blobHost 127.0.0.1 --blobPort 0 --disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent';
    const env = { ...process.env, AZURITE_ACCOUNTS: `locks:${key.toString('base64')}` };
    azurite = spawn(process.execPath, [main, ...flags.split(' ')], {
      env,
      cwd: tmpdir(),
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    account = await new Promise((resolve, reject) => {
      azurite.once('exit', () => reject(new Error('Azurite did not start.')));
      azurite.stdout.on('data', (text) => {
        const origin = /listens on (http:\S+)/.exec(text)?.[1];
        if (origin) resolve(`${origin}/locks`);
      });
    });
    azure = await client();
  });
  afterAll(() => azurite?.kill('SIGKILL'));

  it('creates the blob, names its holder to a second run, and frees it on release', async () => {
    const options = { url: urlOf('first/prod.lock'), azure, clock };
    const lock = await acquireBlobLock(options);
    const error = await acquireBlobLock(options).catch((caught) => caught);
    expect(error).toMatchObject({ code: 'lock-held', message: expect.stringContaining(`process ${process.pid}`) });
    expect(inspect(error)).not.toContain('sig=');
    await lock.release();
    await (await acquireBlobLock(options)).release();
    expect(lock.lost.aborted).toBe(false);
  });

  it('keeps a second apply out, and stops a run whose lease is broken', async () => {
    const lock = urlOf('runs/prod.lock');
    const settings = { ...SETTINGS, environments: { prod: { ...SETTINGS.environments.prod, lock } } };
    const assigning = (name) => filesOf({ definitions: [denying('d')], assignments: [{ name, policy: 'd' }] });
    const files = { 'edict.yaml': settings, ...assigning('a') };
    // Storage keeps real time, so this run must too.
    const workspace = await createWorkspace({ files, clock: systemClock });
    await workspace.deploy();
    workspace.write(assigning('b'));
    const headers = { 'x-ms-lease-action': 'break', 'x-ms-lease-break-period': '0' };
    const confirm = async () => {
      expect(codesOf(await workspace.apply())).toEqual(['lock-held']);
      await fetch(`${lock}&comp=lease`, { method: 'PUT', headers });
      return true;
    };
    const result = await workspace.apply({ confirm, settle: 3_600_000 });
    expect([result.status, codesOf(result), countsIn(workspace).assignments]).toEqual(['failed', ['lock-lost'], 2]);
    await workspace.deploy();
  });

  it('goes to one of several runs that start together', async () => {
    const options = { url: urlOf('second/prod.lock'), azure, clock };
    const attempts = await Promise.allSettled([1, 2, 3].map(() => acquireBlobLock(options)));
    expect(attempts.map(({ reason }) => reason?.code ?? 'taken').sort()).toEqual(['lock-held', 'lock-held', 'taken']);
    await attempts.find(({ value }) => value).value.release();
  });

  it('is renewed until someone breaks the lease', async () => {
    const url = urlOf('third/prod.lock');
    const own = new VirtualClock();
    const start = own.now();
    const lock = await acquireBlobLock({ url, azure, clock: own });
    await vi.waitUntil(() => own.now() > start + 60_000 || lock.lost.aborted, { timeout: 60_000 });
    expect(lock.lost.aborted).toBe(false);
    const lost = once(lock.lost, 'abort');
    const headers = { 'x-ms-lease-action': 'break', 'x-ms-lease-break-period': '0' };
    expect((await fetch(`${url}&comp=lease`, { method: 'PUT', headers })).status).toBe(202);
    await lost;
    expect(lock.lost.reason).toMatchObject({ code: 'lock-lost', message: expect.stringContaining('refused to renew') });
    await lock.release();
  });

  it('explains a signature that may not write, without showing it', async () => {
    const error = await acquireBlobLock({ url: urlOf('fourth/prod.lock', 'r'), azure, clock }).catch(
      (caught) => caught,
    );
    expect(error).toMatchObject({ code: 'lock-failed', message: expect.stringContaining('403') });
    expect(inspect(error)).not.toContain('sig=');
  });
});

describe('against a script', () => {
  const BLOB = 'https://account.blob.core.windows.net/locks/prod';
  const credential = { getToken: async (scope) => ({ token: scope, expiresOnTimestamp: Number.POSITIVE_INFINITY }) };

  async function acquire(url, answer = () => new Response(), options = {}) {
    const clock = new VirtualClock();
    const start = clock.now();
    const seen = [];
    const transport = async (request) => {
      seen.push(request);
      return answer(request.headers.get('x-ms-lease-action'), clock.now() - start);
    };
    const azure = await client({ endpoint: undefined, credential, ...options });
    return { lock: await acquireBlobLock({ url, azure, clock, transport }), azure, seen, clock, start };
  }

  it.each([
    ["the cloud's blob host gets a token for Storage", BLOB, 'Bearer https://storage.azure.com/.default'],
    ['a signed URL gets none', 'https://elsewhere.invalid/locks/prod?sig=a%2Bb%3D', null],
    ['loopback gets the placeholder', 'http://127.0.0.1/account/locks/prod', 'Bearer edict-placeholder'],
  ])('%s', async (_, url, authorization) => {
    const { lock, seen } = await acquire(url);
    await lock.release();
    expect(seen.map(({ headers }) => headers.get('authorization'))).toEqual(Array(3).fill(authorization));
    expect(seen[0].url.startsWith(url)).toBe(true);
  });

  it.each([
    ['plain HTTP', 'http://account.blob.core.windows.net/locks/prod?sig=SECRET'],
    ['another host', 'https://account.blob.core.windows.net.invalid/locks/prod'],
    ["another cloud's host", 'https://account.blob.core.chinacloudapi.cn/locks/prod'],
    ['a container alone', 'https://account.blob.core.windows.net/locks?sig=SECRET'],
    ['text that is no URL', 'locks/prod?sig=SECRET'],
    ['a sign-in for a run against an emulator', BLOB, { endpoint: 'http://127.0.0.1' }],
  ])('refuses %s', async (_, url, options) => {
    const answer = vi.fn();
    const error = await acquire(url, answer, options).catch((caught) => caught);
    expect(error.code).toBe('lock-url-refused');
    expect(inspect(error)).not.toContain('SECRET');
    expect(answer).not.toHaveBeenCalled();
  });

  it('outlasts a short outage', async () => {
    const { lock, clock } = await acquire(
      BLOB,
      (_, at) => new Response(null, { status: at < 15_000 && at > 1000 ? 503 : 200 }),
    );
    await clock.sleep(120_000);
    expect(lock.lost.aborted).toBe(false);
    await lock.release();
  });

  const GRANT = '/subscriptions/1/providers/Microsoft.Authorization/roleAssignments/1';

  /** Gives the time at which a write leaves, or undefined if it is abandoned. */
  async function writeUnder({ azure, lock, clock, start }) {
    let sentAt = null;
    const onSend = () => {
      sentAt = clock.now() - start;
      throw new Error('Sent.');
    };
    await azure.send({ ...azure.routeOf(GRANT), method: 'DELETE', signal: lock.lost, onSend }).catch(() => {});
    return sentAt ?? undefined;
  }

  it('survives a stall that outlasts the lease, and renews before the next write', async () => {
    const held = await acquire(BLOB);
    held.clock.advance(100_000);
    held.seen.length = 0;
    expect(await writeUnder(held)).toBe(100_000);
    expect([held.lock.lost.aborted, held.seen[0].headers.get('x-ms-lease-action')]).toEqual([false, 'renew']);
    await held.lock.release();
  });

  it('sends no write if someone took the lease during a stall', async () => {
    const taken = { status: 409, headers: { 'x-ms-error-code': 'LeaseIdMismatchWithLeaseOperation' } };
    const held = await acquire(BLOB, (action) => new Response(null, action === 'renew' ? taken : {}));
    held.clock.advance(100_000);
    expect(await writeUnder(held)).toBeUndefined();
    expect(held.lock.lost.reason.code).toBe('lock-lost');
    await held.lock.release();
  });

  it('holds writes back while Storage is out, once the lease may have run out', async () => {
    const held = await acquire(BLOB, (_, at) => new Response(null, { status: at > 1000 && at < 90_000 ? 503 : 200 }));
    await held.clock.sleep(26_000);
    expect(await writeUnder(held)).toBeGreaterThanOrEqual(90_000);
    await held.lock.release();
  });

  it('is given up when Storage stays out for minutes', async () => {
    const answer = (action) => (action === 'renew' ? Promise.reject(new Error('socket hang up')) : new Response());
    const held = await acquire(BLOB, answer);
    await held.clock.sleep(26_000);
    expect(await writeUnder(held)).toBeUndefined();
    expect(held.lock.lost.reason.message).toContain('socket hang up');
    await held.lock.release();
  });
});
