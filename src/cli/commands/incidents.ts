// The commands for what happens between applies. `exempt` and `pull` write files, and the others write to Azure.

import type { Command } from 'commander';
import type { CommonOptions, Result } from '../../actions/command.js';
import type { Format } from '../../report/document/blocks.js';
import type { Style } from '../../report/terminal.js';
import { type CommonFlags, defineCommand, duration, filterList, nameAndValue, repeated, yesOption } from '../flags.js';
import { askingFirst, perform } from '../perform.js';

interface AskingFlags extends CommonFlags {
  readonly yes?: boolean;
}

interface ResumeFlags extends AskingFlags {
  readonly scope?: string;
}

interface SuspendFlags extends ResumeFlags {
  readonly for: number;
  readonly reason: string;
  readonly member?: readonly string[];
}

interface ExemptFlags extends CommonFlags {
  readonly policy?: string;
  readonly assignment?: string;
  readonly for: number;
  readonly reason: string;
  readonly metadata?: readonly (readonly [string, string])[];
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
    .addOption(yesOption())
    .action(suspendCommand);
  defineCommand(program, 'resume <assignment>', {
    summary: 'End a suspension early',
    examples: ['resume storage-baseline'],
  })
    .option('--scope <scope>', 'only the suspensions here and below')
    .addOption(yesOption())
    .action(resumeCommand);
  defineCommand(program, 'exempt <scope>', {
    summary: "Write an exemption's file, for review",
    examples: ['exempt Payments --assignment storage-baseline --for 90d --reason Migration --metadata ticket=SEC-12'],
  })
    .option('--policy <name>', 'a policy, wherever it is assigned above the scope')
    .option('--assignment <name>', 'a whole assignment, in place of --policy')
    .requiredOption('--for <time>', 'how long, such as 90d', duration)
    .requiredOption('--reason <text>', "why; it becomes the exemption's description")
    .option('--metadata <key=value>', 'such as a ticket; may be repeated', repeated(nameAndValue))
    .action(exemptCommand);
  defineCommand(program, 'pull <names...>', {
    summary: 'Write what was made or edited in the portal into the files',
    examples: ['pull "Deny public IPs"'],
  }).action(pullCommand);
  defineCommand(program, 'release <names...>', {
    summary: 'Stop managing objects that the files no longer hold, and leave them in force',
    examples: ['release inherit-cost-center inherit-tag'],
  })
    .addOption(yesOption())
    .action(releaseCommand);
}

async function suspendCommand(assignment: string, flags: SuspendFlags): Promise<void> {
  const [{ suspend }, { renderSwitch }] = await loadSuspensions();
  const request = { assignment, scope: flags.scope, for: flags.for, reason: flags.reason, members: flags.member };
  await performAsking(
    flags,
    'Suspend it?',
    (options) => suspend({ ...options, ...request }),
    renderSwitch.bind(undefined, 'suspend'),
  );
}

async function resumeCommand(assignment: string, flags: ResumeFlags): Promise<void> {
  const [{ resume }, { renderSwitch }] = await loadSuspensions();
  await performAsking(
    flags,
    'Enforce it again?',
    (options) => resume({ ...options, assignment, scope: flags.scope }),
    renderSwitch.bind(undefined, 'resume'),
  );
}

function loadSuspensions() {
  return Promise.all([import('../../actions/suspend.js'), import('../../report/suspensions.js')]);
}

async function exemptCommand(scope: string, flags: ExemptFlags): Promise<void> {
  const [{ exempt }, { renderRevision }] = await Promise.all([
    import('../../actions/exempt.js'),
    import('../../report/revision.js'),
  ]);
  const { policy, assignment, reason, metadata = [] } = flags;
  const request = { scope, policy, assignment, reason, for: flags.for, metadata: Object.fromEntries(metadata) };
  await perform(flags, (options) => exempt({ ...options, ...request }), renderRevision.bind(undefined, 'exempt'));
}

async function pullCommand(names: readonly string[], flags: CommonFlags): Promise<void> {
  const [{ pull }, { renderRevision }] = await Promise.all([
    import('../../actions/pull.js'),
    import('../../report/revision.js'),
  ]);
  await perform(flags, (options) => pull({ ...options, names }), renderRevision.bind(undefined, 'pull'));
}

async function releaseCommand(names: readonly string[], flags: AskingFlags): Promise<void> {
  const [{ release }, { renderRelease }] = await Promise.all([
    import('../../actions/release.js'),
    import('../../report/release.js'),
  ]);
  await performAsking(flags, 'Release these?', (options) => release({ ...options, names }), renderRelease);
}

/** The outcome is rendered with `isShown`, so that it does not repeat what stood above the question. */
function performAsking<R extends Result>(
  flags: AskingFlags,
  question: string,
  act: (options: CommonOptions & { confirm(planned: R): Promise<boolean> }) => Promise<R>,
  render: (result: NoInfer<R>, format: Format, style: Style, isShown?: boolean) => string,
): Promise<void> {
  return perform(
    flags,
    (options, invocation) => act({ ...options, confirm: askingFirst(question, render, flags, invocation) }),
    (result, format, style) => render(result, format, style, true),
  );
}
