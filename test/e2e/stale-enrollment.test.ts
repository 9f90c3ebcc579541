import { expect, it } from 'vitest';
import { filesOf } from '../support/policies.js';
import { createWorkspace, group, subscription } from '../support/workspace.js';

const ASSIGNMENT = `${group('corp')}/providers/Microsoft.Authorization/policyAssignments/a`;
const THEIRS = `${subscription(2)}/providers/Microsoft.Authorization/policyEnrollments/theirs`;

const policyRule = { if: { field: 'tags.owner', exists: false }, then: { effect: 'Deny' } };
const assigning = (policy) =>
  filesOf({
    definitions: ['d', 'e'].map((name) => ({ name, properties: { mode: 'All', policyRule } })),
    assignments: [{ name: 'a', policy, scopes: ['corp'], enforcementMode: 'Enroll' }],
  });

it("carries someone's enrollment over a replacement, though Resource Manager still shows it in an earlier instance", async () => {
  const workspace = await createWorkspace({ files: assigning('d') });
  await workspace.deploy();
  await workspace.send('PUT', THEIRS, { properties: { policyAssignmentId: ASSIGNMENT } });
  workspace.rest();
  const staleUntil = workspace.clock.now() + 30_000;
  const transport = async (request) => {
    const response = await workspace.emulator.fetch(request);
    if (request.method !== 'GET' || workspace.clock.now() > staleUntil) return response;
    const text = (await response.text()).replace(/("policyAssignmentInstanceId":\s*")[^"]*/gi, '$1earlier');
    return new Response(text, response);
  };
  workspace.write(assigning('e'));
  expect(await workspace.apply({ transport })).toMatchObject({ ok: true, status: 'applied' });
  workspace.rest();
  const [assignment, enrollment] = [await workspace.send('GET', ASSIGNMENT), await workspace.send('GET', THEIRS)];
  expect(assignment.properties.policyDefinitionId).toMatch(/\/e$/i);
  expect(enrollment.properties.policyAssignmentInstanceId).toBe(assignment.properties.instanceId);
});
