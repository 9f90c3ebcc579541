import type { ParameterUses } from '../../language/parameter-uses.js';
import { getIgnoringCase, isJsonArray, isJsonObject, type Json, sameJson, sameText } from '../../model/json.js';
import type { Declaration, Declarations, Policy, Values } from '../bodies.js';
import { refuse } from '../errors.js';
import { PARAMETER_TYPES } from '../shapes.js';

const TYPE_TESTS = new Map<string, (value: Json) => boolean>([
  ['string', (value) => typeof value === 'string'],
  ['array', isJsonArray],
  ['object', isJsonObject],
  ['boolean', (value) => typeof value === 'boolean'],
  ['integer', Number.isInteger],
  ['float', (value) => typeof value === 'number'],
  ['datetime', (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value))],
]);

function hasType(value: Json, { type = '' }: Declaration): boolean {
  return TYPE_TESTS.get(type.toLowerCase())?.(value) ?? true;
}

/** Case matters, and for an array the list holds the permitted elements (docs: definition-structure-parameters). */
function isAllowed(value: Json, { allowedValues }: Declaration): boolean {
  // Built-ins ship with an empty list and a default, so an empty list restricts nothing.
  if (!allowedValues?.length) return true;
  const isListed = (item: Json): boolean => allowedValues.some((allowed) => sameJson(allowed, item));
  return isListed(value) || (isJsonArray(value) && value.every(isListed));
}

function hasDefault({ defaultValue }: Declaration): boolean {
  return defaultValue !== undefined && defaultValue !== null;
}

function namesAbsentFrom(record: Readonly<Record<string, unknown>>, names: readonly string[]): string {
  const present = new Set(Object.keys(record).map((name) => name.toLowerCase()));
  return [...new Set(names.filter((name) => !present.has(name.toLowerCase())))].join(',');
}

export function checkDeclarations(declarations: Declarations = {}): void {
  for (const [name, declaration] of Object.entries(declarations)) {
    const { type = '', defaultValue = null, schema } = declaration;
    const subject = `The policy parameter '${name}'`;
    // The types and the rule on schemas are documented (docs: definition-structure-parameters). The codes are assumed.
    if (!PARAMETER_TYPES.some((known) => sameText(known, type))) {
      refuse('InvalidPolicyParameterType', `${subject} has type '${type}'. Use one of '${PARAMETER_TYPES.join(',')}'.`);
    }
    if (schema && !sameText(type, 'Object'))
      refuse('InvalidPolicyParameters', `${subject} has a schema but is no object.`);
    if (defaultValue === null) continue;
    // MicrosoftDocs/azure-docs#119057
    if (!hasType(defaultValue, declaration)) {
      const message = `${subject} is invalid: its default value does not match the expected parameter type '${type}'.`;
      refuse('InvalidPolicyParameterType', message);
    }
    // Assumed.
    if (!isAllowed(defaultValue, declaration)) {
      refuse('PolicyParameterValueNotAllowed', `${subject} has a default value that is not among its allowed values.`);
    }
  }
}

/** Both faults are seen in definitions and in sets (Azure/Enterprise-Scale#399, Azure/Azure-Landing-Zones#1708). */
export function checkUses(policyName: string, declarations: Declarations, { names, computed }: ParameterUses): void {
  const used = names.map(({ name }) => name);
  const undeclared = namesAbsentFrom(declarations, used);
  if (undeclared) {
    const message = `The policy '${policyName}' has undefined parameter '${undeclared}' which is used in the policy rule.`;
    refuse('InvalidPolicyParameters', message);
  }
  const unused = namesAbsentFrom(Object.fromEntries(used.map((name) => [name, true])), Object.keys(declarations));
  if (unused && !computed) {
    const message = `The policy '${policyName}' has defined parameters '${unused}' which are not used in the policy rule.`;
    refuse('UnusedPolicyParameters', message);
  }
}

