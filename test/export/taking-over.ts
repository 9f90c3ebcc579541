import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { importTenant } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, TENANT } from '../support/workspace.js';

const AUTHORIZATION = '/providers/Microsoft.Authorization';
export const ALLOWED_LOCATIONS = `${AUTHORIZATION}/policyDefinitions/e56962a6-4747-49cd-b67b-bf8b01975c4c`;
export const SECURE_TRANSFER = `${AUTHORIZATION}/policyDefinitions/404c3081-a854-4457-ae30-26a93ef643f9`;
export const INHERIT_TAG = `${AUTHORIZATION}/policyDefinitions/ea3f2387-9b95-492a-a190-fcdc54f7b070`;
export const CONTRIBUTOR = 'b24988ac-6180-42a0-ab88-20f7382dd24c';
export const guid = (number) => `aaaaaaaa-0000-4000-8000-${String(number).padStart(12, '0')}`;

const RULE = { if: { field: 'type', equals: 'Microsoft.Storage/storageAccounts' }, then: { effect: 'audit' } };

export const definition = (scope, name, properties = {}) => ({
  id: `${scope}${AUTHORIZATION}/policyDefinitions/${name}`,
  properties: { mode: 'All', policyRule: RULE, ...properties },
});
export const set = (scope, name, policyDefinitions, properties = {}) => ({
  id: `${scope}${AUTHORIZATION}/policySetDefinitions/${name}`,
  properties: { policyDefinitions, ...properties },
});
export const assignment = (scope, name, policyDefinitionId, properties = {}, envelope = {}) => ({
  id: `${scope}${AUTHORIZATION}/policyAssignments/${name}`,
  properties: { policyDefinitionId, ...properties },
  ...envelope,
});
export const exemption = (scope, name, policyAssignmentId, properties = {}) => ({
  id: `${scope}${AUTHORIZATION}/policyExemptions/${name}`,
  properties: { policyAssignmentId, exemptionCategory: 'Waiver', ...properties },
});
export const grant = (scope, name, principalId, role) => ({
  id: `${scope}${AUTHORIZATION}/roleAssignments/${name}`,
  properties: { principalId, roleDefinitionId: `${AUTHORIZATION}/roleDefinitions/${role}` },
});
export const systemIdentity = (principalId, location = 'westeurope') => ({
  identity: { type: 'SystemAssigned', principalId },
  location,
});

/** A workspace whose tenant already holds these. */
export function tenantWith(resources, settings = {}) {
  return createWorkspace({ ...settings, tenant: { ...TENANT, resources: [...TENANT.resources, ...resources] } });
}

export const problemsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity !== 'note');

export function projectAt(directory) {
  const text = (file) => readFileSync(join(directory, file), 'utf8');
  const files = () =>
    readdirSync(directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) =>
        join(entry.parentPath, entry.name)
          .slice(directory.length + 1)
          .replaceAll('\\', '/'),
      )
      .sort();
  return { directory, text, files, read: (file) => parse(text(file)) };
}

export async function importFrom(workspace, more = {}) {
  const directory = join(scratchFolder(), 'imported');
  const result = await importTenant({ ...workspace.options, directory, root: 'contoso', ...more });
  return { ...projectAt(directory), result };
}

/** Azure does not tell an empty field from an absent one, and ignores the case of a reference. */
function asAzureSees(record) {
  const isEmpty = (value) => ['null', '""', '[]', '{}'].includes(JSON.stringify(value ?? null));
  const isDefault = (key, value) => key === 'assignmentScopeValidation' && value === 'Default';
  const given = Object.entries(record).filter(([key, value]) => !isEmpty(value) && !isDefault(key, value));
  return Object.fromEntries(
    given.map(([key, value]) => [key, /^policy(Definition|Assignment)Id$/.test(key) ? value.toLowerCase() : value]),
  );
}

/** The emulator's own bodies, without the marks of who wrote them and when. */
export function withoutMarks(emulator, marks = []) {
  const { grants, ...kinds } = emulator.snapshot();
  const objects = Object.values(kinds)
    .flat()
    .map(({ systemData: _systemData, ...body }) => {
      const dropped = ['edict', 'pacOwnerId', 'updatedBy', 'updatedOn', ...marks];
      const metadata = Object.entries(body.properties.metadata ?? {}).filter(([key]) => !dropped.includes(key));
      const identity = body.identity?.type === 'None' ? undefined : body.identity;
      const policyDefinitions = body.properties.policyDefinitions?.map(asAzureSees);
      const properties = asAzureSees({
        ...body.properties,
        policyDefinitions,
        metadata: Object.fromEntries(metadata),
      });
      return [body.id, { ...body, identity, properties }];
    });
  // A grant's stamp is in its description.
  const held = grants.map(({ properties: { description: _stamp, updatedOn: _when, ...rest }, id }) => [id, rest]);
  return Object.fromEntries([...objects, ...held]);
}

/** Applies a new project, and holds it to the promise: nothing changes but stamps, and the next plan is empty. */
export async function adopt(workspace, { directory, result }, more = {}) {
  expect(problemsOf(result)).toEqual([]);
  const before = withoutMarks(workspace.emulator);
  workspace.rest();
  await workspace.deploy({ directory, allow: ['adopt'], ...more });
  expect(workspace.writes.filter(({ method, before }) => method !== 'PUT' || before === undefined)).toEqual([]);
  expect(withoutMarks(workspace.emulator)).toEqual(before);
}
