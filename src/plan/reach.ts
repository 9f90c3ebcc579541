// What a change to where an assignment reaches, or to an attachment, bears on.

import { covers } from '../effective/coverage.js';
import type { TenantState } from '../effective/state.js';
import { groupBy, memoize, memoizePairs } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type Json, sameJson } from '../model/json.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../model/kinds/attachment.js';
import { type Attachment, isAssignment, isAttachment, substanceOf } from '../model/kinds/index.js';
import { mapEach, type Work } from '../model/work.js';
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
): Work<Change[]> {
  const { before, after, transitions } = context;
  const takenOver = new Map(consequences.map(({ assignmentId, takeover }) => [assignmentId, takeover?.assignmentId]));
  const lists = new EffectLists();
  const groupsOf = (assignment: Assignment, state: TenantState, attachment?: Attachment): Effects =>
    lists.of(context.rules.appliedBy(assignment, state), attachment);
  const ofAssignment = (next: Assignment, old: Assignment | undefined): Partial<ObjectChange> => {
    if (sameJson(comparable(old), comparable(next))) return {};
    const effects = lists.joined(groupsOf(next, after), old ? groupsOf(old, before) : NONE);
    const reach = { before: old && reachOf(old), after: reachOf(next) };
    return { reach, bearsOn: { enforced: isSwitchedOn(next), effects } };
  };
  const carried = new Map<string, readonly [boolean, Effects]>();
  const ofSuccessors = (key: string): readonly [boolean, Effects] =>
    memoize(carried, key, () => {
      const enforcing =
        successors
          .get(key)
          ?.flatMap((each) => after.assignment(each) ?? [])
          .filter(isSwitchedOn) ?? [];
      return [enforcing.length > 0, enforcing.map((each) => groupsOf(each, after)).reduce(lists.joined, NONE)];
    });
  const ofAttachment = (attachment: Attachment | undefined): [boolean, Effects] => {
    if (!attachment || isExpired(attachment, context.now)) return [false, NONE];
    const key = assignmentKeyOf(attachment);
    const [own, gone] = [after.assignment(key), before.assignment(key)];
    if (own) return [isSwitchedOn(own), groupsOf(own, after, attachment)];
    // It ends with its assignment, but what that applied goes on under another.
    const [goesOn, effects] = ofSuccessors(key);
    if (attachment.kind !== 'exemption' || !gone || !goesOn) return [false, NONE];
    return [true, lists.limitedTo(effects, groupsOf(gone, before, attachment))];
  };
  return mapEach(changes, (change): Change => {
    const { live, desired } = transitions.get(idKey(change.id)) ?? {};
    if (change.kind === 'grant') return change;
    if (isAssignment(desired)) {
      const old = before.assignment(idKey(live?.id ?? takenOver.get(change.id) ?? ''));
      return Object.assign({}, change, ofAssignment(desired, old));
    }
    if (!change.terms) return change;
    const [[was, earlier], [is, later]] = [
      ofAttachment([live].find(isAttachment)),
      ofAttachment([desired].find(isAttachment)),
    ];
    return Object.assign({}, change, { bearsOn: { enforced: was || is, effects: lists.joined(later, earlier) } });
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

type Effects = readonly EffectGroup[];

const NONE: Effects = [];

/** Equal lists are one object, so that thousands of changes which bear on the same policies are worked out once. */
class EffectLists {
  readonly #byContent = new Map<string, Effects>();
  readonly #byMembers = new Map<AppliedPolicy, Map<string, Effects>>();

  /** Of the members that an attachment covers, or else of all. */
  of(applied: AppliedPolicy, attachment?: Attachment): Effects {
    const known = memoize(this.#byMembers, applied, () => new Map<string, Effects>());
    const { policyDefinitionReferenceIds } = attachment?.properties ?? {};
    return memoize(known, attachment ? referenceKeysOf(attachment).join() : '', () => {
      const rules = applied.everywhere.filter(({ referenceId }) =>
        covers({ policyDefinitionReferenceIds }, referenceId),
      );
      return this.#interned(effectGroupsOf(rules, applied));
    });
  }

  readonly joined = memoizePairs((these: Effects, those: Effects): Effects => {
    const alike = groupBy([...these, ...those], ({ effect, regional }) => `${effect} ${regional}`);
    return this.#interned(
      [...alike.values()].map((groups) => ({
        ...(groups[0] as EffectGroup),
        policies: [...new Set(groups.flatMap(({ policies }) => policies))],
      })),
    );
  });

  /** The first list, with only the policies that the second has too. */
  readonly limitedTo = memoizePairs((these: Effects, those: Effects): Effects => {
    const named = new Set(those.flatMap(({ policies }) => policies));
    const limited = these.map((group) => ({ ...group, policies: group.policies.filter((each) => named.has(each)) }));
    return this.#interned(limited.filter(({ policies }) => policies.length > 0));
  });

  #interned(effects: Effects): Effects {
    return memoize(this.#byContent, JSON.stringify(effects), () => effects);
  }
}
