import { resolveLive } from '../deploy/session.js';
import { convertedEnvironment, EPAC_METADATA_KEYS } from '../export/convert.js';
import type { ExportedEnvironment } from '../export/environment.js';
import { requireEmptyFolder } from '../export/files.js';
import { newOwnerFor } from '../export/names.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { readProject } from '../project/index.js';
import { type CommonOptions, guarded, halt, haltOnFailure, type Result } from './command.js';
import { type NewProject, writeProject } from './new-project.js';
import { withSession } from './project.js';

export interface ConvertOptions extends CommonOptions {
  /** The new project's folder, which must hold no files. */
  readonly target: string;
}

export interface ConvertResult extends Result, Partial<NewProject> {}

/**
 * Writes a native project from the EPAC repository in `directory`, for `environment` or else for all of them. It reads
 * each one's tenant, since the repository's meaning depends on that, and never writes to Azure.
 */
export function convert(given: ConvertOptions): Promise<ConvertResult> {
  return guarded(given, async (diagnostics, options) => {
    const selectors = await selectorsToConvert(options, diagnostics);
    await requireEmptyFolder(options.target);
    const exportedEnvironments: ExportedEnvironment[] = [];
    for (const environment of selectors) {
      options.onEvent?.({ type: 'progress', message: `Reading the environment ${environment}` });
      const exported = await withSession({ ...options, environment }, diagnostics, async (session, project) => {
        const resolved = await resolveLive(session, project);
        diagnostics.add(resolved.diagnostics);
        // What a doubt passes over would be missing from the new files, where nothing could raise it again.
        diagnostics.holdAgainst(
          resolved.desired.objects.map(({ object: { kind, id } }) => ({ action: 'convert', kind, id })),
        );
        haltOnFailure(diagnostics);
        return convertedEnvironment(project, resolved.desired, resolved.live, diagnostics);
      });
      exportedEnvironments.push(exported);
    }
    haltOnFailure(diagnostics, options);
    const owner = newOwnerFor(exportedEnvironments.at(-1)?.root ?? '');
    const content = { directory: options.target, owner, exportedEnvironments, marks: EPAC_METADATA_KEYS };
    return writeProject(content, options, diagnostics);
  });
}

async function selectorsToConvert(options: ConvertOptions, diagnostics: Diagnostics): Promise<readonly string[]> {
  const { directory = '.', environment } = options;
  const { selectors, diagnostics: found } = await readProject({ directory, environment });
  if (selectors?.length) return environment === undefined ? selectors : [environment];
  if (found.some(({ file }) => file?.startsWith('global-settings'))) {
    diagnostics.add(found);
    halt();
  }
  throw new EdictError('not-epac', `${directory} is not the Definitions folder of an EPAC repository.`, {
    remedy: 'Name that folder with -C, and a new one as the argument: edict convert policies -C Definitions',
  });
}
