// The five failures that Edict exists to end, each with the emulator's lag on.
import { describe, expect, it } from 'vitest';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  definitionId,
  denying,
  deploying,
  exemptionId,
  filesOf,
  grantsIn,
  hazardsOf,
  held,
  nameOf,
  ROLES,
  ROOT,
  setId,
  summary,
  TARGET,
  workspaceIn,
} from '../support/policies.js';
import { createWorkspace, group, SETTINGS, subscription, TENANT } from '../support/workspace.js';

const lag = 20_000;
const lagging = (project, more) => createWorkspace({ files: filesOf(project), lag, ...more });

describe('1. the race', () => {
  const project = {
    definitions: [denying('d')],
    sets: [{ name: 's', members: [{ policy: 'd' }] }],
    assignments: [{ name: 'a', set: 's', scopes: ['landing-zones', subscription(1)] }],
  };

  it('a definition, its set and their assignments deploy on the first run, soon after the lag ends', async () => {
    const workspace = await lagging(project);
    const started = workspace.clock.now();
    await workspace.deploy();
    expect(countsIn(workspace)).toMatchObject({ definitions: 1, sets: 1, assignments: 2 });
    expect(workspace.answers.some(({ transient }) => transient === 'lag')).toBe(true);
    expect(workspace.clock.now() - started).toBeLessThan(2 * lag * 1.2);
  });

  it('does not wait at all where there is no lag', async () => {
    const workspace = await lagging(project, { lag: 0 });
    const started = workspace.clock.now();
    await workspace.deploy();
    expect(workspace.clock.now()).toBe(started);
  });

  it.each([
    ['a name', 'missing'],
    ['a full ID', definitionId('missing')],
    ['a built-in', '00000000-0000-0000-0000-00000000dead'],
  ])('fails at plan time for %s that is truly wrong', async (_kind, policy) => {
    const workspace = await lagging({ ...project, sets: [{ name: 's', members: [{ policy: 'd' }, { policy }] }] });
    const result = await workspace.apply();
    expect(result).toMatchObject({ status: 'refused', diagnostics: [{ severity: 'error', file: 'sets/all.json' }] });
    expect(workspace.answers.filter(({ method }) => method === 'PUT')).toEqual([]);
  });
});

describe('2. one built-in, many assignments', () => {
  const tenant = {
    ...TENANT,
    managementGroups: TENANT.managementGroups.flatMap(({ id, parent }) => [
      { id, parent },
      { id: `dev-${id}`, parent: parent && `dev-${parent}` },
    ]),
  };
  const dev = { root: 'dev-contoso', location: 'westeurope', groupNames: 'dev-{name}' };
  const settings = { ...SETTINGS, environments: { ...SETTINGS.environments, dev } };
  const scopes = ['platform', 'corp', 'online'];

  async function assignEverywhere(project, builtInName, more) {
    const workspace = await createWorkspace({
      files: { 'edict.yaml': settings, ...filesOf(project) },
      tenant,
      lag,
      ...more,
    });
    const { plan } = await workspace.plan({ environment: 'prod' });
    const roles = plan.changes.filter(({ kind }) => kind === 'grant');
    expect(roles.map(({ role, scope }) => held(role, scope)).sort()).toEqual(
      scopes.map((name) => held(ROLES.contributor, group(name))).sort(),
    );
    expect(roles.every(({ neededBy }) => neededBy.length > 0)).toBe(true);
    expect(workspace.answers.filter(({ id }) => id.includes(builtInName)).length).toBeLessThan(scopes.length);

    await workspace.deploy({ environment: 'prod' });
    const production = workspace.emulator.snapshot();
    workspace.forget();
    await workspace.deploy({ environment: 'dev' });
    expect(countsIn(workspace)).toMatchObject({ assignments: 6, grants: 6 });
    await workspace.destroy({ environment: 'dev' });
    expect(workspace.writes.filter(({ id }) => !id.includes('/dev-'))).toEqual([]);
    expect(workspace.emulator.snapshot()).toEqual(production);
  }

  describeWithCorpus('with the real built-ins', () => {
    it('the PCI set gets Contributor once at each scope, in two environments that cannot touch each other', async () => {
      const set = '496eeda9-8f2f-4d5e-8dfd-204f0a92ed41';
      await assignEverywhere({ assignments: [{ name: 'pci', set, scopes }] }, set, { builtIns: BUILT_INS });
    }, 120_000);
  });

  it('so does a built-in modify policy inside a custom set', async () => {
    const policy = 'ea3f2387-9b95-492a-a190-fcdc54f7b070';
    const sets = [{ name: 'tags', members: [{ policy, parameters: { tagName: 'team' } }] }];
    await assignEverywhere({ sets, assignments: [{ name: 'tags', set: 'tags', scopes }] }, policy);
  });
});

