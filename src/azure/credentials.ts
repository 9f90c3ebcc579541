// Which credential signs in. The environment chooses exactly one, so a failure never moves on to another identity.
import type { Clock } from '../model/clock.js';
import type { Credential } from '../model/credential.js';
import type { CloudProfile } from './clouds.js';
import { AzureError, textAt } from './errors.js';
import { createHttp } from './http.js';

export interface CredentialOptions {
  readonly tenantId?: string;
  readonly auth?: 'managed-identity';
  readonly clock: Clock;
}

export interface Candidate {
  /** As an error names it. */
  readonly name: string;
  readonly credential: Credential;
  /** A tool signs in as whoever last used it, so its token must show that this is who was meant. */
  readonly expects?: { readonly tenantId?: string; readonly clientId?: string };
}

type Identity = typeof import('@azure/identity');

const MAX_ASSERTION_ATTEMPTS = 4;

/** The one that the environment sets up or, with none, the developer's tools in the order to try them. */
export async function candidatesFor(cloud: CloudProfile, options: CredentialOptions): Promise<Candidate[]> {
  // The SDK's default chain is not used, as it probes the metadata address for a managed identity.
  const identity = await import('@azure/identity');
  const configured = configuredCandidate(identity, cloud, options);
  if (configured) return [configured];
  const tenantId = options.tenantId ?? variable('AZURE_TENANT_ID');
  const expects = { tenantId, clientId: variable('AZURE_CLIENT_ID') };
  // Under a managed identity or in Cloud Shell, an older CLI refuses to be told the tenant.
  const tenants = tenantId === undefined ? [undefined] : [tenantId, undefined];
  return [
    ...tenants.map((each) => ({
      name: 'Azure CLI',
      credential: new identity.AzureCliCredential({ tenantId: each }),
      expects,
    })),
    { name: 'Azure PowerShell', credential: new identity.AzurePowerShellCredential({ tenantId }), expects },
  ];
}

function variable(name: string): string | undefined {
  return process.env[name] || undefined;
}

function configuredCandidate(
  identity: Identity,
  cloud: CloudProfile,
  options: CredentialOptions,
): Candidate | undefined {
  const clientId = variable('AZURE_CLIENT_ID');
  if (options.auth === 'managed-identity') {
    return { name: 'Managed identity', credential: new identity.ManagedIdentityCredential({ clientId }) };
  }
  const authority = { authorityHost: cloud.authorityHost };
  if (['AZURE_CLIENT_SECRET', 'AZURE_CLIENT_CERTIFICATE_PATH', 'AZURE_PASSWORD'].some(variable)) {
    return { name: 'Environment variables', credential: new identity.EnvironmentCredential(authority) };
  }
  const tenantId = options.tenantId ?? variable('AZURE_TENANT_ID');
  if (tenantId && clientId && variable('AZURE_FEDERATED_TOKEN_FILE')) {
    const credential = new identity.WorkloadIdentityCredential({ ...authority, tenantId, clientId });
    return { name: 'Workload identity', credential };
  }
  const [issuer, jobToken] = ['ACTIONS_ID_TOKEN_REQUEST_URL', 'ACTIONS_ID_TOKEN_REQUEST_TOKEN'].map(variable);
  if (tenantId && clientId && issuer && jobToken) {
    const assertion = () => gitHubAssertion(cloud, issuer, jobToken, options.clock);
    const credential = new identity.ClientAssertionCredential(tenantId, clientId, assertion, authority);
    return { name: 'GitHub Actions', credential };
  }
  const tenant = tenantId ?? variable('AZURESUBSCRIPTION_TENANT_ID');
  const client = clientId ?? variable('AZURESUBSCRIPTION_CLIENT_ID');
  const [connection, systemToken] = ['AZURESUBSCRIPTION_SERVICE_CONNECTION_ID', 'SYSTEM_ACCESSTOKEN'].map(variable);
  if (!(tenant && client && connection && systemToken && variable('SYSTEM_OIDCREQUESTURI'))) return undefined;
  const credential = new identity.AzurePipelinesCredential(tenant, client, connection, systemToken, authority);
  return { name: 'Azure Pipelines', credential };
}

/** The OpenID Connect token that GitHub Actions issues to the running job. */
async function gitHubAssertion(cloud: CloudProfile, issuer: string, jobToken: string, clock: Clock): Promise<string> {
  const url = new URL(issuer);
  url.searchParams.set('audience', cloud.federationAudience);
  const send = () => createHttp(url, {})({ method: 'GET', url, headers: { authorization: `Bearer ${jobToken}` } });
  for (let attempt = 1; ; attempt++) {
    const isLast = attempt === MAX_ASSERTION_ATTEMPTS;
    const response = await send().catch((error: unknown) =>
      error instanceof AzureError && !isLast ? undefined : Promise.reject(error),
    );
    const assertion = response?.status === 200 ? textAt(JSON.parse(response.text), 'value') : undefined;
    if (assertion !== undefined) return assertion;
    if (response && (isLast || (response.status < 500 && response.status !== 429))) {
      throw new Error(`GitHub issued no ID token (status ${response.status}).`);
    }
    await clock.sleep(500 * 2 ** attempt);
  }
}
