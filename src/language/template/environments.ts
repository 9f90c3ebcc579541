import type { JsonObject } from '../../model/json.js';

type Hosts = readonly [
  resourceManager: string,
  login: string,
  portal: string,
  storage: string,
  vault: string,
  sql: string,
];

const CLOUDS = new Map<string, Hosts>([
  [
    'AzureCloud',
    [
      'management.azure.com',
      'login.microsoftonline.com',
      'portal.azure.com',
      'core.windows.net',
      'vault.azure.net',
      'database.windows.net',
    ],
  ],
  [
    'AzureUSGovernment',
    [
      'management.usgovcloudapi.net',
      'login.microsoftonline.us',
      'portal.azure.us',
      'core.usgovcloudapi.net',
      'vault.usgovcloudapi.net',
      'database.usgovcloudapi.net',
    ],
  ],
  [
    'AzureChinaCloud',
    [
      'management.chinacloudapi.cn',
      'login.chinacloudapi.cn',
      'portal.azure.cn',
      'core.chinacloudapi.cn',
      'vault.azure.cn',
      'database.chinacloudapi.cn',
    ],
  ],
]);

/** The much-used part of what `environment()` returns. */
export function environmentOf(name: string): JsonObject {
  const hosts = CLOUDS.get(name);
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
