// Compiles Bicep with the user's own `bicep`. Modules from a registry are never fetched: reading files needs no network.
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { MASK } from '../../../model/secrets.js';
import type { Context } from '../../context.js';
import { Located, startOf } from '../../documents/located.js';

const LONGEST_RUN = 10 * 60_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const COMPILER_ERROR = /^(.+)\((\d+),(\d+)\) : Error (\S+): (.*?)(?: \[https?:\S+\])?\s*$/gm;
const QUOTED_VALUE = /(?<=[" [])'(?:[^'\\]|\\.)*'/g;

/** What a parameters file or a template compiles to. Every part of it has the place of the file's first line. */
export function compileBicep(file: string, wantedAt: Located, context: Context): Located | undefined {
  const { files, diagnostics, secrets } = context;
  if (files.text(file, wantedAt) === undefined) return undefined;
  const isParameters = /\.bicepparam$/i.test(file);
  const run = runBicep([isParameters ? 'build-params' : 'build', files.absolute(file), '--stdout', '--no-restore']);
  if (run === undefined) {
    const remedy = 'Install the Bicep CLI (az bicep install), or name the compiled JSON instead.';
    return diagnostics.error(
      wantedAt,
      'no-bicep',
      `${file} needs the program bicep, which is not on the PATH.`,
      remedy,
    );
  }
  const compiled = run.status === 0 ? parseOutput(run.stdout, isParameters) : undefined;
  if (compiled !== undefined) return startOf(file).holding(compiled);
  const errors = [...(run.stderr ?? '').matchAll(COMPILER_ERROR)];
  for (const [, path = file, line, column, code, message] of errors) {
    const at = new Located(undefined, () => ({ file: files.nameOf(path), line: Number(line), column: Number(column) }));
    const remedy = code === 'BCP190' ? `Run "bicep restore ${file}" first.` : 'Correct the Bicep file.';
    // The compiler quotes the values that it refuses, and which of them are secure is not known yet.
    const shown = secrets.hides(files.nameOf(path)) ? message?.replace(QUOTED_VALUE, MASK) : message;
    diagnostics.error(at, 'bicep', `${code}: ${shown}`, remedy);
  }
  if (errors.length > 0) return undefined;
  const cause = run.error?.message ?? (run.stderr.trim().split('\n', 1)[0] || 'it printed no template');
  return diagnostics.error(
    wantedAt,
    'bicep',
    `bicep failed on ${file}: ${cause}`,
    'Check that "bicep build" works on it.',
  );
}

/** The Azure CLI keeps its copy off the PATH. */
function runBicep(args: readonly string[]): SpawnSyncReturns<string> | undefined {
  for (const program of ['bicep', join(homedir(), '.azure', 'bin', 'bicep')]) {
    const run = spawnSync(program, args, { encoding: 'utf8', timeout: LONGEST_RUN, maxBuffer: MAX_OUTPUT_BYTES });
    if ((run.error as NodeJS.ErrnoException | undefined)?.code !== 'ENOENT') return run;
  }
  return undefined;
}

function parseOutput(output: string, isParameters: boolean): unknown {
  try {
    const parsed = JSON.parse(output.trim());
    return isParameters ? JSON.parse(parsed.parametersJson) : parsed;
  } catch {
    return undefined;
  }
}
