// The functions that build IDs, and those that describe where a deployment runs.

import {
  isGuid,
  managementGroupScope,
  nameOf,
  resourceGroupOf,
  scopeLevel,
  subscriptionOf,
  subscriptionScope,
} from '../../model/ids.js';
import { type Json, type JsonObject, sameText } from '../../model/json.js';
import { ExpressionError, UnknownValue } from '../expression.js';
import { type Arguments, asText, type FunctionTable, MANY, toText } from '../functions/arguments.js';
import { opened } from '../unknown.js';
import type { TemplateOptions } from './types.js';

/** The ID of a resource in `container`. `name` holds those of its parents too, as in `server/database`. */
export function resourceIdIn(container: string, type: string, name: string): string {
  if (sameText(type, 'Microsoft.Resources/resourceGroups'))
    return `${needed(subscriptionOf(container))}/resourceGroups/${name}`;
  const [namespace, ...types] = type.split('/').filter((segment) => segment !== '');
  const names = name.split('/');
  if (types.length !== names.length || names.includes('')) {
    throw new ExpressionError(`The name "${name}" does not have one segment for each level of the type ${type}.`);
  }
  return `${container}/providers/${namespace}/${types.map((each, index) => `${each}/${names[index]}`).join('/')}`;
}

/** Where a `subscriptionId` and a resource group's name lead from `scope`. */
export function scopeFrom(scope: string, subscriptionId: string | undefined, group: string | undefined): string {
  const subscription = subscriptionId ? subscriptionScope(subscriptionId) : undefined;
  return group ? `${needed(subscription ?? subscriptionOf(scope))}/resourceGroups/${group}` : (subscription ?? scope);
}

export function scopeFunctions(scope: string, options: TemplateOptions): FunctionTable {
  const group = scopeLevel(scope) === 'managementGroup' ? scope : undefined;
  const describe = (id: string, known: JsonObject): JsonObject => {
    const body = options.lookup?.(id);
    const label = scopeLevel(id) === 'resourceGroup' ? 'the resource group' : 'the scope';
    return options.keepsUnknowns && !body ? opened({ id, ...known }, label) : { id, ...known, ...body };
  };
  const named = (id: string, type: string) => describe(id, { name: nameOf(id), type });
  const tenant =
    options.tenantId === undefined ? {} : { id: `/tenants/${options.tenantId}`, tenantId: options.tenantId };
  const subscription = (id: string) => describe(id, { ...tenant, id, subscriptionId: nameOf(id) });
  const idFunction = (most: number, container: (...prefix: string[]) => string) =>
    [2, MANY, (args: Arguments) => buildId(args, most, container)] as const;
  return {
    resourceId: idFunction(2, (...prefix) => resourceContainer(scope, prefix)),
    subscriptionResourceId: idFunction(1, (id) => (id ? subscriptionScope(id) : needed(subscriptionOf(scope)))),
    managementGroupResourceId: idFunction(1, (name) =>
      name ? managementGroupScope(name) : needed(group, 'management group'),
    ),
    tenantResourceId: idFunction(0, () => ''),
    extensionResourceId: [3, MANY, ([base, ...rest]) => buildId(rest, 0, () => asText(base).replace(/\/$/, ''))],
    resourceGroup: [
      0,
      0,
      () => named(needed(resourceGroupOf(scope), 'resource group'), 'Microsoft.Resources/resourceGroups'),
    ],
    subscription: [0, 0, () => subscription(needed(subscriptionOf(scope)))],
    managementGroup: [0, 0, () => named(needed(group, 'management group'), 'Microsoft.Management/managementGroups')],
    tenant: [0, 0, () => tenant],
    environment: [0, 0, () => environmentOf(options.cloud ?? 'AzureCloud')],
    newGuid: [0, 0, () => options.newGuid?.() ?? onlyInAzure('newGuid')],
    deployer: [0, 0, () => onlyInAzure('deployer')],
    pickZones: [3, 5, () => onlyInAzure('pickZones')],
    providers: [1, 2, () => onlyInAzure('providers')],
    roleDefinitions: [1, 1, () => onlyInAzure('roleDefinitions')],
  };
}

export function onlyInAzure(name: string): never {
  throw new UnknownValue(`${name}() is known only during a real deployment.`);
}

function needed(scope: string | undefined, level = 'subscription'): string {
  if (scope === undefined) throw new ExpressionError(`The deployment's scope is not in a ${level}.`);
  return scope;
}

/** The type is the first argument with a slash; up to `most` arguments before it choose the container. */
function buildId(args: Arguments, most: number, container: (...prefix: string[]) => string): Json {
  const texts = args.map(toText);
  const typeAt = texts.findIndex((text) => text.includes('/'));
  if (typeAt === -1 || typeAt > most) throw new ExpressionError('expected a resource type such as Microsoft.Web/sites');
  return resourceIdIn(container(...texts.slice(0, typeAt)), texts[typeAt] as string, texts.slice(typeAt + 1).join('/'));
}

function resourceContainer(scope: string, [first, second]: readonly string[]): string {
  if (first === undefined) return subscriptionOf(scope) === undefined ? '' : scope;
  if (second !== undefined) return scopeFrom(scope, first, second);
  const isSubscription = isGuid(first) && resourceGroupOf(scope) === undefined;
  return isSubscription ? subscriptionScope(first) : scopeFrom(scope, undefined, first);
}

/** The hosts of each cloud: Resource Manager, sign-in, the portal, storage, key vaults and SQL. */
const CLOUDS = new Map(
  Object.entries({
    AzureCloud: `management.azure.com login.microsoftonline.com portal.azure.com
    core.windows.net vault.azure.net database.windows.net`,
    AzureUSGovernment: `management.usgovcloudapi.net login.microsoftonline.us portal.azure.us
    core.usgovcloudapi.net vault.usgovcloudapi.net database.usgovcloudapi.net`,
    AzureChinaCloud: `management.chinacloudapi.cn login.chinacloudapi.cn portal.azure.cn
    core.chinacloudapi.cn vault.azure.cn database.chinacloudapi.cn`,
  }),
);

/** The much-used part of what `environment()` returns. */
function environmentOf(name: string): JsonObject {
  const hosts = CLOUDS.get(name)?.split(/\s+/);
  if (hosts === undefined) return { name };
  const [resourceManager, login, portal, storage, vault, sql] = hosts;
  return {
    name,
    resourceManager: `https://${resourceManager}/`,
    portal: `https://${portal}`,
    authentication: { loginEndpoint: `https://${login}/` },
    suffixes: { storage, keyvaultDns: `.${vault}`, sqlServerHostname: `.${sql}` },
  };
}
