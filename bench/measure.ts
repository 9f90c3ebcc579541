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
  const runs: T[] = [];
  while (runs.length < times) runs.push(await run());
  return runs.sort((a, b) => a.seconds - b.seconds)[times >> 1];
}
