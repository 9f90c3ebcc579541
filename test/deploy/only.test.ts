import { Command } from 'commander';
import { expect, it } from 'vitest';
import { register } from '../../src/cli/commands/deploy.js';
import { codesOf, denying, filesOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace } from '../support/workspace.js';

it.each(['plan', 'apply'])('%s refuses --only "", as from an unset variable', async (command) => {
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  register(program);
  const args = [command, '-C', scratchFolder(), '--endpoint', 'http://127.0.0.1:9', '--only', ''];
  await expect(program.parseAsync(args, { from: 'user' })).rejects.toThrow('Give at least one value');
});

it('the library refuses an empty `only`, which would defer everything', async () => {
  const workspace = await createWorkspace({ files: filesOf({ definitions: [denying('d')] }) });
  const result = await workspace.apply({ only: [] });
  expect([result.ok, codesOf(result)]).toEqual([false, ['invalid-option']]);
});
