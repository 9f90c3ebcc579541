// The edges between steps on objects. Some hold in every plan, and are added before an order is sought. The rest turn
// the safe order that was found into a graph all of whose orders are safe. Steps that bear on one assignment keep their
// order, so it passes through the same states whatever the others do. Between assignments only handovers matter: a step
// that lets go of a cell waits for the steps by which others came to keep it.

import { addTo, memoize, memoizeTexts, newMap } from '../../model/collections.js';
import { idKey, sameId, scopeKeyOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { isEnrolling } from '../../model/kinds/assignment.js';
import { assignmentKeyOf, namesMembers } from '../../model/kinds/attachment.js';
import type { Attachment, PolicyObject } from '../../model/kinds/index.js';
import {
  isAssignment,
  isAttachment,
  isExemption,
  isPolicy,
  isSet,
  keysReferredToBy,
  referencesOf,
  substanceOf,
} from '../../model/kinds/index.js';
import { QUICK, visitEach, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import type { CoverageIndex } from '../coverage/coverage-index.js';
import type { Assessment } from '../coverage/guard.js';
import type { ObjectSteps, PendingObjectStep } from '../steps/pending.js';
import { deletion, firstWrite, lastWrite, runAfter } from '../steps/pending.js';
import type { Successors } from '../successors.js';
import { changesSubstance, isNew, ofAttachments, type Transition } from '../transitions.js';
import type { Bridges } from '../twins.js';
import { addAttachmentEdges } from './attachment-edges.js';

export interface Layout extends Bridges {
  readonly byObject: ReadonlyMap<string, ObjectSteps>;
}

/** The edges that hold whatever order is found. */
export function* addPrecedence(layout: Layout): Work {
  const updatedUnder = memoizeTexts((policy) => updatedPolicies(policy, layout.context));
  const ofObject = (own: ObjectSteps): void => {
    for (const step of own) {
      referencesFirst(step, layout);
      policiesBeforeEnforcing(step, layout, updatedUnder);
    }
    crossBridge(own, layout);
  };
  const ofAttachment = (attachment: Transition<Attachment>): void => {
    attachmentsBeforeEnforcing(attachment, layout);
    assignmentGoesFirst(attachment, layout);
  };
  yield* visitEach(layout.byObject.values(), ofObject, QUICK);
  yield* visitEach(ofAttachments(layout.context.transitions), ofAttachment, QUICK);
}

function referencesFirst(step: PendingObjectStep, { byObject, context }: Layout): void {
  if (!step.write || step.write.purpose === 'switch-off') return;
  const isInterim = step.write.purpose === 'interim';
  for (const id of referencesOf(step.write.body)) {
    const key = idKey(id);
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
function policiesBeforeEnforcing(
  step: PendingObjectStep,
  { byObject }: Layout,
  updatedUnder: (policy: string) => readonly string[],
): void {
  const { write, transition } = step;
  if (!isAssignment(write?.body) || (write.purpose !== 'create' && !startsEnforcing(step))) return;
  const isCovered = !isNew(transition) && transition.type !== 'twin';
  for (const key of updatedUnder(idKey(write.body.properties.policyDefinitionId)))
    runAfter(step, (isCovered ? lastWrite : firstWrite)(byObject.get(key)), { reason: 'it applies that policy' });
}

/** Of a policy and its members, those that are updated in substance. */
function updatedPolicies(policyKey: string, { transitions }: PlanContext): string[] {
  const policy = transitions.get(policyKey)?.desired;
  return [policyKey, ...(policy ? keysReferredToBy(policy) : [])].filter((key) => {
    const transition = transitions.get(key);
    return transition?.action === 'update' && changesSubstance(transition);
  });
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
  leaving?.takenOverBy.push(idKey(twinId));
  deletion(twin)?.takenOverBy.push(transition.key);
}

/** An assignment starts to enforce with its exemptions in place, and stays staged until its enrollments are. */
function attachmentsBeforeEnforcing(
  { key, live, desired, moving }: Transition<Attachment>,
  { byObject, twinIds }: Layout,
): void {
  const stepsOf = (attachment: Attachment | undefined): ObjectSteps =>
    (attachment && byObject.get(assignmentKeyOf(attachment))) || [];
  const own = byObject.get(key);
  if (!twinIds.has(key)) {
    const steps = stepsOf(desired);
    if (isExemption(desired))
      runAfter(steps.find(startsEnforcing), lastWrite(own), { reason: 'its exemptions exist before it enforces' });
    else if (steps.some(({ write }) => write?.purpose === 'open'))
      runAfter(lastWrite(steps), lastWrite(own), { reason: 'it is staged until its enrollments exist' });
  }
  // Azure may re-attach an orphan to the recreated assignment, so one that is not wanted goes first.
  if (live && (!desired || assignmentKeyOf(desired) !== assignmentKeyOf(live)) && !moving) {
    runAfter(stepsOf(live).find(startsEnforcing), deletion(own), {
      reason: `${live.kind}s that end are gone before it enforces`,
    });
  }
}

function startsEnforcing({ write }: PendingObjectStep): boolean {
  return write?.purpose === 'open' || write?.purpose === 'switch-on';
}

/** Were an exemption deleted first, its scope would be enforced for a moment. */
function assignmentGoesFirst(transition: Transition<Attachment>, { byObject, context }: Layout): void {
  const { key, live, desired, type, moving, original = '' } = transition;
  const isTwin = type === 'twin';
  const attachment = isTwin ? desired : live;
  const own = byObject.get(key);
  const assignment = attachment && context.transitions.get(assignmentKeyOf(attachment));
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
      reason: `its ${desired.kind} is restored first`,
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

export function* addEdges(order: readonly AssessedStep[], inputs: EdgeInputs): Work {
  const steps = order.map(({ step }) => step);
  yield* addReferenceEdges(steps, inputs);
  const handingOver = yield* addHandoverEdges(order);
  yield* addSuccessorEdges(inputs);
  yield* addAttachmentEdges(steps, handingOver, inputs);
}

/** A step and the changes to what its old or new body refers to keep their order. */
function* addReferenceEdges(steps: readonly PendingObjectStep[], { context, byObject }: EdgeInputs): Work {
  // Nothing refers to an attachment, so this state need not follow those.
  const state = context.trial();
  const writers = new Map<string, PendingObjectStep>();
  const readers = new Map<string, PendingObjectStep[]>();
  const referents = new Map<PolicyObject, readonly string[]>();
  const changingReferentsOf = (body: PolicyObject): readonly string[] =>
    memoize(referents, body, () => [...keysReferredToBy(body)].filter((key) => byObject.has(key)));
  const read = (step: PendingObjectStep, key: string): void => {
    runAfter(step, writers.get(key), { reason: 'it depends on that object' });
    addTo(readers, key, step);
  };
  const readFor = (step: PendingObjectStep, body: PolicyObject | undefined): void => {
    if (!body) return;
    for (const id of referencesOf(body)) {
      const key = idKey(id);
      if (byObject.has(key)) read(step, key);
      const referent = readsThrough(body) && state.get(key);
      if (referent) for (const each of changingReferentsOf(referent)) read(step, each);
    }
  };
  const follow = (step: PendingObjectStep): void => {
    const { key } = step.transition;
    const body = step.write?.body;
    readFor(step, body);
    if (isAttachment(step.transition)) return;
    readFor(step, step.previous);
    if (isSeenByReferrers(step.previous, body)) {
      for (const reader of readers.get(key) ?? [])
        runAfter(step, reader, { reason: 'that object depends on it as it was' });
      readers.delete(key);
      writers.set(key, step);
    }
    state.set(key, body);
  };
  yield* visitEach(steps, follow, QUICK);
}

/** To an attachment, all that matters of an assignment is that it exists, and whether it takes enrollments. */
function isSeenByReferrers(previous: PolicyObject | undefined, body: PolicyObject | undefined): boolean {
  if (!previous || !body) return true;
  if (isAssignment(previous) && isAssignment(body)) return isEnrolling(previous) !== isEnrolling(body);
  return !sameJson(substanceOf(previous), substanceOf(body));
}

/** Whether a body also depends on what its referents refer to. */
function readsThrough(body: PolicyObject): boolean {
  return isAttachment(body) ? namesMembers(body) : !isSet(body);
}

/** Gives the steps on either side of a handover. */
function* addHandoverEdges(order: readonly AssessedStep[]): Work<Set<PendingObjectStep>> {
  const gains = new Map<string, Map<string, PendingObjectStep[]>>();
  const handingOver = new Set<PendingObjectStep>();
  for (const { step, assessment } of order) {
    if (assessment.keptBy.size + assessment.gains.size === 0) continue;
    for (const [assignment, scopes] of assessment.keptBy) {
      step.takenOverBy.push(assignment);
      for (const scope of scopes) {
        for (const gain of gains.get(assignment)?.get(scope) ?? []) {
          runAfter(step, gain, { reason: 'the new protection comes before the old goes', settles: true });
          handingOver.add(gain).add(step);
        }
      }
    }
    for (const [assignment, scopes] of assessment.gains) {
      const byScope = memoize(gains, assignment, newMap<string, PendingObjectStep[]>);
      for (const scope of scopes) addTo(byScope, scope, step);
    }
    yield;
  }
  return handingOver;
}

function* addSuccessorEdges({ byObject, successors, context }: EdgeInputs): Work {
  for (const [key, keys] of successors) {
    const leaving = deletion(byObject.get(key));
    if (!leaving) continue;
    const scope = scopeKeyOf(key);
    const beside = keys.filter((successor) => scopeKeyOf(successor) === scope);
    const isRenamed = beside.some((successor) => isRenamedTo(key, successor, context));
    for (const successor of keys) {
      const arrival = lastWrite(byObject.get(successor));
      if (!arrival || (arrival.position ?? 0) > (leaving.position ?? 0)) continue;
      // Of a renamed assignment, a new one elsewhere takes over only what the handovers above have shown.
      if (isRenamed && isNew(arrival.transition) && !beside.includes(successor)) continue;
      runAfter(leaving, arrival, { reason: 'its successor is written first', settles: true });
      leaving.takenOverBy.push(successor);
    }
    yield;
  }
}

/** Whether the successor is new, and differs in nothing that has any effect. */
function isRenamedTo(key: string, successor: string, { before, after }: PlanContext): boolean {
  if (before.get(successor)) return false;
  const [old, next] = [before.assignment(key), after.assignment(successor)];
  if (!old || !next || !sameId(old.properties.policyDefinitionId, next.properties.policyDefinitionId)) return false;
  return sameJson(substanceOf(old), substanceOf(next));
}
