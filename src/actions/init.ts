import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { leftToFillIn, policyIn } from '../export/existing-repository.js';
import { writeNewFiles } from '../export/files.js';
import { environmentToDeploy, filesToInit, holdsProject, noteIfMissing } from '../export/init.js';
import type { PipelineService } from '../export/pipeline.js';
import { outdatedSchemas } from '../export/tooling.js';
import type { FoundSource } from '../model/found-source.js';
import { type CommonOptions, guarded, haltOnFailure, type Result } from './command.js';

export interface InitOptions extends Pick<CommonOptions, 'directory' | 'environment' | 'strict'> {
  /** Also writes a pipeline that deploys `environment`, or several between commas in turn. In a folder that has a project, it writes nothing else. */
  readonly ci?: PipelineService;
}

export interface InitResult extends Result {
  /** What was written, from the project's folder. */
  readonly files?: readonly string[];
  /** In a repository that holds policy: what was found there. */
  readonly sources?: readonly FoundSource[];
}

/** Writes a small working project, or the settings for the policy that a folder holds, never over an existing file. In a project, it renews the copies of the schemas. */
export function init(given: InitOptions = {}): Promise<InitResult> {
  return guarded(given, async (diagnostics, options) => {
    const directory = resolve(options.directory ?? '.');
    const environment = options.environment ?? (await environmentToDeploy(directory));
    const environments = [...new Set(environment.split(',').map((name) => name.trim()))];
    if (environments.includes(''))
      diagnostics.error(
        undefined,
        'invalid-option',
        `"${environment}" has a blank name.`,
        'Write a list such as dev,prod.',
      );
    haltOnFailure(diagnostics);
    const isProject = await holdsProject(directory);
    const found = isProject ? undefined : await policyIn(directory);
    const schemas = isProject ? await outdatedSchemas(directory) : new Map<string, string>();
    const isRenewal = schemas.size > 0 && options.ci === undefined;
    const files = isRenewal
      ? new Map()
      : await filesToInit({ directory, environments, ci: options.ci, found }, diagnostics);
    haltOnFailure(diagnostics, options);
    await writeNewFiles(directory, files);
    for (const [path, text] of schemas) await writeFile(resolve(directory, path), text);
    for (const name of options.ci ? environments : []) diagnostics.push(...(await noteIfMissing(directory, name)));
    if (found) diagnostics.push(...(await leftToFillIn(directory, found, environments[0])));
    return { files: [...files.keys(), ...schemas.keys()], sources: found?.sources };
  });
}