describe('3. editing a large set', () => {
  const definitions = Array.from({ length: 111 }, (_, index) => denying(`d${index}`, { tag: { type: 'String' } }));
  const member = (index, tag = `t${index}`) => ({ policy: `d${index}`, parameters: { tag } });
  const members = Array.from({ length: 110 }, (_, index) => member(index));
  const projectWith = (listed) => ({
    definitions,
    sets: [{ name: 'large', members: listed }],
    assignments: [{ name: 'large', set: 'large' }],
    exemptions: [{ name: 'waiver', scope: appIn(2), assignment: 'large', members: ['d60'], category: 'Waiver' }],
  });
  const liveMembers = ({ emulator }) =>
    new Map(
      emulator.get(setId('large')).properties.policyDefinitions.map((each) => [each.policyDefinitionReferenceId, each]),
    );

  it.each([
    ['inserting a member', members.toSpliced(3, 0, member(110)), 1],
    ['removing a member', members.toSpliced(3, 1), 1],
    ['reordering', members.toReversed(), 0],
    ['listing a definition twice', [member(7, 'again'), ...members], 1],
  ])('%s moves no other', async (_edit, listed, lines) => {
    const workspace = await lagging(projectWith(members));
    await workspace.deploy();
    const before = liveMembers(workspace);
    workspace.write(filesOf(projectWith(listed)));
    const { plan } = await workspace.deploy();
    expect(plan.changes.flatMap(({ kind, diffs }) => diffs.map(() => kind))).toEqual(Array(lines).fill('set'));
    const after = liveMembers(workspace);
    expect(after.size).toBe(listed.length);
    for (const [id, each] of after) if (before.has(id)) expect(each).toEqual(before.get(id));
    expect([...before.keys()].filter((id) => after.has(id)).length).toBe(Math.min(110, listed.length));
    const [waived] = workspace.emulator.get(exemptionId('waiver', appIn(2))).properties.policyDefinitionReferenceIds;
    expect(nameOf(after.get(waived).policyDefinitionId)).toBe('d60');
  });

  it('a set from another tool keeps its generated IDs when adopted', async () => {
    const workspace = await lagging({ definitions });
    await workspace.deploy();
    workspace.rest();
    const policyDefinitions = members.map(({ policy, parameters }) => ({
      policyDefinitionId: definitionId(policy),
      parameters: { tag: { value: parameters.tag } },
    }));
    await workspace.send('PUT', setId('large'), { properties: { policyDefinitions } });
    const generated = liveMembers(workspace);
    workspace.write(filesOf(projectWith(members.toReversed())));
    expect(hazardsOf(await workspace.plan())).toEqual(['adopt']);
    await workspace.deploy({ allow: ['adopt'] });
    expect(Object.fromEntries(liveMembers(workspace))).toEqual(Object.fromEntries(generated));
  });
});

