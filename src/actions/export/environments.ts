import type { Diagnostic } from '../../model/diagnostics.js';
import { readProject } from '../../project/index.js';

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
