// The fixtures were written by the release at commit 18aaed8, and are never written again. `deployed` is the emulator's
// data after `project` was applied. `changed` drops a parameter, which replaces everything: `changed.plan` is its saved
// plan, `plan-output.json` what `plan --json` printed, and `interrupted` the data of a run stopped in mid-bridge.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { apply, plan } from '../../src/index.js';
import { edict } from '../support/command.js';
import { errorsOf, nameOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace } from '../support/workspace.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const read = (name) => JSON.parse(readFileSync(fixture(name), 'utf8'));

function stored(data, { changed = false } = {}) {
  const directory = scratchFolder();
  cpSync(fixture('project'), directory, { recursive: true });
  if (changed) cpSync(fixture('changed'), directory, { recursive: true });
  cpSync(fixture(data), join(directory, '.edict', 'local'), { recursive: true });
  return { directory, cacheDirectory: scratchFolder() };
}

async function expectQuiet(options) {
  const next = await plan(options);
  expect(errorsOf(next)).toEqual([]);
  expect(next.plan.changes).toEqual([]);
  return next.plan;
}

const twinsIn = (ids) => [...new Set(ids.map((id) => nameOf(id ?? '')).filter((name) => /^edict-/.test(name)))].sort();
const RELEASED_TWINS = twinsIn(read('plan-output.json').plan.steps.map(({ objectId }) => objectId));

describe('what the first release stored', () => {
  test('its stamps are ours and show as no change', async () => {
    expect((await expectQuiet(stored('deployed'))).hazards).toEqual([]);
  });

  test('its stamps are renewed by the next apply, and only then', async () => {
    const options = stored('deployed');
    const { outcomes, plan: applied } = await apply({ ...options, withBodies: true });
    expect([applied.changes, outcomes.length > 0]).toEqual([[], true]);
    expect(
      applied.steps.every(({ purpose, body }) => purpose === 'restamp' && body.properties.metadata.edict.idHash),
    ).toBe(true);
    expect((await expectQuiet(options)).steps).toEqual([]);
  });

  test('its hashes still match, so a change raises no drift', async () => {
    const planned = await plan(stored('deployed', { changed: true }));
    expect(planned.plan.changes.filter(({ action }) => action === 'replace')).toHaveLength(3);
    expect(planned.plan.hazards).toEqual([]);
  });

  test('twins have the same names', async () => {
    const planned = await plan(stored('deployed', { changed: true }));
    expect(RELEASED_TWINS).toHaveLength(4);
    expect(twinsIn(planned.plan.steps.map(({ objectId }) => objectId))).toEqual(RELEASED_TWINS);
  });

  test('a run that it left in mid-bridge is finished with its twins', async () => {
    const options = stored('interrupted', { changed: true });
    const result = await apply(options);
    expect(errorsOf(result)).toEqual([]);
    expect(twinsIn(result.outcomes.map(({ id }) => id))).toEqual(RELEASED_TWINS);
    await expectQuiet(options);
  });

  test.each(['deployed', 'interrupted'])('its saved plan applies to the %s tenant', async (data) => {
    const options = stored(data, { changed: true });
    const result = await apply({ ...options, planFile: fixture('changed.plan') });
    expect(errorsOf(result)).toEqual([]);
    expect(result.status).toBe('applied');
    await expectQuiet(options);
  });

  test('its snapshot is a tenant that holds the project', async () => {
    const { options } = await createWorkspace({ tenant: read('snapshot.json') });
    await expectQuiet({ ...options, directory: fixture('project') });
  });

  test('every field of its JSON output is still printed', async () => {
    const { directory } = stored('deployed', { changed: true });
    const { stdout } = await edict(['plan', '--json', '-C', directory]);
    const pathsIn = (value, path = '') =>
      value !== null && typeof value === 'object'
        ? Object.entries(value).flatMap(([key, part]) => pathsIn(part, Array.isArray(value) ? path : `${path}.${key}`))
        : [path];
    expect(pathsIn(JSON.parse(stdout))).toEqual(expect.arrayContaining(pathsIn(read('plan-output.json'))));
  });
});
