// The repositories that EPAC itself has planned, with the tenant that it planned them against.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { v5 } from 'uuid';
import { expectedPath } from '../support/corpus.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

export const ORACLE_CASES = ['starter-kit', 'alz'];

/** EPAC made its plans before it filtered roles by default. */
function asPlanned(original) {
  const directory = scratchFolder();
  cpSync(original, directory, { recursive: true });
  const settings = parse(readFileSync(join(original, 'global-settings.jsonc'), 'utf8'));
  for (const environment of settings.pacEnvironments) environment.filterRoleAssignmentsByEffect = false;
  writeFiles(directory, { 'global-settings.jsonc': settings });
  return directory;
}

export function oracle(name) {
  const read = (file) =>
    JSON.parse(readFileSync(expectedPath('epac-oracle', name, file), 'utf8').replace(/^\uFEFF/, ''));
  const [tree, policies, roles] = ['scope-tree.json', 'policy-plan.json', 'roles-plan.json'].map(read);
  const { name: root, properties } = tree.managementGroup;
  const nodesUnder = (parent, children) =>
    (children ?? []).flatMap((child) => [{ ...child, parent }, ...nodesUnder(child.name, child.children)]);
  const nodes = nodesUnder(root, properties.children);
  const ofType = (type) =>
    nodes
      .filter((node) => node.type.endsWith(type))
      .map((node) => ({ id: node.name, displayName: node.displayName, parent: node.parent }));
  const planned = (kind, toBody) => Object.values(policies[kind].new).map(toBody);
  return {
    directory: asPlanned(expectedPath('epac-oracle', name, 'Definitions')),
    tenant: {
      tenantId: properties.tenantId,
      managementGroups: [{ id: root, parent: null }, ...ofType('managementGroups')],
      subscriptions: ofType('subscriptions'),
      resources: tree.resourceGroups.map(({ id, location }) => ({ id, location })),
    },
    /** What EPAC sends for each object of its plan. */
    objects: [
      ...planned('policyDefinitions', (each) => bodyOf(withSingleBrackets(each))),
      ...planned('policySetDefinitions', bodyOf),
      ...planned('assignments', assignmentBody),
      ...planned('exemptions', bodyOf),
    ],
    roles: roles.roleAssignments.added,
  };
}

/** The tenant once EPAC has deployed its plans. It names role assignments at random. */
export function deployedByEpac({ tenant, objects, roles }) {
  const principalOf = (id) => v5(id.toLowerCase(), v5.URL);
  const stored = objects.map((object) =>
    object.location ? { ...object, identity: { ...object.identity, principalId: principalOf(object.id) } } : object,
  );
  const grants = roles.map(({ scope, assignmentId, properties }, index) => ({
    id: `${scope}/providers/Microsoft.Authorization/roleAssignments/${v5(String(index), v5.DNS)}`,
    properties: { ...properties, principalId: principalOf(assignmentId) },
  }));
  return { ...tenant, resources: [...tenant.resources, ...stored, ...grants] };
}

function withSingleBrackets(definition) {
  return JSON.parse(JSON.stringify(definition), (_, value) =>
    typeof value === 'string' ? value.replaceAll('[[', '[') : value,
  );
}

function bodyOf({ id, name, scope, scopeId, expired, scopeIsValid, metadata, ...properties }) {
  const withoutNulls = (record) => Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null));
  const epacMetadata = metadata.epacMetadata && withoutNulls(metadata.epacMetadata);
  return { id, properties: { ...withoutNulls(properties), metadata: { ...metadata, epacMetadata } } };
}

function assignmentBody({ identity, identityRequired, managedIdentityLocation, requiredRoleAssignments, ...rest }) {
  const parameters = Object.fromEntries(
    Object.entries(rest.parameters ?? {}).map(([name, value]) => [name, { value }]),
  );
  return { ...bodyOf({ ...rest, parameters }), identity, location: managedIdentityLocation };
}
