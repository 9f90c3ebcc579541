import { planDestruction } from '../deploy/plan-project.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { type ApplyResult, deploy, type WriteOptions } from './apply.js';
import { loadProject } from './project.js';
import { targetOf, withConnection } from './session.js';

export type DestroyOptions = Omit<WriteOptions, 'settle' | 'remediate'>;

/** Removes everything that is ours. */
export function destroy(given: DestroyOptions = {}): Promise<ApplyResult> {
  return deploy(given, async (carryOut, diagnostics, options) => {
    // All that is ours goes, whatever the files declare, so only a doubt about the settings can matter.
    const concerns = ({ kind, subject }: Diagnostic) =>
      kind !== 'doubt' || (subject?.kind === 'project' && !subject.undeclared);
    const project = await loadProject(options, diagnostics, concerns);
    return withConnection(targetOf(project), { ...options, writes: true }, (connection) =>
      carryOut((suspects) => planDestruction(connection, project, suspects)),
    );
  });
}
