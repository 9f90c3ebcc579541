// Standing answers: reviewed entries in the settings that accept a hazard or a diagnostic.

import { IGNORABLE_CODES, kindOfCode } from './codes.js';
import type { Position } from './diagnostics.js';
import { isNamed, POLICY_KINDS, type PolicyKind } from './ids.js';
import { didYouMean } from './nearest.js';

/** It names at most one object, by name or full ID. With none, it holds for every object. */
export interface Answer extends Partial<Readonly<Record<PolicyKind, string>>> {
  /** ISO 8601, with a zone. */
  readonly until?: string;
  readonly reason?: string;
  readonly position?: Position;
}

/** An entry of `allow`. */
export interface HazardAnswer extends Answer {
  readonly hazard: HazardKind;
  /** For `privileged-role`: a name, GUID or ID. Without it, any role is accepted. */
  readonly role?: string;
}

/** An entry of `ignore`. */
export interface DiagnosticAnswer extends Answer {
  readonly code: string;
  /** Only what is said of this file, by its path from the project's folder. */
  readonly file?: string;
}

export function hasLapsed({ until }: Answer, now: number): boolean {
  return until !== undefined && Date.parse(until) < now;
}

export function kindNamedBy(answer: Answer): PolicyKind | undefined {
  return POLICY_KINDS.find((kind) => answer[kind] !== undefined);
}

/** `object` is a name or a full ID. */
export function namesObject(answer: Answer, kind: PolicyKind, object: string): boolean {
  const name = answer[kind];
  return name !== undefined && isNamed(object, name);
}

/** Undefined for a code that `ignore` takes. */
export function whyNotIgnorable(code: string): { readonly message: string; readonly remedy: string } | undefined {
  const kind = kindOfCode(code);
  if (kind === 'error')
    return { message: `"${code}" is an error, and errors cannot be ignored.`, remedy: 'Mend its cause.' };
  if (kind !== undefined) return undefined;
  const otherwise = HAZARD_KINDS.some((hazard) => hazard === code)
    ? 'It is a hazard: accept it with `allow`.'
    : 'Give the code that stands in brackets after a warning.';
  return { message: `No warning has the code "${code}".`, remedy: didYouMean(code, IGNORABLE_CODES, otherwise) };
}

export const HAZARD_KINDS = [
  'weaken',
  'gap',
  'mass-delete',
  'adopt',
  'privileged-role',
  'strand',
  'drift',
  'outdated',
] as const;

export type HazardKind = (typeof HAZARD_KINDS)[number];
