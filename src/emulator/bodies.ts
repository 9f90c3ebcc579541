// The bodies that the emulator holds. Any member may be missing, since they are typed before they are checked.

import { getPath, itemsIn, type Json, type JsonObject } from '../model/json.js';

/** Resource types in lower case, the form in which they are compared. */
export const TYPES = {
  definition: 'microsoft.authorization/policydefinitions',
  set: 'microsoft.authorization/policysetdefinitions',
  assignment: 'microsoft.authorization/policyassignments',
  exemption: 'microsoft.authorization/policyexemptions',
  enrollment: 'microsoft.authorization/policyenrollments',
  grant: 'microsoft.authorization/roleassignments',
  role: 'microsoft.authorization/roledefinitions',
  lock: 'microsoft.authorization/locks',
  group: 'microsoft.management/managementgroups',
  subscription: 'microsoft.resources/subscriptions',
  resourceGroup: 'microsoft.resources/subscriptions/resourcegroups',
  userIdentity: 'microsoft.managedidentity/userassignedidentities',
  remediation: 'microsoft.policyinsights/remediations',
  remediationRow: 'microsoft.policyinsights/remediations/deployments',
  policyState: 'microsoft.policyinsights/policystates',
  attestation: 'microsoft.policyinsights/attestations',
} as const;

export type Identity = {
  readonly type?: string;
  readonly principalId?: string;
  readonly tenantId?: string;
  readonly userAssignedIdentities?: Readonly<Record<string, { principalId?: string; clientId?: string }>>;
};

/** What a client sends. */
export type SentBody<Properties = JsonObject> = {
  readonly properties: Properties;
  readonly location?: string;
  readonly identity?: Identity;
  readonly tags?: JsonObject;
  readonly systemData?: Readonly<Record<string, string>>;
};

/** What Resource Manager stores and returns. */
export type Body<Properties = JsonObject> = SentBody<Properties> & {
  readonly id: string;
  readonly name: string;
  readonly type: string;
};

export type Declaration = {
  readonly type?: string;
  readonly defaultValue?: Json;
  readonly allowedValues?: readonly Json[];
  readonly schema?: JsonObject;
};
export type Declarations = Readonly<Record<string, Declaration>>;
export type Values = Readonly<Record<string, { readonly value?: Json }>>;

export type Described = {
  readonly displayName?: string;
  readonly description?: string;
  readonly metadata?: JsonObject;
};

export type Member = {
  readonly policyDefinitionId?: string;
  readonly policyDefinitionReferenceId?: string;
  readonly definitionVersion?: string;
  readonly parameters?: Values;
  readonly groupNames?: readonly string[];
};

/** A definition has a rule, and a set has members. */
export type PolicyProperties = Described & {
  readonly policyType?: string;
  readonly mode?: string;
  readonly version?: string;
  readonly versions?: readonly string[];
  readonly parameters?: Declarations;
  readonly policyRule?: JsonObject;
  readonly externalEvaluationEnforcementSettings?: JsonObject;
  readonly policyDefinitions?: readonly Member[];
  readonly policyDefinitionGroups?: readonly { readonly name?: string }[];
};

export type Selector = { readonly kind?: string; readonly in?: readonly string[]; readonly notIn?: readonly string[] };
export type ResourceSelector = { readonly name?: string; readonly selectors?: readonly Selector[] };
export type Override = { readonly kind?: string; readonly value?: string; readonly selectors?: readonly Selector[] };

export type AssignmentProperties = Described & {
  readonly policyDefinitionId?: string;
  readonly definitionVersion?: string;
  readonly parameters?: Values;
  readonly scope?: string;
  readonly notScopes?: readonly string[];
  readonly enforcementMode?: string;
  readonly assignmentType?: string;
  readonly instanceId?: string;
  readonly nonComplianceMessages?: readonly { readonly message?: string; policyDefinitionReferenceId?: string }[];
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly overrides?: readonly Override[];
};

/** What exemptions and enrollments have in common. */
export type AttachedProperties = Described & {
  readonly policyAssignmentId?: string;
  readonly policyDefinitionReferenceIds?: readonly string[];
  readonly assignmentScopeValidation?: string;
  readonly resourceSelectors?: readonly ResourceSelector[];
};

export type ExemptionProperties = AttachedProperties & {
  readonly exemptionCategory?: string;
  readonly expiresOn?: string;
};

type EnrollmentProperties = AttachedProperties & { readonly policyAssignmentInstanceId?: string };

export type GrantProperties = {
  readonly roleDefinitionId?: string;
  readonly principalId?: string;
  readonly principalType?: string;
  readonly scope?: string;
  readonly description?: string | null;
  readonly condition?: string | null;
  readonly delegatedManagedIdentityResourceId?: string | null;
  readonly createdOn?: string;
};

export type Permission = {
  readonly actions?: readonly string[];
  readonly notActions?: readonly string[];
  readonly dataActions?: readonly string[];
  readonly notDataActions?: readonly string[];
};

type RoleProperties = {
  readonly roleName?: string;
  readonly type?: string;
  readonly permissions?: readonly Permission[];
  readonly assignableScopes?: readonly string[];
};

export type RemediationProperties = {
  readonly policyAssignmentId?: string;
  readonly policyDefinitionReferenceId?: string;
  readonly resourceDiscoveryMode?: string;
  readonly filters?: { readonly locations?: readonly string[]; readonly resourceIds?: readonly string[] };
  readonly resourceCount?: number;
  readonly parallelDeployments?: number;
  readonly failureThreshold?: { readonly percentage?: number };
  readonly provisioningState?: string;
  readonly statusMessage?: string;
  readonly correlationId?: string;
  readonly deploymentStatus?: Readonly<Record<`${'total' | 'successful' | 'failed'}Deployments`, number>>;
};

/** A management group or subscription as stored; the routes give each its public shape. */
type NodeProperties = SubscriptionFacts & { readonly displayName: string; readonly parent?: string };

export type SubscriptionFacts = {
  readonly state?: string;
  /** Its offer. */
  readonly quotaId?: string;
  /** Of the customer, if it is delegated through Lighthouse. */
  readonly tenantId?: string;
  /** The resource providers that are not registered in it. */
  readonly unregistered?: readonly string[];
};

export type Policy = Body<PolicyProperties>;
export type Assignment = Body<AssignmentProperties>;
export type Exemption = Body<ExemptionProperties>;
export type Enrollment = Body<EnrollmentProperties>;
export type Grant = Body<GrantProperties>;
export type Role = Body<RoleProperties>;
export type Remediation = Body<RemediationProperties>;
/** Its `properties` are one row of a task's `listDeployments`. */
export type RemediationRow = Body<JsonObject & { readonly remediatedResourceId: string; readonly status: string }>;
export type TreeNode = Body<NodeProperties>;

export function typeOf(body: { readonly type: string }): string {
  return body.type.toLowerCase();
}

/** The principal that an assignment acts as. */
export function principalOf({ identity }: SentBody<unknown>): string | undefined {
  return identity?.principalId ?? Object.values(identity?.userAssignedIdentities ?? {})[0]?.principalId;
}

export function rolesOf({ properties }: Policy): readonly string[] {
  const holders = [getPath(properties.policyRule, 'then', 'details'), properties.externalEvaluationEnforcementSettings];
  return holders.flatMap((holder) => itemsIn(getPath(holder, 'roleDefinitionIds')).map(String));
}
