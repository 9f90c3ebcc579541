// Azure's latest record of compliance, resource by resource.

import { memoize } from '../model/collections.js';
import { idKey, nameOf } from '../model/ids.js';
import { itemsIn } from '../model/json.js';
import { graphPages } from './graph.js';
import { type Caller, type PolicyState, statesAt } from './policy-insights.js';
import { complianceByResource, ID_ABBREVIATIONS } from './queries.js';

export type MemberState = Pick<PolicyState, 'assignmentId' | 'referenceId' | 'state'>;

/** All text is in lower case. */
export interface ResourceStates {
  readonly id: string;
  readonly states: readonly MemberState[];
  /** Milliseconds since the epoch; not a number if Azure does not say. */
  readonly judgedAt: number;
}

/** From Resource Graph, which leaves out in silence what the caller may not read. `subscriptions` are scopes. */
export async function* searchCompliance(
  { azure, signal }: Caller,
  subscriptions: readonly string[],
): AsyncGenerator<ResourceStates> {
  const known = new Map<string, MemberState>();
  const options = { subscriptions: subscriptions.map(nameOf), signal };
  for await (const page of graphPages(azure, complianceByResource(), options))
    for (const { id, states, judgedAt } of page)
      yield {
        id: idKey(String(id)),
        states: itemsIn(states).map((text) => memoize(known, String(text), () => stateFrom(String(text)))),
        judgedAt: Date.parse(String(judgedAt)),
      };
}

/** The same from Policy Insights, which has a row for each state, and so suits only a small scope. */
export async function* listCompliance(caller: Caller, scope: string): AsyncGenerator<ResourceStates> {
  for await (const state of statesAt(caller, scope))
    yield { id: idKey(state.resourceId), states: [state], judgedAt: state.judgedAt };
}

function stateFrom(text: string): MemberState {
  const [, state = '', short = '', referenceId = ''] = /^(\S*) (.*?\/\/[^/]*)\/(.*)$/s.exec(text) ?? [];
  const [[assignments = '', marker = ''] = [], [groups = '', start = ''] = []] = ID_ABBREVIATIONS;
  const assignmentId = (short.startsWith(start) ? groups + short.slice(start.length) : short).replace(
    marker,
    assignments,
  );
  return { state, assignmentId, referenceId };
}
