import { expect } from 'vitest';
import { doctor, remediate } from '../../src/index.js';
import { assignment, settings as epacSettings } from '../epac/repository.js';
import { createWorkspace, subscription, TENANT } from '../support/workspace.js';

export const [HUB_SUBSCRIPTION, PAYMENTS, SHOP] = [1, 2, 3].map(subscription);
export const HUB = `${HUB_SUBSCRIPTION}/resourceGroups/app/providers/Microsoft.EventHub/namespaces/logs`;
export const HUB_RULE = `${HUB}/authorizationRules/send`;
export const LOGS_ROLE = '92aaf0da-9dab-42b6-94a3-d43ce8d16293';
export const HUB_ROLE = 'f526a384-b230-433a-b45c-95f59c4a2dec';
export const TAG_ROLE = '4a9ae827-6dc8-4573-8ac7-8239d42aa03f';
export const roleId = (guid) => `/providers/Microsoft.Authorization/roleDefinitions/${guid}`;
export const IS_VAULT = { field: 'type', equals: 'Microsoft.KeyVault/vaults' };

export function vault(scope, name, more = {}) {
  const resourceGroup = /resourceGroups/.test(scope) ? scope : `${scope}/resourceGroups/app`;
  const id = `${resourceGroup}/providers/Microsoft.KeyVault/vaults/${name}`;
  return { id, location: 'westeurope', properties: {}, ...more };
}

/** Spread over two subscriptions. */
export const vaults = (count) => Array.from({ length: count }, (_, at) => vault(at % 2 ? SHOP : PAYMENTS, `kv${at}`));

export function tenantWith(resources, more = {}) {
  const hub = [HUB, HUB_RULE].map((id) => ({ id, location: 'westeurope', properties: {} }));
  return { ...TENANT, resources: [...TENANT.resources, ...hub, ...resources], ...more };
}

/** Sends a vault's logs to an event hub. */
export function diagnostics({ flagged = true, roles = [LOGS_ROLE, HUB_ROLE], writes = "[parameters('hub')]" } = {}) {
  const setting = {
    type: 'Microsoft.KeyVault/vaults/providers/diagnosticSettings',
    apiVersion: '2021-05-01-preview',
    name: "[concat(parameters('vault'), '/Microsoft.Insights/hub')]",
    properties: { eventHubAuthorizationRuleId: writes },
  };
  const template = { parameters: { vault: { type: 'string' }, hub: { type: 'string' } }, resources: [setting] };
  const parameters = { vault: { value: "[field('name')]" }, hub: { value: "[parameters('hub')]" } };
  const field = 'Microsoft.Insights/diagnosticSettings/eventHubAuthorizationRuleId';
  const details = {
    type: 'Microsoft.Insights/diagnosticSettings',
    existenceCondition: { field, equals: "[parameters('hub')]" },
    roleDefinitionIds: roles.map(roleId),
    deployment: { properties: { mode: 'incremental', template, parameters } },
  };
  return {
    properties: {
      parameters: {
        hub: { type: 'String', metadata: flagged ? { assignPermissions: true } : {} },
        effect: effectParameter('DeployIfNotExists', 'AuditIfNotExists'),
      },
      policyRule: { if: IS_VAULT, then: { effect: "[parameters('effect')]", details } },
    },
  };
}

export function effectParameter(...effects) {
  return { type: 'String', defaultValue: effects[0], allowedValues: [...effects, 'Disabled'] };
}

const TAG = "[concat('tags[', parameters('tag'), ']')]";

export const ADD_TAG = {
  properties: {
    parameters: {
      tag: { type: 'String', defaultValue: 'team' },
      value: { type: 'String', defaultValue: 'platform' },
      effect: effectParameter('Modify', 'Audit', 'Deny'),
    },
    policyRule: {
      if: { allOf: [IS_VAULT, { field: TAG, notEquals: "[parameters('value')]" }] },
      then: {
        effect: "[parameters('effect')]",
        details: {
          roleDefinitionIds: [roleId(TAG_ROLE)],
          operations: [{ operation: 'addOrReplace', field: TAG, value: "[parameters('value')]" }],
        },
      },
    },
  },
};

