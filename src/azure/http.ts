// One HTTP exchange. Retries and redirects are the caller's, because they must follow its clock and its token's rules.
import {
  createDefaultHttpClient,
  createEmptyPipeline,
  createHttpHeaders,
  createPipelineRequest,
  decompressResponsePolicy,
  type HttpClient,
  proxyPolicy,
  setClientRequestIdPolicy,
  userAgentPolicy,
} from '@azure/core-rest-pipeline';
import pTimeout, { TimeoutError } from 'p-timeout';
import { isLoopback } from './clouds.js';
import { AzureError } from './errors.js';

export type Transport = (request: Request) => Promise<Response>;

export interface HttpRequest {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'PATCH' | 'POST' | 'DELETE';
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** In place of the client's own. */
  readonly timeout?: number;
}

export interface HttpResponse {
  readonly status: number;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly text: string;
}

/** Rejects with an `AzureError` of status 0 when no whole answer arrives. */
export type Http = (request: HttpRequest) => Promise<HttpResponse>;

export interface HttpOptions {
  readonly transport?: Transport;
  /** Milliseconds that one exchange may take. */
  readonly timeout?: number;
}

export function createHttp(destination: URL, { transport, timeout: usual = 100_000 }: HttpOptions): Http {
  const pipeline = createEmptyPipeline();
  const remote = isLoopback(destination) ? [] : [proxyPolicy(), decompressResponsePolicy()];
  for (const policy of [...remote, userAgentPolicy({ userAgentPrefix: 'azedict' }), setClientRequestIdPolicy()]) {
    pipeline.addPolicy(policy);
  }
  const client = transport ? clientOver(transport) : createDefaultHttpClient();

  return async ({ method, url, headers, body, timeout = usual }) => {
    const abandon = new AbortController();
    const request = createPipelineRequest({
      method,
      url: url.href,
      headers: createHttpHeaders(headers),
      body,
      abortSignal: abandon.signal,
      allowInsecureConnection: isLoopback(url),
    });
    try {
      const response = await within(timeout, pipeline.sendRequest(client, request));
      return { status: response.status, headers: response.headers.toJSON(), text: response.bodyAsText ?? '' };
    } catch (error) {
      abandon.abort();
      throw networkFault(url, error);
    }
  };
}

/** Gives up on work that waits for the outside world, which no injected clock can hurry. */
export function within<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  return pTimeout(work, { milliseconds, message: `timed out after ${milliseconds / 1000} s` });
}

function clientOver(transport: Transport): HttpClient {
  return {
    async sendRequest(request) {
      const { url, method, headers, body } = request;
      const text = typeof body === 'string' ? body : undefined;
      const response = await transport(new Request(url, { method, headers: headers.toJSON(), body: text }));
      const received = createHttpHeaders(Object.fromEntries(response.headers));
      return { request, status: response.status, headers: received, bodyAsText: await response.text() };
    },
  };
}

/** The original error is not kept as a cause: it holds the request, and so the token. */
function networkFault(url: URL, error: unknown): AzureError {
  const { code = '', message = '' } = (error ?? {}) as NodeJS.ErrnoException;
  const reason = message.trim() || code;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|EPROTO/.test(code)) {
    const remedy = 'If the server or a proxy uses a private certificate, name its file in NODE_EXTRA_CA_CERTS.';
    return new AzureError({ status: 0, code: 'TlsFailed', message: `Cannot trust ${url.origin}: ${reason}`, remedy });
  }
  const remedy = isLoopback(url)
    ? 'Check that the emulator is running on that port.'
    : 'Check the network, and HTTPS_PROXY if you need a proxy.';
  return /^(ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|ENETUNREACH)$/.test(code)
    ? new AzureError({ status: 0, code: 'Unreachable', message: `Cannot reach ${url.origin}: ${reason}`, remedy })
    : new AzureError({
        status: 0,
        code: 'NoAnswer',
        message: `No answer from ${url.origin}: ${reason}`,
        remedy,
        timedOut: error instanceof TimeoutError,
      });
}
