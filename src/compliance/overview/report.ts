import type { RegionalEffect } from '../../effective/regions.js';
import type { Json } from '../../model/json.js';
import type { ResourceSelector } from '../../model/kinds/kind.js';

export interface Report {
  /** ISO 8601. */
  readonly generatedAt: string;
  /** The scope that the report is about, then each beneath it, parents first. */
  readonly coverage: readonly ReportedScope[];
  /** Anyone's assignments at, above and beneath that scope, highest first. */
  readonly assignments: readonly ReportedAssignment[];
  readonly exemptions: readonly ReportedExemption[];
}

/** A resource group or resource is listed only if something is assigned, exempted or excluded there. */
export interface ReportedScope {
  readonly scope: string;
  readonly parent?: string;
  /** Every assignment at or above the scope. */
  readonly standings: readonly AssignmentAtScope[];
}

export interface AssignmentAtScope {
  readonly assignmentId: string;
  /** Absent for an assignment at this very scope. */
  readonly inheritedFrom?: string;
  /** `partly-exempt`: exemptions cover only some members, or only selected resources. */
  readonly state: 'applies' | 'partly-exempt' | 'exempt' | 'excluded';
  /** The unexpired exemptions at or above the scope. */
  readonly exemptionIds: readonly string[];
  /** With `partly-exempt`: the reference IDs of the members that are exempt in the whole scope. */
  readonly exemptMembers: readonly string[];
  /** Under the mode Enroll: the enrollments in force at or above the scope. Only what they cover is enforced. */
  readonly enrollmentIds?: readonly string[];
  /** Of the resources in this scope. Azure's results are told apart down to subscriptions. */
  readonly compliance?: ReportedCompliance;
}

export interface ReportedAssignment {
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly displayName?: string;
  readonly description?: string;
  /** Whether this environment's stamp is on it. */
  readonly ours: boolean;
  /** The commit of the files that it was last written from, if its stamp says. */
  readonly commit?: string;
  /** `owner/environment`, or an EPAC owner ID. */
  readonly owner?: string;
  /** The definition or set that is assigned. */
  readonly policyId: string;
  readonly policyDisplayName?: string;
  /** Of one of ours: the file that declares it. */
  readonly file?: string;
  /** Whether it enforces wherever it reaches. */
  readonly enforcing: boolean;
  /** Under the mode Enroll: those that are in force. */
  readonly enrollments?: readonly ReportedEnrollment[];
  readonly parameters: Readonly<Record<string, Json>>;
  readonly notScopes: readonly string[];
  readonly resourceSelectors: readonly ResourceSelector[];
  readonly identity?: ReportedIdentity;
  readonly policies: readonly ReportedPolicy[];
  /** The IDs of definitions or sets that could not be read, and so are missing from `policies`. */
  readonly unread: readonly string[];
  /** Absent where Azure has no results, or they could not be read. */
  readonly compliance?: ReportedCompliance;
}

export interface ReportedPolicy {
  readonly id: string;
  readonly displayName: string;
  /** Absent for a definition that is assigned directly. */
  readonly referenceId?: string;
  /** In lower case, through defaults, the set and overrides. Absent where it cannot be worked out. */
  readonly effect?: string;
  /** The regions in which overrides give it another effect. */
  readonly regional?: readonly RegionalEffect[];
}

export interface ReportedIdentity {
  readonly type: 'system' | 'user';
  readonly principalId?: string;
  /** Of a user-assigned identity. */
  readonly resourceId?: string;
  readonly roles: readonly { readonly role: string; readonly roleName: string; readonly scope: string }[];
}

/** Counts of resources, each by the worst of its states. */
export interface ReportedCompliance {
  readonly compliant: number;
  readonly nonCompliant: number;
  readonly exempt: number;
  /** In error, in conflict, or not attested. */
  readonly other: number;
}

export type ReportedEnrollment = Omit<ReportedExemption, 'category' | 'expiresOn' | 'expired'>;

export interface ReportedExemption {
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly displayName?: string;
  readonly description?: string;
  readonly ours: boolean;
  /** The commit of the files that it was last written from, if its stamp says. */
  readonly commit?: string;
  /** Of one of ours: the file that declares it. */
  readonly file?: string;
  readonly assignmentId: string;
  readonly category: string;
  /** Reference IDs. None means the whole assignment. */
  readonly members: readonly string[];
  readonly resourceSelectors: readonly ResourceSelector[];
  readonly expiresOn?: string;
  readonly expired: boolean;
}
