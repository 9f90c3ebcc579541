import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';

const GNU_TIME = '/usr/bin/time';
const hasGnuTime = process.platform === 'linux' && existsSync(GNU_TIME);

export interface Measured {
  readonly code: number;
  /** Standard output and error together. */
  readonly output: string;
  readonly seconds: number;
  /** This and the next need GNU time. */
  readonly cpuSeconds?: number;
  /** The peak of the largest single process. */
  readonly mebibytes?: number;
}

/** Runs a program to its end. It gets only `env`, and so none of the caller's credentials. */
export async function measure(command: readonly string[], cwd: string, env: NodeJS.ProcessEnv): Promise<Measured> {
  const [program, ...args] = [...(hasGnuTime ? [GNU_TIME, '--format', 'usage: %U %S %M'] : []), ...command];
  const start = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const chunks: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => chunks.push(chunk));
  const [code] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  const output = Buffer.concat(chunks).toString();
  const [user, system, kibibytes] = /usage: (\S+) (\S+) (\d+)\n/.exec(output)?.slice(1).map(Number) ?? [];
  const usage = kibibytes === undefined ? {} : { cpuSeconds: user + system, mebibytes: kibibytes / 1024 };
  return { code: code ?? 1, output, seconds, ...usage };
}

/** The run of median time. */
export async function median<T extends { seconds: number }>(times: number, run: () => Promise<T>): Promise<T> {
  return (await inTurns(times, [run]))[0];
}

/** The same for several that are to be compared. They take turns, so that a slow minute slows them all. */
export async function inTurns<T extends { seconds: number }>(
  times: number,
  runs: readonly (() => Promise<T>)[],
): Promise<T[]> {
  const results = runs.map((): T[] => []);
  for (let turn = 0; turn < times; turn++) for (const [at, run] of runs.entries()) results[at].push(await run());
  return results.map(medianOf);
}

export function medianOf<T extends { seconds: number }>(runs: readonly T[]): T {
  return runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];
}
