// Installs Edict as users do, from a tarball and from a git URL, and tries the command and the library.
// It works on a copy of the checkout, and needs git and the npm registry.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'edict package '));
const env = { ...process.env, EDICT_CACHE_DIR: join(scratch, 'cache') };

const ALLOWED =
  /^(dist\/.*\.(js|d\.ts)|dist\/cli\/licences\.txt|dist\/page\/page\.css|sample\/[^.].*|schemas\/.*\.json|templates\/.*\.yml|docs\/.*\.md|package\.json|(README|CHANGELOG)\.md|LICENSE)$/;

const CONSUMER = `import { apply, init, plan, type Plan } from 'azedict';

const directory = 'from-library';
const written: readonly string[] | undefined = (await init({ directory })).files;
const applied = await apply({ directory });
const next: Plan | undefined = (await plan({ directory })).plan;
console.log(written?.includes('edict.yaml'), applied.status, next?.changes.length);

// @ts-expect-error Were the types missing, any hazard would do.
export const mistyped = () => apply({ allow: ['everything'] });
`;

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    maxBuffer: 2 ** 26,
  });
}

/** Through Node, because on Windows npm is a batch file. */
function npm(cwd: string, ...args: string[]): string {
  assert(process.env.npm_execpath, 'Run this as `npm run check:package`.');
  return run(cwd, process.execPath, process.env.npm_execpath, ...args);
}

/** A repository of its own, with what is not yet committed too, and with nothing built. */
function copyOfCheckout(): string {
  const copy = join(scratch, 'repository');
  for (const file of run(checkout, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(copy, file));
  }
  run(copy, 'git', 'init');
  run(copy, 'git', 'add', '.');
  const settings = ['user.name=check', 'user.email=check@example.invalid', 'commit.gpgsign=false'];
  run(copy, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '--message=Copy');
  return copy;
}

function packed(repository: string): string {
  symlinkSync(join(checkout, 'node_modules'), join(repository, 'node_modules'), 'junction');
  // Trying the sample leaves this behind, and it must not be shipped.
  mkdirSync(join(repository, 'sample/.edict'));
  writeFileSync(join(repository, 'sample/.edict/state'), '');
  const output = npm(repository, 'pack', '--json', '--foreground-scripts=false', '--pack-destination', scratch);
  const [{ filename, files, size }] = JSON.parse(output);
  const paths: string[] = files.map(({ path }: { path: string }) => path);
  assert.deepEqual(
    paths.filter((path) => !ALLOWED.test(path)),
    [],
    'The tarball holds files that do not belong in it.',
  );
  console.log(`Packed ${paths.length} files in ${Math.round(size / 1000)} kB.`);
  return join(scratch, filename);
}

function tryInstalling(name: string, source: string): void {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  npm(folder, 'install', '--no-audit', '--no-fund', '--prefer-offline', source);

  const edict = (...args: string[]): string => npm(folder, 'exec', '--no', '--', 'edict', ...args);
  edict('init', '--ci', 'github');
  edict('test', '--strict');
  assert.equal(JSON.parse(edict('apply', '--yes', '--strict', '--json')).status, 'applied');
  edict('plan', '--detailed-exitcode');
  assert.match(edict('report', '--format', 'html'), /<script>.*hashchange/s);
  const [, schema = ''] = /\$schema=(.*)/.exec(readFileSync(join(folder, 'edict.yaml'), 'utf8')) ?? [];
  assert(JSON.parse(readFileSync(join(folder, schema), 'utf8')).properties.owner);

  // No skipLibCheck and no @types/node: the declarations must stand on what the package itself installs.
  writeFileSync(join(folder, 'consumer.ts'), CONSUMER);
  const compiler = join(checkout, 'node_modules/typescript/bin/tsc');
  run(folder, process.execPath, compiler, '--strict', '--module', 'nodenext', '--target', 'es2022', 'consumer.ts');
  assert.equal(run(folder, process.execPath, 'consumer.js').trim(), 'true applied 0');
  console.log(`Installed from ${name}: the command and the typed library work.`);
}

try {
  const repository = copyOfCheckout();
  tryInstalling('tarball', packed(repository));
  // This installs every development dependency again, which takes too long for CI.
  if (process.argv.includes('--git')) tryInstalling('git', `git+${pathToFileURL(repository)}`);
} catch (error) {
  const { message, stdout = '' } = error as Error & { stdout?: string };
  console.error(`${message}\n${stdout}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
