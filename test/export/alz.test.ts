import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { alzProject } from '../support/alz.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group } from '../support/workspace.js';
import { ALLOWED_LOCATIONS, adopt, assignment, exemption, importFrom, problemsOf, set } from './taking-over.js';

describeWithCorpus('importing the Azure Landing Zones library', () => {
  it('with exemptions and objects from the portal changes nothing but stamps, and its snapshot stands alone', async () => {
    const { tenant, files } = alzProject();
    const workspace = await createWorkspace({ tenant, files, builtIns: BUILT_INS });
    expect((await workspace.apply({ allow: ['privileged-role'] })).status).toBe('applied');
    const subscription = `/subscriptions/${tenant.subscriptions[0].id}`;
    const endpoints = workspace.emulator.get(assignment(group('corp'), 'Deny-Public-Endpoints').id);
    const members = workspace.emulator.get(endpoints.properties.policyDefinitionId).properties.policyDefinitions;
    const regions = set(subscription, 'c3e3f1a09d7b4c2e8a6f5d41', [
      { policyDefinitionId: ALLOWED_LOCATIONS, parameters: { listOfAllowedLocations: { value: ['westeurope'] } } },
    ]);
    const fromPortal = [
      regions,
      assignment(subscription, '7f1c2b9e4d6a4e0f9b3a8c55', regions.id, {
        displayName: 'Regions: EU only',
        metadata: { assignedBy: 'The portal', parameterScopes: { listOfAllowedLocations: subscription } },
        ...{ parameters: {}, notScopes: [], nonComplianceMessages: [], resourceSelectors: [], overrides: [] },
      }),
      exemption(group('corp'), 'e1d2c3b4a5f6478899aabbcc', endpoints.id, {
        policyDefinitionReferenceIds: members.slice(0, 2).map((member) => member.policyDefinitionReferenceId),
        expiresOn: '2031-05-04T22:00:00Z',
      }),
      exemption(subscription, 'audit-trail', assignment(group('alz'), 'Deploy-AzActivity-Log').id),
    ];
    for (const { id, properties } of fromPortal) await workspace.send('PUT', id, { properties });
    workspace.rest();

    const snapshot = join(scratchFolder(), 'tenant.json');
    const project = await importFrom(workspace, { root: 'alz', snapshot });
    expect(project.result.leftOut).toEqual([]);
    expect(project.result.environments.prod).toEqual({ definitions: 149, sets: 43, assignments: 124, exemptions: 2 });
    expect(project.files()).toContain('assignments/Regions-EU-only.yaml');
    expect(project.read('assignments/Deploy-VM-Monitoring.yaml').scopes).toHaveLength(2);

    const copy = await createWorkspace({ tenant: JSON.parse(readFileSync(snapshot, 'utf8')) });
    const rehearsal = await copy.plan({ directory: project.directory });
    expect(problemsOf(rehearsal).filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(rehearsal.plan.changes.filter(({ adopts, diffs }) => adopts && diffs.length === 0)).toHaveLength(318);
    expect(rehearsal.plan.changes).toHaveLength(318);

    await adopt(workspace, project);
  }, 400_000);
});
