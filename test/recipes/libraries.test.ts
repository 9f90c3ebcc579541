import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BUILT_INS, corpusPath, describeWithCorpus, expectedPath } from '../support/corpus.js';
import { group, subscription, TENANT } from '../support/workspace.js';
import { assignmentId, CONTRIBUTOR, definition, idOf, nameOf, READER, rolesOf } from './objects.js';
import { testRecipe } from './recipe.js';

describeWithCorpus("with Microsoft's ALZ library", () => {
  const settings = () => {
    const { sampleDefaults } = JSON.parse(readFileSync(expectedPath('alz-expected.json'), 'utf8'));
    const values = JSON.stringify({ alzValues: sampleDefaults }).replaceAll(
      sampleDefaults.private_dns_zone_subscription_id,
      nameOf(subscription(1)),
    );
    const children = {
      contoso: ['sandbox', 'decommissioned'],
      platform: ['management', 'connectivity', 'identity', 'security'],
      'landing-zones': ['local'],
    };
    const more = Object.entries(children).flatMap(([parent, ids]) => ids.map((id) => ({ id, parent })));
    const tenant = { ...TENANT, managementGroups: [...TENANT.managementGroups, ...more] };
    return { files: { 'alz-values.json': values }, tenant, builtIns: BUILT_INS };
  };

  testRecipe('Patch a library', settings, async (recipe) => {
    symlinkSync(corpusPath('alz-library'), join(recipe.directory, 'library'), 'junction');
    await recipe.applied();
    const removed = ['connectivity', 'landing-zones'].map((name) => assignmentId(group(name), 'Enable-DDoS-VNET'));
    const principals = removed.map((id) => recipe.emulator.get(id).identity.principalId);

    await recipe.applied();
    const written = recipe.writes.map(({ method, id, before }) => `${method} ${before.properties.principalId ?? id}`);
    const patched = [
      assignmentId(group('corp'), 'Deny-Public-Endpoints'),
      assignmentId(group('contoso'), 'Deploy-AzActivity-Log'),
      assignmentId(group('landing-zones'), 'Deny-Subnet-Without-Nsg'),
    ];
    const expected = [...patched.map((id) => `PUT ${id}`), ...[...removed, ...principals].map((id) => `DELETE ${id}`)];
    expect(written.sort()).toEqual(expected.sort());
    expect(patched.map((id) => recipe.emulator.get(id).properties)).toMatchObject([
      { enforcementMode: 'DoNotEnforce' },
      { parameters: { logsEnabled: { value: 'False' } } },
      { notScopes: [subscription(3)] },
    ]);

    expect((await recipe.next()).plan.changes).toMatchObject([
      { kind: 'grant', action: 'create', scope: subscription(2), role: READER },
    ]);
  });
});

function release(folder, { assignment, members, policies }) {
  const own = (collection, name) => idOf(group('placeholder'), collection, name);
  const documents = {
    'a.alz_architecture_definition': { name: 'a', management_groups: [{ id: 'contoso', archetypes: ['root'] }] },
    'a.alz_archetype_definition': {
      name: 'root',
      policy_definitions: policies.map(({ name }) => name),
      policy_set_definitions: ['tls'],
      policy_assignments: [assignment],
    },
    'a.alz_policy_assignment': {
      name: assignment,
      identity: { type: 'SystemAssigned' },
      properties: { policyDefinitionId: own('policySetDefinitions', 'tls') },
    },
    'a.alz_policy_set_definition': {
      name: 'tls',
      properties: {
        policyDefinitions: policies.map(({ name }, index) => ({
          policyDefinitionId: own('policyDefinitions', name),
          policyDefinitionReferenceId: members[index],
        })),
      },
    },
    ...Object.fromEntries(policies.map((policy) => [`${policy.name}.alz_policy_definition`, policy])),
  };
  return Object.fromEntries(Object.entries(documents).map(([name, body]) => [`${folder}/${name}.json`, body]));
}

