import { cpSync } from 'node:fs';
import { expect, it } from 'vitest';
import { BUILT_INS, corpusPath, describeWithCorpus } from '../support/corpus.js';
import { createWorkspace, group, TENANT } from '../support/workspace.js';
import { settings, summary } from './repository.js';

/** The kit's own settings spell each selector in another case than its assignments do, so it is given new ones. */
async function starterKit(flow, pacSelector) {
  const children = ['mg-prod', 'mg-nonprod'].map((id) => ({ id, parent: 'mg-enterprise' }));
  const managementGroups = [{ id: 'mg-enterprise', parent: null }, ...children];
  const workspace = await createWorkspace({
    files: { 'global-settings.jsonc': '' },
    tenant: { ...TENANT, managementGroups, subscriptions: [], resources: [] },
    builtIns: BUILT_INS,
  });
  for (const name of ['Common', flow]) {
    cpSync(corpusPath('epac', 'StarterKit', `Definitions-${name}`), workspace.directory, { recursive: true });
  }
  const { pacEnvironments, ...rest } = settings({ pacSelector, deploymentRootScope: group('mg-enterprise') });
  const [chosen, other] = pacEnvironments;
  const others = ['epac-dev', 'nonprod'].map((name) => ({ ...other, pacSelector: name }));
  workspace.write({ 'global-settings.jsonc': { ...rest, pacEnvironments: [chosen, ...others] } });
  workspace.options.environment = pacSelector;
  return workspace;
}

describeWithCorpus("EPAC's starter kit", () => {
  it.each([
    ['GitHub-Flow', 'tenant', ['duplicate-key', 'csv-header'], 11],
    ['Microsoft-Release-Flow', 'prod', [], 8],
  ])('%s deploys once its own faults are mended', { timeout: 120_000 }, async (flow, selector, codes, assignments) => {
    const workspace = await starterKit(flow, selector);
    const faults = (await workspace.plan()).diagnostics.filter(({ severity }) => severity === 'error');
    // EPAC refuses the PCI DSS table too: it has one column twice, and lacks another.
    expect(faults.map(({ code }) => code)).toEqual(codes);
    workspace.write({ 'policyAssignments/pci-dss4.jsonc': null });
    expect(summary(await workspace.deploy({ withBodies: true })).ids('assignment')).toHaveLength(assignments);
  });
});
