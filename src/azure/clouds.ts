import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import type { ObjectKind } from '../model/ids.js';

export interface CloudProfile {
  readonly name: Cloud;
  readonly resourceManager: string;
  readonly authorityHost: string;
  readonly federationAudience: string;
  /** Every storage account's blob host ends in this. */
  readonly blobSuffix: string;
  /** The kinds that Resource Graph may lack without saying so. They are listed scope by scope instead. */
  readonly unindexed: readonly ObjectKind[];
}

/** Azure/enterprise-azure-policy-as-code lists these through Resource Manager in a sovereign cloud. */
const UNINDEXED: readonly ObjectKind[] = ['exemption', 'grant'];

export const CLOUDS: Readonly<Record<Cloud, CloudProfile>> = {
  AzureCloud: {
    name: 'AzureCloud',
    resourceManager: 'https://management.azure.com',
    authorityHost: 'https://login.microsoftonline.com',
    federationAudience: 'api://AzureADTokenExchange',
    blobSuffix: '.blob.core.windows.net',
    unindexed: [],
  },
  AzureUSGovernment: {
    name: 'AzureUSGovernment',
    resourceManager: 'https://management.usgovcloudapi.net',
    authorityHost: 'https://login.microsoftonline.us',
    federationAudience: 'api://AzureADTokenExchangeUSGov',
    blobSuffix: '.blob.core.usgovcloudapi.net',
    unindexed: UNINDEXED,
  },
  AzureChinaCloud: {
    name: 'AzureChinaCloud',
    resourceManager: 'https://management.chinacloudapi.cn',
    authorityHost: 'https://login.chinacloudapi.cn',
    federationAudience: 'api://AzureADTokenExchangeChina',
    blobSuffix: '.blob.core.chinacloudapi.cn',
    unindexed: UNINDEXED,
  },
};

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
