// Tenants and plans that several tests look at.
import { report } from '../../src/index.js';
import { renderPlan } from '../../src/report/plan/index.js';
import { renderReport } from '../../src/report/tenant/index.js';
import {
  appIn,
  assignmentId,
  definitionId,
  denying,
  deploying,
  EFFECT,
  exemptionId,
  filesOf,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, subscription } from '../support/workspace.js';

export const NO_COLOR = { color: false };
export const shown = (result, format = 'text', style = NO_COLOR) => renderPlan(result, format, style);
export const reportAs = (result, format, style = NO_COLOR) => [...renderReport(result, format, style)].join('');

/** The plan from one project to another. `between` may act on the tenant first. */
export async function planOf(before, after, { between, ...options } = {}) {
  const workspace = await createWorkspace({ files: filesOf(before) });
  await workspace.deploy({ allow: ['privileged-role'] });
  await between?.(workspace);
  workspace.rest();
  workspace.write(filesOf(after));
  return workspace.plan(options);
}

/** A set of two policies, assigned at landing-zones. */
export function guard({ parameter = 'tag', assignment = {}, exemptions = [], members = ['a', 'b'] } = {}) {
  return {
    definitions: [
      denying('a', { effect: EFFECT, [parameter]: { type: 'String' } }),
      denying('b', { effect: EFFECT }),
      denying('c', { effect: EFFECT }),
    ],
    sets: [{ name: 'guard', shared: ['effect'], members: members.map((policy) => ({ policy })) }],
    assignments: [
      {
        name: 'guard',
        set: 'guard',
        scopes: ['landing-zones'],
        ...assignment,
        parameters: { [parameter]: 'x', ...assignment.parameters },
      },
    ],
    exemptions,
  };
}

export const waiver = (name, scope, more = {}) => ({ name, scope, assignment: 'guard', category: 'Waiver', ...more });

/** A tenant with inheritance, an exclusion, whole, partial and expired exemptions, an identity and a stranger's assignment. */
export async function livedIn() {
  const project = guard({
    assignment: { displayName: 'Guard rails', effects: { b: 'Audit' } },
    exemptions: [waiver('partial', 'Payments', { members: ['a'], expiresOn: '2027-01-20' }), waiver('whole', appIn(3))],
  });
  project.definitions.push(deploying('logs', { workspace: TARGET }));
  project.assignments.push({
    name: 'logs',
    policy: 'logs',
    notScopes: ['online'],
    enforcementMode: 'DoNotEnforce',
    parameters: { workspace: workspaceIn(1) },
  });
  const workspace = await createWorkspace({ files: filesOf(project) });
  await workspace.deploy();
  await workspace.send('PUT', assignmentId('theirs', appIn(1)), {
    properties: { policyDefinitionId: definitionId('c') },
  });
  const expiresOn = new Date(workspace.clock.now() + 600_000).toISOString();
  await workspace.send('PUT', exemptionId('lapsed', subscription(2)), {
    properties: { policyAssignmentId: assignmentId('logs'), exemptionCategory: 'Waiver', expiresOn },
  });
  workspace.rest();
  return { workspace, report: (more) => report({ ...workspace.options, ...more }) };
}
