import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './scratch.js';

// `npm test` builds first. A test file that is run alone uses the sources, and so is slower.
export const MAIN =
  process.env.npm_lifecycle_event === 'test'
    ? [fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))]
    : [
        '--import',
        new URL('../../node_modules/tsx/dist/loader.mjs', import.meta.url).href,
        fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url)),
      ];

/** Starts the command with an empty cache and none of a pipeline's variables. `done` gives its code and output. */
export function startEdict(args, { cwd, env = {}, input = '' } = {}) {
  const { GITHUB_ACTIONS: _github, TF_BUILD: _azure, FORCE_COLOR: _color, ...inherited } = process.env;
  const child = spawn(process.execPath, [...MAIN, ...args], {
    cwd,
    env: { ...inherited, EDICT_CACHE_DIR: scratchFolder(), ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  /** Resolves with the match once a stream has printed it. */
  const until = async (name, pattern) => {
    const ended = done.then(() => Promise.reject(new Error(`It ended before ${pattern}:\n${output.stderr}`)));
    ended.catch(() => {});
    while (!pattern.test(output[name])) await Promise.race([once(child[name], 'data'), ended]);
    return pattern.exec(output[name]);
  };
  return { child, done, until };
}

export function edict(args, options) {
  return startEdict(args, options).done;
}

/** Runs `edict emulator` until the test ends, and gives its URL. */
export async function serve(args, options) {
  const [, url] = await startEdict(['emulator', '--port', '0', ...args], options).until(
    'stdout',
    /listening on (\S+)\n/,
  );
  return url;
}
