// An exemption's step keeps its order only with the steps that it does not commute with. Thousands of exemptions thus
// run side by side, and hold up nothing that they do not bear on.
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, scopeOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import { type Exemption, isExpired } from '../../model/kinds/exemption.js';
import { substanceOf } from '../../model/kinds/index.js';
import type { Guard } from '../coverage/guard.js';
import { differingRules, type Profile } from '../coverage/profiles.js';
import { membersOf } from '../coverage/waivers.js';
import type { World } from '../coverage/world.js';
import { type ObjectDraft, runAfter } from '../scripts/draft.js';
import type { Situation } from '../situation.js';

/** What one step does to one assignment. */
interface Touch {
  readonly draft: ObjectDraft;
  readonly position: number;
  /** The reference keys concerned. Undefined means all. */
  readonly members: ReadonlySet<string> | undefined;
  readonly what: 'adds-exemption' | 'ends-exemption' | 'edits-exemption' | 'changes-rules';
}

export function addExemptionEdges(
  drafts: readonly ObjectDraft[],
  handingOver: ReadonlySet<ObjectDraft>,
  { situation, guard }: { readonly situation: Situation; readonly guard: Guard },
): void {
  for (const touches of touchesByAssignment(drafts, situation, guard).values()) {
    const exemptions = touches.filter(({ draft }) => draft.transition.kind === 'exemption');
    for (const other of touches) {
      if (other.draft.transition.kind !== 'exemption') for (const exemption of exemptions) keepOrder(other, exemption);
    }
    // Of two new exemptions that overlap, the first is the one that lets go, so with a handover even they keep order.
    const likeStepsCommute = !exemptions.some(({ draft }) => handingOver.has(draft));
    const byScope = groupBy(exemptions, ({ draft }) => idKey(scopeOf(draft.transition.key)));
    for (const touch of exemptions) {
      for (const other of situation.live.tree
        .lineage(scopeOf(touch.draft.transition.key))
        .flatMap((key) => byScope.get(key) ?? [])) {
        if (!likeStepsCommute || touch.what !== other.what || touch.what === 'edits-exemption') keepOrder(touch, other);
      }
    }
  }
}

function keepOrder(a: Touch, b: Touch): void {
  const [first, second] = a.position < b.position ? [a, b] : [b, a];
  if (first.members && second.members && ![...first.members].some((member) => second.members?.has(member))) return;
  runAfter(second.draft, first.draft, { reason: 'both decide what the assignment enforces at that scope' });
}

function touchesByAssignment(drafts: readonly ObjectDraft[], situation: Situation, guard: Guard): Map<string, Touch[]> {
  const exemptionsOf = (draft: ObjectDraft): Exemption[] =>
    [draft.transition.live, draft.write?.body].filter((body) => body?.kind === 'exemption');
  const watched = new Set(drafts.flatMap(exemptionsOf).map((each) => idKey(each.properties.policyAssignmentId)));
  const world = guard.start();
  const touches = new Map<string, Touch[]>();
  for (const [position, draft] of drafts.entries()) {
    const { key, kind } = draft.transition;
    const previous = world.view(key);
    const assignments =
      kind === 'exemption' ? [] : world.assignmentsMovedBy(key, draft.write?.body).filter((each) => watched.has(each));
    const before = assignments.map((each) => reachOf(each, world));
    world.set(key, draft.write?.body);
    for (const [index, assignment] of assignments.entries()) {
      const change = changeOfReach(before[index], reachOf(assignment, world));
      if (change) addTo(touches, assignment, { draft, position, ...change });
    }
    if (kind !== 'exemption') continue;
    const [old, next] = [previous, draft.write?.body].map((body) =>
      body?.kind === 'exemption' && !isExpired(body, situation.now) ? body : undefined,
    );
    const assignment = idKey((old ?? next)?.properties.policyAssignmentId ?? '');
    const change = changeOfExemption(old, next);
    if (change) addTo(touches, assignment, { draft, position, ...change });
  }
  return touches;
}

function changeOfExemption(old?: Exemption, next?: Exemption): Pick<Touch, 'members' | 'what'> | undefined {
  const lists = [old, next].flatMap((exemption) => (exemption ? [membersOf(exemption)] : []));
  const selectsAlike = sameJson(old?.properties.resourceSelectors ?? [], next?.properties.resourceSelectors ?? []);
  if (lists.length === 0 || (lists.length === 2 && sameJson(lists[0], lists[1]) && selectsAlike)) return undefined;
  const members = lists.some((list) => list.length === 0) ? undefined : new Set(lists.flat());
  return { members, what: old && next ? 'edits-exemption' : old ? 'ends-exemption' : 'adds-exemption' };
}

interface Reach {
  readonly assignment: Assignment;
  readonly profile: Profile;
}

function reachOf(key: string, world: World): Reach | undefined {
  const [assignment, profile] = [world.view(key), world.profileOf(key)];
  return assignment?.kind === 'assignment' && profile ? { assignment, profile } : undefined;
}

function changeOfReach(before?: Reach, after?: Reach): Omit<Touch, 'draft' | 'position'> | undefined {
  if (!before && !after) return undefined;
  if (!before || !after || isEnforcing(before.assignment) !== isEnforcing(after.assignment)) {
    return { members: undefined, what: 'changes-rules' };
  }

  const notScopesOf = ({ assignment }: Reach) => substanceOf(assignment).notScopes;
  if (before.assignment !== after.assignment && !sameJson(notScopesOf(before), notScopesOf(after))) {
    return { members: undefined, what: 'changes-rules' };
  }
  const members = new Set(differingRules(before.profile, after.profile).map(({ referenceKey }) => referenceKey));
  return members.size === 0 ? undefined : { members, what: 'changes-rules' };
}
