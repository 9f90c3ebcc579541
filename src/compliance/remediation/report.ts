import type { Blocker } from '../members.js';
import type { MissingRole } from '../roles.js';
import type { RemediationTarget } from './targets.js';

export interface DeploymentError {
  readonly code: string;
  readonly message: string;
}

export interface ResourceFailure extends DeploymentError {
  readonly resourceId: string;
}

export interface TaskSummary {
  readonly id: string;
  readonly scope: string;
  /** As Azure last gave it. */
  readonly state: string;
  /** It was already running. */
  readonly attached?: true;
}

export interface ResourceCounts {
  /** The resources that were not compliant. */
  readonly found: number;
  readonly fixed: number;
  /** Those that still are not, whether they failed or were not tried. */
  readonly left: number;
  /** In a dry run: those among them whose remediation a rule would deny, if there are any. */
  readonly blocked?: number;
}

export interface RemediationOutcome extends RemediationTarget, ResourceCounts {
  /** Azure had no current data on some of them, so they were found by Edict's own evaluation. */
  readonly estimated?: true;
  readonly blockedBy?: readonly Blocker[];
  readonly tasks: readonly TaskSummary[];
  readonly failures: readonly ResourceFailure[];
  readonly missingRoles: readonly MissingRole[];
}

/** Its counts take each resource once, however many members concern it. */
export interface RemediationReport extends ResourceCounts {
  /**
   * - `complete`: nothing is left to fix.
   * - `incomplete`: something is, or there is no telling.
   * - `started`: the tasks run on in Azure, unwatched.
   * - `planned`: a dry run.
   */
  readonly status: 'complete' | 'incomplete' | 'started' | 'planned' | 'declined' | 'interrupted';
  /** How many members could deploy or modify. */
  readonly checked: number;
  /** One for each of those that had something to fix. */
  readonly outcomes: readonly RemediationOutcome[];
}
