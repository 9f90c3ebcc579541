// Values that do not fit their parameter's strongType, which Azure accepts without a word.
import type { EffectiveRule } from '../effective/rules.js';
import { evaluateValue } from '../language/evaluate.js';
import { type StrongTypeMismatch, strongTypeMismatch } from '../language/strong-types.js';
import type { Catalog } from '../model/catalog.js';
import { groupBy } from '../model/collections.js';
import { getIgnoringCase, type Json, keyIgnoringCase } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { PolicySet } from '../model/kinds/set.js';
import { fedValuesOf } from './arguments.js';
import { type Fault, show, showAll, warning } from './fault.js';

interface TypedValue {
  readonly value: Json;
  readonly declaration: ParameterDeclaration | undefined;
  /** The assigned policy's parameters that it comes from. */
  readonly feeders: readonly string[];
}

interface Mismatch extends StrongTypeMismatch {
  readonly name: string;
  readonly field: string;
}

export function assignedStrongTypeFaults(
  { properties }: Assignment,
  policy: Policy,
  rules: readonly EffectiveRule[],
): Fault[] {
  const given = properties.parameters ?? {};
  const mismatches = rules
    .filter(({ effect }) => effect !== 'disabled')
    .flatMap((rule) => typedValuesOf(rule, policy, given))
    .flatMap(({ value, declaration, feeders }) => {
      const mismatch = declaration && strongTypeMismatch(value, declaration);
      const name = mismatch && feeders.map((feeder) => keyIgnoringCase(given, feeder)).find(Boolean);
      return mismatch && name ? [{ ...mismatch, name, field: `parameters.${name}` }] : [];
    });
  return warningsOn(mismatches);
}

/** The values that a set itself gives its members: constants, and what follows from its defaults. */
export function memberStrongTypeFaults({ properties }: PolicySet, catalog: Catalog): Fault[] {
  const defaults = { parameter: (name: string) => getIgnoringCase(properties.parameters, name)?.defaultValue };
  const mismatches = properties.policyDefinitions.flatMap((member, index) => {
    const declarations = catalog(member.policyDefinitionId, member.definitionVersion)?.policy.properties.parameters;
    return Object.entries(member.parameters ?? {}).flatMap(([name, { value }]) => {
      const declaration = getIgnoringCase(declarations, name);
      const outcome = declaration?.metadata && evaluateValue(value ?? null, defaults);
      const mismatch = declaration && outcome?.known && strongTypeMismatch(outcome.value, declaration);
      return mismatch ? [{ ...mismatch, name, field: `policyDefinitions.${index}.parameters.${name}` }] : [];
    });
  });
  return warningsOn(mismatches);
}

/** One for each kind of value: a placeholder often fills dozens of parameters. */
function warningsOn(mismatches: readonly Mismatch[]): Fault[] {
  return [...groupBy(mismatches, ({ expected }) => expected).values()].map((alike) => {
    const { name, field, value, expected } = alike[0] as Mismatch;
    const others = [...new Set(alike.map((other) => other.name))].slice(1);
    const likewise = others.length > 0 ? `; likewise ${showAll(others)}` : '';
    const cause = `gives ${show(name)} a value that yields ${show(value)} where its strongType asks for ${expected}${likewise}`;
    const remedy = `Give ${expected}. Azure does not check this, and the policy would not work as meant.`;
    return warning('strong-type-mismatch', field, cause, remedy);
  });
}

/** The values that reach a definition, each with its declaration there, and with the set's if it passes unchanged. */
function typedValuesOf(rule: EffectiveRule, policy: Policy, given: ParameterValues): TypedValue[] {
  const declared = (name: string) => getIgnoringCase(policy.properties.parameters, name);
  if (policy.kind === 'definition') {
    return Object.entries(given).map(([name, { value }]) => ({ value, declaration: declared(name), feeders: [name] }));
  }
  return fedValuesOf(rule).flatMap((fed): TypedValue[] => {
    const source = fed.feeders.find((feeder) => getIgnoringCase(given, feeder)?.value === fed.value);
    return source === undefined
      ? [fed]
      : [
          { ...fed, feeders: [source] },
          { ...fed, feeders: [source], declaration: declared(source) },
        ];
  });
}
