import { covers, subscriptionsReached } from '../effective/coverage.js';
import type { TenantState } from '../effective/state.js';
import { compareText, groupBy, memoizePairs } from '../model/collections.js';
import { idKey, scopeKeyOf, scopeLevel, scopeOf } from '../model/ids.js';
import { type Assignment, isEnforcing, isEnrolling, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, namesMembers, referenceKeysOf } from '../model/kinds/attachment.js';
import { FORCES, forceOf, gravest } from '../model/kinds/definition.js';
import { type Attachment, isAttachment, withProperties } from '../model/kinds/index.js';
import { claimOf } from '../model/stamp.js';
import { flatMapEach, type Work } from '../model/work.js';
import type { PlanContext } from './context.js';
import {
  type AppliedPolicy,
  type IndexedRule,
  type Members,
  NOTHING_APPLIED,
  type RegionRules,
} from './coverage/rule-index.js';
import { Differences, effectGroupsOf } from './differences.js';
import type { Consequence } from './plan.js';
import { progressOf } from './recover.js';
import type { Successors } from './successors.js';
import { isTemporary, ofKind } from './transitions.js';

/** What each assignment, ours or not, enforces in `after` that it did not before, and the reverse. The gravest come first. */
export function* describeConsequences(
  context: PlanContext,
  after: TenantState,
  successors: Successors,
): Work<Consequence[]> {
  const { before, transitions } = context;
  const compare = comparerOf(context, after);
  const attachments = groupBy([...after.objects.values()].filter(isAttachment), assignmentKeyOf);
  const takenOver = takeovers(context, after, successors);
  const own = ofKind(transitions, 'assignment').filter((each) => !isTemporary(each));
  const others = before.assignments
    .map((live) => ({ id: live.id, key: idKey(live.id), live }))
    .filter(({ key, live }) => !transitions.has(key) && !progressOf(live).original);
  const touched = [...own, ...others].filter(({ key }) => context.isTouched(key));
  const consequences = yield* flatMapEach(touched, ({ id, key, live }): Consequence[] => {
    const [next, old] = [after.assignment(key), takenOver.get(key)];
    const [shown, compared] = [next ?? live, compare(live, next)];
    const attached = attachments.get(key) ?? [];
    const renamed = next
      ? attached.filter(namesMembers).flatMap((each) => startsByRenaming(each, next, context, after))
      : [];
    const moves = compared.effects.length + compared.values.length + renamed.length;
    if (!shown || !(changesMode(compared) || moves > 0 || compared.rules)) return [];
    const exemptScopes = attached.filter((each) => waivesAll(each, context.now)).map((each) => scopeOf(each.id));
    const notScopes = [...(shown.properties.notScopes ?? []), ...exemptScopes];
    const leftOut = notScopes.length > 0 ? withProperties(shown, { notScopes }) : undefined;
    return [
      {
        assignmentId: id,
        scope: scopeOf(id),
        policyId: shown.properties.policyDefinitionId,
        foreign: claimOf(shown, context.desired.ownership) !== 'ours' && !transitions.has(key) ? true : undefined,
        notScopes: shown.properties.notScopes?.length ? shown.properties.notScopes : undefined,
        exemptScopes: exemptScopes.length > 0 ? exemptScopes : undefined,
        subscriptions: subscriptionsReached(after.tree, [scopeOf(id)], leftOut),
        ...compared,
        renamed: renamed.length > 0 ? renamed : undefined,
        takeover: old && { assignmentId: old.id, ...compare(old, next) },
      },
    ];
  });
  return byGravity(consequences);
}

type Compared = Omit<NonNullable<Consequence['takeover']>, 'assignmentId'>;

function comparerOf(context: PlanContext, after: TenantState): (old?: Assignment, next?: Assignment) => Compared {
  const { before, rules } = context;
  const differences = new Differences(context.comparisons);
  return (old, next) => {
    const from = old ? rules.appliedBy(old, before) : NOTHING_APPLIED;
    const to = next ? rules.appliedBy(next, after) : NOTHING_APPLIED;
    const difference = differences.between(from, to);
    const sides = (is: (assignment: Assignment) => boolean) => ({ before: old && is(old), after: next && is(next) });
    const [enforcing, enrolling] = [sides(isEnforcing), sides(isEnrolling)];
    const holdsSecret =
      difference.rules.length > 0 && [old, next].some((each) => each && context.holdsSecret(idKey(each.id)));
    const shown = holdsSecret ? difference.rules.map((each) => ({ ...each, examples: [] })) : difference.rules;
    return {
      enforcing,
      enrolling: enrolling.before || enrolling.after ? enrolling : undefined,
      ...difference,
      kept: old && next && changesMode({ enforcing, enrolling }) ? differences.kept(from, to) : undefined,
      rules: shown.length > 0 ? shown : undefined,
    };
  };
}

