// Public bug reports against other tools, each reduced to the smallest scenario that shows it.
import { expect, it } from 'vitest';
import {
  appIn,
  assignmentId,
  builtIn,
  codesOf,
  countsIn,
  definitionId,
  denying,
  deploying,
  errorsOf,
  filesOf,
  grantsIn,
  held,
  ROLES,
  ROOT,
  roleId,
  setId,
  summary,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, group, TENANT } from '../support/workspace.js';
import { guardedWorkspace } from './guarded.js';

const lag = 20_000;
const lagging = (project, more) => createWorkspace({ files: filesOf(project), lag, ...more });
const TEXT = { type: 'String' };
const GUID = '0b0b0b0b-0000-4000-8000-000000000001';

it('R1: an assignment at a group made moments ago waits for the hierarchy, but one beside its definition fails early', async () => {
  const workspace = await lagging({
    definitions: [denying('d')],
    assignments: [{ name: 'a', policy: 'd', scopes: ['new'] }],
  });
  workspace.emulator.addManagementGroup('new', 'corp', 25 * 60_000);
  await workspace.deploy();
  expect(workspace.answers.some(({ message }) => /out of scope/.test(message ?? ''))).toBe(true);

  await workspace.send('PUT', definitionId('beside', group('online')), denying('beside'));
  workspace.rest();
  workspace.write(
    filesOf({ assignments: [{ name: 'b', policy: definitionId('beside', group('online')), scopes: ['corp'] }] }),
  );
  expect(await workspace.apply()).toMatchObject({ status: 'refused', diagnostics: [{ file: 'assignments/all.json' }] });
  expect(workspace.writes).toEqual([]);
});

const throughSet = (parameter, member = {}) => ({
  definitions: [denying('d', { [parameter]: TEXT })],
  sets: [{ name: 's', members: [{ policy: 'd', ...member }] }],
  assignments: [{ name: 'a', set: 's', parameters: { [parameter]: 'x' } }],
  exemptions: [{ name: 'e', scope: appIn(2), assignment: 'a', members: ['d'], category: 'Waiver' }],
});

it('R2: a replacement with an undeclared group is refused before any write', async () => {
  const workspace = await guardedWorkspace(throughSet('a'), { lag });
  workspace.write(filesOf(throughSet('b', { groupNames: ['undeclared'] })));
  const result = await workspace.apply();
  expect(errorsOf(result)).toMatchObject([{ file: 'sets/all.json', message: expect.stringContaining('undeclared') }]);
  expect(workspace.writes).toEqual([]);
});

it('R2: if Azure refuses a replacement for a reason of its own, the old guardrail still stands', async () => {
  const workspace = await guardedWorkspace(throughSet('a'), { lag });
  const before = workspace.emulator.snapshot();
  workspace.write(filesOf(throughSet('b')));
  workspace.intercept = ({ method, id }) =>
    method === 'PUT' && id.includes('/policySetDefinitions/') ? { status: 400, code: 'SomethingNew' } : undefined;
  const result = await workspace.apply();
  expect([result.status, codesOf(result)]).toEqual(['failed', ['step-failed']]);
  const { sets, assignments, exemptions } = workspace.emulator.snapshot();
  expect({ sets, assignments, exemptions }).toEqual({
    sets: before.sets,
    assignments: before.assignments,
    exemptions: before.exemptions,
  });
});

it("R3: Azure's audit keys are no change, but one's own metadata is", async () => {
  const withSet = (more) => ({
    definitions: [denying('d')],
    sets: [{ name: 's', members: [{ policy: 'd' }], ...more }],
  });
  const workspace = await lagging(withSet({ metadata: { category: 'One' } }));
  await workspace.deploy();
  workspace.write(filesOf(withSet({ metadata: { category: 'Two' } })));
  const { plan } = await workspace.deploy();
  expect(plan.changes).toMatchObject([{ diffs: [{ path: ['metadata', 'category'], before: 'One', after: 'Two' }] }]);
  expect(workspace.emulator.get(setId('s')).properties.metadata.updatedOn).toEqual(expect.any(String));
});

