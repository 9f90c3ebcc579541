// One small estate, written for each tool: definitions, sets of them with no reference IDs given, and assignments.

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
  /** The members of each. */
  readonly sets: Readonly<Record<string, readonly string[]>>;
  /** The set of each. */
  readonly assignments?: Readonly<Record<string, string>>;
}

const ruleOf = (name: string): object => ({ if: { field: 'name', equals: name }, then: { effect: 'audit' } });

export function edictFiles({ definitions, sets, assignments = {} }: Estate): Record<string, object> {
  return {
    'edict.yaml': { owner: 'compare', environments: { prod: { root: 'contoso', location: 'westeurope' } } },
    'definitions/all.json': definitions.map((name) => ({
      name,
      properties: { mode: 'All', policyRule: ruleOf(name) },
    })),
    'sets/all.json': Object.entries(sets).map(([name, members]) => ({ name, members })),
    'assignments/all.json': Object.entries(assignments).map(([name, set]) => ({ name, set })),
  };
}

export function terraformResources({ definitions, sets, assignments }: Estate, root = ROOT): object {
  const placed = (name: string) => ({ name, display_name: name, management_group_id: root });
  const custom = (name: string) => ({ ...placed(name), policy_type: 'Custom' });
  const reference = (type: string, name: string) => ({ policy_definition_id: `\${azurerm_${type}.${name}.id}` });
  const each = (names: readonly string[], make: (name: string) => object) =>
    Object.fromEntries(names.map((name) => [name, make(name)]));
  return {
    azurerm_policy_definition: each(definitions, (name) => ({
      ...custom(name),
      mode: 'All',
      policy_rule: JSON.stringify(ruleOf(name)),
    })),
    azurerm_management_group_policy_set_definition: each(Object.keys(sets), (name) => ({
      ...custom(name),
      policy_definition_reference: sets[name].map((member) => reference('policy_definition', member)),
    })),
    ...(assignments && {
      azurerm_management_group_policy_assignment: each(Object.keys(assignments), (name) => ({
        ...placed(name),
        ...reference('management_group_policy_set_definition', assignments[name]),
      })),
    }),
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
