import { isNamed, nameOf, type PolicyKind, parseObjectId } from './ids.js';
import { fitsPattern } from './wildcard.js';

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

/** For an entry that may yield one exemption for each assignment, with that assignment's name after its own. */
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
