// One small estate, written for each tool: some definitions, and a set of some of them with no reference IDs given.

export const TENANT_ID = '11111111-1111-1111-1111-111111111111';
export const SUBSCRIPTION_ID = '22222222-2222-2222-2222-222222222222';
export const TENANT = {
  tenantId: TENANT_ID,
  managementGroups: [{ id: 'contoso' }],
  subscriptions: [{ id: SUBSCRIPTION_ID, parent: 'contoso' }],
};
const ROOT = '/providers/Microsoft.Management/managementGroups/contoso';

export interface Estate {
  readonly definitions: readonly string[];
  readonly members: readonly string[];
}

const ruleOf = (name: string): object => ({ if: { field: 'name', equals: name }, then: { effect: 'audit' } });

export function edictFiles({ definitions, members }: Estate): Record<string, object> {
  return {
    'edict.yaml': { owner: 'compare', environments: { prod: { root: 'contoso', location: 'westeurope' } } },
    'definitions/all.json': definitions.map((name) => ({
      name,
      properties: { mode: 'All', policyRule: ruleOf(name) },
    })),
    'sets/set.json': { name: 'set', members: members.map((policy) => ({ policy })) },
  };
}

export function terraformResources({ definitions, members }: Estate): object {
  const common = (name: string) => ({ name, display_name: name, policy_type: 'Custom', management_group_id: ROOT });
  const definition = (name: string) => ({ ...common(name), mode: 'All', policy_rule: JSON.stringify(ruleOf(name)) });
  const references = members.map((name) => ({ policy_definition_id: `\${azurerm_policy_definition.${name}.id}` }));
  return {
    azurerm_policy_definition: Object.fromEntries(definitions.map((name) => [name, definition(name)])),
    azurerm_management_group_policy_set_definition: {
      set: { ...common('set'), policy_definition_reference: references },
    },
  };
}

/** The other three kinds of object, on top of an estate. */
export const TERRAFORM_ASSIGNMENT = {
  azurerm_management_group_policy_assignment: {
    it: {
      name: 'assigned',
      management_group_id: ROOT,
      policy_definition_id: '${azurerm_management_group_policy_set_definition.set.id}',
      location: 'westeurope',
      identity: { type: 'SystemAssigned' },
    },
  },
  azurerm_role_assignment: {
    it: {
      scope: ROOT,
      role_definition_name: 'Reader',
      principal_id: '${azurerm_management_group_policy_assignment.it.identity[0].principal_id}',
    },
  },
  azurerm_subscription_policy_exemption: {
    it: {
      name: 'exempt',
      subscription_id: `/subscriptions/${SUBSCRIPTION_ID}`,
      policy_assignment_id: '${azurerm_management_group_policy_assignment.it.id}',
      exemption_category: 'Waiver',
    },
  },
};
