// The edges between steps on objects. Some hold in every plan, and are added before an order is sought. The rest turn
// the safe order that was found into a graph all of whose orders are safe. Steps that bear on one assignment keep their
// order, so it passes through the same states whatever the others do. Between assignments only handovers matter: a step
// that lets go of a cell waits for the steps by which others came to keep it.

import type { ObjectLookup } from '../../effective/state.js';
import { addTo, groupBy, memoize } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, type Exemption, isExpired, referenceKeysOf } from '../../model/kinds/exemption.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import { isAssignment, isExemption, isPolicy, isSet, referencesOf, substanceOf } from '../../model/kinds/index.js';
import type { PlanContext } from '../context.js';
import type { CoverageIndex } from '../coverage/coverage-index.js';
import type { Assessment } from '../coverage/guard.js';
import { type AppliedPolicy, differingRules } from '../coverage/rule-index.js';
import type { ObjectSteps, PendingObjectStep } from '../steps/pending.js';
import { deletion, firstWrite, lastWrite, runAfter } from '../steps/pending.js';
import type { Successors } from '../successors.js';
import { changesSubstance, isNew, ofKind, type Transition } from '../transitions.js';
import type { Bridges } from '../twins.js';

export interface Layout extends Bridges {
  readonly byObject: ReadonlyMap<string, ObjectSteps>;
}

/** The edges that hold whatever order is found. */
export function addPrecedence(layout: Layout): void {
  for (const own of layout.byObject.values()) {
    for (const step of own) {
      referencesFirst(step, layout);
      policiesBeforeEnforcing(step, layout);
    }
    crossBridge(own, layout);
  }
  for (const exemption of ofKind(layout.context.transitions, 'exemption')) {
    exemptionsBeforeEnforcing(exemption, layout);
    assignmentGoesFirst(exemption, layout);
  }
}

function referencesFirst(step: PendingObjectStep, { byObject, context }: Layout): void {
  if (!step.write || step.write.purpose === 'switch-off') return;
  const isInterim = step.write.purpose === 'interim';
  for (const key of new Set(referencesOf(step.write.body).map(idKey))) {
    const referent = context.transitions.get(key);
    if (!referent) continue;
    if (referent.type === 'twin') runAfter(deletion(byObject.get(key)), step, { reason: 'the twin is still needed' });
    // An interim set that names a replaced definition is holding on to the old one.
    if (isNew(referent) && !(isInterim && referent.action === 'replace')) {
      runAfter(step, firstWrite(byObject.get(key)), { reason: `it refers to that ${referent.kind}` });
    }
  }
}

/** An assignment that starts to enforce must not do so with policies as they were. */
function policiesBeforeEnforcing(step: PendingObjectStep, { byObject, context }: Layout): void {
  const { body, purpose } = step.write ?? {};
  if (!isAssignment(body) || (purpose !== 'create' && purpose !== 'switch-on')) return;
  const policyKey = idKey(body.properties.policyDefinitionId);
  const policy = context.transitions.get(policyKey)?.desired;
  const isCovered = !isNew(step.transition) && step.transition.type !== 'twin';
  for (const key of [policyKey, ...(policy ? referencesOf(policy).map(idKey) : [])]) {
    const transition = context.transitions.get(key);
    if (transition?.action !== 'update' || !changesSubstance(transition)) continue;
    runAfter(step, (isCovered ? lastWrite : firstWrite)(byObject.get(key)), { reason: 'it applies that policy' });
  }
}

/** The twin is in place before the original goes, and goes once the original is back. */
function crossBridge(own: ObjectSteps, { byObject, twinIds }: Layout): void {
  const transition = own[0]?.transition;
  if (!transition || isPolicy(transition.desired)) return;
  const twinId = twinIds.get(transition.key);
  if (twinId === undefined) return;
  const twin = byObject.get(idKey(twinId));
  const leaving = own.find((step) => !step.write || step.write.purpose === 'switch-off');
  const settles = isAssignment(transition) || undefined;
  runAfter(leaving, lastWrite(twin), { reason: 'its twin stands in first', settles });
  runAfter(deletion(twin), lastWrite(own), { reason: 'the original is back first', settles });
  if (!isAssignment(transition)) return;
  leaving?.takenOverBy.add(idKey(twinId));
  deletion(twin)?.takenOverBy.add(transition.key);
}

