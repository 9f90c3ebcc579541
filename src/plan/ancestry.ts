// The tenant as each step may first meet it: after all that it waits for, and no other step.

import type { ObjectLookup, TenantState } from '../effective/state.js';
import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { isDefinition, isSet, type PolicyObject } from '../model/kinds/index.js';
import { createPolicyLookup, type PolicyLookup } from '../model/policy-lookup.js';
import { isOnObject, type Step } from './plan.js';

/** Steps whose first `depth` predecessors have run, once `adds` have. */
interface Branch {
  readonly adds: readonly number[];
  readonly steps: readonly Step[];
  readonly depth: number;
}

/** How far the walk had come, so that it can go back there. */
interface Checkpoint {
  readonly count: number;
  readonly findPolicy: PolicyLookup;
}

const NONE = -1;

export class Ancestry implements ObjectLookup {
  findPolicy: PolicyLookup;
  readonly #steps: readonly Step[];
  readonly #before: TenantState;
  /** The last step on each object, and for each step the one before it on the same object. */
  readonly #lastWrites = new Map<string, number>();
  readonly #earlierWrites: Int32Array;
  readonly #bodies: readonly (PolicyObject | undefined)[];
  readonly #hasRun: Uint8Array;
  /** The steps that are taken as run, in the order in which they were added. */
  readonly #run: Step[] = [];

  /** Each step comes after those that it waits for. */
  constructor(steps: readonly Step[], before: TenantState) {
    this.findPolicy = before.findPolicy;
    this.#steps = steps;
    this.#before = before;
    this.#bodies = steps.map((step) => (step.action === 'write' ? step.body : undefined));
    this.#hasRun = new Uint8Array(steps.length);
    this.#earlierWrites = new Int32Array(steps.length);
    for (const { id, objectId } of steps.filter(isOnObject)) {
      const key = idKey(objectId);
      this.#earlierWrites[id] = this.#lastWrites.get(key) ?? NONE;
      this.#lastWrites.set(key, id);
    }
  }

  get(key: string): PolicyObject | undefined {
    for (let id = this.#lastWrites.get(key) ?? NONE; id !== NONE; id = this.#earlierWrites[id] as number) {
      if (this.#hasRun[id]) return this.#bodies[id];
    }
    return this.#before.get(key);
  }

  /**
   * Gives every step once, with this state set to its ancestors. Predecessors are taken as run one by one, those with the
   * most ancestors first, so that thousands of steps which wait for the same writes share the search for theirs.
   */
  *eachStep(): Generator<Step> {
    const predecessors = byAncestors(this.#steps);
    const nextOf = (depth: number) => (step: Step) => predecessors[step.id]?.[depth];
    const followers = groupBy(this.#steps, nextOf(0));
    const pending: (Branch | Checkpoint)[] = [{ adds: [], steps: followers.get(undefined) ?? [], depth: 0 }];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if ('count' in next) {
        while (this.#run.length > next.count) this.#hasRun[(this.#run.pop() as Step).id] = 0;
        this.findPolicy = next.findPolicy;
        continue;
      }
      pending.push({ count: this.#run.length, findPolicy: this.findPolicy });
      this.#include(next.adds);
      const { depth } = next;
      for (const [id, steps] of groupBy(next.steps, nextOf(depth))) {
        if (id !== undefined) {
          const adds = steps.length > 1 ? [id] : (predecessors[(steps[0] as Step).id] ?? []).slice(depth);
          pending.push({ adds, steps, depth: depth + adds.length });
          continue;
        }
        for (const step of steps) {
          yield step;
          const own = followers.get(step.id);
          if (own) pending.push({ adds: [step.id], steps: own, depth: 1 });
        }
      }
    }
  }

  /** Takes these steps and their ancestors as run. */
  #include(ids: readonly number[]): void {
    const add = (id: number): void => {
      if (this.#hasRun[id]) return;
      this.#hasRun[id] = 1;
      this.#run.push(this.#steps[id] as Step);
    };
    let [at, writesPolicy] = [this.#run.length, false];
    for (const id of ids) add(id);
    for (let step = this.#run[at]; step !== undefined; step = this.#run[++at]) {
      writesPolicy ||= isDefinition(step) || isSet(step);
      for (const edge of step.after) add(edge.step);
    }
    if (writesPolicy) this.findPolicy = createPolicyLookup((key) => this.get(key), this.#before.builtIns);
  }
}

/** The predecessors of each step, those with the most ancestors first. */
function byAncestors(steps: readonly Step[]): number[][] {
  // An ancestor counts once for each path to it, which is near enough to choose by.
  const weights = new Float64Array(steps.length);
  const weightOf = (id: number): number => weights[id] ?? 0;
  return steps.map(({ id, after }) => {
    const ids = after.map(({ step }) => step);
    weights[id] = ids.reduce((sum, each) => sum + weightOf(each), 1);
    return ids.sort((a, b) => weightOf(b) - weightOf(a) || b - a);
  });
}
