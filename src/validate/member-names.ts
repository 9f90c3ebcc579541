// The reference IDs that a message, an override or an exemption names, against the members of the assigned set.
import type { ObjectLookup } from '../effective/state.js';
import type { Catalog } from '../model/catalog.js';
import { memoize } from '../model/collections.js';
import { idKey, nameOf, parseObjectId } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import type { PolicySet } from '../model/kinds/set.js';
import { error, type Fault, show, showAll, showPolicy } from './fault.js';
import { judgedBy } from './pins.js';

const referenceIds = new WeakMap<PolicySet, ReadonlySet<string>>();

export function exemptedMemberFaults({ properties }: Exemption, lookup: ObjectLookup): Fault[] {
  const named = properties.policyDefinitionReferenceIds ?? [];
  const assignment = lookup.get(idKey(properties.policyAssignmentId));
  if (assignment?.kind !== 'assignment') return [];
  return memberNameFaults(named, assignment, lookup.catalog, 'policyDefinitionReferenceIds');
}

export function memberNameFaults(
  named: readonly string[],
  { properties }: Assignment,
  catalog: Catalog,
  field: string,
): Fault[] {
  if (named.length === 0) return [];
  const { policyDefinitionId: id, definitionVersion } = properties;
  const match = catalog(id, definitionVersion);
  if ((match?.policy ?? parseObjectId(id))?.kind === 'definition') {
    const cause = `names the member ${show(named[0])}, but ${show(nameOf(id))} is a definition, not a set`;
    return [error('unknown-reference-id', field, cause, 'Name no member.')];
  }
  if (match?.policy.kind !== 'set') return [];
  const faults = unknownMembers(named, match.policy, field);
  return match.fit === 'approximate' ? judgedBy(match.fit, faults) : faults;
}

function unknownMembers(named: readonly string[], set: PolicySet, field: string): Fault[] {
  const all = () => set.properties.policyDefinitions.map((member) => member.policyDefinitionReferenceId);
  const known = memoize(referenceIds, set, () => new Set(all().map((id) => id.toLowerCase())));
  const unknown = named.filter((id) => !known.has(id.toLowerCase()));
  if (unknown.length === 0) return [];
  const cause = `names ${showAll(unknown)}, which is not a reference ID of ${showPolicy(set)}`;
  return [error('unknown-reference-id', field, cause, `Use one of ${showAll(all())}.`)];
}
