import { expect, it } from 'vitest';
import { alzProject, expectedAlzGrants, readAlzExpectations } from '../support/alz.js';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { assignmentId, countsIn, held, NOTHING, nameOf } from '../support/policies.js';
import { createWorkspace, group } from '../support/workspace.js';

describeWithCorpus('the Azure Landing Zones library', () => {
  it('deploys in one throttled, lagging run, plans empty, and is destroyed without a trace', async () => {
    const workspace = await createWorkspace({ ...alzProject(), builtIns: BUILT_INS, lag: 2000, throttle: true });
    const refused = await workspace.apply();
    expect([refused.status, workspace.writes.length]).toEqual(['refused', 0]);

    await workspace.deploy({ allow: ['privileged-role'] });
    expect(countsIn(workspace)).toMatchObject({ definitions: 149, sets: 42, assignments: 123, exemptions: 0 });
    const { grants } = workspace.emulator.snapshot();
    const [needed, beyond] = [expectedAlzGrants(), []];
    for (const expected of readAlzExpectations().assignments) {
      const scope = group(expected.managementGroup);
      const { identity, properties } = workspace.emulator.get(assignmentId(expected.name, scope));
      expect(properties.policyDefinitionId.toLowerCase()).toBe(expected.definitionId.toLowerCase());
      expect([properties.enforcementMode, identity?.type ?? 'None']).toEqual([
        expected.enforcementMode,
        expected.identityType,
      ]);
      const wanted = needed
        .filter(
          (each) =>
            each.managementGroup === expected.managementGroup &&
            each.assignment.toLowerCase() === expected.name.toLowerCase(),
        )
        .map((each) => held(each.roleDefinitionGuid, each.scope));
      const actual = grants
        .filter((grant) => grant.properties.principalId === identity?.principalId)
        .map((grant) => held(nameOf(grant.properties.roleDefinitionId), grant.properties.scope));
      // The targets lie under `management`, so a role at one of these groups is inherited.
      const isAbove = ['alz', 'platform', 'management'].includes(expected.managementGroup);
      const isServed = (each) => actual.includes(each) || (isAbove && actual.includes(held(each.split(' ')[0], scope)));
      expect(
        wanted.filter((each) => !isServed(each)),
        expected.name,
      ).toEqual([]);
      beyond.push(...actual.filter((each) => !wanted.includes(each)).map((each) => `${expected.name} ${nameOf(each)}`));
    }
    // These sets give scale sets the agent's identity, as their twins for virtual machines do, which the list does hold.
    expect([...new Set(beyond)].sort()).toEqual(['Deploy-VMSS-ChangeTrack ama', 'Deploy-VMSS-Monitoring ama']);
    const throttled = workspace.answers.filter(({ status }) => status === 429);
    expect(throttled.length / workspace.answers.length).toBeLessThan(0.02);

    expect((await workspace.destroy()).status).toBe('applied');
    expect(countsIn(workspace)).toEqual(NOTHING);
    expect(workspace.refusals()).toEqual([]);
  }, 240_000);
});
