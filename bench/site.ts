// A scratch project beside a served `edict emulator`. Both are processes of the built command.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFiles } from '../test/support/scratch.js';
import { type Measured, measure } from './measure.js';

export const MAIN = resolve(process.env.EDICT_MAIN ?? fileURLToPath(new URL('../dist/cli/main.js', import.meta.url)));

export interface Answer {
  readonly method: string;
  readonly path: string;
  readonly status: number;
  /** Seconds from the start of the run. */
  readonly at: number;
}

export interface Run extends Measured {
  readonly answers: readonly Answer[];
}

export class Site {
  readonly directory = mkdtempSync(join(tmpdir(), 'edict-bench-'));
  readonly #certificate = join(this.directory, 'emulator.pem');
  #emulator: ChildProcess | undefined;
  url = '';

  constructor(tenant: object) {
    writeFiles(this.directory, { 'tenant.json': tenant });
  }

  get certificate(): string {
    return readFileSync(this.#certificate, 'utf8');
  }

  /** Starts the emulator, or starts it again with other flags. It keeps what was written. */
  async serve(...flags: string[]): Promise<void> {
    await this.#stop();
    const tls = flags.includes('--tls') ? ['--certificate', this.#certificate] : [];
    const args = ['emulator', '--tenant', 'tenant.json', '--data', 'data', ...tls, ...flags];
    this.#emulator = fork(MAIN, args, {
      cwd: this.directory,
      execArgv: ['--import', new URL('tally.js', import.meta.url).href],
      stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    });
    const [first] = await Promise.race([once(this.#emulator.stdout, 'data'), once(this.#emulator, 'exit')]);
    this.url = /listening on (\S+)/.exec(String(first))?.[1] ?? '';
    if (this.url === '') throw new Error('The emulator did not start.');
  }

  /** Replaces the project's files. */
  write(files: Record<string, unknown>): void {
    writeFiles(this.directory, { project: null });
    writeFiles(join(this.directory, 'project'), files);
  }

  /** The cache is cold unless it is to be `warm` from the run before. */
  edict(args: readonly string[], cache: 'cold' | 'warm' = 'cold', nodeFlags: readonly string[] = []): Promise<Run> {
    if (cache === 'cold') writeFiles(this.directory, { cache: null });
    const env = {
      EDICT_CACHE_DIR: join(this.directory, 'cache'),
      ...(this.url.startsWith('https:') && { NODE_EXTRA_CA_CERTS: this.#certificate }),
    };
    const command = [process.execPath, ...nodeFlags, MAIN, ...args, '--endpoint', this.url];
    return this.watch(() => measure(command, join(this.directory, 'project'), env));
  }

  /** Runs a client that must succeed, and notes what the emulator answered meanwhile. */
  async watch(client: () => Promise<Measured>): Promise<Run> {
    await this.#takeAnswers();
    const start = Date.now();
    const run = await client();
    if (run.code !== 0) throw new Error(`A run ended with ${run.code}:\n${run.output.slice(-3000)}`);
    const answers = await this.#takeAnswers();
    return { ...run, answers: answers.map((answer) => ({ ...answer, at: (answer.at - start) / 1000 })) };
  }

  async close(): Promise<void> {
    await this.#stop();
    rmSync(this.directory, { recursive: true, force: true });
  }

  async #takeAnswers(): Promise<Answer[]> {
    this.#emulator.send('take');
    return (await once(this.#emulator, 'message'))[0];
  }

  async #stop(): Promise<void> {
    if (this.#emulator?.kill('SIGKILL')) await once(this.#emulator, 'exit');
  }
}

export async function withSite<T>(tenant: object, work: (site: Site) => Promise<T>): Promise<T> {
  const site = new Site(tenant);
  try {
    return await work(site);
  } finally {
    await site.close();
  }
}

export const APPLY = ['apply', '--yes'];
/** Fails if anything would change. */
export const EMPTY_PLAN = ['plan', '--detailed-exitcode'];
