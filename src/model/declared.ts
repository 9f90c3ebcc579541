// A project as its files declare it for one environment, whatever their format. Variables, patches and per-environment
// settings are already applied; names of policies, scopes, members and roles are not yet resolved.

import type { DiagnosticAnswer, HazardAnswer } from './answers.js';
import type { Diagnostic, Origin, Position } from './diagnostics.js';
import type { ExemptionRules } from './exemption-rules.js';
import { managementGroupScope, type PolicyKind } from './ids.js';
import type { Json, JsonObject } from './json.js';
import type { AssignmentProperties } from './kinds/assignment.js';
import type { AttachmentProperties } from './kinds/attachment.js';
import type { DefinitionProperties } from './kinds/definition.js';
import type { ExemptionProperties } from './kinds/exemption.js';
import type { Policy } from './kinds/index.js';
import type { SetProperties } from './kinds/set.js';
import type { Secrets } from './secrets.js';
import type { Commit, Ownership } from './stamp.js';

export const CLOUD_NAMES = ['AzureCloud', 'AzureUSGovernment', 'AzureChinaCloud'] as const;

export type Cloud = (typeof CLOUD_NAMES)[number];

/** A scope as written, before the environment's `groupNames` is applied. */
export interface ScopeName {
  /** A full ID, a management group's name, or a subscription's GUID or display name. In exclusions, `*` may occur. */
  readonly text: string;
  /** Set by a source whose names can only be management groups. */
  readonly group?: true;
  /** For when there is no such scope, and the name is a library's. */
  readonly remedy?: string;
  readonly position: Position;
}

export interface PolicyName {
  readonly kind: Policy['kind'];
  /** The name of one of ours, of one at an ancestor or of a built-in; a built-in's display name; or a full ID. */
  readonly text: string;
}

export interface Environment {
  readonly name: string;
  readonly origin: Origin;
  /** The full ID of a management group or subscription. */
  readonly root: string;
  readonly cloud: Cloud;
  readonly location?: string;
  readonly tenantId?: string;
  /** A pattern that holds `{name}`. */
  readonly groupNames?: string;
  /** The absolute path of the embedded emulator's tenant file. */
  readonly emulator?: string;
  /** The absolute path of a folder of built-ins. */
  readonly builtIns?: string;
  /** The absolute path of a catalogue file. */
  readonly catalog?: string;
  /** The URL of the blob whose lease is the lock. */
  readonly lock?: string;
  readonly notScopes: readonly ScopeName[];
  readonly excludeScopes: readonly ScopeName[];
  readonly metadata: JsonObject;
}

/** The ID of the management group that a name in the files means in an environment. */
export function mappedGroup(name: string, { groupNames = '{name}' }: Environment): string {
  return managementGroupScope(groupNames.replaceAll('{name}', () => name));
}

export interface Declaration {
  readonly name: string;
  readonly origin: Origin;
  /** Where it is stored. Absent means the root. */
  readonly scope?: ScopeName;
  /** The scope in the `id` of a policy for which none was chosen. */
  readonly exportedFrom?: string;
}

export interface DeclaredDefinition extends Declaration {
  readonly properties: DefinitionProperties;
}

export interface DeclaredMember {
  /** As for `PolicyName.text`, or a pattern with `*`. */
  readonly policy: string;
  readonly referenceId?: string;
  readonly definitionVersion?: string;
  /** Bare values. */
  readonly parameters: Readonly<Record<string, Json>>;
  readonly groupNames?: readonly string[];
}

export interface DeclaredSet extends Declaration {
  readonly properties: Omit<SetProperties, 'policyDefinitions'>;
  readonly members: readonly DeclaredMember[];
  /** Set parameters to wire to every member that declares them. */
  readonly shared: readonly string[];
  /** In the short form, a member's required parameter that has no value becomes a set parameter. */
  readonly liftsRequiredParameters: boolean;
  /** Sets from which to copy the groups that the members name. */
  readonly groupSources?: readonly string[];
}

export interface DeclaredRole {
  /** A GUID, an ID or a name. */
  readonly role: string;
  readonly scope?: ScopeName;
  /** In Azure's language for conditions on role assignments. */
  readonly condition?: string;
  readonly crossTenant?: true;
  readonly position: Position;
}

export interface DeclaredEffect {
  /** A reference ID or a policy's name. */
  readonly member: string;
  readonly effect: string;
  readonly position: Position;
}

