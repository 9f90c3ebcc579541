// Finds where a run weakens. effective/weakening.ts says what that means, and the index only says where to look.

import { coverage, isExcluded, type Use, type Where } from '../../effective/coverage.js';
import { type EffectiveRule, labelOf } from '../../effective/rules.js';
import { type Slice, selects } from '../../effective/selectors.js';
import type { TenantState } from '../../effective/state.js';
import { acts, weakenedUses } from '../../effective/weakening.js';
import { groupBy, memoize, uniqueBy } from '../../model/collections.js';
import type { ExclusionPattern } from '../../model/desired.js';
import { idKey, isBuiltIn, nameOf, sameId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { effectName } from '../../model/kinds/definition.js';
import { assignmentKeyOf, isExpired } from '../../model/kinds/exemption.js';
import { isAssignment, isExemption, type PolicyObject, referencesOf, withProperties } from '../../model/kinds/index.js';
import { originalIdOf, stampOf } from '../../model/stamp.js';
import { someOf } from '../../model/wording.js';
import type { PlanContext } from '../context.js';
import type { Enforcement } from '../coverage/coverage-index.js';
import { RuleCheck } from '../coverage/rule-check.js';
import type { AppliedPolicy } from '../coverage/rule-index.js';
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
    const [was, is] = [context.before.get(key), after.get(key)];
    if (isExemption(is)) {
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

/** One use that is lost, at the scope and in the slice where that was seen. */
interface LostUse {
  readonly rule: EffectiveRule;
  readonly slice: Slice;
}

class LossFinder {
  readonly #run: PlannedRun;
  readonly #after: TenantState;
  readonly #ends: readonly ((assignment: string, scope: string) => Enforcement)[];
  readonly #checks = new Map<AppliedPolicy, RuleCheck | null>();
  /** What is lost depends only on what the assignments that share the rules enforce, so few scopes need a look. */
  readonly #lost = new Map<RuleCheck, Map<string, readonly LostUse[]>>();

  constructor(run: PlannedRun, after: TenantState) {
    this.#run = run;
    this.#after = after;
    this.#ends = [run.context.before, after].map((state) => run.index.enforcementsIn(state));
  }

  /** Each rule is given only at the topmost scopes where the assignment loses it. */
  lostBy(assignment: Assignment): LostRule[] {
    const { scopes } = this.#run.index;
    const key = idKey(assignment.id);
    const byScope = new Map(scopes.scopesNamedBy(key).flatMap((top) => this.#lostFrom(key, top)));
    return [...byScope].flatMap(([scope, uses]) => {
      const above = scopes.tree
        .lineage(scope)
        .slice(1)
        .map((each) => byScope.get(each));
      if (above.includes(uses)) return [];
      const said = new Set(above.flatMap((each) => each?.map(({ rule }) => rule.referenceId) ?? []));
      return uses.flatMap(({ rule, slice }) => {
        if (said.has(rule.referenceId)) return [];
        const cause = causeOf(
          assignment,
          rule,
          { scope, slice, now: this.#run.context.now },
          this.#after,
          this.#run.context,
        );
        return {
          policy: labelOf(rule.definition),
          effect: rule.effect ?? 'unknown',
          scope: scopes.spellingOf(scope),
          ...cause,
        };
      });
    });
  }

  #lostFrom(key: string, top: string): [string, readonly LostUse[]][] {
    const [from, to] = this.#ends.map((end) => end(key, top)) as [Enforcement, Enforcement];
    const check = from === to ? null : this.#checkOf(from.applied);
    if (check === null) return [];
    const known = memoize(this.#lost, check, () => new Map<string, readonly LostUse[]>());
    return check.scopesToCheck(key, top).flatMap((scope) => {
      const sharing = check.assignmentsSharingRules(scope);
      const [before, after] = this.#ends.map((end) => sharing.map((each) => end(each, scope).id));
      if (after?.includes(from.id)) return [];
      return [
        [scope, memoize(known, `${sharing.indexOf(key)} ${before} ${after}`, () => this.#judge(key, scope, check))],
      ];
    });
  }

  #checkOf(applied: AppliedPolicy): RuleCheck | null {
    return memoize(this.#checks, applied, () => {
      const acting = applied.everywhere.filter(({ effect }) => acts(effect));
      return acting.length > 0 ? new RuleCheck(acting, this.#run.index) : null;
    });
  }

  #judge(key: string, scope: string, check: RuleCheck): LostUse[] {
    const { before, now, rules } = this.#run.context;
    const usesIn = (state: TenantState, slice: Slice): Use[] => {
      const sharing = check.assignmentsSharingRules(scope).flatMap((each) => state.assignment(each) ?? []);
      return coverage(state, { scope, slice, now }, sharing).filter(({ rule }) =>
        check.isAbout(rules.identities.of(rule.definition)),
      );
    };
    const lost = check.slices.flatMap((slice) =>
      weakenedUses(usesIn(before, slice), usesIn(this.#after, slice), rules.identities).flatMap(
        ({ assignment, rule }) => (idKey(assignment.id) === key ? { rule, slice } : []),
      ),
    );
    return uniqueBy(lost, ({ rule }) => `${rule.referenceId} ${rule.effect}`);
  }
}

function causeOf(
  old: Assignment,
  rule: EffectiveRule,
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
  const same = coverage(after, where, [next]).filter((each) => rules.identities.areSame(each.rule, rule));
  const use = same.find((each) => sameText(each.rule.referenceId, rule.referenceId));
  const policyId = next.properties.policyDefinitionId;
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
