import { resolve } from 'node:path';
import { writeNewFiles } from '../export/files.js';
import { environmentToDeploy, filesToInit, noteIfMissing, type PipelineService } from '../export/init.js';
import { type CommonOptions, guarded, haltOnFailure, type Result } from './command.js';

export interface InitOptions extends Pick<CommonOptions, 'directory' | 'environment' | 'strict'> {
  /** Also writes a pipeline that deploys `environment`. In a folder that has a project, it writes nothing else. */
  readonly ci?: PipelineService;
}

export interface InitResult extends Result {
  /** What was written, from the project's folder. */
  readonly files?: readonly string[];
}

/** Writes a small working project, never over an existing file. */
export function init(given: InitOptions = {}): Promise<InitResult> {
  return guarded(given, async (diagnostics, options) => {
    const directory = resolve(options.directory ?? '.');
    const environment = options.environment ?? (await environmentToDeploy(directory));
    const files = await filesToInit({ directory, environment, ci: options.ci }, diagnostics);
    haltOnFailure(diagnostics, options);
    await writeNewFiles(directory, files);
    if (options.ci) diagnostics.push(...(await noteIfMissing(directory, environment)));
    return { files: [...files.keys()] };
  });
}