export function diagnosticFiles(assignment = {}, definition = diagnostics()) {
  const entry = { name: 'logs', policy: 'vault-logs', scopes: ['landing-zones'], parameters: { hub: HUB_RULE } };
  return { 'definitions/vault-logs.json': definition, 'assignments/logs.json': { ...entry, ...assignment } };
}

export function tagFiles(assignment = {}) {
  const entry = { name: 'tags', policy: 'add-tag', scopes: ['landing-zones'] };
  return { 'definitions/add-tag.json': ADD_TAG, 'assignments/tags.json': { ...entry, ...assignment } };
}

/** One member for each tag, which is also its reference ID. */
export function tagSetFiles(tags, assignment = {}, values = {}) {
  const members = tags.map((tag) => ({
    policy: 'add-tag',
    referenceId: tag,
    parameters: { tag, value: values[tag] ?? 'x' },
  }));
  return {
    ...tagFiles({ policy: undefined, set: 'tags', ...assignment }),
    'sets/tags.json': { name: 'tags', members },
  };
}

/** A workspace, by default with lag, that can also remediate and look at what came of it. */
export async function createSite({ resources = vaults(4), tenant = tenantWith(resources), ...settings }) {
  const workspace = await createWorkspace({ lag: 2000, tenant, ...settings });
  const { emulator, options, answers } = workspace;
  return Object.assign(workspace, {
    remediate: (more) => remediate({ ...options, ...more }),
    doctor: (more) => doctor({ ...options, ...more }),
    /** Applies without remediating, and lets every lag pass. Azure then has no compliance data yet. */
    async deployed() {
      expect(await workspace.apply()).toMatchObject({ ok: true });
      workspace.rest();
      return workspace;
    },
    tagged: (tag = 'team', value = undefined) =>
      emulator
        .list('microsoft.keyvault/vaults')
        .filter(({ tags }) => tags?.[tag] !== undefined && (value === undefined || tags[tag] === value))
        .map(({ name }) => name)
        .sort(),
    hubOf: ({ id }) =>
      emulator.get(`${id}/providers/Microsoft.Insights/diagnosticSettings/hub`)?.properties.eventHubAuthorizationRuleId,
    /** The tasks that Azure accepted since the last `forget`. */
    started: () =>
      answers
        .filter(({ method, id, status }) => method === 'PUT' && /\/remediations\//i.test(id) && status < 300)
        .map(({ id, body }) => ({
          id,
          scope: id.replace(/\/providers\/Microsoft\.PolicyInsights.*/i, ''),
          ...body.properties,
        })),
    scans: () => answers.filter(({ id }) => /triggerEvaluation$/i.test(id)),
    async revoke(role, scope) {
      const isMeant = ({ properties }) =>
        properties.roleDefinitionId.endsWith(role) && properties.scope.toLowerCase() === scope.toLowerCase();
      const grant = emulator.list('microsoft.authorization/roleassignments').find(isMeant);
      expect(grant).toBeDefined();
      await workspace.send('DELETE', grant.id);
      return grant;
    },
  });
}

export const deployed = async (settings) => (await createSite(settings)).deployed();

/** An EPAC repository with one assignment, named as its policy is, at landing-zones. */
export async function deployedByEpac(name, { properties }, node = {}, settings = {}) {
  const files = {
    'global-settings.jsonc': epacSettings(),
    [`policyDefinitions/${name}.jsonc`]: { name, properties: { displayName: name, mode: 'Indexed', ...properties } },
    ...assignment(name, { policyName: name }, node),
  };
  const site = await createSite({ files, ...settings });
  site.options.environment = 'prod';
  return site.deployed();
}

/** Saves an object as the portal would, after `change` has edited its properties. */
export async function editInPortal(site, id, change) {
  const body = await site.send('GET', id);
  change(body.properties);
  await site.send('PUT', id, body);
}

export const refusing =
  (pattern, status = 403) =>
  ({ id }) =>
    pattern.test(id) ? { status, code: status === 403 ? 'AuthorizationFailed' : 'InternalServerError' } : undefined;

export const codesOf = ({ diagnostics: found }, severity = 'error') =>
  found.filter((each) => each.severity === severity).map(({ code }) => code);
