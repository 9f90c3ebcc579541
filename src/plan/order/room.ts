import { memoize, newMap } from '../../model/collections.js';
import { idKey, type ObjectKind, scopeOf, subscriptionOf } from '../../model/ids.js';
import { MAX_GRANTS_PER_GROUP, MAX_GRANTS_PER_SUBSCRIPTION, MAX_PER_SCOPE } from '../../model/limits.js';
import type { Live } from '../../model/live.js';
import { flatMapEach, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import { isObjectStep, type PendingStep, type Positions, runAfter } from '../steps/pending.js';

interface Quota<T> {
  free: number;
  /** Deletions whose place nothing has taken yet. */
  readonly freedBy: T[];
}

/** Counts objects against Azure's limits, and remembers which deletion makes room for which creation. */
export class Room<T> {
  readonly #quotas = new Map<ObjectKind, Map<string, Quota<T>>>();

  constructor(live: Live) {
    for (const object of live.objects.values()) this.#quota(object.kind, scopeOf(object.id)).free--;
    for (const grant of live.grants.values()) this.#quota('grant', grant.scope).free--;
  }

  has(kind: ObjectKind, scope: string): boolean {
    const { free, freedBy } = this.#quota(kind, scope);
    return free > 0 || freedBy.length > 0;
  }

  /** Gives the deletion that must come first, if there was no room without one. */
  take(kind: ObjectKind, scope: string): T | undefined {
    const quota = this.#quota(kind, scope);
    if (quota.free <= 0) return quota.freedBy.shift();
    quota.free--;
    return undefined;
  }

  release(kind: ObjectKind, scope: string, by: T): void {
    this.#quota(kind, scope).freedBy.push(by);
  }

  #quota(kind: ObjectKind, scope: string): Quota<T> {
    const subscription = kind === 'grant' ? subscriptionOf(scope) : undefined;
    const mostGrants = subscription ? MAX_GRANTS_PER_SUBSCRIPTION : MAX_GRANTS_PER_GROUP;
    const free = kind === 'grant' ? mostGrants : MAX_PER_SCOPE[kind];
    const ofKind = memoize(this.#quotas, kind, newMap<string, Quota<T>>);
    return memoize(ofKind, idKey(subscription ?? scope), () => ({ free, freedBy: [] }));
  }
}

/** Puts steps in an order that their edges and Azure's limits allow, with an edge from each deletion that makes room. */
export function* fitIntoLimits(
  steps: readonly PendingStep[],
  context: PlanContext,
): Work<{ placed: Positions<PendingStep>; unplaced: PendingStep[] }> {
  const room = new Room<PendingStep>(context.live);
  const present = new Set(context.live.objects.keys());
  const placed = new Map<PendingStep, number>();
  const place = (step: PendingStep): boolean => {
    for (const earlier of step.after.keys()) if (!placed.has(earlier)) return false;
    const { kind, scope, adds, removes } = footprintOf(step, present);
    if (adds && !room.has(kind, scope)) return false;
    if (adds) runAfter(step, room.take(kind, scope), { reason: 'that makes room within the limit' });
    if (removes) room.release(kind, scope, step);
    if (isObjectStep(step) && removes) present.delete(step.transition.key);
    else if (isObjectStep(step)) present.add(step.transition.key);
    placed.set(step, placed.size);
    return true;
  };
  let unplaced = [...steps];
  for (let before = Number.POSITIVE_INFINITY; unplaced.length < before; ) {
    before = unplaced.length;
    unplaced = yield* flatMapEach(unplaced, (step) => (place(step) ? [] : [step]));
  }
  return { placed, unplaced };
}

function footprintOf(
  step: PendingStep,
  present: ReadonlySet<string>,
): { kind: ObjectKind; scope: string; adds: boolean; removes: boolean } {
  if (!isObjectStep(step)) {
    const { action, scope, purpose } = step.grant;
    return { kind: 'grant', scope, adds: action === 'grant' && !purpose, removes: action === 'revoke' };
  }
  const { kind, id, key } = step.transition;
  return { kind, scope: scopeOf(id), adds: !present.has(key), removes: !step.write };
}
