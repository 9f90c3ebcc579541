// An exported policy's `id` does not decide where the project's own folders store it, which a user may not expect.

import type { Declaration } from '../model/declared.js';
import { subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf, objectId, sameId } from '../model/ids.js';
import type { Lookups, ScopedProject } from './lookups.js';

/** Only where that ID means something here: most published policies carry the ID of someone else's tenant. */
export function doubtSecondCopies({ context, scopes }: Lookups, { definitions, sets }: ScopedProject): void {
  const { project, live, diagnostics } = context;
  const referred = new Set(
    [
      ...project.assignments.map(({ policy }) => policy.text),
      ...project.sets.flatMap(({ members }) => members.map(({ policy }) => policy)),
    ].map(idKey),
  );
  const doubt = (kind: 'definition' | 'set', { name, origin, exportedFrom }: Declaration, id: string): void => {
    const exported = objectId(kind, exportedFrom ?? '', name);
    const isUsed = referred.has(idKey(exported)) || live.objects.has(idKey(exported));
    if (!exportedFrom || sameId(exported, id) || context.isDeclared(exported) || !isUsed) return;
    if (!scopes.isUnderRoot(exportedFrom)) return;
    const message = `The ${kind} "${name}" is stored at the root, though its "id" is at ${nameOf(exportedFrom)}, so edits never reach that one.`;
    const remedy = `Add storeAt: { ${JSON.stringify(origin.file)}: ${JSON.stringify(exportedFrom)} } to edict.yaml, or remove the "id".`;
    diagnostics.warn(origin, 'stored-elsewhere', message, remedy, subjectOf(id));
  };
  for (const { declared, id } of definitions) doubt('definition', declared, id);
  for (const { declared, id } of sets) doubt('set', declared, id);
}
