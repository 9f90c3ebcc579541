// Finds where a run weakens. effective/weakening.ts says what that means, and the index only says where to look.

import { subscriptionsReached } from '../../../effective/coverage.js';
import type { Slice } from '../../../effective/selectors.js';
import type { TenantState } from '../../../effective/state.js';
import { acts, type ComparedUse, canStandFor, isWeakened } from '../../../effective/weakening.js';
import { groupBy, memoize, memoizePairs } from '../../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../../model/ids.js';
import { type Assignment, isSwitchedOn } from '../../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../../model/kinds/attachment.js';
import { effectName } from '../../../model/kinds/definition.js';
import type { Exemption } from '../../../model/kinds/exemption.js';
import { isExemption, type PolicyObject } from '../../../model/kinds/index.js';
import { originalIdOf } from '../../../model/stamp.js';
import { someOf } from '../../../model/wording.js';
import { flatMapEach, type Work } from '../../../model/work.js';
import type { Comparisons } from '../../comparisons.js';
import { type Enforcement, NO_ENFORCEMENT, reachAlike, usesOf } from '../../coverage/coverage-index.js';
import { RuleCheck } from '../../coverage/rule-check.js';
import { type AppliedPolicy, type IndexedRule, matcherAmong, NOTHING_APPLIED } from '../../coverage/rule-index.js';
import type { Loss } from '../../plan.js';
import { affectedTest, type PlannedRun, type RaisedHazard } from '../hazard.js';
import { type Cause, causesOf, coveredBy, sameMemberOf } from './causes.js';
import { withoutRoutineExemptions } from './routine.js';

/** One rule that an assignment loses at one scope, by one cause. */
interface LostRule extends Omit<Loss, 'policies' | 'scopes' | 'subscriptions'> {
  readonly policy: string;
  readonly scope: string;
}

/** One hazard for each assignment, ours or not, that enforces less after the run. */
export function* weakenings(planned: PlannedRun): Work<RaisedHazard[]> {
  if (planned.written.size === 0) return [];
  const run = { ...planned, after: withoutRoutineExemptions(planned) };
  const written = [...run.written].map((key) => run.after.get(key));
  const exemptions = groupBy(written.filter(isExemption), assignmentKeyOf);
  const isAffected = affectedTest(run);
  const affected = run.context.before.assignments.filter(
    (each) => isSwitchedOn(each) && (isAffected(idKey(each.id)) || exemptions.has(idKey(each.id))),
  );
  const shared = {
    checks: new Map<string, RuleCheck>(),
    atRisk: riskFinder(run.context.comparisons),
  };
  // A twin that an earlier run left counts as its original.
  return yield* flatMapEach(groupBy(affected, (each) => idKey(originalIdOf(each))).values(), (forms) => {
    const lost = forms.flatMap((each) => [
      ...new LossFinder(each, run).find(shared),
      ...unreadLosses(each, exemptions.get(idKey(each.id)) ?? [], run),
    ]);
    return lost.length > 0 ? [hazardOf(forms[0] as Assignment, lost, run)] : [];
  });
}

/** A policy that cannot be read may act, so it is a loss to be exempt from it for good. */
function unreadLosses(assignment: Assignment, exemptions: readonly Exemption[], { context }: PlannedRun): LostRule[] {
  const isForGood = (object?: PolicyObject): boolean => isExemption(object) && !object.properties.expiresOn;
  const lasting = exemptions.filter((each) => isForGood(each) && !isForGood(context.before.get(idKey(each.id))));
  const unread = lasting.length > 0 ? context.before.rulesOf(assignment).missing.map(nameOf) : [];
  return lasting.flatMap((each) =>
    unread.map((policy) => ({
      policy,
      effect: 'unknown',
      scope: scopeOf(each.id),
      partial: false,
      ...coveredBy(each),
    })),
  );
}

