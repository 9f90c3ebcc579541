// The rules for an assignment that depend on the definition or set that it assigns.
import type { EffectiveRule } from '../effective/rules.js';
import type { Catalog } from '../model/catalog.js';
import { isBuiltIn } from '../model/ids.js';
import { getIgnoringCase, type Json, keyIgnoringCase, sameJson } from '../model/json.js';
import { type Assignment, hasIdentity } from '../model/kinds/assignment.js';
import { rolesListedBy } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import { argumentFaults, fedValuesOf } from './arguments.js';
import { hasProviderMode } from './definition.js';
import { error, type Fault, show, showPolicy, warning } from './fault.js';
import { memberNameFaults } from './member-names.js';
import { memberSelectorsOf, overrideChoiceFaults } from './overrides.js';
import { foldWarnings, judgedBy, unavailablePin } from './pins.js';
import { allowedValuesOf, type Misfit, misfitOf } from './values.js';
import type { RulesOf } from './world.js';

export function assignedPolicyFaults(assignment: Assignment, catalog: Catalog, effectiveRules: RulesOf): Fault[] {
  const { policyDefinitionId, definitionVersion, parameters } = assignment.properties;
  const match = catalog(policyDefinitionId, definitionVersion);
  if (match === undefined) return [];
  const rules = effectiveRules(assignment);
  const direct = argumentFaults(parameters, match.policy, 'parameters', (value) => value);
  const refused = new Set(direct.map(({ field }) => field));
  return foldWarnings([
    ...unavailablePin(definitionVersion, match, 'definitionVersion'),
    ...judgedBy(match.fit, direct),
    ...valuesThroughSet(assignment, match.policy, rules).filter(({ field }) => !refused.has(field)),
    ...missingIdentity(assignment, rules),
    ...namedMembers(assignment, catalog),
    ...unsupportedMessages(assignment, match.policy),
    ...overrideChoiceFaults(assignment, rules, catalog),
  ]);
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
      return judgedBy(rule.fit, [report(misfit.code, `parameters.${given ?? feeders[0]}`, cause, misfit.remedy)]);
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
  return [error('identity-required', 'identity', cause, 'Remove the identity key, or set it to "system".')];
}

function namedMembers(assignment: Assignment, catalog: Catalog): Fault[] {
  const { properties } = assignment;
  return [
    ...(properties.nonComplianceMessages ?? []).flatMap(({ policyDefinitionReferenceId: id }, index) =>
      memberNameFaults(id ? [id] : [], assignment, catalog, `nonComplianceMessages.${index}`),
    ),
    ...(properties.overrides ?? []).flatMap((override, index) => {
      const named = memberSelectorsOf(override).flatMap((selector) => selector.in ?? selector.notIn ?? []);
      return memberNameFaults(named, assignment, catalog, `overrides.${index}.selectors`);
    }),
  ];
}

function unsupportedMessages({ properties }: Assignment, policy: Policy): Fault[] {
  if (!properties.nonComplianceMessages?.length || policy.kind !== 'definition' || !hasProviderMode(policy)) return [];
  const cause = `has a non-compliance message, which the mode ${policy.properties.mode} does not support`;
  return [error('message-not-supported', 'nonComplianceMessages', cause, 'Remove the message.')];
}
