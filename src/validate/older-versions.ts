// Files that pin nothing were often written for an earlier major version of a built-in than the newest.

import type { ObjectLookup } from '../effective/state.js';
import type { Desired } from '../model/desired.js';
import { isBuiltIn, nameOf, sameId } from '../model/ids.js';
import { isSet, type Policy, type PolicyObject } from '../model/kinds/index.js';
import { type Live, type Read, readOf } from '../model/live.js';
import { listedVersions, majorOf, majorPin, versionOf } from '../model/versions.js';
import { desiredState } from './desired-state.js';
import { type Fault, show } from './fault.js';
import { faultsAgainstReferences } from './references.js';
import { memberValueFaults } from './values.js';

/**
 * Gives the pin as the remedy, where an earlier major may take what the newest refuses. Offline the fault only warns, as
 * a plan keeps whichever major the tenant holds.
 */
export function withOlderVersion(fault: Fault, object: PolicyObject, desired: Desired, lookup: ObjectLookup): Fault {
  const { policy, member } = fault.against ?? {};
  if (fault.severity !== 'error' || !policy || !isBuiltIn(policy.id) || isBuiltIn(member?.setId ?? '')) return fault;
  const version = versionOf(policy);
  const suits = (pin: string): boolean => {
    const findPolicy: ObjectLookup['findPolicy'] = (id, asked) =>
      lookup.findPolicy(id, sameId(id, policy.id) ? pin : asked);
    return !faultsOf(object, { get: (key) => lookup.get(key), findPolicy }).some(
      ({ severity, against }) => severity === 'error' && against && sameId(against.policy.id, policy.id),
    );
  };
  const pin = earlierPins(policy, lookup).find(suits);
  const holder = desired.objects.find((each) => sameId(each.object.id, member?.setId ?? object.id));
  if (pin === undefined || holder === undefined) return fault;
  const [name, pinned] = [show(nameOf(holder.object.id)), `definitionVersion: ${show(pin)}`];
  const how = member
    ? `give the member ${show(member.referenceId)} of the set ${name} ${pinned}; for a source, add the patch { set: ${name}, pins: { ${show(member.referenceId)}: ${show(pin)} } }`
    : `give the assignment ${pinned}; for a source, add the patch { assignment: ${name}, ${pinned} }`;
  const isOpen = holder.unpinned?.includes(member?.referenceId ?? '');
  return {
    ...fault,
    ...(isOpen && { severity: 'warning', code: 'older-major' }),
    message: `${fault.message} in version ${version}${isOpen ? ', though the tenant may hold an earlier one' : ''}`,
    remedy: `If the files were written for an earlier version, ${how}. Otherwise: ${fault.remedy}`,
  };
}

/** The bodies that tell which of the earlier majors would do, so that the first pin that is given is the right one. */
export function earlierVersionsToRead(desired: Desired, live: Live): Read[] {
  const state = desiredState(desired, live);
  const faults = desired.objects.flatMap(({ object }) => faultsOf(object, state));
  const refusing = faults.flatMap(({ severity, against }) => (severity === 'error' && against ? against.policy : []));
  return [...new Set(refusing)]
    .filter(({ id }) => isBuiltIn(id))
    .flatMap((policy) => earlierPins(policy, state).map((pin) => readOf(policy.id, pin)));
}

function earlierPins(policy: Policy, { findPolicy }: ObjectLookup): string[] {
  const listed = listedVersions(findPolicy(policy.id)?.policy ?? policy);
  return [...new Set(listed.filter((each) => majorOf(each) < majorOf(versionOf(policy))).map(majorPin))];
}

function faultsOf(object: PolicyObject, lookup: ObjectLookup): Fault[] {
  return [
    ...faultsAgainstReferences(object, lookup),
    ...(isSet(object) ? memberValueFaults(object, lookup.findPolicy) : []),
  ];
}
