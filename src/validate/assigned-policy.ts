// The checks that depend on what an assignment assigns: of the assignment, and of the members that an attachment names.

import { possibleEffects } from '../effective/binding.js';
import { distinctRegions, type EffectiveRule, effectiveRules, pinIn } from '../effective/rules.js';
import { isByMember, selectsMember } from '../effective/selectors.js';
import { type ObjectLookup, TenantState } from '../effective/state.js';
import { memoize, uniqueBy } from '../model/collections.js';
import { idKey, isBuiltIn, nameOf, parseObjectId } from '../model/ids.js';
import { getIgnoringCase, getPath, type Json, keyIgnoringCase, sameJson, sameText } from '../model/json.js';
import {
  type Assignment,
  hasIdentity,
  isEnrolling,
  isVersionOverride,
  type Override,
} from '../model/kinds/assignment.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { rolesListedBy } from '../model/kinds/definition.js';
import type { Enrollment } from '../model/kinds/enrollment.js';
import { type Attachment, isAssignment, isDefinition, isSet, type Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup, PolicyMatch } from '../model/policy-lookup.js';
import { listedVersions, matchesPin, newestFirst, parsePin, versionOf } from '../model/versions.js';
import { effectDeclarationOf, hasProviderMode, unservedEffect } from './definition.js';
import { asWarning, error, type Fault, foldWarnings, show, showAll, showPolicy, warning } from './fault.js';
import { allowedValuesOf, argumentFaults, fedValuesOf, type Misfit, misfitOf } from './parameters.js';
import { judgedBy, unavailablePin } from './pins.js';

/** A version of the assigned policy that applies somewhere, by the assignment's own pin or by an override. */
interface AppliedVersion extends PolicyMatch {
  readonly rules: readonly EffectiveRule[];
}

export function assignedPolicyFaults(assignment: Assignment, lookup: ObjectLookup): Fault[] {
  const { findPolicy } = lookup;
  const { policyDefinitionId, definitionVersion, parameters } = assignment.properties;
  const match = findPolicy(policyDefinitionId, definitionVersion);
  if (match === undefined) return [];
  const versions = appliedVersions(assignment, lookup);
  const rules = versions.flatMap((version) => version.rules);
  const direct = argumentFaults(parameters, match.policy, 'parameters', (value) => value);
  const refused = new Set(direct.map(({ field }) => field));
  return foldWarnings([
    ...unavailablePin(definitionVersion, match, 'definitionVersion'),
    ...judgedBy(match.fit, direct, { policy: match.policy }),
    ...versions
      .flatMap((version) => [
        ...(version.policy === match.policy ? [] : overridingVersionFaults(parameters, version)),
        ...valuesThroughSet(assignment, version.policy, version.rules),
      ])
      .filter(({ field }) => !refused.has(field)),
    ...missingIdentity(assignment, rules),
    ...namedMembers(assignment, findPolicy),
    ...unsupportedMessages(assignment, match.policy),
    ...overrideChoiceFaults(assignment, rules, findPolicy),
  ]);
}

function appliedVersions(assignment: Assignment, lookup: ObjectLookup): AppliedVersion[] {
  const { properties } = assignment;
  const regions = uniqueBy(
    distinctRegions(properties).map((location) => ({ location, pin: pinIn(properties, location) })),
    ({ pin }) => pin ?? '',
  );
  const versions = regions.flatMap(({ location, pin }) => {
    const match = lookup.findPolicy(properties.policyDefinitionId, pin);
    if (match === undefined) return [];
    // A whole state shares the rules of assignments that are alike.
    const { rules } =
      lookup instanceof TenantState
        ? lookup.rulesOf(assignment, location)
        : effectiveRules(assignment, lookup.findPolicy, location);
    return { ...match, rules };
  });
  return uniqueBy(versions, ({ policy }) => versionOf(policy));
}

/** A value that only the assignment's own version takes does no harm where another applies. */
function overridingVersionFaults(parameters: ParameterValues | undefined, { policy, fit }: PolicyMatch): Fault[] {
  const faults = argumentFaults(parameters, policy, 'parameters', (value) => value).map((fault) => ({
    ...(fault.code === 'unknown-parameter' ? asWarning(fault) : fault),
    message: `${fault.message} at version ${versionOf(policy)}, which an override selects`,
  }));
  return judgedBy(fit, faults);
}

