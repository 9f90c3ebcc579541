import { join } from 'node:path';
import { expect, it } from 'vitest';
import { denying, filesOf } from '../support/policies.js';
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

const tenant = { ...TENANT, resources: [...(TENANT.resources ?? []), member, set] };

it('a saved plan knows the members of a built-in set, which were read without being asked for', async () => {
  const workspace = await createWorkspace({
    tenant,
    files: filesOf({ assignments: [{ name: 'a', set: set.id }] }),
  });
  const planFile = join(scratchFolder(), 'prod.plan');
  const { plan } = await workspace.plan({ out: planFile });
  const applied = await workspace.apply({ planFile, cacheDirectory: false });
  expect(plan.consequences[0].effects).toEqual([{ after: 'deny', policies: ['no-vaults'] }]);
  expect([applied.status, applied.plan.consequences]).toEqual(['applied', plan.consequences]);
});

it('a new definition is confirmed, once, while the built-ins are still on their way', async () => {
  // The first request for a kind goes alone, so it is the second that is held up.
  const late = { ...member, id: `${BUILT_IN}/policyDefinitions/late` };
  const assignments = [member, late].map(({ id }, at) => ({ name: `a${at}`, policy: id }));
  const workspace = await createWorkspace({
    tenant: { ...tenant, resources: [...tenant.resources, late] },
    files: filesOf({ definitions: [denying('d')], assignments }),
  });
  const asked = [];
  let release = () => {};
  const confirmed = new Promise((resolve) => {
    release = resolve;
  });
  const transport = async (request) => {
    const name = /\/policyDefinitions\/([^/]+)$/.exec(new URL(request.url).pathname)?.[1];
    if (name === 'd') release();
    if (name === 'late') await confirmed;
    if (name) asked.push(name);
    return workspace.emulator.fetch(request);
  };
  const { plan } = await workspace.plan({ transport });
  expect(plan.changes.map(({ name }) => name).sort()).toEqual(['a0', 'a1', 'd']);
  expect(asked.filter((name) => !name.startsWith('edict-'))).toEqual(['no-vaults', 'd', 'late']);
});
