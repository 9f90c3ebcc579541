import type { Code, WarningCode } from '../model/codes.js';
import type { Blank } from '../model/declared.js';
import { DiagnosticList } from '../model/diagnostic-list.js';
import type { Severity } from '../model/diagnostics.js';
import { isJsonArray } from '../model/json.js';
import type { Subject } from '../model/subject.js';
import type { Located } from './documents/located.js';

const LIMITS = /^(expiresOn|policyDefinitionReferenceIds|resourceSelectors|selectors|in|notIn)$/i;

/** Diagnostics at places in files. Reporting returns undefined, so that a reader can report and give up in one line. */
export class Findings extends DiagnosticList {
  readonly blanks: Blank[] = [];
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

  /** For a key that tools leave blank where they have nothing to say, so that only the live object can tell a slip. */
  noteBlank(at: Located, path: readonly string[], name: string): void {
    const key = path.at(-1) ?? '';
    const isEmptyLimit = LIMITS.test(key) && (at.value === '' || (isJsonArray(at.value) && at.value.length === 0));
    if (at.value === null || isEmptyLimit) this.blanks.push({ position: at.position, path, name });
  }

  note(at: Located, code: Code, message: string, remedy: string): undefined {
    return this.#report('note', at, code, message, remedy);
  }

  #report(severity: Severity, at: Located, code: Code, message: string, remedy: string, subject?: Subject): undefined {
    this.push({ severity, code, message, remedy, ...at.locate([]), subject });
    return undefined;
  }
}
