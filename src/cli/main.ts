#!/usr/bin/env node
import { commandFirst } from './flags.js';
import { createProgram } from './program.js';

// Neither a reader that has seen enough, such as `head`, nor a full disk may stop a run halfway.
let unwritten: Error | undefined;
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (stream === process.stdout && error.code !== 'EPIPE' && error.code !== 'ERR_STREAM_DESTROYED')
      unwritten ??= error;
  });
}
process.on('exit', () => {
  if (unwritten === undefined) return;
  process.stderr.write(
    `error: The command ran to its end, but its result could not be written: ${unwritten.message} [file-system]\n`,
  );
  process.exitCode = 1;
});

try {
  await createProgram().parseAsync(commandFirst(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  const [{ plain }, { Secrets }] = await Promise.all([import('../report/terminal.js'), import('../model/secrets.js')]);
  const shown = (text: string): string => plain(new Secrets().maskText(text));
  const { message = String(error), stack = '' } = error instanceof Error ? error : {};
  const detail = process.argv.includes('--verbose') ? stack.split('\n').map(shown).join('\n') : undefined;
  process.stderr.write(`error: ${shown(message)} [internal-fault]\n`);
  process.stderr.write(
    `${detail ?? '  fix: This is a fault in Edict. Please report it, with the output of --verbose.'}\n`,
  );
  process.exitCode = 1;
}
