// An assignment that goes while one with mostly the same policies comes, as in a library upgrade, reads best as an edit.
import { groupBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import type { Consequence, EffectChange } from '../../plan/plan.js';

/** With `from`, the effects are those that differ from that assignment's. */
export type Shift = Consequence & { readonly from?: string };

export function withTakeovers(consequences: readonly Consequence[]): Shift[] {
  const arrivals = groupBy(
    consequences.filter(({ enforcing }) => enforcing.before === undefined),
    ({ scope }) => idKey(scope),
  );
  const paired = new Set<Consequence>();
  const takeovers = consequences.flatMap((old): Shift[] => {
    if (old.enforcing.after !== undefined) return [];
    const candidates = (arrivals.get(idKey(old.scope)) ?? []).filter((next) => !paired.has(next));
    const [best] = candidates.map((next) => ({ next, ...compare(old, next) })).sort((a, b) => b.likeness - a.likeness);
    if (best === undefined || best.likeness < 0.5) return [];
    paired.add(old).add(best.next);
    const enforcing = { before: old.enforcing.before, after: best.next.enforcing.after };
    return [{ ...best.next, from: old.assignmentId, enforcing, effects: best.effects }];
  });
  return [...takeovers, ...consequences.filter((each) => !paired.has(each))];
}

/** `likeness` is the share of all their policies that both have. */
function compare(old: Consequence, next: Consequence): { likeness: number; effects: EffectChange[] } {
  const movesOf = ({ effects }: Consequence) =>
    effects.flatMap(({ before, after, policies }) => policies.map((policy) => ({ policy, before, after })));
  const unmatched = groupBy(movesOf(old), ({ policy }) => policy);
  const kept = movesOf(next).map((move) => {
    const namesakes = unmatched.get(move.policy) ?? [];
    const [match] = namesakes.splice(
      Math.max(
        0,
        namesakes.findIndex(({ before }) => before === move.after),
      ),
      1,
    );
    return { ...move, before: match?.before };
  });
  const moves = [...kept, ...[...unmatched.values()].flat()];
  const differing = groupBy(
    moves.filter(({ before, after }) => before !== after),
    ({ before, after }) => `${before} ${after}`,
  );
  return {
    likeness: kept.filter(({ before }) => before !== undefined).length / Math.max(1, moves.length),
    effects: [...differing.values()].map((group) => ({
      before: group[0]?.before,
      after: group[0]?.after,
      policies: group.map(({ policy }) => policy),
    })),
  };
}
