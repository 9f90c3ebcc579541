// Holds the exemptions that a run creates, changes or widens against `exemptionRules`. Those that stand are left to `doctor`.

import { covers } from '../effective/coverage.js';
import type { EffectiveRule } from '../effective/rules.js';
import type { TenantState } from '../effective/state.js';
import { groupBy } from '../model/collections.js';
import type { DesiredObject } from '../model/desired.js';
import type { Diagnostic } from '../model/diagnostics.js';
import type { ExemptionRules } from '../model/exemption-rules.js';
import { idKey, sameId, scopeKeyOf, scopeOf } from '../model/ids.js';
import { sameJson, withoutKeys } from '../model/json.js';
import { assignmentKeyOf, referenceKeysOf } from '../model/kinds/attachment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { comparableForm } from '../model/kinds/index.js';
import { originalIdOf } from '../model/stamp.js';
import { declaredBreaches, forbiddenIn, unmatchedNevers } from '../validate/exemption-rules.js';
import type { PlanContext } from './context.js';
import type { IndexedRule } from './coverage/rule-index.js';
import type { Change } from './plan.js';
import type { Successors } from './successors.js';
import { ofKind } from './transitions.js';

export function exemptionRuleFaults(
  changes: readonly Change[],
  context: PlanContext,
  successors: Successors,
): Diagnostic[] {
  const { desired, before, after, live, now } = context;
  const rules = desired.exemptionRules;
  if (rules === undefined) return [];
  const changed = new Set(changes.map(({ id }) => idKey(id)));
  const standing = groupBy(before.exemptions, ({ id }) => scopeKeyOf(id));
  const [written, widened]: [DesiredObject[], DesiredObject[]] = [[], []];
  for (const { key, entry, live: stored, desired: next } of ofKind(context.transitions, 'exemption')) {
    if (!entry || !next) continue;
    const isPredecessor = (old: Exemption): boolean => isCarried(old, next, context, successors);
    const old = changed.has(key) ? standing.get(scopeOf(key))?.find(isPredecessor) : stored;
    if (old === undefined && changed.has(key)) written.push(entry);
    else if (
      old &&
      (changed.has(key) || context.isTouched(assignmentKeyOf(next))) &&
      waivesMore(old, next, rules, context)
    )
      widened.push(entry);
  }
  return [
    ...(written.length > 0 ? unmatchedNevers(rules, after) : []),
    ...declaredBreaches(written, desired, live, now),
    ...declaredBreaches(widened, desired, live, now, { maxDays: {}, require: [], never: rules.never }),
  ];
}

/** Whether an exemption that stays as it is comes to waive something that `never` names. */
function waivesMore(old: Exemption, next: Exemption, rules: ExemptionRules, context: PlanContext): boolean {
  if (rules.never.length === 0) return false;
  const [was, is] = [forbiddenIn(old, rules, context.before), forbiddenIn(next, rules, context.after)];
  const isNew = (rule: EffectiveRule): boolean =>
    !was.members.some((each) => context.rules.identities.areSame(each, rule));
  if (was.whole || was.unread.length > 0) return false;
  return is.members.length > 0 ? is.members.some(isNew) : is.whole !== undefined;
}

/** Whether `next` only goes on with `old`: adopted, left as a twin by a killed run, or following its assignment. */
function isCarried(old: Exemption, next: Exemption, context: PlanContext, successors: Successors): boolean {
  if (!sameId(old.id, next.id) && sameId(originalIdOf(old), next.id)) return true;
  const [from, to] = [assignmentKeyOf(old), assignmentKeyOf(next)];
  const follows = successors.get(from)?.includes(to) || (from === to && sameId(old.id, next.id));
  const termsOf = (each: Exemption) => withoutKeys(comparableForm(each), ['policyAssignmentId', 'members']);
  if (!follows || !sameJson(termsOf(old), termsOf(next))) return false;
  const [was, is] = [referenceKeysOf(old), referenceKeysOf(next)];
  if (was.length === 0 || is.length === 0) return was.length === is.length;
  // The same policies may have other reference IDs afterwards.
  const earlier = coveredBy(old, context.before, context);
  const later = coveredBy(next, context.after, context);
  return was.length === is.length && later.every((rule) => earlier.some((each) => each.isSameRuleAs(rule)));
}

function coveredBy(exemption: Exemption, state: TenantState, { rules }: PlanContext): IndexedRule[] {
  const assignment = state.assignment(assignmentKeyOf(exemption));
  const applied = assignment ? rules.appliedBy(assignment, state).everywhere : [];
  return applied.filter(({ referenceId }) => covers(exemption.properties, referenceId) !== false);
}
