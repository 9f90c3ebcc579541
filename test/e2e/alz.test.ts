import { expect, it } from 'vitest';
import { alzProject, readAlzExpectations } from '../support/alz.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { assignmentId, countsIn, held, NOTHING, nameOf } from '../support/policies.js';
import { createWorkspace, group } from '../support/workspace.js';

describeWithCorpus('the Azure Landing Zones library', () => {
  it('deploys in one throttled, lagging run, plans empty, and is destroyed without a trace', async () => {
    const workspace = await createWorkspace({ ...alzProject(), builtIns: BUILT_INS, lag: 2000, throttle: true });
    const refused = await workspace.apply();
    expect([refused.status, workspace.writes.length]).toEqual(['refused', 0]);

    await workspace.deploy({ allow: ['privileged-role'] });
    expect(countsIn(workspace)).toEqual({ definitions: 149, sets: 42, assignments: 123, exemptions: 0, grants: 235 });
    const { grants } = workspace.emulator.snapshot();
    for (const expected of readAlzExpectations().assignments) {
      const scope = group(expected.managementGroup);
      const { identity, properties } = workspace.emulator.get(assignmentId(expected.name, scope));
      expect(properties.policyDefinitionId.toLowerCase()).toBe(expected.definitionId.toLowerCase());
      expect([properties.enforcementMode, identity?.type ?? 'None']).toEqual([
        expected.enforcementMode,
        expected.identityType,
      ]);
      const wanted = [
        ...expected.roleDefinitionGuids.map((role) => held(role, scope)),
        ...expected.assignPermissionsRoleAssignmentsWithSampleDefaults.map((each) =>
          held(each.roleDefinitionGuid, each.scope),
        ),
      ];
      const actual = grants
        .filter((grant) => grant.properties.principalId === identity?.principalId)
        .map((grant) => held(nameOf(grant.properties.roleDefinitionId), grant.properties.scope));
      expect(actual.sort(), expected.name).toEqual(expected.identityType === 'None' ? [] : wanted.sort());
    }
    const throttled = workspace.answers.filter(({ status }) => status === 429);
    expect(throttled.length / workspace.answers.length).toBeLessThan(0.02);

    expect((await workspace.destroy()).status).toBe('applied');
    expect(countsIn(workspace)).toEqual(NOTHING);
    expect(workspace.refusals()).toEqual([]);
  }, 240_000);
});
