import type { Code, WarningCode } from '../model/codes.js';
import type { Severity } from '../model/diagnostics.js';
import { nameOf } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { someOf } from '../model/wording.js';

/** A diagnostic that has a field in place of a position. A rule words the message as a predicate: see `about`. */
export interface Fault {
  readonly severity: Severity;
  readonly code: Code;
  readonly message: string;
  readonly remedy?: string;
  /** A key of `Origin.fields`. */
  readonly field?: string;
}

const MAX_LISTED = 8;
const MAX_SHOWN_CHARACTERS = 200;

function faultOf(severity: Severity) {
  return (code: Code, field: string, message: string, remedy: string): Fault => ({
    severity,
    code,
    message,
    remedy,
    field,
  });
}

export const error = faultOf('error');
export const warning: (code: WarningCode, field: string, message: string, remedy: string) => Fault = faultOf('warning');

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

export interface Limit {
  readonly code: Code;
  readonly most: number;
  /** What is counted, in the plural. */
  readonly of: string;
  readonly remedy: string;
}

export function overLimit(count: number, field: string, { code, most, of, remedy }: Limit): Fault[] {
  return count > most ? [error(code, field, `has ${count} ${of}, and Azure allows ${most}`, remedy)] : [];
}

/** Each name that repeats an earlier one in any case, with its index. */
export function repeatsIn(names: readonly string[]): (readonly [index: number, name: string])[] {
  const seen = new Set<string>();
  return [...names.entries()].filter(([, name]) => seen.size === seen.add(name.toLowerCase()).size);
}
