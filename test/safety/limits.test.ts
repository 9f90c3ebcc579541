// Secrets stay hidden, outputs destroy nothing, and what is too large is refused first.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, openSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { init, validate } from '../../src/index.js';
import { Secrets } from '../../src/model/secrets.js';
import { renderPlan } from '../../src/report/plan/index.js';
import { edict, MAIN } from '../support/command.js';
import { assignmentId, codesOf, denying, errorsOf } from '../support/policies.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { subscription } from '../support/workspace.js';
import { deployed, expectStop, SETTINGS, SOUND } from './estate.js';

const FORMATS = ['text', 'markdown', 'html', 'json'];

async function sample(files = {}) {
  const cwd = join(scratchFolder(), 'sample');
  await init({ directory: cwd });
  writeFiles(cwd, files);
  return cwd;
}

describe('C1: a secret', () => {
  const HOOKED = {
    'definitions/hook.json': denying('hook', { url: { type: 'String' } }),
    'assignments/hook.yaml': 'policy: hook\nparameters: { url: "${url}" }\n',
  };
  const fromTerraform = (value) => ({ 'outputs.json': { url: { sensitive: true, type: 'string', value } } });
  const listed = (value) => ({ 'edict.yaml': `${SETTINGS}sensitive: [url]\nvariables: { url: "${value}" }\n` });
  const plain = (value) => ({
    'edict.yaml': `${SETTINGS}variables: { url: "https://example.com/run?a=1&sig=${value}" }\n`,
  });

  it.each([
    ['that terraform output marks', fromTerraform],
    ['that the settings list', listed],
    ['that signs a URL', plain],
  ])('%s is in no output, nor is the value that it replaces', async (_, filesWith) => {
    const workspace = await deployed({ 'definitions/hook.json': HOOKED['definitions/hook.json'] });
    if (filesWith === fromTerraform) workspace.options.variableFiles = [join(workspace.directory, 'outputs.json')];
    workspace.write({ ...HOOKED, ...filesWith('first-hunter2') });
    await workspace.deploy();
    workspace.rest();
    workspace.write(filesWith('second-hunter2'));
    const [out, seen] = [join(scratchFolder(), 'saved.plan'), []];
    const planned = await workspace.plan({ out });
    const onEvent = (event) => seen.push(event);
    const applied = await workspace.apply({ planFile: out, onEvent, confirm: onEvent });
    const shown = [planned, applied].flatMap((result) =>
      FORMATS.map((format) => renderPlan(result, format, { verbose: true })),
    );
    expect(JSON.stringify([shown, planned, applied, seen])).not.toContain('hunter2');
    expect(shown[0]).toContain('(sensitive)');
    expect(workspace.emulator.get(assignmentId('hook')).properties.parameters.url.value).toContain('second-hunter2');
    expect([readFileSync(out, 'utf8').includes('second-hunter2'), statSync(out).mode & 0o777]).toEqual([true, 0o600]);
  });

  it('stays masked once the files have dropped it', async () => {
    const workspace = await deployed({ ...HOOKED, ...listed('hunter2') });
    workspace.write({ 'edict.yaml': `${SETTINGS}variables: { url: plain }\n` });
    const shown = JSON.stringify(await workspace.plan());
    expect([shown.includes('hunter2'), shown.includes('(sensitive)')]).toEqual([false, true]);
  });

  it('stays sensitive where --var gives it another value, and in a file of mixed values', async () => {
    const workspace = await deployed({ 'outputs.json': { other: 1, ...fromTerraform('hunter2')['outputs.json'] } });
    workspace.write(HOOKED);
    const variableFiles = [join(workspace.directory, 'outputs.json')];
    const plans = [
      await workspace.plan({ variableFiles }),
      await workspace.plan({ variableFiles, variables: { url: 'hunter3' } }),
    ];
    expect(plans.map((each) => [each.ok, JSON.stringify(each).includes('hunter')])).toEqual([
      [true, false],
      [true, false],
    ]);
  });

  it('is masked on a line that an error quotes', async () => {
    const lock = 'lokc: https://account.example/locks/prod?sv=1&sig=hunter2';
    const cwd = scratchFolder({ 'edict.yaml': `${SETTINGS}    ${lock}\n` });
    const { code, stderr } = await edict(['validate'], { cwd });
    expect([code, stderr.includes('lokc: https'), stderr.includes('hunter2')]).toEqual([1, true, false]);
  });

  const LONG = Array.from({ length: 20_000 }, (_, n) => n.toString(36)).join('');
  it.each([
    ['in another case', 'Hunter2-key', 'a hUNTER2-KEY b', 'a (sensitive) b'],
    ['as JSON escapes it', 'say "hunter2"', '"say \\"hunter2\\""', '"(sensitive)"'],
    ['that is short, only where it stands alone', 'ab', 'ab cab', '(sensitive) cab'],
    ['that is very long', LONG, `a ${LONG} b`, 'a (sensitive) b'],
    ['that a message has cut short', LONG, `"${LONG.slice(0, 120)}…"`, '"(sensitive)…"'],
  ])('is found %s', (_, secret, text, masked) => {
    const secrets = new Secrets();
    secrets.add(secret);
    expect(secrets.maskText(text)).toBe(masked);
  });
});

