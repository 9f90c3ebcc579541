import type { AccessToken, TokenCredential } from '@azure/identity';
import type { Clock } from '../model/clock.js';
import type { Credential } from '../model/credential.js';
import { EdictError } from '../model/diagnostics.js';
import type { CloudProfile } from './clouds.js';
import { textAt } from './errors.js';
import { createHttp } from './http.js';

export interface SignInOptions {
  readonly tenantId?: string;
  readonly auth?: 'managed-identity';
  readonly credential?: Credential;
  readonly clock: Clock;
}

/** What a loopback address gets in place of a real token. */
export const PLACEHOLDER_TOKEN = 'edict-placeholder';

const RENEW_BEFORE_EXPIRY = 120_000;

/** Tokens by audience. Nothing is loaded or asked until the first one is needed. */
export class SignIn {
  readonly #cloud: CloudProfile;
  readonly #options: SignInOptions;
  readonly #tokens = new Map<string, AccessToken>();
  readonly #pending = new Map<string, Promise<AccessToken>>();
  #credential: TokenCredential | undefined;

  constructor(cloud: CloudProfile, options: SignInOptions) {
    this.#cloud = cloud;
    this.#options = options;
    this.#credential = options.credential;
  }

  async token(audience: string): Promise<string> {
    const held = this.#tokens.get(audience);
    if (held && held.expiresOnTimestamp - this.#options.clock.now() > RENEW_BEFORE_EXPIRY) return held.token;
    const pending =
      this.#pending.get(audience) ?? this.#acquire(audience).finally(() => this.#pending.delete(audience));
    this.#pending.set(audience, pending);
    return (await pending).token;
  }

  /** What the token calls its holder, in lower case. A token that cannot be read names nobody. */
  async names(audience: string): Promise<string[]> {
    const [, payload = ''] = (await this.token(audience)).split('.');
    try {
      const claims = JSON.parse(Buffer.from(payload, 'base64url').toString());
      return ['upn', 'unique_name', 'email', 'oid'].flatMap(
        (key) => textAt(claims, key)?.toLowerCase().replace(/^.*#/, '') ?? [],
      );
    } catch {
      return [];
    }
  }

  async #acquire(audience: string): Promise<AccessToken> {
    try {
      this.#credential ??= await chosenCredential(this.#cloud, this.#options);
      const token = await this.#credential.getToken(`${audience}/.default`);
      if (!token) throw new Error('The credential gave no token.');
      this.#tokens.set(audience, token);
      return token;
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      throw new EdictError('sign-in-failed', `Could not sign in to ${this.#cloud.name}. ${reason}`, {
        remedy: 'Run `az login`, or set up one of the other ways in docs/sign-in.md.',
      });
    }
  }
}

/** An explicit chain, because the SDK's default one probes the metadata address for a managed identity. */
async function chosenCredential(cloud: CloudProfile, options: SignInOptions): Promise<TokenCredential> {
  const identity = await import('@azure/identity');
  const { env } = process;
  const clientId = env.AZURE_CLIENT_ID || undefined;
  if (options.auth === 'managed-identity') return new identity.ManagedIdentityCredential({ clientId });

  const authority = { authorityHost: cloud.authorityHost };
  const tenantId = options.tenantId ?? (env.AZURE_TENANT_ID || undefined);
  const chain: TokenCredential[] = [new identity.EnvironmentCredential(authority)];
  if (tenantId && clientId && env.AZURE_FEDERATED_TOKEN_FILE) {
    chain.push(new identity.WorkloadIdentityCredential({ ...authority, tenantId, clientId }));
  }
  const { ACTIONS_ID_TOKEN_REQUEST_URL: issuer, ACTIONS_ID_TOKEN_REQUEST_TOKEN: jobToken } = env;
  if (tenantId && clientId && issuer && jobToken) {
    const assertion = () => gitHubAssertion(cloud, issuer, jobToken);
    chain.push(new identity.ClientAssertionCredential(tenantId, clientId, assertion, authority));
  }
  const pipelineTenant = tenantId ?? env.AZURESUBSCRIPTION_TENANT_ID;
  const pipelineClient = clientId ?? env.AZURESUBSCRIPTION_CLIENT_ID;
  const { AZURESUBSCRIPTION_SERVICE_CONNECTION_ID: connection, SYSTEM_ACCESSTOKEN: systemToken } = env;
  if (pipelineTenant && pipelineClient && connection && systemToken && env.SYSTEM_OIDCREQUESTURI) {
    chain.push(
      new identity.AzurePipelinesCredential(pipelineTenant, pipelineClient, connection, systemToken, authority),
    );
  }
  chain.push(new identity.AzureCliCredential({ tenantId }), new identity.AzurePowerShellCredential({ tenantId }));
  return new identity.ChainedTokenCredential(...chain);
}

/** The OpenID Connect token that GitHub Actions issues to the running job. */
async function gitHubAssertion(cloud: CloudProfile, issuer: string, jobToken: string): Promise<string> {
  const url = new URL(issuer);
  url.searchParams.set('audience', cloud.federationAudience);
  const response = await createHttp(url, {})({ method: 'GET', url, headers: { authorization: `Bearer ${jobToken}` } });
  const assertion = response.status === 200 ? textAt(JSON.parse(response.text), 'value') : undefined;
  if (assertion === undefined) throw new Error(`GitHub issued no ID token (status ${response.status}).`);
  return assertion;
}
