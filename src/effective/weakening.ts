// Whether a change weakens: a rule that denies, blocks an action, modifies or deploys does so no longer.
// It does not judge rules or values. A value that changes is no weakening here, but losing one of two uses is.

import { addTo } from '../model/collections.js';
import { sameId } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { isEnforcing } from '../model/kinds/assignment.js';
import { modeOf } from '../model/kinds/definition.js';
import { originalIdOf } from '../model/stamp.js';
import { isEnforced, type Use } from './coverage.js';
import { type EffectiveRule, type RuleIdentities, valuesKeyOf } from './rules.js';

const ACTING = ['deny', 'denyaction', 'modify', 'append', 'deployifnotexists'];

/** An effect that cannot be worked out may act. */
export function acts(effect: string | undefined): boolean {
  return effect === undefined || effect === 'unknown' || ACTING.includes(effect);
}

/** Those of the uses at one scope and slice that act before a change, and have nothing to stand for them after it. */
export function weakenedUses(before: readonly Use[], after: readonly Use[], identities: RuleIdentities): Use[] {
  const lost = (counts: (use: Use) => boolean): Use[] => {
    const acting = (use: Use): boolean => acts(use.rule.effect) && counts(use);
    return unmatched(before.filter(acting), after.filter(acting), identities);
  };
  // A rule that was exempt only for a time is weakened if it becomes exempt for good.
  const forGood = after.filter((use) => !use.excluded && isEnforcing(use.assignment) && isExemptForGood(use));
  const inTime =
    forGood.length === 0 ? [] : lost((use) => !isExemptForGood(use) && isEnforced({ ...use, exemptions: [] }));
  const neverAgain = inTime.filter(({ rule }) => forGood.some((use) => identities.areSame(use.rule, rule)));
  return [...new Set([...lost(isEnforced), ...neverAgain])];
}

function isExemptForGood({ exemptions }: Use): boolean {
  return exemptions.some(({ properties }) => properties.expiresOn === undefined);
}

function unmatched(before: readonly Use[], after: readonly Use[], identities: RuleIdentities): Use[] {
  const [earlier, later] = [before, after].map((uses) => sameRuleFinder(uses, identities)) as [SameRules, SameRules];
  const continues = (next: Use, old: Use): boolean =>
    canStandFor(next.rule, old.rule) && (isSameMember(next, old) || valuesKeyOf(next.rule) === valuesKeyOf(old.rule));
  const open = before.filter((old) => !later(old).some((next) => continues(next, old)));
  const alsoOpen = sameRuleFinder(open, identities);
  const distinct = (uses: readonly Use[]): number => new Set(uses.map(({ rule }) => valuesKeyOf(rule))).size;
  return open.filter((old) => {
    // A use that arrives with other values is taken for one that has moved and changed.
    const arrivals = later(old).filter(
      (next) => canStandFor(next.rule, old.rule) && !earlier(next).some((each) => continues(next, each)),
    );
    return distinct(alsoOpen(old).filter(({ rule }) => rule.effect === old.rule.effect)) > distinct(arrivals);
  });
}

type SameRules = (use: Use) => Use[];

function sameRuleFinder(uses: readonly Use[], identities: RuleIdentities): SameRules {
  const byIdentity = new Map<string, Use[]>();
  for (const use of uses) for (const identity of identities.of(use.rule.definition)) addTo(byIdentity, identity, use);
  return ({ rule }) => identities.of(rule.definition).flatMap((identity) => byIdentity.get(identity) ?? []);
}

function isSameMember(a: Use, b: Use): boolean {
  return (
    sameId(originalIdOf(a.assignment), originalIdOf(b.assignment)) && sameText(a.rule.referenceId, b.rule.referenceId)
  );
}

/** Denying what was put right lets nothing more through, and the mode `All` sees all that `Indexed` does. */
function canStandFor(next: EffectiveRule, old: EffectiveRule): boolean {
  const isStricter = next.effect === 'deny' && (old.effect === 'modify' || old.effect === 'append');
  const [from, to] = [modeOf(old.definition), modeOf(next.definition)];
  return (next.effect === old.effect || isStricter) && (from === to || (from === 'indexed' && to === 'all'));
}
