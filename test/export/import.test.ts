import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { importTenant } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, group, subscription, TENANT } from '../support/workspace.js';
import {
  ALLOWED_LOCATIONS,
  adopt,
  assignment,
  CONTRIBUTOR,
  definition,
  exemption,
  grant,
  guid,
  INHERIT_TAG,
  importFrom,
  problemsOf,
  SECURE_TRANSFER,
  set,
  systemIdentity,
  tenantWith,
} from './taking-over.js';

const [root, corp, online] = ['contoso', 'corp', 'online'].map(group);
const app = `${subscription(2)}/resourceGroups/app`;
const vault = { id: `${app}/providers/Microsoft.KeyVault/vaults/keys`, location: 'westeurope' };
const READER = 'acdd72a7-3385-48ef-bd42-f606fba81ae7';
const OWNER = '8e3af657-a8ff-443c-a75c-2fe8c4bcb635';
const TAG = { parameters: { tagName: { value: 'owner' } } };

const storage = definition(root, 'storage', { metadata: { category: 'Storage' } });
const baseline = set(root, 'baseline', [
  { policyDefinitionId: storage.id, policyDefinitionReferenceId: '10420126870854049575' },
  { policyDefinitionId: SECURE_TRANSFER, policyDefinitionReferenceId: 'https, only' },
]);
const assigned = assignment(root, 'baseline', baseline.id);
const tagging = assignment(corp, 'tagging', INHERIT_TAG, TAG, systemIdentity(guid(1)));
const taggingRole = grant(corp, guid(100), guid(1), CONTRIBUTOR);
const codesOf = (result) => problemsOf(result).map(({ code }) => code);