/** A constant is the set's own affair, and is judged with the set. */
function valuesThroughSet({ properties }: Assignment, set: Policy, rules: readonly EffectiveRule[]): Fault[] {
  return rules.flatMap((rule) =>
    fedValuesOf(rule).flatMap(({ name, value, declaration, feeders }) => {
      const misfit = misfitOf(value, declaration);
      if (misfit === undefined) return [];
      const given = feeders.map((feeder) => keyIgnoringCase(properties.parameters, feeder)).find(Boolean);
      if (given === undefined && isBuiltIn(set.id)) return [];
      const route = given === undefined ? `the default of ${show(feeders[0])}` : show(given);
      const cause = `gives, through ${route}, the parameter ${show(name)} of ${showPolicy(rule.definition)} ${misfit.cause}`;
      const report = given !== undefined && isBuiltInsOwnChoice(set, given, value, misfit) ? warning : error;
      const against = { policy: rule.definition, member: { setId: set.id, referenceId: rule.referenceId ?? '' } };
      return judgedBy(
        rule.fit,
        [report(`parameters.${given ?? feeders[0]}`, misfit.code, cause, misfit.remedy)],
        against,
      );
    }),
  );
}

/** Some built-in sets offer a value, a default or a type that a member does not take, and are assigned all the same. */
function isBuiltInsOwnChoice(set: Policy, parameter: string, value: Json, { code }: Misfit): boolean {
  const declaration = getIgnoringCase(set.properties.parameters, parameter);
  if (!isBuiltIn(set.id) || declaration === undefined) return false;
  return code === 'wrong-value-type' || !!allowedValuesOf(declaration) || sameJson(value, declaration.defaultValue);
}

/** The definition's content decides, whatever effect is chosen. */
function missingIdentity(assignment: Assignment, rules: readonly EffectiveRule[]): Fault[] {
  if (hasIdentity(assignment)) return [];
  const acting = rules.find(({ definition }) => rolesListedBy(definition).length > 0);
  if (acting === undefined) return [];
  const cause = `has no identity, but ${showPolicy(acting.definition)} lists roles, so Azure requires one`;
  return [error('identity', 'identity-required', cause, 'Remove the identity key, or set it to "system".')];
}

function namedMembers(assignment: Assignment, findPolicy: PolicyLookup): Fault[] {
  const { properties } = assignment;
  return [
    ...(properties.nonComplianceMessages ?? []).flatMap(({ policyDefinitionReferenceId: id }, index) =>
      memberNameFaults(id ? [id] : [], assignment, findPolicy, `nonComplianceMessages.${index}`),
    ),
    ...(properties.overrides ?? []).flatMap((override, index) => {
      const selectors = (override.selectors ?? []).filter(isByMember);
      const named = selectors.flatMap((selector) => selector.in ?? selector.notIn ?? []);
      return memberNameFaults(named, assignment, findPolicy, `overrides.${index}.selectors`);
    }),
  ];
}

function unsupportedMessages({ properties }: Assignment, policy: Policy): Fault[] {
  if (!properties.nonComplianceMessages?.length || !isDefinition(policy) || !hasProviderMode(policy)) return [];
  const cause = `has a non-compliance message, which the mode ${policy.properties.mode} does not support`;
  return [error('nonComplianceMessages', 'message-not-supported', cause, 'Remove the message.')];
}

/** The rules for an assignment's overrides that depend on what it assigns. */
function overrideChoiceFaults(
  { properties }: Assignment,
  rules: readonly EffectiveRule[],
  findPolicy: PolicyLookup,
): Fault[] {
  return (properties.overrides ?? []).flatMap((override, index) => {
    const field = `overrides.${index}.value`;
    if (!isVersionOverride(override)) {
      return rules
        .filter(({ referenceId }) => selectsMember(override, referenceId))
        .flatMap((selected) => effectNotAllowed(override, selected, field));
    }
    const match = findPolicy(properties.policyDefinitionId, override.value);
    if (match === undefined) return [];
    return [
      ...unavailablePin(override.value, match, field),
      ...olderVersion(override.value, properties.definitionVersion, match.policy, field),
    ];
  });
}

