// Follows each value to where a rule uses it: a definition's defaults, what a set gives its members, and what an
// assignment gives either.

import { type Failure, failuresOf, usesValues } from '../analysis/failures.js';
import { type Binding, directBinding, memberBinding } from '../effective/binding.js';
import { distinctRegions } from '../effective/rules.js';
import type { TenantState } from '../effective/state.js';
import { evaluateValue } from '../language/evaluate.js';
import { memoizePairs } from '../model/collections.js';
import { isBuiltIn } from '../model/ids.js';
import { getIgnoringCase, isJsonObject, type Json, keyIgnoringCase, sameText } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Definition } from '../model/kinds/definition.js';
import { isDefinition, isSet } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { error, type Fault, foldWarnings, show, showAll, showPolicy, warning } from './fault.js';
import { fedValuesOf, misfitOf } from './parameters.js';
import { judgedBy } from './pins.js';

const REMEDY = 'Give a value of the shape that the rule expects, or guard the expression with if() or tryGet().';
const failuresWith = memoizePairs((definition: Definition, values: Binding['values']) =>
  failuresOf(definition, { values }),
);

/** An empty default is the usual way to say that an assignment must give a value. */
export function defaultValueFaults(definition: Definition): Fault[] {
  if (!usesValues(definition)) return [];
  const binding = directBinding(definition, undefined);
  return failuresOf(definition, binding).flatMap((failure) => {
    const { path, parameters, isGuarded } = failure;
    if (isGuarded || hasEmptyValue(failure, binding)) return [];
    const cause = `fails ${parameters.length > 0 ? `with the default of ${showAll(parameters)}` : 'on every resource'}: ${sentenceOf(failure)}`;
    return [(parameters.length > 0 ? warning : error)(`policyRule.${path}`, 'expression-fails', cause, REMEDY)];
  });
}

/** Azure checks a set's defaults against its members when the set is written, whether or not it is assigned. */
export function memberValueFaults(set: PolicySet, findPolicy: PolicyLookup): Fault[] {
  return foldWarnings(
    set.properties.policyDefinitions.flatMap((member, index) => {
      const { policy: definition, fit = 'exact' } =
        findPolicy(member.policyDefinitionId, member.definitionVersion) ?? {};
      if (!isDefinition(definition) || member.parameters === undefined) return [];
      const binding = memberBinding(set, member, definition, undefined);
      const misfits = fedValuesOf({ definition, ...binding }).flatMap(({ name, value, declaration, feeders }) => {
        const misfit = misfitOf(value, declaration);
        const cause = `gives, through the default of ${show(feeders[0])}, the parameter ${show(name)} of ${showPolicy(definition)} ${misfit?.cause}`;
        return misfit ? [error(`parameters.${feeders[0]}.defaultValue`, misfit.code, cause, misfit.remedy)] : [];
      });
      const failing =
        misfits.length > 0 || binding.effect === 'disabled'
          ? []
          : failuresThrough(set, member, { definition, ...binding }, undefined);
      const faults = failing.flatMap((failure) => {
        const given = failure.parameters.filter((name) => keyIgnoringCase(member.parameters, name));
        if (given.length === 0 || failure.isGuarded || failure.isEmpty) return [];
        const cause = `gives ${showAll(given)} of ${showPolicy(definition)} a value on which it fails: ${sentenceOf(failure)}`;
        return [error(`policyDefinitions.${index}.parameters.${given[0]}`, 'expression-fails', cause, REMEDY)];
      });
      const against = {
        policy: definition,
        member: { setId: set.id, referenceId: member.policyDefinitionReferenceId },
      };
      return judgedBy(fit, [...misfits, ...faults], against);
    }),
  );
}

export function assignedValueFaults(assignment: Assignment, state: TenantState): Fault[] {
  const { properties } = assignment;
  const policy = state.findPolicy(properties.policyDefinitionId, properties.definitionVersion)?.policy;
  const rules = distinctRegions(properties).flatMap((region) => state.rulesOf(assignment, region).rules);
  const faults = rules.flatMap((rule) => {
    const isUnknown = Object.keys(rule.unknown).length > 0;
    if (rule.effect === 'disabled' || !(isUnknown || usesValues(rule.definition))) return [];
    const set = isUnknown && isSet(policy) ? policy : undefined;
    const member = set?.properties.policyDefinitions.find((each) =>
      sameText(each.policyDefinitionReferenceId, rule.referenceId),
    );
    return failuresThrough(set, member, rule, properties.parameters).flatMap((failure) => {
      const feeders = failure.parameters.flatMap(
        (name) => getIgnoringCase(rule.sources, name) ?? (rule.referenceId ? [] : name),
      );
      if (feeders.length === 0 || failure.isGuarded) return [];
      const given = feeders.flatMap((name) => keyIgnoringCase(properties.parameters, name) ?? []);
      const route = given.length > 0 ? `gives ${showAll(given)} a value` : `leaves ${showAll(feeders)} at a default`;
      const cause = `${route} on which ${showPolicy(rule.definition)} fails: ${sentenceOf(failure)}`;
      // Libraries and built-ins leave empty what a member needs only once it acts, and Azure accepts those.
      const isCertain =
        given.length > 0 ? !(failure.isEmpty && rule.referenceId) : !failure.isEmpty && !isBuiltIn(rule.definition.id);
      return judgedBy(rule.fit, [
        (isCertain ? error : warning)(`parameters.${given[0] ?? feeders[0]}`, 'expression-fails', cause, REMEDY),
      ]);
    });
  });
  return foldWarnings(faults);
}

/** Those of the rule itself, and those of the expressions by which a set works out a member's values. */
function failuresThrough(
  set: PolicySet | undefined,
  member: Member | undefined,
  rule: Binding & { readonly definition: Definition },
  given: ParameterValues | undefined,
): (Failure & { readonly isEmpty: boolean })[] {
  const own = usesValues(rule.definition) ? failuresWith(rule.definition, rule.values) : [];
  const parameter = (name: string): Json | undefined =>
    getIgnoringCase(given, name)?.value ?? getIgnoringCase(set?.properties.parameters, name)?.defaultValue;
  const passed = Object.keys(rule.unknown).flatMap((name) => {
    const outcome = evaluateValue(getIgnoringCase(member?.parameters, name)?.value ?? null, { parameter });
    const isEmpty = (rule.sources[name] ?? []).map(parameter).some(isEmptyValue);
    return outcome.known || !outcome.failed
      ? []
      : { path: '', reason: outcome.reason, parameters: [name], isGuarded: false, isEmpty };
  });
  return [...own.map((failure) => ({ ...failure, isEmpty: hasEmptyValue(failure, rule) })), ...passed];
}

function hasEmptyValue({ parameters }: Failure, { values }: Binding): boolean {
  return parameters.some((name) => isEmptyValue(getIgnoringCase(values, name)));
}

function isEmptyValue(value: Json | undefined): boolean {
  return value === '' || ((Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0);
}

function sentenceOf({ reason, path }: Failure): string {
  return `${reason.replace(/\.$/, '')}${path && ` (at ${path})`}`;
}