describe('import', () => {
  it('writes short forms that refer by name and keep reference IDs, and only reads', async () => {
    const workspace = await tenantWith([storage, baseline, assigned, tagging, taggingRole]);
    const project = await importFrom(workspace);
    expect(workspace.writes).toEqual([]);
    expect(project.files().filter((file) => !file.startsWith('.'))).toEqual([
      'assignments/baseline.yaml',
      'assignments/tagging.yaml',
      'definitions/Storage/storage.json',
      'edict.yaml',
      'sets/baseline.yaml',
    ]);
    expect(project.read('edict.yaml')).toEqual({
      owner: expect.stringMatching(/^contoso-policy-[0-9a-f]{8}$/),
      environments: { prod: { root: 'contoso', location: 'westeurope', tenantId: TENANT.tenantId } },
    });
    expect(project.read('assignments/baseline.yaml')).toEqual({ name: 'baseline', set: 'baseline' });
    expect(project.read('sets/baseline.yaml').members[0]).toEqual({
      policy: 'storage',
      referenceId: '10420126870854049575',
    });
    expect(project.text('assignments/tagging.yaml')).toContain('# Inherit a tag from the resource group if missing');
    await adopt(workspace, project);
  });

  it('merges the copies of an assignment, and says at each scope only what differs', async () => {
    const at = (scope, effect) =>
      assignment(scope, 'where', ALLOWED_LOCATIONS, {
        parameters: { listOfAllowedLocations: { value: ['westeurope'] }, ...(effect && { effect: { value: effect } }) },
      });
    const workspace = await tenantWith([at(corp), at(online), at(app, 'Audit')]);
    const project = await importFrom(workspace);
    expect(project.read('assignments/where.yaml')).toMatchObject({
      scopes: ['corp', 'online', { scope: expect.stringMatching(/app$/), parameters: { effect: 'Audit' } }],
      parameters: { listOfAllowedLocations: ['westeurope'] },
    });
    await adopt(workspace, project);
  });

  it('keeps where definitions are stored, and uses IDs where a name would mean something else', async () => {
    const [upper, lower] = [definition(root, 'same'), definition(corp, 'same')];
    const shadow = definition(subscription(2), SECURE_TRANSFER.split('/').at(-1));
    const [outer, inner] = [assignment(root, 'twice', upper.id), assignment(corp, 'twice', upper.id)];
    const workspace = await tenantWith([
      ...[upper, lower, shadow, outer, inner, vault],
      assignment(vault.id, 'built-in', SECURE_TRANSFER),
      assignment(app, 'custom', shadow.id),
      exemption(app, 'from-outer', outer.id),
      exemption(vault.id, 'from-inner', inner.id),
    ]);
    const project = await importFrom(workspace);
    expect(project.read('edict.yaml').storeAt).toEqual({
      'definitions/at-corp/**': 'corp',
      'definitions/at-Payments/**': subscription(2),
    });
    expect(
      project
        .read('exemptions/twice.yaml')
        .map((entry) => entry.assignment)
        .sort(),
    ).toEqual([outer.id, 'twice']);
    expect(project.result.environments.prod).toEqual({ definitions: 3, sets: 0, assignments: 4, exemptions: 2 });
    await adopt(workspace, project);
  });

  it.each([
    ['a group', 'corp'],
    ['a subscription', subscription(2)],
  ])('takes only what is under %s, and refers to what is above it', async (_, scope) => {
    const below = [assignment(subscription(2), 'own', storage.id), exemption(app, 'old', assigned.id)];
    const workspace = await tenantWith([storage, baseline, assigned, ...below]);
    const project = await importFrom(workspace, { root: scope, environment: 'team' });
    expect(project.result.environments).toEqual({ team: { definitions: 0, sets: 0, assignments: 1, exemptions: 1 } });
    await adopt(workspace, project);
    expect(workspace.writes.map(({ id }) => id.split('/').at(-1)).sort()).toEqual(['old', 'own']);
  });

  it('R11: an exemption from two members comes back as an empty plan', async () => {
    const policyDefinitionReferenceIds = ['10420126870854049575', 'https, only'];
    const both = exemption(app, 'both', assigned.id, {
      policyDefinitionReferenceIds,
      expiresOn: '2030-01-31T23:59:59Z',
    });
    const workspace = await tenantWith([storage, baseline, assigned, both]);
    const project = await importFrom(workspace);
    expect(project.read('exemptions/baseline.yaml')).toMatchObject([
      { members: policyDefinitionReferenceIds, expiresOn: '2030-01-31' },
    ]);
    await adopt(workspace, project);
  });

  it('takes over from another project and from EPAC, under an owner that neither has', async () => {
    const files = {
      'edict.yaml': { owner: 'contoso-policy', environments: { prod: { root: 'contoso', location: 'westeurope' } } },
      'assignments/tagging.json': { policy: INHERIT_TAG, parameters: { tagName: 'owner' } },
    };
    const workspace = await tenantWith([definition(root, 'epac', { metadata: { pacOwnerId: '${team}' } })], { files });
    await workspace.deploy();
    workspace.rest();
    const project = await importFrom(workspace);
    expect(project.read('edict.yaml').owner).toMatch(/^contoso-policy-./);
    expect(project.result.diagnostics.map(({ code }) => code)).toEqual(['former-owner', 'former-owner']);
    await adopt(workspace, project);
  });

  it('drops an exclusion that has moved away or is gone, and says so', async () => {
    const notScopes = [subscription(2), subscription(3), group('deleted')];
    const { result, read } = await importFrom(
      await tenantWith([assignment(corp, 'old', SECURE_TRANSFER, { notScopes })]),
    );
    expect(read('assignments/old.yaml').notScopes).toEqual([subscription(2)]);
    expect(problemsOf(result)).toMatchObject([
      { severity: 'warning', code: 'more-than-stamps', file: 'assignments/old.yaml' },
    ]);
  });

  it('gives the same files every time', async () => {
    const resources = [storage, baseline, assigned, tagging, taggingRole, assignment(online, 'baseline', baseline.id)];
    const one = await importFrom(await tenantWith(resources), { owner: 'one' });
    const other = await importFrom(await tenantWith(resources.toReversed(), { pageSize: 1 }), { owner: 'one' });
    expect(other.files().map(other.text)).toEqual(one.files().map(one.text));
  });
});

