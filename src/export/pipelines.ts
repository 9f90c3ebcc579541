import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathBetween } from '../disk/paths.js';
import { exists } from './files.js';
import { packageSpecifier, shippedFile } from './shipped.js';

/** Where each service looks for a pipeline, from the top of the repository. */
const PIPELINE_FILES = { github: '.github/workflows/edict.yml', 'azure-pipelines': 'azure-pipelines.yml' };

export type PipelineService = keyof typeof PIPELINE_FILES;

/** The path, which starts at the project's folder, and the text of a pipeline for one of its environments. */
export async function pipelineFile(
  service: PipelineService,
  directory: string,
  environment: string,
): Promise<[string, string]> {
  const repository = (await repositoryAround(directory)) ?? directory;
  const values: Readonly<Record<string, string>> = {
    PACKAGE: await packageSpecifier(),
    PROJECT: pathBetween(repository, directory) || '.',
    ENVIRONMENT: environment,
    BRANCH: await defaultBranch(repository),
  };
  const template = await shippedFile(`templates/${service}.yml`);
  const text = template.replace(/__([A-Z]+)__/g, (_, name: string) => JSON.stringify(values[name]));
  return [pathBetween(directory, join(repository, PIPELINE_FILES[service])), text];
}

async function repositoryAround(folder: string): Promise<string | undefined> {
  if (await exists(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

async function defaultBranch(repository: string): Promise<string> {
  const head = await readFile(join(repository, '.git/refs/remotes/origin/HEAD'), 'utf8').catch(() => '');
  return /^ref: refs\/remotes\/origin\/(\S+)/.exec(head)?.[1] ?? 'main';
}
