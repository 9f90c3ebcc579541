import type { AzureError } from '../azure/index.js';
import { type DiagnosticAnswer, whyNotIgnorable } from '../model/answers.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError, positionOf } from '../model/diagnostics.js';
import type { EdictEvent } from '../model/events.js';
import { Secrets } from '../model/secrets.js';
import type { CommonOptions } from './options.js';

/** No library function rejects for bad input or for a refusal by Azure: those are diagnostics. */
export interface Result {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** Ends a command whose diagnostics already say why. */
class Halt extends Error {}

/** Goes no further inside `guarded` if the diagnostics so far fail the command. */
export function haltOnFailure(diagnostics: Diagnostics, options: Pick<CommonOptions, 'strict'> = {}): void {
  if (diagnostics.fails(options)) halt();
}

export function halt(): never {
  throw new Halt();
}

/**
 * Runs a command's work, which adds to `diagnostics` and returns the rest of the result. It may return `ok: false`.
 * The work must use the options that it is handed, in which all that leaves the library is masked.
 */
export async function guarded<Options extends CommonOptions, Extra extends object>(
  given: Options,
  work: (diagnostics: Diagnostics, options: Options) => Promise<Extra | undefined>,
  /** Runs even if the options are refused. */
  first?: () => void,
): Promise<Result & Partial<Extra>> {
  const secrets = given.secrets ?? new Secrets();
  const diagnostics = new Diagnostics();
  let extra: Partial<Extra> = {};
  try {
    first?.();
    diagnostics.add(optionFaults(given));
    haltOnFailure(diagnostics);
    diagnostics.ignore(answersOf(given));
    extra = (await work(diagnostics, withMasking(given, secrets))) ?? {};
  } catch (error) {
    if (!(error instanceof Halt)) diagnostics.push(diagnosticOf(error, given.signal));
  }
  const ok = !diagnostics.fails(given) && !('ok' in extra && extra.ok === false);
  return secrets.mask({ ...extra, ok, diagnostics: diagnostics.all });
}

/** What `--ignore` accepts. */
export function answersOf({ ignore = [] }: CommonOptions): DiagnosticAnswer[] {
  return ignore.map((code) => ({ code }));
}

function withMasking<Options extends CommonOptions>(options: Options, secrets: Secrets): Options {
  const { onEvent, confirm } = options as Options & { readonly confirm?: (planned: Result) => unknown };
  return {
    ...options,
    secrets,
    ...(onEvent && { onEvent: (event: EdictEvent) => onEvent(secrets.mask(event)) }),
    ...(confirm && { confirm: (planned: Result) => confirm(secrets.mask(planned)) }),
  };
}

/** An empty one of these, as from a variable that was never set, must not pass for an absent one. */
const LIMITS = ['only', 'assignments', 'scopes', 'locations', 'members'];

function optionFaults(options: CommonOptions): Diagnostic[] {
  const refuse = (message: string, remedy: string): Diagnostic[] => [
    { severity: 'error', code: 'invalid-option', message, remedy },
  ];
  const blanks = Object.entries(options).flatMap(([name, value]) => {
    const isEmpty = Array.isArray(value) ? value.length === 0 && LIMITS.includes(name) : value?.trim?.() === '';
    return isEmpty ? refuse(`The option "${name}" is empty.`, 'Give it a value, or leave it out.') : [];
  });
  const unknown = (options.ignore ?? []).flatMap((code) => {
    const fault = whyNotIgnorable(code);
    return fault ? refuse(fault.message, fault.remedy) : [];
  });
  return [...blanks, ...unknown];
}

/** Throws again whatever is a fault in Edict itself. */
function diagnosticOf(error: unknown, signal: AbortSignal | undefined): Diagnostic {
  const severity = 'error';
  if (signal?.aborted && (error === signal.reason || (error as Error | undefined)?.name === 'AbortError')) {
    return { severity, code: 'interrupted', message: 'The command was interrupted.' };
  }
  if (!(error instanceof Error)) throw error;
  if (error instanceof EdictError || error.name === 'EmulatorError') {
    const { code, remedy, requestId, position } = error as EdictError & Partial<AzureError>;
    const source = error.name === 'AzureError' ? `${code}: ` : '';
    const message = `${source}${error.message}${requestId ? ` (request ID ${requestId})` : ''}`;
    return { severity, code, message, ...(remedy && { remedy }), ...(position && positionOf(position)) };
  }
  if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
  return { severity, code: 'file-system', message: error.message, remedy: 'Check the path and your rights to it.' };
}
