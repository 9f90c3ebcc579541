import { describe, expect, it } from 'vitest';
import { filesOf } from '../support/policies.js';
import { createWorkspace, group, subscription } from '../support/workspace.js';

const ASSIGNMENT = `${group('corp')}/providers/Microsoft.Authorization/policyAssignments/a`;
const THEIRS = `${subscription(2)}/providers/Microsoft.Authorization/policyEnrollments/theirs`;

const policyRule = { if: { field: 'tags.owner', exists: false }, then: { effect: 'Deny' } };
const assigning = (policy, more = {}) =>
  filesOf({
    definitions: ['d', 'e'].map((name) => ({ name, properties: { mode: 'All', policyRule } })),
    assignments: [{ name: 'a', policy, scopes: ['corp'], enforcementMode: 'Enroll' }],
    ...more,
  });

/** For 30 seconds, Resource Manager shows every enrollment as it was before its assignment was replaced. */
function showingEarlierInstance({ clock, emulator }) {
  const staleUntil = clock.now() + 30_000;
  return async (request) => {
    const response = await emulator.fetch(request);
    const readsEnrollments = request.method === 'GET' && /policyEnrollments/i.test(request.url);
    if (!readsEnrollments || clock.now() > staleUntil) return response;
    const text = (await response.text())
      .replace(/("policyAssignmentInstanceId":\s*")[^"]*/gi, '$1earlier')
      .replace(/("lastModifiedAt":\s*")\d{4}/g, (_, key) => `${key}2020`);
    return new Response(text, response);
  };
}

it("carries someone's enrollment over a replacement, though Resource Manager still shows it in an earlier instance", async () => {
  const workspace = await createWorkspace({ files: assigning('d') });
  await workspace.deploy();
  await workspace.send('PUT', THEIRS, { properties: { policyAssignmentId: ASSIGNMENT } });
  workspace.rest();
  const transport = showingEarlierInstance(workspace);
  workspace.write(assigning('e'));
  expect(await workspace.apply({ transport })).toMatchObject({ ok: true, status: 'applied' });
  workspace.rest();
  const [assignment, enrollment] = [await workspace.send('GET', ASSIGNMENT), await workspace.send('GET', THEIRS)];
  expect(assignment.properties.policyDefinitionId).toMatch(/\/e$/i);
  expect(enrollment.properties.policyAssignmentInstanceId).toBe(assignment.properties.instanceId);
});

describe('an enrollment of ours', () => {
  async function deployed() {
    const enrollments = [{ name: 'ours', assignment: 'a', scope: subscription(2) }];
    const workspace = await createWorkspace({ files: assigning('d', { enrollments }) });
    await workspace.deploy();
    workspace.rest();
    return workspace;
  }

  it('is not written again while Resource Manager still shows it in an earlier instance', async () => {
    const workspace = await deployed();
    const { plan } = await workspace.plan({ transport: showingEarlierInstance(workspace) });
    expect(plan.steps).toEqual([]);
  });

  it('is not waited for if it is its assignment and Resource Graph that are stale', async () => {
    const workspace = await deployed();
    const transport = async (request) => {
      const response = await workspace.emulator.fetch(request);
      return new Response((await response.text()).replace(/("instanceId":\s*")[^"]+/g, '$1earlier'), response);
    };
    const start = workspace.clock.now();
    expect((await workspace.plan({ transport })).ok).toBe(true);
    expect(workspace.clock.now() - start).toBeLessThan(60_000);
  });
});
