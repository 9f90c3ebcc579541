import { cachedBuiltIns, openTenant } from '../azure/index.js';
import { type BuiltIns, NO_BUILT_INS } from '../model/catalog.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostic } from '../model/diagnostics.js';
import type { Live } from '../model/live.js';
import { ScopeTree } from '../model/scope-tree.js';
import { readBuiltInFolder } from '../project/index.js';
import { resolve } from '../resolve/index.js';
import { cacheDirectoryOf, isEmbedded, targetOf, withConnection } from './connection.js';
import type { CommonOptions } from './options.js';
import type { Session } from './session.js';
import { systemClock } from './system-clock.js';

export interface Resolved {
  readonly desired: Desired;
  readonly live: Live;
  readonly diagnostics: readonly Diagnostic[];
}

export interface OfflineOptions {
  /** The `built-in-policies` folder of Azure/azure-policy. */
  readonly builtIns?: string;
}

/** Resolves the project, reading from the tenant whatever that takes. */
export async function resolveLive({ project, tenant, azure }: Session): Promise<Resolved> {
  for (;;) {
    const { live } = tenant;
    const { desired, diagnostics, reads } = resolve(project, live, azure.time.now());
    if (reads.length === 0) return { desired, live, diagnostics };
    await tenant.read(reads);
  }
}

export async function resolveOffline(
  project: DeclaredProject,
  options: CommonOptions & OfflineOptions,
): Promise<Resolved> {
  const live: Live = {
    offline: true,
    tree: new ScopeTree([{ id: project.environment.root }]),
    objects: new Map(),
    grants: new Map(),
    resources: new Map(),
    roles: new Map(),
    builtIns: await offlineBuiltIns(project, options),
    outcomes: new Map(),
  };
  const { desired, diagnostics } = resolve(project, live, (options.clock ?? systemClock).now());
  return { desired, live, diagnostics };
}

async function offlineBuiltIns(project: DeclaredProject, options: CommonOptions & OfflineOptions): Promise<BuiltIns> {
  const { environment, ownership } = project;
  const folder = options.builtIns ?? environment.builtIns;
  if (folder !== undefined) return readBuiltInFolder(folder, environment.cloud);
  if (isEmbedded(environment, options)) {
    return withConnection(targetOf(project), { ...options, writes: false }, async ({ azure }) => {
      const tenant = await openTenant(azure, { ownership });
      return (await tenant.read([{ what: 'builtIns', id: '' }])).builtIns;
    });
  }
  const cacheDirectory = cacheDirectoryOf(options);
  const { endpoint } = options;
  const cached = cacheDirectory && (await cachedBuiltIns({ cloud: environment.cloud, endpoint, cacheDirectory }));
  return cached || NO_BUILT_INS;
}