export interface RemediationSettings {
  readonly locations?: readonly string[];
  readonly scopes?: readonly string[];
  readonly members?: readonly string[];
  readonly maxResources?: number;
}

/** Where an identity gets the roles of its policies: wherever they reach, at the assignment's scope, or nowhere. */
export const GRANT_REACHES = ['all', 'scope', 'none'] as const;
export type GrantReach = (typeof GRANT_REACHES)[number];

/** A value that a library left for its own tools to fill in. */
export interface Placeholder {
  readonly text: string;
  /** Absent for one in `notScopes`. */
  readonly parameter?: string;
  readonly position: Position;
}

/** One assignment at one scope: an entry with several scopes is declared once for each. */
export interface DeclaredAssignment extends Declaration {
  readonly policy: PolicyName;
  /** Members in `overrides` and `nonComplianceMessages` may go by their policy's name. */
  readonly properties: Omit<AssignmentProperties, 'policyDefinitionId' | 'notScopes'>;
  readonly notScopes: readonly ScopeName[];
  /** Its file has an `id`, as an export of Azure's does. */
  readonly isExport?: boolean;
  /** `system`, `none` or a user-assigned identity's ID. Absent means a system identity if one is needed. */
  readonly identity?: string;
  readonly location?: string;
  readonly roles: readonly DeclaredRole[];
  readonly grants?: GrantReach;
  readonly effects: readonly DeclaredEffect[];
  /** Names or full IDs of the assignments that this one succeeds. */
  readonly previously: readonly string[];
  readonly remediation?: RemediationSettings | false;
  readonly placeholders?: readonly Placeholder[];
  /** In an EPAC repository: where its parameters come from, and its place among that leaf's policies. */
  readonly epac?: { readonly leaf: EpacLeaf; readonly entry: number };
}

export interface DeclaredAttachment extends Declaration {
  /** An assignment's name or full ID, or a policy wherever it is assigned above the scope. */
  readonly target: { readonly assignment: string } | { readonly policy: string };
  /** Reference IDs or policy names. None means the whole assignment. */
  readonly members: readonly string[];
  readonly properties: Omit<
    AttachmentProperties | ExemptionProperties,
    'policyAssignmentId' | 'policyDefinitionReferenceIds'
  >;
}

/** A definition or set in a file that no project declares. */
export interface LoosePolicy {
  readonly object: Policy;
  readonly origin: Origin;
  /** As the file says, in lower case. */
  readonly policyType: string;
}

export interface DeclaredTestCase {
  readonly name: string;
  readonly origin: Origin;
  /** The name of a definition, or with `isAssignment` of an assignment. */
  readonly policy: string;
  readonly isAssignment: boolean;
  readonly scope?: string;
  readonly result?: JsonObject;
  readonly deploys?: readonly JsonObject[];
  /** Bare values. */
  readonly parameters: Readonly<Record<string, Json>>;
  readonly resource: JsonObject;
  readonly related: readonly JsonObject[];
  readonly context: JsonObject;
  /** An effect in any case, or `compliant`. */
  readonly expect: string;
}

/** A key that a file leaves blank, and that counts as absent. */
export interface Blank {
  readonly position: Position;
  /** In Azure's names, without `properties`. */
  readonly path: readonly string[];
  /** How the names of the objects that it is about begin. */
  readonly name: string;
}

export interface DeclaredProject {
  readonly blanks?: readonly Blank[];
  readonly secrets?: Secrets;
  /** The absolute path of the project's folder. */
  readonly directory: string;
  readonly environment: Environment;
  /** Of a native project: all of its environments. */
  readonly environmentNames?: readonly string[];
  /** The roots of the others that deploy where this one does, by name. */
  readonly otherRoots?: ReadonlyMap<string, string>;
  readonly ownership: Ownership;
  readonly leastPrivilege: boolean;
  readonly allow: readonly HazardAnswer[];
  readonly ignore: readonly DiagnosticAnswer[];
  readonly exemptionRules?: ExemptionRules;
  /** The folders of the libraries that it deploys, as diagnostics name files. */
  readonly libraries?: readonly string[];
  /** The absolute paths of the files that it is read from, and of the folders in which any file would be. */
  readonly inputs: readonly string[];
  readonly definitions: readonly DeclaredDefinition[];
  readonly sets: readonly DeclaredSet[];
  readonly assignments: readonly DeclaredAssignment[];
  readonly exemptions: readonly DeclaredAttachment[];
  readonly enrollments: readonly DeclaredAttachment[];
  readonly tests: readonly DeclaredTestCase[];
  /** The errors in its files that a run with targets may be able to leave out. */
  readonly faults?: readonly Diagnostic[];
  /** Nothing of it is to stay, not even a suspension. */
  readonly isDestroyed?: true;
  /** Only a command that deploys looks it up. */
  readonly commit?: Commit;
  readonly epac?: EpacRules;
}

