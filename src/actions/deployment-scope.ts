// The way to a tenant for someone who may have no project, and no right but Reader at one scope.

import { resolve } from 'node:path';
import { type Connection, findContainer, openSession, type Session } from '../deploy/session.js';
import type { Cloud, DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { managementGroupScope, resourceGroupOf, scopeLevel, subscriptionOf } from '../model/ids.js';
import { tidyId } from '../resolve/scope-names.js';
import { subscriptionNamed } from '../suspension/session.js';
import { type CommonOptions, halt } from './command.js';
import { embeddedTenantOf, openAt, reporting, type Target, withConnection } from './session.js';

export interface ScopeOptions extends CommonOptions {
  /** A tenant file from `import`, to take the policy from with no sign-in. */
  readonly snapshot?: string;
  /** With no project. */
  readonly cloud?: Cloud;
}

const FORMS = "Give a full ID, SUBSCRIPTION/RESOURCE-GROUP, a subscription's ID or name, or a management group's name.";

/** The snapshot's, if one is named, and else the project's own. */
export async function targetFor(own: Target, options: ScopeOptions): Promise<Target> {
  const { snapshot, cloud = own.cloud } = options;
  // A target without a name has no project, whose settings would name the cloud.
  if (snapshot === undefined) return own.name === '' ? { ...own, cloud } : own;
  if (options.endpoint !== undefined)
    throw new EdictError('invalid-option', 'A snapshot takes the place of an endpoint.', {
      remedy: 'Give one of --snapshot and --endpoint.',
    });
  const target = { ...own, tenantId: undefined, emulator: resolve(snapshot), isSnapshot: true as const };
  // Not a copy: the tenant file that has been read is cached by this object.
  return Object.assign(target, { cloud: (await embeddedTenantOf(target, options))?.cloud ?? cloud });
}

/** With `project`, the session is that of its whole root. */
export function withScope<T>(
  { target, project, text }: { target: Target; project?: DeclaredProject; text: string },
  options: ScopeOptions,
  diagnostics: Diagnostics,
  work: (session: Session, scope: string) => Promise<T>,
): Promise<T> {
  return withConnection(target, options, async (connection) => {
    const whole = project && (await openSession(connection, project));
    const scope =
      whole && project
        ? (findContainer(whole.tenant.live, project, text, diagnostics) ?? halt())
        : await scopeNamed(connection, text);
    const session: Session =
      whole ?? (await openAt(connection, scope).catch((error: unknown) => Promise.reject(asScopeFault(error, text))));
    return reporting(session, diagnostics, () => work(session, resourceGroupOf(scope) ?? scope));
  });
}

async function scopeNamed(connection: Connection, text: string): Promise<string> {
  const id = tidyId(text);
  if (subscriptionOf(id) !== undefined || scopeLevel(id) === 'managementGroup') return id;
  const [first = '', group, ...rest] = text.split('/');
  const subscription = first === '' || rest.length > 0 ? undefined : await subscriptionNamed(connection, first);
  if (subscription !== undefined) return group ? `${subscription}/resourceGroups/${group}` : subscription;
  if (group === undefined) return managementGroupScope(first);
  throw unknownScope(text);
}

function asScopeFault(error: unknown, text: string): unknown {
  return error instanceof EdictError && error.code === 'root-not-found' ? unknownScope(text, error) : error;
}

function unknownScope(text: string, cause?: EdictError): EdictError {
  return new EdictError('unknown-scope', `There is no scope "${text}" that you may read.`, { remedy: FORMS, cause });
}
