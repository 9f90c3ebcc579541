// Where diagnostics are gathered, and the one place that says whether they let a run go on.

import { type DiagnosticAnswer, hasLapsed, kindNamedBy, namesObject } from './answers.js';
import { type Code, isForAuthors, kindOfCode, type WarningCode } from './codes.js';
import type { Diagnostic, Position, Severity } from './diagnostics.js';
import { concerns, isOfKind, type Subject, WHOLE_PROJECT, type Write } from './diagnostics.js';
import { nameOf } from './ids.js';
import { someOf } from './wording.js';
import type { Work } from './work.js';

/** Where a diagnostic points: a position, or anything that has one. */
type Place = Position | { readonly position: Position } | undefined;

type SubjectOf<T> = (result: T, diagnostic: Diagnostic) => Subject | undefined;

/** A diagnostic, and all that it has been said of. */
interface Collected {
  readonly diagnostic: Diagnostic;
  readonly subjects: (Subject | undefined)[];
  /** The writes that it stops. */
  stops?: readonly Write[];
}

/** Holds each diagnostic once. One that is raised for several objects has them all as its subject. */
export class Diagnostics {
  readonly #entries = new Map<string, Collected>();
  /** Inside `about`: those that wait for its subject. */
  #waiting: Diagnostic[] | undefined;
  #errors = 0;
  readonly #ignore: DiagnosticAnswer[] = [];
  #now = 0;
  #libraries: readonly string[] = [];

