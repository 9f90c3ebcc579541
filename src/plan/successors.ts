import { addTo, groupBy, memoizePairs } from '../model/collections.js';
import { idKey, nameOf, sameId, scopeKeyOf, scopeOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { originalIdOf } from '../model/stamp.js';
import type { Work } from '../model/work.js';
import type { PlanContext } from './context.js';
import type { AppliedPolicy, Members } from './coverage/rule-index.js';
import { progressOf } from './recover.js';
import { ofKind, previousKeysOf, type Transition } from './transitions.js';

/** For the key of each assignment that goes, the keys of the assignments that carry on its work. */
export type Successors = ReadonlyMap<string, readonly string[]>;

type Wanted = Transition<Assignment> & { readonly desired: Assignment };

/**
 * A successor that an earlier, killed run created looks unchanged, so likeness is judged from the assignments
 * themselves, not from what this run changes.
 */
export function* findSuccessors(context: PlanContext): Work<Successors> {
  const assignments = ofKind(context.transitions, 'assignment');
  const leaving = assignments.flatMap(({ live, desired }) => (live && !desired ? [live] : []));
  const successors = new Map<string, string[]>();
  if (leaving.length === 0) return successors;
  const wanted = assignments.filter((each): each is Wanted => each.desired !== undefined);
  const overlapping = overlapIndex(
    wanted.map((each) => new Candidate(each, context)),
    context,
  );
  const sharesARule = memoizePairs(haveARuleInCommon);
  const carriesMost = memoizePairs(keepsMostSettings);
  const overlap = (was: AppliedPolicy, is: AppliedPolicy): boolean => {
    for (const one of was.regions)
      for (const other of is.regions) if (sharesARule(one.members, other.members)) return true;
    return false;
  };
  for (const old of leaving) {
    const changed: Wanted[] = [];
    const unchanged: Wanted[] = [];
    const [key, original, was] = [
      idKey(old.id),
      idKey(originalIdOf(old)),
      context.rules.appliedBy(old, context.before),
    ];
    for (const candidate of overlapping(scopeOf(old.id))) {
      const { transition: next, previousKeys, applied: is } = candidate;
      if (next.key === original || previousKeys.includes(key)) changed.push(next);
      else if (!overlap(was, is)) continue;
      else if (candidate.isTouched) changed.push(next);
      else if (isAlike(old, next.desired) || carriesMost(was, is)) unchanged.push(next);
    }
    const onePerScope = [...groupBy(unchanged, (next) => scopeKeyOf(next.id)).values()].flatMap(newestOf);
    const keys = changed.concat(onePerScope).map((next) => next.key);
    if (keys.length > 0) successors.set(key, keys);
    yield;
  }
  return successors;
}

/** An assignment that stays or comes. It is compared with every one that goes from above or below it. */
class Candidate {
  readonly id: string;
  readonly transition: Wanted;
  readonly previousKeys: readonly string[];
  readonly #context: PlanContext;
  #applied: AppliedPolicy | undefined;
  #isTouched: boolean | undefined;

  constructor(transition: Wanted, context: PlanContext) {
    this.id = transition.id;
    this.transition = transition;
    this.previousKeys = previousKeysOf(transition);
    this.#context = context;
  }

  get isTouched(): boolean {
    this.#isTouched ??= this.#context.isTouched(this.transition.key);
    return this.#isTouched;
  }

  get applied(): AppliedPolicy {
    this.#applied ??= this.#context.rules.appliedBy(this.transition.desired, this.#context.after);
    return this.#applied;
  }
}

function haveARuleInCommon(before: Members, after: Members): boolean {
  return before.list.some(({ identities }) => identities.some((identity) => after.positions.has(identity)));
}

/** Whether half or more of the old rules apply with the same settings. */
function keepsMostSettings(before: AppliedPolicy, after: AppliedPolicy): boolean {
  if (before.selection !== after.selection) return false;
  const bySettings = groupBy(after.rules, ({ settings }) => settings);
  const carried = before.rules.filter((rule) => bySettings.get(rule.settings)?.some((each) => rule.isSameRuleAs(each)));
  return carried.length * 2 >= before.rules.length;
}

function isAlike(old: Assignment, next: Assignment): boolean {
  const samePolicy = sameId(old.properties.policyDefinitionId, next.properties.policyDefinitionId);
  const isTwin = progressOf(old).original !== undefined;
  return (
    isTwin || sameText(nameOf(old.id), nameOf(next.id)) || (samePolicy && sameId(scopeOf(old.id), scopeOf(next.id)))
  );
}

function newestOf(candidates: readonly Wanted[]): Wanted[] {
  const createdAt = ({ live }: Wanted): number => Date.parse(live?.systemData?.createdAt ?? '') || 0;
  return candidates.toSorted((a, b) => createdAt(b) - createdAt(a)).slice(0, 1);
}

/** Finds the assignments at, above or below a scope. */
export function overlapIndex<T extends { readonly id: string }>(
  assignments: readonly T[],
  { live: { tree } }: PlanContext,
): (scope: string) => T[] {
  const at = groupBy(assignments, (each) => scopeKeyOf(each.id));
  const below = new Map<string, T[]>();
  for (const each of assignments)
    for (const above of tree.lineage(scopeOf(each.id)).slice(1)) addTo(below, above, each);
  const none: T[] = [];
  return (scope) =>
    none.concat(...tree.lineage(scope).map((key) => at.get(key) ?? none), below.get(idKey(scope)) ?? none);
}

/** For the key of each successor, the assignments whose work it carries on. */
export function predecessorsOf(successors: Successors, { before }: PlanContext): Map<string, Assignment[]> {
  const byKey = new Map<string, Assignment[]>();
  for (const [old, keys] of successors) {
    const predecessor = before.get(old) as Assignment;
    for (const key of keys) addTo(byKey, key, predecessor);
  }
  return byKey;
}

/** The keys of the assignments that carry on the work of one that goes. */
export function succeedingKeys(successors: Successors): Set<string> {
  const succeeding = new Set<string>();
  for (const keys of successors.values()) for (const key of keys) succeeding.add(key);
  return succeeding;
}
