// How what one assignment applies differs from what another does, member by member.

import { groupBy } from '../model/collections.js';
import { effectRank } from '../model/kinds/definition.js';
import { versionOf } from '../model/versions.js';
import type { Comparisons } from './comparisons.js';
import type { AppliedPolicy, IndexedRule } from './coverage/rule-index.js';
import { diffRecords } from './diff.js';
import type { Consequence, EffectChange, EffectGroup, RuleChange } from './plan.js';

export type Difference = Required<Pick<Consequence, 'effects' | 'kept' | 'values' | 'rules'>>;

/** A member where no override by region holds, and where it is most forceful. */
interface Member {
  readonly usual: IndexedRule;
  readonly gravest: IndexedRule;
}

interface Pair {
  readonly old?: Member;
  readonly next?: Member;
}

export function differenceOf(from: AppliedPolicy, to: AppliedPolicy, comparisons: Comparisons): Difference {
  if (from === to) return { effects: [], kept: groupsKept(membersOf(to), to), values: [], rules: [] };
  const pairs = paired(membersOf(from), membersOf(to));
  const moves = pairs.flatMap(movesOf);
  const staying = pairs.flatMap(({ old, next }) =>
    old && next ? { old: old.gravest, next: next.gravest, regional: next.gravest.effect !== next.usual.effect } : [],
  );
  const effects = [...groupBy(moves, ({ before, after, regional }) => `${before} ${after} ${regional}`).values()].map(
    (group): EffectChange => ({ ...group[0], policies: group.flatMap(({ policies }) => policies) }),
  );
  const unmoved = pairs.flatMap((pair) => (pair.old && pair.next && movesOf(pair).length === 0 ? pair.next : []));
  return {
    effects,
    kept: groupsKept(unmoved, to),
    values: staying.flatMap(({ old, next }) => valueChange(old, next)),
    rules: staying.flatMap(({ old, next, regional }) =>
      ruleChange(old, next, comparisons).map((each) => (regional ? { ...each, regional } : each)),
    ),
  };
}

function groupsKept(members: readonly Member[], applied: AppliedPolicy): EffectGroup[] {
  const forms = members.flatMap(({ usual, gravest }) => (usual === gravest ? [usual] : [usual, gravest]));
  return forms.length === 0 ? [] : effectGroupsOf(forms, applied);
}

/** `rules` are some of those that `applied` has in any region. */
export function effectGroupsOf(rules: readonly IndexedRule[], applied: AppliedPolicy): EffectGroup[] {
  const usual =
    applied.regions.length > 1 && new Map(applied.rules.map(({ referenceKey, effect }) => [referenceKey, effect]));
  const isRegional = ({ referenceKey, effect }: IndexedRule): boolean => usual && usual.get(referenceKey) !== effect;
  return [...groupBy(rules, (rule) => (isRegional(rule) ? `regional ${rule.effect}` : rule.effect)).values()].map(
    (group) => {
      const first = group[0] as IndexedRule;
      const policies = [...new Set(group.map(({ label }) => label))];
      return { effect: first.effect, policies, ...(isRegional(first) && { regional: true }) };
    },
  );
}

function membersOf(applied: AppliedPolicy): Member[] {
  if (applied.regions.length === 1) return applied.rules.map((rule) => ({ usual: rule, gravest: rule }));
  return [...groupBy(applied.everywhere, ({ referenceKey }) => referenceKey).values()].map((forms) => ({
    usual: forms[0] as IndexedRule,
    gravest: forms.reduce((most, form) => (effectRank(form.effect) < effectRank(most.effect) ? form : most)),
  }));
}

/** By reference ID, and else by rule. One of two equal copies may come or go, and nothing is enforced otherwise. */
function paired(before: readonly Member[], after: readonly Member[]): Pair[] {
  if (before.length === 0 || after.length === 0)
    return [...after.map((next) => ({ next })), ...before.map((old) => ({ old }))];
  const unmatched = new Set(before);
  const byReference = new Map(before.map((member) => [member.usual.referenceKey, member]));
  const claim = (next: Member, candidates: Iterable<Member | undefined>, fits = isSameRule): Member | undefined => {
    const match = [...candidates].find((old) => old && unmatched.has(old) && fits(old, next));
    if (match) unmatched.delete(match);
    return match;
  };
  const pairs = after
    .map((next) => ({ next, old: claim(next, [byReference.get(next.usual.referenceKey)]) }))
    .map(({ next, old }) => ({ next, old: old ?? claim(next, unmatched, isCopy) }))
    .map(({ next, old }) => ({ next, old: old ?? claim(next, unmatched) }));
  const staying = pairs.filter(({ old }) => old);
  return [
    ...pairs.filter(({ old, next }) => old ?? !staying.some((pair) => isCopy(pair.next, next))),
    ...[...unmatched].filter((old) => !staying.some((pair) => isCopy(pair.next, old))).map((old) => ({ old })),
  ];
}

function isSameRule(a: Member, b: Member): boolean {
  return a.usual.isSameRuleAs(b.usual);
}

function isCopy(a: Member, b: Member): boolean {
  return isSameRule(a, b) && a.usual.settings === b.usual.settings && a.gravest.effect === b.gravest.effect;
}

function movesOf({ old, next }: Pair): EffectChange[] {
  const policies = [((next ?? old) as Member).usual.label];
  const usual = { before: old?.usual.effect, after: next?.usual.effect, policies };
  const regional = { before: old?.gravest.effect, after: next?.gravest.effect, policies, regional: true } as const;
  const isRegional = usual.before !== regional.before || usual.after !== regional.after;
  return (isRegional ? [usual, regional] : [usual]).filter(({ before, after }) => before !== after);
}

function valueChange(old: IndexedRule, next: IndexedRule): Difference['values'] {
  const diffs = (old.settings === next.settings ? [] : diffRecords(old.values, next.values, [])).filter(
    ({ after }) => old.effect === next.effect || String(after).toLowerCase() !== next.effect,
  );
  return diffs.length > 0 ? [{ policy: next.label, effect: next.effect, diffs }] : [];
}

function ruleChange(old: IndexedRule, next: IndexedRule, comparisons: Comparisons): RuleChange[] {
  const comparison = comparisons.between(old, next);
  const isOff = old.effect === 'disabled' || next.effect === 'disabled';
  const [before, after] = [old, next].map(({ definition }) => definition.properties.mode ?? 'Indexed');
  const mode = !isOff && old.mode !== next.mode && { mode: { before, after } };
  const { label: policy, referenceId, effect } = next;
  if (!isOff && old.unheldPins !== next.unheldPins) {
    const [before, after] = [old, next].map((each) => each.unheldPins ?? versionOf(each.definition));
    return [{ policy, referenceId, effect, relation: 'unknown', examples: [], version: { before, after } }];
  }
  if (!comparison && !mode) return [];
  return [{ policy, referenceId, effect, ...(comparison ?? { relation: 'unknown', examples: [] }), ...mode }];
}
