// Whether a change weakens: a rule that denies, blocks an action, modifies or deploys does so no longer.
// It is told whether a rule or its values let more through.

/** What decides whether one use of a rule can stand for another. */
export interface Strength {
  readonly effect: string;
  readonly mode: string;
}

/** A use under an enforcing assignment that does not exclude the scope. */
export interface ComparedUse<Rule = unknown> {
  /** Equal for one member of one assignment, before and after. */
  readonly member: string;
  readonly rule: Rule & Strength & { readonly valuesKey: string };
  readonly exempt?: 'for a time' | 'for good';
}

/** All the uses of one rule at one scope and slice. */
interface Uses<Rule> {
  readonly before: readonly ComparedUse<Rule>[];
  readonly after: readonly ComparedUse<Rule>[];
  /** Whether `next` lets through some resource that `old` matches. */
  loosens(old: Rule, next: Rule): boolean;
}

/** An effect that cannot be worked out may act. */
const ACTING = new Set(['deny', 'denyaction', 'modify', 'append', 'deployifnotexists', 'unknown']);

export function acts(effect: string): boolean {
  return ACTING.has(effect);
}

/**
 * `use` is one of those before, and acts.
 * `staysMember` says that its assignment still has that member, if only switched off, so it cannot have moved.
 */
export function isWeakened<Rule>(use: ComparedUse<Rule>, uses: Uses<Rule>, staysMember: boolean): boolean {
  const isLostAmong = (counts: (each: ComparedUse) => boolean): boolean =>
    counts(use) &&
    isUnmatched(use, { ...uses, before: uses.before.filter(counts), after: uses.after.filter(counts) }, staysMember);
  // A rule that is exempt only for a time is weakened if it would not act once that time is over.
  return isLostAmong(({ exempt }) => exempt === undefined) || isLostAmong(({ exempt }) => exempt !== 'for good');
}

/** Denying what was put right lets nothing more through, and the mode `All` sees all that `Indexed` does. */
export function canStandFor(next: Strength, old: Strength): boolean {
  const isStricter = next.effect === 'deny' && (old.effect === 'modify' || old.effect === 'append');
  const seesAll = next.mode === old.mode || (old.mode === 'indexed' && next.mode === 'all');
  return (next.effect === old.effect || isStricter) && seesAll;
}

function isUnmatched<Rule>(
  use: ComparedUse<Rule>,
  { before, after, loosens }: Uses<Rule>,
  staysMember: boolean,
): boolean {
  type Use = ComparedUse<Rule>;
  const upholds = (next: Use, old: Use): boolean => canStandFor(next.rule, old.rule) && !loosens(old.rule, next.rule);
  const continues = (next: Use, old: Use): boolean =>
    acts(old.rule.effect) &&
    (next.member === old.member || next.rule.valuesKey === old.rule.valuesKey) &&
    upholds(next, old);
  const isOpen = (old: Use): boolean => !after.some((next) => continues(next, old));
  if (!isOpen(use)) return false;
  if (staysMember) return true;
  // A use that arrives with other values is taken for one that has moved and changed.
  return !after.some((next) => !before.some((old) => continues(next, old)) && upholds(next, use));
}
