// Microsoft's Azure Landing Zones library as a project, with a tenant to hold it.
import { readFileSync } from 'node:fs';
import { ALZ_LIBRARY, expectedPath } from './corpus.js';
import { group } from './workspace.js';

const readExpected = (name) => JSON.parse(readFileSync(expectedPath(name), 'utf8'));

export const readAlzExpectations = () => readExpected('alz-expected.json');

/** Each grant that the library needs with its sample values, by two sources that are independent of Edict's rule. */
export function expectedAlzGrants() {
  const flagged = readAlzExpectations()
    .assignments.filter(({ identityType }) => identityType !== 'None')
    .flatMap(({ managementGroup, name, roleDefinitionGuids, assignPermissionsRoleAssignmentsWithSampleDefaults }) =>
      [
        ...roleDefinitionGuids.map((roleDefinitionGuid) => ({ scope: group(managementGroup), roleDefinitionGuid })),
        ...assignPermissionsRoleAssignmentsWithSampleDefaults,
      ].map((grant) => ({ managementGroup, assignment: name, ...grant })),
    );
  return [...flagged, ...readExpected('alz-target-roles.json').grants];
}

export function alzProject(source = {}) {
  const { managementGroups, sampleDefaults } = readAlzExpectations();
  const scopes = new Map(expectedAlzGrants().map(({ scope }) => [scope.toLowerCase(), scope]));
  const tenant = {
    managementGroups: managementGroups.map(({ id, parent }) => ({ id, parent })),
    subscriptions: [{ id: sampleDefaults.private_dns_zone_subscription_id, parent: 'management' }],
    resources: [...scopes.values()].filter((id) => /\/resourceGroups\//i.test(id)).map((id) => ({ id })),
  };
  const settings = {
    owner: 'tests',
    environments: { prod: { root: 'alz', location: 'westeurope' } },
    sources: [{ alz: ALZ_LIBRARY, architecture: 'alz', values: sampleDefaults, ...source }],
  };
  return { tenant, files: { 'edict.yaml': settings } };
}
