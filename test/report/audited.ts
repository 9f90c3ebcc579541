// A tenant with what an auditor asks about: controls, resources that fail, waivers and a privileged role.
import { report } from '../../src/index.js';
import { ADD_TAG, IS_VAULT, PAYMENTS, roleId, SHOP, tenantWith, vault } from '../compliance/tenant.js';
import { filesOf, ROLES } from '../support/policies.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';

const ruled = (name, displayName, effect, ...conditions) => ({
  name,
  properties: { displayName, mode: 'Indexed', policyRule: { if: { allOf: conditions }, then: { effect } } },
});
const lacks = (tag) => ({ field: `tags.${tag}`, exists: false });
const IS_WORKSPACE = { field: 'type', equals: 'Microsoft.OperationalInsights/workspaces' };
const { then } = ADD_TAG.properties.policyRule;
const tagging = {
  ...ADD_TAG.properties.policyRule,
  then: { ...then, details: { ...then.details, roleDefinitionIds: [roleId(ROLES.owner)] } },
};

export const AUDITED = {
  definitions: [
    ruled('owner', 'Vaults need an owner', 'deny', IS_VAULT, lacks('owner')),
    ruled('cost', 'Vaults need a cost centre', 'audit', IS_VAULT, lacks('cost')),
    ruled('kept', 'Workspaces need a retention tag', 'deny', IS_WORKSPACE, lacks('kept')),
    { name: 'add-tag', properties: { ...ADD_TAG.properties, displayName: 'Add the team', policyRule: tagging } },
  ],
  sets: [
    {
      name: 'baseline',
      displayName: 'Baseline',
      policyDefinitionGroups: [{ name: 'AM-1', displayName: 'Know your assets' }, { name: 'FI-2' }, { name: 'XX-9' }],
      members: [
        { policy: 'owner', groupNames: ['AM-1'] },
        { policy: 'cost', groupNames: ['AM-1', 'FI-2'] },
      ],
    },
  ],
  assignments: [
    { name: 'baseline', set: 'baseline', scopes: ['landing-zones'] },
    { name: 'trial', policy: 'kept', scopes: ['platform'], enforcementMode: 'DoNotEnforce' },
    { name: 'team', policy: 'add-tag', scopes: ['online'] },
  ],
  exemptions: [
    {
      ...{ name: 'migration', scope: `${SHOP}/resourceGroups/old`, assignment: 'baseline', members: ['owner'] },
      ...{
        expiresOn: '2027-01-20',
        description: 'Until the shop has moved',
        metadata: { ticketRef: 'SEC-12', approvedBy: 'the board' },
      },
    },
    {
      name: 'forever',
      scope: 'platform',
      assignment: 'trial',
      resourceSelectors: [{ name: 'r', selectors: [{ kind: 'resourceLocation', in: ['westus'] }] }],
    },
  ],
};

const TEAM = { team: 'platform' };
export const VAULTS = {
  good: vault(PAYMENTS, 'good', { tags: { owner: 'a', cost: 'b' } }),
  costless: vault(PAYMENTS, 'costless', { tags: { owner: 'a' } }),
  bare: vault(PAYMENTS, 'bare'),
  waived: vault(`${SHOP}/resourceGroups/old`, 'waived', { tags: { cost: 'b', ...TEAM } }),
  ownerless: vault(SHOP, 'ownerless', { tags: { cost: 'b', ...TEAM } }),
};

export async function audited({ deployed = true, resources = [], ...settings } = {}) {
  const tenant = tenantWith([...Object.values(VAULTS), ...resources]);
  const workspace = await createWorkspace({ tenant, files: filesOf(AUDITED), ...settings });
  if (deployed) {
    await workspace.deploy({ allow: ['privileged-role'] });
    workspace.rest();
    workspace.write({ 'edict.yaml': { ...SETTINGS, exemptionRules: { maxDays: 90 } } });
  }
  return { workspace, report: (more) => report({ ...workspace.options, ...more }) };
}
