import type { JsonObject } from '../../model/json.js';
import { type Backend, CALLER_ID } from '../state/backend.js';
import { type Answer, ok, queryOption } from './call.js';

const TOKEN_SECONDS = 3600;

/** Every endpoint is the emulator's own, so a client that starts here never leaves it. */
function cloudAt({ origin }: URL): JsonObject {
  return {
    name: 'EdictEmulator',
    resourceManager: `${origin}/`,
    microsoftGraphResourceId: `${origin}/`,
    // The Terraform provider takes any other tenant for Azure Stack, and will not start without both suffixes.
    authentication: { loginEndpoint: origin, audiences: [`${origin}/`], tenant: 'common', identityProvider: 'AAD' },
    suffixes: { storage: 'storage.invalid', keyVaultDns: 'vault.invalid' },
  };
}

/** Unsigned: clients read the caller's IDs from it, and the emulator accepts any token. */
function token(backend: Backend): JsonObject {
  const issued = Math.floor(backend.now() / 1000);
  const claims = { oid: CALLER_ID, appid: CALLER_ID, tid: backend.tenantId, iat: issued, exp: issued + TOKEN_SECONDS };
  const parts = [{ alg: 'none', typ: 'JWT' }, claims, 'unsigned'];
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return { access_token: text, token_type: 'Bearer', expires_in: TOKEN_SECONDS };
}

/** Answers the routes that need no token, and nothing else. */
export function answerSignIn(backend: Backend, method: string, path: string, url: URL): Answer | undefined {
  if (method === 'POST' && /^\/[^/]+\/oauth2(\/v2\.0)?\/token$/i.test(path)) return ok(token(backend));
  if (method !== 'GET' || path.toLowerCase() !== '/metadata/endpoints') return undefined;
  return ok(queryOption({ url }, 'api-version') === '2019-05-01' ? [cloudAt(url)] : cloudAt(url));
}
