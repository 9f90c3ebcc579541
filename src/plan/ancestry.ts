// The tenant as each step may first meet it: after all that it waits for, and no other step.

import type { ObjectLookup, TenantState } from '../effective/state.js';
import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { isDefinition, isSet, type PolicyObject } from '../model/kinds/index.js';
import { createPolicyLookup, type PolicyLookup } from '../model/policy-lookup.js';
import { type DeleteStep, isOnObject, type Step, type WriteStep } from './plan.js';

/** How far the walk had come, so that it can go back there. */
interface Checkpoint {
  readonly count: number;
  readonly findPolicy: PolicyLookup;
}

export class Ancestry implements ObjectLookup {
  findPolicy: PolicyLookup;
  readonly #steps: readonly Step[];
  readonly #before: TenantState;
  readonly #writes: ReadonlyMap<string, readonly (WriteStep | DeleteStep)[]>;
  readonly #hasRun: Uint8Array;
  /** The steps that are taken as run, in the order in which they were added. */
  readonly #run: Step[] = [];

  /** Each step comes after those that it waits for. */
  constructor(steps: readonly Step[], before: TenantState) {
    this.findPolicy = before.findPolicy;
    this.#steps = steps;
    this.#before = before;
    this.#writes = groupBy(steps.filter(isOnObject), ({ objectId }) => idKey(objectId));
    this.#hasRun = new Uint8Array(steps.length);
  }

  get(key: string): PolicyObject | undefined {
    const last = this.#writes.get(key)?.findLast(({ id }) => this.#hasRun[id]);
    if (last === undefined) return this.#before.get(key);
    return last.action === 'write' ? last.body : undefined;
  }

  /**
   * Gives every step once, with this state set to its ancestors. A step follows on from the predecessor that has the
   * most of them, so that thousands which wait for one write share the search for what that one waits for.
   */
  *eachStep(): Generator<Step> {
    const followers = this.#byMainPredecessor();
    const pending: (Step | Checkpoint)[] = (followers.get(undefined) ?? []).toReversed();
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if ('count' in next) {
        for (const { id } of this.#run.splice(next.count)) this.#hasRun[id] = 0;
        this.findPolicy = next.findPolicy;
        continue;
      }
      pending.push({ count: this.#run.length, findPolicy: this.findPolicy });
      this.#include(next.after.map((edge) => edge.step));
      yield next;
      const own = followers.get(next.id) ?? [];
      if (own.length > 0) this.#include([next.id]);
      for (const follower of own.toReversed()) pending.push(follower);
    }
  }

  #byMainPredecessor(): Map<number | undefined, Step[]> {
    // An ancestor counts once for each path to it, which is near enough to choose by.
    const weights = new Float64Array(this.#steps.length).fill(1);
    const weightOf = (id: number | undefined): number => (id === undefined ? 0 : (weights[id] ?? 0));
    return groupBy(this.#steps, ({ id, after }) => {
      let main: number | undefined;
      for (const { step } of after) {
        weights[id] = weightOf(id) + weightOf(step);
        if (weightOf(step) >= weightOf(main)) main = step;
      }
      return main;
    });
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