it('R4: a parameter renamed throughout takes one run, with the same IDs and no gap', async () => {
  const workspace = await guardedWorkspace(throughSet('a'), { lag });
  const ids = () => Object.values(workspace.emulator.snapshot()).flatMap((all) => all.map(({ id }) => id));
  const before = ids();
  const { plan } = await workspace.change(throughSet('b'));
  expect(summary(plan)).toEqual(['replace definition d', 'replace set s', 'replace assignment a']);
  expect(ids()).toEqual(before);
  expect(workspace.emulator.snapshot().exemptions).toMatchObject([{ attached: true }]);
});

it('R5: a member that brings a required parameter replaces its set, and fails early without a value', async () => {
  const holding = (names, parameters) => ({
    definitions: [denying('one'), denying('two'), denying('three', { workspace: TEXT })],
    sets: [{ name: 's', members: names.map((policy) => ({ policy })) }],
    assignments: [{ name: 'a', set: 's', parameters }],
  });
  const workspace = await guardedWorkspace(holding(['one', 'two']), { lag });
  workspace.write(filesOf(holding(['one', 'two', 'three'])));
  expect(errorsOf(await workspace.plan())).toMatchObject([{ message: expect.stringContaining('workspace') }]);
  const { plan } = await workspace.change(holding(['one', 'two', 'three'], { workspace: 'w' }));
  expect(plan.changes[0]).toMatchObject({
    action: 'replace',
    name: 's',
    reasons: [expect.stringContaining('workspace')],
  });
});

it('R6: a privileged role that upstream adds is named, and its refusal is reported once while the rest goes on', async () => {
  const members = [GUID, GUID.replace(/1$/, '2')];
  const setOf = (version, names) => ({
    id: setId(GUID, ''),
    properties: {
      version,
      policyDefinitions: names.map((name) => ({
        policyDefinitionId: definitionId(name, ''),
        policyDefinitionReferenceId: name,
      })),
    },
  });
  const workspace = await lagging({ assignments: [{ name: 'a', set: GUID }] });
  workspace.emulator.publishBuiltIn(builtIn(members[0], '1.0.0', deploying('one')));
  workspace.emulator.publishBuiltIn(
    builtIn(members[1], '1.0.0', deploying('two', {}, [ROLES.accessAdministrator, ROLES.reader])),
  );
  workspace.emulator.publishBuiltIn(setOf('1.0.0', members.slice(0, 1)));
  workspace.rest();
  await workspace.deploy();

  workspace.emulator.publishBuiltIn(setOf('1.1.0', members));
  workspace.rest();
  const { plan } = await workspace.plan();
  expect(plan.hazards).toMatchObject([
    { kind: 'privileged-role', message: expect.stringMatching(`User Access Administrator.*${members[1]}`) },
  ]);
  workspace.intercept = ({ body }) =>
    body?.properties?.roleDefinitionId?.endsWith(ROLES.accessAdministrator)
      ? { status: 403, code: 'AuthorizationFailed' }
      : undefined;
  const result = await workspace.apply({ allow: ['privileged-role'] });
  expect(result.ok).toBe(false);
  expect(errorsOf(result)).toMatchObject([
    {
      message: expect.stringMatching(/AuthorizationFailed.*request ID/),
      remedy: expect.stringContaining('--only roles'),
    },
  ]);
  expect(workspace.answers.filter(({ status }) => status === 403).length).toBe(1);
  expect(grantsIn(workspace)).toEqual([ROLES.logAnalytics, ROLES.reader].map((role) => held(role, ROOT)).sort());
});

