import {
  assignment,
  assignmentId,
  definitionId,
  grant,
  grantId,
  guid,
  HUB_SUB,
  roleId,
  WITH_IDENTITY,
  ZONES,
} from './rig.js';

export const INSIGHTS = '/providers/Microsoft.PolicyInsights';
export const LOGS_ROLE = roleId('92aaf0da-9dab-42b6-94a3-d43ce8d16293');
export const HUB_ROLE = roleId('f526a384-b230-433a-b45c-95f59c4a2dec');
export const TAG_ROLE = roleId('4a9ae827-6dc8-4573-8ac7-8239d42aa03f');
export const HUB_RULE = `${HUB_SUB}/resourceGroups/hub/providers/Microsoft.EventHub/namespaces/logs/authorizationRules/send`;
export const IS_VAULT = { field: 'type', equals: 'Microsoft.KeyVault/vaults' };

export const vaultId = (scope, name) => `${scope}/providers/Microsoft.KeyVault/vaults/${name}`;
export const settingOf = (vault) => `${vault}/providers/Microsoft.Insights/diagnosticSettings/hub`;
export const policy = (condition, effect, details) => ({
  properties: { policyRule: { if: condition, then: { effect, details } } },
});

export const ADD_TAG = policy({ allOf: [IS_VAULT, { field: 'tags.team', exists: false }] }, 'modify', {
  roleDefinitionIds: [TAG_ROLE],
  operations: [{ operation: 'add', field: 'tags.team', value: 'platform' }],
});

const SETTING = {
  type: 'Microsoft.KeyVault/vaults/providers/diagnosticSettings',
  apiVersion: '2021-05-01-preview',
  name: "[concat(parameters('vault'), '/Microsoft.Insights/hub')]",
  location: 'westeurope',
  properties: { eventHubAuthorizationRuleId: HUB_RULE },
};

export function deploying(resources = [SETTING], roleDefinitionIds = [LOGS_ROLE, HUB_ROLE]) {
  const template = { parameters: { vault: { type: 'string' } }, resources };
  const parameters = { vault: { value: "[field('name')]" } };
  return policy(IS_VAULT, 'deployIfNotExists', {
    type: 'Microsoft.Insights/diagnosticSettings',
    roleDefinitionIds,
    deployment: { properties: { mode: 'incremental', template, parameters } },
  });
}

let grants = 0;

/** Defines a policy and assigns it with an identity, waiting out any lag in between. */
export async function assign(azure, name, body, more = {}) {
  await azure.put(definitionId(ZONES, name), body);
  azure.clock.advance(60_000);
  const stored = await azure.put(assignmentId(ZONES, name), assignment(definitionId(ZONES, name), more, WITH_IDENTITY));
  azure.clock.advance(60_000);
  const properties = (role) => grant(stored.identity.principalId, role, { principalType: 'ServicePrincipal' });
  return { id: stored.id, give: (role, scope) => azure.put(grantId(scope, guid(++grants)), properties(role)) };
}