function waivesAll(attachment: Attachment, now: number): boolean {
  if (attachment.kind !== 'exemption' || covers(attachment.properties, undefined) !== true) return false;
  return (
    ['managementGroup', 'subscription'].includes(scopeLevel(scopeOf(attachment.id)) ?? '') &&
    !isExpired(attachment, now)
  );
}

/** The policies that an exemption lets go of, or an enrollment takes in, though it names what it named before. */
function startsByRenaming(
  attachment: Attachment,
  next: Assignment,
  { before, rules, now }: PlanContext,
  after: TenantState,
): NonNullable<Consequence['renamed']> {
  const named = referenceKeysOf(attachment);
  const old = [before.get(idKey(attachment.id))].find(isAttachment);
  const earlier = old && referenceKeysOf(old).join() === named.join() && before.assignment(assignmentKeyOf(old));
  const matters = attachment.kind === 'exemption' ? isSwitchedOn(next) : isEnrolling(next);
  if (!earlier || !matters || isExpired(attachment, now)) return [];
  const [was, is] = [rules.appliedBy(earlier, before), rules.appliedBy(next, after)];
  if (was === is || hasSameMembers(was, is)) return [];
  const isHeld = ({ referenceKey }: IndexedRule): boolean =>
    named.includes(referenceKey) === (attachment.kind === 'enrollment');
  const [held, free] = [was.everywhere.filter(isHeld), was.everywhere.filter((rule) => !isHeld(rule))];
  const starting = is.everywhere.filter(
    (rule) =>
      free.some((each) => each.isSameRuleAs(rule)) &&
      isHeld(rule) &&
      !held.some(
        (each) =>
          each.isSameRuleAs(rule) && (each.referenceKey === rule.referenceKey || each.settings === rule.settings),
      ),
  );
  return starting.length > 0 ? [{ attachmentId: attachment.id, effects: effectGroupsOf(starting, is) }] : [];
}

/** Whether each reference ID means the rule that it did. */
function hasSameMembers({ everywhere: was }: AppliedPolicy, { everywhere: is }: AppliedPolicy): boolean {
  const stays = (rule: IndexedRule, old?: IndexedRule): boolean =>
    old?.referenceKey === rule.referenceKey && old.isSameRuleAs(rule);
  return is.every((rule, at) => stays(rule, was[at]));
}

function changesMode({ enforcing, enrolling }: Pick<Compared, 'enforcing' | 'enrolling'>): boolean {
  return enforcing.before !== enforcing.after || enrolling?.before !== enrolling?.after;
}

function byGravity(consequences: readonly Consequence[]): Consequence[] {
  const rankOf = ({ enforcing, enrolling, effects, kept = [], values, rules = [] }: Compared): number => {
    const [was, is] = [enforcing.before || enrolling?.before, enforcing.after || enrolling?.after];
    const enforced = new Set(effects.flatMap(({ before, after }) => [was && before, is && after]));
    for (const steady of is ? [kept, values, rules] : was ? [kept] : [])
      for (const { effect } of steady) enforced.add(effect);
    return FORCES.indexOf(gravest([...enforced].flatMap((effect) => (effect ? forceOf(effect) : []))));
  };
  return consequences
    .map((each) => ({ each, rank: rankOf(each.takeover ?? each), key: idKey(each.assignmentId) }))
    .sort((a, b) => a.rank - b.rank || compareText(a.key, b.key))
    .map(({ each }) => each);
}

/** For the key of a new assignment, the one that goes from its scope and has most in common with it. */
function takeovers(
  { before, rules }: PlanContext,
  after: TenantState,
  successors: Successors,
): Map<string, Assignment> {
  const shared = memoizePairs(
    (a: Members, b: Members): number =>
      a.list.filter((rule) => rule.identities.some((each) => b.positions.has(each))).length,
  );
  const membersOf = (assignment: Assignment, state: TenantState): Members =>
    (rules.appliedBy(assignment, state).regions[0] as RegionRules).members;
  const pairs = [...successors].flatMap(([oldKey, keys]) => {
    const old = before.assignment(oldKey);
    if (!old || after.get(oldKey) || progressOf(old).original) return [];
    const scope = scopeKeyOf(oldKey);
    return keys
      .filter((key) => scopeKeyOf(key) === scope)
      .flatMap((key) => {
        const next = !before.get(key) && after.assignment(key);
        return next ? { key, old, likeness: shared(membersOf(old, before), membersOf(next, after)) } : [];
      });
  });
  const [takenOver, paired] = [new Map<string, Assignment>(), new Set<Assignment>()];
  for (const { key, old } of pairs.sort((a, b) => b.likeness - a.likeness)) {
    if (takenOver.has(key) || paired.has(old)) continue;
    takenOver.set(key, old);
    paired.add(old);
  }
  return takenOver;
}
