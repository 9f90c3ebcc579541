import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { acquireFileLock } from '../../src/deploy/lock/file-lock.js';
import { scratchFolder } from '../support/scratch.js';
import { VirtualClock } from '../support/virtual-clock.js';

const clock = new VirtualClock();
const lockPath = (files) => join(scratchFolder(files), 'state', 'lock');

it('names its holder until it is released', async () => {
  const path = lockPath();
  const lock = await acquireFileLock(path, clock);
  const held = { code: 'lock-held', message: expect.stringContaining(`process ${process.pid}`) };
  await expect(acquireFileLock(path, clock)).rejects.toMatchObject(held);
  await lock.release();
  const next = await acquireFileLock(path, clock);
  await lock.release();
  expect(existsSync(path)).toBe(true);
  await next.release();
  expect(readdirSync(dirname(path))).toEqual([]);
});

it('goes to exactly one of those who find its holder killed', async () => {
  const path = lockPath();
  const script = `import { acquireFileLock } from '${new URL('../../src/deploy/lock/file-lock.ts', import.meta.url)}';
    await acquireFileLock(${JSON.stringify(path)}, { now: Date.now });
    console.log('held');
    process.stdin.resume();`;
  const holder = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  onTestFinished(() => holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  await expect(acquireFileLock(path, clock)).rejects.toThrow(`process ${holder.pid}`);
  holder.kill('SIGKILL');
  await once(holder, 'exit');
  // As if an earlier successor had been killed while taking over.
  writeFileSync(`${path}.takeover`, readFileSync(path));

  const attempts = await Promise.allSettled([1, 2, 3].map(() => acquireFileLock(path, clock)));
  expect(attempts.map(({ reason }) => reason?.code ?? 'taken').sort()).toEqual(['lock-held', 'lock-held', 'taken']);
  await attempts.find(({ value }) => value).value.release();
  expect(readdirSync(dirname(path))).toEqual([]);
});

it.each(['', '{"pid":', 'null'])('takes over a file that holds only "%s"', async (content) => {
  const path = lockPath({ 'state/lock': content });
  const lock = await acquireFileLock(path, clock);
  expect(JSON.parse(readFileSync(path, 'utf8')).pid).toBe(process.pid);
  await lock.release();
});

it.runIf(process.platform === 'linux')('is not fooled by a process ID that has been used again', async () => {
  const path = lockPath();
  const first = await acquireFileLock(path, clock);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), birth: '1', token: 'old' }));
  await first.release();
  await (await acquireFileLock(path, clock)).release();
  expect(existsSync(path)).toBe(false);
});

it('leaves a holder on another machine alone', async () => {
  const path = lockPath({
    'state/lock': { v: 1, pid: 2 ** 30, host: 'another machine', description: 'a build agent' },
  });
  await expect(acquireFileLock(path, clock)).rejects.toThrow('held by a build agent');
});

it('is lost when its file is removed', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const path = lockPath();
  const lock = await acquireFileLock(path, clock);
  vi.advanceTimersByTime(5000);
  expect(lock.lost.aborted).toBe(false);
  rmSync(path);
  vi.advanceTimersByTime(1000);
  expect(lock.lost.reason.code).toBe('lock-lost');
  await lock.release();
});

it('explains a place that cannot hold a lock', async () => {
  await expect(acquireFileLock(lockPath({ state: 'a file' }), clock)).rejects.toMatchObject({ code: 'lock-failed' });
});
