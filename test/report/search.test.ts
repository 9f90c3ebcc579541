import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { search } from '../../src/index.js';
import { renderSearch } from '../../src/report/search.js';
import { builtIn, codesOf, denying, EFFECT } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace } from '../support/workspace.js';
import { NO_COLOR } from './scenes.js';

const guid = (digit) => `${String(digit).repeat(8)}-0000-4000-8000-000000000000`;
const BUILT_INS = [
  ['Vaults should be private', { description: 'For Key Vault.' }],
  ['Key vaults should have a very long retention'],
  ['[Deprecated]: Key vault', { metadata: { version: '1.0.0-deprecated' } }],
  ['Key vaults need locks', {}, { effect: EFFECT, days: { type: 'Integer' } }],
  ['Storage should be private'],
].map(([displayName, more, parameters], index) => {
  const policy = builtIn(guid(index), '1.0.0', denying('x', parameters));
  return { ...policy, properties: { ...policy.properties, displayName, ...more } };
});
const folder = () =>
  scratchFolder(Object.fromEntries(BUILT_INS.map((policy) => [`policyDefinitions/${policy.name}.json`, policy])));
const found = ({ matches }) => matches.map(({ name }) => Number(name[0]));

/** Makes the working directory one that holds no project. */
function outsideProjects() {
  const spy = vi.spyOn(process, 'cwd').mockReturnValue(scratchFolder());
  onTestFinished(() => spy.mockRestore());
}

describe('search', () => {
  it.each([
    ['titles before descriptions, the deprecated last', ['VAULT', 'key'], [3, 1, 0, 2]],
    ['words in one argument', ['be private'], [0, 4]],
    ['the start of a GUID', ['44444444'], [4]],
    ['no pattern in the words', ['.*'], []],
  ])('finds %s, with no project', async (_, words, expected) => {
    outsideProjects();
    expect(found(await search({ words, builtIns: folder() }))).toEqual(expected);
  });

  it('shows how to name a match, its effects and what it needs', async () => {
    const result = await search({ words: ['key', 'vault'], builtIns: folder(), limit: 1, directory: scratchFolder() });
    const text = renderSearch(result, 'text', NO_COLOR);
    expect(text).toContain(`policy: ${guid(3)} · Audit, Deny, Disabled · needs days`);
    expect(text).toContain('1 of 4 built-ins');
  });

  it('reads the tenant once, then the cache, with no project', async () => {
    const workspace = await createWorkspace({ builtIns: folder() });
    outsideProjects();
    const options = { ...workspace.options, directory: undefined, words: ['storage'] };
    expect(found(await search(options))).toEqual([4]);
    workspace.forget();
    expect([found(await search(options)), workspace.answers.length]).toEqual([[4], 0]);
    await search({ ...options, refresh: true });
    expect(workspace.answers.length).toBeGreaterThan(0);
  });

  it('takes no cache of a few built-ins for all of them, nor minds a broken file', async () => {
    const workspace = await createWorkspace({
      builtIns: folder(),
      files: { 'assignments/a.json': { name: 'a', policy: guid(0) } },
    });
    await workspace.deploy();
    workspace.write({ 'assignments/b.json': '{' });
    expect(found(await search({ ...workspace.options, words: ['private'] }))).toEqual([0, 4]);
  });

  it('offers the catalogue when the tenant refuses', async () => {
    const workspace = await createWorkspace();
    workspace.intercept = () => ({ status: 403, code: 'AuthorizationFailed', message: 'No.' });
    expect((await search({ ...workspace.options, words: ['x'] })).diagnostics).toMatchObject([
      { severity: 'error', remedy: expect.stringContaining('catalog update') },
    ]);
    expect(codesOf(await search({ ...workspace.options, words: [' '] }))).toEqual(['no-words']);
    expect(codesOf(await search(workspace.options))).toEqual(['no-words']);
  });
});
