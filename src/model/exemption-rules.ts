// What a project demands of the exemptions that it writes.

import type { Position } from './diagnostics.js';
import { isNamed, nameOf } from './ids.js';
import type { ExemptionProperties } from './kinds/exemption.js';
import type { Titled } from './names.js';
import { fitsPattern } from './wildcard.js';

/** The widest first. */
export const EXEMPTION_LEVELS = ['managementGroup', 'subscription', 'resourceGroup', 'resource'] as const;

export interface ExemptionRules {
  /** By category. One that is absent has no limit. */
  readonly maxDays: Readonly<Partial<Record<ExemptionProperties['exemptionCategory'], number>>>;
  readonly widestScope?: (typeof EXEMPTION_LEVELS)[number];
  /** Dotted paths in an exemption's properties. */
  readonly require: readonly string[];
  /** Names or patterns of policies and assignments. */
  readonly never: readonly { readonly name: string; readonly position: Position }[];
}

export const NO_EXEMPTION_RULES: ExemptionRules = { maxDays: {}, require: [], never: [] };

export function isForbidden(object: Titled, { never }: ExemptionRules, referenceId?: string): boolean {
  return never.some(({ name }) => goesBy(name, object, referenceId));
}

export function goesBy(name: string, { id, properties }: Titled, referenceId?: string): boolean {
  const own = [nameOf(id), properties.displayName, referenceId];
  return isNamed(id, name) || own.some((each) => !!each && fitsPattern(name, each));
}
