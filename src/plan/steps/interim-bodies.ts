// Bodies that an object has only for a moment.
import { uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { type Assignment, hasIdentity, userIdentityOf } from '../../model/kinds/assignment.js';
import { withProperties } from '../../model/kinds/index.js';
import type { Member, PolicySet } from '../../model/kinds/set.js';

const referenceKey = (member: Member): string => member.policyDefinitionReferenceId.toLowerCase();

/** The live members whose reference IDs the desired set does not use. */
export function departingMembers(live: PolicySet, desired: PolicySet): Member[] {
  const staying = new Set(desired.properties.policyDefinitions.map(referenceKey));
  return live.properties.policyDefinitions.filter((member) => !staying.has(referenceKey(member)));
}

/** The desired set with twins in place of replaced members, and, if `live` is given, with its departing members too. */
export function interimSet(desired: PolicySet, detours: ReadonlyMap<string, string>, live?: PolicySet): PolicySet {
  const members = desired.properties.policyDefinitions.map((member) => ({
    ...member,
    policyDefinitionId: detours.get(idKey(member.policyDefinitionId)) ?? member.policyDefinitionId,
  }));
  if (!live) return withProperties(desired, { policyDefinitions: members });
  const groups = [desired, live].flatMap((set) => set.properties.policyDefinitionGroups ?? []);
  return withProperties(desired, {
    policyDefinitions: [...members, ...departingMembers(live, desired)],
    policyDefinitionGroups: groups.length > 0 ? uniqueBy(groups, (group) => group.name.toLowerCase()) : undefined,
  });
}

/**
 * The live assignment, silenced. It keeps its identity, and sheds the overrides and messages that would be refused if
 * its set has already lost their members.
 */
export function switchedOff(live: Assignment, desired: Assignment): Assignment {
  const { policyDefinitionId, definitionVersion, parameters, assignmentType } = live.properties;
  const { displayName, description, metadata } = desired.properties;
  const holder = hasIdentity(live) ? live : desired;
  const user = userIdentityOf(holder);
  return {
    kind: 'assignment',
    id: desired.id,
    location: live.location ?? desired.location,
    identity: holder.identity && {
      type: holder.identity.type,
      userAssignedIdentities: user ? { [user]: {} } : undefined,
    },
    properties: {
      ...{ displayName, description, metadata, policyDefinitionId, definitionVersion, parameters, assignmentType },
      enforcementMode: 'DoNotEnforce',
    },
  };
}

/** An update keeps an identity that the body leaves out, and is refused if it drops the location. */
export function asUpdateOf(live: Assignment, desired: Assignment): Assignment {
  if (hasIdentity(desired)) return desired;
  return { ...desired, location: live.location, identity: hasIdentity(live) ? { type: 'None' } : desired.identity };
}
