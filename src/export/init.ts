// What `init` writes: the sample project, and a pipeline that deploys it.

import { readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { repositoryAround } from '../disk/git.js';
import { pathBetween } from '../disk/paths.js';
import { SETTINGS_FILES } from '../disk/project-folder.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError } from '../model/diagnostics.js';
import { shellWord } from '../model/wording.js';
import { readProject } from '../project/index.js';
import type { Discovery } from '../project/sources/discovery.js';
import { settingsFor } from './existing-repository.js';
import { exists, type FileSet, type NewFiles } from './files.js';
import { newOwner } from './names.js';
import { PIPELINE_FILES, type PipelineService, pipelineText } from './pipeline.js';
import { shippedFolder } from './shipped.js';
import { EDITOR_SETTINGS, GIT_IGNORE, toolingFiles, withSchemaLines } from './tooling.js';

export const USUAL_ENVIRONMENT = 'prod';

/** Where one of these exists already, the project works without ours. */
const OPTIONAL_FILES: Readonly<Record<string, string>> = {
  [GIT_IGNORE]: 'Add a line with .edict/ to it.',
  [EDITOR_SETTINGS]: 'To have JSON files checked as you type, list the files of .schemas/ under "json.schemas" in it.',
};

const PACKAGE_FOLDER = '.edict-package';

/** Many repositories ignore tarballs, convert line ends or use Git LFS, and a clone must have this one as it is. */
const PACKAGE_SETTINGS = { [GIT_IGNORE]: '!*.tgz\n', '.gitattributes': '*.tgz binary !filter\n' };

interface InitRequest {
  readonly directory: string;
  readonly environments: readonly string[];
  readonly ci?: PipelineService;
  /** The policy that the folder holds already. Settings that read it then take the place of the sample. */
  readonly found?: Discovery;
}

/** A project, a pipeline, or both. A file that exists is left out, with a note or an error. */
export async function filesToInit(
  { directory, environments, ci, found }: InitRequest,
  diagnostics: Diagnostics,
): Promise<NewFiles> {
  const isProject = await holdsProject(directory);
  if (isProject && ci === undefined) {
    const remedy = 'Name another folder, or pass --ci to add a pipeline to this one.';
    throw new EdictError('project-exists', `${directory} already holds a project.`, { remedy });
  }
  if (!isProject && ci !== undefined) await refuseProjectBeneath(directory);
  const owner = newOwner(basename(directory));
  const settings = found && new Map([['edict.yaml', settingsFor(found, owner, environments)]]);
  const own = isProject ? [] : (settings ?? (await sampleProject(owner)));
  const sample = isProject ? [] : [...withSchemaLines(new Map(own)), ...(await toolingFiles())];
  const pipeline = ci ? await pipelineFiles(ci, directory, environments) : [];
  return withoutExisting(new Map([...sample, ...pipeline]), directory, diagnostics);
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

async function sampleProject(owner: string): Promise<FileSet> {
  const sample = new Map(await shippedFolder('sample'));
  sample.set('edict.yaml', sample.get('edict.yaml')?.replace(/^owner: .*$/m, () => `owner: ${owner}`) ?? '');
  return sample;
}

async function withoutExisting(files: NewFiles, directory: string, diagnostics: Diagnostics): Promise<NewFiles> {
  const absent = new Map(files);
  for (const file of files.keys()) {
    if (!(await exists(join(directory, file)))) continue;
    absent.delete(file);
    const { [file]: remedy } = OPTIONAL_FILES;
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

/** At the top of a repository whose project lies in a folder, the pipeline would deploy the sample instead. */
async function refuseProjectBeneath(directory: string): Promise<void> {
  const [settings] = (await glob(`*/{${SETTINGS_FILES.join()}}`, { cwd: directory })).sort();
  if (settings === undefined) return;
  const folder = join(directory, dirname(settings));
  const remedy = `To give it a pipeline, add -C ${shellWord(folder)}. For a new project, name another folder.`;
  throw new EdictError('project-exists', `${folder} already holds a project.`, { remedy });
}

export async function holdsProject(directory: string): Promise<boolean> {
  const { diagnostics } = await readProject({ directory });
  return !diagnostics.some(({ code }) => code === 'no-project');
}

/** A pipeline for some of the project's environments, and the build that it installs unless another has brought that. */
async function pipelineFiles(
  service: PipelineService,
  directory: string,
  environments: readonly string[],
): Promise<NewFiles> {
  const repository = repositoryAround(directory) ?? directory;
  const { name, bytes } = await (await import('./tarball.js')).packThisBuild();
  const values: Readonly<Record<string, string>> = {
    PACKAGE: `./${PACKAGE_FOLDER}/${name}`,
    PROJECT: pathBetween(repository, directory) || '.',
    BRANCH: await defaultBranch(repository),
  };
  const text = await pipelineText(service, environments, values);
  const files = new Map<string, string | Uint8Array>([
    [pathBetween(directory, join(repository, PIPELINE_FILES[service])), text],
  ]);
  for (const [file, content] of Object.entries({ [name]: bytes, ...PACKAGE_SETTINGS })) {
    const path = join(repository, PACKAGE_FOLDER, file);
    if (!(await exists(path))) files.set(pathBetween(directory, path), content);
  }
  return files;
}

async function defaultBranch(repository: string): Promise<string> {
  const head = await readFile(join(repository, '.git/refs/remotes/origin/HEAD'), 'utf8').catch(() => '');
  return /^ref: refs\/remotes\/origin\/(\S+)/.exec(head)?.[1] ?? 'main';
}
