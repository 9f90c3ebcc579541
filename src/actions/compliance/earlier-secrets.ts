import type { Session } from '../../deploy/session.js';
import type { DeclaredProject } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import type { CommonOptions } from '../command.js';

/** The tenant may still hold an older value where the files put a sensitive one. Call it once all is read. */
export function maskEarlierSecrets(
  { tenant }: Session,
  project: DeclaredProject,
  { secrets }: CommonOptions,
  desired?: Desired,
): void {
  const resolved = (desired?.objects ?? []).map(({ object, previously }) => ({
    ...object,
    name: object.id,
    previously,
  }));
  const declared = [...project.definitions, ...project.sets, ...project.assignments, ...project.exemptions];
  secrets?.addReplaced([...declared, ...resolved], tenant.live.objects.values());
}
