#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { register as compliance } from './commands/compliance.js';
// Each command loads its work only when it runs, so that `--help` is quick.
import { register as conformance } from './commands/conformance.js';
import { register as deploy } from './commands/deploy.js';
import { register as emulator } from './commands/emulator.js';
import { register as exporting } from './commands/export.js';
import { register as report } from './commands/report.js';
import { commandFirst, withExamples } from './flags.js';

const { version, description } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const program = new Command('edict').description(description).version(version).showSuggestionAfterError();
withExamples(program, ['init my-policies', 'plan -C my-policies']);
for (const register of [exporting, deploy, compliance, report, emulator, conformance]) register(program);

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
  await program.parseAsync(commandFirst(process.argv.slice(2)), { from: 'user' });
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
