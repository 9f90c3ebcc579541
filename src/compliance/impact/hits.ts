// What a plan does to one resource: its verdicts after the plan, less those that it had before.

import { ALTERING } from '../../effective/alterations.js';
import type { Evaluator, MemberVerdict } from '../../effective/evaluator.js';
import { contentKeyOf, type EffectiveRule } from '../../effective/rules.js';
import { describeFinding, type Inventory } from '../../language/policy/index.js';
import { memoize } from '../../model/collections.js';
import { sameId } from '../../model/ids.js';
import type { Resource } from '../../model/live.js';
import { canRemediate, type MemberName, memberKey, memberPath } from '../members.js';
import { blockersOf } from '../remediation/blocked.js';
import type { ImpactKind } from './result.js';

/** One thing that a member newly does to a resource. */
export interface Hit {
  readonly kind: ImpactKind;
  readonly verdict: MemberVerdict;
  readonly blockers?: readonly MemberName[];
}

export interface Evaluators {
  /** This and the next judge by the assignments that the plan touches. */
  readonly before: Evaluator;
  readonly after: Evaluator;
  /** Those of `before` that alter requests. */
  readonly altering: Evaluator;
  /** With the assignments that stay as they are, since one's `modify` may satisfy another's `deny`. */
  readonly everyBefore: Evaluator;
  readonly everyAfter: Evaluator;
  readonly now: number;
}

const contents = new WeakMap<EffectiveRule, string>();

/** Undefined for a resource that none of the changed assignments applies to. */
export function hitsOn(resource: Resource, inventory: Inventory, evaluators: Evaluators): Hit[] | undefined {
  const context = { now: evaluators.now, inventory };
  const verdicts = evaluators.after.evaluate(resource, context);
  const isAltered = (each: MemberVerdict): boolean => each.enforced && each.triggered && altersRequests(each);
  const wasAltered = evaluators.altering.evaluate(resource, context).some(isAltered);
  if (verdicts.length === 0 && !wasAltered) return undefined;
  const adverse = verdicts.filter(({ state }) => state !== 'compliant' && state !== 'exempt');
  if (adverse.length === 0 && !wasAltered) return [];
  const earlier = evaluators.before.evaluate(resource, context);
  const hasSameContent = (old: MemberVerdict, { member }: MemberVerdict): boolean =>
    contentOf(old.member) === contentOf(member);
  // A rule that moves to another assignment, or to one of another name, is nothing new to the resource.
  const precedes = (verdict: MemberVerdict) => (old: MemberVerdict) =>
    (keyOf(old) === keyOf(verdict) && sameId(old.member.definition.id, verdict.member.definition.id)) ||
    hasSameContent(old, verdict);
  const hits = adverse.flatMap((verdict): Hit[] => {
    const alike = earlier.filter(({ state }) => state === verdict.state).filter(precedes(verdict));
    const same = alike.filter((old) => old.effect === verdict.effect && hasSameContent(old, verdict));
    const isUnchanged = same.some((old) => old.enforced || !verdict.enforced);
    if (verdict.state === 'unknown')
      return isUnchanged || verdict.effect === 'manual' ? [] : [{ kind: 'unknown', verdict }];
    const isFixed = verdict.triggered && canRemediate(verdict.member) && !isUnchanged && verdict.enforced;
    const blockers = isFixed ? blockersOf(verdict.member, resource, evaluators.everyAfter, context) : [];
    return [
      ...(alike.length === 0 ? [{ kind: 'nonCompliant', verdict } as const] : []),
      ...(isFixed ? [{ kind: 'remediated', verdict } as const] : []),
      ...(blockers.length > 0 ? [{ kind: 'blocked', verdict, blockers } as const] : []),
    ];
  });
  const mayDeny = ({ enforced, state, effect }: MemberVerdict): boolean =>
    enforced && (state === 'error' || effect === 'deny' || altersRequests({ effect }));
  const denials = wasAltered || adverse.some(mayDeny) ? evaluators.everyAfter.admit(resource, context).denials : [];
  const oldDenials = denials.length > 0 ? evaluators.everyBefore.admit(resource, context).denials : [];
  const newDenials = denials.filter((verdict) => !oldDenials.some(precedes(verdict)));
  return [...hits, ...newDenials.map((verdict): Hit => ({ kind: 'denied', verdict }))];
}

export function reasonFor({ verdict, blockers }: Hit, resource: Resource, inventory: Inventory, now: number): string {
  const { member, reason } = verdict;
  if (blockers) return `Its remediation is blocked by ${blockers.map(memberPath).join(', ')}.`;
  if (reason !== undefined) return reason;
  const { findings } = member.rule.evaluate(resource, { now, inventory, policy: member.policy, explain: true });
  const telling = findings.filter(({ subject }) => subject.toLowerCase() !== 'type');
  return (telling.length > 0 ? telling : findings).map(describeFinding).join('; ');
}

export function altersRequests({ effect }: { readonly effect?: string }): boolean {
  return ALTERING.includes(effect ?? '');
}

/** Cached, as it hashes the rule and is needed for every resource. */
function contentOf(member: EffectiveRule): string {
  return memoize(contents, member, () => contentKeyOf(member));
}

function keyOf({ member }: MemberVerdict): string {
  return memberKey(member.assignment.id, member.referenceId);
}
