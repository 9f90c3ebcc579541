import { describe, expect, test } from 'vitest';
import { objectId } from '../../src/model/ids.js';

import {
  builtIn,
  builtInId,
  CONTRIBUTOR,
  definitions,
  effect,
  group,
  guid,
  MONITOR,
  OUTSIDE,
  others,
  ourGrant,
  ours,
  PAYMENTS,
  policy,
  READER,
  ROOT,
  refusing,
  resolved,
  SHARED,
  subscription,
} from './tenant.js';

const CORP = group('corp');
const workspaceIn = (above) =>
  `${above}/resourceGroups/logs/providers/Microsoft.OperationalInsights/workspaces/central`;
const WORKSPACE = workspaceIn(SHARED);
const TARGETS = [SHARED, OUTSIDE, PAYMENTS].map((above) => ({ id: workspaceIn(above) }));
const target = (assignPermissions, rest = {}) => ({ type: 'String', metadata: { assignPermissions }, ...rest });
const shipping = (workspace) => policy({ roles: [MONITOR], parameters: { workspace } });
const tagging = policy({ roles: [CONTRIBUTOR], parameters: { effect: effect('Modify', 'Disabled') } });
const assigning = (rule, entry = {}, rest = {}) =>
  resolved({
    definitions: definitions({ rule }),
    assignments: [{ name: 'guard', policy: 'rule', scopes: ['corp'], ...entry }],
    live: TARGETS,
    ...rest,
  });

describe('identity', () => {
  test.each([
    ['none for a policy without roles', policy(), { location: 'uksouth' }, 'None', undefined],
    [
      "the system's for one with roles, whatever the effect",
      tagging,
      { parameters: { effect: 'Disabled' } },
      'SystemAssigned',
      'westeurope',
    ],
    [
      "the system's for extra roles",
      policy(),
      { roles: [{ role: 'Reader' }], location: 'uksouth' },
      'SystemAssigned',
      'uksouth',
    ],
  ])('is %s', async (_, rule, entry, type, location) => {
    const [assignment] = (await assigning(rule, entry)).all('assignment');
    expect([assignment.identity.type, assignment.location]).toEqual([type, location]);
  });
});

describe('roles', () => {
  const atBoth = (scope) => [
    [CORP, MONITOR],
    [scope, MONITOR],
  ];
  const atScope = [[CORP, MONITOR]];
  test.each([
    ['are granted at a flagged target', target(true), WORKSPACE, atBoth(WORKSPACE), []],
    ['follow a flag written as text', target('True'), WORKSPACE, atBoth(WORKSPACE), []],
    ["follow the parameter's default", target(true, { defaultValue: WORKSPACE }), undefined, atBoth(WORKSPACE), []],
    ['reach outside the root', target(true), workspaceIn(OUTSIDE), atBoth(workspaceIn(OUTSIDE)), []],
    ['take an empty value for no target', target(true), '', atScope, []],
    ['are not granted at an ID that only the condition uses', target(false), WORKSPACE, atScope, []],
    ['need no grant at an ID inside the scope', target(false), workspaceIn(PAYMENTS), atScope, []],
  ])('%s', async (_, declaration, workspace, expected, findings) => {
    const result = await assigning(shipping(declaration), { parameters: { workspace } });
    expect(result.grants).toEqual(expected);
    expect(result.findings).toEqual(findings);
  });

  test('an extra role is granted where the files say', async () => {
    const entry = { parameters: { workspace: WORKSPACE }, roles: [{ role: 'reader', scope: 'Shared' }] };
    const { desired, findings } = await assigning(shipping(target(false)), entry);
    expect(findings).toEqual([]);
    expect(desired.grants).toMatchObject([{ neededBy: ['rule'] }, { scope: SHARED, role: READER, neededBy: [] }]);
  });

  test('an unknown role is an error', async () => {
    expect((await assigning(policy(), { roles: [{ role: 'Keeper of Keys' }] })).findings).toEqual([
      'error unknown-role',
    ]);
  });

  const throughSet = (flag, value) =>
    resolved({
      definitions: definitions({ ship: shipping(target(flag === 'member')) }),
      sets: [
        {
          name: 'all',
          parameters: { logs: target(flag === 'set') },
          members: [{ policy: 'ship', parameters: { workspace: value } }, guid(700)],
        },
      ],
      assignments: [{ name: 'guard', set: 'all', scopes: ['corp'], parameters: { logs: WORKSPACE } }],
      live: [builtIn(guid(700), tagging), ...TARGETS],
    });

  test.each(['member', 'set'])("a flag on the %s grants only that member's roles at the target", async (flag) => {
    const { grants } = await throughSet(flag, "[parameters('logs')]");
    expect(grants).toEqual([
      [CORP, MONITOR],
      [CORP, CONTRIBUTOR],
      [WORKSPACE, MONITOR],
    ]);
  });

  test('a scope that cannot be computed warns, and keeps the grants of that assignment', async () => {
    const { findings, desired, grants } = await throughSet(
      'member',
      "[concat(resourceGroup().id, parameters('logs'))]",
    );
    expect(findings).toEqual(['warning grant-scope-unknown']);
    expect(grants).toHaveLength(2);
    expect(desired.kept.grantsOf).toEqual([objectId('assignment', CORP, 'guard')]);
  });

  const inRegion = {
    kind: 'policyEffect',
    value: 'Modify',
    selectors: [{ kind: 'resourceLocation', in: ['westeurope'] }],
  };
  test.each([
    ['counts a policy that modifies', {}, 1],
    ['leaves out one that is disabled', { parameters: { effect: 'Disabled' } }, 0],
    ['counts one that modifies in a single region', { parameters: { effect: 'Disabled' }, overrides: [inRegion] }, 1],
  ])('leastPrivilege %s', async (_, entry, count) => {
    expect((await assigning(tagging, entry, { settings: { leastPrivilege: true } })).grants).toHaveLength(count);
  });
});

