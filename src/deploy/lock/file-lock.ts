// The lock of an embedded emulator. It goes by the holder's process, not by the file's age: a killed run frees it at
// once, and a run that is slow or suspended does not lose it.

import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import type { Clock } from '../../model/clock.js';
import { EdictError } from '../../model/diagnostics.js';
import { describeSelf, type Lock, lockHeld, lockLost } from './lock.js';

/** The content of a lock file, format 1. */
interface Holder {
  readonly v: 1;
  readonly token: string;
  readonly description: string;
  readonly host: string;
  readonly pid: number;
  /** Tells the holder from a later process with the same ID, where the system says when a process began. */
  readonly birth?: string;
}

const CHECK_INTERVAL = 1000;
/** A file is empty for an instant between its creation and its first write. */
const TIME_TO_FILL = 1000;

/** A lock whose holder has died on this machine is taken over. */
export async function acquireFileLock(path: string, clock: Clock): Promise<Lock> {
  const { pid } = process;
  const self: Holder = {
    v: 1,
    token: randomUUID(),
    description: describeSelf(clock),
    host: hostname(),
    pid,
    birth: birthOf(pid),
  };
  try {
    mkdirSync(dirname(path), { recursive: true });
    await take(path, self, clock);
  } catch (error) {
    if (error instanceof EdictError) throw error;
    throw new EdictError('lock-failed', `Could not take the lock ${path}: ${(error as Error).message}`, {
      cause: error,
    });
  }
  const lost = new AbortController();
  const isOurs = () => holderOf(path)?.token === self.token;
  // On real time: a timer that never ends would keep a virtual clock running.
  const watch = setInterval(
    () => isOurs() || lost.abort(lockLost(path, 'its file was removed or replaced.')),
    CHECK_INTERVAL,
  );
  watch.unref();
  return {
    lost: lost.signal,
    async release() {
      clearInterval(watch);
      if (isOurs()) await rm(path).catch(() => {});
    },
  };
}

async function take(path: string, self: Holder, clock: Clock): Promise<void> {
  while (!create(path, self)) {
    if (holderOf(path) === undefined) await clock.sleep(TIME_TO_FILL);
    refuseIfHeld(path);
    // Of several who find the holder dead, only one at a time may look again and remove the file.
    const guard = `${path}.takeover`;
    await take(guard, self, clock);
    try {
      refuseIfHeld(path);
      rmSync(path, { force: true });
      if (create(path, self)) return;
    } finally {
      rmSync(guard, { force: true });
    }
  }
}

function create(path: string, self: Holder): boolean {
  try {
    writeFileSync(path, JSON.stringify(self), { flag: 'wx' });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

function refuseIfHeld(path: string): void {
  const holder = holderOf(path);
  if (holder === undefined || (holder.host === hostname() && !isRunning(holder))) return;
  throw lockHeld(path, holder.description, 'Wait for that run to end. If it is no longer running, delete the file.');
}

function holderOf(path: string): Holder | undefined {
  try {
    const holder = JSON.parse(readFileSync(path, 'utf8'));
    return Number.isInteger(holder.pid) && holder.pid > 0 ? holder : undefined;
  } catch {
    return undefined;
  }
}

function isRunning({ pid, birth }: Holder): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  return birth === undefined || birth === birthOf(pid);
}

/** On Linux, the tick at which a living process began. */
function birthOf(pid: number): string | undefined {
  try {
    const status = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
