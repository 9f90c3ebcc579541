// A suspension is an ordinary exemption that ends, with a mark in place of a stamp. No file declares it, so the planner
// treats it as someone else's until it has expired, and then as ours to delete.
import { compareText } from './collections.js';
import { sameId, scopeOf } from './ids.js';
import { isJsonObject } from './json.js';
import { isExpired } from './kinds/attachment.js';
import type { Exemption } from './kinds/exemption.js';
import { isExemption, type PolicyObject } from './kinds/index.js';
import type { Owner } from './stamp.js';

export const SUSPENSION_KEY = 'edictSuspension';

/** `metadata.edictSuspension`, format 1. */
export type SuspensionMark = Owner & { readonly v: 1 };

export type Suspension = TimedExemption;

/** An exemption that has an end. */
export interface TimedExemption {
  readonly id: string;
  readonly assignmentId: string;
  readonly scope: string;
  /** Reference IDs. None means the whole assignment. */
  readonly members: readonly string[];
  readonly reason: string;
  readonly expiresOn: string;
  /** Who wrote it last, as Azure recorded them. */
  readonly by?: string;
}

/** One that has lost its end is an exemption like any other. */
export function isSuspension(
  object: PolicyObject | undefined,
): object is Exemption & { readonly properties: { readonly expiresOn: string } } {
  return (
    isExemption(object) && isJsonObject(object.properties.metadata?.[SUSPENSION_KEY]) && !!object.properties.expiresOn
  );
}

export function isSuspensionOf(object: PolicyObject | undefined, { owner, environment, root }: Owner): boolean {
  const mark = isSuspension(object) ? (object.properties.metadata?.[SUSPENSION_KEY] as SuspensionMark) : undefined;
  return mark?.v === 1 && mark.owner === owner && mark.environment === environment && sameId(String(mark.root), root);
}

export function describeTimed({ id, properties, systemData }: Exemption): TimedExemption {
  const {
    policyAssignmentId: assignmentId,
    policyDefinitionReferenceIds: members = [],
    description: reason = '',
    expiresOn = '',
  } = properties;
  return { id, assignmentId, scope: scopeOf(id), members, reason, expiresOn, by: systemData?.lastModifiedBy };
}

/** Anyone's, the first to end first. */
export function suspensionsInForce(objects: Iterable<PolicyObject>, now: number): Suspension[] {
  return [...objects]
    .filter(isSuspension)
    .filter((each) => !isExpired(each, now))
    .map(describeTimed)
    .sort((a, b) => Date.parse(a.expiresOn) - Date.parse(b.expiresOn) || compareText(a.id, b.id));
}
