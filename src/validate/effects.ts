// The rules for the `then` of a policy rule.

import { effectParameterOf } from '../effective/binding.js';
import { isExpression } from '../language/expression.js';
import { getIgnoringCase, isJsonArray, sameText } from '../model/json.js';
import type { Definition, ParameterDeclaration } from '../model/kinds/definition.js';
import { isRemediating } from '../model/kinds/definition.js';
import { asWarning, error, type Fault, show, showAll, warning } from './fault.js';
import { childOf, itemsOf, type Part } from './part.js';
import { allowedValuesOf } from './values.js';

const EFFECTS = `addToNetworkGroup append audit auditAction auditIfNotExists deny denyAction deployIfNotExists disabled
  enforceOPAConstraint enforceRegoPolicy enforceSetting manual modify mutate`.split(/\s+/);
const OPERATIONS = ['addOrReplace', 'add', 'remove'];
const REQUIRED_DETAILS: Readonly<Record<string, readonly string[]>> = {
  auditIfNotExists: ['type'],
  deployIfNotExists: ['type', 'deployment', 'roleDefinitionIds'],
  denyAction: ['actionNames'],
  modify: ['operations', 'roleDefinitionIds'],
};

export function effectFaults(then: Part, definition: Definition): Fault[] {
  const [effect, details] = [childOf(then, 'effect'), childOf(then, 'details')];
  if (typeof effect.value !== 'string') {
    return [error('invalid-rule', effect.field, 'has a rule with no effect', 'Give "then" an "effect", as text.')];
  }
  const effects = declaredEffects(effect.value, definition);
  const unserved = effects.flatMap((name) => unservedEffect(name, then));
  return [
    // Azure is known to check only an effect that is written out.
    ...(isExpression(effect.value) ? unserved.map(asWarning) : unserved),
    ...itemsOf(childOf(details, 'operations')).flatMap(operationFaults),
    ...missingRoles(effects, details),
  ];
}

export function effectDeclarationOf(definition: Definition): ParameterDeclaration | undefined {
  const name = effectParameterOf(definition);
  return name === undefined ? undefined : definition.properties.parameters?.[name];
}

/** The effects that the definition itself spells out. */
function declaredEffects(effect: string, definition: Definition): string[] {
  if (!isExpression(effect)) return [effect];
  const declaration = effectDeclarationOf(definition);
  const values = declaration && (allowedValuesOf(declaration) ?? [declaration.defaultValue]);
  return (values ?? []).filter((value) => typeof value === 'string');
}

/** Why a rule with this `then` cannot have an effect. */
export function unservedEffect(name: string, then: Part): Fault[] {
  return [...unknownEffect(name, childOf(then, 'effect')), ...missingDetails(name, childOf(then, 'details'))];
}

function unknownEffect(name: string, { field }: Part): Fault[] {
  if (EFFECTS.some((known) => sameText(known, name))) return [];
  const remedy =
    'Use audit, deny, denyAction, append, modify, auditIfNotExists, deployIfNotExists, manual or disabled.';
  return [error('unknown-effect', field, `can have the unknown effect ${show(name)}`, remedy)];
}

function missingDetails(effect: string, details: Part): Fault[] {
  const refuse = (cause: string, remedy: string) => [
    error('invalid-details', details.field, `can have the effect ${show(effect)}, but ${cause}`, remedy),
  ];
  if (sameText(effect, 'append') && !isJsonArray(details.value)) {
    return refuse('its details are not a list', 'Write them as a list of {"field", "value"}.');
  }
  const required = getIgnoringCase(REQUIRED_DETAILS, effect) ?? [];
  const missing = required.filter((key) => childOf(details, key).value === undefined);
  return missing.length > 0 ? refuse(`its details lack ${showAll(missing)}`, 'Add that under then.details.') : [];
}

function operationFaults(operation: Part): Fault[] {
  const [kind, field] = ['operation', 'field'].map((key) => childOf(operation, key).value);
  const isKnown = typeof kind === 'string' && (isExpression(kind) || OPERATIONS.some((one) => sameText(one, kind)));
  if (isKnown && typeof field === 'string') return [];
  const remedy = `Give it a "field", and an "operation" that is one of ${showAll(OPERATIONS)}.`;
  return [warning('invalid-details', operation.field, 'has a malformed modify operation', remedy)];
}

/** A list that is missing altogether is a fault of the details. */
function missingRoles(effects: readonly string[], details: Part): Fault[] {
  const acting = effects.find(isRemediating);
  const listed = childOf(details, 'roleDefinitionIds').value;
  if (acting === undefined || !isJsonArray(listed) || listed.length > 0) return [];
  const cause = `can have the effect ${show(acting)} but lists no roles, so it could remediate nothing`;
  return [warning('no-roles', details.field, cause, 'List the roles that it needs in then.details.roleDefinitionIds.')];
}
