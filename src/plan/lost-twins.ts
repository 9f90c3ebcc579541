// A killed run's twins may be too fresh for any list. But a twin's name follows from its body, so it can be asked for.
import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { withProperties } from '../model/kinds/index.js';
import { readKey } from '../model/live.js';
import { stampOf } from '../model/stamp.js';
import { disowned } from './others-exemptions.js';
import type { Situation } from './situation.js';
import { asTwin } from './stamping.js';
import { isLeftoverTwin, ofKind } from './transitions.js';
import { exemptionsToCopy } from './twins.js';

/** No killed run leaves so many objects all missing, so this is a first deployment, and needs its reads for itself. */
const MANY_MISSING = 50;

/** The IDs of the twins that a run of the same files would have made for the objects that seemed to be changing. */
export function possibleTwins(situation: Situation): string[] {
  const { transitions, live, desired } = situation;
  if (transitions.size > MANY_MISSING && [...transitions.values()].every((each) => !each.live)) return [];
  const leftovers = [...transitions.values()].filter(isLeftoverTwin).flatMap((each) => each.live ?? []);
  const twinsOf = groupBy(leftovers, (twin) => idKey(stampOf(twin)?.twinOf ?? ''));
  const standInsFor = (id: string): string[] => (twinsOf.get(idKey(id)) ?? []).map((twin) => twin.id);
  const wasDoubted = (id: string): boolean => live.outcomes.has(readKey({ what: 'object', id }));
  const bodies: PolicyObject[] = [];
  for (const { id, desired: body } of ofKind(transitions, 'assignment')) {
    if (!body || !wasDoubted(id)) continue;
    const policy = body.properties.policyDefinitionId;
    for (const policyDefinitionId of [policy, ...standInsFor(policy)])
      bodies.push(withProperties(body, { policyDefinitionId }));
  }
  for (const { id, desired: body } of ofKind(transitions, 'exemption')) {
    if (body && wasDoubted(id)) bodies.push(disowned(body));
  }
  for (const [key, exemptions] of leftovers.length > 0 ? exemptionsToCopy(situation) : []) {
    for (const policyAssignmentId of standInsFor(key)) {
      for (const exemption of exemptions) bodies.push(withProperties(disowned(exemption), { policyAssignmentId }));
    }
  }
  return bodies.map((body) => asTwin(body, desired.ownership).id).filter((id) => !live.objects.has(idKey(id)));
}
