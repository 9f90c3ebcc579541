import { writeOutput } from '../disk/output-file.js';
import { readProject } from '../project/index.js';
import { refuseInput } from './option-checks.js';
import type { CommonOptions } from './options.js';
import { guarded, type Result } from './outcome.js';

/** An earlier file stays as it is until the new one is whole. */
export function saveReport(path: string, pieces: Iterable<string>, options: CommonOptions): Promise<Result> {
  return guarded({}, async () => {
    const { project } = await readProject({ ...options, directory: options.directory ?? '.' });
    refuseInput(path, project?.inputs ?? []);
    writeOutput(path, pieces);
    return undefined;
  });
}
