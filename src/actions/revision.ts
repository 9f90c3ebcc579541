// What the commands that write into a project share.
import type { Session } from '../deploy/session.js';
import { Revision } from '../export/revision.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, withoutPosition } from '../model/diagnostics.js';
import type { CommonOptions } from './command.js';
import { loadProject } from './project.js';

/** Only errors in the files are reported. An EPAC repository is refused. */
export async function loadToRevise(options: CommonOptions, diagnostics: Diagnostics): Promise<DeclaredProject> {
  const project = await loadProject(options, diagnostics, ({ severity }) => severity === 'error');
  if (!project.epac) return project;
  const remedy = 'Write the file by hand, or run `edict convert` first. `edict suspend` works here as it is.';
  throw new EdictError('not-native', 'Edict does not write into an EPAC repository.', { remedy });
}

export function revisionOf(project: DeclaredProject, session: Session, options: CommonOptions): Revision {
  const choices = { ...options, directory: project.directory, environment: project.environment.name };
  return new Revision(session, project, choices);
}

/** Saves it unless the project would have an error, or `check` reports one. Gives the files that were written. */
export function saveRevision(
  revision: Revision,
  diagnostics: Diagnostics,
  check: (desired: Desired) => void,
): Promise<string[] | undefined> {
  return revision.save(({ desired, diagnostics: found }) => {
    const errors = found.filter(({ severity }) => severity === 'error');
    // A new file is gone again by the time that its error is shown.
    diagnostics.add(errors.map((each) => (revision.adds(each.file ?? '') ? withoutPosition(each) : each)));
    if (desired) check(desired);
    if (diagnostics.errorCount > 0) return false;
    diagnostics.add(found.filter(({ file = '', severity }) => severity === 'warning' && revision.adds(file)));
    return true;
  });
}