describe('identities in an import', () => {
  it('lists the roles that no policy asks for, so that a replacement keeps them', async () => {
    const workspace = await tenantWith([tagging, taggingRole, grant(subscription(1), guid(101), guid(1), READER)]);
    const project = await importFrom(workspace);
    expect(project.read('assignments/tagging.yaml').roles).toEqual([{ role: 'Reader', scope: subscription(1) }]);
    await adopt(workspace, project);
  });

  it('keeps an identity that nothing needs, a second location, and a user-assigned identity', async () => {
    const shared = `${app}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shared`;
    const identity = { type: 'UserAssigned', userAssignedIdentities: { [shared]: {} } };
    const workspace = await tenantWith([
      ...[tagging, taggingRole, { id: shared, location: 'westeurope', properties: { principalId: guid(3) } }],
      assignment(root, 'idle', SECURE_TRANSFER, {}, systemIdentity(guid(2), 'eastus')),
      assignment(online, 'shared', INHERIT_TAG, TAG, { identity, location: 'westeurope' }),
      grant(online, guid(102), guid(3), CONTRIBUTOR),
      grant(app, guid(103), guid(3), READER),
    ]);
    const project = await importFrom(workspace);
    expect(project.read('assignments/idle.yaml')).toMatchObject({ identity: 'system', location: 'eastus' });
    expect(project.read('assignments/shared.yaml').roles).toBeUndefined();
    await adopt(workspace, project);
  });

  it('warns of a role that the identity lacks', async () => {
    const project = await importFrom(await tenantWith([tagging]));
    expect(codesOf(project.result)).toEqual(['role-lacking']);
    expect(project.read('assignments/tagging.yaml').roles).toBeUndefined();
  });

  it('lists a privileged role that no policy asks for, and adopts it without granting it anew', async () => {
    const workspace = await tenantWith([tagging, taggingRole, grant(app, guid(104), guid(1), OWNER)]);
    const project = await importFrom(workspace);
    expect(project.read('assignments/tagging.yaml').roles).toEqual([
      { role: 'Owner', scope: expect.stringMatching(/\/app$/i) },
    ]);
    await adopt(workspace, project);
  });
});

describe('what an import leaves out', () => {
  const description =
    'This is the default set of policies monitored by Azure Security Center. It was automatically assigned.';
  const gone = {
    type: 'UserAssigned',
    userAssignedIdentities: { [`${app}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/gone`]: {} },
  };

  it.each([
    [
      "Defender's assignment",
      assignment(subscription(2), 'SecurityCenterBuiltIn', SECURE_TRANSFER, { description }),
      /Defender/,
    ],
    ['a system assignment', assignment(root, 'sys.mfa', SECURE_TRANSFER, { assignmentType: 'System' }), /system/],
    ['an expired exemption', exemption(app, 'old', assigned.id, { expiresOn: '2020-01-01T00:00:00Z' }), /expired/],
    ['an orphaned exemption', exemption(app, 'orphan', `${assigned.id}-2`), /gone/],
    [
      'an exemption from a member that has left',
      exemption(app, 'stale', assigned.id, { policyDefinitionReferenceIds: ['left'] }),
      /left/,
    ],
    [
      'an assignment whose identity is gone',
      assignment(corp, 'lost', INHERIT_TAG, TAG, { identity: gone, location: 'westeurope' }),
      /identity/,
    ],
    [
      'a rule that a file cannot hold',
      definition(root, 'escaped', {
        policyRule: { if: { field: 'name', equals: "[[parameters('x')]" }, then: { effect: 'audit' } },
      }),
      /escaping/,
    ],
    ['a number past 2^53', definition(root, 'huge', { metadata: { most: 2 ** 63 } }), /number/],
  ])('%s', async (_, object, reason) => {
    const workspace = await tenantWith([storage, baseline, assigned, object]);
    const project = await importFrom(workspace);
    expect(project.result.leftOut).toEqual([
      { id: workspace.emulator.get(object.id).id, reason: expect.stringMatching(reason) },
    ]);
    await adopt(workspace, project);
    expect(workspace.writes).toHaveLength(3);
  });

  it("keeps someone's exemption from Defender's assignment", async () => {
    const defenders = assignment(subscription(2), 'SecurityCenterBuiltIn', SECURE_TRANSFER, { description });
    const workspace = await tenantWith([defenders, exemption(app, 'accepted', defenders.id)]);
    await adopt(workspace, await importFrom(workspace));
    expect(workspace.writes.map(({ id }) => id.split('/').at(-1))).toEqual(['accepted']);
  });
});

