// The commands for resources that already exist.

import type { Command } from 'commander';
import type { DoctorOptions } from '../../actions/doctor.js';
import type { RemediateOptions } from '../../actions/remediate.js';
import {
  type CommonFlags,
  cloudOption,
  defineCommand,
  duration,
  filterList,
  wholeNumber,
  yesOption,
} from '../flags.js';
import { askingFirst, perform } from '../perform.js';

type DoctorFlags = CommonFlags & Pick<DoctorOptions, 'root' | 'cloud'>;

interface RemediateFlags
  extends CommonFlags,
    Pick<RemediateOptions, 'dryRun' | 'wait' | 'scan' | 'timeout' | 'maxResources'> {
  readonly yes?: boolean;
  readonly location?: readonly string[];
  readonly scope?: readonly string[];
  readonly member?: readonly string[];
}

export function register(program: Command): void {
  defineCommand(program, 'remediate [assignments...]', {
    summary: 'Fix existing resources, and wait for the outcome',
    examples: ['remediate --dry-run', 'remediate diagnostics --member vaults --location westeurope --yes'],
  })
    .addOption(yesOption())
    .option('--dry-run', 'only show what would be fixed')
    .option('--location <locations>', 'only resources in these locations', filterList)
    .option('--scope <scopes>', 'only resources at or below these scopes', filterList)
    .option('--member <members>', 'only these members of a set, by reference ID or policy name', filterList)
    .option('--max-resources <number>', 'fix at most so many for each member', wholeNumber())
    .option('--no-wait', 'start the tasks and leave them to run')
    .option('--no-scan', "trust Azure's compliance data where it has some, and do not scan again afterwards")
    .option('--timeout <time>', 'stop waiting after this long (default: 6h)', duration)
    .action(remediateCommand);
  defineCommand(program, 'doctor [assignments...]', {
    summary: 'Explain why an assignment cannot remediate, whoever deployed it',
    examples: ['doctor diagnostics', 'doctor --root contoso'],
  })
    .option('--root <scope>', 'check this management group or subscription, with no project')
    .addOption(cloudOption("the tenant's cloud, with --root"))
    .action(doctorCommand);
}

/** With no argument, a command works on every assignment. */
function namedOnly(assignments: readonly string[]): readonly string[] | undefined {
  return assignments.length > 0 ? assignments : undefined;
}

async function remediateCommand(assignments: readonly string[], flags: RemediateFlags): Promise<void> {
  const [{ remediate }, { renderRemediation }] = await Promise.all([
    import('../../actions/remediate.js'),
    import('../../report/compliance/commands.js'),
  ]);
  const request = {
    assignments: namedOnly(assignments),
    locations: flags.location,
    scopes: flags.scope,
    members: flags.member,
    maxResources: flags.maxResources,
    dryRun: flags.dryRun,
    wait: flags.wait,
    scan: flags.scan,
    timeout: flags.timeout,
  };
  await perform(
    flags,
    (options, invocation) => {
      const confirm = flags.yes ? undefined : askingFirst('Fix these resources?', renderRemediation, flags, invocation);
      return remediate({ ...options, ...request, confirm });
    },
    renderRemediation,
  );
}

async function doctorCommand(assignments: readonly string[], flags: DoctorFlags): Promise<void> {
  const [{ doctor }, { renderDoctor }] = await Promise.all([
    import('../../actions/doctor.js'),
    import('../../report/compliance/commands.js'),
  ]);
  const request = { assignments: namedOnly(assignments), root: flags.root, cloud: flags.cloud };
  await perform(flags, (options) => doctor({ ...options, ...request }), renderDoctor);
}
