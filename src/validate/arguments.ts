// The values that a set gives a member, or an assignment its policy, against the parameters that are declared.
import type { EffectiveRule } from '../effective/rules.js';
import { getIgnoringCase, type Json } from '../model/json.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import { didYouMean } from '../model/nearest.js';
import { error, type Fault, repeatsIn, show, showAll, showPolicy } from './fault.js';
import { hasDefault, misfitOf } from './values.js';

/** `resolve` gives what a written value stands for, or undefined if that is not known yet. */
export function argumentFaults(
  given: ParameterValues | undefined,
  policy: Policy,
  field: string,
  resolve: (written: Json) => Json | undefined,
): Fault[] {
  const declarations = Object.entries(policy.properties.parameters ?? {});
  const declared = new Map(declarations.map(([name, declaration]) => [name.toLowerCase(), declaration]));
  const faults = Object.entries(given ?? {}).flatMap(([name, { value }]) => {
    const declaration = declared.get(name.toLowerCase());
    if (declaration === undefined) return [unknownParameter(name, policy, field)];
    const resolved = resolve(value ?? null);
    return resolved === undefined ? [] : unfitValue(name, resolved, declaration, policy, `${field}.${name}`);
  });
  return [...faults, ...givenTwice(Object.keys(given ?? {}), field), ...missingParameters(given ?? {}, policy, field)];
}

/** The values that reach a member from its set's parameters, which are the `feeders`. */
export function fedValuesOf({ definition, values, sources }: EffectiveRule) {
  return Object.entries(sources).flatMap(([name, feeders]) => {
    const [value, declaration] = [
      getIgnoringCase(values, name),
      getIgnoringCase(definition.properties.parameters, name),
    ];
    return value === undefined || !declaration || feeders.length === 0 ? [] : [{ name, value, declaration, feeders }];
  });
}

function unfitValue(
  name: string,
  value: Json,
  declaration: ParameterDeclaration,
  policy: Policy,
  field: string,
): Fault[] {
  const misfit = misfitOf(value, declaration);
  if (misfit === undefined) return [];
  const cause = `gives the parameter ${show(name)} of ${showPolicy(policy)} ${misfit.cause}`;
  return [error(misfit.code, field, cause, misfit.remedy)];
}

function unknownParameter(name: string, policy: Policy, field: string): Fault {
  const declared = Object.keys(policy.properties.parameters ?? {});
  const cause = `gives a value for ${show(name)}, which is not a parameter of ${showPolicy(policy)}`;
  const remedy = didYouMean(name, declared, `Remove it. The policy declares ${showAll(declared) || 'none'}.`);
  return error('unknown-parameter', `${field}.${name}`, cause, remedy);
}

function givenTwice(names: readonly string[], field: string): Fault[] {
  return repeatsIn(names).map(([, name]) =>
    error(
      'duplicate-parameter',
      `${field}.${name}`,
      `gives two values for ${show(name)}, since Azure ignores the case of a parameter's name`,
      'Remove one of them.',
    ),
  );
}

function missingParameters(values: ParameterValues, policy: Policy, field: string): Fault[] {
  const given = new Set(
    Object.entries(values).flatMap(([name, { value }]) => ((value ?? null) === null ? [] : name.toLowerCase())),
  );
  const missing = Object.entries(policy.properties.parameters ?? {})
    .filter(([name, declaration]) => !hasDefault(declaration) && !given.has(name.toLowerCase()))
    .map(([name]) => name);
  if (missing.length === 0) return [];
  const cause = `gives no value for ${showAll(missing)}, which ${showPolicy(policy)} requires`;
  return [error('missing-parameter', field, cause, 'Give a value under parameters, or declare a defaultValue.')];
}
