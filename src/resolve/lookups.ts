// What the stages of resolving are handed, and the seam behind which a format such as EPAC has its own stages.

import type { DeclaredDefinition, DeclaredSet } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Work } from '../model/work.js';
import type { Conventions, ResolveContext } from './context.js';
import type { Members } from './members.js';
import type { PolicyBodies } from './policy-bodies.js';
import type { PolicyNames } from './policy-names.js';
import type { Scoped, ScopedAssignment, ScopedAttachment, Scopes } from './scopes.js';

/** What assignments and attachments are resolved with. */
export interface Lookups {
  readonly context: ResolveContext;
  readonly scopes: Scopes;
  readonly policies: PolicyNames;
  readonly bodies: PolicyBodies;
  readonly members: Members;
}

/** The project's entries, each with its scope and ID. */
export interface ScopedProject {
  readonly definitions: readonly Scoped<DeclaredDefinition>[];
  readonly sets: readonly Scoped<DeclaredSet>[];
  readonly assignments: readonly ScopedAssignment[];
  readonly exemptions: readonly ScopedAttachment[];
  readonly enrollments: readonly ScopedAttachment[];
}

type ResolvedAssignments = Pick<Desired, 'grants' | 'expired' | 'ownership'>;

/** All that resolving does differently for a format of project. */
export interface ProjectFormat extends Conventions {
  /** Runs after definitions and sets. Attachments wait for the overview, which finds their assignments. */
  resolveAssignmentsAndAttachments(
    lookups: Lookups,
    scoped: ScopedProject,
    hasOverview: boolean,
  ): Work<ResolvedAssignments>;
  /** Runs once all that is desired or kept is known. */
  reportDoubts?(lookups: Lookups, scoped: ScopedProject, expired: readonly string[]): void;
}
