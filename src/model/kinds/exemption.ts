import { memoizeTexts } from '../collections.js';
import { sameText } from '../json.js';
import { ATTACHMENT_PROPERTIES, type AttachmentProperties } from './attachment.js';
import { caseless, type Kind, oneOf, passThrough, plain, type Stored } from './kind.js';

export type ExemptionProperties = AttachmentProperties & { readonly exemptionCategory: 'Waiver' | 'Mitigated' };

export type Exemption = Stored<'exemption', ExemptionProperties>;

const { policyAssignmentId, policyDefinitionReferenceIds, ...limits } = ATTACHMENT_PROPERTIES;

/** Azure fills in `Admin`. */
const unlessAdmin = (mode: string | undefined): string | undefined => (sameText(mode, 'Admin') ? undefined : mode);

const inUtc = memoizeTexts((text) => (Number.isNaN(Date.parse(text)) ? text : new Date(text).toISOString()));

export const EXEMPTION: Kind<Exemption> = {
  properties: {
    policyAssignmentId,
    exemptionCategory: caseless(undefined, oneOf('Waiver', 'Mitigated')),
    policyDefinitionReferenceIds,
    expiresOn: {
      read: plain,
      compare: (text: string | undefined) => text && inUtc(text),
    },
    ...limits,
    exemptionManagementMode: {
      ...passThrough('string'),
      read: (mode) => (typeof mode === 'string' ? unlessAdmin(mode) : undefined),
      compare: (mode: string | undefined, spell) => spell(unlessAdmin(mode) ?? ''),
    },
  },
  required: { policyAssignmentId: '' },
  auditKeys: [],
  references: ({ properties }) => [{ id: properties.policyAssignmentId }],
};

/** How long before its end an exemption is pointed out. */
export const NOTICE_DAYS = 30;

export function isExpiring(expiresOn: string | undefined, now: number): boolean {
  const left = Date.parse(expiresOn ?? '') - now;
  return left > 0 && left <= NOTICE_DAYS * 86_400_000;
}
