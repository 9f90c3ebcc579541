import type { RegionalEffect } from '../../effective/regions.js';
import type { ComplianceCounts, MemberStates } from '../../model/compliance.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { ResourceSelector } from '../../model/kinds/kind.js';

export interface Report {
  /** ISO 8601. */
  readonly generatedAt: string;
  /** The scope that the report is about, then each beneath it, parents first. */
  readonly coverage: readonly ReportedScope[];
  /** Anyone's assignments at, above and beneath that scope, highest first. */
  readonly assignments: readonly ReportedAssignment[];
  readonly exemptions: readonly ReportedExemption[];
  /** Of all the resources. Absent, here and elsewhere, where Azure has no results or they could not be read. */
  readonly compliance?: ReportedCompliance;
  /** When Azure judged the first and the last of them. */
  readonly judged?: { readonly from: string; readonly to: string };
  /** The subscriptions of which Azure has no results. */
  readonly unjudged: readonly string[];
  /** Those that have results. */
  readonly members: readonly ReportedMember[];
  readonly controls: readonly ReportedControl[];
  readonly resources: readonly ReportedResource[];
}

export interface ReportedMember {
  readonly assignmentId: string;
  /** Absent for a definition that is assigned directly. */
  readonly referenceId?: string;
  readonly compliance?: ReportedCompliance;
}

/** One of a set's `policyDefinitionGroups`, over all the assignments of that set. */
export interface ReportedControl {
  readonly setId: string;
  readonly name: string;
  readonly displayName?: string;
  readonly category?: string;
  readonly compliance?: ReportedCompliance;
}

/** Its ID and type are in lower case, as Azure records them. Each state lists indexes in `members`. */
export interface ReportedResource extends MemberStates {
  readonly id: string;
  readonly type: string;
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
  /** Of the resources in this scope. */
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
  /** The names of its set's controls that it serves. */
  readonly controls?: readonly string[];
  /** The only types that it can match, in lower case. Absent if it names none. */
  readonly types?: readonly string[];
  /** The GUIDs of the roles that it lists. */
  readonly roles?: readonly string[];
  /** Differs when its rule or its mode does. */
  readonly ruleHash?: string;
}

export interface ReportedIdentity {
  readonly type: 'system' | 'user';
  readonly principalId?: string;
  /** Of a user-assigned identity. */
  readonly resourceId?: string;
  readonly roles: readonly ReportedRole[];
}

export interface ReportedRole {
  readonly role: string;
  readonly roleName: string;
  readonly scope: string;
  /** The names of the policies that deploy or modify with it there. */
  readonly neededBy: readonly string[];
}

export type ReportedCompliance = ComplianceCounts;

export type ReportedEnrollment = Omit<
  ReportedExemption,
  'category' | 'expiresOn' | 'expired' | 'suspension' | 'breaches'
>;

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
  /** How many it lies in or holds. */
  readonly subscriptions: number;
  /** Without our stamp, and what Azure adds. */
  readonly metadata?: JsonObject;
  /** The first of its metadata with "ticket" in its key. */
  readonly ticket?: string;
  /** Who wrote it last, and when. */
  readonly modifiedBy?: string;
  readonly modifiedAt?: string;
  /** `suspend` wrote it. */
  readonly suspension?: true;
  /** How it breaks `exemptionRules`, each as the end of a sentence. */
  readonly breaches?: readonly string[];
}
