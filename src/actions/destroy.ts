import type { Diagnostic } from '../model/diagnostics.js';
import { targetOf, withConnection } from './connection.js';
import { type ApplyResult, deploy, type WriteOptions } from './deploy/carry-out.js';
import { planDestruction } from './deploy/planning.js';
import { loadProject } from './project.js';

export type DestroyOptions = Omit<WriteOptions, 'settle' | 'remediate'>;

/** Removes everything that is ours. */
export function destroy(given: DestroyOptions = {}): Promise<ApplyResult> {
  return deploy(given, async (deployment, diagnostics, options) => {
    // All that is ours goes, whatever the files declare, so only a doubt about the settings can matter.
    const concerns = ({ kind, subject }: Diagnostic) =>
      kind !== 'doubt' || (subject?.kind === 'project' && !subject.undeclared);
    const project = await loadProject(options, diagnostics, concerns);
    return withConnection(targetOf(project), { ...options, writes: true }, (connection) =>
      deployment.carryOut((suspects) => planDestruction(connection, project, suspects)),
    );
  });
}
