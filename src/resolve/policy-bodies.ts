import { memoize } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Policy } from '../model/kinds/index.js';
import { isAssignment, kindOf } from '../model/kinds/index.js';
import type { FailedRead } from '../model/live.js';
import { readOf } from '../model/live.js';
import type { ResolveContext } from './context.js';

/** How the reading of a policy and its members stands. An absent body shows as a gap in the catalog. */
export type Bodies = 'read' | 'pending' | { readonly id: string; readonly failure: FailedRead };

/** Reads a policy with all its members, once for however many assignments use it. */
export class PolicyBodies {
  readonly #context: ResolveContext;
  readonly #states = new Map<string, Bodies>();

  constructor(context: ResolveContext) {
    this.#context = context;
  }

  /** For a policy that was found by name, whose own body is therefore at hand in each of these versions. */
  readMembers(id: string, pins: readonly (string | undefined)[]): Bodies {
    const read = (pin: string | undefined) =>
      memoize(this.#states, `${idKey(id)} ${pin ?? ''}`, () => {
        const policy = this.#context.catalog(id, pin)?.policy;
        return policy && !this.#context.desired.has(idKey(id)) ? this.readReferences(policy) : 'read';
      });
    return worstOf(pins.map(read));
  }

  /** All that a live object's body refers to: a set's members, or each version of an assignment's policy. */
  readReferences(object: Policy | Assignment): Bodies {
    const states = kindOf(object.kind)
      .references(object)
      .map(({ id, pin }) => {
        const state = this.readOne(id, pin);
        return state === 'read' && isAssignment(object) ? this.readMembers(id, [pin]) : state;
      });
    return worstOf(states);
  }

  readOne(id: string, pin: string | undefined): Bodies {
    const { live, wants } = this.#context;
    if (live.offline || live.objects.has(idKey(id))) return 'read';
    const outcome = wants.ask(readOf(id, pin));
    if (outcome === undefined) return 'pending';
    return outcome.status === 'failed' ? { id, failure: outcome } : 'read';
  }
}

function worstOf(states: readonly Bodies[]): Bodies {
  return states.find((state) => state === 'pending') ?? states.find((state) => state !== 'read') ?? 'read';
}
