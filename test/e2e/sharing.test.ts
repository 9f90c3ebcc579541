// Other people in the same tenant.
import { describe, expect, it } from 'vitest';
import { release } from '../../src/index.js';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  definitionId,
  denying,
  deploying,
  errorsOf,
  exemptionId,
  filesOf,
  hazardsOf,
  NOTHING,
  ROLES,
  ROOT,
  roleId,
  setId,
} from '../support/policies.js';
import { createWorkspace, group, SETTINGS, subscription } from '../support/workspace.js';
import { guardedWorkspace } from './guarded.js';

const lag = 20_000;
const project = (parameter = 'tag', assignment = {}) => ({
  definitions: [deploying('d', { [parameter]: { type: 'String', defaultValue: 'x' } })],
  assignments: [{ name: 'a', policy: 'd', ...assignment }],
});
const WAIVER = exemptionId('from-the-portal', appIn(2));

async function withPortalExemption(properties) {
  const workspace = await guardedWorkspace(project(), { lag });
  const body = {
    policyAssignmentId: assignmentId('a'),
    exemptionCategory: 'Waiver',
    description: 'Ticket 7',
    ...properties,
  };
  await workspace.send('PUT', WAIVER, { properties: body });
  workspace.rest();
  return workspace;
}

describe('objects with the ID of one of ours', () => {
  it('an unstamped one is adopted only on request', async () => {
    const workspace = await createWorkspace({ files: filesOf({ definitions: [denying('d')] }) });
    await workspace.send('PUT', definitionId('d'), denying('d'));
    workspace.forget();
    const refused = await workspace.apply({ allow: ['gap'] });
    expect([hazardsOf(refused), errorsOf(refused)[0].remedy]).toEqual([
      ['adopt'],
      expect.stringContaining('--allow adopt'),
    ]);
    expect(workspace.writes).toEqual([]);
    await workspace.deploy({ allow: ['adopt'] });
    expect(workspace.emulator.get(definitionId('d')).properties.metadata.edict).toEqual({
      v: 1,
      owner: 'tests',
      environment: 'prod',
      root: ROOT,
      hash: expect.any(String),
      idHash: expect.any(String),
    });
  });

  it.each([
    ['another owner', { edict: { v: 1, owner: 'others', environment: 'prod', root: ROOT, hash: '0' } }],
    ['another environment', { edict: { v: 1, owner: 'tests', environment: 'dev', root: ROOT, hash: '0' } }],
    [
      'a copy of the project under another root',
      { edict: { v: 1, owner: 'tests', environment: 'prod', root: group('corp'), hash: '0' } },
    ],
    ['EPAC', { pacOwnerId: 'epac' }],
  ])('one of %s is an error, and is never destroyed', async (_whose, metadata) => {
    const workspace = await createWorkspace({ files: filesOf({ definitions: [denying('d')] }) });
    await workspace.send('PUT', definitionId('d'), denying('d', {}, { metadata }));
    workspace.forget();
    expect(codesOf(await workspace.apply({ allow: ['adopt'] }))).toEqual(['owned-by-another']);
    expect((await workspace.destroy()).ok).toBe(true);
    expect(workspace.writes).toEqual([]);
  });
});