/** Gives the acting rules of one enforcement that may fare worse under another. */
function riskFinder({ loosens }: Comparisons): Shared['atRisk'] {
  const stays = (rule: IndexedRule, as?: IndexedRule) =>
    as?.isSameRuleAs(rule) && canStandFor(as, rule) && !loosens(rule, as);
  const atRisk = memoizePairs((from: AppliedPolicy, to: AppliedPolicy) =>
    from.regions.flatMap(({ rules }, region) => {
      const matchOf = matcherAmong(to.regions[region]?.rules ?? []);
      return rules.filter((rule, at) => acts(rule.effect) && !stays(rule, matchOf(rule, at)));
    }),
  );
  return (from, to) => {
    const reachesAlike = reachAlike(from, to) && from.applied.selection === to.applied.selection;
    return atRisk(from.applied, reachesAlike ? to.applied : NOTHING_APPLIED);
  };
}

/** What the assignments of one run share. */
interface Shared {
  readonly checks: Map<string, RuleCheck>;
  atRisk(from: Enforcement, to: Enforcement): readonly IndexedRule[];
}

/** What has been found for one rule at one scope. After a loss that is `whole`, nothing is left to lose beneath. */
interface Found {
  readonly causes: readonly Cause[];
  readonly whole: boolean;
}

/** A rule that is weakened at one scope. */
interface Weakened {
  readonly rule: IndexedRule;
  readonly slices: readonly Slice[];
  /** How many slices it acted in. */
  readonly used: number;
}

/** Finds what one assignment loses. Each rule is given only at the topmost scopes where it is lost by that cause. */
class LossFinder {
  readonly #assignment: Assignment;
  readonly #key: string;
  readonly #run: PlannedRun;
  readonly #foundAt = new Map<string, Map<IndexedRule, Found>>();

  constructor(assignment: Assignment, run: PlannedRun) {
    this.#assignment = assignment;
    this.#key = idKey(assignment.id);
    this.#run = run;
  }

  find({ checks, atRisk }: Shared): LostRule[] {
    const [{ index, context, after }, key] = [this.#run, this.#key];
    const depth = (scope: string): number => after.tree.lineage(scope).length;
    const fromTop = (scopes: string[]): string[] => scopes.sort((a, b) => depth(a) - depth(b));
    const [was, is] = [index.enforcementsIn(context.before), index.enforcementsIn(after)];
    const changing = fromTop(index.scopes.scopesNamedBy(key)).filter((top) => was(key, top) !== is(key, top));
    if (changing.every((top) => atRisk(was(key, top), is(key, top)).length === 0)) return [];
    const did = new Map(changing.map((top) => [top, was(key, top)]));
    const substitute = index.substituteFor(key, did, (other, scope, enforcement) => is(other, scope) === enforcement);
    return changing.flatMap((top) => {
      const rules = substitute?.covered.has(top) ? [] : this.#stillOpen(atRisk(was(key, top), is(key, top)), top);
      if (rules.length === 0) return [];
      const check = memoize(checks, rules.map((rule) => rule.identities[0]).join(), () => new RuleCheck(rules, index));
      const lostAt = (scope: string): LostRule[] =>
        this.#weakened(this.#stillOpen(rules, scope), scope, check).flatMap((each) => this.#explain(each, scope));
      const lost = lostAt(top);
      const beneath = this.#stillOpen(rules, top).length > 0 ? check.scopesToCheck(key, top) : [];
      return [...lost, ...fromTop(beneath.filter((scope) => scope !== top)).flatMap(lostAt)];
    });
  }

  #foundOver(scope: string): Map<IndexedRule, Found>[] {
    return this.#run.after.tree.lineage(scope).flatMap((each) => this.#foundAt.get(each) ?? []);
  }

