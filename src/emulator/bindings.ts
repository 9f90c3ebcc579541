import { evaluateValue } from '../language/evaluate.js';
import { getIgnoringCase, getPath, isJsonArray, type Json } from '../model/json.js';
import type { AssignmentProperties, Declarations, Policy, Values } from './bodies.js';
import type { Pinned, View } from './state/view.js';

/** One definition as an assignment applies it, directly or as a member of a set. */
export interface Binding {
  readonly referenceId: string | undefined;
  readonly definition: Pinned;
  /** What the assignment or set passes, with the set's expressions worked out where they can be. */
  readonly passed: Values;
}

/** Looks a parameter up among the given values, and then among the defaults. */
function parameterLookup(
  declarations: Declarations | undefined,
  values: Values | undefined,
): (name: string) => Json | undefined {
  return (name) => getIgnoringCase(values, name)?.value ?? getIgnoringCase(declarations, name)?.defaultValue;
}

export function bindingsOf(view: View, assignment: AssignmentProperties): Binding[] {
  const assigned = view.pinned(assignment.policyDefinitionId ?? '', assignment.definitionVersion);
  if (assigned === undefined) return [];
  const { parameters, policyDefinitions } = assigned.policy.properties;
  if (!policyDefinitions)
    return [{ referenceId: undefined, definition: assigned, passed: assignment.parameters ?? {} }];
  const scope = { parameter: parameterLookup(parameters, assignment.parameters) };
  return policyDefinitions.flatMap((member) => {
    const definition = view.pinned(member.policyDefinitionId ?? '', member.definitionVersion);
    if (definition === undefined) return [];
    const passed = Object.entries(member.parameters ?? {}).flatMap(([name, { value }]) => {
      const outcome = evaluateValue(value ?? null, scope);
      return outcome.known ? [[name, { value: outcome.value }] as const] : [];
    });
    return [{ referenceId: member.policyDefinitionReferenceId, definition, passed: Object.fromEntries(passed) }];
  });
}

export function rolesOf(definition: Policy): readonly string[] {
  const roles = getPath(definition.properties.policyRule, 'then', 'details', 'roleDefinitionIds');
  return isJsonArray(roles) ? roles.map(String) : [];
}
