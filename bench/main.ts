// Usage: npm run bench [-- SCENARIO…]. docs/performance.md has the method.

import { cpus, loadavg } from 'node:os';
import { HEADING, rowOf, type Scenario } from './rows.js';
import { alzApply, alzCompare, alzPlan, alzSuspend } from './scenarios/alz.js';
import { checkSpeed, checkTerraform } from './scenarios/check.js';
import { cleanUp, throttledSubscription } from './scenarios/fairness.js';
import { lintBuiltIns } from './scenarios/lint.js';
import { largeReport } from './scenarios/report.js';
import { scale, sweepingChanges, wideSets } from './scenarios/scale.js';
import { startUp } from './scenarios/start-up.js';
import { besideTerraform } from './scenarios/terraform.js';

const SCENARIOS: Readonly<Record<string, Scenario>> = {
  help: startUp,
  terraform: besideTerraform,
  'alz-apply': alzApply,
  'alz-plan': alzPlan,
  'alz-suspend': alzSuspend,
  'alz-compare': alzCompare,
  report: largeReport,
  lint: lintBuiltIns,
  check: checkSpeed,
  'check-terraform': checkTerraform,
  'scale-files': scale('files'),
  'scale-yaml': scale('yaml'),
  'scale-json': scale('json'),
  'scale-csv': scale('csv'),
  sweeping: sweepingChanges,
  wide: wideSets,
  'clean-up': cleanUp,
  throttled: throttledSubscription,
};

async function bench(names: readonly string[]): Promise<boolean> {
  if (!names.every((name) => Object.hasOwn(SCENARIOS, name))) {
    console.error(`The scenarios are ${Object.keys(SCENARIOS).join(', ')}.`);
    return false;
  }
  let passed = true;
  const loads: number[] = [];
  console.log(HEADING);
  for (const name of names) {
    await SCENARIOS[name]((work, run, ...checks) => {
      console.log(rowOf(work, run, ...checks));
      loads.push(loadavg()[0]);
      passed &&= checks.every(({ holds }) => holds);
    }).catch((error: Error) => {
      console.error(`${name}: ${error.message}`);
      passed = false;
    });
  }
  const load = loads.length > 0 ? `, load up to ${Math.max(...loads).toFixed(1)}` : '';
  console.log(`\nNode ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}${load}.`);
  return passed;
}

const chosen = process.argv.slice(2);
process.exitCode = (await bench(chosen.length > 0 ? chosen : Object.keys(SCENARIOS))) ? 0 : 1;