const SQL = definition('sql-tls', ['Deny', 'Audit']);
const RELEASES = {
  ...release('library/2026.01', {
    assignment: 'Enforce-TLS-H224',
    members: ['sql', 'web'],
    policies: [SQL, definition('web-tls', ['Audit', 'Deny'])],
  }),
  ...release('library/2026.04', {
    assignment: 'Enforce-TLS-Q225',
    members: ['SqlTls', 'WebTls', 'RedisTls'],
    policies: [
      SQL,
      definition('web-tls', ['Deny', 'Audit']),
      definition('redis-tls', ['DeployIfNotExists'], { roles: [CONTRIBUTOR] }),
    ],
  }),
};

testRecipe('Upgrade a library', { files: RELEASES }, async (recipe) => {
  await recipe.applied();
  const waiver = idOf(subscription(2), 'policyExemptions', 'legacy');
  const policyAssignmentId = assignmentId(group('contoso'), 'Enforce-TLS-H224');
  recipe.rest();
  await recipe.send('PUT', waiver, {
    properties: {
      policyAssignmentId,
      exemptionCategory: 'Waiver',
      policyDefinitionReferenceIds: ['sql'],
      description: 'Ticket 7',
    },
  });

  const { text } = await recipe.next();
  for (const moved of [/redis-tls/, /Audit\W+Deny/, /Contributor/]) expect(text).toMatch(moved);
  expect((await recipe.refused('strand')).text).toContain('previously: [Enforce-TLS-H224]');

  // After each write: is the SQL rule applied to the exempt subscription, and to another?
  const states = new Set();
  recipe.onWrite = () => {
    const { assignments, exemptions } = recipe.emulator.snapshot();
    const applied = assignments
      .filter(({ properties }) => properties.enforcementMode !== 'DoNotEnforce')
      .flatMap(({ id, properties }) =>
        recipe.emulator
          .get(properties.policyDefinitionId)
          .properties.policyDefinitions.filter(({ policyDefinitionId }) => nameOf(policyDefinitionId) === 'sql-tls')
          .map((member) => ({ id, member: member.policyDefinitionReferenceId })),
      );
    const isWaived = ({ id, member }) =>
      exemptions.some(
        ({ attached, properties }) =>
          attached && properties.policyAssignmentId === id && properties.policyDefinitionReferenceIds.includes(member),
      );
    states.add(`enforced elsewhere: ${applied.length > 0}, exempt: ${applied.every(isWaived)}`);
  };
  await recipe.applied();
  expect([...states]).toEqual(['enforced elsewhere: true, exempt: true']);
  const { assignments, exemptions } = recipe.emulator.snapshot();
  expect(assignments).toMatchObject([{ name: 'Enforce-TLS-Q225' }]);
  expect(exemptions).toMatchObject([
    {
      id: waiver,
      properties: {
        policyAssignmentId: assignments[0].id,
        policyDefinitionReferenceIds: ['SqlTls'],
        description: 'Ticket 7',
      },
    },
  ]);
});

testRecipe('Move a built-in to a new major version', {}, async (recipe) => {
  await recipe.applied();
  const { id, properties } = structuredClone(
    recipe.emulator.get(idOf('', 'policyDefinitions', 'ea3f2387-9b95-492a-a190-fcdc54f7b070')),
  );
  properties.policyRule.then.details.roleDefinitionIds = [idOf('', 'roleDefinitions', READER)];
  properties.policyRule.then.details.operations[0].operation = "[parameters('how')]";
  properties.parameters.how = { type: 'String', defaultValue: 'addOrReplace' };
  recipe.emulator.publishBuiltIn({
    id,
    properties: { ...properties, version: '2.0.0', metadata: { version: '2.0.0' } },
  });
  recipe.clock.advance(7 * 86_400_000);
  const unmoved = await recipe.plan();
  expect(unmoved.plan.changes).toEqual([]);
  expect(unmoved.diagnostics).toMatchObject([{ message: expect.stringMatching(/\b2\b/) }]);

  const { text } = await recipe.applied();
  for (const moved of [/addOrReplace/, /Reader/, /Contributor/]) expect(text).toMatch(moved);
  expect(rolesOf(recipe)).toEqual([READER]);
});
