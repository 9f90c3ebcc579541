// Microsoft's Azure Landing Zones library as a project, with a tenant to hold it.
import { readFileSync } from 'node:fs';
import { ALZ_LIBRARY, expectedPath } from './corpus.js';

export const readAlzExpectations = () => JSON.parse(readFileSync(expectedPath('alz-expected.json'), 'utf8'));

export function alzProject(source = {}) {
  const { managementGroups, sampleDefaults } = readAlzExpectations();
  const tenant = {
    managementGroups: managementGroups.map(({ id, parent }) => ({ id, parent })),
    subscriptions: [{ id: sampleDefaults.private_dns_zone_subscription_id, parent: 'management' }],
  };
  const settings = {
    owner: 'tests',
    environments: { prod: { root: 'alz', location: 'westeurope' } },
    sources: [{ alz: ALZ_LIBRARY, architecture: 'alz', values: sampleDefaults, ...source }],
  };
  return { tenant, files: { 'edict.yaml': settings } };
}
