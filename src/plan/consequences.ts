import { compareText, groupBy, memoizePairs } from '../model/collections.js';
import { scopeLevel, scopeOf } from '../model/ids.js';
import { type Assignment, isEnforcing } from '../model/kinds/assignment.js';
import { type AppliedRule, NO_PROFILE, type Profile, sameRule } from './coverage/profiles.js';
import { isExcluded } from './coverage/waivers.js';
import { diffRecords } from './diff.js';
import type { Consequence, EffectChange } from './plan.js';
import type { Situation, View } from './situation.js';
import { isLeftoverTwin, ofKind } from './transitions.js';

type Shift = Pick<Consequence, 'effects' | 'values'>;

/** What each assignment enforces in `after` that it did not before, and the reverse. */
export function describeConsequences(situation: Situation, after: View): Consequence[] {
  const shiftBetween = memoizePairs(shiftOf);
  const touched = ofKind(situation.transitions, 'assignment').filter(
    (each) => !each.twin && !isLeftoverTwin(each) && situation.isTouched(each.key),
  );
  const consequences = touched.flatMap(({ id, key, live }): Consequence[] => {
    const next = after(key) as Assignment | undefined;
    const [from, to] = [
      live && situation.profiles.of(live, situation.before),
      next && situation.profiles.of(next, after),
    ];
    const shift = shiftBetween(from ?? NO_PROFILE, to ?? NO_PROFILE);
    const enforcing = { before: live && isEnforcing(live), after: next && isEnforcing(next) };
    const shown = next ?? live;
    if (!shown || (enforcing.before === enforcing.after && shift.effects.length + shift.values.length === 0)) return [];
    return [
      {
        assignmentId: id,
        scope: scopeOf(id),
        subscriptions: subscriptionsUnder(shown, situation),
        enforcing,
        ...shift,
      },
    ];
  });
  return consequences.sort((a, b) => compareText(a.assignmentId.toLowerCase(), b.assignmentId.toLowerCase()));
}

function subscriptionsUnder(assignment: Assignment, { live: { tree } }: Situation): number {
  const scope = scopeOf(assignment.id);
  if (scopeLevel(scope) !== 'managementGroup') return 1;
  const subscriptions = tree.descendants(scope).filter(({ id }) => scopeLevel(id) === 'subscription');
  return subscriptions.filter(({ id }) => !isExcluded(assignment, tree.lineage(id))).length;
}

function shiftOf(from: Profile, to: Profile): Shift {
  const unmatched = new Set(from.rules);
  const byReference = new Map(from.rules.map((rule) => [rule.referenceKey, rule]));
  const claim = (rule: AppliedRule, candidates: Iterable<AppliedRule | undefined>): AppliedRule | undefined => {
    const match = [...candidates].find((old) => old && unmatched.has(old) && sameRule(old, rule));
    if (match) unmatched.delete(match);
    return match;
  };
  const pairs = to.rules
    .map((rule) => ({ rule, old: claim(rule, [byReference.get(rule.referenceKey)]) }))
    .map(({ rule, old }) => ({ rule, old: old ?? claim(rule, unmatched) }));
  const moves = [
    ...pairs.map(({ rule, old }) => ({ policy: rule.label, before: old?.effect, after: rule.effect })),
    ...[...unmatched].map((old) => ({ policy: old.label, before: old.effect, after: undefined })),
  ].filter(({ before, after }) => before !== after);
  const effects = [...groupBy(moves, ({ before, after }) => `${before} ${after}`).values()].map(
    (group): EffectChange => ({
      before: group[0]?.before,
      after: group[0]?.after,
      policies: group.map(({ policy }) => policy),
    }),
  );
  const values = pairs.flatMap(({ rule, old }) => {
    const diffs = old && old.settings !== rule.settings ? diffRecords(old.values, rule.values, []) : [];
    const besidesEffect = diffs.filter(
      ({ after }) => old?.effect === rule.effect || String(after).toLowerCase() !== rule.effect,
    );
    return besidesEffect.length > 0 ? [{ policy: rule.label, diffs: besidesEffect }] : [];
  });
  return { effects, values };
}
