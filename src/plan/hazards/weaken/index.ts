// Finds where a run weakens. effective/weakening.ts says what that means, and the index only says where to look.

import type { Slice } from '../../../effective/selectors.js';
import { acts, canStandFor, isWeakened } from '../../../effective/weakening.js';
import { groupBy, memoize, memoizePairs } from '../../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../../model/ids.js';
import { type Assignment, isEnforcing } from '../../../model/kinds/assignment.js';
import { effectName } from '../../../model/kinds/definition.js';
import { assignmentKeyOf, type Exemption } from '../../../model/kinds/exemption.js';
import { isExemption, type PolicyObject, referencesOf } from '../../../model/kinds/index.js';
import { originalIdOf } from '../../../model/stamp.js';
import { someOf } from '../../../model/wording.js';
import { type Enforcement, NO_ENFORCEMENT, usesOf } from '../../coverage/coverage-index.js';
import { RuleCheck } from '../../coverage/rule-check.js';
import type { IndexedRule } from '../../coverage/rule-index.js';
import type { Loss } from '../../plan.js';
import type { PlannedRun, RaisedHazard } from '../hazard.js';
import { type Cause, causesOf, coveredBy, sameMemberOf } from './causes.js';
import { withoutRoutineExemptions } from './routine.js';

const MAX_NAMED = 3;

/** One rule that an assignment loses at one scope, by one cause. */
interface LostRule extends Omit<Loss, 'policies' | 'scopes'> {
  readonly policy: string;
  readonly scope: string;
}

/** One hazard for each assignment, ours or not, that enforces less after the run. */
export function weakenings(planned: PlannedRun): RaisedHazard[] {
  if (planned.written.size === 0) return [];
  const run = { ...planned, after: withoutRoutineExemptions(planned) };
  const written = [...run.written].map((key) => run.after.get(key));
  const exemptions = groupBy(written.filter(isExemption), assignmentKeyOf);
  const isAffected = affectedTest(run);
  const affected = run.context.before.assignments.filter(
    (each) => isEnforcing(each) && (isAffected(idKey(each.id)) || exemptions.has(idKey(each.id))),
  );
  const finder = new LossFinder(run);
  // A twin that an earlier run left counts as its original.
  return [...groupBy(affected, (each) => idKey(originalIdOf(each))).values()].flatMap((forms) => {
    const lost = forms.flatMap((each) => [
      ...finder.lostBy(each),
      ...unreadLosses(each, exemptions.get(idKey(each.id)) ?? [], run),
    ]);
    return lost.length > 0 ? hazardOf(originalIdOf(forms[0] as Assignment), lost) : [];
  });
}

/** Whether the run writes an object, or anything that it refers to. */
function affectedTest({ context: { before }, written }: PlannedRun): (key: string) => boolean {
  const known = new Map<string, boolean>();
  const isAffected = (key: string): boolean =>
    memoize(known, key, () => {
      const object = before.get(key);
      return written.has(key) || (object !== undefined && referencesOf(object).map(idKey).some(isAffected));
    });
  return isAffected;
}

