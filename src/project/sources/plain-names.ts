// Libraries refer to their own policies by IDs that hold only where their own tools deploy them. Names hold anywhere.

import type { DeclaredSet } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type ObjectId, parseObjectId } from '../../model/ids.js';
import { nearest } from '../../model/nearest.js';
import type { Located } from '../documents/located.js';
import { overlay } from '../entries/overlay.js';

export type IsOwn = (id: ObjectId) => boolean;

export function withPlainMembers(set: DeclaredSet, isOwn: IsOwn): DeclaredSet {
  return { ...set, members: set.members.map((member) => ({ ...member, policy: plainName(member.policy, isOwn) })) };
}

/** `settings` is an assignment in the short form. */
export function withPlainPolicy(settings: Located, isOwn: IsOwn): Located {
  const key = settings.has('set') ? 'set' : 'policy';
  const id = settings.at(key);
  return overlay(settings, settings.withFields([[key, id.holding(plainName(id.text, isOwn))]]));
}

function plainName(id: string, isOwn: IsOwn): string {
  const parsed = parseObjectId(id);
  return parsed && isOwn(parsed) ? parsed.name : id;
}

/** For values given to an assignment that the library lacks, which are lost if one of nearly its name was meant. */
export function doubtAssignmentName(
  given: string,
  at: Located,
  known: Iterable<string>,
  diagnostics: Diagnostics,
): void {
  const meant = nearest(given, known);
  if (meant === undefined) return;
  const message = `The library has no assignment "${given}", so these values are not used.`;
  diagnostics.warn(at, 'unknown-key', message, `Did you mean "${meant}"?`, { kind: 'assignment', names: [meant] });
}
