import { memoize, newMap } from '../../model/collections.js';
import { idKey, type ObjectKind, scopeKeyOf, subscriptionOf } from '../../model/ids.js';
import { MAX_GRANTS_PER_GROUP, MAX_GRANTS_PER_SUBSCRIPTION, MAX_PER_SCOPE } from '../../model/limits.js';
import type { Live } from '../../model/live.js';
import { QUICK, visitEach, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import { isObjectStep, type PendingStep, runAfter } from '../steps/pending.js';

/** What is left of one of Azure's limits. It remembers which deletion makes room for which creation. */
class Quota<T> {
  #free: number;
  /** Deletions whose place nothing has taken yet. */
  readonly #freedBy: T[] = [];

  constructor(limit: number) {
    this.#free = limit;
  }

  get hasRoom(): boolean {
    return this.#free > 0 || this.#freedBy.length > 0;
  }

  /** Gives the deletion that must come first, if there was no room without one. */
  take(): T | undefined {
    if (this.#free <= 0) return this.#freedBy.shift();
    this.#free--;
    return undefined;
  }

  release(by: T): void {
    this.#freedBy.push(by);
  }
}

/** Counts objects against Azure's limits. */
export class Room<T> {
  readonly #quotas = new Map<ObjectKind, Map<string, Quota<T>>>();

  constructor(live: Live) {
    for (const [key, { kind }] of live.objects) this.quotaAt(kind, scopeKeyOf(key)).take();
    for (const grant of live.grants.values()) this.quotaAt('grant', idKey(grant.scope)).take();
  }

  /** `scope` is an `idKey`. */
  quotaAt(kind: ObjectKind, scope: string): Quota<T> {
    const subscription = kind === 'grant' ? subscriptionOf(scope) : undefined;
    const mostGrants = subscription ? MAX_GRANTS_PER_SUBSCRIPTION : MAX_GRANTS_PER_GROUP;
    const limit = kind === 'grant' ? mostGrants : MAX_PER_SCOPE[kind];
    const ofKind = memoize(this.#quotas, kind, newMap<string, Quota<T>>);
    return memoize(ofKind, subscription ?? scope, () => new Quota(limit));
  }
}

/**
 * Numbers steps in an order that their edges and Azure's limits allow, with an edge from each deletion that makes room.
 */
export function* fitIntoLimits(
  steps: readonly PendingStep[],
  context: PlanContext,
): Work<{ placed: PendingStep[]; unplaced: readonly PendingStep[] }> {
  const room = new Room<PendingStep>(context.live);
  const placed: PendingStep[] = [];
  const place = (step: PendingStep): void => {
    for (const earlier of step.after.keys()) if (earlier.number === undefined) return;
    const { kind, scope, adds, removes } = footprintOf(step);
    const quota = room.quotaAt(kind, scope);
    if (adds && !quota.hasRoom) return;
    if (adds) runAfter(step, quota.take(), { reason: 'that makes room within the limit' });
    if (removes) quota.release(step);
    step.number = placed.length;
    placed.push(step);
  };
  let unplaced = steps;
  for (let before = Number.POSITIVE_INFINITY; unplaced.length < before; ) {
    before = unplaced.length;
    yield* visitEach(unplaced, place, QUICK);
    unplaced = unplaced.filter(({ number }) => number === undefined);
  }
  return { placed, unplaced };
}

function footprintOf(step: PendingStep): { kind: ObjectKind; scope: string; adds: boolean; removes: boolean } {
  if (!isObjectStep(step)) {
    const { action, scope, purpose } = step.grant;
    return { kind: 'grant', scope: idKey(scope), adds: action === 'grant' && !purpose, removes: action === 'revoke' };
  }
  const { kind, key } = step.transition;
  return { kind, scope: scopeKeyOf(key), adds: !step.previous, removes: !step.write };
}
