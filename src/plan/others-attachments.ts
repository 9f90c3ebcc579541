// Other people's attachments on our assignments are the one thing that Edict writes without owning: they are written
// again when the assignment is recreated, and moved when its successor names it in `previously`.

import { addTo } from '../model/collections.js';
import { idKey, sameId, scopeOf } from '../model/ids.js';
import { sameJson } from '../model/json.js';
import { type Assignment, isEnrolling } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../model/kinds/attachment.js';
import { isDetached } from '../model/kinds/enrollment.js';
import type { Attachment } from '../model/kinds/index.js';
import {
  isAssignment,
  isAttachment,
  isEnrollment,
  type PolicyObject,
  withoutReadOnly,
  withProperties,
} from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { claimOf } from '../model/stamp.js';
import type { PlanContext } from './context.js';
import type { IndexedRule } from './coverage/rule-index.js';
import { progressOf } from './recover.js';
import { ofKind, previousKeysOf, type Transition, type Transitions } from './transitions.js';

/** The unexpired attachments that are not ours and can be written, by the key of their assignment. */
export function othersAttachments({ live, desired, now, isKeptScope }: PlanContext): Map<string, Attachment[]> {
  const wanted = new Set(desired.objects.map(({ object }) => idKey(object.id)));
  const byAssignment = new Map<string, Attachment[]>();
  for (const [key, object] of live.objects) {
    if (!isAttachment(object) || wanted.has(key) || claimOf(object, desired.ownership) === 'ours') continue;
    if (isExpired(object, now) || isKeptScope(scopeOf(object.id)) || hasEnded(object, live)) continue;
    addTo(byAssignment, assignmentKeyOf(object), object);
  }
  return byAssignment;
}

/** An enrollment in an earlier instance of its assignment, unless a run was killed while it replaced that. */
function hasEnded(attachment: Attachment, { objects }: Live): boolean {
  const assignment = objects.get(assignmentKeyOf(attachment));
  return (
    isEnrollment(attachment) &&
    isAssignment(assignment) &&
    isDetached(attachment, assignment) &&
    !progressOf(assignment).staged
  );
}

export function carryOthersAttachments(context: PlanContext): Transitions {
  const carried = new Map(context.transitions);
  const add = (live: Attachment | undefined, desired: Attachment | undefined, reason: string): void => {
    if (desired) carried.set(idKey(desired.id), foreignTransition(live, withoutReadOnly(desired), reason));
  };
  const others = othersAttachments(context);
  const assignments = ofKind(context.transitions, 'assignment');
  const namedSuccessors = new Map<string, Assignment[]>();
  for (const transition of assignments) {
    for (const key of previousKeysOf(transition))
      if (transition.desired) addTo(namedSuccessors, key, transition.desired);
  }
  const move = (attachment: Attachment): Attachment | undefined => moved(attachment, namedSuccessors, context);

  for (const { key, live, desired, action, staged } of assignments) {
    // An attachment outlasts its assignment, but may not attach to a new one of that name until it is written again.
    const isMadeAnew = !live || staged;
    for (const attachment of others.get(key) ?? []) {
      if (!desired) add(attachment, move(attachment), MOVES);
      else if (isMadeAnew) {
        add(attachment, afterCopy(attachment, context.leftovers.twinsOf(attachment.id), desired, context), AGAIN);
      } else if (live && (action === 'replace' || namedSuccessors.get(key)?.includes(desired))) {
        add(attachment, retargeted(attachment, live, desired, context) ?? fitted(attachment, desired, context), AGAIN);
      }
    }
  }
  // An earlier run deleted these to replace them, and the files have since given them another name.
  for (const key of [...namedSuccessors.keys()].filter((each) => !context.transitions.has(each))) {
    for (const attachment of others.get(key) ?? []) add(attachment, move(attachment), MOVES);
  }
  for (const restored of context.leftovers.interruptedMoves(context.before, context.now)) {
    const assignment = context.after.assignment(assignmentKeyOf(restored));
    const original = assignment ? fitted(restored, assignment, context) : restored;
    const live = context.before.get(idKey(restored.id)) as Attachment | undefined;
    // There is no need to finish a move to an assignment that goes, unless the original has been deleted for it.
    const needsWriting = assignment !== undefined || live === undefined;
    const onSuccessor = original && move(original);
    add(live, onSuccessor ?? (needsWriting ? original : undefined), 'an earlier run was moving it');
  }
  return carried;
}

const MOVES = 'it moves to the successor of its assignment';
const AGAIN = 'its members follow its assignment';

