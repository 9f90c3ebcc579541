import type { HazardAnswer } from './answers.js';
import type { GrantReach, RemediationSettings } from './declared.js';
import type { Origin } from './diagnostics.js';
import type { ExemptionRules } from './exemption-rules.js';
import type { PolicyObject } from './kinds/index.js';
import type { Commit, Ownership } from './stamp.js';

export interface DesiredObject {
  /** The body to send, with every name resolved and no stamp yet. */
  readonly object: PolicyObject;
  readonly origin: Origin;
  /** On an assignment: the IDs of the live assignments whose exemptions move to it. */
  readonly previously?: readonly string[];
  /** Offline: the reference IDs of a set's members that the files do not pin, or '' for an assignment's policy. */
  readonly unpinned?: readonly string[];
  /** On an assignment: the parameters whose values are sensitive. */
  readonly sensitive?: readonly string[];
  /** On an assignment: the wildcard patterns behind its `notScopes`. */
  readonly patterns?: readonly ExclusionPattern[];
  readonly remediation?: RemediationSettings | false;
  /** On an assignment: how far the roles of its policies are granted. The default is `all`. */
  readonly grants?: GrantReach;
}

export interface ExclusionPattern {
  /** Of its text. */
  readonly hash: string;
  /** The exclusions that it gives this assignment. */
  readonly matches: readonly string[];
  /** It is the environment's, and so holds for every assignment. */
  readonly shared?: true;
}

/** A role that an assignment's identity must hold. There is one for each assignment, scope and role. */
export interface GrantNeed {
  readonly assignmentId: string;
  readonly scope: string;
  /** The role's GUID, in lower case. */
  readonly role: string;
  /** Of a user-assigned identity, in lower case. A system identity's principal comes from its assignment. */
  readonly principalId?: string;
  /** The names of the policies that ask for it. None when only the assignment's `roles` key does. */
  readonly neededBy: readonly string[];
  /** The parameters of those policies that name the scope. */
  readonly parameters?: readonly string[];
  readonly condition?: string;
  /** Another environment of the project, under whose root the scope lies. */
  readonly otherEnvironment?: string;
  /** The scope lies in a tenant that is managed through Lighthouse. */
  readonly crossTenant?: true;
}

/** Live things that stay as they are although the files do not produce them. */
export interface Kept {
  /** Of objects and of grants. */
  readonly ids: readonly string[];
  /** Subtrees that are excluded, disabled, or no longer under the root. */
  readonly scopes: readonly string[];
  /** Assignments whose roles could not all be worked out: none of their grants is revoked. */
  readonly grantsOf: readonly string[];
}

/** What the tenant should hold. Nothing in it says which format the files had. */
export interface Desired {
  readonly ownership: Ownership;
  readonly objects: readonly DesiredObject[];
  readonly grants: readonly GrantNeed[];
  /** Roles that live assignments which are not ours need for their user-assigned identities. */
  readonly othersGrants: readonly GrantNeed[];
  readonly kept: Kept;
  /** The IDs of exemptions that the files declare but that have expired. */
  readonly expired: readonly string[];
  readonly allow: readonly HazardAnswer[];
  /** A saved plan has met them, and so does not keep them. */
  readonly exemptionRules?: ExemptionRules;
  /** Absent outside a git repository. */
  readonly commit?: Commit;
}

/** For judging objects that no project declares. */
export function desiredOf(ownership: Ownership, objects: readonly DesiredObject[] = []): Desired {
  const kept = { ids: [], scopes: [], grantsOf: [] };
  return { ownership, objects, grants: [], othersGrants: [], kept, expired: [], allow: [] };
}
