import { basename, join, resolve } from 'node:path';
import { exists, type FileSet, writeNewFiles } from '../export/files.js';
import {
  environmentToDeploy,
  holdsProject,
  noteIfMissing,
  type PipelineService,
  pipelineFile,
} from '../export/init.js';
import { newOwner } from '../export/names.js';
import { EDITOR_SETTINGS, GIT_IGNORE, shippedFolder, toolingFiles, withSchemaLines } from '../export/tooling.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import type { CommonOptions } from './command.js';
import { guarded, haltOnFailure, type Result } from './command.js';

export interface InitOptions extends Pick<CommonOptions, 'directory' | 'environment' | 'strict'> {
  /** Also writes a pipeline that deploys `environment`. In a folder that has a project, it writes nothing else. */
  readonly ci?: PipelineService;
}

export interface InitResult extends Result {
  /** What was written, from the project's folder. */
  readonly files?: readonly string[];
}

/** Where one of these exists already, the project works without ours. */
const DISPENSABLE: Readonly<Record<string, string>> = {
  [GIT_IGNORE]: 'Add a line with .edict/ to it.',
  [EDITOR_SETTINGS]: 'To have JSON files checked as you type, list the files of .schemas/ under "json.schemas" in it.',
};

/** Writes a small working project, never over an existing file. */
export function init(given: InitOptions = {}): Promise<InitResult> {
  return guarded(given, async (diagnostics, options) => {
    const directory = resolve(options.directory ?? '.');
    const isProject = await holdsProject(directory);
    if (isProject && options.ci === undefined) {
      const remedy = 'Name another folder, or pass --ci to add a pipeline to this one.';
      throw new EdictError('project-exists', `${directory} already holds a project.`, { remedy });
    }
    const wanted = new Map(
      isProject
        ? []
        : [
            ...withSchemaLines(withOwner(await shippedFolder('sample'), newOwner(basename(directory)))),
            ...(await toolingFiles()),
          ],
    );
    const environment = options.environment ?? (await environmentToDeploy(directory));
    if (options.ci) wanted.set(...(await pipelineFile(options.ci, directory, environment)));
    const files = await withoutExisting(wanted, directory, diagnostics);
    haltOnFailure(diagnostics, options);
    await writeNewFiles(directory, files);
    if (options.ci) diagnostics.push(...(await noteIfMissing(directory, environment)));
    return { files: [...files.keys()] };
  });
}

function withOwner(sample: FileSet, owner: string): FileSet {
  const settings = sample.get('edict.yaml')?.replace(/^owner: .*$/m, () => `owner: ${owner}`) ?? '';
  return new Map(sample).set('edict.yaml', settings);
}

async function withoutExisting(files: FileSet, directory: string, diagnostics: Diagnostics): Promise<FileSet> {
  const absent = new Map(files);
  for (const file of files.keys()) {
    if (!(await exists(join(directory, file)))) continue;
    absent.delete(file);
    const { [file]: remedy } = DISPENSABLE;
    diagnostics.push({
      severity: remedy ? 'note' : 'error',
      code: 'file-exists',
      file,
      message: `${file} exists, and is never overwritten.`,
      remedy: remedy ?? 'Move it away, or name another folder.',
    });
  }
  return absent;
}
