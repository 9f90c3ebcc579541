import { idKey } from '../ids.js';
import { sameText } from '../json.js';
import type { Described, ResourceSelector, Stored } from './kind.js';
import { caseless, type Kind, oneOf, passThrough, plain, RESOURCE_SELECTORS, UNORDERED } from './kind.js';

export type ExemptionProperties = Described & {
  readonly policyAssignmentId: string;
  readonly exemptionCategory: 'Waiver' | 'Mitigated';
  readonly policyDefinitionReferenceIds?: readonly string[];
  /** ISO 8601, with a zone. */
  readonly expiresOn?: string;
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly assignmentScopeValidation?: 'Default' | 'DoNotValidate';
};

export type Exemption = Stored<'exemption', ExemptionProperties>;

export const EXEMPTION: Kind<Exemption> = {
  properties: {
    policyAssignmentId: caseless(),
    exemptionCategory: caseless(undefined, oneOf('Waiver', 'Mitigated')),
    policyDefinitionReferenceIds: { ...UNORDERED, comparedAs: 'members' },
    expiresOn: {
      read: plain,
      compare: (text: string | undefined) =>
        Number.isNaN(Date.parse(text ?? '')) ? text : new Date(text ?? '').toISOString(),
    },
    resourceSelectors: RESOURCE_SELECTORS,
    assignmentScopeValidation: {
      read: oneOf('Default', 'DoNotValidate'),
      compare: (validation: string | undefined) => (validation === 'DoNotValidate' ? validation : undefined),
    },
    // Azure fills in `Admin`.
    exemptionManagementMode: {
      ...passThrough('string'),
      read: (mode) => (sameText(String(mode), 'Admin') ? undefined : plain(mode)),
      compare: (mode: string | undefined, spell) => (mode && !sameText(mode, 'Admin') ? spell(mode) : undefined),
    },
  },
  required: { policyAssignmentId: '' },
  auditKeys: [],
  references: ({ properties }) => [{ id: properties.policyAssignmentId }],
};

/** The `idKey` of the assignment that an exemption is from. */
export function assignmentKeyOf({ properties }: Exemption): string {
  return idKey(properties.policyAssignmentId);
}

/** The reference IDs that an exemption names, in lower case. None means the whole assignment. */
export function referenceKeysOf({ properties }: Exemption): string[] {
  return (properties.policyDefinitionReferenceIds ?? []).map((id) => id.toLowerCase());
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
