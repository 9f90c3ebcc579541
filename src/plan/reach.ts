// What a change to where an assignment reaches, or to an attachment, bears on.

import { covers } from '../effective/coverage.js';
import type { TenantState } from '../effective/state.js';
import { memoize, uniqueBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type Json, sameJson } from '../model/json.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../model/kinds/attachment.js';
import { type Attachment, isAssignment, isAttachment, substanceOf } from '../model/kinds/index.js';
import type { PlanContext } from './context.js';
import type { AppliedPolicy } from './coverage/rule-index.js';
import { effectGroupsOf } from './differences.js';
import type { Change, Consequence, EffectGroup, ObjectChange, Reach } from './plan.js';
import type { Successors } from './successors.js';

export function withReach(
  changes: readonly Change[],
  consequences: readonly Consequence[],
  context: PlanContext,
  successors: Successors,
): Change[] {
  const { before, after, transitions } = context;
  const takenOver = new Map(consequences.map(({ assignmentId, takeover }) => [assignmentId, takeover?.assignmentId]));
  const known = new Map<AppliedPolicy, Map<string, EffectGroup[]>>();
  const groupsOf = (assignment: Assignment, state: TenantState, attachment?: Attachment): EffectGroup[] => {
    const applied = context.rules.appliedBy(assignment, state);
    const byMembers = memoize(known, applied, () => new Map<string, EffectGroup[]>());
    const { policyDefinitionReferenceIds } = attachment?.properties ?? {};
    return memoize(byMembers, attachment ? referenceKeysOf(attachment).join() : '', () =>
      effectGroupsOf(
        applied.everywhere.filter(({ referenceId }) => covers({ policyDefinitionReferenceIds }, referenceId)),
        applied,
      ),
    );
  };
  const ofAssignment = (next: Assignment, old: Assignment | undefined): Partial<ObjectChange> => {
    if (sameJson(comparable(old), comparable(next))) return {};
    const effects = joined(groupsOf(next, after), old ? groupsOf(old, before) : []);
    const reach = { before: old && reachOf(old), after: reachOf(next) };
    return { reach, bearsOn: { enforced: isSwitchedOn(next), effects } };
  };
  const ofAttachment = (attachment: Attachment | undefined): [boolean, EffectGroup[]] => {
    if (!attachment || isExpired(attachment, context.now)) return [false, []];
    const key = assignmentKeyOf(attachment);
    const [own, gone] = [after.assignment(key), before.assignment(key)];
    if (own) return [isSwitchedOn(own), groupsOf(own, after, attachment)];
    // It ends with its assignment, but what that applied goes on under another.
    const enforcing = (successors.get(key) ?? []).flatMap((each) => after.assignment(each) ?? []).filter(isSwitchedOn);
    if (attachment.kind !== 'exemption' || !gone || enforcing.length === 0) return [false, []];
    const waived = new Set(groupsOf(gone, before, attachment).flatMap(({ policies }) => policies));
    const carried = enforcing
      .map((each) => groupsOf(each, after))
      .reduce(joined)
      .map((group) => ({ ...group, policies: group.policies.filter((each) => waived.has(each)) }));
    return [true, carried.filter(({ policies }) => policies.length > 0)];
  };
  return changes.map((change): Change => {
    const { live, desired } = transitions.get(idKey(change.id)) ?? {};
    if (change.kind === 'grant') return change;
    if (isAssignment(desired)) {
      const old = before.assignment(idKey(live?.id ?? takenOver.get(change.id) ?? ''));
      return { ...change, ...ofAssignment(desired, old) };
    }
    if (!change.terms) return change;
    const [[was, earlier], [is, later]] = [
      ofAttachment([live].find(isAttachment)),
      ofAttachment([desired].find(isAttachment)),
    ];
    return { ...change, bearsOn: { enforced: was || is, effects: joined(later, earlier) } };
  });
}

function comparable(assignment: Assignment | undefined): Json {
  const { notScopes = [], overrides = [], resourceSelectors = [] } = assignment ? substanceOf(assignment) : {};
  return [notScopes, overrides, resourceSelectors];
}

/** The comparable form drops an empty list, and a selector with one selects nothing. */
function reachOf(assignment: Assignment): Reach {
  const { notScopes = [], overrides = [] } = substanceOf(assignment, String) as Partial<Reach>;
  return { notScopes, overrides, resourceSelectors: assignment.properties.resourceSelectors ?? [] };
}

function joined(these: EffectGroup[], those: EffectGroup[]): EffectGroup[] {
  if (these === those || those.length === 0) return these;
  const all = [...these, ...those];
  const keyOf = ({ effect, regional }: EffectGroup): string => `${effect} ${regional}`;
  return uniqueBy(all, keyOf).map((group) => ({
    ...group,
    policies: [...new Set(all.filter((each) => keyOf(each) === keyOf(group)).flatMap(({ policies }) => policies))],
  }));
}
