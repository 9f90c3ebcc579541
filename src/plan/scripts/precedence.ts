// The edges that hold in every plan. Those that depend on the order found are added in ordering/edges.ts.
import { idKey } from '../../model/ids.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { referencesOf } from '../../model/kinds/index.js';
import { stampOf } from '../../model/stamp.js';
import type { Situation } from '../situation.js';
import { changesSubstance, isLeftoverTwin, ofKind, type Transition } from '../transitions.js';
import {
  deletion,
  firstWrite,
  isNew,
  lastWrite,
  type ObjectDraft,
  runAfter,
  type Script,
  type Scripts,
} from './draft.js';

interface Context {
  readonly situation: Situation;
  readonly scripts: Scripts;
  readonly twinIds: ReadonlyMap<string, string>;
}

export function addPrecedence(context: Context): void {
  for (const script of context.scripts.values()) {
    for (const draft of script) {
      referencesFirst(draft, context);
      policiesBeforeEnforcing(draft, context);
    }
    crossBridge(script, context);
  }
  for (const exemption of ofKind(context.situation.transitions, 'exemption')) {
    exemptionsBeforeEnforcing(exemption, context);
    assignmentGoesFirst(exemption, context);
  }
}

function referencesFirst(draft: ObjectDraft, { scripts, situation }: Context): void {
  if (!draft.write || draft.write.purpose === 'switch-off') return;
  const isInterim = draft.write.purpose === 'interim';
  for (const key of new Set(referencesOf(draft.write.body).map(idKey))) {
    const referent = situation.transitions.get(key);
    if (!referent) continue;
    if (referent.twin) runAfter(deletion(scripts.get(key)), draft, { reason: 'the twin is still needed' });
    // An interim set that names a replaced definition is holding on to the old one.
    if (isNew(referent) && !(isInterim && referent.action === 'replace')) {
      runAfter(draft, firstWrite(scripts.get(key)), { reason: `it refers to that ${referent.kind}` });
    }
  }
}

/** An assignment that starts to enforce must not do so with policies as they were. */
function policiesBeforeEnforcing(draft: ObjectDraft, { scripts, situation }: Context): void {
  const { body, purpose } = draft.write ?? {};
  if (body?.kind !== 'assignment' || (purpose !== 'create' && purpose !== 'switch-on')) return;
  const policyKey = idKey(body.properties.policyDefinitionId);
  const policy = situation.transitions.get(policyKey)?.desired;
  const isCovered = !isNew(draft.transition) && !draft.transition.twin;
  for (const key of [policyKey, ...(policy ? referencesOf(policy).map(idKey) : [])]) {
    const transition = situation.transitions.get(key);
    if (transition?.action !== 'update' || !changesSubstance(transition)) continue;
    runAfter(draft, (isCovered ? lastWrite : firstWrite)(scripts.get(key)), { reason: 'it applies that policy' });
  }
}

/** The twin is in place before the original goes, and goes once the original is back. */
function crossBridge(script: Script, { scripts, twinIds }: Context): void {
  const transition = script[0]?.transition;
  if (!transition || transition.kind === 'definition' || transition.kind === 'set') return;
  const twinId = twinIds.get(transition.key);
  if (twinId === undefined) return;
  const twin = scripts.get(idKey(twinId));
  const leaving = script.find((draft) => !draft.write || draft.write.purpose === 'switch-off');
  const settles = transition.kind === 'assignment' || undefined;
  runAfter(leaving, lastWrite(twin), { reason: 'its twin stands in first', settles });
  runAfter(deletion(twin), lastWrite(script), { reason: 'the original is back first', settles });
  if (transition.kind !== 'assignment') return;
  leaving?.heirs.add(idKey(twinId));
  deletion(twin)?.heirs.add(transition.key);
}

function exemptionsBeforeEnforcing({ key, live, desired }: Transition<Exemption>, { scripts, twinIds }: Context): void {
  const switchOn = (exemption: Exemption | undefined): ObjectDraft | undefined =>
    exemption && scripts.get(assignmentKey(exemption))?.find((draft) => draft.write?.purpose === 'switch-on');
  const script = scripts.get(key);
  const hasStandIn = twinIds.has(key);
  if (!hasStandIn)
    runAfter(switchOn(desired), lastWrite(script), { reason: 'its exemptions exist before it enforces' });
  // Azure may re-attach an orphan to the recreated assignment, so one that is not wanted goes first.
  if (live && (!desired || assignmentKey(desired) !== assignmentKey(live)) && !stampOf(live)?.moving) {
    runAfter(switchOn(live), deletion(script), { reason: 'exemptions that end are gone before it enforces' });
  }
}

/** Were the exemption deleted first, its scope would be enforced for a moment. */
function assignmentGoesFirst(transition: Transition<Exemption>, { scripts, situation }: Context): void {
  const { key, live, desired, twin, foreign } = transition;
  const exemption = twin ? desired : live;
  const script = scripts.get(key);
  const assignment = exemption && situation.transitions.get(assignmentKey(exemption));
  const goes = twin ? assignment?.twin : assignment?.action === 'delete' || assignment?.action === 'replace';
  if (assignment && goes) {
    runAfter(deletion(script), deletion(scripts.get(assignment.key)), {
      reason: 'its assignment stops enforcing first',
    });
  }
  if (foreign && desired && situation.transitions.get(assignmentKey(desired))?.action === 'delete') {
    runAfter(deletion(scripts.get(assignmentKey(desired))), lastWrite(script), {
      reason: 'its exemption is restored first',
    });
  }
  const stamp = live && isLeftoverTwin(transition) ? stampOf(live) : undefined;
  if (stamp?.moving) {
    const original = lastWrite(scripts.get(idKey(stamp.twinOf ?? '')));
    runAfter(deletion(script), original, { reason: 'the original is back first' });
  }
}

function assignmentKey(exemption: Exemption): string {
  return idKey(exemption.properties.policyAssignmentId);
}
