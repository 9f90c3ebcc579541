// An exemption's step keeps its order only with the steps that it does not commute with. Thousands of exemptions thus
// run side by side, and hold up nothing that they do not bear on.

import type { ObjectLookup } from '../../effective/state.js';
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, type Exemption, isExpired, referenceKeysOf } from '../../model/kinds/exemption.js';
import { isAssignment, isExemption, substanceOf } from '../../model/kinds/index.js';
import type { PlanContext } from '../context.js';
import type { CoverageIndex } from '../coverage/coverage-index.js';
import { type AppliedPolicy, differingRules } from '../coverage/rule-index.js';
import { type PendingObjectStep, runAfter } from '../steps/pending.js';

/** What one step does to one assignment. */
interface Influence {
  readonly step: PendingObjectStep;
  readonly position: number;
  /** The reference keys concerned. Undefined means all. */
  readonly members: ReadonlySet<string> | undefined;
  readonly what: 'adds-exemption' | 'ends-exemption' | 'edits-exemption' | 'changes-rules';
}

export function addExemptionEdges(
  steps: readonly PendingObjectStep[],
  handingOver: ReadonlySet<PendingObjectStep>,
  { context, index }: { readonly context: PlanContext; readonly index: CoverageIndex },
): void {
  for (const influences of influencesByAssignment(steps, context, index).values()) {
    const exemptions = influences.filter(({ step }) => isExemption(step.transition));
    for (const other of influences) {
      if (!isExemption(other.step.transition)) for (const exemption of exemptions) keepOrder(other, exemption);
    }
    // Of two new exemptions that overlap, the first is the one that lets go, so with a handover even they keep order.
    const likeStepsCommute = !exemptions.some(({ step }) => handingOver.has(step));
    const byScope = groupBy(exemptions, ({ step }) => idKey(scopeOf(step.transition.key)));
    for (const influence of exemptions) {
      for (const other of context.live.tree
        .lineage(scopeOf(influence.step.transition.key))
        .flatMap((key) => byScope.get(key) ?? [])) {
        if (!likeStepsCommute || influence.what !== other.what || influence.what === 'edits-exemption')
          keepOrder(influence, other);
      }
    }
  }
}

function keepOrder(a: Influence, b: Influence): void {
  const [first, second] = a.position < b.position ? [a, b] : [b, a];
  if (first.members && second.members && ![...first.members].some((member) => second.members?.has(member))) return;
  runAfter(second.step, first.step, { reason: 'both decide what the assignment enforces at that scope' });
}

function influencesByAssignment(
  steps: readonly PendingObjectStep[],
  context: PlanContext,
  index: CoverageIndex,
): Map<string, Influence[]> {
  const exemptionsOf = (step: PendingObjectStep): Exemption[] =>
    [step.transition.live, step.write?.body].filter(isExemption);
  const watched = new Set(steps.flatMap(exemptionsOf).map((each) => assignmentKeyOf(each)));
  const state = context.trial();
  const influences = new Map<string, Influence[]>();
  for (const [position, step] of steps.entries()) {
    const { key, kind } = step.transition;
    const previous = state.get(key);
    const assignments =
      kind === 'exemption'
        ? []
        : index.assignmentsAffectedBy(state, key, step.write?.body).filter((each) => watched.has(each));
    const before = assignments.map((each) => reachOf(each, state, context));
    state.set(key, step.write?.body);
    for (const [at, assignment] of assignments.entries()) {
      const change = changeOfReach(before[at], reachOf(assignment, state, context));
      if (change) addTo(influences, assignment, { step, position, ...change });
    }
    if (kind !== 'exemption') continue;
    const [old, next] = [previous, step.write?.body].map((body) =>
      isExemption(body) && !isExpired(body, context.now) ? body : undefined,
    );
    const assignment = idKey((old ?? next)?.properties.policyAssignmentId ?? '');
    const change = changeOfExemption(old, next);
    if (change) addTo(influences, assignment, { step, position, ...change });
  }
  return influences;
}

function changeOfExemption(old?: Exemption, next?: Exemption): Pick<Influence, 'members' | 'what'> | undefined {
  const lists = [old, next].flatMap((exemption) => (exemption ? [referenceKeysOf(exemption)] : []));
  const selectsAlike = sameJson(old?.properties.resourceSelectors ?? [], next?.properties.resourceSelectors ?? []);
  if (lists.length === 0 || (lists.length === 2 && sameJson(lists[0], lists[1]) && selectsAlike)) return undefined;
  const members = lists.some((list) => list.length === 0) ? undefined : new Set(lists.flat());
  return { members, what: old && next ? 'edits-exemption' : old ? 'ends-exemption' : 'adds-exemption' };
}

interface Reach {
  readonly assignment: Assignment;
  readonly applied: AppliedPolicy;
}

function reachOf(key: string, state: ObjectLookup, { rules }: PlanContext): Reach | undefined {
  const assignment = state.get(key);
  return isAssignment(assignment) ? { assignment, applied: rules.appliedBy(assignment, state) } : undefined;
}

function changeOfReach(before?: Reach, after?: Reach): Omit<Influence, 'step' | 'position'> | undefined {
  if (!before && !after) return undefined;
  if (!before || !after || isEnforcing(before.assignment) !== isEnforcing(after.assignment)) {
    return { members: undefined, what: 'changes-rules' };
  }

  const notScopesOf = ({ assignment }: Reach) => substanceOf(assignment).notScopes;
  if (before.assignment !== after.assignment && !sameJson(notScopesOf(before), notScopesOf(after))) {
    return { members: undefined, what: 'changes-rules' };
  }
  const members = new Set(differingRules(before.applied, after.applied).map(({ referenceKey }) => referenceKey));
  return members.size === 0 ? undefined : { members, what: 'changes-rules' };
}
