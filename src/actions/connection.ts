// The one way to a tenant. The embedded emulator sits behind the same client as Azure.
import { join } from 'node:path';
import type { Lock } from '../apply/lock/index.js';
import { type Azure, connect, defaultCacheDirectory } from '../azure/index.js';
import type { DeclaredProject, Environment } from '../model/declared.js';
import type { CommonOptions } from './options.js';
import { systemClock } from './system-clock.js';

/** Where a command goes. */
export interface Target extends Pick<Environment, 'name' | 'cloud' | 'tenantId' | 'emulator' | 'builtIns' | 'lock'> {
  /** The project's folder, which holds the embedded emulator's state. */
  readonly directory: string;
}

export interface Connection {
  readonly azure: Azure;
  /** Aborts when the caller's signal does, or when the lock is lost. */
  readonly signal: AbortSignal;
  /** Lets other runs have the tenant, where they can share it with this one. */
  readonly unlock?: () => Promise<void>;
}

const EMBEDDED_ENDPOINT = 'http://127.0.0.1';

export function targetOf({ environment, directory }: DeclaredProject): Target {
  return { ...environment, directory };
}

export function cacheDirectoryOf({ cacheDirectory }: CommonOptions): string | undefined {
  return cacheDirectory === false ? undefined : (cacheDirectory ?? defaultCacheDirectory());
}

export function isEmbedded(target: Pick<Target, 'emulator'>, options: CommonOptions): boolean {
  return target.emulator !== undefined && options.endpoint === undefined;
}

/** A command that `writes` holds the environment's lock from before its first read. */
export async function withConnection<T>(
  target: Target,
  options: CommonOptions & { readonly writes?: boolean },
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { clock = systemClock, random = Math.random } = options;
  const settings = { ...options, clock, random, cloud: target.cloud, tenantId: target.tenantId };
  const dataDirectory = join(target.directory, '.edict', target.name);
  const stop = new AbortController();
  const cleanUps: (() => unknown)[] = [];
  const stopOn = (signal: AbortSignal | undefined): void => {
    const abort = (): void => stop.abort(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    cleanUps.push(() => signal?.removeEventListener('abort', abort));
  };
  const hold = (lock: Lock): void => {
    cleanUps.push(() => lock.release());
    stopOn(lock.lost);
  };
  try {
    stopOn(options.signal);
    if (target.emulator === undefined || !isEmbedded(target, options)) {
      const azure = await connect({ ...settings, cacheDirectory: cacheDirectoryOf(options) });
      if (!options.writes || target.lock === undefined) return await work({ azure, signal: stop.signal });
      const lock = await (await import('../apply/lock/index.js')).acquireBlobLock({ url: target.lock, azure, clock });
      hold(lock);
      return await work({ azure, signal: stop.signal, unlock: () => lock.release() });
    }
    if (options.writes) {
      hold(await (await import('../apply/lock/index.js')).acquireFileLock(`${dataDirectory}.lock`, systemClock));
    }
    const { createEmulator, readTenantFile } = await import('../emulator/index.js');
    const tenant = await readTenantFile(target.emulator);
    const emulator = await createEmulator({ tenant, clock, builtIns: target.builtIns, dataDirectory });
    cleanUps.push(() => emulator.close());
    const embedded = { endpoint: EMBEDDED_ENDPOINT, transport: emulator.fetch, cacheDirectory: undefined };
    return await work({ azure: await connect({ ...settings, ...embedded }), signal: stop.signal });
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
