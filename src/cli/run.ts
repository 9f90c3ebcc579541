// What every command does around its own work: progress, Ctrl-C, diagnostics and the exit code.

import { createInterface } from 'node:readline/promises';
import { type CommonOptions, workOptionsOf } from '../actions/command.js';
import { pathBetween } from '../disk/paths.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { Secrets } from '../model/secrets.js';
import { compute, type Work } from '../model/work.js';
import { renderDiagnostics } from '../report/diagnostics.js';
import { createProgress, type Progress, type ProgressOptions } from '../report/progress.js';
import type { Style } from '../report/terminal.js';
import { type CommonFlags, optionsOf } from './flags.js';

export const EXIT = { done: 0, failed: 1, changesPending: 2, interrupted: 130 } as const;

const PATIENCE_WITH_A_PIPE = 5000;
/** `npx` and `timeout` pass on a signal that the whole process group has had, so one Ctrl-C can arrive twice. */
const SAME_SIGNAL_WITHIN = 200;

/** Runs a command's work, which gives the exit code, or whether it succeeded. */
export async function run(
  flags: CommonFlags<string>,
  work: (invocation: Invocation) => Promise<number | boolean>,
  onStop = 'Stopping once the writes in flight have finished.',
): Promise<void> {
  const interruption = new AbortController();
  const invocation = new Invocation(flags, interruption);
  let signalled = Number.NEGATIVE_INFINITY;
  const interrupt = (): void => {
    if (performance.now() - signalled < SAME_SIGNAL_WITHIN) return;
    if (interruption.signal.aborted) process.exit(EXIT.interrupted);
    signalled = performance.now();
    invocation.interject(`\n${onStop} Press Ctrl-C again to stop at once.\n`);
    interruption.abort();
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, interrupt);
  try {
    const code = await work(invocation).then((end) => (typeof end === 'number' ? end : end ? EXIT.done : EXIT.failed));
    process.exitCode = code !== EXIT.done && interruption.signal.aborted ? EXIT.interrupted : code;
  } catch (error) {
    if (!interruption.signal.aborted || error !== interruption.signal.reason) throw error;
    process.exitCode = EXIT.interrupted;
  } finally {
    invocation.endProgress();
    for (const signal of ['SIGINT', 'SIGTERM']) process.off(signal, interrupt);
  }
}

class Invocation {
  /** For the library function. */
  readonly options: CommonOptions;
  /** Of standard output. */
  readonly style: Style;
  /** Lets progress call subscriptions by their names. */
  scopes: ProgressOptions['scopes'];
  readonly #interruption: AbortController;
  readonly #shown = new Set<string>();
  #progress: Progress | undefined;

  constructor(flags: CommonFlags<string>, interruption: AbortController) {
    const { stderr } = process;
    const verbose = flags.verbose ?? false;
    const start = () =>
      createProgress({
        write: (text) => stderr.write(text),
        interactive: stderr.isTTY === true && process.env.TERM !== 'dumb',
        color: hasColor(stderr),
        verbose,
        scopes: this.scopes,
        columns: stderr.columns || 80,
      });
    this.#interruption = interruption;
    this.style = { color: hasColor(process.stdout), verbose };
    this.options = {
      ...optionsOf(flags),
      secrets: new Secrets(),
      signal: interruption.signal,
      onEvent: (event) => {
        this.#progress ??= start();
        this.#progress.onEvent(event);
      },
    };
  }

  /** For long work of the command's own. Ctrl-C ends it, and the command with it. */
  compute<T>(work: Work<T>): Promise<T> {
    return compute(work, workOptionsOf(this.options));
  }

  endProgress(): void {
    this.#progress?.finish();
    this.#progress = undefined;
  }

  /** To standard error, in place of the live display, which the next event draws again. */
  interject(text: string): void {
    this.#progress?.finish();
    process.stderr.write(text);
  }

  /** To standard output. */
  print(text: string): void {
    this.endProgress();
    process.stdout.write(text);
  }

  /** To standard error, leaving out any that have been shown. Those that stand beside a long result can be condensed. */
  async diagnose(diagnostics: readonly Diagnostic[], form?: 'condensed'): Promise<void> {
    const fresh = diagnostics.filter((diagnostic) => !this.#shown.has(JSON.stringify(diagnostic)));
    if (fresh.length === 0) return;
    for (const diagnostic of fresh) this.#shown.add(JSON.stringify(diagnostic));
    const { sourceLines } = await import('../actions/project.js');
    const { env, stderr } = process;
    const { directory = '.', secrets } = this.options;
    this.endProgress();
    stderr.write(
      renderDiagnostics(fresh, {
        color: hasColor(stderr),
        condensed: form === 'condensed' && !this.style.verbose && !this.options.strict,
        sourceLine: sourceLines(directory, secrets),
        annotations: env.GITHUB_ACTIONS === 'true' ? 'github' : env.TF_BUILD ? 'azure-pipelines' : undefined,
        directory: pathBetween('.', directory),
      }),
    );
  }

  /** Only `yes` or `y` agrees. Input that ends, as in a pipeline, does not. */
  async ask(question: string): Promise<boolean> {
    this.endProgress();
    const { signal } = this.#interruption;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.on('SIGINT', () => this.#interruption.abort());
    const ended = new Promise<undefined>((end) => terminal.once('close', () => end(undefined)));
    // A pipeline may leave its input open for ever, while the run holds the lock.
    const patience = process.stdin.isTTY ? undefined : setTimeout(() => terminal.close(), PATIENCE_WITH_A_PIPE);
    const asked = terminal.question(`${question} Type yes to go on: `, { signal }).catch(() => undefined);
    const answer = await Promise.race([asked, ended]);
    clearTimeout(patience);
    terminal.close();
    if (!process.stdin.isTTY) process.stdin.destroy();
    if (answer === undefined && !signal.aborted)
      process.stderr.write('\nNobody answered. Pass --yes to go on unasked.\n');
    return /^y(es)?$/i.test(answer?.trim() ?? '');
  }
}

function hasColor(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR === undefined ? stream.isTTY === true && TERM !== 'dumb' : !['0', 'false'].includes(FORCE_COLOR);
}
