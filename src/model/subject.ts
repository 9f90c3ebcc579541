import { isNamed, type PolicyKind, parseObjectId } from './ids.js';

/** What a diagnostic is about. An assignment's roles and remediation count as the assignment. */
export interface Subject {
  /** `project` stands for objects of any kind. */
  readonly kind: PolicyKind | 'project';
  /** Names or full IDs. Absent means every object of the kind. */
  readonly names?: readonly string[];
  /** Also whatever a run would delete, since the files may have been meant to hold it. */
  readonly undeclared?: true;
}

/** Something that a run would do to one object. */
export interface Write {
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'change the roles of' | 'remediate';
  readonly kind: PolicyKind;
  readonly id: string;
}

export const WHOLE_PROJECT: Subject = { kind: 'project' };

export function subjectOf(id: string): Subject {
  const kind = parseObjectId(id)?.kind;
  return { kind: kind === undefined || kind === 'grant' ? 'project' : kind, names: [id] };
}

/** For what was not read, and so has no name. */
export function undeclared(kind: Subject['kind']): Subject {
  return { kind, names: [], undeclared: true };
}

export function isOfKind(subject: Subject, kind: PolicyKind): boolean {
  return subject.kind === 'project' || subject.kind === kind;
}

export function concerns(subject: Subject, { action, kind, id }: Write): boolean {
  if (!isOfKind(subject, kind)) return false;
  return (subject.undeclared && action === 'delete') || (subject.names?.some((name) => isNamed(id, name)) ?? true);
}