describe('an import that cannot go ahead writes nothing', () => {
  it.each([
    ['an unknown root', { root: 'nowhere' }, 'root-not-found'],
    ['a resource group as root', { root: app }, 'invalid-option'],
    ['an environment with a slash', { environment: 'a/b' }, 'invalid-option'],
    ['a state that is missing', { terraform: 'no-such-state.json' }, 'file-system'],
  ])('%s', async (_, options, code) => {
    const project = await importFrom(await tenantWith([storage]), options);
    expect(codesOf(project.result)).toEqual([code]);
    expect(existsSync(project.directory)).toBe(false);
  });

  it('a subscription that may not be listed', async () => {
    const workspace = await tenantWith([storage]);
    workspace.intercept = ({ id }) =>
      id.startsWith(subscription(3)) && /policyAssignments/.test(id)
        ? { status: 403, code: 'AuthorizationFailed' }
        : undefined;
    const project = await importFrom(workspace);
    expect(codesOf(project.result)).toEqual(['read-failed']);
    expect(existsSync(project.directory)).toBe(false);
  });

  it('a run that has not finished', async () => {
    const edict = { v: 1, owner: 'old', environment: 'prod', root, hash: '', twinOf: storage.id };
    const project = await importFrom(await tenantWith([definition(root, 'edict-0', { metadata: { edict } })]));
    expect(codesOf(project.result)).toEqual(['unfinished-run']);
    expect(existsSync(project.directory)).toBe(false);
  });

  it.each([
    ['a folder that holds a file', (folder) => ({ directory: folder }), 'folder-not-empty'],
    ['no root', (folder) => ({ directory: join(folder, 'new'), root: undefined }), 'invalid-option'],
    [
      'a snapshot that exists',
      (folder) => ({ directory: join(folder, 'new'), snapshot: join(folder, 'notes.txt') }),
      'file-exists',
    ],
    [
      'a snapshot that cannot be written',
      (folder) => ({ directory: join(folder, 'new'), snapshot: join(folder, 'notes.txt', 'x') }),
      'file-system',
    ],
  ])('%s', async (_, optionsIn, code) => {
    const folder = scratchFolder({ 'notes.txt': 'mine' });
    const { options } = await tenantWith([storage]);
    expect(codesOf(await importTenant({ ...options, root: 'contoso', ...optionsIn(folder) }))).toEqual([code]);
    expect(readdirSync(folder)).toEqual(['notes.txt']);
    expect(readFileSync(join(folder, 'notes.txt'), 'utf8')).toBe('mine');
  });
});

describe('a snapshot', () => {
  it.each([
    ['the top', 'contoso'],
    ['a group with grants outside it', 'corp'],
    ['a subscription', subscription(2)],
  ])('of %s gives the same plan as the tenant', async (_, scope) => {
    const workspace = await tenantWith([
      ...[storage, baseline, assigned, tagging, taggingRole, vault],
      grant(`${subscription(1)}/resourceGroups/app`, guid(101), guid(1), READER),
      grant(corp, guid(105), guid(9), OWNER),
      exemption(vault.id, 'keys', assigned.id, { policyDefinitionReferenceIds: ['https, only'] }),
    ]);
    const snapshot = join(scratchFolder(), 'tenant.json');
    const project = await importFrom(workspace, { root: scope, snapshot });
    const text = readFileSync(snapshot, 'utf8');
    const copy = await createWorkspace({ tenant: JSON.parse(text) });
    const { directory } = project;
    expect((await copy.plan({ directory })).plan.changes).toEqual((await workspace.plan({ directory })).plan.changes);
    await adopt(copy, project);
    expect(text, "other people's roles stay out").not.toContain(guid(9));
  });
});
