import type { Code, WarningCode } from '../model/codes.js';
import { DiagnosticList } from '../model/diagnostic-list.js';
import type { Severity } from '../model/diagnostics.js';
import type { Subject } from '../model/subject.js';
import type { Located } from './documents/located.js';

/** Diagnostics at places in files. Reporting returns undefined, so that a reader can report and give up in one line. */
export class Findings extends DiagnosticList {
  #errors = 0;

  /** Counts repeats too, so that a reader can tell whether a step of its own failed. */
  get errorCount(): number {
    return this.#errors;
  }

  error(at: Located, code: Code, message: string, remedy: string): undefined {
    this.#errors++;
    return this.#report('error', at, code, message, remedy);
  }

  warn(at: Located, code: WarningCode, message: string, remedy: string, subject?: Subject): undefined {
    return this.#report('warning', at, code, message, remedy, subject);
  }

  note(at: Located, code: Code, message: string, remedy: string): undefined {
    return this.#report('note', at, code, message, remedy);
  }

  #report(severity: Severity, at: Located, code: Code, message: string, remedy: string, subject?: Subject): undefined {
    this.push({ severity, code, message, remedy, ...at.locate([]), subject });
    return undefined;
  }
}
