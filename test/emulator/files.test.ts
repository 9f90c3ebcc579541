// The tenant file, the folder of built-ins and the saved state.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startEmulator } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { APP, definition, definitionId, guid, ROOT, rig, SUB, tenantWith, VAULT } from './rig.js';

async function start(content, more = {}) {
  const folder = scratchFolder({ 'tenant.json': content });
  const emulator = await startEmulator({ tenant: join(folder, 'tenant.json'), ...more });
  onTestFinished(() => emulator.close());
  const headers = { authorization: 'Bearer any' };
  const get = async (path) => (await fetch(`${emulator.url}${path}?api-version=2025-04-01`, { headers })).json();
  return { get, port: Number(new URL(emulator.url).port) };
}

describe('a tenant file', () => {
  const TEXT = JSON.stringify(tenantWith(), null, 2);
  it.each([
    ['plain', TEXT],
    ['with a byte-order mark and CRLF', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
    ['with a comment and a trailing comma', `// ours\n${TEXT.replace(/\n}$/, ',}')}`],
  ])('is read %s, with names, types and resource groups worked out', async (_name, content) => {
    const { get } = await start(content);
    expect(await get(VAULT)).toMatchObject({ name: 'kv1', type: 'Microsoft.KeyVault/vaults' });
    expect(await get(APP)).toMatchObject({ name: 'app', location: 'westeurope' });
  });

  const inSubscription = (...entries) =>
    `{"subscriptions": [{"id": "${guid(1)}"}], "resources": [\n${entries.map((entry) => JSON.stringify(entry)).join(',\n')}]}`;
  it.each([
    ['no content', '', ['1: value expected']],
    ['broken JSON', '{\n"resources": [}', ['2: ']],
    ['nesting past the limit', `{"resources": ${'['.repeat(256)}${']'.repeat(256)}}`, ['1: .*more than 256 levels']],
    ['the same beyond what a parser can follow', `// ours\n${'['.repeat(50_000)}`, ['1: .*more than 256 levels']],
    ['a list', '[]', ['1: A tenant file holds one object']],
    ['a newer version', '{\n"version": 2}', ['2: version: This version of Edict']],
    ['a wrong type', '{"subscriptions": [\n{"id": 1}]}', ['2: subscriptions.0.id']],
    [
      'an unknown key and an unknown parent',
      '{\n"groups": [],\n"subscriptions": [{"id": "a", "parent": "b"}]}',
      ['2: groups: This key', '3: subscriptions.0.parent: "b"'],
    ],
    [
      'a circle',
      '{"managementGroups": [\n{"id": "a", "parent": "b"},\n{"id": "b", "parent": "A"}]}',
      ['2: .*beneath itself', '3: .*beneath itself'],
    ],
    ['a group twice', '{"managementGroups": [{"id": "a"},\n{"id": "A"}]}', ['2: .*listed twice']],
    ['a resource twice', inSubscription({ id: VAULT }, { id: VAULT.toLowerCase() }), ['3: .*listed twice']],
    [
      'bad IDs',
      inSubscription({ id: 'kv1' }, { id: VAULT.replace(guid(1), guid(2)) }),
      ['2: .*not the ID', '3: .*not among subscriptions'],
    ],
    [
      'bad bodies',
      inSubscription({ id: VAULT, tags: [] }, { id: definitionId(SUB, 'd') }),
      ['2: resources.0: .*tags', "3: resources.1: .*'properties'"],
    ],
  ])('with %s is refused, with each fault and its line', async (_name, content, faults) => {
    const error = await start(content).catch((caught) => caught);
    expect(error).toMatchObject({ code: 'invalid-tenant-file', remedy: expect.stringContaining('docs/emulator.md') });
    expect(error.message.split('\n')).toEqual(faults.map((fault) => expect.stringMatching(`tenant\\.json:${fault}`)));
  });
});

describe('the emulator does not start', () => {
  it.each([
    ['without its tenant file', () => ({ tenant: join(scratchFolder(), 'none.json') }), 'tenant-file-unreadable'],
    ['without its built-ins', () => ({ builtIns: join(scratchFolder(), 'none') }), 'no-built-ins'],
    ['with a broken built-in', () => ({ builtIns: scratchFolder({ 'a.json': '{' }) }), 'unreadable'],
    ['with no built-in in the folder', () => ({ builtIns: scratchFolder({ 'a.json': {} }) }), 'no-built-ins'],
    [
      'with a file for its data folder',
      () => ({ data: join(scratchFolder({ file: '' }), 'file') }),
      'emulator-state-unreadable',
    ],
    ['on a port that is taken', async () => ({ port: (await start({})).port }), 'port-unavailable'],
  ])('%s', async (_name, options, code) => {
    await expect(start({}, await options())).rejects.toMatchObject({ code });
  });
});

describe('saved state', () => {
  const [FIRST, SECOND] = [definitionId(ROOT, 'first'), definitionId(ROOT, 'second')];
  const namesIn = ({ emulator }) => emulator.snapshot().definitions.map(({ name }) => name);
  async function saved() {
    const dataDirectory = scratchFolder();
    const azure = await rig({ dataDirectory });
    const first = await azure.put(FIRST, definition());
    return { azure, first, file: join(dataDirectory, 'state.jsonl'), restart: () => rig({ dataDirectory }) };
  }

  it('holds every answered write, and deletions of what the tenant file lists', async () => {
    const { azure, first, restart } = await saved();
    await azure.remove(VAULT);
    const restarted = await restart();
    expect([await restarted.get(FIRST), restarted.emulator.get(VAULT)]).toEqual([first, undefined]);
  });

  it('holds a write wholly or not at all, wherever the process was killed', async () => {
    const { azure, file, restart } = await saved();
    const before = readFileSync(file).length;
    await azure.remove(APP);
    const content = readFileSync(file);
    for (const end of [before + 1, before + 150, content.length - 1, content.length]) {
      writeFileSync(file, content.subarray(0, end));
      await (await restart()).put(SECOND, definition());
      const restarted = await restart();
      const isKept = end < content.length;
      expect([APP, VAULT].map((id) => restarted.emulator.get(id) !== undefined)).toEqual([isKept, isKept]);
      expect(namesIn(restarted)).toEqual(['first', 'second']);
    }
  });

  it('does not grow without bound', async () => {
    const { azure, file, restart } = await saved();
    for (let n = 0; n <= 1100; n++) await azure.put(VAULT, { tags: { n: String(n) } });
    expect(readFileSync(file, 'utf8').split('\n').length).toBeLessThan(200);
    const restarted = await restart();
    expect([restarted.emulator.get(VAULT).tags, namesIn(restarted)]).toEqual([{ n: '1100' }, ['first']]);
  });

  it.each([
    ['of a newer version', '{"version":2}\n', 'emulator-state-version'],
    ['without a header', '[]\n', 'emulator-state-damaged'],
    ['with a damaged line', '{"version":1}\n[["id",{"id":"id","type":"t"}]]\n', 'emulator-state-damaged'],
  ])('%s is refused and left alone', async (_name, content, code) => {
    const { file, restart } = await saved();
    writeFileSync(file, content);
    await expect(restart()).rejects.toMatchObject({ code });
    expect(readFileSync(file, 'utf8')).toBe(content);
  });

  it('refuses a write once another process has written', async () => {
    const { azure, restart } = await saved();
    await (await restart()).put(SECOND, definition());
    expect((await azure.send('DELETE', FIRST)).code).toBe('EmulatorStateChanged');
    expect(namesIn(await restart())).toEqual(['first', 'second']);
  });

  it('refuses a write that cannot be saved', async () => {
    const dataDirectory = join(scratchFolder(), 'data');
    const azure = await rig({ dataDirectory });
    writeFileSync(dataDirectory, 'A file where the folder belongs.');
    const { code } = await azure.send('PUT', FIRST, definition());
    expect([code, namesIn(azure)]).toEqual(['EmulatorStateNotSaved', []]);
  });
});
