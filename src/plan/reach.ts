// What a change to where an assignment reaches, or to an attachment, bears on.

import { covers } from '../effective/coverage.js';
import type { TenantState } from '../effective/state.js';
import { groupBy, memoize, memoizePairs, newMap } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type Json, sameJson } from '../model/json.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired, referenceKeysOf } from '../model/kinds/attachment.js';
import { type Attachment, isAssignment, isAttachment, type PolicyObject, substanceOf } from '../model/kinds/index.js';
import { mapEach, QUICK, type Work } from '../model/work.js';
import type { PlanContext } from './context.js';
import type { AppliedPolicy } from './coverage/rule-index.js';
import { effectGroupsOf, effectsKeyOf } from './differences.js';
import type { Change, Consequence, EffectGroup, ObjectChange, Reach } from './plan.js';
import type { Successors } from './successors.js';

export function withReach(
  changes: readonly Change[],
  consequences: readonly Consequence[],
  context: PlanContext,
  successors: Successors,
): Work<Change[]> {
  const takenOver = new Map(consequences.map(({ assignmentId, takeover }) => [assignmentId, takeover?.assignmentId]));
  const finder = new ReachFinder(context, successors);
  return mapEach(
    changes,
    (change): Change => {
      if (change.kind === 'grant') return change;
      const { live, desired } = context.transitions.get(idKey(change.id)) ?? {};
      if (isAssignment(desired)) {
        const old = context.before.assignment(idKey(live?.id ?? takenOver.get(change.id) ?? ''));
        return Object.assign({}, change, finder.ofAssignment(desired, old));
      }
      return change.terms ? Object.assign({}, change, { bearsOn: finder.ofAttachment(live, desired) }) : change;
    },
    QUICK,
  );
}

type BearsOn = NonNullable<ObjectChange['bearsOn']>;
type Effects = readonly EffectGroup[];

const NONE: Effects = [];
const NOTHING: BearsOn = { enforced: false, effects: NONE };

class ReachFinder {
  readonly #context: PlanContext;
  readonly #successors: Successors;
  readonly #lists = new EffectLists();
  readonly #carried = new Map<string, BearsOn>();
  readonly #enforced = new Map<string, BearsOn>();

  constructor(context: PlanContext, successors: Successors) {
    this.#context = context;
    this.#successors = successors;
  }

  ofAssignment(next: Assignment, old: Assignment | undefined): Partial<ObjectChange> {
    if (sameJson(comparable(old), comparable(next))) return {};
    const { before, after } = this.#context;
    const effects = this.#lists.joined(this.#groupsOf(next, after), old ? this.#groupsOf(old, before) : NONE);
    const reach = { before: old && reachOf(old), after: reachOf(next) };
    return { reach, bearsOn: { enforced: isSwitchedOn(next), effects } };
  }

  ofAttachment(live: PolicyObject | undefined, desired: PolicyObject | undefined): BearsOn {
    const was = this.#coveredBy(live);
    const is = this.#coveredBy(desired);
    return { enforced: was.enforced || is.enforced, effects: this.#lists.joined(is.effects, was.effects) };
  }

  #coveredBy(attachment: PolicyObject | undefined): BearsOn {
    const { before, after, now } = this.#context;
    if (!isAttachment(attachment) || isExpired(attachment, now)) return NOTHING;
    const key = assignmentKeyOf(attachment);
    const own = after.assignment(key);
    if (own) return { enforced: isSwitchedOn(own), effects: this.#groupsOf(own, after, attachment) };
    // It ends with its assignment, but what that applied goes on under another.
    const gone = before.assignment(key);
    if (attachment.kind !== 'exemption' || !gone) return NOTHING;
    const { enforced, effects } = this.#carriedOn(key);
    if (!enforced) return NOTHING;
    return { enforced, effects: this.#lists.limitedTo(effects, this.#groupsOf(gone, before, attachment)) };
  }

  /** What the successors of an assignment enforce. */
  #carriedOn(key: string): BearsOn {
    return memoize(this.#carried, key, () => {
      const enforcing = (this.#successors.get(key) ?? []).map(this.#enforcedBy).filter(({ enforced }) => enforced);
      const lists = [...new Set(enforcing.map(({ effects }) => effects))];
      return { enforced: lists.length > 0, effects: this.#lists.allJoined(lists) };
    });
  }

  readonly #enforcedBy = (key: string): BearsOn =>
    memoize(this.#enforced, key, () => {
      const { after } = this.#context;
      const assignment = after.assignment(key);
      if (!assignment || !isSwitchedOn(assignment)) return NOTHING;
      return { enforced: true, effects: this.#groupsOf(assignment, after) };
    });

  #groupsOf(assignment: Assignment, state: TenantState, attachment?: Attachment): Effects {
    return this.#lists.of(this.#context.rules.appliedBy(assignment, state), attachment);
  }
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

/** Equal lists are one object, so that thousands of changes which bear on the same policies are worked out once. */
class EffectLists {
  readonly #byContent = new Map<string, Effects>();
  readonly #numbers = new Map<Effects, number>();
  readonly #byParts = new Map<string, Effects>();
  readonly #byEffects = new Map<string, Map<string, Effects>>();
  readonly #byMembers = new Map<AppliedPolicy, Map<string, Effects>>();

  /** Of the members that an attachment covers, or else of all. */
  of(applied: AppliedPolicy, attachment?: Attachment): Effects {
    const known = memoize(this.#byMembers, applied, () =>
      memoize(this.#byEffects, effectsKeyOf(applied), newMap<string, Effects>),
    );
    const { policyDefinitionReferenceIds } = attachment?.properties ?? {};
    return memoize(known, attachment ? referenceKeysOf(attachment).join() : '', () => {
      const rules = applied.everywhere.filter(({ referenceId }) =>
        covers({ policyDefinitionReferenceIds }, referenceId),
      );
      return this.#interned(effectGroupsOf(rules, applied));
    });
  }

  readonly joined = memoizePairs((these: Effects, those: Effects): Effects => this.allJoined([these, those]));

  allJoined(lists: readonly Effects[]): Effects {
    const key = lists.map((list) => memoize(this.#numbers, list, () => this.#numbers.size)).join();
    return memoize(this.#byParts, key, () => {
      const alike = groupBy(lists.flat(), ({ effect, regional }) => `${effect} ${regional}`);
      return this.#interned(
        [...alike.values()].map((groups) => ({
          ...(groups[0] as EffectGroup),
          policies: [...new Set(groups.flatMap(({ policies }) => policies))],
        })),
      );
    });
  }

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
