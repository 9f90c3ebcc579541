import type { Diagnostic, Severity } from '../model/diagnostics.js';
import type { Located } from './documents/located.js';

/** Collects diagnostics, each once. Reporting returns undefined, so that a reader can report and give up in one line. */
export class Findings {
  readonly #diagnostics = new Map<string, Diagnostic>();
  #errors = 0;

  get diagnostics(): Diagnostic[] {
    return [...this.#diagnostics.values()];
  }

  /** Counts repeats too, so that a reader can tell whether a step of its own failed. */
  get errorCount(): number {
    return this.#errors;
  }

  error(at: Located, code: string, message: string, remedy: string): undefined {
    this.#errors++;
    return this.#add('error', at, code, message, remedy);
  }

  warn(at: Located, code: string, message: string, remedy: string): undefined {
    return this.#add('warning', at, code, message, remedy);
  }

  note(at: Located, code: string, message: string, remedy: string): undefined {
    return this.#add('note', at, code, message, remedy);
  }

  #add(severity: Severity, at: Located, code: string, message: string, remedy: string): undefined {
    const diagnostic = { severity, code, message, remedy, ...at.locate([]) };
    this.#diagnostics.set(JSON.stringify(diagnostic), diagnostic);
    return undefined;
  }
}
