import type { AzureError } from '../azure/index.js';
import { uniqueBy } from '../model/collections.js';
import { type Diagnostic, EdictError, hasErrors } from '../model/diagnostics.js';
import type { CommonOptions } from './options.js';

/** No library function rejects for bad input or for a refusal by Azure: those are diagnostics. */
export interface Result {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

type Strictness = Pick<CommonOptions, 'strict' | 'signal'>;

/** Ends a command whose diagnostics already say why. */
class Halt extends Error {}

export function isFailure(diagnostics: readonly Diagnostic[], { strict }: Strictness): boolean {
  return hasErrors(diagnostics) || (strict === true && diagnostics.some(({ severity }) => severity === 'warning'));
}

/** Goes no further inside `guarded` if the diagnostics so far fail the command. */
export function haltOnFailure(diagnostics: readonly Diagnostic[], options: Strictness = {}): void {
  if (isFailure(diagnostics, options)) halt();
}

export function halt(): never {
  throw new Halt();
}

export function distinct(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return uniqueBy(diagnostics, (diagnostic) => JSON.stringify(diagnostic));
}

/** Runs a command's work, which adds to `diagnostics` and returns the rest of the result. It may return `ok: false`. */
export async function guarded<Extra extends object>(
  options: Strictness,
  work: (diagnostics: Diagnostic[]) => Promise<Extra | undefined>,
): Promise<Result & Partial<Extra>> {
  const diagnostics: Diagnostic[] = [];
  let extra: Partial<Extra> = {};
  try {
    extra = (await work(diagnostics)) ?? {};
  } catch (error) {
    if (!(error instanceof Halt)) diagnostics.push(diagnosticOf(error, options.signal));
  }
  const ok = !isFailure(diagnostics, options) && !('ok' in extra && extra.ok === false);
  return { ...extra, ok, diagnostics: distinct(diagnostics) };
}

/** Throws again whatever is a fault in Edict itself. */
function diagnosticOf(error: unknown, signal: AbortSignal | undefined): Diagnostic {
  const severity = 'error';
  if (signal?.aborted && (error === signal.reason || (error as Error | undefined)?.name === 'AbortError')) {
    return { severity, code: 'interrupted', message: 'The command was interrupted.' };
  }
  if (!(error instanceof Error)) throw error;
  const { code = '', remedy, requestId, syscall } = error as NodeJS.ErrnoException & Partial<AzureError>;
  if (error instanceof EdictError || error.name === 'EmulatorError') {
    const source = error.name === 'AzureError' ? `${code}: ` : '';
    const message = `${source}${error.message}${requestId ? ` (request ID ${requestId})` : ''}`;
    return { severity, code, message, ...(remedy && { remedy }) };
  }
  if (syscall === undefined) throw error;
  return { severity, code: 'file-system', message: error.message, remedy: 'Check the path and your rights to it.' };
}
