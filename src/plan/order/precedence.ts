// The edges that hold in every plan, whatever order is found. Those that depend on the order are in edges.ts.

import { idKey } from '../../model/ids.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { assignmentKeyOf } from '../../model/kinds/exemption.js';
import { isAssignment, isPolicy, referencesOf } from '../../model/kinds/index.js';
import type { ObjectSteps, PendingObjectStep } from '../steps/pending.js';
import { deletion, firstWrite, lastWrite, runAfter } from '../steps/pending.js';
import type { Transition } from '../transitions.js';
import { changesSubstance, isNew, ofKind } from '../transitions.js';
import type { Bridges } from '../twins.js';

export interface Layout extends Bridges {
  readonly byObject: ReadonlyMap<string, ObjectSteps>;
}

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