/** `giver` is the set or assignment, as the message names it. */
export function checkNamesGiven(giver: string, { name, properties }: Policy, values: Values = {}): void {
  const declarations = properties.parameters ?? {};
  const unknown = namesAbsentFrom(declarations, Object.keys(values));
  // gettek/terraform-azurerm-policy-as-code#47
  if (unknown) {
    const fault = `is attempting to assign the parameter(s) '${unknown}' which are not defined in the policy definition`;
    refuse('UndefinedPolicyParameter', `The ${giver} ${fault} '${name}'.`);
  }
  const missing = Object.entries(declarations)
    .filter(([key, declaration]) => !hasDefault(declaration) && (getIgnoringCase(values, key)?.value ?? null) === null)
    .map(([key]) => key);
  // The message is reported by users; the code is assumed.
  if (missing.length > 0) {
    const fault = `is missing the parameter(s) '${missing.join(',')}' as defined in the policy definition`;
    refuse('MissingPolicyParameter', `The ${giver} ${fault} '${name}'.`);
  }
}

/** Nothing is coerced. Both codes are reported by users. */
export function checkValuesGiven(policy: Policy, values: Values = {}): void {
  for (const [name, { value = null }] of Object.entries(values)) {
    const declaration = getIgnoringCase(policy.properties.parameters, name);
    if (declaration === undefined || value === null) continue;
    const place = `policy parameter '${name}' in policy definition '${policy.name}'`;
    if (!hasType(value, declaration)) {
      const message = `The value of ${place} does not match the expected parameter type '${declaration.type}'.`;
      refuse('InvalidPolicyParameterType', message);
    }
    if (!isAllowed(value, declaration)) {
      const [given, allowed] = [value, declaration.allowedValues].map((item) => JSON.stringify(item));
      const message = `The value ${given} is not allowed for ${place}. The allowed values are ${allowed}.`;
      refuse('PolicyParameterValueNotAllowed', message);
    }
  }
}

/** All assumed: what Azure does is not known, and refusing is the harsher reading. */
function breakingChange(old: Declaration, next: Declaration): string | undefined {
  if (!sameText(old.type, next.type)) return 'type cannot be changed';
  if (hasDefault(old) && !hasDefault(next)) return 'default value cannot be removed';
  if (!next.allowedValues?.length) return undefined;
  const keepsAll = old.allowedValues?.length && old.allowedValues.every((value) => isAllowed(value, next));
  return keepsAll ? undefined : 'allowed values cannot be narrowed';
}

/** Holds whether or not the policy is assigned (MicrosoftDocs/azure-docs#104813). */
export function checkParameterUpdate(code: string, old: Declarations = {}, next: Declarations = {}): void {
  const [oldCount, newCount] = [Object.keys(old).length, Object.keys(next).length];
  // hashicorp/terraform-provider-azurerm#13991
  if (newCount < oldCount) {
    const counts = `The existing policy has '${oldCount}' parameter(s) which is greater than the count of parameter(s) '${newCount}' in the policy being added.`;
    refuse(code, `${counts} Policy parameters cannot be removed during policy update.`);
  }
  const lost = namesAbsentFrom(next, Object.keys(old));
  // Azure/Bio-Compliancy#41
  if (lost) {
    const fault = `The existing policy parameter(s) '${lost}' were not found in the policy being updated.`;
    refuse(code, `${fault} The parameter names can not be changed.`);
  }
  for (const [name, declaration] of Object.entries(next)) {
    const before = getIgnoringCase(old, name);
    // gettek/terraform-azurerm-policy-as-code#94
    if (before === undefined && !hasDefault(declaration)) {
      const fault = `The policy contains new parameter(s) '${name}' which are not present in the existing policy and have no default value.`;
      refuse(code, `${fault} New parameters may be added to a policy only if they have a default value.`);
    }
    const change = before && breakingChange(before, declaration);
    if (change) refuse(code, `The policy parameter '${name}' is invalid: its ${change} during policy update.`);
  }
}