function exemptionsBeforeEnforcing(
  { key, live, desired, moving }: Transition<Exemption>,
  { byObject, twinIds }: Layout,
): void {
  const switchOn = (exemption: Exemption | undefined): PendingObjectStep | undefined =>
    exemption && byObject.get(assignmentKeyOf(exemption))?.find((step) => step.write?.purpose === 'switch-on');
  const own = byObject.get(key);
  const hasStandIn = twinIds.has(key);
  if (!hasStandIn) runAfter(switchOn(desired), lastWrite(own), { reason: 'its exemptions exist before it enforces' });
  // Azure may re-attach an orphan to the recreated assignment, so one that is not wanted goes first.
  if (live && (!desired || assignmentKeyOf(desired) !== assignmentKeyOf(live)) && !moving) {
    runAfter(switchOn(live), deletion(own), { reason: 'exemptions that end are gone before it enforces' });
  }
}

/** Were the exemption deleted first, its scope would be enforced for a moment. */
function assignmentGoesFirst(transition: Transition<Exemption>, { byObject, context }: Layout): void {
  const { key, live, desired, type, moving, original = '' } = transition;
  const isTwin = type === 'twin';
  const exemption = isTwin ? desired : live;
  const own = byObject.get(key);
  const assignment = exemption && context.transitions.get(assignmentKeyOf(exemption));
  const goes = isTwin
    ? assignment?.type === 'twin'
    : assignment?.action === 'delete' || assignment?.action === 'replace';
  if (assignment && goes) {
    runAfter(deletion(own), deletion(byObject.get(assignment.key)), {
      reason: 'its assignment stops enforcing first',
    });
  }
  if (type === 'foreign' && desired && context.transitions.get(assignmentKeyOf(desired))?.action === 'delete') {
    runAfter(deletion(byObject.get(assignmentKeyOf(desired))), lastWrite(own), {
      reason: 'its exemption is restored first',
    });
  }
  if (type === 'leftover' && moving) {
    runAfter(deletion(own), lastWrite(byObject.get(idKey(original))), { reason: 'the original is back first' });
  }
}

export interface AssessedStep {
  readonly step: PendingObjectStep;
  readonly assessment: Assessment;
}

interface EdgeInputs extends Layout {
  readonly index: CoverageIndex;
  readonly successors: Successors;
}

export function addEdges(order: readonly AssessedStep[], inputs: EdgeInputs): void {
  const steps = order.map(({ step }) => step);
  addReferenceEdges(steps, inputs);
  const handingOver = addHandoverEdges(order);
  addSuccessorEdges(steps, inputs);
  addExemptionEdges(steps, handingOver, inputs);
}

/** A step and the changes to what its old or new body refers to keep their order. */
function addReferenceEdges(steps: readonly PendingObjectStep[], { context, byObject }: EdgeInputs): void {
  const state = context.trial();
  const writers = new Map<string, PendingObjectStep>();
  const readers = new Map<string, PendingObjectStep[]>();
  for (const step of steps) {
    const { key } = step.transition;
    const [previous, body] = [state.get(key), step.write?.body];
    const bodies = isExemption(previous ?? body) ? [body] : [previous, body];
    for (const read of new Set(bodies.flatMap((each) => keysReadBy(each, state)))) {
      if (!byObject.has(read)) continue;
      runAfter(step, writers.get(read), { reason: 'it depends on that object' });
      addTo(readers, read, step);
    }
    // To an exemption, all that matters of an assignment is that it exists.
    const isSeen = !previous || !body || (!isAssignment(body) && !sameJson(substanceOf(previous), substanceOf(body)));
    if (isSeen && !isExemption(previous ?? body)) {
      for (const reader of readers.get(key) ?? [])
        runAfter(step, reader, { reason: 'that object depends on it as it was' });
      readers.delete(key);
      writers.set(key, step);
    }
    state.set(key, body);
  }
}

