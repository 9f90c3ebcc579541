// Whether a change weakens: a rule that denies, blocks an action, modifies or deploys does so no longer.
// It does not judge rules or values. A value that changes is no weakening here, but losing one of two uses is.

/** What decides whether one use of a rule can stand for another. */
export interface Strength {
  readonly effect: string;
  readonly mode: string;
}

/** A use under an enforcing assignment that does not exclude the scope. */
export interface ComparedUse {
  /** Equal for one member of one assignment, before and after. */
  readonly member: string;
  readonly rule: Strength & { readonly valuesKey: string };
  readonly exempt?: 'for a time' | 'for good';
}

type Uses = readonly ComparedUse[];

/** An effect that cannot be worked out may act. */
export function acts(effect: string): boolean {
  return ['deny', 'denyaction', 'modify', 'append', 'deployifnotexists', 'unknown'].includes(effect);
}

/**
 * `before` and `after` are all the uses of one rule at one scope and slice. `use` is one of the first, and acts.
 * `staysMember` says that its assignment still has that member, if only switched off, so it cannot have moved.
 */
export function isWeakened(use: ComparedUse, before: Uses, after: Uses, staysMember: boolean): boolean {
  const isLostAmong = (counts: (each: ComparedUse) => boolean): boolean =>
    counts(use) && isUnmatched(use, before.filter(counts), after.filter(counts), staysMember);
  // A rule that is exempt only for a time is weakened if it would not act once that time is over.
  return isLostAmong(({ exempt }) => exempt === undefined) || isLostAmong(({ exempt }) => exempt !== 'for good');
}

/** Denying what was put right lets nothing more through, and the mode `All` sees all that `Indexed` does. */
export function canStandFor(next: Strength, old: Strength): boolean {
  const isStricter = next.effect === 'deny' && (old.effect === 'modify' || old.effect === 'append');
  const seesAll = next.mode === old.mode || (old.mode === 'indexed' && next.mode === 'all');
  return (next.effect === old.effect || isStricter) && seesAll;
}

function isUnmatched(use: ComparedUse, before: Uses, after: Uses, staysMember: boolean): boolean {
  const continues = (next: ComparedUse, old: ComparedUse): boolean =>
    acts(old.rule.effect) &&
    canStandFor(next.rule, old.rule) &&
    (next.member === old.member || next.rule.valuesKey === old.rule.valuesKey);
  const isOpen = (old: ComparedUse): boolean => !after.some((next) => continues(next, old));
  if (!isOpen(use)) return false;
  // A use that arrives with other values is taken for one that has moved and changed.
  const arrivals = after.filter(
    (next) => canStandFor(next.rule, use.rule) && !before.some((old) => continues(next, old)),
  );
  if (staysMember || arrivals.length === 0) return true;
  const distinct = (uses: Uses): number => new Set(uses.map(({ rule }) => rule.valuesKey)).size;
  return distinct(before.filter((old) => old.rule.effect === use.rule.effect && isOpen(old))) > distinct(arrivals);
}