/** A policy that cannot be read may act, so it is a loss to be exempt from it for good. */
function unreadLosses(assignment: Assignment, exemptions: readonly Exemption[], { context }: PlannedRun): LostRule[] {
  const isForGood = (object?: PolicyObject): boolean => isExemption(object) && !object.properties.expiresOn;
  return exemptions
    .filter((each) => isForGood(each) && !isForGood(context.before.get(idKey(each.id))))
    .flatMap((each) =>
      context.before.rulesOf(assignment).missing.map((id) => {
        return { policy: nameOf(id), effect: 'unknown', scope: scopeOf(each.id), partial: false, ...coveredBy(each) };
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

/** What has been found for one rule at one scope. After a loss that is `whole`, nothing is left to lose beneath. */
interface Found {
  readonly causes: readonly Cause[];
  readonly whole: boolean;
}

class LossFinder {
  readonly #run: PlannedRun;
  readonly #checks = new Map<string, RuleCheck>();

  constructor(run: PlannedRun) {
    this.#run = run;
  }

  /** Each rule is given only at the topmost scopes where the assignment loses it by that cause. */
  lostBy(assignment: Assignment): LostRule[] {
    const { index, context, after } = this.#run;
    const [key, { tree }] = [idKey(assignment.id), context.before];
    const fromTop = (a: string, b: string): number => tree.lineage(a).length - tree.lineage(b).length;
    const [lost, foundAt] = [[] as LostRule[], new Map<string, Map<IndexedRule, Found>>()];
    const above = (scope: string) => tree.lineage(scope).flatMap((each) => foundAt.get(each) ?? []);
    const stillOpen = (rules: readonly IndexedRule[], scope: string): readonly IndexedRule[] => {
      const found = above(scope);
      return found.length === 0 ? rules : rules.filter((rule) => !found.some((each) => each.get(rule)?.whole));
    };
    for (const top of index.scopes.scopesNamedBy(key).sort(fromTop)) {
      const [from, to] = [index.enforcementsIn(context.before)(key, top), index.enforcementAt(after, key, top)];
      const rules = from === to ? [] : stillOpen(rulesAtRisk(from, to), top);
      if (rules.length === 0) continue;
      const identities = rules.map((rule) => rule.identities[0]).join();
      const check = memoize(this.#checks, identities, () => new RuleCheck(rules, index));
      for (const scope of check.scopesToCheck(key, top).sort(fromTop)) {
        for (const [rule, slices, used] of this.#weakened(assignment, stillOpen(rules, scope), scope, check)) {
          const all = slices.flatMap((slice) =>
            causesOf(assignment, rule, { scope, slice, now: context.now }, this.#run),
          );
          const told = above(scope).flatMap((each) => each.get(rule)?.causes ?? []);
          for (const same of groupBy(all, causeKey).values()) {
            const [{ leaves, ...cause }] = same as [Cause];
            if (told.some((each) => causeKey(each) === causeKey(cause))) continue;
            const partial = same.length < used || leaves === 'some types';
            lost.push({
              policy: rule.label,
              effect: rule.effect,
              scope: index.scopes.spellingOf(scope),
              partial,
              ...cause,
            });
          }
          const whole = slices.length === used && !all.some(({ leaves }) => leaves);
          memoize(foundAt, scope, () => new Map()).set(rule, { causes: all, whole });
        }
      }
    }
    return lost;
  }

  /** Those of an assignment's rules that are weakened at a scope: in which slices, and of how many that it has. */
  #weakened(
    assignment: Assignment,
    rules: readonly IndexedRule[],
    scope: string,
    check: RuleCheck,
  ): [rule: IndexedRule, slices: Slice[], used: number][] {
    const { index, context } = this.#run;
    const sharing = rules.length > 0 ? check.assignmentsSharingRules(scope) : [];
    const [before = [], after = []] = [context.before, this.#run.after].map((state) =>
      sharing.flatMap((key) => {
        const [enforcement, object] = [index.enforcementsIn(state)(key, scope), state.get(key)];
        return object && enforcement !== NO_ENFORCEMENT ? { key, name: idKey(originalIdOf(object)), enforcement } : [];
      }),
    );
    const own = before.find(({ key }) => key === idKey(assignment.id));
    if (!own || after.some(({ enforcement }) => enforcement === own.enforcement)) return [];
    return rules.flatMap((rule) => {
      const uses = (all: typeof before, slice: Slice) =>
        all.flatMap(({ name, enforcement }) => usesOf(name, enforcement, rule, slice));
      const used = check.slices.flatMap((slice) => {
        const use = uses([own], slice).find((each) => each.rule === rule && each.exempt !== 'for good');
        return use ? { use, slice } : [];
      });
      const lost = used.filter(({ use, slice }) => {
        const later = uses(after, slice);
        if (later.length === 0) return true;
        return isWeakened(use, uses(before, slice), later, sameMemberOf(assignment, rule, this.#run) !== undefined);
      });
      return lost.length > 0 ? [[rule, lost.map(({ slice }) => slice), used.length]] : [];
    });
  }
}

function causeKey({ cause, causeId }: Cause): string {
  return `${cause} ${causeId}`;
}

function hazardOf(objectId: string, lost: readonly LostRule[]): RaisedHazard {
  const alike = groupBy(lost, (each) => `${each.effect} ${each.partial} ${causeKey(each)}`);
  const losses = [...alike.values()].map((group): Loss => {
    const { effect, partial, cause, causeId } = group[0] as LostRule;
    const all = (part: 'policy' | 'scope'): string[] => [...new Set(group.map((each) => each[part]))];
    return { effect, policies: all('policy'), scopes: all('scope'), partial, cause, causeId };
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
