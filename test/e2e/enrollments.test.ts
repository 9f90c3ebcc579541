import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { convert, doctor, remediate, report, validate } from '../../src/index.js';
import { adopt, assignment, definition, importFrom, tenantWith } from '../export/taking-over.js';
import {
  appIn,
  assignmentId,
  codesOf,
  countsIn,
  definitionId,
  denying,
  enrollmentId,
  filesOf,
  hazardsOf,
  NOTHING,
  ROLES,
  ROOT,
  roleId,
  summary,
} from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, subscription } from '../support/workspace.js';
import { applyUntilKilled, guardedWorkspace } from './guarded.js';

const lag = 2000;
const [PAYMENTS, SHOP] = [subscription(2), subscription(3)];
const THEIRS = enrollmentId('theirs', SHOP);

const project = ({ parameter = 'tag', name = 'a', enrolled = [PAYMENTS], ...more } = {}) => ({
  definitions: [denying('d', { [parameter]: { type: 'String', defaultValue: 'x' } })],
  assignments: [{ name, policy: 'd', enforcementMode: 'Enroll', ...more }],
  exemptions: [{ name: 'e', scope: appIn(2), assignment: name, category: 'Waiver' }],
  enrollments: enrolled.map((scope) => ({ name: 'in', scope, assignment: name })),
});

function epacRepository(enforcementMode) {
  const environment = {
    pacSelector: 'prod',
    cloud: 'AzureCloud',
    tenantId: '11111111-1111-4111-8111-111111111111',
    deploymentRootScope: ROOT,
    managedIdentityLocation: 'westeurope',
    desiredState: { strategy: 'ownedOnly', keepDfcSecurityAssignments: true },
  };
  return {
    'global-settings.jsonc': { pacOwnerId: 'owner', pacEnvironments: [environment] },
    'policyDefinitions/d.json': denying('d'),
    'policyAssignments/a.json': {
      nodeName: '/a',
      assignment: { name: 'a', displayName: 'A', description: 'A' },
      definitionEntry: { policyName: 'd' },
      enforcementMode,
      scope: { prod: [ROOT] },
    },
    'policyEnrollments/prod/in.json': { name: 'in', policyAssignmentId: assignmentId('a'), scopes: [PAYMENTS, SHOP] },
  };
}

async function withTheirs(settings) {
  const workspace = await guardedWorkspace(project(), { lag, ...settings });
  await workspace.send('PUT', THEIRS, { properties: { policyAssignmentId: assignmentId('a'), description: 'Ours' } });
  workspace.rest();
  return workspace;
}

/** The scopes that are enrolled in an assignment, or in a twin, that enforces them. */
function enforcedIn({ emulator }) {
  const inForce = emulator
    .snapshot()
    .enrollments.filter(
      ({ attached, properties }) =>
        attached && emulator.get(properties.policyAssignmentId).properties.enforcementMode === 'Enroll',
    );
  return [...new Set(inForce.map(({ id }) => id.toLowerCase().split('/providers/')[0]))].sort();
}

function enforcedAfterEachWrite(workspace) {
  const [seen, { onWrite }] = [new Set(), workspace];
  workspace.onWrite = (event) => {
    onWrite(event);
    seen.add(enforcedIn(workspace).join());
  };
  return seen;
}

describe("every enrolled scope stays enforced after each write, other people's too", () => {
  it.each([
    ['a replacement', { parameter: 'renamed' }],
    ['a rename', { name: 'b', previously: ['a'] }],
    ['a move down', { scopes: ['landing-zones'], previously: ['a'] }],
  ])('in %s', async (_, change) => {
    const workspace = await withTheirs();
    const seen = enforcedAfterEachWrite(workspace);
    const { plan } = await workspace.change(project(change));
    expect([...seen]).toEqual([`${PAYMENTS},${SHOP}`]);
    expect(plan.hazards.filter(({ kind }) => kind !== 'weaken')).toEqual([]);
    const { description, metadata } = workspace.emulator.get(THEIRS).properties;
    expect([description, metadata?.edict]).toEqual(['Ours', undefined]);
  });

  it.each([1, 3, 5, 7, 9, 11, 13, 15, 17])('in a replacement that is killed at write %i', async (count) => {
    const workspace = await withTheirs();
    const seen = enforcedAfterEachWrite(workspace);
    workspace.write(filesOf(project({ parameter: 'renamed' })));
    await workspace.watch(async () => {
      expect(await applyUntilKilled(workspace, count, true)).toBe(true);
      workspace.rest();
      return workspace.deploy();
    });
    expect([...seen]).toEqual([`${PAYMENTS},${SHOP}`]);
  });

  it('in a replacement, if one is made after the plan, and before Resource Graph shows it', async () => {
    const workspace = await guardedWorkspace(project(), { graphLag: 3_000_000 });
    workspace.write(filesOf(project({ parameter: 'renamed' })));
    let seen = null;
    const confirm = async () => {
      await workspace.send('PUT', THEIRS, { properties: { policyAssignmentId: assignmentId('a') } });
      seen = enforcedAfterEachWrite(workspace);
      return true;
    };
    expect((await workspace.apply({ confirm })).status).toBe('applied');
    expect([...seen]).toEqual([`${PAYMENTS},${SHOP}`]);
  });
});

