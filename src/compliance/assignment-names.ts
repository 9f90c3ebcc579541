// What is said of an assignment that is named or declared, and is not in the tenant.

import type { Desired } from '../model/desired.js';
import { type Diagnostic, positionOf, type Severity } from '../model/diagnostics.js';
import { idKey, isNamed, nameOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isAssignment } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { didYouMean } from '../model/nearest.js';

/** The assignments that the files declare and the tenant lacks. */
export function undeployed(
  desired: Desired | undefined,
  objects: Live['objects'],
  severity: Severity,
  name?: string,
): Diagnostic[] {
  return (desired?.objects ?? [])
    .filter(
      ({ object }) => isAssignment(object) && !objects.has(idKey(object.id)) && isNamed(object.id, name ?? object.id),
    )
    .map(({ object, origin }) => ({
      severity,
      code: 'not-deployed',
      ...positionOf(origin),
      message: `The assignment "${nameOf(object.id)}" is not deployed yet.`,
      remedy: 'Run `edict apply` first.',
    }));
}

/** For a name that none of the `known` live assignments has. */
export function unknownAssignment(
  name: string,
  known: readonly Assignment[],
  desired: Desired | undefined,
): Diagnostic {
  const [declared] = undeployed(desired, new Map(), 'error', name);
  const remedy = didYouMean(
    name,
    known.map(({ id }) => nameOf(id)),
    "Give an assignment's name or its full ID.",
  );
  return (
    declared ?? { severity: 'error', code: 'unknown-assignment', message: `No assignment "${name}" was found.`, remedy }
  );
}
