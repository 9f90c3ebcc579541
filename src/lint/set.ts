// A set, against what it gives its members.

import { soleParameterOf } from '../language/parameter-uses.js';
import { groupBy } from '../model/collections.js';
import { idKey, nameOf } from '../model/ids.js';
import { getIgnoringCase, sameJson, stableJson } from '../model/json.js';
import { isDefinition } from '../model/kinds/index.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { type Fault, foldWarnings, show, showAll, showPolicy, warning } from '../validate/fault.js';
import { allowedValuesOf, misfitOf } from '../validate/parameters.js';

export function lintSet(set: PolicySet, findPolicy: PolicyLookup): Fault[] {
  return [...repeatedMembers(set, findPolicy), ...foldWarnings(refusedChoices(set, findPolicy))];
}

/** A member's value that is its definition's default counts as not given. */
function repeatedMembers({ properties }: PolicySet, findPolicy: PolicyLookup): Fault[] {
  const keyOf = ([, { policyDefinitionId: id, definitionVersion, parameters = {} }]: [number, Member]): string => {
    const declared = findPolicy(id, definitionVersion)?.policy.properties.parameters;
    const given = Object.entries(parameters).map(([name, { value }]) => [name.toLowerCase(), value] as const);
    const own = given.filter(([name, value]) => !sameJson(value, getIgnoringCase(declared, name)?.defaultValue));
    return `${idKey(id)} ${stableJson(Object.fromEntries(own))}`;
  };
  const namesakes = [
    ...groupBy(properties.policyDefinitions.entries(), ([, member]) => idKey(member.policyDefinitionId)).values(),
  ];
  return namesakes
    .flatMap((same) => (same.length > 1 ? [...groupBy(same, keyOf).values()] : []))
    .flatMap(([first, ...repeats]) =>
      repeats.map(([index, { policyDefinitionId, policyDefinitionReferenceId }]) => {
        const names = showAll([first?.[1].policyDefinitionReferenceId ?? '', policyDefinitionReferenceId]);
        const cause = `lists ${show(nameOf(policyDefinitionId))} twice with the same values, as ${names}`;
        return warning(
          `policyDefinitions.${index}`,
          'duplicate-member',
          cause,
          'Remove one, or name the policy that was meant. An exemption from one leaves the other in force.',
        );
      }),
    );
}

/** `validate` judges the default. */
function refusedChoices({ properties }: PolicySet, findPolicy: PolicyLookup): Fault[] {
  return properties.policyDefinitions.flatMap(({ policyDefinitionId, definitionVersion, parameters = {} }) =>
    Object.entries(parameters).flatMap(([name, { value }]) => {
      const setParameter = soleParameterOf(value);
      const offer = setParameter === undefined ? undefined : getIgnoringCase(properties.parameters, setParameter);
      const offered = offer && allowedValuesOf(offer);
      const { policy, fit } = (offered && findPolicy(policyDefinitionId, definitionVersion)) || {};
      const declaration =
        fit === 'exact' && isDefinition(policy) ? getIgnoringCase(policy.properties.parameters, name) : undefined;
      if (!policy || !declaration || !offered) return [];
      const isList = /^array$/i.test(offer.type);
      const refused = offered.filter(
        (each) =>
          each !== offer.defaultValue &&
          misfitOf(isList ? [each].flat() : each, declaration)?.code === 'value-not-allowed',
      );
      const cause = `allows ${showAll(refused)} for ${show(setParameter)}, which ${showPolicy(policy)} does not take`;
      return refused.length > 0
        ? warning(
            `parameters.${setParameter}.allowedValues`,
            'choice-not-allowed',
            cause,
            `Allow only what the member does: ${showAll(declaration.allowedValues ?? [])}.`,
          )
        : [];
    }),
  );
}
