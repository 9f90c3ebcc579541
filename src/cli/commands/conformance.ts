import type { Command } from 'commander';
import type { ConformanceOptions } from '../../actions/conformance.js';
import { type CommonFlags, cloudOption, defineCommand, duration, yesOption } from '../flags.js';
import { perform } from '../perform.js';

interface ConformanceFlags extends CommonFlags, Pick<ConformanceOptions, 'scope' | 'cloud' | 'location' | 'settle'> {
  readonly yes?: boolean;
}

export function register(program: Command): void {
  defineCommand(program, 'conformance', {
    summary: "Check Edict's assumptions about Azure on a sandbox",
    examples: ['conformance --scope 11111111-1111-4111-8111-111111111111', 'conformance --scope sandbox --json'],
    readsProject: false,
  })
    .requiredOption('--scope <sandbox>', "a subscription's GUID, a management group's name, or the full ID of either")
    .addOption(yesOption())
    .addOption(cloudOption('the cloud of the sandbox (default: AzureCloud)'))
    .option('--location <name>', 'for identities and resource groups (default: a main region of the cloud)')
    .option('--settle <time>', 'the least wait after a write that prepares a probe (default: 1m)', duration)
    .action(conformanceCommand);
}

async function conformanceCommand(flags: ConformanceFlags): Promise<void> {
  const [{ conformance }, { renderConformance, renderConformanceNotice }] = await Promise.all([
    import('../../actions/conformance.js'),
    import('../../report/conformance.js'),
  ]);
  const { scope, cloud, location, settle, yes } = flags;
  await perform(
    flags,
    (options, invocation) => {
      // Standard output is kept for the report, which does not name the scope.
      const confirm: ConformanceOptions['confirm'] = (planned) => {
        invocation.interject(`${renderConformanceNotice(planned, scope, { ...invocation.style, color: false })}\n`);
        return yes || invocation.ask('Write these?');
      };
      return conformance({ ...options, scope, cloud, location, settle, confirm });
    },
    renderConformance,
    'Stopping, and removing what was created.',
  );
}
