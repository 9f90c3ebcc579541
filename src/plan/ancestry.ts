import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { Step } from './plan.js';
import type { View } from './situation.js';

/** The tenant once certain steps have run, with all that they wait for, and no others. */
export class Ancestry {
  readonly view: View;
  readonly #predecessors: readonly (readonly number[])[];
  readonly #writesPolicy: Uint8Array;
  readonly #hasRun: Uint8Array;
  readonly #onPolicyChange: () => void;

  /** `onPolicyChange` is called whenever a definition or set may have changed in `view`. */
  constructor(steps: readonly Step[], before: View, onPolicyChange: () => void) {
    const writes = groupBy(
      steps.filter((step) => step.kind !== 'grant'),
      ({ objectId }) => idKey(objectId),
    );
    this.#predecessors = steps.map(({ after }) => after.map((edge) => edge.step));
    this.#writesPolicy = Uint8Array.from(steps, ({ kind }) => Number(kind === 'definition' || kind === 'set'));
    this.#hasRun = new Uint8Array(steps.length);
    this.#onPolicyChange = onPolicyChange;
    this.view = (key) => {
      const last = writes.get(key)?.findLast(({ id }) => this.#hasRun[id]);
      if (last === undefined) return before(key);
      return last.action === 'write' ? last.body : undefined;
    };
  }

  /** Does `work` with these steps and their ancestors taken as run too. */
  including(ids: readonly number[], work: () => void): void {
    const added: number[] = [];
    const add = (id: number): void => {
      if (this.#hasRun[id]) return;
      this.#hasRun[id] = 1;
      added.push(id);
    };
    for (const id of ids) add(id);
    for (const id of added) for (const earlier of this.#predecessors[id] ?? []) add(earlier);
    const movesPolicies = added.some((id) => this.#writesPolicy[id]);
    if (movesPolicies) this.#onPolicyChange();
    work();
    for (const id of added) this.#hasRun[id] = 0;
    if (movesPolicies) this.#onPolicyChange();
  }
}
