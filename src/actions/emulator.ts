import type { Cloud } from '../model/declared.js';
import { readBuiltInFolder } from '../project/built-in-folder.js';
import { systemClock } from './command.js';

export interface EmulatorOptions {
  /** The path of a tenant file. */
  readonly tenant: string;
  /** The default, 0, picks a free one. */
  readonly port?: number;
  /** The `built-in-policies` folder of Azure/azure-policy. */
  readonly builtIns?: string;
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
  const builtIns = options.builtIns === undefined ? undefined : await readBuiltInFolder(options.builtIns, 'AzureCloud');
  const emulator = await createEmulator({
    tenant,
    clock: systemClock,
    builtIns,
    cloud,
    lag,
    latency,
    throttle,
    dataDirectory,
  });
  const served = await serveEmulator(emulator, { port, tls });
  return {
    ...served,
    async close() {
      await served.close();
      await emulator.close();
    },
  };
}
