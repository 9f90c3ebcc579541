import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathBetween } from '../disk/paths.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { readProject } from '../project/index.js';
import { exists } from './files.js';
import { packageSpecifier, shippedFile } from './tooling.js';

export const USUAL_ENVIRONMENT = 'prod';

export async function holdsProject(directory: string): Promise<boolean> {
  const { diagnostics } = await readProject({ directory });
  return !diagnostics.some(({ code }) => code === 'no-project');
}

/** The project's only environment if that is in Azure, and otherwise the usual one. */
export async function environmentToDeploy(directory: string): Promise<string> {
  const { environment } = (await readProject({ directory })).project ?? {};
  return environment && environment.emulator === undefined ? environment.name : USUAL_ENVIRONMENT;
}

export async function noteIfMissing(directory: string, environment: string): Promise<Diagnostic[]> {
  const { project, diagnostics } = await readProject({ directory, environment });
  const code = 'unknown-environment';
  if (project !== undefined || !diagnostics.some((diagnostic) => diagnostic.code === code)) return [];
  const message = `The pipeline deploys the environment "${environment}", which the project does not have yet.`;
  return [{ severity: 'note', code, message, remedy: 'Add it under "environments" in edict.yaml.' }];
}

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
