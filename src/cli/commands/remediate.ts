import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { DoctorOptions } from '../../actions/doctor.js';
import type { RemediateOptions } from '../../actions/remediate.js';
import { type CommonFlags, cloudOption, defineCommand, duration, filterList, wholeNumber } from '../flags.js';

interface TestFlags extends CommonFlags {
  readonly junit?: string;
}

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
    .option('-y, --yes', 'do not ask first')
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
    summary: "Explain why an assignment, ours or anyone's, cannot remediate",
    examples: ['doctor diagnostics', 'doctor --root contoso'],
  })
    .option('--root <scope>', 'check this management group or subscription, with no project')
    .addOption(cloudOption('with --root'))
    .action(doctorCommand);
  defineCommand(program, 'test [filters...]', {
    summary: 'Run the rule tests offline',
    examples: ['test', 'test storage --aliases aliases.json --junit results.xml'],
  })
    .option('--junit <file>', 'also write the results as JUnit XML')
    .action(testCommand);
}

/** With no argument, a command works on every assignment. */
function namedOnly(assignments: readonly string[]): readonly string[] | undefined {
  return assignments.length > 0 ? assignments : undefined;
}

function loadOutput() {
  return Promise.all([import('../run.js'), import('../../report/compliance/commands.js')]);
}

async function remediateCommand(assignments: readonly string[], flags: RemediateFlags): Promise<void> {
  const [{ remediate }, [{ run }, { renderRemediation }]] = await Promise.all([
    import('../../actions/remediate.js'),
    loadOutput(),
  ]);
  await run(flags, async (invocation) => {
    const { dryRun, wait, scan, timeout, maxResources, format } = flags;
    const confirm: RemediateOptions['confirm'] = async (planned) => {
      await invocation.diagnose(planned.diagnostics);
      const text = `${renderRemediation(planned, 'text', { ...invocation.style, ...(format !== 'text' && { color: false }) })}\n`;
      // Standard output is kept for the one document that the other formats promise.
      if (format === 'text') invocation.print(text);
      else process.stderr.write(text);
      return invocation.ask('Fix these resources?');
    };
    const filters = {
      assignments: namedOnly(assignments),
      locations: flags.location,
      scopes: flags.scope,
      members: flags.member,
      maxResources,
    };
    const result = await remediate({
      ...invocation.options,
      ...filters,
      dryRun,
      wait,
      scan,
      timeout,
      ...(!flags.yes && { confirm }),
    });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderRemediation(result, format, invocation.style));
    return result.ok;
  });
}

async function doctorCommand(assignments: readonly string[], flags: DoctorFlags): Promise<void> {
  const [{ doctor }, [{ run }, { renderDoctor }]] = await Promise.all([
    import('../../actions/doctor.js'),
    loadOutput(),
  ]);
  await run(flags, async (invocation) => {
    const result = await doctor({
      ...invocation.options,
      assignments: namedOnly(assignments),
      root: flags.root,
      cloud: flags.cloud,
    });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderDoctor(result, flags.format, invocation.style));
    return result.ok;
  });
}

async function testCommand(filters: readonly string[], flags: TestFlags): Promise<void> {
  const [{ test }, [{ run }, { renderTests }]] = await Promise.all([import('../../actions/test.js'), loadOutput()]);
  await run(flags, async (invocation) => {
    const junit = flags.junit && resolve(flags.junit);
    const result = await test({ ...invocation.options, filters, junit });
    await invocation.diagnose(result.diagnostics);
    invocation.print(renderTests(result, flags.format, invocation.style));
    return result.ok;
  });
}
