import { dirname, resolve } from 'node:path';
import { inputAt } from '../disk/output-file.js';
import { EdictError } from '../model/diagnostics.js';

/** Throws if writing `path` would overwrite what the command reads, or add a file that the next would read. */
export function refuseInput(path: string, inputs: readonly (string | undefined)[]): void {
  const input = inputAt(
    path,
    inputs.filter((each) => each !== undefined),
  );
  // A template's modules are read by `bicep`, so they are known only by their ending.
  const isSettings =
    /(^|[\\/])edict\.(jsonc?|ya?ml)$/i.test(path) &&
    inputs.some((each) => each && dirname(each) === dirname(resolve(path)));
  if (input === undefined && !isSettings && !/\.bicep(param)?$/i.test(path)) return;
  const message = `${path} is, or lies among, the files that Edict reads${input ? ` (${input})` : ''}, so it is not written.`;
  throw new EdictError('output-is-input', message, { remedy: 'Name a file somewhere else.' });
}
