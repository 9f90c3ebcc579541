// The roles that an identity holds, as Azure lists them.

import {
  AzureError,
  getGrant,
  getRole,
  type HeldGrant,
  isGone,
  listGrantsInEffect,
  unlessRefused,
} from '../azure/index.js';
import { memoize } from '../model/collections.js';
import { subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf } from '../model/ids.js';
import { type Grant, grantId } from '../model/kinds/grant.js';
import type { FailedRead } from '../model/live.js';
import { allows, knownRoleNamed, type RoleDefinition, roleName } from '../model/roles.js';
import { failedRead } from './reads.js';
import type { ComplianceSession } from './session.js';

/** `gone`: the scope does not exist. `unread`: there is no telling. */
export type RoleStatus =
  | { readonly status: 'held'; readonly grant: HeldGrant }
  | { readonly status: 'missing' | 'gone' }
  | { readonly status: 'unread'; readonly failure: FailedRead };

const OWNER = knownRoleNamed('Owner');

/** It remembers its answers: make another to read afresh. */
export class Grants {
  readonly #session: ComplianceSession;
  readonly #lists = new Map<string, Promise<HeldGrant[]>>();
  readonly #singles = new Map<string, Promise<HeldGrant | undefined>>();
  readonly #roles = new Map<string, Promise<RoleDefinition | undefined>>();

  constructor(session: ComplianceSession) {
    this.#session = session;
  }

  /** Anyone's grants that are in effect at a scope, inherited ones included. */
  at(scope: string): Promise<HeldGrant[]> {
    return memoize(this.#lists, idKey(scope), () => listGrantsInEffect(this.#session, scope));
  }

  /** Undefined if it is gone. */
  get(id: string): Promise<HeldGrant | undefined> {
    return memoize(this.#singles, idKey(id), () => getGrant(this.#session, id));
  }

  /**
   * Whether a principal holds a role at a scope, or any role if none is named. Owner stands in for every other.
   * A list may be stale either way, so a GET confirms what it shows, and looks for a grant that Edict has just made.
   */
  async holding(principalId: string, { scope, role }: { scope: string; role?: string }): Promise<RoleStatus> {
    const serves = (grant: Grant): boolean =>
      grant.principalId === principalId && (role === undefined || grant.role === role || grant.role === OWNER);
    try {
      for (const listed of (await this.at(scope)).filter(serves)) {
        // An inherited grant may be listed and yet lie where the caller cannot read.
        const grant = await unlessRefused(this.get(listed.id).then((found) => ({ found })));
        if (grant === undefined || grant.found) return { status: 'held', grant: listed };
      }
      const grant = role === undefined ? undefined : await this.get(grantId(scope, principalId, role));
      return grant ? { status: 'held', grant } : { status: 'missing' };
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      return isGone(error) ? { status: 'gone' } : { status: 'unread', failure: failedRead(error) };
    }
  }

  async nameOfRole(role: string, scope: string): Promise<string> {
    if (roleName(role) !== role) return roleName(role);
    return (await this.role(role, scope))?.name ?? role;
  }

  /** A role that cannot be read may allow anything. */
  async mayAllow({ role, scope }: Grant, action: string): Promise<boolean> {
    const definition = await this.role(role, scope);
    return definition === undefined || allows(definition, action);
  }

  role(role: string, scope: string): Promise<RoleDefinition | undefined> {
    return memoize(this.#roles, role, () => getRole(this.#session, role, scope));
  }
}

export function warnOfUncheckedRoles(session: ComplianceSession, id: string, scope: string, failure: FailedRead): void {
  const message = `Could not check the roles of "${nameOf(id)}" at ${scope}: ${failure.code}: ${failure.message}`;
  session.diagnostics.warn(undefined, 'roles-unchecked', message, undefined, subjectOf(id));
}
