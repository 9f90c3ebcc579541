// The commands that write into a project's files.
import type { Command } from 'commander';
import type { CommonOptions, Result } from '../../actions/command.js';
import { type CommonFlags, defineCommand, duration, nameAndValue, repeated } from '../flags.js';

interface ExemptFlags extends CommonFlags {
  readonly policy?: string;
  readonly assignment?: string;
  readonly for: number;
  readonly reason: string;
  readonly metadata?: readonly (readonly [string, string])[];
}

export function register(program: Command): void {
  defineCommand(program, 'exempt <scope>', {
    summary: "Write an exemption's file, for review",
    examples: ['exempt Payments --assignment storage-baseline --for 90d --reason Migration --metadata ticket=SEC-12'],
  })
    .option('--policy <name>', 'a policy, wherever it is assigned above the scope')
    .option('--assignment <name>', 'a whole assignment, in place of --policy')
    .requiredOption('--for <time>', 'how long, such as 90d', duration)
    .requiredOption('--reason <text>', 'why')
    .option('--metadata <key=value>', 'such as a ticket; may be repeated', repeated(nameAndValue))
    .action((scope: string, flags: ExemptFlags) =>
      revise('exempt', flags, async (options) => {
        const { policy, assignment, reason, metadata = [] } = flags;
        const request = { scope, policy, assignment, reason, for: flags.for, metadata: Object.fromEntries(metadata) };
        return (await import('../../actions/exempt.js')).exempt({ ...options, ...request });
      }),
    );

  defineCommand(program, 'pull <names...>', {
    summary: 'Write what was made or edited in the portal into the files',
    examples: ['pull "Deny public IPs"'],
  }).action((names: readonly string[], flags: CommonFlags) =>
    revise('pull', flags, async (options) => (await import('../../actions/pull.js')).pull({ ...options, names })),
  );
}

async function revise(
  command: 'exempt' | 'pull',
  flags: CommonFlags,
  act: (options: CommonOptions) => Promise<Result>,
): Promise<void> {
  const [{ run }, { renderRevision }] = await Promise.all([import('../run.js'), import('../../report/revision.js')]);
  await run(flags, async (invocation) => {
    const result = await act(invocation.options);
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderRevision(command, result, flags.format, invocation.style));
    return result.ok;
  });
}
