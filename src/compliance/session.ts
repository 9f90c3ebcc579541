// What the commands of this folder work in: a session that reports, and what it may see and show.

import type { Session } from '../deploy/session.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import type { EdictEvent } from '../model/events.js';
import { idKey, subscriptionOf } from '../model/ids.js';
import type { Secrets } from '../model/secrets.js';

/** A session, with the ways to tell its caller what happens. */
export interface ComplianceSession extends Session {
  readonly diagnostics: Diagnostics;
  progress(message: string): void;
}

export interface Listener {
  readonly onEvent?: (event: EdictEvent) => void;
}

export function reportingTo(session: Session, diagnostics: Diagnostics, { onEvent }: Listener = {}): ComplianceSession {
  return { ...session, diagnostics, progress: (message) => onEvent?.({ type: 'progress', message }) };
}

/** The enabled subscriptions under a management group, or else the one that the scope lies in. */
export function subscriptionsIn({ tenant, isExcluded }: ComplianceSession, scope: string): string[] {
  const { tree } = tenant.live;
  return tree.subscriptionsAt(scope).filter((key) => !tree.node(key)?.disabled && !isExcluded(key));
}

export function subscriptionKeyOf(id: string): string {
  return idKey(subscriptionOf(id) ?? '');
}

/** The tenant may still hold an older value where the files put a sensitive one. Call it once all is read. */
export function maskEarlierSecrets(
  { tenant }: Session,
  project: DeclaredProject,
  secrets: Secrets | undefined,
  desired?: Desired,
): void {
  const declared = [
    ...project.definitions,
    ...project.sets,
    ...project.assignments,
    ...project.exemptions,
    ...project.enrollments,
  ];
  secrets?.addReplaced([...declared, ...(desired?.objects ?? [])], tenant.live.objects.values());
}
