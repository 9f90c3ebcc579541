// The commands that write to Azure outside an apply.
import type { Command } from 'commander';
import type { CommonOptions, Result } from '../../actions/command.js';
import type { Format } from '../../report/document/blocks.js';
import type { Style } from '../../report/terminal.js';
import { type CommonFlags, defineCommand, duration, filterList } from '../flags.js';

interface AskingFlags extends CommonFlags {
  readonly yes?: boolean;
  readonly scope?: string;
}

interface SuspendFlags extends AskingFlags {
  readonly for: number;
  readonly reason: string;
  readonly member?: readonly string[];
}

export function register(program: Command): void {
  defineCommand(program, 'suspend <assignment>', {
    summary: 'Switch an assignment off for a time, however broken the files are',
    examples: ['suspend storage-baseline --scope Payments --for 2h --reason INC-4211'],
  })
    .requiredOption('--for <time>', 'how long, such as 2h or 3d', duration)
    .requiredOption('--reason <text>', 'why; every plan shows it')
    .option('--scope <scope>', "only here and below (default: the assignment's own scope)")
    .option('--member <members>', 'only these members of a set', filterList)
    .option('-y, --yes', 'do not ask first')
    .action(async (assignment: string, flags: SuspendFlags) => {
      const [{ suspend }, { renderSwitch }] = await loadSwitch();
      const request = { assignment, scope: flags.scope, for: flags.for, reason: flags.reason, members: flags.member };
      await askingFirst(
        flags,
        'Suspend it?',
        (options) => suspend({ ...options, ...request }),
        renderSwitch.bind(undefined, 'suspend'),
      );
    });

  defineCommand(program, 'resume <assignment>', {
    summary: 'End a suspension early',
    examples: ['resume storage-baseline'],
  })
    .option('--scope <scope>', 'only the suspensions here and below')
    .option('-y, --yes', 'do not ask first')
    .action(async (assignment: string, flags: AskingFlags) => {
      const [{ resume }, { renderSwitch }] = await loadSwitch();
      await askingFirst(
        flags,
        'Enforce it again?',
        (options) => resume({ ...options, assignment, scope: flags.scope }),
        renderSwitch.bind(undefined, 'resume'),
      );
    });

  defineCommand(program, 'release <names...>', {
    summary: 'Give up objects that the files no longer hold, and leave them in force',
    examples: ['release inherit-cost-center inherit-tag'],
  })
    .option('-y, --yes', 'do not ask first')
    .action(async (names: readonly string[], flags: AskingFlags) => {
      const [{ release }, { renderRelease }] = await Promise.all([
        import('../../actions/release.js'),
        import('../../report/release.js'),
      ]);
      await askingFirst(flags, 'Release these?', (options) => release({ ...options, names }), renderRelease);
    });
}

function loadSwitch() {
  return Promise.all([import('../../actions/suspend.js'), import('../../report/suspensions.js')]);
}

async function askingFirst<R extends Result>(
  flags: AskingFlags,
  question: string,
  act: (options: CommonOptions & { confirm(planned: R): Promise<boolean> }) => Promise<R>,
  render: (result: NoInfer<R>, format: Format, style: Style, isShown?: boolean) => string,
): Promise<void> {
  const { run } = await import('../run.js');
  await run(flags, async (invocation) => {
    const { style } = invocation;
    const confirm = async (planned: R): Promise<boolean> => {
      await invocation.diagnose(planned.diagnostics);
      if (flags.format === 'text') invocation.print(`${render(planned, 'text', style)}\n`);
      // Standard output is kept for the one document that the other formats promise.
      else if (!flags.yes) invocation.interject(`${render(planned, 'text', { ...style, color: false })}\n`);
      return flags.yes === true || invocation.ask(question);
    };
    const result = await act({ ...invocation.options, confirm });
    await invocation.diagnose(result.diagnostics);
    invocation.print(render(result, flags.format, style, true));
    return result.ok;
  });
}