  /** All but the ignored ones. One that names no subject is about the whole project. */
  get all(): Diagnostic[] {
    return [...this.#entries.values()].flatMap(({ diagnostic, subjects, stops }): Diagnostic[] => {
      const { subject: _first, ...rest } = diagnostic;
      const kind = diagnostic.severity === 'warning' && ({ kind: isDoubt(diagnostic) ? 'doubt' : 'advice' } as const);
      const library = this.#libraryOf(diagnostic);
      const whole = { ...rest, ...kind, ...(library && { library }), subject: unionOf(subjects) };
      if (stops) return [stopping(whole, stops)];
      return this.ignores(whole) ? [] : [whole];
    });
  }

  /** Counts repeats too, so that a reader can tell whether a step of its own failed. */
  get errorCount(): number {
    return this.#errors;
  }

  /** Reporting returns undefined, so that a caller can report and give up in one line. */
  error(at: Place, code: Code, message: string, remedy?: string, subject?: Subject): undefined {
    return this.#report('error', at, code, message, remedy, subject);
  }

  warn(at: Place, code: WarningCode, message: string, remedy?: string, subject?: Subject): undefined {
    return this.#report('warning', at, code, message, remedy, subject);
  }

  note(at: Place, code: Code, message: string, remedy?: string, subject?: Subject): undefined {
    return this.#report('note', at, code, message, remedy, subject);
  }

  push(...diagnostics: readonly Diagnostic[]): void {
    this.add(diagnostics);
  }

  add(diagnostics: Iterable<Diagnostic>): void {
    for (const diagnostic of diagnostics) {
      if (diagnostic.severity === 'error') this.#errors++;
      if (this.#waiting && diagnostic.subject === undefined) {
        this.#waiting.push(diagnostic);
        continue;
      }
      const { severity, code, message, remedy, file, line, column, subject } = diagnostic;
      const key = JSON.stringify([severity, code, message, remedy, file, line, column]);
      const entry = this.#entries.get(key);
      if (entry) entry.subjects.push(subject);
      else this.#entries.set(key, { diagnostic, subjects: [subject] });
    }
  }

  /** Gives a subject to what `work` raises without one. If `subjectOf` has none, an `about` around this one decides. */
  about<T>(work: () => T, subjectOf: SubjectOf<T>): T {
    const close = this.#gather();
    let subjectFor: Parameters<typeof close>[0];
    try {
      const result = work();
      subjectFor = (diagnostic) => subjectOf(result, diagnostic);
      return result;
    } finally {
      close(subjectFor);
    }
  }

  /** The same for work that pauses. Nothing else may report here meanwhile. */
  *aboutWork<T>(work: Work<T>, subjectOf: SubjectOf<T>): Work<T> {
    const close = this.#gather();
    let subjectFor: Parameters<typeof close>[0];
    try {
      const result = yield* work;
      subjectFor = (diagnostic) => subjectOf(result, diagnostic);
      return result;
    } finally {
      close(subjectFor);
    }
  }

  /** Holds back what is raised without a subject, until the function that this gives is called. */
  #gather(): (subjectFor: ((diagnostic: Diagnostic) => Subject | undefined) | undefined) => void {
    const [outer, raised] = [this.#waiting, [] as Diagnostic[]];
    this.#waiting = raised;
    return (subjectFor) => {
      this.#waiting = outer;
      const errors = this.#errors;
      this.add(raised.map((diagnostic) => ({ ...diagnostic, subject: subjectFor?.(diagnostic) })));
      this.#errors = errors;
    };
  }

  ignore(answers: readonly DiagnosticAnswer[]): void {
    this.#ignore.push(...answers);
  }

  knowLibraries(folders: readonly string[]): void {
    this.#libraries = folders;
  }

  /** Answers whose day has passed by then no longer count. */
  judgeAnswersAt(now: number): void {
    this.#now = now;
  }

  /** Whether the answers accept all that a diagnostic, or a finding of `doctor`, is about. */
  ignores(diagnostic: Pick<Diagnostic, 'code' | 'file' | 'subject'> & { readonly severity: string }): boolean {
    const answers = diagnostic.severity === 'error' ? [] : this.#answersTo(diagnostic);
    const { subject = WHOLE_PROJECT } = diagnostic;
    const isAnswered = (name: string): boolean =>
      answers.some((answer) => {
        const kind = kindNamedBy(answer);
        return kind !== undefined && isOfKind(subject, kind) && namesObject(answer, kind, name);
      });
    if (answers.some((answer) => kindNamedBy(answer) === undefined)) return true;
    return answers.length > 0 && !subject.undeclared && !!subject.names?.length && subject.names.every(isAnswered);
  }

  /** Makes an error of each doubt that concerns one of these writes. Call it before the first of them. */
  holdAgainst(writes: readonly Write[]): void {
    for (const entry of this.#entries.values()) {
      if (!isDoubt(entry.diagnostic)) continue;
      const [subject, answers] = [unionOf(entry.subjects), this.#answersTo(entry.diagnostic)];
      const isAnswered = ({ kind, id }: Write): boolean =>
        answers.some((answer) => kindNamedBy(answer) === undefined || namesObject(answer, kind, id));
      const stops = writes.filter((write) => concerns(subject, write) && !isAnswered(write));
      if (stops.length > 0) entry.stops = stops;
    }
  }

  /** With `strict`, warnings fail too. */
  fails({ strict }: { readonly strict?: boolean } = {}): boolean {
    return this.all.some(({ severity }) => severity === 'error' || (strict === true && severity === 'warning'));
  }

  #report(severity: Severity, at: Place, code: Code, message: string, remedy?: string, subject?: Subject): undefined {
    const position = at && ('position' in at ? at.position : at);
    const place = position && { file: position.file, line: position.line, column: position.column };
    this.push({ severity, code, message, ...(remedy !== undefined && { remedy }), ...place, subject });
    return undefined;
  }

  #libraryOf({ severity, code, file = '' }: Diagnostic): string | undefined {
    if (severity !== 'warning' || !isForAuthors(code)) return undefined;
    return this.#libraries.find((folder) => file.startsWith(`${folder}/`));
  }

  #answersTo({ code, file }: Pick<Diagnostic, 'code' | 'file'>): DiagnosticAnswer[] {
    return this.#ignore.filter(
      (answer) => answer.code === code && (answer.file ?? file) === file && !hasLapsed(answer, this.#now),
    );
  }
}

function isDoubt({ severity, code }: Diagnostic): boolean {
  return severity === 'warning' && kindOfCode(code) === 'doubt';
}

function unionOf(all: Collected['subjects']): Subject {
  const subjects = all.map((subject) => subject ?? WHOLE_PROJECT);
  const [first = WHOLE_PROJECT] = subjects;
  if (subjects.length === 1) return first;
  return {
    kind: subjects.every(({ kind }) => kind === first.kind) ? first.kind : 'project',
    ...(subjects.every(({ names }) => names) && { names: [...new Set(subjects.flatMap(({ names = [] }) => names))] }),
    ...(subjects.some(({ undeclared }) => undeclared) && { undeclared: true }),
  };
}

function stopping(doubt: Diagnostic, writes: readonly Write[]): Diagnostic {
  const described = [...new Set(writes.map(({ action, kind, id }) => `${action} the ${kind} ${nameOf(id)}`))];
  return {
    ...doubt,
    severity: 'error',
    message: `${doubt.message} That stops this run, which would ${someOf(described)}.`,
    remedy: `${doubt.remedy ?? ''} If it is as you mean it, pass --ignore ${doubt.code}.`.trim(),
  };
}
