// Whether what is applied is older than what the tenant holds.

import { laterCommits } from '../disk/git.js';
import type { Commit } from '../model/stamp.js';
import { stampedCommits, withOutdated } from '../plan/commits.js';
import type { Planning } from './planning.js';

/** Adds the hazard `outdated` to a plan that changes something, if it applies. */
export function withAge(planning: Planning, directory: string, isUsed = false): Planning {
  const { plan, desired, live, session } = planning;
  if (plan === undefined || plan.changes.length === 0) return planning;
  const own = desired.commit;
  const [later] = own ? laterCommits(directory, own, stampedCommits(desired, live)) : [];
  const shown = ({ id, date }: Commit): string => `${id.slice(0, 12)} (${date})`;
  const cause =
    own && later
      ? `The tenant holds objects from the commit ${shown(later)}, which is later than ${shown(own)}`
      : isUsed && 'This saved plan has been applied to its end before, and the tenant has changed since';
  return cause ? { ...planning, plan: withOutdated(plan, cause, desired, session.azure.time.now()) } : planning;
}
