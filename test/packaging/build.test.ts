// scripts/build.js, on a checkout whose compiler and bundlers only say that they ran.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const COMPILER = "console.log('built'); require('node:fs').cpSync('src', 'dist', { recursive: true });";

function builtCheckout() {
  const cwd = scratchFolder({
    'package.json': { type: 'module' },
    'node_modules/typescript/package.json': {},
    'node_modules/typescript/bin/tsc': COMPILER,
    'scripts/build.js': readFileSync(new URL('../../scripts/build.js', import.meta.url), 'utf8'),
    'scripts/bundle-command.js': '',
    'scripts/bundle-page.js': '',
    'src/a.ts': 'a',
    'src/deep/b.ts': 'b',
  });
  const build = () => spawnSync(process.execPath, ['scripts/build.js'], { cwd, encoding: 'utf8' });
  expect(build()).toMatchObject({ status: 0, stdout: 'built\n' });
  return { cwd, build };
}

it.each([
  ['nothing has changed', {}, ''],
  ['only a test has changed', { 'test/a.test.ts': 'a' }, ''],
  ['a source is edited', { 'src/deep/b.ts': 'c' }, 'built\n'],
  ['a source is renamed', { 'src/a.ts': null, 'src/c.ts': 'a' }, 'built\n'],
  ['other packages are installed', { 'node_modules/.package-lock.json': {} }, 'built\n'],
  ['a built file is edited', { 'dist/a.ts': 'c' }, 'built\n'],
])('builds again only if it must: %s', (_, files, stdout) => {
  const { cwd, build } = builtCheckout();
  writeFiles(cwd, files);
  expect(build()).toMatchObject({ status: 0, stdout });
});

it('leaves nothing of a source that is deleted', () => {
  const { cwd, build } = builtCheckout();
  writeFiles(cwd, { 'src/a.ts': null });
  build();
  expect(existsSync(join(cwd, 'dist/a.ts'))).toBe(false);
});

it('never takes a failed build for a finished one', () => {
  const { cwd, build } = builtCheckout();
  writeFiles(cwd, { 'scripts/bundle-page.js': 'process.exit(2);' });
  expect([build().status, build().status]).toEqual([2, 2]);
});
