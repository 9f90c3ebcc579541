// Exemptions and enrollments are *attachments*: each ties a scope to one assignment, for some members and resources.
import { memoizeTexts } from '../collections.js';
import { idKey, nameOf } from '../ids.js';
import { hashOf } from '../json.js';
import { MAX_NAME_CHARACTERS } from '../limits.js';
import type { Described, Property, ResourceSelector } from './kind.js';
import { caseless, oneOf, RESOURCE_SELECTORS, UNORDERED } from './kind.js';

export type AttachmentKind = 'exemption' | 'enrollment';

export const ATTACHMENT_KINDS: readonly AttachmentKind[] = ['exemption', 'enrollment'];

export type AttachmentProperties = Described & {
  readonly policyAssignmentId: string;
  readonly policyDefinitionReferenceIds?: readonly string[];
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly assignmentScopeValidation?: 'Default' | 'DoNotValidate';
  /** ISO 8601, with a zone. Only an exemption can have one. */
  readonly expiresOn?: string;
};

interface Attached {
  readonly properties: AttachmentProperties;
}

export const ATTACHMENT_PROPERTIES = {
  policyAssignmentId: caseless(),
  policyDefinitionReferenceIds: { ...UNORDERED, comparedAs: 'members' },
  resourceSelectors: RESOURCE_SELECTORS,
  assignmentScopeValidation: {
    read: oneOf('Default', 'DoNotValidate'),
    compare: (validation: string | undefined) => (validation === 'DoNotValidate' ? validation : undefined),
  },
} satisfies Record<string, Property>;

/** The `idKey` of the assignment that it is attached to. */
export function assignmentKeyOf({ properties }: Attached): string {
  return idKey(properties.policyAssignmentId);
}

/** The reference IDs that it names, in lower case. None means the whole assignment. */
export function referenceKeysOf({ properties }: Attached): string[] {
  return (properties.policyDefinitionReferenceIds ?? []).map((id) => id.toLowerCase());
}

export function namesMembers({ properties }: Attached): boolean {
  return Boolean(properties.policyDefinitionReferenceIds?.length);
}

const timeOf = memoizeTexts(Date.parse);

export function isExpired({ properties: { expiresOn } }: Attached, now: number): boolean {
  return expiresOn !== undefined && timeOf(expiresOn) <= now;
}

/** The name of one of several attachments that an entry yields, one for each assignment. */
export function derivedName(entry: string, assignmentId: string): string {
  const suffix = `-${hashOf([entry.toLowerCase(), idKey(assignmentId)], 8)}`;
  return `${entry}-${nameOf(assignmentId)}`.slice(0, MAX_NAME_CHARACTERS - suffix.length) + suffix;
}

/** In lower case, the names of the entries that an attachment's name may be derived from, the longest first. */
export function possibleEntriesOf(name: string): string[] {
  const [, stem = ''] = /^(.*)-[0-9a-f]{8}$/s.exec(name.toLowerCase()) ?? [];
  return [...stem.matchAll(/-/g)].map(({ index }) => stem.slice(0, index)).reverse();
}
