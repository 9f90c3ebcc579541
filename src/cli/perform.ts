// The shapes that most commands share. `run.ts` is loaded only once a command runs, so that `--help` is quick.

import type { CommonOptions, Result } from '../actions/command.js';
import type { Format } from '../report/document/blocks.js';
import type { Style } from '../report/terminal.js';
import type { CommonFlags } from './flags.js';
import type { run } from './run.js';

type Invocation = Parameters<Parameters<typeof run>[1]>[0];
type Render<R, F = Format> = (result: R, format: F, style: Style) => string;

/** Calls a function of the library, and prints its diagnostics and then its result. */
export async function perform<R extends Result, F extends string>(
  flags: CommonFlags<F>,
  act: (options: CommonOptions, invocation: Invocation) => Promise<R>,
  render: NoInfer<Render<R, F>>,
  onStop?: string,
): Promise<void> {
  const { run } = await import('./run.js');
  const work = async (invocation: Invocation): Promise<boolean> => {
    const result = await act(invocation.options, invocation);
    await invocation.diagnose(result.diagnostics);
    invocation.print(render(result, flags.format, invocation.style));
    return result.ok;
  };
  await run(flags, work, onStop);
}

/** A `confirm` for the library. It shows what is planned, and asks the question unless `--yes` has answered it. */
export function askingFirst<R extends Result>(
  question: string,
  render: Render<R>,
  { format, yes }: CommonFlags & { readonly yes?: boolean },
  invocation: Invocation,
): (planned: R) => Promise<boolean> {
  return async (planned) => {
    const { style } = invocation;
    await invocation.diagnose(planned.diagnostics);
    if (format === 'text') invocation.print(`${render(planned, 'text', style)}\n`);
    // Standard output is kept for the one document that the other formats promise.
    else if (!yes) invocation.interject(`${render(planned, 'text', { ...style, color: false })}\n`);
    return yes === true || invocation.ask(question);
  };
}
