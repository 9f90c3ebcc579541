// Small EPAC repositories against the emulator.
import { expect } from 'vitest';
import { objectId } from '../../src/model/ids.js';
import { createWorkspace, group, subscription, TENANT } from '../support/workspace.js';

export { builtIn, builtInId, CONTRIBUTOR, effect, guid, MONITOR, READER } from '../resolve/tenant.js';

import { policy } from '../resolve/tenant.js';

export const OWNER = 'owner-1';
export const DEPLOYED_BY = `epac/${OWNER}/prod`;
export const [ROOT, ZONES, CORP, ONLINE, PLATFORM] = ['contoso', 'landing-zones', 'corp', 'online', 'platform'].map(
  group,
);
export const [MANAGEMENT, PAYMENTS, SHOP] = [1, 2, 3].map(subscription);
export const resourceGroup = (scope, name) => `${scope}/resourceGroups/${name}`;
export const assignmentId = (scope, name) => objectId('assignment', scope, name);
export const roleId = (guid) => `/providers/Microsoft.Authorization/roleDefinitions/${guid}`;
export { policy };

export function settings({ desiredState = {}, ...environment } = {}) {
  const common = { cloud: 'AzureCloud', tenantId: TENANT.tenantId, managedIdentityLocation: 'westeurope' };
  const state = { strategy: 'ownedOnly', keepDfcSecurityAssignments: false };
  return {
    pacOwnerId: OWNER,
    pacEnvironments: [
      {
        ...common,
        pacSelector: 'prod',
        deploymentRootScope: ROOT,
        desiredState: { ...state, ...desiredState },
        ...environment,
      },
      { ...common, pacSelector: 'dev', deploymentRootScope: PLATFORM, desiredState: state },
    ],
  };
}

export const definition = (name, options = {}) => ({
  [`policyDefinitions/${name}.jsonc`]: {
    name,
    properties: policy({ type: `Things/${name}`, displayName: name, ...options }),
  },
});

/** `members` maps each reference ID to a policy's name, or to that and its values. */
export function set(name, members, properties = {}) {
  const policyDefinitions = Object.entries(members).map(([policyDefinitionReferenceId, member]) => {
    const [policyDefinitionName, values = {}, more = {}] = [member].flat();
    const parameters = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }]));
    return { policyDefinitionReferenceId, policyDefinitionName, parameters, ...more };
  });
  return {
    [`policySetDefinitions/${name}.jsonc`]: {
      name,
      properties: { displayName: name, policyDefinitions, ...properties },
    },
  };
}

export const naming = (name, more = {}) => ({ name, displayName: name, ...more });

export const assignment = (name, definitionEntry, node = {}) => ({
  [`policyAssignments/${name}.jsonc`]: {
    nodeName: '/',
    assignment: naming(name),
    definitionEntry,
    scope: { prod: [ZONES] },
    ...node,
  },
});

export const exemptions = (...entries) => ({
  'policyExemptions/prod/all.jsonc': {
    exemptions: entries.map((entry) => ({
      name: 'waiver',
      displayName: 'Waiver',
      exemptionCategory: 'Waiver',
      ...entry,
    })),
  },
});

export const csv = (...rows) =>
  rows.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(',')).join('\r\n');

export async function repository({ files = {}, environment = undefined, live = [], ...emulator } = {}) {
  const workspace = await createWorkspace({
    files: { 'global-settings.jsonc': settings(environment), ...files },
    tenant: { ...TENANT, resources: [...TENANT.resources, ...live] },
    ...emulator,
  });
  Object.assign(workspace.options, { environment: 'prod', withBodies: true });
  return workspace;
}

/** Deploys a repository to an empty tenant, and gives what was sent. */
export async function deployed({ ignore, ...setup }) {
  const workspace = await repository(setup);
  return { workspace, ...summary(await workspace.deploy({ ignore })) };
}

export async function planned({ ignore, ...setup }) {
  return summary(await (await repository(setup)).plan({ ignore }));
}

export function summary({ plan, diagnostics }) {
  const sent = new Map((plan?.steps ?? []).flatMap(({ body }) => (body ? [[body.id, body]] : [])));
  const all = (kind) => [...sent.values()].filter((body) => body.kind === kind);
  const remarks = diagnostics.filter(({ severity }) => severity !== 'note');
  return {
    plan,
    diagnostics,
    findings: remarks.map(({ severity, code }) => `${severity} ${code}`),
    changes: plan?.changes.map(({ action, kind, name, roleName }) => `${action} ${kind} ${name ?? roleName}`),
    hazards: plan?.hazards.map(({ kind }) => kind),
    grants: plan?.steps.filter(({ action }) => action === 'grant'),
    ids: (kind) =>
      all(kind)
        .map(({ id }) => id)
        .sort(),
    object(kind, name = undefined) {
      const found = all(kind).find(({ id }) => name === undefined || id === name || id.endsWith(`/${name}`));
      expect(found, `${kind} ${name}: ${JSON.stringify(remarks)}`).toBeDefined();
      return found;
    },
    body(kind, name = undefined) {
      return this.object(kind, name).properties;
    },
  };
}
