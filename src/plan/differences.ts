// How what one assignment applies differs from what another does, member by member.

import { groupBy, memoize, memoizePairs } from '../model/collections.js';
import { type Json, sameJson } from '../model/json.js';
import { effectRank } from '../model/kinds/definition.js';
import { versionOf } from '../model/versions.js';
import type { Comparisons } from './comparisons.js';
import type { AppliedPolicy, IndexedRule, RegionRules } from './coverage/rule-index.js';
import { diffRecords } from './diff.js';
import type { Consequence, EffectChange, EffectGroup, RuleChange } from './plan.js';

export type Difference = Required<Pick<Consequence, 'effects' | 'values' | 'rules'>>;

type ValueChange = Difference['values'][number];

/** A member where no override by region holds, and where it is most forceful. */
interface Member {
  readonly usual: IndexedRule;
  readonly gravest: IndexedRule;
}

interface Pair {
  readonly old?: Member;
  readonly next?: Member;
}

const NO_DIFFERENCE: Difference = { effects: [], values: [], rules: [] };

/** Thousands of assignments of a set may each have values of their own and yet change alike. Those share one answer. */
export class Differences {
  readonly #comparisons: Comparisons;
  readonly #whole = new Map<string, Difference>();
  readonly #latest = new Map<string, Difference>();

  constructor(comparisons: Comparisons) {
    this.#comparisons = comparisons;
  }

  readonly between = memoizePairs((from: AppliedPolicy, to: AppliedPolicy): Difference => {
    if (from === to) return NO_DIFFERENCE;
    const work = (): Difference => differenceOf(from, to, this.#comparisons);
    const key = `${effectsKeyOf(from)} > ${effectsKeyOf(to)}`;
    // Where one side applies nothing, no values are compared.
    if (from.everywhere.length === 0 || to.everywhere.length === 0) return memoize(this.#whole, key, work);
    const [difference, latest] = [work(), this.#latest.get(key)];
    if (latest && sameJson(latest as unknown as Json, difference as unknown as Json)) return latest;
    this.#latest.set(key, difference);
    return difference;
  });

  /** The policies whose effect stays as it is. */
  readonly kept = memoizePairs((from: AppliedPolicy, to: AppliedPolicy): EffectGroup[] => {
    if (from === to) return groupsKept(membersOf(to), to);
    const pairs = paired(membersOf(from), membersOf(to));
    return groupsKept(
      pairs.flatMap((pair) => (pair.old && pair.next && !moves(pair) ? pair.next : [])),
      to,
    );
  });
}

const effectsKeys = new WeakMap<AppliedPolicy, string>();

/** Equal where the same members have the same effects in each region, whatever their values. */
export function effectsKeyOf(applied: AppliedPolicy): string {
  const keyOf = ({ members, rules }: RegionRules): string =>
    `${members.id} ${JSON.stringify(rules.map(({ effect }) => effect))}`;
  return memoize(effectsKeys, applied, () => applied.regions.map(keyOf).join());
}

function differenceOf(from: AppliedPolicy, to: AppliedPolicy, comparisons: Comparisons): Difference {
  const pairs = paired(membersOf(from), membersOf(to));
  const moved = groupBy(
    pairs.filter(moves).flatMap(movesOf),
    ({ before, after, regional }) => `${before} ${after} ${regional}`,
  );
  const effects = [...moved.values()].map(
    (group): EffectChange => ({ ...group[0], policies: group.flatMap(({ policies }) => policies) }),
  );
  const [values, rules] = [[] as ValueChange[], [] as RuleChange[]];
  for (const { old, next } of pairs) {
    if (!old || !next) continue;
    const value = valueChange(old.gravest, next.gravest);
    const rule = ruleChange(old.gravest, next.gravest, comparisons);
    if (value) values.push(value);
    if (rule) rules.push(next.gravest.effect === next.usual.effect ? rule : { ...rule, regional: true });
  }
  return { effects, values, rules };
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
  const inPlace = after.map((next, at) => ({ next, old: before[at] as Member }));
  if (before.length === after.length && inPlace.every(isSameMember)) return inPlace;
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

function isSameMember({ old, next }: Required<Pair>): boolean {
  return old.usual.referenceKey === next.usual.referenceKey && isSameRule(old, next);
}

function isSameRule(a: Member, b: Member): boolean {
  return a.usual.isSameRuleAs(b.usual);
}

function isCopy(a: Member, b: Member): boolean {
  return isSameRule(a, b) && a.usual.hasSettingsOf(b.usual) && a.gravest.effect === b.gravest.effect;
}

function moves({ old, next }: Pair): boolean {
  return old?.usual.effect !== next?.usual.effect || old?.gravest.effect !== next?.gravest.effect;
}

function movesOf({ old, next }: Pair): EffectChange[] {
  const policies = [((next ?? old) as Member).usual.label];
  const usual = { before: old?.usual.effect, after: next?.usual.effect, policies };
  const regional = { before: old?.gravest.effect, after: next?.gravest.effect, policies, regional: true } as const;
  const isRegional = usual.before !== regional.before || usual.after !== regional.after;
  return (isRegional ? [usual, regional] : [usual]).filter(({ before, after }) => before !== after);
}

function valueChange(old: IndexedRule, next: IndexedRule): ValueChange | undefined {
  if (old.hasSettingsOf(next)) return undefined;
  const diffs = diffRecords(old.values, next.values, []).filter(
    ({ after }) => old.effect === next.effect || String(after).toLowerCase() !== next.effect,
  );
  return diffs.length > 0 ? { policy: next.label, effect: next.effect, diffs } : undefined;
}

function ruleChange(old: IndexedRule, next: IndexedRule, comparisons: Comparisons): RuleChange | undefined {
  if (old.effect === 'disabled' || next.effect === 'disabled') return undefined;
  const { label: policy, referenceId, effect } = next;
  if (old.unheldPins !== next.unheldPins) {
    const [before, after] = [old, next].map((each) => each.unheldPins ?? versionOf(each.definition));
    return { policy, referenceId, effect, relation: 'unknown', examples: [], version: { before, after } };
  }
  const comparison = comparisons.between(old, next);
  if (old.mode === next.mode) return comparison && { policy, referenceId, effect, ...comparison };
  const [before, after] = [old, next].map(({ definition }) => definition.properties.mode ?? 'Indexed');
  return {
    policy,
    referenceId,
    effect,
    ...(comparison ?? { relation: 'unknown', examples: [] }),
    mode: { before, after },
  };
}
