import { describe, expect, it } from 'vitest';
import { objectId } from '../../src/model/ids.js';
import {
  assignment,
  assignmentId,
  builtIn,
  builtInId,
  CORP,
  csv,
  DEPLOYED_BY,
  definition,
  deployed,
  exemptions,
  guid,
  MANAGEMENT,
  OWNER,
  PAYMENTS,
  PLATFORM,
  planned,
  policy,
  ROOT,
  resourceGroup,
  SHOP,
  set,
  summary,
  ZONES,
} from './repository.js';

const FILES = {
  ...definition('p'),
  ...definition('q'),
  ...set('s', { one: 'p', two: 'q' }),
  ...assignment('direct', { policyName: 'p' }),
  ...assignment('bundle', { policySetName: 's' }),
};
const [DIRECT, BUNDLE] = ['direct', 'bundle'].map((name) => assignmentId(ZONES, name));
const at = (scope, name = 'waiver') => objectId('exemption', scope, name);
const withEntries = (...entries) => ({ files: { ...FILES, ...exemptions(...entries) } });

it("a policy is exempted in every assignment of it, other people's included", async () => {
  const theirs = {
    id: assignmentId(ROOT, 'theirs'),
    properties: { policyDefinitionId: objectId('definition', ROOT, 'p') },
  };
  const { workspace } = await deployed({ files: FILES });
  await workspace.send('PUT', theirs.id, theirs);
  workspace.write(exemptions({ scopes: [`pay:${PAYMENTS}`], policyDefinitionName: 'p', description: 'Why' }));
  const result = summary(await workspace.deploy());
  expect(result.ids('exemption')).toEqual(['bundle', 'direct', 'theirs'].map((name) => at(PAYMENTS, `waiver-${name}`)));
  expect(result.body('exemption', 'waiver-bundle')).toEqual({
    displayName: 'Waiver - pay - bundle',
    description: 'Why - pay - bundle',
    exemptionCategory: 'Waiver',
    assignmentScopeValidation: 'Default',
    policyAssignmentId: BUNDLE,
    policyDefinitionReferenceIds: ['one'],
    metadata: {
      pacOwnerId: OWNER,
      deployedBy: DEPLOYED_BY,
      epacMetadata: {
        ...{ pacSelector: 'prod', originalName: 'waiver', originalDisplayName: 'Waiver', originalDescription: 'Why' },
        ...{ policyAssignmentName: 'bundle', scopePostfix: 'pay', policyDefinitionName: 'p' },
      },
    },
  });
});

it('assignments that share a name are numbered, and so is one whose set holds the policy twice', async () => {
  const result = await deployed({
    files: {
      ...withEntries({ scope: PAYMENTS, policyDefinitionName: 'p' }).files,
      ...set('s', { one: 'p', two: 'p' }),
      ...assignment('direct', { policyName: 'p' }, { scope: { prod: [ZONES, CORP] } }),
    },
  });
  const targets = result.ids('exemption').map((id) => result.body('exemption', id));
  expect(targets.map((each) => [each.displayName, each.policyAssignmentId, each.policyDefinitionReferenceIds])).toEqual(
    [
      ['Waiver - bundle[00]', BUNDLE, ['one', 'two']],
      ['Waiver - bundle[01]', BUNDLE, ['one', 'two']],
      ['Waiver - direct[00]', assignmentId(CORP, 'direct'), undefined],
      ['Waiver - direct[01]', DIRECT, undefined],
    ],
  );
});

it.each([
  ['scopes add their last segment', { scopes: [CORP] }, [[at(CORP), 'Waiver - corp']]],
  ['an empty label adds nothing', { scopes: [`:${CORP}`] }, [[at(CORP), 'Waiver']]],
  ['a pattern over names', { scope: '/subscriptions/subscriptionsPattern/Sh*' }, [[at(SHOP), 'Waiver']]],
  [
    'a pattern over IDs, where the assignment applies',
    { scopes: ['/subscriptions/*/resourceGroups/a*'] },
    [PAYMENTS, SHOP].map((each) => [at(resourceGroup(each, 'app')), 'Waiver - a*']),
  ],
])('%s', async (_, entry, expected) => {
  const result = await planned(withEntries({ policyAssignmentId: DIRECT, ...entry }));
  expect(result.ids('exemption').map((id) => [id, result.body('exemption', id).displayName])).toEqual(expected);
});

it.each([
  ['a set keeps the name', { policySetDefinitionName: 's', policyDefinitionReferenceIds: ['two'] }, ['two']],
  [
    'a member may go by its policy',
    { policyAssignmentId: BUNDLE, policyDefinitionReferenceIds: ['policyDefinitions/q'] },
    ['two'],
  ],
  [
    'members mean nothing for one policy',
    { policyAssignmentId: DIRECT, policyDefinitionReferenceIds: ['x'] },
    undefined,
  ],
])('%s', async (_, entry, expected) => {
  const result = await deployed(withEntries({ scope: SHOP, ...entry }));
  expect(result.body('exemption', 'waiver').policyDefinitionReferenceIds).toEqual(expected);
});

it.each([
  ['2099-03-04', '2099-03-04T00:00:00Z'],
  ['3/4/2099', '2099-03-04T00:00:00Z'],
  ['31/12/2099 1:30 PM', '2099-12-31T13:30:00Z'],
  ['2099-03-04T10:00:00+02:00', '2099-03-04T10:00:00+02:00'],
  ['', undefined],
])('expiresOn "%s"', async (expiresOn, expected) => {
  const result = await planned({
    ...withEntries({ scope: SHOP, policyAssignmentId: DIRECT, expiresOn }),
    ignore: ['ambiguous-date'],
  });
  expect(result.body('exemption').expiresOn).toBe(expected);
});

