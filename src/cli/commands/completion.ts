import { Argument, type Command } from 'commander';
import type { ProjectNames } from '../../actions/names.js';
import { projectAbove } from '../../disk/project-folder.js';
import { withExamples } from '../flags.js';

/** What the value of a flag or argument names. */
const NAMED: Readonly<Record<string, keyof ProjectNames>> = {
  env: 'environments',
  assignment: 'assignments',
  assignments: 'assignments',
  policy: 'policies',
  names: 'objects',
  target: 'objects',
  skip: 'objects',
};

/** `@bomb.sh/tab` adds commands of its own to the program that it describes, so it is given a `copy`. */
export function register(program: Command, copy: () => Command): void {
  const describe = async () =>
    (await import('@bomb.sh/tab/commander')).default(copy(), { completionCommandName: 'completion' });

  withExamples(program.command('completion').description('Print the script that completes commands, flags and names'), [
    'completion bash',
  ])
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish', 'powershell']))
    .action(async (shell: string) => (await describe()).setup('edict', 'edict', shell));

  // The scripts run this at each Tab.
  program.command('complete [words...]', { hidden: true }).action(async (words: string[]) => {
    const [root, { namesIn }] = await Promise.all([describe(), import('../../actions/names.js')]);
    const after = (...flags: string[]): string | undefined =>
      words.slice(0, -1).find((_, at) => flags.includes(words[at - 1] ?? ''));
    const names = await namesIn(
      after('-C', '--directory') ?? projectAbove('.') ?? '.',
      after('--env') ?? process.env.EDICT_ENV,
    );
    for (const command of root.commands.values()) {
      for (const [name, slot] of [...command.options, ...command.arguments]) {
        const kind = NAMED[name];
        if (kind)
          slot.handler = (complete: (value: string, description: string) => void) => {
            for (const each of names[kind]) complete(each, '');
          };
      }
    }
    root.parse(words);
  });
}
