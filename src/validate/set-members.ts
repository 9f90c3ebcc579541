// The rules for a set that depend on its members' definitions.
import { evaluateValue } from '../language/evaluate.js';
import type { Catalog } from '../model/catalog.js';
import type { Json } from '../model/json.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import { argumentFaults } from './arguments.js';
import type { Fault } from './fault.js';
import { foldWarnings, judgedBy, unavailablePin } from './pins.js';

export function setMemberFaults(set: PolicySet, catalog: Catalog): Fault[] {
  const members = set.properties.policyDefinitions;
  return foldWarnings(members.flatMap((member, index) => memberFaults(member, `policyDefinitions.${index}`, catalog)));
}

function memberFaults(member: Member, field: string, catalog: Catalog): Fault[] {
  const match = catalog(member.policyDefinitionId, member.definitionVersion);
  if (match?.policy.kind !== 'definition') return [];
  return [
    ...unavailablePin(member.definitionVersion, match, `${field}.definitionVersion`),
    ...judgedBy(match.fit, argumentFaults(member.parameters, match.policy, `${field}.parameters`, constantOf)),
  ];
}

/** A value that depends on the set's parameters is judged where the set is assigned. */
function constantOf(written: Json): Json | undefined {
  const outcome = evaluateValue(written, { parameter: () => undefined });
  return outcome.known ? outcome.value : undefined;
}