describe('C2: what a project expands to', () => {
  const doubling = (twice) => ({
    owner: 'tests',
    environments: { prod: { root: 'contoso' } },
    variables: Object.fromEntries(
      Array.from({ length: 41 }, (_, n) => [`v${n}`, n === 0 ? 'x' : twice(`\${v${n - 1}}`)]),
    ),
  });
  it.each([
    ['text', (last) => last + last],
    ['lists', (last) => [last, last]],
    ['objects', (last) => ({ a: last, b: last })],
  ])('is refused by name for forty variables that double %s', async (_, twice) => {
    const directory = scratchFolder({
      'edict.json': doubling(twice),
      'assignments/a.yaml': 'policy: p\nparameters: { value: "${v40}" }\n',
    });
    expect(errorsOf(await validate({ directory }))).toMatchObject([
      { code: 'over-budget', message: expect.stringMatching(/v\d\d/) },
    ]);
  });
});

it.skipIf(!existsSync('/dev/full'))('C4: a full standard output derails no run, and is reported', async () => {
  const cwd = await sample();
  const { status, stderr } = spawnSync(process.execPath, [...MAIN, 'apply', '--yes'], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, EDICT_CACHE_DIR: scratchFolder() },
    stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'],
  });
  expect([status, /ENOSPC|no space/i.test(stderr), /\n\s+at /.test(stderr)]).toEqual([1, true, false]);
  expect((await edict(['plan', '--detailed-exitcode'], { cwd })).code).toBe(0);
});

describe('C5: an output', () => {
  it.each([
    [['plan', '--out', 'edict.yaml']],
    [['plan', '--out', 'assignments/storage-baseline.yaml']],
    [['plan', '--out', 'link']],
    [['report', '--out', 'edict.yaml']],
    [['test', '--junit', 'tests/x.yaml']],
  ])('of %j overwrites no input', async (args) => {
    const cwd = await sample({ 'tests/x.yaml': '[]\n' });
    symlinkSync('edict.yaml', join(cwd, 'link'));
    const before = readFileSync(join(cwd, args.at(-1)), 'utf8');
    const { code, stderr } = await edict(args, { cwd });
    expect([code, stderr.includes('output-is-input'), readFileSync(join(cwd, args.at(-1)), 'utf8')]).toEqual([
      1,
      true,
      before,
    ]);
  });

  it('is not a second file of settings', async () => {
    const { code, stderr } = await edict(['plan', '--out', 'edict.json'], { cwd: await sample() });
    expect([code, stderr.includes('output-is-input')]).toEqual([1, true]);
  });

  it('keeps a link, a device and a mode', async () => {
    const cwd = await sample({ 'real.html': '' });
    symlinkSync('real.html', join(cwd, 'link.html'));
    symlinkSync('/dev/null', join(cwd, 'nowhere'));
    chmodSync(join(cwd, 'real.html'), 0o600);
    for (const args of [
      ['report', '--out', 'link.html'],
      ['plan', '--out', 'nowhere'],
    ]) {
      expect((await edict(args, { cwd })).code).toBe(0);
      expect(lstatSync(join(cwd, args.at(-1))).isSymbolicLink()).toBe(true);
    }
    const { mode, size } = statSync(join(cwd, 'real.html'));
    expect([mode & 0o777, size > 0, statSync('/dev/null').isCharacterDevice()]).toEqual([0o600, true, true]);
  });
});

describe('C6: what could only fail midway is refused first', () => {
  it('an owner of 3,000 characters', async () => {
    const workspace = await deployed();
    workspace.write({ 'edict.yaml': SETTINGS.replace('tests', 'o'.repeat(3000)) });
    expect(await expectStop(workspace, 'invalid-value')).toMatchObject({ file: 'edict.yaml', line: 1 });
  });

  it('a destroy with one of ours under excludeScopes', async () => {
    const workspace = await deployed();
    workspace.write({ ...SOUND, 'edict.yaml': `${SETTINGS}    excludeScopes: [${subscription(2)}]\n` });
    const result = await workspace.destroy();
    expect([codesOf(result), workspace.writes]).toEqual([['blocked-by-referrer'], []]);
    expect(errorsOf(result)[0].message).toContain('deny');
  });
});
