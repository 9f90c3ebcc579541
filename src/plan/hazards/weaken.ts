// Finds where a run weakens. effective/weakening.ts says what that means, and the index only says where to look.

import { coverage, isExcluded, type Where } from '../../effective/coverage.js';
import { type Slice, selects } from '../../effective/selectors.js';
import type { TenantState } from '../../effective/state.js';
import { acts, canStandFor, isWeakened } from '../../effective/weakening.js';
import { groupBy, memoize, memoizePairs } from '../../model/collections.js';
import type { ExclusionPattern } from '../../model/desired.js';
import { idKey, isBuiltIn, nameOf, sameId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { effectName } from '../../model/kinds/definition.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/exemption.js';
import { isAssignment, isExemption, type PolicyObject, referencesOf, withProperties } from '../../model/kinds/index.js';
import { originalIdOf, stampOf } from '../../model/stamp.js';
import { someOf } from '../../model/wording.js';
import type { PlanContext } from '../context.js';
import type { Enforcement } from '../coverage/coverage-index.js';
import { NO_ENFORCEMENT, usesOf } from '../coverage/coverage-index.js';
import { RuleCheck } from '../coverage/rule-check.js';
import type { IndexedRule } from '../coverage/rule-index.js';
import type { Loss } from '../plan.js';
import { predecessorsOf } from '../successors.js';
import { ofKind } from '../transitions.js';
import type { PlannedRun, RaisedHazard } from './hazard.js';

const MAX_NAMED = 3;

/** One rule that an assignment loses at one scope. */
interface LostRule extends Omit<Loss, 'policies' | 'scopes'> {
  readonly policy: string;
  readonly scope: string;
}

/** One hazard for each assignment, ours or not, that enforces less after the run. */
export function weakenings(run: PlannedRun): RaisedHazard[] {
  if (run.written.size === 0) return [];
  const finder = new LossFinder(run, withoutRoutineExemptions(run));
  // A twin that an earlier run left counts as its original.
  return [...groupBy(affectedAssignments(run), (each) => idKey(originalIdOf(each))).values()].flatMap((forms) => {
    const lost = forms.flatMap((assignment) => finder.lostBy(assignment));
    return lost.length > 0 ? hazardOf(originalIdOf(forms[0] as Assignment), lost) : [];
  });
}

function affectedAssignments({ context: { before }, written, after }: PlannedRun): Assignment[] {
  const known = new Map<string, boolean>();
  const isAffected = (key: string): boolean =>
    memoize(known, key, () => {
      const object = before.get(key);
      return written.has(key) || (object !== undefined && referencesOf(object).map(idKey).some(isAffected));
    });
  const exempted = new Set(
    [...written]
      .map((key) => after.get(key))
      .filter(isExemption)
      .map(assignmentKeyOf),
  );
  return before.assignments.filter(
    (each) => isEnforcing(each) && (isAffected(idKey(each.id)) || exempted.has(idKey(each.id))),
  );
}

/**
 * The tenant after the run, less what is everyday work: a new exemption that ends or is narrower than a subscription,
 * and a new match of an unchanged pattern in `notScopes`.
 */
function withoutRoutineExemptions(run: PlannedRun): TenantState {
  const { context, written, after } = run;
  const routine = newMatchesOfOldPatterns(run);
  const writes = [...written].flatMap((key): [string, PolicyObject | undefined][] => {
    const is = after.get(key);
    if (isExemption(is)) {
      // A run that is split may leave a twin, which is no newer than its original.
      const was = context.before.get(key) ?? context.before.get(idKey(originalIdOf(is)));
      const isNew = !isExemption(was) || isExpired(was, context.now);
      return isNew && (is.properties.expiresOn !== undefined || isBelowSubscription(scopeOf(key)))
        ? [[key, undefined]]
        : [];
    }
    const matches = routine.get(key);
    if (!isAssignment(is) || !matches?.size) return [];
    return [
      [key, withProperties(is, { notScopes: is.properties.notScopes?.filter((scope) => !matches.has(idKey(scope))) })],
    ];
  });
  return writes.length > 0 ? after.with(writes) : after;
}

function isBelowSubscription(scope: string): boolean {
  return (subscriptionOf(scope) ?? scope) !== scope;
}

/** The keys of those scopes, by the key of their assignment. */
function newMatchesOfOldPatterns({ context, successors }: PlannedRun): Map<string, Set<string>> {
  const predecessors = predecessorsOf(successors, context);
  const patterned = ofKind(context.transitions, 'assignment').flatMap(({ key, live, entry, type }) => {
    if (!entry?.patterns || type === 'twin') return [];
    const earlier = live ? [live] : (predecessors.get(key) ?? []);
    const held = new Set(earlier.flatMap(({ properties }) => properties.notScopes ?? []).map(idKey));
    return { key, patterns: entry.patterns, stamps: earlier.map(stampOf), held };
  });
  // EPAC's marks and older stamps do not record patterns. There, one counts as unchanged if it has excluded something.
  const inUse = new Set(
    patterned.flatMap(({ patterns, held }) =>
      patterns.flatMap(({ hash, matches }) => (matches.some((each) => held.has(idKey(each))) ? hash : [])),
    ),
  );
  return new Map(
    patterned.map(({ key, patterns, stamps, held }) => {
      const isUnchanged = ({ hash, matches, shared }: ExclusionPattern): boolean =>
        stamps.some((stamp) => {
          if (stamp?.hash && stamp.idHash) return stamp.patterns?.includes(hash);
          return shared ? inUse.has(hash) : matches.some((each) => held.has(idKey(each)));
        });
      const matches = patterns.filter(isUnchanged).flatMap((pattern) => pattern.matches.map(idKey));
      return [key, new Set(matches.filter((scope) => !held.has(scope)))];
    }),
  );
}

/** The acting rules of one enforcement that may fare worse under another. */
const rulesAtRisk = memoizePairs((from: Enforcement, to: Enforcement): readonly IndexedRule[] => {
  const reachesAlike = from.mask === to.mask && from.applied.selection === to.applied.selection;
  return from.applied.regions.flatMap(({ rules }, at) => {
    const next = new Map(reachesAlike ? to.applied.regions[at]?.rules.map((rule) => [rule.referenceKey, rule]) : []);
    const stays = (rule: IndexedRule, as?: IndexedRule) => as?.isSameRuleAs(rule) && canStandFor(as, rule);
    return rules.filter((rule) => acts(rule.effect) && !stays(rule, next.get(rule.referenceKey)));
  });
});

class LossFinder {
  readonly #run: PlannedRun;
  readonly #after: TenantState;
  readonly #checks = new Map<string, RuleCheck>();

  constructor(run: PlannedRun, after: TenantState) {
    this.#run = run;
    this.#after = after;
  }

  /** Each rule is given only at the topmost scopes where the assignment loses it. */
  lostBy(assignment: Assignment): LostRule[] {
    const { index, context } = this.#run;
    const [key, { tree }] = [idKey(assignment.id), context.before];
    const fromTop = (a: string, b: string): number => tree.lineage(a).length - tree.lineage(b).length;
    const [lost, lostAt] = [[] as LostRule[], new Map<string, Set<IndexedRule>>()];
    const notLostAbove = (rules: readonly IndexedRule[], scope: string): readonly IndexedRule[] => {
      const above = tree.lineage(scope).flatMap((each) => lostAt.get(each) ?? []);
      return above.length === 0 ? rules : rules.filter((rule) => !above.some((each) => each.has(rule)));
    };
    for (const top of index.scopes.scopesNamedBy(key).sort(fromTop)) {
      const [from, to] = [index.enforcementsIn(context.before)(key, top), index.enforcementAt(this.#after, key, top)];
      const rules = from === to ? [] : notLostAbove(rulesAtRisk(from, to), top);
      if (rules.length === 0) continue;
      const check = memoize(
        this.#checks,
        rules.map(({ identities }) => identities[0]).join(),
        () => new RuleCheck(rules, index),
      );
      for (const scope of check.scopesToCheck(key, top).sort(fromTop)) {
        for (const [rule, slice] of this.#weakened(key, notLostAbove(rules, scope), scope, check)) {
          memoize(lostAt, scope, () => new Set()).add(rule);
          const cause = causeOf(assignment, rule, { scope, slice, now: context.now }, this.#after, context);
          lost.push({ policy: rule.label, effect: rule.effect, scope: index.scopes.spellingOf(scope), ...cause });
        }
      }
    }
    return lost;
  }

  /** Those of an assignment's rules that are weakened at a scope, each with a slice where it is. */
  #weakened(key: string, rules: readonly IndexedRule[], scope: string, check: RuleCheck): [IndexedRule, Slice][] {
    const { index, context } = this.#run;
    const sharing = rules.length > 0 ? check.assignmentsSharingRules(scope) : [];
    const [before = [], after = []] = [context.before, this.#after].map((state) =>
      sharing.flatMap((each) => {
        const [enforcement, assignment] = [index.enforcementsIn(state)(each, scope), state.get(each)];
        return assignment && enforcement !== NO_ENFORCEMENT
          ? { each, name: idKey(originalIdOf(assignment)), enforcement }
          : [];
      }),
    );
    const own = before.find(({ each }) => each === key);
    if (!own || after.some(({ enforcement }) => enforcement === own.enforcement)) return [];
    return rules.flatMap((rule) => {
      const slice = check.slices.find((one) => {
        const uses = (all: typeof before) =>
          all.flatMap(({ name, enforcement }) => usesOf(name, enforcement, rule, one));
        const [use, later] = [uses([own]).find((each) => each.rule === rule), uses(after)];
        return use && isWeakened(use, later.length > 0 ? uses(before) : [use], later);
      });
      return slice ? [[rule, slice]] : [];
    });
  }
}

function causeOf(
  old: Assignment,
  rule: IndexedRule,
  where: Where,
  after: TenantState,
  { rules, transitions }: PlanContext,
): Pick<Loss, 'cause' | 'causeId'> {
  const next = after.assignment(idKey(originalIdOf(old)));
  if (!next) return { cause: 'it is deleted' };
  if (!isEnforcing(next)) return { cause: `it becomes ${next.properties.enforcementMode}` };
  if (isExcluded(next, after.tree.lineage(where.scope))) return { cause: 'its notScopes grow' };
  if (selects(next.properties.resourceSelectors, where.slice) === false)
    return { cause: 'its resource selectors narrow' };
  const { policyDefinitionId: policyId } = next.properties;
  const isIt = (each: IndexedRule): boolean => each.referenceKey === rule.referenceKey && each.isSameRuleAs(rule);
  const isApplied = rules.appliedBy(next, after).everywhere.some(isIt);
  const [use] = isApplied ? coverage(after, { ...where, referenceKey: rule.referenceKey }, [next]) : [];
  if (!use) {
    const isOtherPolicy = !sameId(policyId, old.properties.policyDefinitionId) || isBuiltIn(policyId);
    return isOtherPolicy
      ? { cause: 'it applies other policies' }
      : { cause: `the set ${nameOf(policyId)} loses members`, causeId: policyId };
  }
  const exemption = use.exemptions.find(({ properties }) => !properties.expiresOn) ?? use.exemptions[0];
  if (exemption) {
    const term = exemption.properties.expiresOn ? '' : ', with no end date';
    return { cause: `the exemption ${nameOf(exemption.id)} covers it${term}`, causeId: exemption.id };
  }
  const { definition, effect = 'unknown' } = use.rule;
  const changed = [policyId, definition.id].filter((id) => (transitions.get(idKey(id))?.action ?? 'none') !== 'none');
  const causeId = transitions.get(idKey(next.id))?.action === 'update' || changed.length > 1 ? undefined : changed[0];
  if (effect !== rule.effect) return { cause: `the effect becomes ${effectName(effect)}`, causeId };
  return { cause: `the mode becomes ${definition.properties.mode ?? 'Indexed'}`, causeId: definition.id };
}

function hazardOf(objectId: string, lost: readonly LostRule[]): RaisedHazard {
  const losses = [...groupBy(lost, ({ effect, cause }) => `${effect} ${cause}`).values()].map((group): Loss => {
    const { effect, cause, causeId } = group[0] as LostRule;
    const [policies = [], scopes = []] = (['policy', 'scope'] as const).map((part) => [
      ...new Set(group.map((each) => each[part])),
    ]);
    return { effect, policies, scopes, cause, causeId };
  });
  const sentences = losses.map(
    ({ effect, policies, scopes, cause }) =>
      `${effectName(effect)} for ${someOf(policies, MAX_NAMED)} at ${someOf(scopes, MAX_NAMED)} (${cause})`,
  );
  const causeIds = losses.flatMap(({ causeId }) => causeId ?? []);
  return {
    kind: 'weaken',
    objectId,
    message: `The assignment ${nameOf(objectId)} would no longer enforce ${someOf(sentences, MAX_NAMED)}.`,
    details: { losses },
    causeIds: causeIds.length === losses.length ? causeIds : undefined,
  };
}