it('R7: an assignment that was deleted by hand gets a new grant, and only our own leftover is removed', async () => {
  const workspace = await lagging({ definitions: [deploying('d')], assignments: [{ name: 'a', policy: 'd' }] });
  await workspace.deploy();
  workspace.rest();
  const [ours] = workspace.emulator.snapshot().grants;
  const theirs = `${ROOT}/providers/Microsoft.Authorization/roleAssignments/${GUID}`;
  const { principalId } = ours.properties;
  await workspace.send('PUT', theirs, { properties: { principalId, roleDefinitionId: roleId(ROLES.reader) } });
  await workspace.send('DELETE', assignmentId('a'));
  workspace.rest();
  await workspace.deploy();
  const grants = workspace.emulator.snapshot().grants.map(({ id, properties }) => [id, properties.principalId]);
  expect(grants).toEqual([
    [theirs, principalId],
    [expect.not.stringContaining(ours.name), workspace.emulator.get(assignmentId('a')).identity.principalId],
  ]);
});

it('R8: an exemption that only Resource Graph still knows counts as gone', async () => {
  const site = `${appIn(2)}/providers/Microsoft.Web/sites/shop`;
  const project = { definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }] };
  const exemptions = [{ name: 'e', scope: site, assignment: 'a', category: 'Waiver' }];
  const workspace = await lagging(
    { ...project, exemptions },
    { tenant: { ...TENANT, resources: [{ id: site, location: 'westeurope' }] } },
  );
  await workspace.deploy();
  workspace.emulator.deleteResourceGroup(appIn(2));
  workspace.rest();
  workspace.write(filesOf(project));
  expect((await workspace.deploy()).plan.steps).toEqual([]);
});

it('R9: an urgent assignment does not wait for a mass of deletions, and an interrupted run resumes', async () => {
  const project = { definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }] };
  const exemptions = Array.from({ length: 400 }, (_, index) => ({
    name: `e${index}`,
    scope: group('corp'),
    assignment: 'a',
    category: 'Waiver',
  }));
  const workspace = await createWorkspace({ files: filesOf({ ...project, exemptions }), throttle: true, latency: 100 });
  await workspace.deploy();
  workspace.rest();
  workspace.write(
    filesOf({
      definitions: [denying('d'), denying('urgent')],
      assignments: [...project.assignments, { name: 'urgent', policy: 'urgent' }],
    }),
  );
  const stop = new AbortController();
  workspace.onWrite = ({ id }) => id.endsWith('/policyAssignments/urgent') && stop.abort();
  expect((await workspace.apply({ allow: ['mass-delete'], signal: stop.signal })).status).toBe('interrupted');
  const left = countsIn(workspace).exemptions;
  expect(left).toBeGreaterThan(150);
  workspace.rest();
  await workspace.deploy({ allow: ['mass-delete'] });
  expect([workspace.writes.length, countsIn(workspace).exemptions]).toEqual([left, 0]);
});

it("R10: a few hundred objects deploy under a provider's limit of 120 requests a minute", async () => {
  const definitions = Array.from({ length: 300 }, (_, index) => denying(`d${index}`));
  const throttle = { provider: { requests: 120, window: 60_000 } };
  const workspace = await lagging({ definitions }, { throttle, latency: 50 });
  await workspace.deploy();
  expect(countsIn(workspace).definitions).toBe(300);
  expect(workspace.answers.filter(({ status }) => status === 429).length).toBeLessThan(definitions.length);
});

it('R12: a new major version of a pinned built-in changes nothing, and is mentioned', async () => {
  const members = [{ policy: GUID, definitionVersion: '6.*.*', parameters: { minPort: '1' } }];
  const workspace = await lagging({ sets: [{ name: 's', members }] });
  workspace.emulator.publishBuiltIn(builtIn(GUID, '6.2.0', denying('ports', { minPort: TEXT })));
  workspace.rest();
  await workspace.deploy();
  workspace.emulator.publishBuiltIn(builtIn(GUID, '7.0.0', denying('ports')));
  workspace.rest();
  const result = await workspace.plan();
  expect(result).toMatchObject({
    ok: true,
    plan: { changes: [] },
    diagnostics: [{ message: expect.stringContaining('7.0.0') }],
  });
});

