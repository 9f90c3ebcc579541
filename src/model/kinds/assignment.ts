import { withLeadingSlash } from '../ids.js';
import { sameText } from '../json.js';
import type { Described, ParameterValues, ResourceSelector, Selector, Stored } from './kind.js';
import {
  AUDIT_KEYS,
  caseless,
  compact,
  type Kind,
  listOf,
  oneOf,
  PIN,
  passThrough,
  plain,
  READ_ONLY,
  RESOURCE_SELECTORS,
  SELECTORS,
  typed,
  UNORDERED,
  VALUES,
} from './kind.js';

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
  /** Set by Azure, anew whenever the assignment is created. */
  readonly instanceId?: string;
};

export type Identity = {
  readonly type: 'SystemAssigned' | 'UserAssigned' | 'None';
  readonly principalId?: string;
  readonly userAssignedIdentities?: Readonly<Record<string, { readonly principalId?: string }>>;
};

export type Assignment = Stored<'assignment', AssignmentProperties> & {
  readonly identity?: Identity;
  readonly location?: string;
};

/** The portal adds these to the metadata when it saves an assignment. */
export const PORTAL_KEYS: readonly string[] = ['assignedBy', 'parameterScopes'];

export const ASSIGNMENT: Kind<Assignment> = {
  properties: {
    policyDefinitionId: caseless(),
    definitionVersion: PIN,
    enforcementMode: caseless('Default', oneOf('Default', 'DoNotEnforce', 'Enroll')),
    parameters: VALUES,
    // Azure stores an exclusion as it was sent, even without its first slash.
    notScopes: {
      ...UNORDERED,
      read: listOf((scope) => (typeof scope === 'string' ? withLeadingSlash(scope) : undefined)),
    },
    overrides: {
      read: listOf(typed(['kind', 'value'], { selectors: SELECTORS.read })),
      compare: (overrides: readonly Override[] | undefined, spell) =>
        overrides?.map(({ kind, value, selectors }) =>
          compact({ kind: spell(kind), value: spell(value), selectors: SELECTORS.compare(selectors, spell) }),
        ),
      items: { knownBy: ['kind', 'value'], members: ['selectors'] },
    },
    resourceSelectors: RESOURCE_SELECTORS,
    nonComplianceMessages: {
      read: listOf(typed(['message', 'policyDefinitionReferenceId'])),
      compare: (messages: readonly NonComplianceMessage[] | undefined, spell) =>
        Object.fromEntries(
          (messages ?? []).map((each) => [spell(each.policyDefinitionReferenceId || '(default)'), each.message]),
        ),
      items: { knownBy: ['policyDefinitionReferenceId'], members: ['message'] },
    },
    assignmentType: {
      read: plain,
      compare: (type: string | undefined) => (/^system/i.test(type ?? '') ? type : undefined),
    },
    selfServeExemptionSettings: passThrough('object'),
    scope: READ_ONLY,
    instanceId: READ_ONLY,
    latestDefinitionVersion: READ_ONLY,
    effectiveDefinitionVersion: READ_ONLY,
  },
  required: { policyDefinitionId: '' },
  auditKeys: AUDIT_KEYS,
  envelopeForm: (assignment, spell) =>
    hasIdentity(assignment)
      ? {
          identity: spell(userIdentityOf(assignment) ?? 'system'),
          location: assignment.location?.replaceAll(' ', '').toLowerCase(),
        }
      : {},
  references: ({ properties }) => {
    const pins = [
      properties.definitionVersion,
      ...(properties.overrides ?? []).filter(isVersionOverride).map(({ value }) => value),
    ];
    return [...new Set(pins)].map((pin) => ({ id: properties.policyDefinitionId, pin }));
  },
};

/** The SDK and the documentation disagree on the name of this kind. */
export function isVersionOverride({ kind }: Override): boolean {
  return /^(definition|policy)Version$/i.test(kind);
}

/** The documentation's name for the kind is not one that the API takes. */
export function withAzureKind(override: Override): Override {
  return isVersionOverride(override) ? { ...override, kind: 'definitionVersion' } : override;
}

/** Whether it enforces wherever it reaches. */
export function isEnforcing(assignment: Assignment): boolean {
  return sameText(assignment.properties.enforcementMode ?? 'Default', 'Default');
}

/** Whether it enforces only at the scopes that are enrolled. */
export function isEnrolling(assignment: Assignment | undefined): boolean {
  return assignment?.properties.enforcementMode === 'Enroll';
}

/** Whether it can enforce at all. */
export function isSwitchedOn(assignment: Assignment): boolean {
  return isEnforcing(assignment) || isEnrolling(assignment);
}

/** A body that updates `live`, and so is the same instance. */
export function asInstanceOf(live: Assignment, body: Assignment): Assignment {
  const { instanceId } = live.properties;
  return instanceId === undefined
    ? body
    : Object.assign({}, body, { properties: Object.assign({}, body.properties, { instanceId }) });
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

/** What the assignment tells those whom a member refuses: the member's own message, or else the general one. */
export function nonComplianceMessage({ properties }: Assignment, referenceId: string | undefined): string | undefined {
  const of = (wanted: string | undefined) =>
    properties.nonComplianceMessages?.find((each) => sameText(each.policyDefinitionReferenceId, wanted));
  return (of(referenceId) ?? of(undefined))?.message;
}