describe('a user-assigned identity', () => {
  const principalId = guid(60);
  const id = `${SHARED}/resourceGroups/ids/providers/Microsoft.ManagedIdentity/userAssignedIdentities/policy`;
  const identity = { id, location: 'westeurope', properties: { principalId } };

  test('is granted roles by its principal', async () => {
    const { desired } = await assigning(tagging, { identity: id }, { live: [identity] });
    expect(desired.grants).toMatchObject([{ scope: CORP, role: CONTRIBUTOR, principalId }]);
  });

  test('must exist', async () => {
    expect((await assigning(tagging, { identity: id })).findings).toEqual(['error unknown-identity']);
  });

  const user = {
    location: 'westeurope',
    identity: { type: 'UserAssigned', userAssignedIdentities: { [id]: { principalId } } },
  };
  const theirs = others('assignment', CORP, 'theirs', { policyDefinitionId: builtInId(guid(700)) }, user);
  const gone = objectId('assignment', CORP, 'gone');
  const live = [identity, builtIn(guid(700), tagging), theirs, ourGrant(CORP, CONTRIBUTOR, principalId, gone)];

  test('shows what others need of our grant, even once our own assignment has gone', async () => {
    const { desired } = await resolved({ live });
    expect(desired.othersGrants).toMatchObject([
      { assignmentId: theirs.id, scope: CORP, role: CONTRIBUTOR, principalId },
    ]);
  });

  test('keeps our grants when their needs cannot be read', async () => {
    const { desired, findings } = await resolved({
      live,
      intercept: refusing(/^\/providers\/Microsoft\.Authorization\/policyDefinitions/),
    });
    expect(findings).toEqual(['warning shared-identity-unknown']);
    expect(desired.kept.grantsOf).toEqual([gone]);
  });
});

test.each([
  ['does not exist is left out', subscription(77), [], ['warning target-missing']],
  ['lies outside the root is planned', OUTSIDE, [[OUTSIDE, READER]], []],
])('a grant in a subscription that %s', async (_, scope, expected, warnings) => {
  const { grants, findings } = await resolved({
    definitions: definitions({ plain: policy() }),
    assignments: [{ name: 'a', policy: 'plain', roles: [{ role: 'Reader', scope }] }],
  });
  expect([grants, findings]).toEqual([expected, warnings]);
});

describe('an override of the version', () => {
  const NAME = guid(701);
  const versions = ['3.0.0', '2.0.0', '1.0.0'];
  const bodies = [undefined, [MONITOR], [READER]].map((roles, index) =>
    policy({ roles, version: versions[index], versions }),
  );
  const builtIns = bodies.map((body) => builtIn(NAME, body));
  const pins = {
    definitionVersion: '1.*.*',
    overrides: [
      { kind: 'definitionVersion', value: '2.*.*', selectors: [{ kind: 'resourceLocation', in: ['uksouth'] }] },
    ],
  };
  const deployed = { policyDefinitionId: builtInId(NAME), ...pins };

  test('adds the roles of the version that it selects', async () => {
    const { grants } = await resolved({
      live: builtIns,
      assignments: [{ name: 'a', policy: NAME, scopes: ['corp'], ...pins }],
    });
    expect(grants).toEqual([
      [CORP, MONITOR],
      [CORP, READER],
    ]);
  });

  test('is read for a live assignment that the files have dropped', async () => {
    const { rounds } = await resolved({ live: [...builtIns, ours('assignment', ROOT, 'old', deployed)] });
    expect(rounds.flat()).toContainEqual({ what: 'builtIn', id: builtInId(NAME), pin: '2.*.*' });
  });

  test("counts in what someone else's assignment needs of a shared identity", async () => {
    const principalId = guid(61);
    const id = `${SHARED}/resourceGroups/ids/providers/Microsoft.ManagedIdentity/userAssignedIdentities/policy`;
    const identity = { type: 'UserAssigned', userAssignedIdentities: { [id]: { principalId } } };
    const live = [
      { id, location: 'westeurope', properties: { principalId } },
      others('assignment', CORP, 'theirs', deployed, { location: 'westeurope', identity }),
      ourGrant(CORP, MONITOR, principalId, objectId('assignment', CORP, 'gone')),
    ];
    const { desired } = await resolved({ live: [...builtIns, ...live] });
    expect(desired.othersGrants.map(({ role }) => role)).toEqual([MONITOR, READER]);
  });
});