function olderVersion(value: string, assignedPin: string | undefined, policy: Policy, field: string): Fault[] {
  const [chosen, assigned] = [value, assignedPin].map((text) => {
    const pin = parsePin(text ?? '');
    return listedVersions(policy).find((version) => (pin ? matchesPin(version, pin) : !text));
  });
  if (!chosen || !assigned || newestFirst(chosen, assigned) <= 0) return [];
  const cause = `overrides the version that it assigns, ${assigned}, with the older ${chosen}`;
  return [error(field, 'older-version-override', cause, 'Pin the older version, and override it with the newer.')];
}

function effectNotAllowed({ value }: Override, { definition, fit }: EffectiveRule, field: string): Fault[] {
  const possible = possibleEffects(definition);
  if (possible.some((effect) => sameText(effect, value))) return [];
  const cause = `overrides the effect of ${showPolicy(definition)} with ${show(value)}, which that does not allow`;
  const remedy = `Use one of ${showAll(possible)}, or leave that policy out of the override.`;
  const isListed = Boolean(effectDeclarationOf(definition)?.allowedValues?.length);
  const then = { value: getPath(definition.properties.policyRule, 'then'), field: '' };
  // Without a list, only an effect that the rule's details cannot serve is sure to be refused.
  const report = isListed || unservedEffect(value, then).length > 0 ? error : warning;
  return judgedBy(fit, [report(field, 'effect-not-allowed', cause, remedy)]);
}

// The reference IDs that a message, an override or an attachment names, against the members of the assigned set.

const referenceIds = new WeakMap<PolicySet, ReadonlySet<string>>();

export function enrollmentFaults(enrollment: Enrollment, lookup: ObjectLookup): Fault[] {
  const assignment = lookup.get(assignmentKeyOf(enrollment));
  if (!isAssignment(assignment) || isEnrolling(assignment)) return attachedMemberFaults(enrollment, lookup);
  const cause = `is in the assignment ${show(nameOf(assignment.id))}, whose enforcementMode is not Enroll`;
  return [
    error('policyAssignmentId', 'not-enrolling', cause, 'Give the assignment that mode, or remove the enrollment.'),
  ];
}

export function attachedMemberFaults({ properties }: Attachment, lookup: ObjectLookup): Fault[] {
  const named = properties.policyDefinitionReferenceIds ?? [];
  const assignment = lookup.get(idKey(properties.policyAssignmentId));
  if (!isAssignment(assignment)) return [];
  return memberNameFaults(named, assignment, lookup.findPolicy, 'policyDefinitionReferenceIds');
}

function memberNameFaults(
  named: readonly string[],
  { properties }: Assignment,
  findPolicy: PolicyLookup,
  field: string,
): Fault[] {
  if (named.length === 0) return [];
  const { policyDefinitionId: id, definitionVersion } = properties;
  const match = findPolicy(id, definitionVersion);
  if ((match?.policy ?? parseObjectId(id))?.kind === 'definition') {
    const cause = `names the member ${show(named[0])}, but ${show(nameOf(id))} is a definition, not a set`;
    return [error(field, 'unknown-reference-id', cause, 'Name no member.')];
  }
  if (!match || !isSet(match.policy)) return [];
  const faults = unknownMembers(named, match.policy, field);
  return match.fit === 'approximate' ? judgedBy(match.fit, faults) : faults;
}

function unknownMembers(named: readonly string[], set: PolicySet, field: string): Fault[] {
  const all = () => set.properties.policyDefinitions.map((member) => member.policyDefinitionReferenceId);
  const known = memoize(referenceIds, set, () => new Set(all().map((id) => id.toLowerCase())));
  const unknown = named.filter((id) => !known.has(id.toLowerCase()));
  if (unknown.length === 0) return [];
  const cause = `names ${showAll(unknown)}, which is not a reference ID of ${showPolicy(set)}`;
  return [error(field, 'unknown-reference-id', cause, `Use one of ${showAll(all())}.`)];
}
