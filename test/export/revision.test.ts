import { promises, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { pull } from '../../src/index.js';
import { assignmentId, denying } from '../support/policies.js';
import { createWorkspace } from '../support/workspace.js';

/** The next write to this file empties it and then fails, as on a full disk. */
function failNextWriteTo(path) {
  const { writeFile } = promises;
  let hasFailed = false;
  const spy = vi.spyOn(promises, 'writeFile').mockImplementation(async (file, ...rest) => {
    if (file !== path || hasFailed) return writeFile(file, ...rest);
    hasFailed = true;
    await writeFile(file, '');
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
}

it('a file whose write fails halfway is put back as it was', async () => {
  const workspace = await createWorkspace({
    files: { 'definitions/d.json': denying('d'), 'assignments/a.yaml': 'policy: d\n' },
  });
  await workspace.deploy();
  workspace.rest();
  const { properties } = workspace.emulator.get(assignmentId('a'));
  await workspace.send('PUT', assignmentId('a'), { properties: { ...properties, description: 'From the portal' } });
  workspace.rest();
  const path = join(workspace.directory, 'assignments/a.yaml');
  failNextWriteTo(path);
  expect(await pull({ ...workspace.options, names: [assignmentId('a')] })).toMatchObject({
    ok: false,
    diagnostics: [{ code: 'file-system' }],
  });
  expect(readFileSync(path, 'utf8')).toBe('policy: d\n');
});
