import { join } from 'node:path';
import { expect, it } from 'vitest';
import { filesOf } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, TENANT } from '../support/workspace.js';

const BUILT_IN = '/providers/Microsoft.Authorization';
const member = {
  id: `${BUILT_IN}/policyDefinitions/no-vaults`,
  properties: {
    version: '1.0.0',
    policyRule: { if: { field: 'type', equals: 'Microsoft.KeyVault/vaults' }, then: { effect: 'deny' } },
  },
};
const set = {
  id: `${BUILT_IN}/policySetDefinitions/guard`,
  properties: {
    version: '1.0.0',
    policyDefinitions: [{ policyDefinitionId: member.id, policyDefinitionReferenceId: 'vaults' }],
  },
};

it('a saved plan knows the members of a built-in set, which were read without being asked for', async () => {
  const workspace = await createWorkspace({
    tenant: { ...TENANT, resources: [...(TENANT.resources ?? []), member, set] },
    files: filesOf({ assignments: [{ name: 'a', set: set.id }] }),
  });
  const planFile = join(scratchFolder(), 'prod.plan');
  const { plan } = await workspace.plan({ out: planFile });
  const applied = await workspace.apply({ planFile, cacheDirectory: false });
  expect(plan.consequences[0].effects).toEqual([{ after: 'deny', policies: ['no-vaults'] }]);
  expect([applied.status, applied.plan.consequences]).toEqual(['applied', plan.consequences]);
});
