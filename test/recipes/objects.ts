// What the recipes take for granted, and ways to look at what they leave.
export const CONTRIBUTOR = 'b24988ac-6180-42a0-ab88-20f7382dd24c';
export const READER = 'acdd72a7-3385-48ef-bd42-f606fba81ae7';

export const idOf = (scope, collection, name) => `${scope}/providers/Microsoft.Authorization/${collection}/${name}`;
export const assignmentId = (scope, name) => idOf(scope, 'policyAssignments', name);
export const nameOf = (id) => id.split('/').at(-1);

/** A definition with a rule of its own, whose effect is a parameter. */
export function definition(name, allowedValues, { parameters, roles } = {}) {
  const roleDefinitionIds = roles?.map((role) => idOf('', 'roleDefinitions', role));
  const details = roles && {
    type: 'Microsoft.Insights/diagnosticSettings',
    roleDefinitionIds,
    deployment: {
      properties: {
        mode: 'incremental',
        template: { resources: [] },
        parameters: Object.fromEntries(
          Object.keys(parameters ?? {}).map((key) => [key, { value: `[parameters('${key}')]` }]),
        ),
      },
    },
  };
  return {
    name,
    properties: {
      mode: 'All',
      parameters: { effect: { type: 'String', allowedValues, defaultValue: allowedValues[0] }, ...parameters },
      policyRule: { if: { field: 'name', equals: name }, then: { effect: "[parameters('effect')]", details } },
    },
  };
}

export const rolesOf = ({ emulator }) =>
  emulator.snapshot().grants.map(({ properties }) => nameOf(properties.roleDefinitionId));
