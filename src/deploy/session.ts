// A connection is a signed-in client. A session is a connection with one reading of the tenant, so a run that plans
// again opens another session on the same connection.

import { type Azure, listResources, openTenant, type TenantReader } from '../azure/index.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, withoutPosition } from '../model/diagnostics.js';
import type { EdictEvent } from '../model/events.js';
import { isNamed, managementGroupScope, scopeLevel } from '../model/ids.js';
import { type Live, type Read, readKey } from '../model/live.js';
import { shellWord } from '../model/wording.js';
import { compute, type Work } from '../model/work.js';
import { ResolveContext } from '../resolve/context.js';
import { resolve } from '../resolve/index.js';
import { ScopeNames, tidyId } from '../resolve/scope-names.js';
import { Scopes } from '../resolve/scopes.js';

export interface Connection {
  readonly azure: Azure;
  /** Aborts when the caller's signal does, or when the lock is lost. */
  readonly signal: AbortSignal;
  readonly onEvent?: (event: EdictEvent) => void;
  /** Lets other runs have the tenant, where they can share it with this one. */
  readonly unlock?: () => Promise<void>;
}

export interface Session extends Connection {
  readonly tenant: TenantReader;
  /** A full ID. */
  readonly root: string;
  /** Whether a scope lies in the environment's `excludeScopes`. */
  readonly isExcluded: (scope: string) => boolean;
}

/** A session that has read nothing but the hierarchy. */
export async function openSession(
  connection: Connection,
  project: DeclaredProject,
  foreseen?: readonly Read[],
): Promise<Session> {
  const { azure, signal } = connection;
  // The names of excluded scopes can be looked up only once the hierarchy is read.
  const isExcluded = (scope: string): boolean => scopes.exclusionOf(scope) !== undefined;
  const excluded = project.environment.excludeScopes.length > 0 ? isExcluded : undefined;
  const tenant = await openTenant(azure, { ownership: project.ownership, excluded, foreseen, signal });
  const scopes: Scopes = new Scopes(new ResolveContext(project, tenant.live, azure.time.now()));
  return { ...connection, tenant, root: project.environment.root, isExcluded };
}

/** A scope as the files or a plan would write it. One that is not found is an error, and gives undefined. */
export async function findScope(
  session: Session,
  project: DeclaredProject,
  text: string,
  diagnostics: Diagnostics,
): Promise<string | undefined> {
  const [, container = text, resource] = /^([^/]+\/[^/]+)\/([^/]+)$/.exec(scopeLevel(tidyId(text)) ? '' : text) ?? [];
  const groupId = findContainer(session.tenant.live, project, container, diagnostics);
  if (groupId === undefined || resource === undefined) return groupId;
  const ids = (await listResources(session, `${groupId}/resources`))
    .map(({ id }) => String(id))
    .filter((id) => isNamed(id, resource));
  if (ids.length === 1) return ids[0];
  const [message, remedy] =
    ids.length === 0
      ? [
          `${container} holds no resource "${resource}".`,
          `If it is still to be created, name its resource group: ${shellWord(container)}.`,
        ]
      : [`"${text}" names ${ids.length} resources: ${ids.join(', ')}.`, 'Give the full ID of the one you mean.'];
  return diagnostics.error(undefined, ids.length === 0 ? 'unknown-scope' : 'ambiguous-scope', message, remedy);
}

/** As `findScope`, for all that is named without listing resources. */
export function findContainer(
  live: Live,
  project: DeclaredProject,
  text: string,
  diagnostics: Diagnostics,
): string | undefined {
  const context = new ResolveContext(project, live, 0);
  // A plan prints a group's own name, which `groupNames` must not be applied to again.
  const printed = managementGroupScope(text);
  const isPrinted = project.environment.groupNames && live.tree.contains(project.environment.root, printed);
  const found = new ScopeNames(context).find({
    text: isPrinted && !text.includes('/') ? printed : (/^[^/]*\(([\da-f-]{36})\)$/i.exec(text)?.[1] ?? text),
    position: project.environment.origin,
  });
  diagnostics.add(context.diagnostics.all.map(withoutPosition));
  return found;
}

/** Resolves the project, reading from the tenant whatever that takes. */
export function resolveLive(session: Session, project: DeclaredProject) {
  return untilAnswered(session.tenant, (live) => computeIn(session, resolve(project, live, session.azure.time.now())));
}

/** Runs long work so that the lock is still renewed, and so that it stops with the command. */
export function computeIn<T>({ azure, signal, onEvent }: Connection, work: Work<T>): Promise<T> {
  return compute(work, { clock: azure.clock, signal, onEvent });
}

/** So many take seconds to answer. */
const MANY_READS = 2000;

export function announce(reads: readonly Read[], { onEvent }: Session): void {
  if (reads.length >= MANY_READS) onEvent?.({ type: 'progress', message: 'Reading the tenant.' });
}

/** Reads from the tenant, and says so if that will take a while. */
export function readIn(session: Session, reads: readonly Read[]): Promise<Live> {
  announce(reads, session);
  return session.tenant.read(reads);
}

// A pure stage cannot read the tenant. It returns the reads that it lacks, and is run again once they are answered.

/** Each round follows one more reference, and a real tenant needs about ten. */
const MAX_READ_ROUNDS = 100;

/** Gives the stage's first result that lacks nothing, with the live state that it came from. `read` may wrap the tenant's own. */
export async function untilAnswered<Result extends { readonly reads: readonly Read[] }>(
  tenant: Pick<TenantReader, 'live' | 'read'>,
  stage: (live: Live) => Result | Promise<Result>,
  read: (reads: readonly Read[], result: Result) => Promise<unknown> = (reads) => tenant.read(reads),
): Promise<Result & { readonly live: Live }> {
  for (let round = 0; ; round++) {
    const result = await stage(tenant.live);
    const [first] = result.reads;
    if (first === undefined) return { ...result, live: tenant.live };
    if (round === MAX_READ_ROUNDS) {
      const message = `After ${MAX_READ_ROUNDS} rounds of reading, more is still needed, such as: ${readKey(first)}`;
      throw new EdictError('read-failed', message, {
        remedy: 'Run the command again. If this lasts, please report it.',
      });
    }
    await read(result.reads, result);
  }
}
