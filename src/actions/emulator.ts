import type { CatalogOptions } from '../catalog/catalog.js';
import type { Cloud } from '../model/declared.js';
import { systemClock } from './command.js';
import { catalogWith } from './session.js';

/** The catalogue gives its built-ins and roles. Aliases that are named here are served as the tenant's own. */
export interface EmulatorOptions extends CatalogOptions {
  /** The path of a tenant file. */
  readonly tenant: string;
  /** The default, 0, picks a free one. */
  readonly port?: number;
  /** Behave as this cloud does. The default is the tenant file's. */
  readonly cloud?: Cloud;
  /** In milliseconds, as is `latency`. */
  readonly lag?: number;
  readonly latency?: number;
  readonly throttle?: boolean;
  readonly tls?: boolean;
  /** A folder in which writes are kept from one start to the next. */
  readonly data?: string;
}

export interface RunningEmulator {
  readonly url: string;
  /** With `tls`, the self-signed certificate that clients must trust, as PEM. */
  readonly certificate?: string;
  close(): Promise<void>;
}

/** Serves a local Azure on 127.0.0.1. It rejects, with an error that has a `code` and a `remedy`, if it cannot start. */
export async function startEmulator(options: EmulatorOptions): Promise<RunningEmulator> {
  const { createEmulator, readTenantFile, serveEmulator } = await import('../emulator/index.js');
  const { port = 0, tls, cloud, lag, latency, throttle, data: dataDirectory } = options;
  const tenant = await readTenantFile(options.tenant);
  const { builtIns, aliases, roles } = catalogWith(tenant, { cloud: cloud ?? tenant.cloud ?? 'AzureCloud' }, options);
  const served = (options.aliases ?? options.catalog) === undefined ? undefined : aliases?.providers;
  const providers = served && [...served].map(([namespace, types]) => ({ namespace, resourceTypes: types() }));
  const emulator = await createEmulator({
    tenant: providers ? { ...tenant, providers } : tenant,
    clock: systemClock,
    builtIns,
    aliases,
    roles: roles && [...roles.values()],
    cloud,
    lag,
    latency,
    throttle,
    dataDirectory,
  });
  const server = await serveEmulator(emulator, { port, tls });
  return {
    ...server,
    async close() {
      await server.close();
      await emulator.close();
    },
  };
}
