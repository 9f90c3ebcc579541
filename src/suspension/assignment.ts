// Which assignment a name means. It asks the tenant, as the files may be broken or ahead of it.
import { listInEffect } from '../azure/index.js';
import type { Session } from '../deploy/session.js';
import { uniqueBy } from '../model/collections.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, nameOf, sameId, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isAssignment } from '../model/kinds/index.js';
import { choicesAmong, objectsNamed, readsToFind, scopeLabel, type Titled, titleOf } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { originalIdOf } from '../model/stamp.js';

/** An assignment, or the twin that stands in for it, under the assignment's own ID. */
function asOriginal(assignment: Assignment): Assignment {
  return { ...assignment, id: originalIdOf(assignment) };
}

/** Those that apply at the scope or, with none, anywhere under the root. */
export async function assignmentsToChooseFrom(
  session: Session,
  name: string,
  scope: string | undefined,
): Promise<Assignment[]> {
  const inherited = await listInEffect(session, 'assignment', scope ?? session.root);
  if (scope !== undefined) return inherited;
  const { objects, outcomes } = await session.tenant.read(readsToFind(name));
  for (const outcome of outcomes.values()) {
    if (outcome.status !== 'failed') continue;
    const message = `Could not look for "${name}": ${outcome.code}: ${outcome.message}`;
    throw new EdictError('search-failed', message, { remedy: 'Say with --scope where it is to be suspended.' });
  }
  return uniqueBy([...inherited, ...[...objects.values()].filter(isAssignment)], ({ id }) => idKey(id));
}

/** The ID of the one that is meant. Of several with the name, one at the scope itself is. */
export function chooseAssignment(
  name: string,
  among: readonly Assignment[],
  scope: string | undefined,
  tree: ScopeTree,
): string {
  const named = objectsNamed(name, among.map(asOriginal), tree);
  const exact = named.filter(({ id }) => sameId(scopeOf(id), scope ?? ''));
  const [only, another] = exact.length === 1 ? exact : named;
  if (another !== undefined) throw ambiguity(name, named, tree);
  if (only !== undefined) return only.id;
  const where = scope === undefined ? 'was found' : `applies at ${scopeLabel(scope, tree)}`;
  const known = among.map(asOriginal).flatMap((each) => [nameOf(each.id), titleOf(each)]);
  const remedy = didYouMean(
    name,
    known,
    'Give its name, display name or ID, and with --scope a scope at or below its own.',
  );
  throw new EdictError('unknown-assignment', `No assignment "${name}" ${where}.`, { remedy });
}

export function ambiguity(name: string, assignments: readonly Titled[], tree: ScopeTree): EdictError {
  const remedy = `Say where with --scope, or name one of them: ${choicesAmong(assignments, tree)}.`;
  return new EdictError('ambiguous-name', `"${name}" names ${assignments.length} assignments.`, { remedy });
}
