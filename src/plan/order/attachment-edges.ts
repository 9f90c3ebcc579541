// An attachment's step keeps its order only with the steps that it does not commute with. Thousands of attachments thus
// run side by side, and hold up nothing that they do not bear on.

import type { ObjectLookup } from '../../effective/state.js';
import { addTo, groupBy } from '../../model/collections.js';
import { scopeKeyOf } from '../../model/ids.js';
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
  /** The reference keys concerned. Undefined means all. */
  readonly members: readonly string[] | undefined;
  readonly what: `${'adds' | 'ends'}-${AttachmentKind}` | 'edits' | 'changes-rules';
}

type Bearing = Pick<Influence, 'members' | 'what'>;

const BOTH_DECIDE = { reason: 'both decide what the assignment enforces at that scope' };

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
    const byScope = groupBy(attachments, ({ step }) => scopeKeyOf(step.transition.key));
    for (const [scope, own] of byScope) {
      for (const key of context.live.tree.lineage(scope)) {
        const others = byScope.get(key);
        if (others) keepOrderOfOverlapping(own, others, likeStepsCommute);
      }
    }
    yield;
  }
}

function keepOrderOfOverlapping(
  these: readonly Influence[],
  those: readonly Influence[],
  likeStepsCommute: boolean,
): void {
  for (const one of these) {
    for (const other of those)
      if (!likeStepsCommute || one.what !== other.what || one.what === 'edits') keepOrder(one, other);
  }
}

function keepOrder(a: Influence, b: Influence): void {
  if (a === b || (a.members && b.members && !intersect(a.members, b.members))) return;
  if ((a.step.position ?? 0) < (b.step.position ?? 0)) runAfter(b.step, a.step, BOTH_DECIDE);
  else runAfter(a.step, b.step, BOTH_DECIDE);
}

function intersect(a: readonly string[], b: readonly string[]): boolean {
  return a.some((member) => b.includes(member));
}

function* influencesByAssignment(
  steps: readonly PendingObjectStep[],
  context: PlanContext,
  index: CoverageIndex,
): Work<Map<string, Influence[]>> {
  const watched = new Set<string>();
  for (const step of steps) {
    if (isAttachment(step.transition.live)) watched.add(assignmentKeyOf(step.transition.live));
    if (isAttachment(step.write?.body)) watched.add(assignmentKeyOf(step.write.body));
  }
  // What an assignment applies does not depend on its attachments, so this state need not follow those.
  const state = context.trial();
  const influences = new Map<string, Influence[]>();
  const note = (assignment: string, step: PendingObjectStep, bearing: Bearing | undefined): void => {
    if (bearing) addTo(influences, assignment, { step, members: bearing.members, what: bearing.what });
  };
  for (const step of steps) {
    const { key } = step.transition;
    const body = step.write?.body;
    if (isAttachment(step.transition)) {
      const old = ifCounted(step.previous, state, context.now);
      const next = ifCounted(body, state, context.now);
      const either = old ?? next;
      if (either)
        note(
          assignmentKeyOf(either),
          step,
          old && next ? editOf(old, next) : presenceOf(either, old ? 'ends' : 'adds'),
        );
      continue;
    }
    const assignments = index.assignmentsAffectedBy(state, key, body).filter((each) => watched.has(each));
    const before = assignments.map((each) => reachOf(each, state, context));
    state.set(key, body);
    for (const [at, each] of assignments.entries())
      note(each, step, changeOfReach(before[at], reachOf(each, state, context)));
    yield;
  }
  return influences;
}

/** One that has expired or is detached covers nothing. */
function ifCounted(body: PolicyObject | undefined, state: ObjectLookup, now: number): Attachment | undefined {
  if (!isAttachment(body) || isExpired(body, now)) return undefined;
  if (!isEnrollment(body)) return body;
  const assignment = state.get(assignmentKeyOf(body));
  return isAssignment(assignment) && isDetached(body, assignment) ? undefined : body;
}

const PRESENCE = {
  adds: { exemption: 'adds-exemption', enrollment: 'adds-enrollment' },
  ends: { exemption: 'ends-exemption', enrollment: 'ends-enrollment' },
} as const;

function presenceOf(attachment: Attachment, change: 'adds' | 'ends'): Bearing {
  const named = referenceKeysOf(attachment);
  return { members: named.length === 0 ? undefined : named, what: PRESENCE[change][attachment.kind] };
}

function editOf(old: Attachment, next: Attachment): Bearing | undefined {
  const [was, is] = [referenceKeysOf(old), referenceKeysOf(next)];
  const selectsAlike = sameJson(old.properties.resourceSelectors ?? [], next.properties.resourceSelectors ?? []);
  if (selectsAlike && sameJson(was, is)) return undefined;
  return { members: was.length === 0 || is.length === 0 ? undefined : [...was, ...is], what: 'edits' };
}

interface Applying {
  readonly assignment: Assignment;
  readonly applied: AppliedPolicy;
}

function reachOf(key: string, state: ObjectLookup, { rules }: PlanContext): Applying | undefined {
  const assignment = state.get(key);
  return isAssignment(assignment) ? { assignment, applied: rules.appliedBy(assignment, state) } : undefined;
}

function changeOfReach(before?: Applying, after?: Applying): Bearing | undefined {
  if (!before && !after) return undefined;
  const modeOf = ({ assignment }: Applying) => assignment.properties.enforcementMode ?? 'Default';
  if (!before || !after || modeOf(before) !== modeOf(after)) {
    return { members: undefined, what: 'changes-rules' };
  }

  const notScopesOf = ({ assignment }: Applying) => substanceOf(assignment).notScopes;
  if (before.assignment !== after.assignment && !sameJson(notScopesOf(before), notScopesOf(after))) {
    return { members: undefined, what: 'changes-rules' };
  }
  const members = [...new Set(differingRules(before.applied, after.applied).map(({ referenceKey }) => referenceKey))];
  return members.length === 0 ? undefined : { members, what: 'changes-rules' };
}
