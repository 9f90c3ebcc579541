// Single requests to one blob in Azure Storage.
import { EdictError } from '../model/diagnostics.js';
import type { Azure } from './client.js';
import { isLoopback } from './clouds.js';
import { createHttp, type Http, type HttpRequest, type HttpResponse, type Transport } from './http.js';
import { PLACEHOLDER_TOKEN } from './sign-in.js';

export interface BlobAnswer extends HttpResponse {
  /** Storage's error code; empty on success. */
  readonly code: string;
}

const STORAGE_AUDIENCE = 'https://storage.azure.com';
const STORAGE_VERSION = '2021-08-06';
const TIMEOUT = 15_000;

export class StorageBlob {
  /** The URL without its query, which may be a secret. */
  readonly name: string;
  readonly #url: URL;
  readonly #http: Http;
  readonly #token: () => Promise<string> | string | undefined;

  constructor(text: string, azure: Azure, transport?: Transport) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.username !== '' || !(url.protocol === 'https:' || isLoopback(url)) || !containerOf(url)) {
      throw badUrl('It must have the form https://ACCOUNT.blob.core.windows.net/CONTAINER/BLOB.');
    }
    this.name = url.origin + url.pathname;
    this.#url = url;
    this.#http = createHttp(url, { transport, timeout: TIMEOUT });
    this.#token = tokenFor(url, azure);
  }

  /** `query` is added to the URL's own, which is left exactly as it was signed. */
  send(method: HttpRequest['method'], query: string, headers: HttpRequest['headers']): Promise<BlobAnswer> {
    return this.#send(method, this.#url.pathname, query, headers);
  }

  createContainer(): Promise<BlobAnswer> {
    return this.#send('PUT', containerOf(this.#url) ?? '', 'restype=container', {});
  }

  async #send(method: HttpRequest['method'], path: string, query: string, headers: HttpRequest['headers']) {
    const url = new URL(this.#url.origin + path);
    url.search = [this.#url.search.slice(1), query].filter((part) => part !== '').join('&');
    const token = await this.#token();
    const response = await this.#http({
      method,
      url,
      headers: {
        'x-ms-version': STORAGE_VERSION,
        ...(method === 'PUT' && { 'content-length': '0' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
    });
    const code = response.status < 300 ? '' : (response.headers['x-ms-error-code'] ?? `Http${response.status}`);
    return { ...response, code };
  }
}

/** The container's path, if a blob's name follows it. At a loopback address the account's name comes first. */
function containerOf(url: URL): string | undefined {
  return (isLoopback(url) ? /^(\/[^/]+\/[^/]+)\/./ : /^(\/[^/]+)\/./).exec(url.pathname)?.[1];
}

function tokenFor(url: URL, azure: Azure): () => Promise<string> | string | undefined {
  if (url.searchParams.has('sig')) return () => undefined;
  if (isLoopback(url)) return () => PLACEHOLDER_TOKEN;
  const { name, blobSuffix } = azure.cloud;
  if (!url.host.endsWith(blobSuffix)) {
    throw badUrl(`${url.host} is not a blob host of ${name} (*${blobSuffix}), so it needs a shared access signature.`);
  }
  if (isLoopback(new URL(azure.origin))) throw badUrl('A run against a loopback endpoint does not sign in to Azure.');
  return () => azure.signIn.token(STORAGE_AUDIENCE);
}

function badUrl(reason: string): EdictError {
  return new EdictError('lock-url-refused', `The lock's URL is refused. ${reason}`, {
    remedy: 'Correct `lock` in edict.yaml.',
  });
}
