// An attachment's step keeps its order only with the steps that it does not commute with. Thousands of attachments thus
// run side by side, and hold up nothing that they do not bear on.

import type { ObjectLookup } from '../../effective/state.js';
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { type AttachmentKind, assignmentKeyOf, isExpired, referenceKeysOf } from '../../model/kinds/attachment.js';
import { isDetached } from '../../model/kinds/enrollment.js';
import {
  type Attachment,
  isAssignment,
  isAttachment,
  isEnrollment,
  type PolicyObject,
  substanceOf,
} from '../../model/kinds/index.js';
import type { Work } from '../../model/work.js';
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
  readonly what: `${'adds' | 'ends'}-${AttachmentKind}` | 'edits' | 'changes-rules';
}

export function* addAttachmentEdges(
  steps: readonly PendingObjectStep[],
  handingOver: ReadonlySet<PendingObjectStep>,
  { context, index }: { readonly context: PlanContext; readonly index: CoverageIndex },
): Work {
  for (const influences of (yield* influencesByAssignment(steps, context, index)).values()) {
    const attachments = influences.filter(({ step }) => isAttachment(step.transition));
    for (const other of influences) {
      if (!isAttachment(other.step.transition)) for (const attachment of attachments) keepOrder(other, attachment);
    }
    // Of two new attachments that overlap, the first is the one that lets go, so with a handover even they keep order.
    const likeStepsCommute = !attachments.some(({ step }) => handingOver.has(step));
    const byScope = groupBy(attachments, ({ step }) => idKey(scopeOf(step.transition.key)));
    for (const influence of attachments) {
      for (const other of context.live.tree
        .lineage(scopeOf(influence.step.transition.key))
        .flatMap((key) => byScope.get(key) ?? [])) {
        if (!likeStepsCommute || influence.what !== other.what || influence.what === 'edits')
          keepOrder(influence, other);
      }
    }
    yield;
  }
}

function keepOrder(a: Influence, b: Influence): void {
  const [first, second] = a.position < b.position ? [a, b] : [b, a];
  if (first.members && second.members && ![...first.members].some((member) => second.members?.has(member))) return;
  runAfter(second.step, first.step, { reason: 'both decide what the assignment enforces at that scope' });
}

function* influencesByAssignment(
  steps: readonly PendingObjectStep[],
  context: PlanContext,
  index: CoverageIndex,
): Work<Map<string, Influence[]>> {
  const attachmentsOf = (step: PendingObjectStep): Attachment[] =>
    [step.transition.live, step.write?.body].filter(isAttachment);
  const watched = new Set(steps.flatMap(attachmentsOf).map((each) => assignmentKeyOf(each)));
  const state = context.trial();
  const influences = new Map<string, Influence[]>();
  for (const [position, step] of steps.entries()) {
    yield;
    const { key } = step.transition;
    const previous = state.get(key);
    const isOfAttachment = isAttachment(previous ?? step.write?.body);
    const assignments = isOfAttachment
      ? []
      : index.assignmentsAffectedBy(state, key, step.write?.body).filter((each) => watched.has(each));
    const before = assignments.map((each) => reachOf(each, state, context));
    state.set(key, step.write?.body);
    for (const [at, assignment] of assignments.entries()) {
      const change = changeOfReach(before[at], reachOf(assignment, state, context));
      if (change) addTo(influences, assignment, { step, position, ...change });
    }
    if (!isOfAttachment) continue;
    const [old, next] = [previous, step.write?.body].map((body) => ifCounted(body, state, context.now));
    const assignment = idKey((old ?? next)?.properties.policyAssignmentId ?? '');
    const change = changeOfAttachment(old, next);
    if (change) addTo(influences, assignment, { step, position, ...change });
  }
  return influences;
}

/** One that has expired or is detached covers nothing. */
function ifCounted(body: PolicyObject | undefined, state: ObjectLookup, now: number): Attachment | undefined {
  if (!isAttachment(body) || isExpired(body, now)) return undefined;
  const assignment = state.get(assignmentKeyOf(body));
  return isEnrollment(body) && isAssignment(assignment) && isDetached(body, assignment) ? undefined : body;
}

function changeOfAttachment(old?: Attachment, next?: Attachment): Pick<Influence, 'members' | 'what'> | undefined {
  const lists = [old, next].flatMap((attachment) => (attachment ? [referenceKeysOf(attachment)] : []));
  const selectsAlike = sameJson(old?.properties.resourceSelectors ?? [], next?.properties.resourceSelectors ?? []);
  if (lists.length === 0 || (lists.length === 2 && sameJson(lists[0], lists[1]) && selectsAlike)) return undefined;
  const members = lists.some((list) => list.length === 0) ? undefined : new Set(lists.flat());
  return { members, what: old && next ? 'edits' : `${old ? 'ends' : 'adds'}-${((old ?? next) as Attachment).kind}` };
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
  const modeOf = ({ assignment }: Applying) => assignment.properties.enforcementMode ?? 'Default';
  if (!before || !after || modeOf(before) !== modeOf(after)) {
    return { members: undefined, what: 'changes-rules' };
  }

  const notScopesOf = ({ assignment }: Applying) => substanceOf(assignment).notScopes;
  if (before.assignment !== after.assignment && !sameJson(notScopesOf(before), notScopesOf(after))) {
    return { members: undefined, what: 'changes-rules' };
  }
  const members = new Set(differingRules(before.applied, after.applied).map(({ referenceKey }) => referenceKey));
  return members.size === 0 ? undefined : { members, what: 'changes-rules' };
}
