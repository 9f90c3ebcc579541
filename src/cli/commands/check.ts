// The commands for application teams, who deploy under someone else's policy.

import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { CheckOptions } from '../../actions/check.js';
import { pathBetween } from '../../disk/paths.js';
import { FORMATS, type Format } from '../../report/document/blocks.js';
import { type CommonFlags, cloudOption, defineCommand, optionsOf } from '../flags.js';
import { perform } from '../perform.js';

type CheckFlags = CommonFlags<Format | 'sarif'> &
  Pick<CheckOptions, 'scope' | 'parameters' | 'planned' | 'snapshot' | 'cloud'>;
type ExplainFlags = CommonFlags & Partial<Pick<CheckOptions, 'scope' | 'snapshot' | 'cloud'>>;

const SNAPSHOT = ['--snapshot <file>', 'read the policy from a file of `import --snapshot`, with no sign-in'] as const;
const CLOUD = "the tenant's cloud, where there is no project";

export function register(program: Command): void {
  defineCommand(program, 'check <file>', {
    summary: 'Say what policy will do to Bicep, a template, a what-if or a Terraform plan',
    examples: [
      'check main.bicep --scope Payments/app --parameters main.bicepparam',
      'check plan.json --scope Payments --format sarif',
    ],
    formats: [...FORMATS, 'sarif'],
  })
    .requiredOption('--scope <scope>', 'where it is deployed: a resource group, a subscription or a management group')
    .option('--parameters <file>', "a template's parameters, as JSON or .bicepparam")
    .option('--planned', "use the policy that this project's next apply would leave")
    .option(...SNAPSHOT)
    .addOption(cloudOption(CLOUD))
    .action(checkCommand);
  defineCommand(program, 'explain [file]', {
    summary: 'Say why Azure denied a request, from its error in a file or on standard input',
    examples: ['explain error.txt', 'explain --scope Payments/app < error.txt'],
  })
    .option('--scope <scope>', 'where the request went; signs in to read the policy there')
    .option(...SNAPSHOT)
    .addOption(cloudOption(CLOUD))
    .action(explainCommand);
}

async function checkCommand(file: string, flags: CheckFlags): Promise<void> {
  const [{ check }, { renderCheck, renderCheckSarif }] = await Promise.all([
    import('../../actions/check.js'),
    import('../../report/check.js'),
  ]);
  const { scope, parameters, planned, snapshot, cloud } = flags;
  await perform(
    flags,
    (options) => check({ ...options, file, scope, parameters, planned, snapshot, cloud }),
    (result, format, style) =>
      format === 'sarif'
        ? renderCheckSarif(result, pathBetween('.', optionsOf(flags).directory ?? '.'))
        : renderCheck(result, format, style),
  );
}

async function explainCommand(named: string | undefined, flags: ExplainFlags): Promise<void> {
  const file = named === '-' ? undefined : named;
  if (file === undefined && process.stdin.isTTY) process.stderr.write('Paste the error, and end with Ctrl-D.\n');
  const [{ explain }, { renderExplanation }, { decodeText }, bytes] = await Promise.all([
    import('../../actions/explain.js'),
    import('../../report/explanation.js'),
    import('../../disk/decoding.js'),
    file === undefined ? buffer(process.stdin) : undefined,
  ]);
  const { scope, snapshot, cloud } = flags;
  const text = (bytes && decodeText(bytes).trim()) || undefined;
  await perform(flags, (options) => explain({ ...options, file, text, scope, snapshot, cloud }), renderExplanation);
}