describe("someone else's exemption on an assignment of ours", () => {
  it('is mentioned, and survives a replacement with no stamp of ours', async () => {
    const workspace = await withPortalExemption();
    const { diagnostics } = await workspace.change(project('renamed'));
    expect(diagnostics).toMatchObject([{ severity: 'note', message: expect.stringContaining('from-the-portal') }]);
    const [{ attached, properties }, ...others] = workspace.emulator.snapshot().exemptions;
    expect([attached, properties.description, properties.metadata?.edict, others]).toEqual([
      true,
      'Ticket 7',
      undefined,
      [],
    ]);
  });

  it('that is made while the plan is being reviewed survives too', async () => {
    const workspace = await guardedWorkspace(project(), { lag: 0 });
    workspace.write(filesOf(project('renamed')));
    const confirm = async () => {
      await workspace.send('PUT', WAIVER, {
        properties: { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' },
      });
      return true;
    };
    await workspace.deploy({ confirm });
    expect(workspace.emulator.snapshot().exemptions).toMatchObject([{ name: 'from-the-portal', attached: true }]);
  });

  it('that has expired holds nothing back', async () => {
    const workspace = await withPortalExemption({ expiresOn: '2027-02-01T00:00:00Z' });
    workspace.clock.advance(60 * 86_400_000);
    expect(hazardsOf(await workspace.change(project('renamed', { name: 'b' })))).toEqual([]);
  });

  it('in a subscription that cannot be listed raises gap', async () => {
    const workspace = await withPortalExemption();
    workspace.write(filesOf(project('renamed')));
    workspace.intercept = ({ id }) =>
      id.startsWith(subscription(3)) ? { status: 403, code: 'AuthorizationFailed' } : undefined;
    expect(hazardsOf(await workspace.plan())).toEqual(['gap']);
  });
});

it.each([
  ['is switched on', { enforcementMode: 'DoNotEnforce' }, ['strand']],
  ['enforced it all along', {}, []],
])("someone's exemption loses a rule to an assignment that %s", async (_how, earlier, hazards) => {
  const holding = (members, direct) => ({
    definitions: [denying('d'), denying('e')],
    sets: [{ name: 's', members }],
    assignments: [
      { name: 'a', set: 's' },
      { name: 'direct', policy: 'd', ...direct },
    ],
  });
  const workspace = await guardedWorkspace(holding(['d', 'e'], earlier));
  await workspace.send('PUT', WAIVER, {
    properties: { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' },
  });
  workspace.rest();
  workspace.write(filesOf(holding(['e'], {})));
  expect(hazardsOf(await workspace.plan())).toEqual(hazards);
});

it("someone's exemption on a rule that is disabled there, and taken over by another assignment, raises strand", async () => {
  const effect = { type: 'String', allowedValues: ['Deny', 'Disabled'], defaultValue: 'Deny' };
  const { properties } = denying('d');
  const policyRule = { ...properties.policyRule, then: { effect: "[parameters('effect')]" } };
  const definitions = [{ name: 'd', properties: { ...properties, parameters: { effect }, policyRule } }];
  const workspace = await guardedWorkspace({ definitions, assignments: [{ name: 'a', policy: 'd' }] });
  await workspace.send('PUT', WAIVER, {
    properties: { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' },
  });
  workspace.rest();
  const disabled = { name: 'a', policy: 'd', parameters: { effect: 'Disabled' } };
  workspace.write(filesOf({ definitions, assignments: [disabled] }));
  expect(hazardsOf(await workspace.plan())).toEqual(['weaken']);
  workspace.write(filesOf({ definitions, assignments: [disabled, { name: 'b', policy: 'd' }] }));
  expect(hazardsOf(await workspace.plan())).toEqual(['strand']);
});

it('a role that someone else gave our identity raises strand before that identity is replaced', async () => {
  const workspace = await guardedWorkspace(project(), { lag });
  const { principalId } = workspace.emulator.get(assignmentId('a')).identity;
  const grant = `${subscription(1)}/providers/Microsoft.Authorization/roleAssignments/0b0b0b0b-0000-4000-8000-000000000001`;
  await workspace.send('PUT', grant, { properties: { principalId, roleDefinitionId: roleId(ROLES.reader) } });
  workspace.rest();
  await workspace.change(project('tag', { description: 'Reworded' }));
  expect(workspace.emulator.get(grant)).toBeDefined();
  workspace.write(filesOf(project('renamed')));
  expect((await workspace.plan()).plan.hazards).toMatchObject([
    { kind: 'strand', message: expect.stringContaining('Reader') },
  ]);
  const roles = [{ role: 'Reader', scope: subscription(1) }];
  expect(hazardsOf(await workspace.change(project('renamed', { roles })))).toEqual([]);
});

it.each([
  ['replaced', project('renamed')],
  ['deleted', {}],
])("someone else's set blocks a definition from being %s, by name", async (_how, next) => {
  const workspace = await guardedWorkspace(project(), { lag });
  await workspace.send('PUT', setId('theirs', subscription(2)), {
    properties: { policyDefinitions: [{ policyDefinitionId: definitionId('d') }] },
  });
  workspace.rest();
  workspace.write(filesOf(next));
  expect(errorsOf(await workspace.apply())).toMatchObject([
    { code: 'blocked-by-referrer', message: expect.stringContaining('/theirs') },
  ]);
  expect(workspace.writes).toEqual([]);
  workspace.write({ 'definitions/more.json': denying('more') });
  const { status, plan } = await workspace.apply({ skip: ['d'] });
  expect([status, plan.deferred[0].name]).toEqual(['applied', 'd']);
  expect(workspace.writes.filter(({ after }) => after).map(({ after }) => after.name)).toEqual(['more']);
});

it("a definition that someone else's set keeps from being deleted can be given up, as the remedy says", async () => {
  const workspace = await guardedWorkspace({ definitions: [denying('d')] });
  await workspace.send('PUT', setId('theirs', subscription(2)), {
    properties: { policyDefinitions: [{ policyDefinitionId: definitionId('d') }] },
  });
  workspace.rest();
  workspace.write(filesOf({ definitions: [denying('other')] }));
  expect(errorsOf(await workspace.plan())).toMatchObject([{ remedy: expect.stringContaining('`edict release d`') }]);
  expect((await release({ ...workspace.options, names: ['d'] })).ok).toBe(true);
  expect((await workspace.deploy()).plan.changes).toMatchObject([{ action: 'create', name: 'other' }]);
});

it('destroy removes ours from scopes that the files no longer name, and nothing else', async () => {
  const workspace = await guardedWorkspace(project('tag', { scopes: [appIn(2), 'online'] }), { lag });
  const defender = assignmentId('SecurityCenterBuiltIn', subscription(2));
  await workspace.send('PUT', defender, {
    properties: { policyDefinitionId: definitionId('404c3081-a854-4457-ae30-26a93ef643f9', '') },
  });
  workspace.write(filesOf({}));
  expect((await workspace.destroy({ cacheDirectory: false })).status).toBe('applied');
  expect(countsIn(workspace)).toEqual({ ...NOTHING, assignments: 1 });
  expect(workspace.emulator.get(defender)).toBeDefined();
});

describe('mass-delete', () => {
  const assigning = (count) => ({
    definitions: [denying('d')],
    assignments: Array.from({ length: count }, (_, index) => ({ name: `a${index}`, policy: 'd' })),
  });

  it.each([
    ['5 of 5', 5, 0, Array(5).fill('weaken')],
    ['6 of 20', 20, 14, []],
    ['6 of 19', 19, 13, ['mass-delete']],
  ])('removing %s', async (_share, before, after, hazards) => {
    const workspace = await createWorkspace({ files: filesOf(assigning(before)) });
    await workspace.deploy();
    workspace.write(filesOf(assigning(after)));
    expect(hazardsOf(await workspace.plan())).toEqual(hazards);
    expect(hazardsOf(await workspace.destroy())).toEqual([]);
  });
});

it('a file that does not parse never becomes a deletion', async () => {
  const workspace = await guardedWorkspace(project());
  workspace.write({ 'assignments/all.json': '[{ "name": ' });
  for (const run of [workspace.apply, workspace.destroy]) expect((await run()).status).toBe('refused');
  expect(workspace.answers).toEqual([]);
});

it('another tenant is refused before anything is read', async () => {
  const prod = { ...SETTINGS.environments.prod, tenantId: '22222222-2222-4222-8222-222222222222' };
  const workspace = await createWorkspace({
    files: { 'edict.yaml': { ...SETTINGS, environments: { prod } }, ...filesOf(project()) },
  });
  expect([codesOf(await workspace.apply()), workspace.answers.length]).toEqual([['wrong-tenant'], 1]);
});