/** The project as `destroy` sees it: nothing is wanted, and nothing but what is ours may go. */
export function withNothingDeclared(project: DeclaredProject): DeclaredProject {
  return {
    ...project,
    ...{ definitions: [], sets: [], assignments: [], exemptions: [], enrollments: [] },
    isDestroyed: true,
    ownership: { ...project.ownership, seeksUnmarked: undefined },
    epac: project.epac && { ...project.epac, exemptions: [] },
  };
}

// What an EPAC repository declares that only the tenant can make concrete: its patterns need the scope tree, and its
// tables and exemptions need the members of built-in sets.

/** What follows is matched against the display names of subscriptions. */
const BY_DISPLAY_NAME = /^\/subscriptions\/subscriptionsPattern\/(.*)$/is;

export function displayNamePatternOf(scope: string): string | undefined {
  return BY_DISPLAY_NAME.exec(scope)?.[1];
}

export interface EpacRules {
  /** The kinds whose folder exists. Nothing of another kind is deleted. */
  readonly managed: readonly PolicyKind[];
  readonly globalNotScopes: readonly ScopeName[];
  readonly excludedScopes: readonly ScopeName[];
  readonly excludesSubscriptions: boolean;
  /** Patterns over the IDs of live objects that are never deleted. */
  readonly hidden: Readonly<Partial<Record<PolicyKind, readonly string[]>>>;
  readonly managesChildPolicies: boolean;
  readonly keepsDefender: { readonly compliance: boolean; readonly plans: boolean };
  /** Edits that EPAC cannot see are applied too. */
  readonly comparesExactly: boolean;
  readonly disablesDeprecated: boolean;
  readonly filtersRolesByEffect: boolean;
  readonly trustsExemptedResources: boolean;
  /** The root lies in a tenant that is managed through Lighthouse. */
  readonly isDelegated: boolean;
  /** The repository's other environments in this tenant. They all bear one mark. */
  readonly siblings: readonly EpacSibling[];
  readonly exemptions: readonly EpacExemption[];
}

/** What another environment declares. */
export interface EpacSibling {
  readonly selector: string;
  readonly root: string;
  /** Of all but its exemptions. */
  readonly ids: readonly string[];
  readonly exemptions: readonly EpacExemption[];
  /** Its files have errors, so it may declare more. */
  readonly isPartial: boolean;
}

/** The end of a branch of an assignment file. The assignments that it yields share one of these. */
export interface EpacLeaf {
  readonly policies: readonly (PolicyName & { readonly position: Position })[];
  /** Of several with one name, the last counts. */
  readonly values: readonly EpacValue[];
  readonly table?: EpacTable;
}

export interface EpacValue {
  readonly name: string;
  readonly value: Json;
  readonly position: Position;
  /** Written where EPAC looks for the effects of deprecated policies. */
  readonly isCheckedForDeprecation: boolean;
}

/** The columns of a parameter CSV that one `parameterSelector` chooses. */
export interface EpacTable {
  readonly position: Position;
  readonly rows: readonly EpacRow[];
  /** These columns are among those where EPAC looks for a deprecated policy. */
  readonly isCheckedForDeprecation: boolean;
}

export interface EpacRow {
  readonly policy: string;
  readonly referencePath: string;
  readonly effect: string;
  readonly values: JsonObject;
  readonly message: string;
  readonly position: Position;
}

export interface EpacExemption {
  readonly name: string;
  readonly origin: Origin;
  /** Each may be a pattern. The postfix is added to the display name and the description. */
  readonly scopes: readonly (ScopeName & { readonly postfix: string })[];
  readonly target: PolicyName | { readonly kind: 'assignment'; readonly text: string };
  /** Reference IDs, or definitions as `policyDefinitions/NAME` or by ID. */
  readonly members: readonly string[];
  readonly properties: Omit<ExemptionProperties, 'policyAssignmentId' | 'policyDefinitionReferenceIds'>;
  /** The part of `metadata.epacMetadata` that is the same for every exemption of the entry. */
  readonly provenance: JsonObject;
}
