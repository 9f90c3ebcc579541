import { addTo, groupBy, remember } from '../model/collections.js';
import { idKey, nameOf, sameId, scopeOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Assignment } from '../model/objects.js';
import { stampOf } from '../model/stamp.js';
import type { Profile } from './coverage/profiles.js';
import type { Situation } from './situation.js';
import { ofKind, type Transition } from './transitions.js';

/** For the key of each assignment that goes, the keys of the assignments that carry on its work. */
export type Successors = ReadonlyMap<string, readonly string[]>;

type Wanted = Transition<Assignment> & { readonly desired: Assignment };

/**
 * A successor that an earlier, killed run created looks unchanged, so kinship is judged from the assignments
 * themselves, not from what this run changes.
 */
export function findSuccessors(situation: Situation): Successors {
  const assignments = ofKind(situation.transitions, 'assignment');
  const leaving = assignments.flatMap(({ live, desired }) => (live && !desired ? [live] : []));
  const wanted = assignments.filter((each): each is Wanted => each.desired !== undefined);
  const overlapping = leaving.length > 0 ? overlapIndex(wanted, situation) : () => [];
  const likeness = new Map<string, Likeness>();
  const successors = new Map<string, string[]>();
  for (const old of leaving) {
    const before = situation.profiles.of(old, situation.before);
    const changed: Wanted[] = [];
    const unchanged: Wanted[] = [];
    for (const next of overlapping(scopeOf(old.id))) {
      const after = situation.profiles.of(next.desired, situation.after);
      const like = remember(likeness, `${before.id} ${after.id}`, () => likenessOf(before, after));
      if (isNamedSuccessor(old, next) || (like !== 'none' && situation.isTouched(next.key))) changed.push(next);
      else if (like === 'most' || (like === 'some' && isAkin(old, next.desired))) unchanged.push(next);
    }
    const onePerScope = [...groupBy(unchanged, (next) => idKey(scopeOf(next.id))).values()].flatMap(newestOf);
    const keys = [...changed, ...onePerScope].map((next) => next.key);
    if (keys.length > 0) successors.set(idKey(old.id), keys);
  }
  return successors;
}

/** `most`: half or more of the old rules apply with the same settings. `some`: a rule is shared. */
type Likeness = 'most' | 'some' | 'none';

function likenessOf(before: Profile, after: Profile): Likeness {
  const rules = new Set(after.rules.flatMap((rule) => rule.identities));
  const uses = new Set(after.rules.flatMap((rule) => rule.identities.map((id) => `${id} ${rule.settings}`)));
  const carried = before.rules.filter((rule) => rule.identities.some((id) => uses.has(`${id} ${rule.settings}`)));
  if (carried.length > 0 && carried.length * 2 >= before.rules.length) return 'most';
  return before.rules.some((rule) => rule.identities.some((id) => rules.has(id))) ? 'some' : 'none';
}

function isNamedSuccessor(old: Assignment, next: Wanted): boolean {
  return sameId(stampOf(old)?.twinOf ?? '', next.key) || (next.previously?.includes(idKey(old.id)) ?? false);
}

function isAkin(old: Assignment, next: Assignment): boolean {
  const samePolicy = sameId(old.properties.policyDefinitionId, next.properties.policyDefinitionId);
  const isTwin = stampOf(old)?.twinOf !== undefined;
  return (
    isTwin || sameText(nameOf(old.id), nameOf(next.id)) || (samePolicy && sameId(scopeOf(old.id), scopeOf(next.id)))
  );
}

function newestOf(candidates: readonly Wanted[]): Wanted[] {
  const createdAt = ({ live }: Wanted): number => Date.parse(live?.systemData?.createdAt ?? '') || 0;
  return candidates.toSorted((a, b) => createdAt(b) - createdAt(a)).slice(0, 1);
}

/** Finds the assignments at, above or below a scope. */
export function overlapIndex<T extends { readonly id: string }>(
  assignments: readonly T[],
  { live: { tree } }: Situation,
): (scope: string) => T[] {
  const at = groupBy(assignments, (each) => idKey(scopeOf(each.id)));
  const below = new Map<string, T[]>();
  for (const each of assignments)
    for (const above of tree.lineage(scopeOf(each.id)).slice(1)) addTo(below, above, each);
  return (scope) => [...tree.lineage(scope).flatMap((key) => at.get(key) ?? []), ...(below.get(idKey(scope)) ?? [])];
}
