import type { AzureCode, Code } from './codes.js';
import { isNamed, nameOf, type PolicyKind, parseObjectId } from './ids.js';
import { fitsPattern } from './wildcard.js';

/** A place in a file. The path is relative to the project's folder, with forward slashes; counting starts at 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Where an object was declared. */
export interface Origin extends Position {
  /**
   * The place of a field, or else of the nearest around it. It is given a dotted path in Azure's names without `properties`, whichever form the file has:
   * `displayName`, `parameters.effect`, `policyDefinitions.3.parameters.effect`, `policyRule.if.allOf.0`.
   */
  placeOf?(field: string): Position;
}

/** An `error` stops the command, a `warning` does so only under `--strict`, and a `note` never does. */
export type Severity = 'error' | 'warning' | 'note';

export interface Diagnostic extends Partial<Position> {
  readonly severity: Severity;
  /** Stable, in kebab case, for programs to match on. */
  readonly code: Code | AzureCode;
  /** Of a warning, and of a doubt that has stopped a run. */
  readonly kind?: 'advice' | 'doubt';
  /** A result's diagnostics all have one. */
  readonly subject?: Subject;
  /** Of advice that is for the authors of a library: its folder. */
  readonly library?: string;
  /** The cause. */
  readonly message: string;
  readonly remedy?: string;
}

/** Finds its place only when asked, since that can mean parsing a file again. It can be spread like a plain one. */
export class LazyPosition implements Position {
  // Shared, as getters made afresh for each of 100,000 positions cost seconds.
  static readonly #GETTERS: PropertyDescriptorMap = Object.fromEntries(
    (['file', 'line', 'column'] as const).map((key) => {
      function get(this: LazyPosition) {
        if (key === 'file' && this.#file !== undefined) return this.#file;
        if (typeof this.#place === 'function') this.#place = this.#place();
        return this.#place[key];
      }
      return [key, { get, enumerable: true }];
    }),
  );
  declare readonly file: string;
  declare readonly line: number;
  declare readonly column: number;
  readonly #file: string | undefined;
  #place: Position | (() => Position);

  /** With `file`, asking for only that finds nothing. */
  constructor(find: () => Position, file?: string) {
    this.#place = find;
    this.#file = file;
    Object.defineProperties(this, LazyPosition.#GETTERS);
  }
}

/** The place of a field, else of the nearest field around it, else of the object. */
export function positionOf(origin: Origin, field = ''): Position {
  return new LazyPosition(() => (field !== '' && origin.placeOf?.(field)) || origin);
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((diagnostic) => diagnostic.severity === 'error');
}

/** A fault that ends a command and that the user can act on. It is shown without a stack trace. */
export class EdictError extends Error {
  readonly code: Code | AzureCode;
  readonly remedy: string | undefined;
  readonly position: Position | undefined;

  constructor(
    code: Code | AzureCode,
    message: string,
    details: { readonly remedy?: string; readonly position?: Position; readonly cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
    this.name = 'EdictError';
    this.code = code;
    this.remedy = details.remedy;
    this.position = details.position;
  }
}

/** What a diagnostic is about. An assignment's roles and remediation count as the assignment. */
export interface Subject {
  /** `project` stands for objects of any kind. */
  readonly kind: PolicyKind | 'project';
  /** Names, in which `*` is any text, or full IDs. Absent means every object of the kind. */
  readonly names?: readonly string[];
  /** Also whatever a run would delete, since the files may have been meant to hold it. */
  readonly undeclared?: true;
}

/** Something that a run would do to one object. */
export interface Write {
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'change the roles of' | 'remediate' | 'convert';
  readonly kind: PolicyKind;
  readonly id: string;
}

export const WHOLE_PROJECT: Subject = { kind: 'project' };

/** For what can change no object, such as a rule test. */
export const NO_OBJECT: Subject = { kind: 'project', names: [] };

export function subjectOf(id: string): Subject {
  const kind = parseObjectId(id)?.kind;
  return { kind: kind === undefined || kind === 'grant' ? 'project' : kind, names: [id] };
}

/** For what was not read, and so has no name. */
export function undeclared(kind: Subject['kind']): Subject {
  return { kind, names: [], undeclared: true };
}

/** For an entry that may yield one attachment for each assignment, with that assignment's name after its own. */
export function exemptionsOf(name: string): Subject {
  return { kind: 'exemption', names: [name, `${name}-*`] };
}

export function isOfKind(subject: Subject, kind: PolicyKind): boolean {
  return subject.kind === 'project' || subject.kind === kind;
}

export function concerns(subject: Subject, { action, kind, id }: Write): boolean {
  if (!isOfKind(subject, kind)) return false;
  return (
    (subject.undeclared && action === 'delete') ||
    (subject.names?.some((name) => isNamed(id, name) || fitsPattern(name, nameOf(id))) ?? true)
  );
}

/** For a diagnostic whose place is in no file that the user has. */
export function withoutPosition({ severity, code, message, remedy }: Diagnostic): Diagnostic {
  return { severity, code, message, remedy };
}
