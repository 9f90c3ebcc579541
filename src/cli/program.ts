// The command line. Each file under commands/ loads its work only when a command runs, so that `--help` is quick.

import { readFileSync } from 'node:fs';
import { Command, Help, type HelpConfiguration } from 'commander';
import { register as check } from './commands/check.js';
import { register as completion } from './commands/completion.js';
import { register as conformance } from './commands/conformance.js';
import { register as deploy } from './commands/deploy.js';
import { register as emulator } from './commands/emulator.js';
import { register as incidents } from './commands/incidents.js';
import { register as newProject } from './commands/new-project.js';
import { register as policies } from './commands/policies.js';
import { register as remediate } from './commands/remediate.js';
import { register as report } from './commands/report.js';
import { COMMON_OPTIONS, withExamples } from './flags.js';

/** The headings of `--help`, in order. docs/commands.md has the same. */
const GROUPS = {
  'For platform engineers, to start a project:': [newProject],
  'For platform engineers, to write policy:': [policies],
  'For platform engineers, to deploy:': [deploy, remediate],
  'For platform engineers, in incidents and handovers:': [incidents],
  'For application teams:': [check],
  'For auditors:': [report],
  'Other commands:': [emulator, conformance],
};

const HELP: HelpConfiguration = {
  // Nearly every command has options, and to say so of each would leave little room for its summary.
  subcommandTerm: (command) => new Help().subcommandTerm(command).replace(' [options]', ''),
  // A command's own options are added after the common ones, and are what its reader looks for first.
  groupItems: (...args) => {
    const groups = [...new Help().groupItems(...args)];
    return new Map(groups.sort(([a], [b]) => Number(a === COMMON_OPTIONS) - Number(b === COMMON_OPTIONS)));
  },
};

export function createProgram(): Command {
  const program = withCommands();
  // `completion` and `help` join the last group.
  completion(program, withCommands);
  return program.helpCommand(true);
}

function withCommands(): Command {
  const { version, description } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('edict').description(description).version(version).showSuggestionAfterError();
  program.configureHelp(HELP);
  withExamples(program, [
    'init my-policies',
    'plan -C my-policies',
    'check main.bicep --scope Payments/app',
    'report -C my-policies --out report.html',
  ]);
  for (const [heading, files] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of files) register(program);
  }
  return program;
}
