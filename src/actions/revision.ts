// What the commands that write into a project share.
import type { Session } from '../deploy/session.js';
import { Revision } from '../export/revision.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, withoutPosition } from '../model/diagnostics.js';
import type { CommonOptions } from './command.js';
import { loadProject } from './project.js';
import { withProjectSession } from './session.js';

export async function withRevision<T>(
  options: CommonOptions,
  diagnostics: Diagnostics,
  work: (revision: Revision, session: Session) => Promise<T>,
): Promise<T> {
  const project = await loadProject(options, diagnostics, ({ severity }) => severity === 'error');
  if (project.epac) {
    const remedy = 'Write the file by hand, or run `edict convert` first. `edict suspend` works here as it is.';
    throw new EdictError('not-native', 'Edict does not write into an EPAC repository.', { remedy });
  }
  const choices = { ...options, directory: project.directory, environment: project.environment.name };
  return withProjectSession(options, project, diagnostics, (session) =>
    work(new Revision(session, project, choices), session),
  );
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
