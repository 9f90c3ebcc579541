import { join } from 'node:path';
import { exists } from '../../export/files.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { readProject } from '../../project/index.js';

export const USUAL_ENVIRONMENT = 'prod';

const SETTINGS_FILES = ['edict.yaml', 'edict.yml', 'edict.json', 'edict.jsonc', 'global-settings.jsonc'];

export async function holdsProject(directory: string): Promise<boolean> {
  return (await Promise.all(SETTINGS_FILES.map((file) => exists(join(directory, file))))).includes(true);
}

/** The one that is named, else the project's only one if that is in Azure. */
export async function environmentToDeploy(
  directory: string,
  named: string | undefined,
  diagnostics: Diagnostic[],
): Promise<string> {
  const find = async (environment: string | undefined) =>
    (await readProject({ directory, environment })).project?.environment;
  const usual = named === undefined ? await find(undefined) : undefined;
  const name = named ?? (usual && usual.emulator === undefined ? usual.name : USUAL_ENVIRONMENT);
  if ((await find(name)) === undefined) {
    diagnostics.push({
      severity: 'note',
      code: 'unknown-environment',
      message: `The pipeline deploys the environment "${name}", which the project does not have yet.`,
      remedy: 'Add it under "environments" in edict.yaml. --env names another.',
    });
  }
  return name;
}
