// What a plan would mean for the resources that exist.

import { readAliases } from '../../azure/index.js';
import type { Session } from '../../deploy/session.js';
import type { Evaluator, MemberVerdict } from '../../effective/evaluator.js';
import { contentKeyOf, type EffectiveRule, rulesAnywhere } from '../../effective/rules.js';
import { TenantState } from '../../effective/state.js';
import { describeFinding, type Inventory } from '../../language/policy/index.js';
import { memoize } from '../../model/collections.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey, sameId, scopeOf } from '../../model/ids.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isAttachment, referencesOf } from '../../model/kinds/index.js';
import type { Live, Resource } from '../../model/live.js';
import { someOf } from '../../model/wording.js';
import type { Plan } from '../../plan/plan.js';
import { evaluatorOf, ResourceInventory } from '../inventory.js';
import { canRemediate, memberKey, memberPath } from '../members.js';
import { unlessFailed } from '../reads.js';
import { blockersOf } from '../remediation/blocked.js';
import { type ComplianceSession, type Listener, reportingTo, subscriptionsIn } from '../session.js';
import { readChildren } from './children.js';
import type { Impact } from './result.js';
import { type Hit, ImpactTally } from './tally.js';

export interface PlanOverLive {
  readonly live: Live;
  readonly plan: Pick<Plan, 'changes' | 'steps'>;
}

