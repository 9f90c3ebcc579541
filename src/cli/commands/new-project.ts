// The commands that write a new project.

import { type Command, Option } from 'commander';
import type { CommonOptions, Result } from '../../actions/command.js';
import type { ImportOptions } from '../../actions/import.js';
import type { InitOptions } from '../../actions/init.js';
import { type CommonFlags, cloudOption, defineCommand } from '../flags.js';
import { perform } from '../perform.js';

type InitFlags = CommonFlags & Pick<InitOptions, 'ci'>;
type ImportFlags = CommonFlags & Pick<ImportOptions, 'root' | 'owner' | 'cloud' | 'snapshot' | 'terraform'>;

export function register(program: Command): void {
  defineCommand(program, 'init', {
    summary: 'Write a sample project, edict.yaml for existing policy files, or a pipeline',
    examples: ['init my-policies', 'init --ci github --env dev,prod'],
    env: 'the environments that the pipeline deploys, in order (default: the only one, or prod)',
  })
    .argument('[dir]', 'the folder to write it in')
    .addOption(new Option('--ci <service>', 'also write a pipeline').choices(['github', 'azure-pipelines']))
    .action(initCommand);
  defineCommand(program, 'import', {
    summary: 'Write a project from what a tenant holds',
    examples: [
      'import policies --root contoso --snapshot tenant.json',
      'import policies --root contoso --terraform state.json',
    ],
    env: 'the name of the environment to write (default: prod)',
  })
    .argument('<dir>', 'a new or empty folder')
    .requiredOption('--root <scope>', "a management group's name, or the full ID of a group or subscription")
    .option('--owner <name>', "the name that marks the project's objects (default: ROOT-policy and a random suffix)")
    .addOption(cloudOption("the tenant's cloud"))
    .option('--snapshot <file>', 'also save the tenant as a file for the emulator')
    .option('--terraform <file>', 'take only the policy in this output of `terraform show -json`')
    .action(importCommand);
  defineCommand(program, 'convert', {
    summary: 'Write an Edict project from an EPAC repository',
    examples: ['convert policies -C Definitions', 'convert policies -C Definitions --env tenant'],
    env: 'the pacSelector to convert',
  })
    .argument('<dir>', 'a new or empty folder')
    .action(convertCommand);
}

function initCommand(given: string | undefined, flags: InitFlags): Promise<void> {
  const directory = given ?? flags.directory ?? '.';
  return writeProject('init', directory, { ...flags, directory }, async (options) =>
    (await import('../../actions/init.js')).init({ ...options, ci: flags.ci }),
  );
}

function importCommand(directory: string, flags: ImportFlags): Promise<void> {
  const { root, owner, cloud, snapshot, terraform } = flags;
  return writeProject('import', directory, { ...flags, directory }, async (options) => {
    const { importTenant } = await import('../../actions/import.js');
    return importTenant({ ...options, directory, root, owner, cloud, snapshot, terraform });
  });
}

function convertCommand(target: string, flags: CommonFlags): Promise<void> {
  return writeProject('convert', target, flags, async (options) =>
    (await import('../../actions/convert.js')).convert({ ...options, target }),
  );
}

async function writeProject(
  command: 'init' | 'import' | 'convert',
  directory: string,
  flags: CommonFlags,
  act: (options: CommonOptions) => Promise<Result>,
): Promise<void> {
  const { renderWritten } = await import('../../report/written.js');
  await perform(flags, act, (result, format, style) => renderWritten(result, { command, directory }, format, style));
}
