import type { Desired } from '../../model/desired.js';
import type { CommonOptions } from '../options.js';
import type { Session } from '../session.js';

/** The tenant may still hold an older value where the files put a sensitive one. Call it once all is read. */
export function maskEarlierSecrets({ project, tenant }: Session, { secrets }: CommonOptions, desired?: Desired): void {
  const resolved = (desired?.objects ?? []).map(({ object, previously }) => ({
    ...object,
    name: object.id,
    previously,
  }));
  const declared = [...project.definitions, ...project.sets, ...project.assignments, ...project.exemptions];
  secrets?.addReplaced([...declared, ...resolved], tenant.live.objects.values());
}
