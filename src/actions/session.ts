// The one way to a tenant. The embedded emulator sits behind the same client as Azure.

import { join, resolve } from 'node:path';
import { cachedPartIn, cacheFolder, updatedCatalogIn } from '../azure/cache-folder.js';
import { originOf } from '../azure/clouds.js';
import { connect, defaultCacheDirectory, openTenant, readAliases } from '../azure/index.js';
import { Catalog } from '../catalog/catalog.js';
import type { Lock } from '../deploy/lock/lock.js';
import { type Connection, openSession, type Session } from '../deploy/session.js';
import type { Tenant } from '../emulator/tenant-file.js';
import { type AliasTable, providerListOf } from '../model/aliases.js';
import { memoize } from '../model/collections.js';
import type { Cloud, DeclaredProject, Environment } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { subscriptionOf } from '../model/ids.js';
import { NOBODY } from '../model/stamp.js';
import { type CommonOptions, systemClock } from './command.js';

/** Where a command goes. */
export interface Target
  extends Pick<Environment, 'name' | 'cloud' | 'tenantId' | 'emulator' | 'builtIns' | 'catalog' | 'lock'> {
  /** The project's folder, which holds the embedded emulator's state. */
  readonly directory: string;
  /** `emulator` is a snapshot, which is served as it is and keeps no state. */
  readonly isSnapshot?: true;
}

/** With `writes`, the environment's lock is held. */
type SessionOptions = CommonOptions & { readonly writes?: boolean };

const EMBEDDED_ENDPOINT = 'http://127.0.0.1';

export function targetOf({ environment, directory }: DeclaredProject): Target {
  return { ...environment, directory };
}

export function cacheDirectoryOf(options: CommonOptions): string | undefined {
  const { cacheDirectory } = options;
  return cacheDirectory === false ? undefined : (cacheDirectory ?? defaultCacheDirectory());
}

export function isEmbedded(target: Pick<Target, 'emulator'>, options: CommonOptions): boolean {
  return target.emulator !== undefined && options.endpoint === undefined;
}

/** The catalogue that is at hand for a target, without asking its tenant. */
export async function catalogFor(target: Target, options: CommonOptions): Promise<Catalog> {
  return catalogWith(await embeddedTenantOf(target, options), target, options);
}

const tenantFiles = new WeakMap<Target, Promise<Tenant>>();

export async function embeddedTenantOf(target: Target, options: CommonOptions): Promise<Tenant | undefined> {
  const { emulator } = target;
  if (emulator === undefined || !isEmbedded(target, options)) return undefined;
  const { readTenantFile } = await import('../emulator/tenant-file.js');
  return memoize(tenantFiles, target, () => readTenantFile(emulator));
}

export function catalogWith(
  embedded: Tenant | undefined,
  { cloud, builtIns, catalog }: Pick<Target, 'cloud' | 'builtIns' | 'catalog'>,
  options: CommonOptions,
): Catalog {
  const directory = cacheDirectoryOf(options);
  const folder = directory && !embedded ? cacheFolder(directory, cloud, originOf(cloud, options.endpoint)) : undefined;
  const found = new Catalog({
    cloud,
    now: (options.clock ?? systemClock).now(),
    catalog: options.catalog ?? catalog,
    // A flag wins over the settings, whichever of the two it names.
    builtIns: options.builtIns ?? (options.catalog === undefined ? builtIns : undefined),
    aliases: options.aliases,
    roles: options.roles,
    cache:
      directory === undefined
        ? undefined
        : {
            updated: updatedCatalogIn(directory, cloud),
            builtIns: folder && cachedPartIn(folder, 'built-ins'),
            aliases: folder && cachedPartIn(folder, 'aliases'),
          },
    tenantProviders: embedded && providerListOf(embedded.providers ?? []),
  });
  found.check(options);
  return found;
}

/** For a command that does not sign in. An emulator needs no sign-in, and so is asked; Azure is only on `refresh`. */
export async function offlineAliases(
  target: Target,
  catalog: Catalog,
  options: CommonOptions,
  diagnostics: Diagnostics,
): Promise<AliasTable | undefined> {
  const asks = options.aliases === undefined && !isEmbedded(target, options) && (options.refresh || options.endpoint);
  if (!asks) return catalog.aliases;
  const own = await withConnection(target, { ...options, writes: false }, (connection) =>
    readAliases({ ...connection, diagnostics }),
  );
  return catalog.aliasesBeside(own);
}

/** A command that `writes` holds the environment's lock from before its first read. */
export async function withConnection<T>(
  target: Target,
  options: SessionOptions,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { clock = systemClock, random = Math.random } = options;
  const tenant = await embeddedTenantOf(target, options);
  const catalog = catalogWith(tenant, target, options);
  const settings = { ...options, clock, random, catalog, cloud: target.cloud, tenantId: target.tenantId };
  const dataDirectory = join(target.directory, '.edict', target.name);
  const stop = new AbortController();
  const hooks = { signal: stop.signal, onEvent: options.onEvent };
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
    if (tenant === undefined) {
      const azure = await connect({ ...settings, cacheDirectory: cacheDirectoryOf(options) });
      if (!options.writes || target.lock === undefined) return await work({ azure, ...hooks });
      const { acquireBlobLock } = await import('../deploy/lock/blob-lock.js');
      const lock = await acquireBlobLock({ url: target.lock, azure, clock });
      hold(lock);
      return await work({ azure, ...hooks, unlock: () => lock.release() });
    }
    if (options.writes) {
      hold(await (await import('../deploy/lock/file-lock.js')).acquireFileLock(`${dataDirectory}.lock`, systemClock));
    }
    const { createEmulator } = await import('../emulator/index.js');
    const { builtIns, aliases, roles } = catalog;
    const emulator = await createEmulator({
      tenant: { cloud: target.cloud, ...tenant },
      clock,
      builtIns,
      aliases,
      roles: roles && [...roles.values()],
      dataDirectory: target.isSnapshot ? undefined : dataDirectory,
    });
    cleanUps.push(() => emulator.close());
    const embedded = { endpoint: EMBEDDED_ENDPOINT, transport: emulator.fetch, cacheDirectory: undefined };
    return await work({ azure: await connect({ ...settings, ...embedded }), ...hooks });
  } finally {
    // What was read ahead and never needed must not outlast the command.
    stop.abort();
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

/** Opens the tenant of a project's environment. */
export function withProjectSession<T>(
  options: SessionOptions,
  project: DeclaredProject,
  diagnostics: Diagnostics,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return withConnection(targetOf(project), options, async (connection) =>
    reporting(await openSession(connection, project), diagnostics, work),
  );
}

/** Opens a tenant with no project. `root` is a full ID. */
export function withTenant<T>(
  options: SessionOptions,
  { root, cloud = 'AzureCloud' }: { root: string; cloud?: Cloud },
  diagnostics: Diagnostics,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const target = { name: '', cloud, directory: resolve(options.directory ?? '.') };
  return withConnection(target, options, async (connection) =>
    reporting(await openAt(connection, root), diagnostics, work),
  );
}

export async function openAt(connection: Connection, root: string): Promise<Session> {
  const tenant = await openTenant(connection.azure, { ownership: { ...NOBODY, root }, signal: connection.signal });
  return { ...connection, tenant, root: subscriptionOf(root) ?? root, isExcluded: () => false };
}

/** Adds the diagnostics of the session's reads, however the work ends. */
export async function reporting<T>(
  session: Session,
  diagnostics: Diagnostics,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  try {
    return await work(session);
  } finally {
    diagnostics.add(session.tenant.diagnostics);
  }
}
