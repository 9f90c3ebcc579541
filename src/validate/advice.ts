// What Azure accepts, but is unlikely to be what the author wants.

import type { EffectiveRule } from '../effective/rules.js';
import { isRegional } from '../effective/selectors.js';
import type { TenantState } from '../effective/state.js';
import { isBuiltIn, nameOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isDeprecated } from '../model/kinds/definition.js';
import { isAssignment, isSet, type Policy, type PolicyObject } from '../model/kinds/index.js';
import type { PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { isPreview, listedVersions, majorPin, matchesPin, parsePin, versionOf } from '../model/versions.js';
import { type Fault, foldWarnings, show, showAll, showPolicy, warning } from './fault.js';
import { referenceFields } from './references.js';
import { assignedStrongTypeFaults, memberStrongTypeFaults } from './strong-types.js';

export function adviceOn(object: PolicyObject, state: TenantState): Fault[] {
  const { findPolicy } = state;
  if (isSet(object)) {
    return [
      ...deprecatedPolicies(object, findPolicy),
      ...pinAdvice(object, findPolicy),
      ...memberStrongTypeFaults(object, findPolicy),
    ];
  }
  if (!isAssignment(object)) return [];
  const policy = findPolicy(object.properties.policyDefinitionId, object.properties.definitionVersion)?.policy;
  if (policy === undefined) return [];
  const { rules } = state.rulesOf(object);
  return [
    ...deprecatedPolicies(object, findPolicy),
    ...pinAdvice(object, findPolicy),
    ...assignedStrongTypeFaults(object, policy, rules),
    ...disabledEffect(object, policy, rules),
  ];
}

function deprecatedPolicies(object: PolicyObject, findPolicy: PolicyLookup): Fault[] {
  const deprecated = referenceFields(object).filter(({ id }) => {
    const newest = findPolicy(id)?.policy;
    return newest !== undefined && isDeprecated(newest);
  });
  const [first] = deprecated;
  if (first === undefined) return [];
  const names = [...new Set(deprecated.map(({ id }) => nameOf(id)))];
  const cause = `uses the deprecated ${names.length > 1 ? 'policies' : 'policy'} ${showAll(names)}`;
  const remedy = 'A deprecated policy keeps working but is no longer maintained: move to its successor, or drop it.';
  return [warning(first.field, 'deprecated-policy', cause, remedy)];
}

function pinAdvice(object: Assignment | PolicySet, findPolicy: PolicyLookup): Fault[] {
  const pinned = isSet(object) ? object.properties.policyDefinitions : [object.properties];
  const faults = pinned.flatMap(({ policyDefinitionId: id, definitionVersion = '' }, index) => {
    const [pin, newest] = [parsePin(definitionVersion), findPolicy(id)?.policy];
    if (!pin || !newest || !isBuiltIn(id) || findPolicy(id, definitionVersion)?.fit === 'unavailable') return [];
    const field = `${isSet(object) ? `policyDefinitions.${index}.` : ''}definitionVersion`;
    const pins = `pins the built-in ${show(nameOf(id))} to ${show(definitionVersion)}`;
    if (!matchesPin(versionOf(newest), pin)) {
      const remedy = `Review what changed, then set definitionVersion to ${show(majorPin(versionOf(newest)))}.`;
      return [warning(field, 'outdated-built-in', `${pins}, and its newest version is ${versionOf(newest)}`, remedy)];
    }
    // Azure/Enterprise-Scale#2038 had to add the suffix.
    const isRelease = (version: string): boolean => matchesPin(version, pin) && !isPreview(version);
    if (isRelease(versionOf(newest)) || isPreview(definitionVersion) || listedVersions(newest).some(isRelease))
      return [];
    const remedy = `Azure may find no such version. Write ${show(`${definitionVersion}-preview`)}.`;
    return [warning(field, 'pin-without-preview', `${pins}, which only previews match`, remedy)];
  });
  return foldWarnings(faults);
}

/** Switching off some members of a set is everyday practice, so a set is judged only as a whole. */
function disabledEffect({ properties }: Assignment, policy: Policy, rules: readonly EffectiveRule[]): Fault[] {
  const members = isSet(policy) ? policy.properties.policyDefinitions.length : 1;
  const disabled = rules.filter(({ effect }) => effect === 'disabled').length;
  const isOnSomewhere = properties.overrides?.some(
    (override) =>
      sameText(override.kind, 'policyEffect') && !sameText(override.value, 'disabled') && isRegional(override),
  );
  if (disabled === 0 || disabled < members || isOnSomewhere) return [];
  const cause = `does nothing, since ${isSet(policy) ? 'every' : 'the'} effect of ${showPolicy(policy)} resolves to disabled`;
  return [warning('parameters.effect', 'disabled-effect', cause, 'Choose another effect, or remove the assignment.')];
}
