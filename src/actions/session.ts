import { resolve } from 'node:path';
import { openTenant, type TenantReader } from '../azure/index.js';
import type { Clock } from '../model/clock.js';
import type { Cloud, DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { NOBODY } from '../model/stamp.js';
import { ResolveContext } from '../resolve/context.js';
import { Scopes } from '../resolve/scopes.js';
import { type Connection, targetOf, withConnection } from './connection.js';
import type { CommonOptions } from './options.js';
import { loadProject } from './project.js';

export interface TenantSession extends Connection {
  readonly tenant: TenantReader;
  readonly clock: Clock;
  /** A full ID. */
  readonly root: string;
  /** Whether a scope lies in the environment's `excludeScopes`. */
  readonly isExcluded: (scope: string) => boolean;
}

export interface Session extends TenantSession {
  readonly project: DeclaredProject;
}

/** With `writes`, the environment's lock is held. */
type SessionOptions = CommonOptions & { readonly writes?: boolean };

/** Reads the project, and opens its environment's tenant. Faults in the files end the command before any request. */
export async function withSession<T>(
  options: SessionOptions,
  diagnostics: Diagnostics,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const project = await loadProject(options, diagnostics);
  return withConnection(targetOf(project), options, async (connection) =>
    reporting(await openSession(connection, project), diagnostics, work),
  );
}

/** Opens a tenant with no project. `root` is a full ID. */
export function withTenant<T>(
  options: SessionOptions,
  { root, cloud = 'AzureCloud' }: { root: string; cloud?: Cloud },
  diagnostics: Diagnostics,
  work: (session: TenantSession) => Promise<T>,
): Promise<T> {
  const target = { name: '', cloud, directory: resolve(options.directory ?? '.') };
  return withConnection(target, options, async (connection) => {
    const { azure, signal } = connection;
    const tenant = await openTenant(azure, { ownership: { ...NOBODY, root }, signal });
    return reporting({ ...connection, tenant, clock: azure.clock, root, isExcluded: () => false }, diagnostics, work);
  });
}

/** A session that has read nothing but the hierarchy. */
export async function openSession(connection: Connection, project: DeclaredProject): Promise<Session> {
  const { azure, signal } = connection;
  // The names of excluded scopes can be looked up only once the hierarchy is read.
  const isExcluded = (scope: string): boolean => scopes.exclusionOf(scope) !== undefined;
  const excluded = project.environment.excludeScopes.length > 0 ? isExcluded : undefined;
  const tenant = await openTenant(azure, { ownership: project.ownership, excluded, signal });
  const scopes: Scopes = new Scopes(new ResolveContext(project, tenant.live, azure.time.now()));
  return { ...connection, tenant, project, root: project.environment.root, isExcluded, clock: azure.clock };
}

async function reporting<S extends TenantSession, T>(
  session: S,
  diagnostics: Diagnostics,
  work: (session: S) => Promise<T>,
): Promise<T> {
  try {
    return await work(session);
  } finally {
    diagnostics.add(session.tenant.diagnostics);
  }
}
