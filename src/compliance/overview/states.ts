// Reads how each resource stands under each member. It starts no scan, so an assignment that has had none has no states.

import {
  isQueryRefused,
  listCompliance,
  REGISTER_INSIGHTS,
  type ResourceStates,
  searchCompliance,
} from '../../azure/index.js';
import { compareText, memoize } from '../../model/collections.js';
import { COMPLIANCE_STATES, type ComplianceState } from '../../model/compliance.js';
import { subscriptionOf } from '../../model/ids.js';
import { someOf } from '../../model/wording.js';
import { memberKey } from '../members.js';
import { unlessFailed } from '../reads.js';
import { unregisteredAmong } from '../registration.js';
import { type ComplianceSession, subscriptionKeyOf, subscriptionsIn } from '../session.js';

/** All text is in lower case. */
export interface ComplianceRecord {
  readonly members: readonly { readonly assignmentId: string; readonly referenceId: string }[];
  /** By ID. */
  readonly resources: ReadonlyMap<string, Record<ComplianceState, number[]>>;
  /** When the oldest and the newest of the resources were judged. */
  readonly judged?: readonly [first: number, last: number];
  /** The subscriptions that have no states at all. */
  readonly unjudged: readonly string[];
}

/** Azure runs a query anew for each of its pages, so each is kept small. */
const SUBSCRIPTIONS_PER_QUERY = 20;
const QUERIES_AT_ONCE = 4;

export async function readCompliance(session: ComplianceSession, top: string): Promise<ComplianceRecord> {
  const subscriptions = subscriptionsIn(session, top);
  const collector = new Collector((id) => session.tenant.live.tree.contains(top, id) && !session.isExcluded(id));
  const read = (scope: string, rows: AsyncIterable<ResourceStates>): Promise<unknown> =>
    unlessFailed(session, 'compliance', scope, collector.take(rows));
  const waiting = [...subscriptions];
  const search = async (): Promise<void> => {
    while (waiting.length > 0)
      await read(top, unlessQueryRefused(searchCompliance(session, waiting.splice(0, SUBSCRIPTIONS_PER_QUERY))));
  };
  await Promise.all(Array.from({ length: QUERIES_AT_ONCE }, search));
  // Resource Graph gives no rows for what may not be read either, so such subscriptions are asked directly.
  const hasNoStates = (key: string): boolean => !collector.answered.has(key);
  const unanswered = subscriptions.filter(hasNoStates).map((key) => (subscriptionOf(top) ? top : key));
  await Promise.all(unanswered.map((scope) => read(scope, listCompliance(session, scope))));
  const unjudged = subscriptions.filter(hasNoStates);
  await reportUnregistered(session, unjudged);
  return { ...collector.record, unjudged };
}

/** As in a cloud whose Resource Graph lacks the states. */
async function* unlessQueryRefused(rows: AsyncIterable<ResourceStates>): AsyncGenerator<ResourceStates> {
  let hasBegun = false;
  try {
    for await (const row of rows) {
      hasBegun = true;
      yield row;
    }
  } catch (error) {
    if (hasBegun || !isQueryRefused(error)) throw error;
  }
}

class Collector {
  /** The subscriptions that have any state. */
  readonly answered = new Set<string>();
  readonly #isWanted: (id: string) => boolean;
  readonly #members: ComplianceRecord['members'][number][] = [];
  readonly #numbers = new Map<string, number>();
  readonly #indexed = new WeakMap<object, readonly [ComplianceState, number]>();
  readonly #resources = new Map<string, Record<ComplianceState, number[]>>();
  #judged: ComplianceRecord['judged'];

  constructor(isWanted: (id: string) => boolean) {
    this.#isWanted = isWanted;
  }

  async take(rows: AsyncIterable<ResourceStates>): Promise<void> {
    for await (const { id, states, judgedAt } of rows) {
      this.answered.add(subscriptionKeyOf(id));
      if (!this.#isWanted(id)) continue;
      const own = memoize(this.#resources, id, () => ({ nonCompliant: [], compliant: [], other: [], exempt: [] }));
      for (const each of states) {
        const [state, member] = memoize(this.#indexed, each, () => this.#indexOf(each));
        own[state].push(member);
      }
      const [first = judgedAt, last = judgedAt] = this.#judged ?? [];
      if (!Number.isNaN(judgedAt)) this.#judged = [Math.min(first, judgedAt), Math.max(last, judgedAt)];
    }
  }

  get record(): Omit<ComplianceRecord, 'unjudged'> {
    const resources = new Map([...this.#resources].sort(([a], [b]) => compareText(a, b)));
    return { members: this.#members, resources, judged: this.#judged };
  }

  #indexOf({ assignmentId, referenceId, state }: ResourceStates['states'][number]): [ComplianceState, number] {
    const key = memberKey(assignmentId, referenceId);
    const member = memoize(this.#numbers, key, () => this.#members.push({ assignmentId, referenceId }) - 1);
    return [COMPLIANCE_STATES.find((name) => name.toLowerCase() === state) ?? 'other', member];
  }
}

async function reportUnregistered(session: ComplianceSession, unjudged: readonly string[]): Promise<void> {
  const unregistered = await unregisteredAmong(session, unjudged);
  if (unregistered.length === 0) return;
  const message = `Azure has no compliance data for ${someOf(unregistered)}, where Microsoft.PolicyInsights is not registered.`;
  session.diagnostics.warn(undefined, 'report-incomplete', message, REGISTER_INSIGHTS);
}