  #stillOpen(rules: readonly IndexedRule[], scope: string): readonly IndexedRule[] {
    const found = this.#foundOver(scope);
    return found.length === 0 ? rules : rules.filter((rule) => !found.some((each) => each.get(rule)?.whole));
  }

  #weakened(rules: readonly IndexedRule[], scope: string, check: RuleCheck): Weakened[] {
    const { index, context } = this.#run;
    const own = index.enforcementsIn(context.before)(this.#key, scope);
    if (rules.length === 0 || own === NO_ENFORCEMENT) return [];
    const sharing = check.assignmentsSharingRules(scope);
    const isOutdoneBy = (key: string) => enforcesAllOf(index.enforcementsIn(this.#run.after)(key, scope), own);
    if (sharing.some(isOutdoneBy)) return [];
    const [before, after] = [
      this.#usesIn(context.before, sharing, scope),
      this.#usesIn(this.#run.after, sharing, scope),
    ];
    const name = idKey(originalIdOf(this.#assignment));
    return rules.flatMap((rule) => {
      const used = check.slices.flatMap((slice) => {
        const use = usesOf(name, own, rule, slice).find((each) => each.rule === rule && each.exempt !== 'for good');
        return use ? { use, slice } : [];
      });
      const staysMember = sameMemberOf(this.#assignment, rule, this.#run) !== undefined;
      const lost = used.filter(({ use, slice }) => {
        const later = after(rule, slice);
        return (
          later.length === 0 ||
          isWeakened(
            use,
            { before: before(rule, slice), after: later, loosens: context.comparisons.loosens },
            staysMember,
          )
        );
      });
      return lost.length > 0 ? { rule, slices: lost.map(({ slice }) => slice), used: used.length } : [];
    });
  }

  #usesIn(state: TenantState, assignments: readonly string[], scope: string) {
    const enforcing = assignments.flatMap((key) => {
      const [enforcement, object] = [this.#run.index.enforcementsIn(state)(key, scope), state.get(key)];
      return object && enforcement !== NO_ENFORCEMENT ? { name: idKey(originalIdOf(object)), enforcement } : [];
    });
    return (rule: IndexedRule, slice: Slice): ComparedUse<IndexedRule>[] =>
      enforcing.flatMap(({ name, enforcement }) => usesOf(name, enforcement, rule, slice));
  }

  /** One loss for each cause that has not been given above the scope. */
  #explain({ rule, slices, used }: Weakened, scope: string): LostRule[] {
    const { index, context } = this.#run;
    const causes = slices.flatMap((slice) =>
      causesOf(this.#assignment, rule, { scope, slice, now: context.now }, this.#run),
    );
    const told = this.#foundOver(scope).flatMap((each) => each.get(rule)?.causes.map(causeKey) ?? []);
    const whole = slices.length === used && !causes.some(({ leaves }) => leaves);
    memoize(this.#foundAt, scope, () => new Map()).set(rule, { causes, whole });
    return [...groupBy(causes, causeKey)].flatMap(([key, same]) => {
      if (told.includes(key)) return [];
      const [{ leaves, ...cause }] = same as [Cause];
      const partial = same.length < used || leaves === 'some resources';
      return {
        policy: rule.label,
        effect: rule.effect,
        scope: index.scopes.spellingOf(scope),
        partial,
        ...cause,
      };
    });
  }
}

/** The same policy and enrollments with no further exemption leave nothing to compare. */
function enforcesAllOf(next: Enforcement, old: Enforcement): boolean {
  return (
    next.applied === old.applied &&
    next.enrolled === old.enrolled &&
    next.mask.every((terms) => old.mask.includes(terms))
  );
}

function causeKey({ cause, causeId }: Cause): string {
  return `${cause} ${causeId}`;
}

function hazardOf(assignment: Assignment, lost: readonly LostRule[], { after }: PlannedRun): RaisedHazard {
  const objectId = originalIdOf(assignment);
  const alike = groupBy(
    lost,
    (each) => `${each.effect} ${each.partial} ${causeKey(each)} ${each.loosened && each.policy}`,
  );
  const losses = [...alike.values()].map((group): Loss => {
    const { policy: _policy, scope: _scope, effect, ...first } = group[0] as LostRule;
    const all = (part: 'policy' | 'scope'): string[] => [...new Set(group.map((each) => each[part]))];
    const subscriptions = subscriptionsReached(after.tree, all('scope'), assignment);
    return { effect, policies: all('policy'), scopes: all('scope'), subscriptions, ...first };
  });
  const sentences = losses.map(
    ({ effect, policies, scopes, cause }) =>
      `${effectName(effect)} for ${someOf(policies)} at ${someOf(scopes)} (${cause})`,
  );
  const causeIds = losses.flatMap(({ causeId }) => causeId ?? []);
  return {
    kind: 'weaken',
    objectId,
    message: `The assignment ${nameOf(objectId)} would no longer enforce ${someOf(sentences)}.`,
    details: { losses },
    causeIds: causeIds.length === losses.length ? causeIds : undefined,
  };
}
