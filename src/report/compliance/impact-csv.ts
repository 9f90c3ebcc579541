import type { Impact, ImpactFinding, MemberImpact } from '../../compliance/impact/result.js';
import { memoize } from '../../model/collections.js';
import { nameOf, resourceGroupOf, subscriptionOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import { cells, headerLine } from '../csv.js';
import type { Places } from '../places.js';

const COLUMNS = [
  ...['resource', 'type', 'subscription', 'subscriptionName', 'resourceGroup'],
  ...['impact', 'assignment', 'referenceId', 'policy', 'policyDisplayName', 'effect', 'reason'],
];

/** A row for each thing that a member does to a resource. */
export function* impactAsCsv({ resources, members }: Impact, places: Places): Generator<string> {
  yield headerLine(COLUMNS);
  const written = new Map<ImpactFinding, string>();
  const cellsOf = ({ kind, member, reason }: ImpactFinding): string => {
    const { assignmentId, referenceId, policy, displayName, effect } = members[member] as MemberImpact;
    return cells([kind, assignmentId, referenceId, policy, displayName, effectName(effect), reason]);
  };
  for (const { id, type, findings } of resources) {
    const subscription = subscriptionOf(id) ?? '';
    const place = cells([id, type, nameOf(subscription), places.name(subscription), nameOf(resourceGroupOf(id) ?? '')]);
    yield findings.map((each) => `${place},${memoize(written, each, () => cellsOf(each))}\r\n`).join('');
  }
}