it.each([
  ['Default', []],
  ['DoNotValidate', [at(MANAGEMENT)]],
])('an assignment above the root, with assignmentScopeValidation %s', async (assignmentScopeValidation, expected) => {
  const above = { id: assignmentId(ROOT, 'above'), properties: { policyDefinitionId: builtInId(guid(1)) } };
  const result = await deployed({
    environment: { deploymentRootScope: PLATFORM },
    files: exemptions({ scope: MANAGEMENT, policyAssignmentId: above.id, assignmentScopeValidation }),
    live: [builtIn(guid(1), policy()), above],
  });
  expect(result.ids('exemption')).toEqual(expected);
});

it("an exemption on someone else's assignment stays when its target is mistyped", async () => {
  const theirs = { id: assignmentId(CORP, 'theirs'), properties: { policyDefinitionId: builtInId(guid(1)) } };
  const entry = { scope: PAYMENTS, policyAssignmentId: theirs.id };
  const { workspace } = await deployed({ files: exemptions(entry), live: [builtIn(guid(1), policy()), theirs] });
  workspace.write(exemptions({ ...entry, policyAssignmentId: assignmentId(ZONES, 'theirs') }));
  expect(summary(await workspace.plan())).toMatchObject({ changes: [], findings: ['warning unknown-target'] });
});

it('a resource is exempted if it exists, and skipped if it does not', async () => {
  const [present, absent] = ['a', 'b'].map(
    (name) => `${resourceGroup(SHOP, 'app')}/providers/Microsoft.KeyVault/vaults/${name}`,
  );
  const result = await deployed({
    ...withEntries({ scopes: [present, absent], policyAssignmentId: DIRECT }),
    live: [{ id: present, location: 'westeurope' }],
  });
  expect([result.ids('exemption'), result.findings]).toEqual([[at(present)], ['warning scope-skipped']]);
});

describe('a CSV file', () => {
  const table = (...rows) => ({ files: { ...FILES, 'policyExemptions/prod/more/all.csv': csv(...rows) } });

  it('has its columns in any order and case, lists joined by &, and JSON in cells', async () => {
    const result = await deployed(
      table(
        [
          'Scopes',
          'NAME',
          'displayName',
          'exemptionCategory',
          'assignmentReferenceId',
          'policyDefinitionReferenceIds',
          'metadata',
        ],
        [`${CORP}&${SHOP}`, 'w', 'W', 'mitigated', 'policySetDefinitions/s', 'one&two', '{"ticket": 7}'],
        ['', '', '', '', '', '', ''],
      ),
    );
    expect(result.ids('exemption')).toEqual([at(CORP, 'w'), at(SHOP, 'w')]);
    expect(result.body('exemption')).toMatchObject({
      exemptionCategory: 'Mitigated',
      policyDefinitionReferenceIds: ['one', 'two'],
      metadata: { ticket: 7 },
    });
  });

  it('reports the rows that EPAC loses, and does not create them', async () => {
    const result = await planned(
      table(
        ['name', 'displayName', 'exemptionCategory', 'scope', 'policyAssignmentId', 'assignmentReferenceId'],
        ['kept', 'K', 'Waiver', SHOP, DIRECT, ''],
        ['lost', 'L', 'Waiver', SHOP, '', 'policyDefinitions/p'],
      ),
    );
    expect([result.ids('exemption'), result.findings]).toEqual([[at(SHOP, 'kept')], ['warning epac-lost-row']]);
  });
});

describe('a live exemption', () => {
  const ENTRY = { scope: SHOP, policyAssignmentId: DIRECT };
  it.each([
    ['stays when its target is mistyped', exemptions({ ...ENTRY, policyAssignmentId: `${DIRECT}x` }), []],
    ['stays when its policy is mistyped', exemptions({ scope: SHOP, policyDefinitionName: 'pp' }), []],
    ['stays when its scope is mistyped', exemptions({ ...ENTRY, scope: SHOP.replace(/3$/, '9') }), []],
    ['stays when its entry has expired', exemptions({ ...ENTRY, expiresOn: '2001-01-01' }), []],
    ['stays when there is no folder for the environment', { 'policyExemptions/prod': null }, []],
    ['goes when its entry does', exemptions(), ['delete exemption waiver']],
    [
      'goes when its scope is out of the assignment',
      exemptions({ ...ENTRY, scope: MANAGEMENT }),
      ['delete exemption waiver'],
    ],
    [
      'goes when its scope is excluded',
      assignment('direct', { policyName: 'p' }, { notScopes: { '*': [SHOP] } }),
      ['update assignment direct', 'delete exemption waiver'],
    ],
    [
      'goes with its assignment',
      { 'policyAssignments/direct.jsonc': null },
      ['delete assignment direct', 'delete exemption waiver'],
    ],
  ])('%s', async (_, edit, expected) => {
    const { workspace } = await deployed(withEntries(ENTRY));
    workspace.write(edit);
    expect(summary(await workspace.deploy()).changes).toEqual(expected);
  });
});

it('an exemption from a set that is assigned twice above it names both assignments', async () => {
  const { files } = withEntries({ scope: PAYMENTS, policySetDefinitionName: 's' });
  const result = await planned({ files: { ...files, ...assignment('again', { policySetName: 's' }) } });
  const errors = result.diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors).toMatchObject([
    { message: expect.stringMatching(/policyAssignments\/again and .*policyAssignments\/bundle/) },
  ]);
});