interface Evaluators {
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

/** It only reads. If the resources cannot be read, there is an error and no impact. */
export async function assessImpact(
  session: Session,
  planned: PlanOverLive,
  listener: Listener = {},
): Promise<{ impact: Impact | undefined; diagnostics: Diagnostic[] }> {
  const diagnostics = new Diagnostics();
  const reporting = reportingTo(session, diagnostics, listener);
  const what = 'the resources that the changes would affect';
  const impact = await unlessFailed(reporting, what, session.root, impactOf(reporting, planned));
  return {
    impact: impact && diagnostics.fails() ? { ...impact, incomplete: true } : impact,
    diagnostics: diagnostics.all,
  };
}

/** An error past `most` newly denied resources, and a warning where that count may fall short. */
export function deniedFaults({ totals, members, unseen }: Impact, most: number): Diagnostic[] {
  const faults = new Diagnostics();
  if (totals.denied > most) {
    const causes = someOf(
      members.flatMap((each) => (each.denied ? `${each.denied.count} by ${memberPath(each)}` : [])),
    );
    const message = `The plan newly denies ${totals.denied} of the resources that exist, and --max-denied allows ${most}: ${causes}.`;
    const remedy = 'Bring them into line or exempt them first, or raise the limit. --impact-out FILE lists them.';
    faults.error(undefined, 'too-many-denied', message, remedy);
  }
  const doubts = [
    ...members.flatMap((each) =>
      each.effect === 'deny' && each.unknown ? `${each.unknown.count} under ${memberPath(each)}` : [],
    ),
    ...unseen.flatMap(({ type, effects }) => (effects.includes('deny') && type !== '*' ? type : [])),
  ];
  if (doubts.length > 0) {
    const message = `--max-denied does not count what Edict could not see or judge: ${someOf(doubts)}.`;
    faults.warn(undefined, 'impact-unseen', message, 'Assign the rule as DoNotEnforce first, and read `edict report`.');
  }
  return faults.all;
}

/** `touched` holds the keys of the assignments that a plan changes, or whose policies or attachments it changes. */
export function statesAround({ live, plan }: PlanOverLive): {
  before: TenantState;
  after: TenantState;
  touched: Set<string>;
} {
  const before = new TenantState(live);
  const after = before.after(plan.steps);
  const changed = new Set(plan.changes.map(({ id }) => idKey(id)));
  const isChanged = (id: string): boolean => {
    const object = after.get(idKey(id));
    return changed.has(idKey(id)) || (object !== undefined && referencesOf(object).some(isChanged));
  };
  const assignments = [...before.assignments, ...after.assignments].map(({ id }) => idKey(id)).filter(isChanged);
  const attachments = [...changed].flatMap((key) => [before.get(key), after.get(key)]).filter(isAttachment);
  return { before, after, touched: new Set([...assignments, ...attachments.map(assignmentKeyOf)]) };
}

async function impactOf(session: ComplianceSession, planned: PlanOverLive): Promise<Impact> {
  const { before, after, touched } = statesAround(planned);
  const touchedIn = (state: TenantState): Assignment[] => [...touched].flatMap((key) => state.assignment(key) ?? []);
  const changed = touchedIn(after);
  // What a `modify` or `append` has kept from being denied may be denied once that changes or goes.
  const altering = touchedIn(before).filter((each) =>
    rulesAnywhere(each, before.findPolicy).rules.some(altersRequests),
  );
  if (changed.length + altering.length === 0) return new ImpactTally().impact([]);
  session.progress('Evaluating the changes over the resources that exist');
  const providers = await readAliases(session, { required: true });
  const aliases = session.azure.catalog.aliasesBeside(providers);
  const evaluators: Evaluators = {
    before: evaluatorOf(before, touchedIn(before), aliases),
    after: evaluatorOf(after, changed, aliases),
    altering: evaluatorOf(before, altering, aliases),
    everyBefore: evaluatorOf(before, before.assignments, aliases),
    everyAfter: evaluatorOf(after, after.assignments, aliases),
    now: session.azure.time.now(),
  };
  const subscriptions = [...new Set([...changed, ...altering].map(({ id }) => idKey(scopeOf(id))))].flatMap((scope) =>
    subscriptionsIn(session, scope),
  );
  const [now, earlier] = [evaluators.after, evaluators.altering];
  const types = now.types && earlier.types && [...now.types, ...earlier.types];
  const existing = await ResourceInventory.read(
    session,
    providers,
    { types, relatedTypes: now.relatedTypes },
    subscriptions,
  );
  const { children, unseen } = await readChildren(existing, evaluators.after.members, aliases);
  const tally = new ImpactTally();
  await existing.visit(
    [...existing.resources, ...children.filter(({ id }) => !session.isExcluded(id))],
    (resource, inventory) => hitsOn(resource, inventory, evaluators),
    (resource, hits, inventory) => {
      if (hits) tally.add(resource, hits, (hit) => reasonFor(hit, resource, inventory, evaluators.now));
    },
  );
  return tally.impact(unseen);
}

/** Undefined for a resource that none of the changed assignments applies to. */
function hitsOn(resource: Resource, inventory: Inventory, evaluators: Evaluators): Hit[] | undefined {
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
    enforced && (state === 'error' || ['deny', 'modify', 'append'].includes(effect ?? ''));
  const denials = wasAltered || adverse.some(mayDeny) ? evaluators.everyAfter.admit(resource, context).denials : [];
  const oldDenials = denials.length > 0 ? evaluators.everyBefore.admit(resource, context).denials : [];
  const newDenials = denials.filter((verdict) => !oldDenials.some(precedes(verdict)));
  return [...hits, ...newDenials.map((verdict): Hit => ({ kind: 'denied', verdict }))];
}

function altersRequests({ effect }: { readonly effect?: string }): boolean {
  return effect === 'modify' || effect === 'append';
}

/** It hashes the rule, and is asked for with every resource. */
function contentOf(member: EffectiveRule): string {
  return memoize(contents, member, () => contentKeyOf(member));
}

function keyOf({ member }: MemberVerdict): string {
  return memberKey(member.assignment.id, member.referenceId);
}

function reasonFor({ verdict, blockers }: Hit, resource: Resource, inventory: Inventory, now: number): string {
  const { member, reason } = verdict;
  if (blockers) return `Its remediation is blocked by ${blockers.map(memberPath).join(', ')}.`;
  if (reason !== undefined) return reason;
  const { findings } = member.rule.evaluate(resource, { now, inventory, policy: member.policy, explain: true });
  const telling = findings.filter(({ subject }) => subject.toLowerCase() !== 'type');
  return (telling.length > 0 ? telling : findings).map(describeFinding).join('; ');
}
