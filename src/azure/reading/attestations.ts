// What people have attested of policies with the effect `manual`. Azure deletes that along with the assignment.
import { addTo, compareText } from '../../model/collections.js';
import { idKey, subscriptionOf } from '../../model/ids.js';
import type { ReadOutcome } from '../../model/live.js';
import { absenceOrFailure, FOUND, textAt, whole } from '../errors.js';
import type { ReadContext } from './context.js';

export class Attestations {
  readonly #context: ReadContext;
  /** The key of each one's assignment, by its ID. */
  readonly #assignments = new Map<string, string>();

  constructor(context: ReadContext) {
    this.#context = context;
  }

  get byAssignment(): Map<string, string[]> {
    const ids = new Map<string, string[]>();
    for (const [id, key] of [...this.#assignments].sort(([a], [b]) => compareText(a, b))) addTo(ids, key, id);
    return ids;
  }

  /** They exist only in subscriptions. */
  async readBeneath(top: string): Promise<ReadOutcome> {
    const { tree, answers, isExcluded } = this.#context;
    const own = subscriptionOf(top);
    const nodes = own === undefined ? tree.descendants(top) : [tree.node(own) ?? { id: own }];
    const subscriptions = nodes.filter(({ id, disabled }) => subscriptionOf(id) && !disabled && !isExcluded(id));
    return whole(
      await Promise.all(subscriptions.map(({ id }) => answers.once(`attestations ${id}`, () => this.#readIn(id)))),
    );
  }

  async #readIn(subscription: string): Promise<ReadOutcome> {
    const { azure, signal } = this.#context;
    const path = `${subscription}/providers/Microsoft.PolicyInsights/attestations`;
    try {
      for (const body of await azure.list({ path, api: 'attestation', signal })) {
        this.#assignments.set(textAt(body, 'id') ?? '', idKey(textAt(body, 'properties', 'policyAssignmentId') ?? ''));
      }
      return FOUND;
    } catch (error) {
      const outcome = absenceOrFailure(error);
      // Nobody can attest where the provider is not registered.
      return outcome.status === 'failed' && outcome.code === 'MissingSubscriptionRegistration' ? FOUND : outcome;
    }
  }
}