function foreignTransition(live: Attachment | undefined, desired: Attachment, reason: string): Transition {
  const base = { key: idKey(desired.id), id: desired.id, kind: desired.kind, live, desired, type: 'foreign' } as const;
  const reasons = [`it is not ours, but ${reason}`];
  if (!live) return { ...base, action: 'create', reasons };
  if (!sameId(live.properties.policyAssignmentId, desired.properties.policyAssignmentId)) {
    return { ...base, action: 'replace', reasons };
  }
  return {
    ...base,
    action: sameJson(referenceKeysOf(live).sort(), referenceKeysOf(desired).sort()) ? 'none' : 'update',
    reasons,
  };
}

/** The assignment that gave the members their meaning is gone, but the attachment's copy on its twin still shows it. */
function afterCopy(
  attachment: Attachment,
  copies: readonly PolicyObject[],
  to: Assignment,
  context: PlanContext,
): Attachment | undefined {
  for (const copy of copies.filter(isAttachment)) {
    const { policyAssignmentId, policyDefinitionReferenceIds } = copy.properties;
    const twin = context.before.get(idKey(policyAssignmentId));
    const copied = withProperties(attachment, { policyDefinitionReferenceIds });
    const carried = isAssignment(twin) && retargeted(copied, twin, to, context);
    if (carried) return carried;
  }
  return fitted(attachment, to, context);
}

/** The attachment on the nearest assignment that succeeds its own. */
function moved(
  attachment: Attachment,
  namedSuccessors: Map<string, Assignment[]>,
  context: PlanContext,
): Attachment | undefined {
  const key = assignmentKeyOf(attachment);
  const old = context.before.assignment(key);
  // An attachment whose assignment is gone has ended, unless a twin of either shows that a run was killed over it.
  const isInterrupted = [key, attachment.id].some((id) => context.leftovers.twinsOf(id).length > 0);
  if (context.after.get(key) || !(old || isInterrupted)) return undefined;
  const candidates = namedSuccessors.get(key) ?? [];
  const lineage = context.live.tree.lineage(scopeOf(attachment.id));
  const [successor] = lineage.flatMap((scope) => candidates.filter((each) => sameId(scopeOf(each.id), scope)));
  if (!successor || old) return successor && old && retargeted(attachment, old, successor, context);
  const pointed = withProperties(attachment, { policyAssignmentId: successor.id });
  return afterCopy(pointed, context.leftovers.twinsOf(attachment.id), successor, context);
}

/** Members are matched by definition, so that it neither slips to another policy nor grows to a whole set. */
function retargeted(
  attachment: Attachment,
  from: Assignment,
  to: Assignment,
  context: PlanContext,
): Attachment | undefined {
  const before = context.rules.appliedBy(from, context.before).rules;
  const after = context.rules.appliedBy(to, context.after).rules;
  const isOfSet = (rules: readonly IndexedRule[]): boolean => rules.some((rule) => rule.referenceKey !== '');
  const named = referenceKeysOf(attachment);
  const target = { policyAssignmentId: to.id, policyDefinitionReferenceIds: undefined };
  if (named.length === 0 && (isOfSet(before) || !isOfSet(after)))
    return fitted(withProperties(attachment, target), to, context);
  const covered = before.filter((rule) => named.length === 0 || named.includes(rule.referenceKey));
  const matches = covered.flatMap((rule) => {
    const same = after.filter((other) => rule.isSameRuleAs(other));
    const byReference = same.filter((other) => other.referenceKey === rule.referenceKey);
    const bySettings = same.filter((other) => other.settings === rule.settings);
    return [byReference, bySettings].find((found) => found.length > 0) ?? same;
  });
  if (matches.length === 0) return undefined;
  const members = isOfSet(after) ? [...new Set(matches.flatMap((rule) => rule.referenceId ?? []))] : undefined;
  return fitted(withProperties(attachment, { ...target, policyDefinitionReferenceIds: members }), to, context);
}

/** The attachment without members that the assignment lacks, or nothing if Azure would refuse what is left. */
export function fitted(attachment: Attachment, assignment: Assignment, context: PlanContext): Attachment | undefined {
  const { policyDefinitionReferenceIds: named = [], assignmentScopeValidation } = attachment.properties;
  const isInside = context.live.tree.contains(scopeOf(assignment.id), scopeOf(attachment.id));
  if (!isInside && assignmentScopeValidation !== 'DoNotValidate') return undefined;
  if (isEnrollment(attachment) && !isEnrolling(assignment)) return undefined;
  if (named.length === 0) return attachment;
  const present = new Set(context.rules.appliedBy(assignment, context.after).rules.map((rule) => rule.referenceKey));
  const members = named.filter((id) => present.has(id.toLowerCase()));
  return members.length === 0 ? undefined : withProperties(attachment, { policyDefinitionReferenceIds: members });
}
