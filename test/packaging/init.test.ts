import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { apply, init, plan, remediate, test as testRules } from '../../src/index.js';
import { projectAt } from '../export/taking-over.js';
import { scratchFolder } from '../support/scratch.js';
import { VirtualClock } from '../support/virtual-clock.js';

async function initialised(files = {}, options = {}) {
  const directory = scratchFolder(files);
  return { ...projectAt(directory), result: await init({ directory, ...options }) };
}

describe('the project that init writes', () => {
  it('passes its tests, deploys with no remark or hazard in any year, and has something to remediate', async () => {
    const { directory } = await initialised();
    const options = { directory, cacheDirectory: false, clock: new VirtualClock(Date.parse('2099-01-01')) };
    expect(await testRules(options)).toMatchObject({ ok: true, diagnostics: [], passed: 5 });
    expect(await apply(options)).toMatchObject({ status: 'applied', diagnostics: [], plan: { hazards: [] } });
    expect((await plan(options)).plan.changes).toEqual([]);
    expect(await remediate(options)).toMatchObject({ ok: true, diagnostics: [], found: 3, fixed: 3 });
  });

  it('names in each YAML file a schema that is there and that accepts it', async () => {
    const { directory, files, text, read } = await initialised();
    const written = files().filter((file) => file.endsWith('.yaml'));
    expect(written).toHaveLength(9);
    for (const file of written) {
      const [, link] = /^# yaml-language-server: \$schema=(.*)/.exec(text(file));
      const schema = z.fromJSONSchema(JSON.parse(text(join(dirname(file), link))));
      expect(schema.safeParse(read(file)).error, file).toBeUndefined();
    }
    const uses = JSON.parse(text('.vscode/settings.json'))['json.schemas'];
    expect(uses.filter(({ url }) => existsSync(join(directory, url)))).toHaveLength(7);
  });
});

describe('init among existing files', () => {
  it.each([
    ['a project', { 'edict.json': '{}' }, 'project-exists'],
    ['an EPAC repository', { 'global-settings.jsonc': '{}' }, 'project-exists'],
    ['a file of the sample', { 'tenant.json': 'mine' }, 'file-exists'],
    ['a file where a folder goes', { tests: 'mine' }, 'file-system'],
  ])('writes nothing beside %s', async (_, existing, code) => {
    const { result, files, text } = await initialised(existing);
    expect(result).toMatchObject({ ok: false, diagnostics: [{ code }] });
    expect(Object.fromEntries(files().map((file) => [file, text(file)]))).toEqual(existing);
  });

  it("leaves a repository's own settings as they are, and says what to add", async () => {
    const { result, text } = await initialised({
      '.gitignore': 'mine',
      '.vscode/settings.json': '{}',
      'README.md': '',
    });
    expect(result).toMatchObject({
      ok: true,
      diagnostics: [{ file: '.gitignore' }, { file: '.vscode/settings.json' }],
    });
    expect([text('.gitignore'), text('.vscode/settings.json')]).toEqual(['mine', '{}']);
    expect(result.files).toContain('edict.yaml');
  });
});
