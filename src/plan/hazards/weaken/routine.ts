// The exemptions and exclusions that are everyday work, and so weaken nothing.

import type { TenantState } from '../../../effective/state.js';
import { groupBy } from '../../../model/collections.js';
import type { ExclusionPattern } from '../../../model/desired.js';
import { idKey, nameOf, scopeOf, subscriptionOf } from '../../../model/ids.js';
import { isExpired } from '../../../model/kinds/attachment.js';
import type { Exemption } from '../../../model/kinds/exemption.js';
import { isAssignment, isExemption, type PolicyObject, withProperties } from '../../../model/kinds/index.js';
import { originalIdOf, stampOf } from '../../../model/stamp.js';
import { predecessorsOf } from '../../successors.js';
import { ofKind } from '../../transitions.js';
import type { PlannedRun } from '../hazard.js';

/**
 * The tenant after the run, less what is everyday work: a new exemption that ends or is narrower than a subscription,
 * and a new match of an unchanged pattern in `notScopes`.
 */
export function withoutRoutineExemptions(run: PlannedRun): TenantState {
  const { written, after } = run;
  const [routine, isNew] = [newMatchesOfOldPatterns(run), newExemptionTest(run)];
  const writes = [...written].flatMap((key): [string, PolicyObject | undefined][] => {
    const is = after.get(key);
    if (isExemption(is)) {
      const isSmall = is.properties.expiresOn !== undefined || isBelowSubscription(scopeOf(key));
      return isSmall && isNew(is) ? [[key, undefined]] : [];
    }
    const matches = routine.get(key);
    if (!isAssignment(is) || !matches?.size) return [];
    return [
      [key, withProperties(is, { notScopes: is.properties.notScopes?.filter((scope) => !matches.has(idKey(scope))) })],
    ];
  });
  return writes.length > 0 ? after.with(writes) : after;
}

/** An exemption is not new if it is the twin of one in force, or takes the place of a namesake at a narrower scope. */
function newExemptionTest({ context: { before, now }, written, after }: PlannedRun): (exemption: Exemption) => boolean {
  const isInForce = (key: string): boolean => {
    const object = before.get(key);
    return isExemption(object) && !isExpired(object, now);
  };
  const ending = groupBy(
    [...written].filter((key) => isInForce(key) && !after.get(key)),
    nameOf,
  );
  return (exemption) => {
    const key = idKey(exemption.id);
    if (isInForce(key) || isInForce(idKey(originalIdOf(exemption)))) return false;
    return !ending.get(nameOf(key))?.some((old) => before.tree.contains(scopeOf(key), scopeOf(old)));
  };
}

function isBelowSubscription(scope: string): boolean {
  return (subscriptionOf(scope) ?? scope) !== scope;
}

/** The keys of those scopes, by the key of their assignment. */
function newMatchesOfOldPatterns({ context, successors }: PlannedRun): Map<string, Set<string>> {
  const assignments = ofKind(context.transitions, 'assignment');
  if (!assignments.some(({ entry }) => entry?.patterns)) return new Map();
  const predecessors = predecessorsOf(successors, context);
  const patterned = assignments.flatMap(({ key, live, entry, type }) => {
    if (!entry?.patterns || type === 'twin') return [];
    const earlier = live ? [live] : (predecessors.get(key) ?? []);
    const held = new Set(earlier.flatMap(({ properties }) => properties.notScopes ?? []).map(idKey));
    return { key, patterns: entry.patterns, stamps: earlier.map(stampOf), held };
  });
  // EPAC's marks and older stamps do not record patterns. There, one counts as unchanged if it has excluded something.
  const inUse = new Set(
    patterned.flatMap(({ patterns, held }) =>
      patterns.flatMap(({ hash, matches }) => (matches.some((each) => held.has(idKey(each))) ? hash : [])),
    ),
  );
  return new Map(
    patterned.map(({ key, patterns, stamps, held }) => {
      const isUnchanged = ({ hash, matches, shared }: ExclusionPattern): boolean =>
        stamps.some((stamp) => {
          if (stamp?.hash && stamp.idHash) return stamp.patterns?.includes(hash);
          return shared ? inUse.has(hash) : matches.some((each) => held.has(idKey(each)));
        });
      const matches = patterns.filter(isUnchanged).flatMap((pattern) => pattern.matches.map(idKey));
      return [key, new Set(matches.filter((scope) => !held.has(scope)))];
    }),
  );
}