describe('a hazard', () => {
  it.each([
    ['nothing, for another enrollment', { enrolled: [PAYMENTS, subscription(1)] }, []],
    ['nothing, for one that moves up', { enrolled: [group('corp')] }, []],
    ['weaken, for an enrollment that goes', { enrolled: [] }, ['weaken']],
    ["weaken and strand, for a rename that leaves someone's behind", { name: 'b' }, ['weaken', 'strand']],
    ['nothing, for an assignment that comes to enforce everywhere', { enforcementMode: 'Default', enrolled: [] }, []],
  ])('is %s', async (_, change, kinds) => {
    const workspace = await withTheirs();
    workspace.write(filesOf(project(change)));
    expect(hazardsOf(await workspace.plan())).toEqual(kinds);
  });

  it("is strand, for someone's enrollment in a member that gets another reference ID", async () => {
    const holding = (referenceId) => ({
      definitions: [denying('d')],
      sets: [{ name: 's', members: [{ policy: 'd', referenceId }] }],
      assignments: [{ name: 'a', set: 's', enforcementMode: 'Enroll' }],
    });
    const workspace = await guardedWorkspace(holding('old'));
    await workspace.send('PUT', THEIRS, {
      properties: { policyAssignmentId: assignmentId('a'), policyDefinitionReferenceIds: ['old'] },
    });
    workspace.write(filesOf(holding('new')));
    expect(hazardsOf(await workspace.plan())).toEqual(['weaken', 'strand']);
  });

  it('is weaken, for an assignment that becomes Enroll', async () => {
    const workspace = await guardedWorkspace(project({ enforcementMode: 'Default', enrolled: [] }));
    workspace.write(filesOf(project()));
    expect((await workspace.plan()).plan.hazards).toMatchObject([
      { kind: 'weaken', message: expect.stringContaining('Enroll') },
    ]);
  });

  it("is strand, for someone's exemption at a scope that trades its enrollment for an assignment", async () => {
    const workspace = await guardedWorkspace({ ...project(), exemptions: [] });
    const properties = { policyAssignmentId: assignmentId('a'), exemptionCategory: 'Waiver' };
    await workspace.send('PUT', `${appIn(2)}/providers/Microsoft.Authorization/policyExemptions/theirs`, {
      properties,
    });
    const next = { ...project({ enrolled: [] }), exemptions: [] };
    workspace.write(
      filesOf({ ...next, assignments: [...next.assignments, { name: 'b', policy: 'd', scopes: [PAYMENTS] }] }),
    );
    expect(hazardsOf(await workspace.plan())).toEqual(['strand']);
  });

  it.each([
    [['attested'], ['strand']],
    [[], []],
  ])('for a replacement of an assignment with the attestations %j is %j', async (names, kinds) => {
    const manual = (parameter) => {
      const { name, properties } = denying('d', { [parameter]: { type: 'String', defaultValue: 'x' } });
      const policyRule = { ...properties.policyRule, then: { effect: 'manual' } };
      return {
        definitions: [{ name, properties: { ...properties, policyRule } }],
        assignments: [{ name: 'a', policy: 'd' }],
      };
    };
    const resources = names.map((name) => ({
      id: `${SHOP}/providers/Microsoft.PolicyInsights/attestations/${name}`,
      properties: { policyAssignmentId: assignmentId('a'), complianceState: 'Compliant' },
    }));
    const workspace = await tenantWith(resources, { files: filesOf(manual('tag')) });
    await workspace.deploy();
    workspace.write(filesOf(manual('renamed')));
    expect(hazardsOf(await workspace.plan())).toEqual(kinds);
  });
});

