import { roleDefinitionId } from '../../model/ids.js';
import type { Role } from '../bodies.js';
import type { GivenRole } from '../options.js';

export const CONTRIBUTOR = 'b24988ac-6180-42a0-ab88-20f7382dd24c';

const READ = '*/read';
const DEPLOY = 'Microsoft.Resources/deployments/*';

/** The actions are an outline of each real role: enough to tell which of them a deployment needs. */
export const BUILT_IN_ROLES: readonly Role[] = [
  role('8e3af657-a8ff-443c-a75c-2fe8c4bcb635', 'Owner', ['*']),
  role(CONTRIBUTOR, 'Contributor', ['*'], ['Microsoft.Authorization/*/write', 'Microsoft.Authorization/*/delete']),
  role('acdd72a7-3385-48ef-bd42-f606fba81ae7', 'Reader', [READ]),
  role('18d7d88d-d35e-4fb5-a5c3-7773c20a72d9', 'User Access Administrator', [READ, 'Microsoft.Authorization/*']),
  role('f58310d9-a9f6-439a-9e8d-f62e7b41a168', 'Role Based Access Control Administrator', [
    READ,
    'Microsoft.Authorization/roleAssignments/*',
  ]),
  role('4d97b98b-1d4f-4787-a291-c67834d212e7', 'Network Contributor', ['Microsoft.Network/*', DEPLOY]),
  role('b12aa53e-6015-4669-85d0-8515ebb3ae7f', 'Private DNS Zone Contributor', [
    'Microsoft.Network/privateDnsZones/*',
    DEPLOY,
  ]),
  role('4a9ae827-6dc8-4573-8ac7-8239d42aa03f', 'Tag Contributor', ['Microsoft.Resources/tags/*', DEPLOY]),
  role('92aaf0da-9dab-42b6-94a3-d43ce8d16293', 'Log Analytics Contributor', [
    READ,
    'Microsoft.OperationalInsights/*',
    'Microsoft.OperationsManagement/*',
    'Microsoft.Insights/alertRules/*',
    'Microsoft.Insights/diagnosticSettings/*',
    'Microsoft.Compute/virtualMachines/extensions/*',
    'Microsoft.HybridCompute/machines/extensions/write',
    'Microsoft.Storage/storageAccounts/listKeys/action',
    DEPLOY,
  ]),
  role('749f88d5-cbae-40b8-bcfc-e573ddc772fa', 'Monitoring Contributor', [
    READ,
    'Microsoft.Insights/*',
    'Microsoft.AlertsManagement/*',
    'Microsoft.Monitor/*',
    'Microsoft.OperationalInsights/workspaces/write',
    'Microsoft.OperationalInsights/workspaces/sharedKeys/action',
    DEPLOY,
  ]),
  role('f526a384-b230-433a-b45c-95f59c4a2dec', 'Azure Event Hubs Data Owner', ['Microsoft.EventHub/*']),
];

function role(guid: string, name: string, actions: string[], notActions: string[] = []): Role {
  return builtInRole({ guid, name, permissions: [{ actions, notActions }] });
}

export function builtInRole({ guid, name: roleName, permissions }: GivenRole): Role {
  return {
    id: roleDefinitionId(guid),
    name: guid,
    type: 'Microsoft.Authorization/roleDefinitions',
    properties: {
      roleName,
      type: 'BuiltInRole',
      assignableScopes: ['/'],
      permissions: permissions.map((each) => ({ ...each, dataActions: [], notDataActions: [] })),
    },
  };
}
