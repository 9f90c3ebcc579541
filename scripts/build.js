// Builds dist/, unless it is already the build of these sources. Installing, `npm start` and `npm test` all ask for a
// build, and only the first has to wait for one. Contents are compared, as a checkout or a copy does not keep times.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

// The last is npm's record of what is installed, part of which is bundled.
const INPUTS = ['src', 'scripts', 'tsconfig.json', 'package.json', 'node_modules/.package-lock.json'];
const RECORD = join('dist', '.fingerprint');
const STEPS = [
  createRequire(import.meta.url).resolve('typescript/bin/tsc'),
  'scripts/bundle-command.js',
  'scripts/bundle-page.js',
];

function filesAt(path) {
  if (!existsSync(path) || path === RECORD) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesAt(join(path, name)));
}

function fingerprintOf(paths) {
  const hash = createHash('sha256');
  for (const file of paths.flatMap(filesAt).sort()) hash.update(`${file}\0`).update(readFileSync(file)).update('\0');
  return hash.digest('hex');
}

// Taken before the build, so that an edit made during it asks for another.
const inputs = fingerprintOf(INPUTS);
const record = () => `${inputs} ${fingerprintOf(['dist'])}\n`;

if (!existsSync(RECORD) || readFileSync(RECORD, 'utf8') !== record()) {
  // The compiler would leave the output of a source that has been deleted.
  rmSync('dist', { recursive: true, force: true });
  for (const step of STEPS) {
    const { status } = spawnSync(process.execPath, [step], { stdio: 'inherit' });
    if (status !== 0) process.exit(status ?? 1);
  }
  writeFileSync(RECORD, record());
}
