// What a check finds in one body. Checks return faults, since the planner also runs them on bodies that no file holds.

import type { Code, WarningCode } from '../model/codes.js';
import { uniqueBy } from '../model/collections.js';
import type { Severity } from '../model/diagnostics.js';
import { nameOf, type PolicyKind } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { ObjectOf, Policy, PolicyObject } from '../model/kinds/index.js';
import { someOf } from '../model/wording.js';

/** A diagnostic that has a field in place of a position. A rule words the message as a predicate: see `about`. */
export interface Fault {
  readonly severity: Severity;
  readonly code: Code;
  readonly message: string;
  readonly remedy?: string;
  /** What `Origin.placeOf` takes. */
  readonly field?: string;
  /** The policy whose parameters or effects are not met, and its place if a set holds it. */
  readonly against?: {
    readonly policy: Policy;
    readonly member?: { readonly setId: string; readonly referenceId: string };
  };
}

/** One check for each kind of object. */
export type ChecksByKind<Given extends unknown[] = []> = {
  readonly [K in PolicyKind]: (object: ObjectOf<K>, ...given: Given) => Fault[];
};

const MAX_LISTED = 8;
const MAX_SHOWN_CHARACTERS = 200;

/** As `Diagnostics.error`, with a field for the place. */
export function error(field: string, code: Code, message: string, remedy: string): Fault {
  return { severity: 'error', code, message, remedy, field };
}

export function warning(field: string, code: WarningCode, message: string, remedy: string): Fault {
  return { severity: 'warning', code, message, remedy, field };
}

export function note(field: string, code: Code, message: string, remedy: string): Fault {
  return { severity: 'note', code, message, remedy, field };
}

export function runChecks<Given extends unknown[]>(
  checks: ChecksByKind<Given>,
  object: PolicyObject,
  ...given: Given
): Fault[] {
  return checks[object.kind](object as never, ...given);
}

export function asWarning(fault: Fault): Fault {
  return { ...fault, severity: 'warning' };
}

/** Makes a sentence of the fault's message, with the object as its subject. */
export function about({ kind, id }: PolicyObject, fault: Fault): Fault {
  return { ...fault, message: `The ${kind} ${show(nameOf(id))} ${fault.message}.` };
}

/** A value as it appears in a message: quoted, escaped and of bounded length. */
export function show(value: Json | undefined): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;
}

export function showAll(values: readonly Json[]): string {
  return someOf(values.map(show), MAX_LISTED);
}

export function showPolicy({ kind, id }: PolicyObject): string {
  return `the ${kind} ${show(nameOf(id))}`;
}

interface Limit {
  readonly code: Code;
  readonly most: number;
  /** What is counted, in the plural. */
  readonly of: string;
  readonly remedy: string;
}

export function overLimit(count: number, field: string, { code, most, of, remedy }: Limit): Fault[] {
  return count > most ? [error(field, code, `has ${count} ${of}, and Azure allows ${most}`, remedy)] : [];
}

/** Each name that repeats an earlier one in any case, with its index. */
export function repeatsIn(names: readonly string[]): (readonly [index: number, name: string])[] {
  const seen = new Set<string>();
  return [...names.entries()].filter(([, name]) => seen.size === seen.add(name.toLowerCase()).size);
}

/** Keeps the first warning of each code: an old pin in a large set would otherwise bury everything else. */
export function foldWarnings(faults: readonly Fault[]): Fault[] {
  const warnings = faults.filter(({ severity }) => severity === 'warning');
  const folded = uniqueBy(warnings, ({ code }) => code).map((first) => {
    const others = warnings.filter(({ code }) => code === first.code).length - 1;
    return others === 0 ? first : { ...first, message: `${first.message} (and ${others} more like it)` };
  });
  return [...faults.filter(({ severity }) => severity !== 'warning'), ...folded];
}
