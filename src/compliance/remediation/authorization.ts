// Azure refuses a deployment in the same words whether a role is missing or not in force yet. The grants tell which.

import { type HeldGrant, unlessRefused } from '../../azure/index.js';
import { parseObjectId, scopeOf } from '../../model/ids.js';
import { principalOf } from '../../model/kinds/assignment.js';
import type { FailedRead } from '../../model/live.js';
import type { Grants } from '../grants.js';
import type { MissingRole } from '../roles.js';
import type { ComplianceSession } from '../session.js';
import type { Job } from './job.js';
import type { DeploymentError } from './report.js';

/** What the identity was refused, as far as the error says. */
interface AuthorizationFailure {
  readonly action?: string;
  readonly scope?: string;
}

const UNAUTHORIZED = /AuthorizationFailed|Forbidden|PrincipalNotFound|does not have (authorization|permission)/i;

/** An error about a linked scope first names what is allowed, so the last action and scope are the ones that count. */
export function authorizationFailureIn({ code, message }: DeploymentError): AuthorizationFailure | undefined {
  if (!UNAUTHORIZED.test(`${code} ${message}`)) return undefined;
  const last = (pattern: RegExp): string | undefined => [...message.matchAll(pattern)].at(-1)?.[1];
  return { action: last(/action(?:\(s\))? '([^',]+)/gi), scope: last(/scope(?:\(s\))? '(\/[^',]+)/gi) };
}

/** How the identity stands with each role that the job needs. */
export async function rolesOf(job: Job, grants: Grants) {
  const principalId = principalOf(job.assignment);
  const held: HeldGrant[] = [];
  const missing: MissingRole[] = [];
  const unread: { scope: string; failure: FailedRead }[] = [];
  /** The scopes at which a role is missing that a policy or the files say is needed. */
  const lackingAt: string[] = [];
  for (const { scope, role, neededBy, isInferred } of job.needs) {
    const holding = principalId === undefined ? undefined : await grants.holding(principalId, { scope, role });
    if (holding?.status === 'held') held.push(holding.grant);
    else if (holding?.status === 'unread') unread.push({ scope, failure: holding.failure });
    else {
      missing.push({ scope, role, roleName: await grants.nameOfRole(role, scope), neededBy });
      if (!isInferred) lackingAt.push(scope);
    }
  }
  return { held, missing, unread, lackingAt };
}

/** When the newest grant that would allow what was refused was made. Undefined if there is none. */
export async function grantedAt(
  session: ComplianceSession,
  job: Job,
  grants: Grants,
  { action, scope }: AuthorizationFailure,
) {
  const { held, lackingAt } = await rolesOf(job, grants);
  const reaches = (grant: { scope: string }): boolean =>
    scope === undefined || session.tenant.live.tree.contains(grant.scope, scope);
  if (lackingAt.some((at) => reaches({ scope: at }))) return undefined;
  const listed = (scope && (await unlessRefused(grants.at(scope)))) || [];
  // A list may not show a grant that was made a moment ago, but this machine's journal does.
  const journalled = [...session.azure.journal.recent().keys()].filter(
    (id) => parseObjectId(id)?.kind === 'grant' && reaches({ scope: scopeOf(id) }),
  );
  const unlisted = held.some(reaches) ? [] : await Promise.all(journalled.map((id) => unlessRefused(grants.get(id))));
  const own = [...listed, ...unlisted.flatMap((grant) => grant ?? [])].filter(
    ({ principalId }) => principalId === principalOf(job.assignment),
  );
  const newestFirst = [...held.filter(reaches), ...own].sort((a, b) => b.grantedAt - a.grantedAt);
  for (const grant of newestFirst) {
    if (action === undefined || (await grants.mayAllow(grant, action))) return grant.grantedAt;
  }
  return undefined;
}