describe('enrollments', () => {
  it("are planned in anyone's assignment, written again once it is recreated, and destroyed", async () => {
    const theirs = assignment(ROOT, 'theirs', definitionId('t'), { enforcementMode: 'Enroll' });
    const workspace = await tenantWith([definition(ROOT, 't'), theirs]);
    workspace.write(filesOf({ enrollments: [{ name: 'in', scope: 'Payments', assignment: theirs.id }] }));
    expect(summary((await workspace.deploy()).plan)).toEqual(['create enrollment in']);
    await workspace.send('DELETE', theirs.id);
    await workspace.send('PUT', theirs.id, { properties: theirs.properties });
    expect(enforcedIn(workspace)).toEqual([]);
    workspace.rest();
    await workspace.deploy();
    expect(enforcedIn(workspace)).toEqual([PAYMENTS]);
    expect((await workspace.destroy()).status).toBe('applied');
    expect(countsIn(workspace)).toEqual({ ...NOTHING, definitions: 1, assignments: 1 });
  });

  it.each([
    ['in an assignment without the mode', project({ enforcementMode: 'Default' }), 'not-enrolling'],
    ['outside the assignment', project({ scopes: ['corp'], enrolled: [group('online')] }), 'exemption-out-of-scope'],
    [
      'with an end date',
      { ...project(), enrollments: [{ ...project().enrollments[0], expiresOn: '2030-01-01' }] },
      'unknown-key',
    ],
  ])('%s are refused', async (_, files, code) => {
    const workspace = await createWorkspace({ files: filesOf(files) });
    expect([codesOf(await workspace.apply()), workspace.writes]).toEqual([[code], []]);
  });

  it('are imported, and then plan empty', async () => {
    const theirs = assignment(ROOT, 'a', definitionId('d'), { enforcementMode: 'Enroll' });
    const workspace = await tenantWith([definition(ROOT, 'd'), theirs]);
    await workspace.send('PUT', THEIRS, { properties: { policyAssignmentId: theirs.id } });
    const imported = await importFrom(workspace);
    expect(imported.files().filter((file) => file.startsWith('enrollments/'))).toHaveLength(1);
    expect((await validate({ directory: imported.directory, strict: true, cacheDirectory: false })).ok).toBe(true);
    await adopt(workspace, imported);
    expect(enforcedIn(workspace)).toEqual([SHOP]);
  });

  it('are read from an EPAC repository', async () => {
    const workspace = await createWorkspace({ files: epacRepository('Enroll') });
    await workspace.deploy();
    expect(enforcedIn(workspace)).toEqual([PAYMENTS, SHOP]);
  });

  it('that are idle, as their assignment is switched off, are converted all the same', async () => {
    const workspace = await createWorkspace({ files: epacRepository('Enroll') });
    await workspace.deploy();
    workspace.write(epacRepository('DoNotEnforce'));
    await workspace.deploy();
    const { environments } = await convert({ ...workspace.options, target: join(scratchFolder(), 'converted') });
    expect(environments.prod.enrollments).toBe(2);
  });

  it('are reported, and doctor names one that is detached', async () => {
    const workspace = await withTheirs();
    const { assignments } = (await report(workspace.options)).report;
    expect(assignments[0].enrollments.map(({ name, ours }) => [name, ours])).toEqual([
      ['in', true],
      ['theirs', false],
    ]);
    const { properties } = workspace.emulator.get(assignmentId('a'));
    await workspace.send('DELETE', assignmentId('a'));
    workspace.rest();
    await workspace.send('PUT', assignmentId('a'), { properties });
    workspace.rest();
    expect((await doctor(workspace.options)).findings.map(({ code }) => code)).toEqual(
      Array(2).fill('enrollment-dangling'),
    );
  });
});

describe('only what is enrolled is remediated', () => {
  const account = (number, location) => ({
    id: `${appIn(number)}/providers/Microsoft.Storage/storageAccounts/${location}`,
    location,
  });
  const accounts = [2, 3].flatMap((number) =>
    ['westeurope', 'northeurope'].map((location) => account(number, location)),
  );
  const operations = [{ operation: 'add', field: 'tags.fixed', value: 'yes' }];
  const policyRule = {
    if: {
      allOf: [
        { field: 'type', equals: 'Microsoft.Storage/storageAccounts' },
        { field: 'tags.fixed', exists: false },
      ],
    },
    then: { effect: 'modify', details: { roleDefinitionIds: [roleId(ROLES.contributor)], operations } },
  };
  const NORTH = [{ name: 'north', selectors: [{ kind: 'resourceLocation', in: ['northeurope'] }] }];
  const enrolling = (...enrollments) =>
    filesOf({
      definitions: [{ name: 'd', properties: { mode: 'Indexed', policyRule } }],
      assignments: project().assignments,
      enrollments: enrollments.map((more) => ({ name: 'in', scope: PAYMENTS, assignment: 'a', ...more })),
    });

  it.each([
    ['a scope', {}, {}, accounts.slice(0, 2)],
    ['a region', { resourceSelectors: NORTH }, {}, [accounts[1]]],
    ['a region, without a scan', { resourceSelectors: NORTH }, { scan: false }, [accounts[1]]],
    ['a region, without waiting', { resourceSelectors: NORTH }, { wait: false }, [accounts[1]]],
  ])('%s', async (_, enrollment, options, expected) => {
    const workspace = await tenantWith(accounts, { files: enrolling() });
    await workspace.deploy();
    workspace.write(enrolling(enrollment));
    expect((await workspace.plan({ impact: true })).impact.totals.remediated).toBe(expected.length);
    await workspace.deploy();
    expect((await remediate({ ...workspace.options, ...options })).ok).toBe(true);
    workspace.rest();
    expect(accounts.filter(({ id }) => workspace.emulator.get(id).tags?.fixed)).toEqual(expected);
  });
});
