// Whether what is applied is older than what the tenant holds.

import { headOf, laterCommits } from '../../disk/git.js';
import type { DeclaredProject } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Commit } from '../../model/stamp.js';
import { stampedCommits, withOutdated } from '../../plan/commits.js';
import type { Planning } from './planning.js';

/** The project with the commit that it is checked out at. */
export function withCommit(project: DeclaredProject, diagnostics: Diagnostics): DeclaredProject {
  const head = project.epac ? undefined : headOf(project.directory);
  if (head === undefined || 'id' in head) return { ...project, commit: head };
  diagnostics.push({
    severity: 'warning',
    code: 'commit-unknown',
    message: `git cannot say which commit the files are, so they may be older than what is deployed (${head.fault}).`,
    remedy: 'Make `git log` work in the project folder.',
  });
  return project;
}

/** Adds the hazard `outdated` to a plan that changes something, if it applies. */
export function withAge<P extends Planning>(planning: P, directory: string, isUsed = false): P {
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
