// Tokens, all for one principal: the credential that gives the first is kept for the whole run.
import type { Credential } from '../model/credential.js';
import { EdictError } from '../model/diagnostics.js';
import { isGuid } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { CloudProfile } from './clouds.js';
import { type Candidate, type CredentialOptions, candidatesFor } from './credentials.js';
import { textAt } from './errors.js';

export interface SignInOptions extends CredentialOptions {
  readonly credential?: Credential;
}

/** What a token says of whom it was issued to. One that cannot be read says nothing. */
export interface Holder {
  /** The names that Azure may record for the principal, in lower case. */
  readonly names: readonly string[];
  readonly objectId?: string;
  readonly clientId?: string;
  readonly tenantId?: string;
}

interface HeldToken {
  readonly token: string;
  readonly expiresAt: number;
  readonly renewAt: number;
}

/** What a loopback address gets in place of a real token. */
export const PLACEHOLDER_TOKEN = 'edict-placeholder';

const RENEW_BEFORE_EXPIRY = 120_000;
const RETRY_RENEWAL_AFTER = 10_000;

export function holderOf(token: string): Holder {
  try {
    const claims = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
    const claim = (key: string): string | undefined => textAt(claims, key)?.toLowerCase();
    const names = ['upn', 'unique_name', 'email', 'oid'].flatMap((key) => claim(key)?.replace(/^.*#/, '') ?? []);
    return { names, objectId: claim('oid'), clientId: claim('appid') ?? claim('azp'), tenantId: claim('tid') };
  } catch {
    return { names: [] };
  }
}

/** Tokens by audience. Nothing is loaded or asked until the first one is needed. */
export class SignIn {
  readonly #cloud: CloudProfile;
  readonly #options: SignInOptions;
  readonly #tokens = new Map<string, HeldToken>();
  readonly #pending = new Map<string, Promise<HeldToken>>();
  #candidates: readonly Candidate[] | undefined;
  #objectId: string | undefined;

  constructor(cloud: CloudProfile, options: SignInOptions) {
    this.#cloud = cloud;
    this.#options = options;
    this.#candidates = options.credential && [{ name: 'The given credential', credential: options.credential }];
  }

  async token(audience: string): Promise<string> {
    const held = this.#tokens.get(audience);
    if (held && this.#options.clock.now() < held.renewAt) return held.token;
    const pending = this.#pending.get(audience) ?? this.#renew(audience).finally(() => this.#pending.delete(audience));
    this.#pending.set(audience, pending);
    return (await pending).token;
  }

  /** A renewal that fails is tried again for as long as the held token is good. */
  async #renew(audience: string): Promise<HeldToken> {
    const next = await this.#acquire(audience).catch((error: unknown) => {
      const [held, renewAt] = [this.#tokens.get(audience), this.#options.clock.now() + RETRY_RENEWAL_AFTER];
      if (held === undefined || renewAt >= held.expiresAt) throw error;
      return { ...held, renewAt };
    });
    this.#tokens.set(audience, next);
    return next;
  }

  async #acquire(audience: string): Promise<HeldToken> {
    const reasons = new Map<string, string>();
    const note = (name: string, error: unknown): void => {
      if (!reasons.has(name)) reasons.set(name, `${name}: ${error instanceof Error ? error.message : String(error)}`);
    };
    this.#candidates ??= await candidatesFor(this.#cloud, this.#options).catch(
      (error: unknown) => void note('Setting up', error),
    );
    for (const candidate of this.#candidates ?? []) {
      try {
        const token = await this.#tokenFrom(candidate, audience);
        this.#candidates = [candidate];
        return token;
      } catch (error) {
        note(candidate.name, error);
      }
    }
    throw new EdictError(
      'sign-in-failed',
      `Could not sign in to ${this.#cloud.name}. ${[...reasons.values()].join(' ')}`,
      {
        remedy: 'Run `az login`, or set up one of the other ways in docs/sign-in.md.',
      },
    );
  }

  async #tokenFrom({ credential, expects = {} }: Candidate, audience: string): Promise<HeldToken> {
    const given = await credential.getToken(`${audience}/.default`);
    if (!given) throw new Error('It gave no token.');
    const { objectId, clientId, tenantId } = holderOf(given.token);
    const differs = (actual?: string, expected = ''): boolean =>
      !!actual && isGuid(expected) && !sameText(actual, expected);
    if (differs(tenantId, expects.tenantId)) throw new Error(`It is signed in to the tenant ${tenantId}.`);
    if (differs(clientId, expects.clientId)) {
      throw new Error(
        'It is not signed in as the application in AZURE_CLIENT_ID. Complete that sign-in, or unset the variable.',
      );
    }
    if (differs(objectId, this.#objectId))
      throw new Error('It has been signed in as someone else since this run began.');
    this.#objectId ??= objectId;
    const expiresAt = given.expiresOnTimestamp;
    return { token: given.token, expiresAt, renewAt: expiresAt - RENEW_BEFORE_EXPIRY };
  }
}
