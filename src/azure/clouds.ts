import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import type { ObjectKind } from '../model/ids.js';
import type { Grant } from '../model/kinds/grant.js';
import type { PolicyObject } from '../model/kinds/index.js';

type Api = ObjectKind | 'role' | 'managementGroup' | 'subscription' | 'resourceGroup' | 'identity' | 'graph';

export interface CloudProfile {
  readonly name: Cloud;
  readonly resourceManager: string;
  readonly authorityHost: string;
  readonly federationAudience: string;
  /** Every storage account's blob host ends in this. */
  readonly blobSuffix: string;
  readonly apiVersions: Readonly<Record<Api, string>>;
}

const PUBLIC_VERSIONS: CloudProfile['apiVersions'] = {
  definition: '2025-03-01',
  set: '2025-03-01',
  assignment: '2025-03-01',
  exemption: '2022-07-01-preview',
  grant: '2022-04-01',
  role: '2022-04-01',
  managementGroup: '2021-04-01',
  subscription: '2022-12-01',
  resourceGroup: '2021-04-01',
  identity: '2023-01-31',
  graph: '2022-10-01',
};

// The sovereign clouds trail the public one. Their versions are those that Azure/enterprise-azure-policy-as-code pins.
export const CLOUDS: Readonly<Record<Cloud, CloudProfile>> = {
  AzureCloud: {
    name: 'AzureCloud',
    resourceManager: 'https://management.azure.com',
    authorityHost: 'https://login.microsoftonline.com',
    federationAudience: 'api://AzureADTokenExchange',
    blobSuffix: '.blob.core.windows.net',
    apiVersions: PUBLIC_VERSIONS,
  },
  AzureUSGovernment: {
    name: 'AzureUSGovernment',
    resourceManager: 'https://management.usgovcloudapi.net',
    authorityHost: 'https://login.microsoftonline.us',
    federationAudience: 'api://AzureADTokenExchangeUSGov',
    blobSuffix: '.blob.core.usgovcloudapi.net',
    apiVersions: { ...PUBLIC_VERSIONS, definition: '2023-04-01', set: '2023-04-01', assignment: '2023-04-01' },
  },
  AzureChinaCloud: {
    name: 'AzureChinaCloud',
    resourceManager: 'https://management.chinacloudapi.cn',
    authorityHost: 'https://login.chinacloudapi.cn',
    federationAudience: 'api://AzureADTokenExchangeChina',
    blobSuffix: '.blob.core.chinacloudapi.cn',
    apiVersions: { ...PUBLIC_VERSIONS, definition: '2021-06-01', set: '2023-04-01', assignment: '2022-06-01' },
  },
};

/** The API version for a body that uses what only a preview knows, as Azure/enterprise-azure-policy-as-code picks it. */
export function previewFor(object: PolicyObject | Grant): { apiVersion: string } | undefined {
  if (object.kind === 'assignment' && object.properties.enforcementMode === 'Enroll') {
    return { apiVersion: '2026-01-01-preview' };
  }
  const selectors = (object.kind === 'exemption' && object.properties.resourceSelectors) || [];
  const namesPrincipals = selectors.some((entry) => entry.selectors.some(({ kind }) => /PrincipalId$/i.test(kind)));
  return namesPrincipals ? { apiVersion: '2024-12-01-preview' } : undefined;
}

export function isLoopback(url: URL): boolean {
  const isWeb = url.protocol === 'http:' || url.protocol === 'https:';
  return isWeb && /^(localhost|\[::1\]|127(\.\d+){3})$/.test(url.hostname);
}

/** The origin that requests go to: the cloud's own, or a loopback address. */
export function originOf(cloud: Cloud, endpoint: string | undefined): string {
  const { resourceManager } = CLOUDS[cloud];
  if (endpoint === undefined) return resourceManager;
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url && url.href === `${url.origin}/` && (isLoopback(url) || url.origin === resourceManager)) return url.origin;
  // A user name or a query may hold a secret.
  const shown = url?.host ? `${url.protocol}//${url.host}${url.pathname.replace(/^\/$/, '')}` : endpoint;
  throw new EdictError(
    'endpoint-refused',
    `The endpoint ${shown} is refused: it must be ${resourceManager} (${cloud}) or a loopback address, with nothing but a scheme, host and port.`,
    {
      remedy: 'For an emulator, use a URL such as http://127.0.0.1:8080. For another cloud, set `cloud` in edict.yaml.',
    },
  );
}
