// The objects that Edict deploys, in Azure's wire form with Azure's own spelling of each key. Desired and live objects
// share these types. Members that Edict does not know pass through untouched.

import { roleGuid } from './ids.js';
import { getIgnoringCase, getPath, isJsonArray, type Json, type JsonObject, sameText } from './json.js';

export type ParameterDeclaration = {
  readonly type: string;
  readonly defaultValue?: Json;
  readonly allowedValues?: readonly Json[];
  readonly schema?: JsonObject;
  readonly metadata?: JsonObject;
};
export type ParameterDeclarations = Readonly<Record<string, ParameterDeclaration>>;
export type ParameterValues = Readonly<Record<string, { readonly value: Json }>>;

export type Described = {
  readonly displayName?: string;
  readonly description?: string;
  readonly metadata?: JsonObject;
};

type Versioned = Described & {
  readonly parameters?: ParameterDeclarations;
  readonly version?: string;
  /** Set by Azure, as is `policyType`. */
  readonly versions?: readonly string[];
  readonly policyType?: string;
};

export type DefinitionProperties = Versioned & { readonly mode?: string; readonly policyRule: JsonObject };

export type Member = {
  readonly policyDefinitionId: string;
  readonly policyDefinitionReferenceId: string;
  readonly definitionVersion?: string;
  readonly parameters?: ParameterValues;
  readonly groupNames?: readonly string[];
};

export type MemberGroup = JsonObject & { readonly name: string };

export type SetProperties = Versioned & {
  readonly policyDefinitions: readonly Member[];
  readonly policyDefinitionGroups?: readonly MemberGroup[];
};

export type Selector = { readonly kind: string; readonly in?: readonly string[]; readonly notIn?: readonly string[] };
export type ResourceSelector = { readonly name: string; readonly selectors: readonly Selector[] };
export type Override = { readonly kind: string; readonly value: string; readonly selectors?: readonly Selector[] };
export type NonComplianceMessage = { readonly message: string; readonly policyDefinitionReferenceId?: string };
export type EnforcementMode = 'Default' | 'DoNotEnforce' | 'Enroll';

export type AssignmentProperties = Described & {
  readonly policyDefinitionId: string;
  readonly definitionVersion?: string;
  readonly parameters?: ParameterValues;
  readonly enforcementMode?: EnforcementMode;
  readonly notScopes?: readonly string[];
  readonly overrides?: readonly Override[];
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly nonComplianceMessages?: readonly NonComplianceMessage[];
  readonly assignmentType?: string;
};

export type Identity = {
  readonly type: 'SystemAssigned' | 'UserAssigned' | 'None';
  readonly principalId?: string;
  readonly userAssignedIdentities?: Readonly<Record<string, { readonly principalId?: string }>>;
};

export type ExemptionProperties = Described & {
  readonly policyAssignmentId: string;
  readonly exemptionCategory: 'Waiver' | 'Mitigated';
  readonly policyDefinitionReferenceIds?: readonly string[];
  /** ISO 8601, with a zone. */
  readonly expiresOn?: string;
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly assignmentScopeValidation?: 'Default' | 'DoNotValidate';
};

/** Who wrote a live object, and when. */
export type SystemData = {
  readonly createdAt?: string;
  readonly lastModifiedAt?: string;
  readonly lastModifiedBy?: string;
  /** `User`, `Application`, `ManagedIdentity` or `Key`. */
  readonly lastModifiedByType?: string;
};

type Stored<Kind, Properties> = {
  readonly kind: Kind;
  readonly id: string;
  readonly properties: Properties;
  readonly systemData?: SystemData;
};

export type Definition = Stored<'definition', DefinitionProperties>;
export type PolicySet = Stored<'set', SetProperties>;
export type Assignment = Stored<'assignment', AssignmentProperties> & {
  readonly identity?: Identity;
  readonly location?: string;
};
export type Exemption = Stored<'exemption', ExemptionProperties>;

/** What can be assigned. */
export type Policy = Definition | PolicySet;
export type PolicyObject = Policy | Assignment | Exemption;

/** How many objects there are of each kind. */
export type Counts = Readonly<Record<'definitions' | 'sets' | 'assignments' | 'exemptions', number>>;

/** A role assignment. */
export type Grant = {
  readonly kind: 'grant';
  readonly id: string;
  readonly scope: string;
  /** The role's GUID, in lower case. */
  readonly role: string;
  readonly principalId: string;
  readonly description?: string;
  /** What the role is limited to, in Azure's language for that. */
  readonly condition?: string;
  /** In a tenant reached through Azure Lighthouse: the assignment whose identity it is. */
  readonly delegatedIdentity?: string;
};

/** The IDs that an object's body refers to. */
export function referencesOf(object: PolicyObject): readonly string[] {
  switch (object.kind) {
    case 'definition':
      return [];
    case 'set':
      return object.properties.policyDefinitions.map((member) => member.policyDefinitionId);
    case 'assignment':
      return [object.properties.policyDefinitionId];
    case 'exemption':
      return [object.properties.policyAssignmentId];
  }
}

/** The GUIDs of the roles that a definition lists. */
export function rolesListedBy(definition: Definition): readonly string[] {
  const listed = getPath(definition.properties.policyRule, 'then', 'details', 'roleDefinitionIds');
  return isJsonArray(listed) ? [...new Set(listed.filter((id) => typeof id === 'string').map(roleGuid))] : [];
}

/** Whether an effect deploys or modifies. */
export function isRemediating(effect: string | undefined): boolean {
  return /^(deployIfNotExists|modify)$/i.test(effect ?? '');
}

export function isDeprecated(policy: Policy): boolean {
  const { metadata } = policy.properties;
  const version = getIgnoringCase(metadata, 'version');
  const flagged = String(getIgnoringCase(metadata, 'deprecated')).toLowerCase() === 'true';
  return flagged || (typeof version === 'string' && /-deprecated$/i.test(version));
}

export function isPolicy(object: PolicyObject | undefined): object is Policy {
  return object?.kind === 'definition' || object?.kind === 'set';
}

export function isEnforcing(assignment: Assignment): boolean {
  return (assignment.properties.enforcementMode ?? 'Default').toLowerCase() === 'default';
}

export function hasIdentity(assignment: Assignment): boolean {
  return (assignment.identity?.type ?? 'None') !== 'None';
}

/** The resource ID of an assignment's user-assigned identity, if it has one. */
export function userIdentityOf(assignment: Assignment): string | undefined {
  return Object.keys(assignment.identity?.userAssignedIdentities ?? {})[0];
}

/** The principal that a live assignment acts as. */
export function principalOf({ identity }: Assignment): string | undefined {
  const [user] = Object.values(identity?.userAssignedIdentities ?? {});
  return (identity?.type === 'SystemAssigned' ? identity.principalId : user?.principalId)?.toLowerCase();
}

export function isExpired(exemption: Exemption, now: number): boolean {
  const { expiresOn } = exemption.properties;
  return expiresOn !== undefined && Date.parse(expiresOn) <= now;
}

/** How long before its end an exemption is pointed out. */
export const NOTICE_DAYS = 30;

export function isExpiring(expiresOn: string | undefined, now: number): boolean {
  const left = Date.parse(expiresOn ?? '') - now;
  return left > 0 && left <= NOTICE_DAYS * 86_400_000;
}

/** An exemption that names no member covers them all. */
export function coversMember({ properties }: Exemption, { referenceId }: { readonly referenceId?: string }): boolean {
  const listed = properties.policyDefinitionReferenceIds ?? [];
  return listed.length === 0 || listed.some((id) => sameText(id, referenceId));
}