it('R13: pinning a member is one update of its set, and a pin that cannot be met fails early', async () => {
  const pinned = (definitionVersion) => ({ sets: [{ name: 's', members: [{ policy: GUID, definitionVersion }] }] });
  const workspace = await lagging(pinned());
  for (const version of ['1.1.0', '1.2.0']) workspace.emulator.publishBuiltIn(builtIn(GUID, version, denying('tls')));
  workspace.rest();
  await workspace.deploy();
  workspace.rest();
  workspace.write(filesOf(pinned('1.1.*')));
  await workspace.deploy();
  expect(workspace.writes.map(({ after }) => after.name)).toEqual(['s']);
  for (const pin of ['one', '1.7.*', '3.*.*']) {
    workspace.write(filesOf(pinned(pin)));
    expect(errorsOf(await workspace.plan()), pin).toMatchObject([{ file: 'sets/all.json' }]);
  }
});

it('R14: the word "deprecated" in a description changes only the description; real deprecation warns', async () => {
  const effect = { type: 'String', allowedValues: ['deployIfNotExists', 'disabled'] };
  const described = (more) => {
    const { name, properties } = deploying('d', { effect });
    const assignments = [{ name: 'a', policy: 'd', parameters: { effect: 'deployIfNotExists' } }];
    return { definitions: [{ name, properties: { ...properties, ...more } }], assignments };
  };
  const workspace = await lagging(described());
  await workspace.deploy();
  workspace.write(filesOf(described({ description: 'Finds deprecated runtimes.' })));
  const { plan, diagnostics } = await workspace.deploy();
  expect([plan.changes.flatMap(({ diffs }) => diffs.map(({ path }) => path)), diagnostics]).toEqual([
    [['description']],
    [],
  ]);
  workspace.write(filesOf(described({ metadata: { deprecated: true } })));
  expect((await workspace.plan()).diagnostics).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('deprecated') },
  ]);
});

it('R15: an assignment whose grant cannot be worked out costs no other assignment its roles', async () => {
  const definitions = [deploying('d', { target: TARGET })];
  const working = { name: 'a', policy: 'd', parameters: { target: workspaceIn(1) } };
  const workspace = await lagging({ definitions, assignments: [working] });
  await workspace.deploy();
  workspace.write(
    filesOf({ definitions, assignments: [working, { name: 'b', policy: 'd', parameters: { target: 'no ID' } }] }),
  );
  const { plan, diagnostics } = await workspace.plan();
  expect(diagnostics).toMatchObject([{ message: expect.stringMatching(/\bb\b/) }]);
  expect(plan.changes.filter(({ action }) => action !== 'create')).toEqual([]);
});

it.each([
  ['the list of assignments', ({ id }) => id.endsWith('/policyAssignments')],
  ['the list of definitions', ({ id }) => id.endsWith('/policyDefinitions')],
  ['the list of roles', ({ id }) => id.endsWith('/roleAssignments')],
  ['Resource Graph', ({ id }) => id.includes('ResourceGraph')],
  ['the hierarchy', ({ id }) => id.endsWith('/descendants')],
  ['the built-ins', ({ id }) => id.startsWith('/providers/Microsoft.Authorization/')],
])('R15: a failure to read %s never becomes a deletion', async (_what, fails) => {
  const policy = 'ea3f2387-9b95-492a-a190-fcdc54f7b070';
  const workspace = await lagging({
    definitions: [deploying('d')],
    assignments: [
      { name: 'a', policy: 'd', scopes: ['corp'] },
      { name: 'b', policy, parameters: { tagName: 'team' } },
    ],
    exemptions: [{ name: 'e', scope: appIn(2), assignment: 'a', category: 'Waiver' }],
  });
  await workspace.deploy();
  workspace.rest();
  workspace.intercept = (request) => (fails(request) ? { status: 500, code: 'InternalServerError' } : undefined);
  await workspace.apply({ refresh: true });
  expect(workspace.answers.some(({ status }) => status === 500)).toBe(true);
  expect(workspace.writes.filter(({ method }) => method === 'DELETE')).toEqual([]);
});
