// A parameter's `strongType` only picks the portal's input control. Azure accepts any value, so a resource ID where a
// location belongs gives a rule that never matches, and no error.

import type { EffectiveRule } from '../effective/rules.js';
import { evaluateValue } from '../language/evaluate.js';
import { groupBy, memoize } from '../model/collections.js';
import { addressOf, resourceGroupOf, scopeLevel } from '../model/ids.js';
import { getIgnoringCase, isJsonArray, type Json, keyIgnoringCase, sameText, textIn } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import { isDefinition, type Policy } from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { PolicySet } from '../model/kinds/set.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import { type Fault, show, showAll, warning } from './fault.js';
import { fedValuesOf } from './parameters.js';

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
    .filter(({ effect, definition }) => effect !== 'disabled' && (hasStrongTypes(policy) || hasStrongTypes(definition)))
    .flatMap((rule) => typedValuesOf(rule, policy, given))
    .flatMap(({ value, declaration, feeders }) => {
      const mismatch = declaration && strongTypeMismatch(value, declaration);
      const name = mismatch && feeders.map((feeder) => keyIgnoringCase(given, feeder)).find(Boolean);
      return mismatch && name ? [{ ...mismatch, name, field: `parameters.${name}` }] : [];
    });
  return warningsOn(mismatches);
}

/** The values that a set itself gives its members: constants, and what follows from its defaults. */
export function memberStrongTypeFaults({ properties }: PolicySet, findPolicy: PolicyLookup): Fault[] {
  const defaults = { parameter: (name: string) => getIgnoringCase(properties.parameters, name)?.defaultValue };
  const mismatches = properties.policyDefinitions.flatMap((member, index) => {
    const declarations = findPolicy(member.policyDefinitionId, member.definitionVersion)?.policy.properties.parameters;
    return Object.entries(member.parameters ?? {}).flatMap(([name, { value }]) => {
      const declaration = getIgnoringCase(declarations, name);
      const outcome = strongTypeOf(declaration) ? evaluateValue(value ?? null, defaults) : undefined;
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
    return warning(field, 'strong-type-mismatch', cause, remedy);
  });
}

/** The values that reach a definition, each with its declaration there, and with the set's if it passes unchanged. */
function typedValuesOf(rule: EffectiveRule, policy: Policy, given: ParameterValues): TypedValue[] {
  const declared = (name: string) => getIgnoringCase(policy.properties.parameters, name);
  if (isDefinition(policy)) {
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

interface StrongTypeMismatch {
  /** The text that does not fit: the value, or the first such element of an array. */
  readonly value: string;
  /** What belongs there, as a noun phrase with its article. */
  readonly expected: string;
}

interface ExpectedValue {
  readonly expected: string;
  fits(text: string): boolean;
}

const RESOURCE_TYPE = /^\w+(\.\w+)+(\/[^/\s]+)+$/;
const SKU: ExpectedValue = { expected: 'a SKU name', fits: (text) => !text.includes('/') };
const NAMED: Readonly<Record<string, ExpectedValue>> = {
  location: { expected: 'a location such as "westeurope"', fits: (text) => /^[a-z][a-z0-9 ()]*$/i.test(text) },
  resourceTypes: {
    expected: 'a resource type such as "Microsoft.Storage/storageAccounts"',
    fits: (text) => RESOURCE_TYPE.test(text),
  },
  // Policies differ over whether they want the name or the ID.
  existingResourceGroups: {
    expected: 'a resource group',
    fits: (text) => !text.includes('/') || resourceGroupOf(text) === text,
  },
  omsWorkspace: idOf('Microsoft.OperationalInsights/workspaces'),
  storageSkus: SKU,
  vmSkus: SKU,
};

/** Empty text and the parameter's own default always fit: policies use them to mean "none". */
function strongTypeMismatch(value: Json, declaration: ParameterDeclaration): StrongTypeMismatch | undefined {
  const expectation = expectationOf(strongTypeOf(declaration));
  if (expectation === undefined) return undefined;
  const ownValues = [declaration.defaultValue, declaration.allowedValues].flat();
  const stray = (isJsonArray(value) ? value : [value])
    .filter((item) => typeof item === 'string')
    .find((text) => text !== '' && !expectation.fits(text) && !ownValues.includes(text));
  return stray === undefined ? undefined : { value: stray, expected: expectation.expected };
}

/** Empty if it has none. */
function strongTypeOf(declaration: ParameterDeclaration | undefined): string {
  return textIn(declaration?.metadata, 'strongType')?.trim() ?? '';
}

const typedPolicies = new WeakMap<Policy, boolean>();

function hasStrongTypes(policy: Policy): boolean {
  return memoize(typedPolicies, policy, () => Object.values(policy.properties.parameters ?? {}).some(strongTypeOf));
}

function expectationOf(strongType: string): ExpectedValue | undefined {
  if (strongType === '') return undefined;
  if (!RESOURCE_TYPE.test(strongType)) return getIgnoringCase(NAMED, strongType);
  // Scopes, roles and the like have IDs of other shapes.
  return /^Microsoft\.(Authorization|Management|Resources)\//i.test(strongType) ? undefined : idOf(strongType);
}

function idOf(type: string): ExpectedValue {
  return { expected: `the ID of a ${type} resource`, fits: (text) => sameText(typeOfResource(text), type) };
}

function typeOfResource(id: string): string | undefined {
  return scopeLevel(id) === 'resource' ? addressOf(id)?.type : undefined;
}
