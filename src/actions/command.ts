// What every command's function shares: its options, its result, and the guard that turns faults into diagnostics.

import { setTimeout } from 'node:timers/promises';
import type { AzureError } from '../azure/index.js';
import type { CatalogOptions } from '../catalog/catalog.js';
import { type DiagnosticAnswer, whyNotIgnorable } from '../model/answers.js';
import type { Clock } from '../model/clock.js';
import type { Credential } from '../model/credential.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError, positionOf } from '../model/diagnostics.js';
import type { EdictEvent } from '../model/events.js';
import type { Json } from '../model/json.js';
import { Secrets } from '../model/secrets.js';
import { compute, type WorkOptions } from '../model/work.js';

export interface CommonOptions extends CatalogOptions {
  /** The project's folder. The default is the working directory. */
  readonly directory?: string;
  readonly environment?: string;
  /** A loopback URL that stands in for Resource Manager. */
  readonly endpoint?: string;
  readonly variables?: Readonly<Record<string, Json>>;
  readonly variableFiles?: readonly string[];
  /** Warnings fail. */
  readonly strict?: boolean;
  /** The codes of advice, doubts and findings to accept. */
  readonly ignore?: readonly string[];
  readonly auth?: 'managed-identity';
  /** In place of the usual ways of signing in. */
  readonly credential?: Credential;
  /** Read the built-ins and aliases anew, whatever is cached. */
  readonly refresh?: boolean;
  /** @internal With `false`, nothing is cached. */
  readonly cacheDirectory?: string | false;
  /** Stops the command. Writes in flight finish first. */
  readonly signal?: AbortSignal;
  /** Of the events, only `step-finished` is kept from release to release. */
  readonly onEvent?: (event: EdictEvent) => void;
  /** @internal Learns the project's sensitive values, for a caller that quotes its files. */
  readonly secrets?: Secrets;
  /** @internal For tests: the steps of a result keep all that the executor is given. */
  readonly withBodies?: boolean;
  /** @internal For tests. */
  readonly clock?: Clock;
  /** @internal For tests. */
  readonly random?: () => number;
  /** @internal For tests: stands in for the network. */
  readonly transport?: (request: Request) => Promise<Response>;
}

/** No library function rejects for bad input or for a refusal by Azure: those are diagnostics. */
export interface Result {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** A longer timer would fire at once. */
const MAX_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(milliseconds, signal) {
    await setTimeout(Math.min(milliseconds, MAX_TIMER), undefined, { signal }).catch((error: unknown) => {
      throw signal?.aborted ? signal.reason : error;
    });
  },
};

export function workOptionsOf(options: CommonOptions): WorkOptions {
  const { clock = systemClock, signal, onEvent } = options;
  return { clock, signal, onEvent };
}

/** A result is owed even to a command that has been stopped, so this pauses but does not stop. */
export function maskedResult<T>(result: T, secrets: Secrets, options: CommonOptions): Promise<T> {
  return compute(secrets.masking(result), { clock: options.clock ?? systemClock });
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
  return maskedResult({ ...extra, ok, diagnostics: diagnostics.all }, secrets, given);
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
    ...(confirm && { confirm: async (planned: Result) => confirm(await maskedResult(planned, secrets, options)) }),
  };
}

/** An empty one of these, as from a variable that was never set, must not pass for an absent one. */
const LIMITS = ['only', 'target', 'names', 'assignments', 'scopes', 'locations', 'members', 'paths'];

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
    const { code, remedy, requestId, position } = error as EdictError & Pick<Partial<AzureError>, 'requestId'>;
    const source = error.name === 'AzureError' ? `${code}: ` : '';
    const message = `${source}${error.message}${requestId ? ` (request ID ${requestId})` : ''}`;
    return { severity, code, message, ...(remedy && { remedy }), ...(position && positionOf(position)) };
  }
  if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
  return { severity, code: 'file-system', message: error.message, remedy: 'Check the path and your rights to it.' };
}