describe('4. deleting what a set uses', () => {
  const holding = (...names) => ({
    definitions: names.map((name) => denying(name[0])).map((each, index) => ({ ...each, name: names[index] })),
    sets: [{ name: 's', members: names.map((policy) => ({ policy })) }],
    assignments: [{ name: 'a', set: 's' }],
  });

  it.each([
    ['removing a member', holding('a', 'b'), holding('a')],
    ['renaming a member', holding('a', 'b'), holding('a', 'b2')],
    ['several at once', holding('a', 'b', 'c', 'd'), holding('a2', 'c2', 'e')],
    ['renaming the only member', holding('a'), holding('a2')],
    ['exchanging the only member', holding('a'), holding('b')],
    ['removing the only member, with its set', holding('a'), {}],
  ])('%s takes one run', async (_edit, before, after) => {
    const workspace = await lagging(before);
    await workspace.deploy();
    workspace.write(filesOf(after));
    await workspace.deploy();
    const names = workspace.emulator.snapshot().definitions.map(({ name }) => name);
    expect(names.sort()).toEqual((after.definitions ?? []).map(({ name }) => name));
  });

  it('cleared values are really cleared', async () => {
    const tag = { type: 'String', defaultValue: 'none' };
    const projectWith = (values, texts) => ({
      definitions: [denying('d', { tag }, texts)],
      sets: [{ name: 's', members: [{ policy: 'd', ...values }] }],
      assignments: [{ name: 'a', policy: 'd', ...values, ...texts, notScopes: texts ? [appIn(1)] : undefined }],
    });
    const workspace = await lagging(projectWith({ parameters: { tag: 'x' } }, { description: 'Why' }));
    await workspace.deploy();
    workspace.write(filesOf(projectWith()));
    expect(summary((await workspace.deploy()).plan)).toEqual([
      'update definition d',
      'update set s',
      'update assignment a',
    ]);
    const { properties } = workspace.emulator.get(assignmentId('a'));
    expect([properties.parameters ?? {}, properties.notScopes ?? [], properties.description]).toEqual([
      {},
      [],
      undefined,
    ]);
    expect(workspace.emulator.get(setId('s')).properties.policyDefinitions[0].parameters ?? {}).toEqual({});
  });
});

describe('5. identities that can act', () => {
  const pointingAt = (target) => ({
    definitions: [deploying('logs', { target: TARGET })],
    assignments: target && [{ name: 'logs', policy: 'logs', scopes: ['corp'], parameters: { target } }],
  });
  const rolesFor = (target) => [group('corp'), target].map((scope) => held(ROLES.logAnalytics, scope)).sort();

  it('gets its roles at its scope and at the target; they move with the target and go with the assignment', async () => {
    const workspace = await lagging(pointingAt(workspaceIn(1)));
    await workspace.deploy();
    expect(grantsIn(workspace)).toEqual(rolesFor(workspaceIn(1)));
    const { principalId } = workspace.emulator.get(assignmentId('logs', group('corp'))).identity;

    workspace.write(filesOf(pointingAt(workspaceIn(3))));
    await workspace.deploy();
    expect(grantsIn(workspace)).toEqual(rolesFor(workspaceIn(3)));
    expect(workspace.emulator.snapshot().grants.map(({ properties }) => properties.principalId)).toEqual([
      principalId,
      principalId,
    ]);

    workspace.write(filesOf(pointingAt()));
    await workspace.deploy();
    expect(countsIn(workspace)).toMatchObject({ assignments: 0, grants: 0 });
  });

  it('does so from another machine too, before any list has caught up', async () => {
    const workspace = await lagging(pointingAt(workspaceIn(1)));
    await workspace.deploy({ cacheDirectory: false });
    workspace.write(filesOf(pointingAt(workspaceIn(3))));
    await workspace.deploy({ cacheDirectory: false });
    expect(grantsIn(workspace)).toEqual(rolesFor(workspaceIn(3)));
  });

  it('waits for a principal that the directory does not know yet', async () => {
    const workspace = await lagging(pointingAt(workspaceIn(1)));
    const knownAt = workspace.clock.now() + 90_000;
    workspace.intercept = ({ method, id }) =>
      method === 'PUT' && id.includes('/roleAssignments/') && workspace.clock.now() < knownAt
        ? { status: 400, code: 'PrincipalNotFound' }
        : undefined;
    expect(codesOf(await workspace.apply())).toEqual([]);
    expect(grantsIn(workspace)).toEqual(rolesFor(workspaceIn(1)));
  });

  it('a user-assigned identity keeps a grant for as long as any assignment needs it', async () => {
    const identity = `${appIn(1)}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/agent`;
    const using = (...names) => ({
      definitions: [deploying('logs')],
      assignments: names.map((name) => ({ name, policy: 'logs', identity })),
    });
    const tenant = { ...TENANT, resources: [{ id: identity, location: 'westeurope' }] };
    const workspace = await lagging(using('a', 'b'), { tenant });
    for (const [names, roles] of [
      [['a', 'b'], 1],
      [['b'], 1],
      [[], 0],
    ]) {
      workspace.write(filesOf(using(...names)));
      await workspace.deploy();
      expect(grantsIn(workspace)).toEqual(Array(roles).fill(held(ROLES.logAnalytics, ROOT)));
    }
  });
});