function keysReadBy(body: PolicyObject | undefined, state: ObjectLookup): string[] {
  if (!body) return [];
  const direct = referencesOf(body).map(idKey);
  if (isSet(body) || (isExemption(body) && referenceKeysOf(body).length === 0)) return direct;
  const referents = direct.flatMap((key) => state.get(key) ?? []);
  return [...direct, ...referents.flatMap(referencesOf).map(idKey)];
}

/** Gives the steps on either side of a handover. */
function addHandoverEdges(order: readonly AssessedStep[]): Set<PendingObjectStep> {
  const gains = new Map<string, Map<string, PendingObjectStep[]>>();
  const handingOver = new Set<PendingObjectStep>();
  for (const { step, assessment } of order) {
    for (const [assignment, scopes] of assessment.keptBy) {
      step.takenOverBy.add(assignment);
      for (const gain of new Set([...scopes].flatMap((scope) => gains.get(assignment)?.get(scope) ?? []))) {
        runAfter(step, gain, { reason: 'the new protection comes before the old goes', settles: true });
        handingOver.add(gain).add(step);
      }
    }
    for (const [assignment, scopes] of assessment.gains) {
      const byScope = memoize(gains, assignment, () => new Map<string, PendingObjectStep[]>());
      for (const scope of scopes) addTo(byScope, scope, step);
    }
  }
  return handingOver;
}

function addSuccessorEdges(steps: readonly PendingObjectStep[], { byObject, successors }: EdgeInputs): void {
  const positions = new Map(steps.map((step, index) => [step, index]));
  for (const [key, keys] of successors) {
    const leaving = deletion(byObject.get(key));
    for (const successor of keys) {
      const arrival = lastWrite(byObject.get(successor));
      if (!leaving || !arrival || (positions.get(arrival) ?? 0) > (positions.get(leaving) ?? 0)) continue;
      runAfter(leaving, arrival, { reason: 'its successor is written first', settles: true });
      leaving.takenOverBy.add(successor);
    }
  }
}

// An exemption's step keeps its order only with the steps that it does not commute with. Thousands of exemptions thus
// run side by side, and hold up nothing that they do not bear on.

/** What one step does to one assignment. */
interface Influence {
  readonly step: PendingObjectStep;
  readonly position: number;
  /** The reference keys concerned. Undefined means all. */
  readonly members: ReadonlySet<string> | undefined;
  readonly what: 'adds-exemption' | 'ends-exemption' | 'edits-exemption' | 'changes-rules';
}

function addExemptionEdges(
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
    const { key } = step.transition;
    const previous = state.get(key);
    const isOfExemption = isExemption(previous ?? step.write?.body);
    const assignments = isOfExemption
      ? []
      : index.assignmentsAffectedBy(state, key, step.write?.body).filter((each) => watched.has(each));
    const before = assignments.map((each) => reachOf(each, state, context));
    state.set(key, step.write?.body);
    for (const [at, assignment] of assignments.entries()) {
      const change = changeOfReach(before[at], reachOf(assignment, state, context));
      if (change) addTo(influences, assignment, { step, position, ...change });
    }
    if (!isOfExemption) continue;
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

interface Applying {
  readonly assignment: Assignment;
  readonly applied: AppliedPolicy;
}

function reachOf(key: string, state: ObjectLookup, { rules }: PlanContext): Applying | undefined {
  const assignment = state.get(key);
  return isAssignment(assignment) ? { assignment, applied: rules.appliedBy(assignment, state) } : undefined;
}

function changeOfReach(before?: Applying, after?: Applying): Omit<Influence, 'step' | 'position'> | undefined {
  if (!before && !after) return undefined;
  if (!before || !after || isEnforcing(before.assignment) !== isEnforcing(after.assignment)) {
    return { members: undefined, what: 'changes-rules' };
  }

  const notScopesOf = ({ assignment }: Applying) => substanceOf(assignment).notScopes;
  if (before.assignment !== after.assignment && !sameJson(notScopesOf(before), notScopesOf(after))) {
    return { members: undefined, what: 'changes-rules' };
  }
  const members = new Set(differingRules(before.applied, after.applied).map(({ referenceKey }) => referenceKey));
  return members.size === 0 ? undefined : { members, what: 'changes-rules' };
}
