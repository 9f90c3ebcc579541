import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

it('the import rules catch what the architecture forbids, and nothing else', () => {
  const cwd = scratchFolder({
    'src/model/ids.js': 'export const id = 1;',
    'src/azure/client.js': "export { id } from '../model/ids.js';",
    'src/validate/rule.js': "export { id } from '../model/ids.js';",
    'src/plan/fetching.js': "export { id } from '../azure/client.js';",
    'src/plan/reading.js': "export { readFileSync } from 'node:fs';",
    'src/emulator/rules.js': "export { id } from '../validate/rule.js';",
    'src/cli/flags.js': "export { id } from '../model/ids.js';",
    'src/deploy/session.js': "export { id } from '../azure/client.js';",
    'src/deploy/converge.js': "export { id } from '../actions/apply.js';",
    'src/actions/apply.js': "export { id } from '../model/ids.js';",
    'src/compliance/policies.js': "export { id } from '../deploy/session.js';",
    'src/compliance/writing.js': "export { id } from '../deploy/converge.js';",
    'src/cli/main.js': "export { id } from '../azure/client.js';",
  });
  const program = inRepository('node_modules/dependency-cruiser/bin/dependency-cruise.mjs');
  const config = inRepository('.dependency-cruiser.cjs');
  const { stdout } = spawnSync(process.execPath, [program, '--config', config, '--output-type', 'json', 'src'], {
    cwd,
    encoding: 'utf8',
  });
  const violations = JSON.parse(stdout).summary.violations.map(({ from, rule }) => `${from}: ${rule.name}`);
  expect(violations.sort()).toEqual([
    'src/cli/main.js: cli-imports',
    'src/compliance/writing.js: compliance-imports',
    'src/deploy/converge.js: deploy-imports',
    'src/emulator/rules.js: emulator-shares-no-rules',
    'src/plan/fetching.js: plan-imports',
    'src/plan/reading.js: pure-layers-touch-nothing',
  ]);
});
