// Reads a template and its parameters, from Bicep or from ARM's own JSON.

import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unknown } from '../../../language/unknown.js';
import { isJsonObject } from '../../../model/json.js';
import { MASK } from '../../../model/secrets.js';
import type { ReaderContext } from '../../context.js';
import { type Field, Located, startOf } from '../../documents/located.js';

/** What a pipeline fills in before it deploys: `{{name}}` or `#{name}#`. */
const TOKEN = /\{\{[\w .-]+\}\}|#\{[\w .-]+\}/;

export function readTemplate(path: Located, context: ReaderContext): Located | undefined {
  const template = readArmFile(path, context);
  if (template === undefined || template.has('resources')) return template;
  const remedy = 'Name a .bicep file or an ARM template. A file of parameters goes under "parameterFile".';
  const message = `${path.text} is not a template: it has no "resources".`;
  return context.diagnostics.error(path, 'invalid-template', message, remedy);
}

/** The bare values of a `.bicepparam` file or an ARM parameters file. A key vault's, or a pipeline's, is unknown. */
export function readParameterFile(path: Located, overridden: Located, context: ReaderContext): Field[] | undefined {
  const { files, diagnostics, secrets } = context;
  secrets.hideFile(files.nameOf(path.text));
  const document = readArmFile(path, context);
  if (document === undefined) return undefined;
  const before = diagnostics.errorCount;
  const fields = wrappedParameters(document, diagnostics).map(([name, entry]): Field => {
    if (entry.has('reference') || TOKEN.test(entry.at('value').text))
      return [name, entry.holding(unknown(`parameter ${name}`))];
    if (!entry.has('value') && !overridden.has(name))
      diagnostics.error(entry, 'invalid-value', `The parameter "${name}" has no "value".`, 'Write { "value": … }.');
    return [name, entry.holding(entry.at('value').value)];
  });
  return diagnostics.errorCount === before ? fields : undefined;
}

/** Each parameter of a parameters file, still in its wrapping. */
export function wrappedParameters(document: Located, diagnostics: ReaderContext['diagnostics']): Field[] {
  const wrapped = document.has('parameters')
    ? document.at('parameters')
    : document.without('$schema', 'contentVersion');
  if (!isJsonObject(wrapped.value)) {
    const remedy = 'Write NAME: { "value": … } for each.';
    diagnostics.error(wrapped, 'invalid-value', 'Parameters must be an object.', remedy);
  }
  return wrapped.fields();
}

export type FileContext = Pick<ReaderContext, 'files' | 'diagnostics' | 'secrets'>;

export function readArmFile(path: Located, context: FileContext): Located | undefined {
  const { files } = context;
  const file = files.nameOf(path.text);
  if (/\.bicep(param)?$/i.test(file)) return compileBicep(file, path, context);
  const source = files.text(file, path);
  return source && files.parse(source, 'lenient');
}

// Compiles Bicep with the user's own `bicep`. Modules from a registry are never fetched: reading files needs no network.

const MAX_RUN_MILLISECONDS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const COMPILER_ERROR = /^(.+)\((\d+),(\d+)\) : Error (\S+): (.*?)(?: \[https?:\S+\])?\s*$/gm;
const QUOTED_VALUE = /(?<=[" [])'(?:[^'\\]|\\.)*'/g;

/** What a parameters file or a template compiles to. Every part of it has the place of the file's first line. */
function compileBicep(file: string, wantedAt: Located, context: FileContext): Located | undefined {
  const { files, diagnostics, secrets } = context;
  if (files.text(file, wantedAt) === undefined) return undefined;
  const isParameters = /\.bicepparam$/i.test(file);
  const run = runBicep([isParameters ? 'build-params' : 'build', files.absolute(file), '--stdout', '--no-restore']);
  if (run === undefined) {
    const remedy = 'Install the Bicep CLI (az bicep install), or name the compiled JSON instead.';
    const message = `${file} needs the program bicep, which is not on the PATH.`;
    return diagnostics.error(wantedAt, 'no-bicep', message, remedy);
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
  const advice = 'Check that "bicep build" works on it.';
  return diagnostics.error(wantedAt, 'bicep', `bicep failed on ${file}: ${cause}`, advice);
}

/** The Azure CLI keeps its copy off the PATH. */
function runBicep(args: readonly string[]): SpawnSyncReturns<string> | undefined {
  for (const program of ['bicep', join(process.env.AZURE_CONFIG_DIR || join(homedir(), '.azure'), 'bin', 'bicep')]) {
    const run = spawnSync(program, args, {
      encoding: 'utf8',
      timeout: MAX_RUN_MILLISECONDS,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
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
