// Runs the conformance suite on a subscription of the user's choice. See docs/emulator.md.

import { Command, Option } from 'commander';
import { systemClock } from '../../src/actions/command.js';
import { connect } from '../../src/azure/index.js';
import { duration } from '../../src/cli/flags.js';
import { CLOUD_NAMES } from '../../src/model/declared.js';
import { isGuid, subscriptionScope } from '../../src/model/ids.js';
import { Sandbox } from './sandbox.js';
import { describeReport, differencesIn, runSuite } from './suite.js';

const program = new Command('npm run conformance --')
  .requiredOption('--subscription <guid>', 'a sandbox subscription that you own')
  .requiredOption('--yes', 'agree that objects are created there, and removed again')
  .option('--location <name>', 'for identities and resource groups', 'westeurope')
  .option('--settle <time>', 'the wait after each write that prepares a probe', duration, 60_000)
  .addOption(new Option('--cloud <name>').choices(CLOUD_NAMES).default('AzureCloud'))
  .option('--endpoint <url>', 'an emulator, in place of Azure')
  .parse();
const { subscription, location, settle, cloud, endpoint } = program.opts();
if (!isGuid(subscription)) program.error(`error: "${subscription}" is not a subscription's GUID`);

try {
  const interruption = new AbortController();
  process.on('SIGINT', () => interruption.abort(new Error('Interrupted.')));
  const azure = await connect({ cloud, endpoint, clock: systemClock, random: Math.random });
  const scope = subscriptionScope(subscription);
  await azure.send({ path: scope, apiVersion: azure.cloud.apiVersions.subscription });
  const sandbox = new Sandbox(azure, { scope, location, settle, signal: interruption.signal });
  console.error(`Probing ${azure.origin}${scope}. Names begin with ${sandbox.prefix}. Ctrl-C stops and cleans up.`);
  const report = await runSuite(sandbox);
  console.log(describeReport(report));
  process.exitCode = Number(differencesIn(report).length + report.leftovers.length > 0);
} catch (error) {
  program.error(`error: ${(error as Error).message}`);
}
