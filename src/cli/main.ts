#!/usr/bin/env node
// Each command loads its work only when it runs, so that `--help` is quick.
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { register as compliance } from './commands/compliance.js';
import { register as deploy } from './commands/deploy.js';
import { register as emulator } from './commands/emulator.js';
import { register as exporting } from './commands/export.js';
import { register as report } from './commands/report.js';
import { commandFirst, withExamples } from './flags.js';

const { version, description } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const program = new Command('edict').description(description).version(version).showSuggestionAfterError();
withExamples(program, ['init my-policies', 'plan -C my-policies']);
for (const register of [exporting, deploy, compliance, report, emulator]) register(program);

// A reader that has seen enough, such as `head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'ERR_STREAM_DESTROYED') throw error;
  });
}

try {
  await program.parseAsync(commandFirst(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  const { plain } = await import('../report/terminal.js');
  const { message = String(error), stack = '' } = error instanceof Error ? error : {};
  const detail = process.argv.includes('--verbose') ? stack.split('\n').map(plain).join('\n') : undefined;
  process.stderr.write(`error: ${plain(message)} [internal-fault]\n`);
  process.stderr.write(
    `${detail ?? '  fix: This is a fault in Edict. Please report it, with the output of --verbose.'}\n`,
  );
  process.exitCode = 1;
}
