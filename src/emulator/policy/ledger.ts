import { memoize } from '../../model/collections.js';
import { idKey, subscriptionOf } from '../../model/ids.js';
import { pathAbove } from '../address.js';
import type { PolicyState } from './states.js';

/** The compliance data that one reader sees. A subscription is evaluated when it is first read after an evaluation. */
export class Ledger {
  readonly #evaluate: (subscription: string) => readonly PolicyState[];
  readonly #states = new Map<string, readonly PolicyState[]>();
  /** The editions in which assignments came or went, and in which scopes were evaluated, since the last cycle. */
  readonly #assignedIn = new Map<string, number>();
  readonly #evaluatedIn = new Map<string, number>();
  #edition = 0;

  constructor(evaluate: (subscription: string) => readonly PolicyState[]) {
    this.#evaluate = evaluate;
  }

  /** Stays the same for as long as the data does. */
  get edition(): number {
    return this.#edition;
  }

  /** An assignment that is new, or gone, has no data. */
  forgetAssignment(id: string): void {
    this.#assignedIn.set(idKey(id), ++this.#edition);
  }

  noteEvaluation(scope: string): void {
    this.#evaluatedIn.set(idKey(scope), ++this.#edition);
    this.#states.delete(idKey(subscriptionOf(scope) ?? ''));
  }

  /** Everything has been evaluated. */
  noteCycle(): void {
    this.#edition++;
    for (const map of [this.#states, this.#assignedIn, this.#evaluatedIn]) map.clear();
  }

  statesIn(subscription: string): readonly PolicyState[] {
    const states = memoize(this.#states, idKey(subscription), () => this.#evaluate(subscription));
    return this.#assignedIn.size === 0 ? states : states.filter((state) => this.#isKnown(state));
  }

  #isKnown({ policyAssignmentId, resourceId }: PolicyState): boolean {
    const since = this.#assignedIn.get(policyAssignmentId);
    if (since === undefined) return true;
    return [resourceId, ...pathAbove(resourceId)].some((scope) => (this.#evaluatedIn.get(scope) ?? 0) > since);
  }
}
