// What an EPAC repository declares that only the tenant can make concrete: its patterns need the scope tree, and its
// tables and exemptions need the members of built-in sets.
import type { PolicyName, ScopeName } from './declared.js';
import type { Origin, Position } from './diagnostics.js';
import type { PolicyKind } from './ids.js';
import type { Json, JsonObject } from './json.js';
import type { ExemptionProperties } from './kinds/exemption.js';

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
  /** Of its definitions, sets and assignments. */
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
  readonly isScreened: boolean;
}

/** The columns of a parameter CSV that one `parameterSelector` chooses. */
export interface EpacTable {
  readonly position: Position;
  readonly rows: readonly EpacRow[];
  /** These columns are among those where EPAC looks for a deprecated policy. */
  readonly isScreened: boolean;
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
