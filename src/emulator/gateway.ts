import { randomUUID } from 'node:crypto';
import { idKey } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { addressOf } from './address.js';
import { checkMembersSent, checkVersionServed } from './api-versions.js';
import { Refusal, refuse } from './errors.js';
import { GRAPH_ROUTES } from './graph/route.js';
import type { Interception, SeenRequest } from './options.js';
import { type Answer, type Call, queryOption, type Route } from './routes/call.js';
import { LIST_ROUTES } from './routes/lists.js';
import { OBJECT_ROUTES } from './routes/objects.js';
import { POLICY_STATE_ROUTES } from './routes/policy-states.js';
import { VERSION_ROUTES } from './routes/policy-versions.js';
import { PROVIDER_ROUTES } from './routes/providers.js';
import { REMEDIATION_ROUTES } from './routes/remediations.js';
import { ANY_TYPE_ROUTES, RESOURCE_ROUTES } from './routes/resources.js';
import { answerSignIn } from './routes/sign-in.js';
import { TREE_ROUTES } from './routes/tree.js';
import { checkProviderUsable } from './rules/scopes.js';
import type { Services } from './services.js';
import type { Backend } from './state/backend.js';
import { Throttle } from './throttle.js';

const ROUTES = new Map<string, Route>(
  [
    OBJECT_ROUTES,
    LIST_ROUTES,
    VERSION_ROUTES,
    REMEDIATION_ROUTES,
    POLICY_STATE_ROUTES,
    TREE_ROUTES,
    RESOURCE_ROUTES,
    PROVIDER_ROUTES,
    GRAPH_ROUTES,
    ANY_TYPE_ROUTES,
  ].flatMap((routes) => Object.entries(routes)),
);

/** What stands between the network and the routes: latency, tokens, throttling and the faults that tests ask for. */
export class Gateway {
  readonly #services: Services;
  readonly #backend: Backend;
  readonly #throttle: Throttle | undefined;
  readonly #flapped = new Set<string>();

  constructor(services: Services) {
    const { throttle } = services.backend.options;
    this.#services = services;
    this.#backend = services.backend;
    this.#throttle = throttle ? new Throttle(throttle === true ? {} : throttle) : undefined;
  }

  async fetch(request: Request): Promise<Response> {
    const { clock, latency = 0, intercept } = this.#backend.options;
    const text = request.method === 'GET' ? '' : await request.text();
    request.signal.throwIfAborted();
    if (latency > 0) await clock.sleep(latency / 2, request.signal);
    const url = new URL(request.url);
    const body = text === '' ? undefined : orUndefined((): Json => JSON.parse(text.replace(/^\uFEFF/, '')));
    const seen = { method: request.method, id: pathOf(url), url, body };
    const interception = intercept?.(seen);
    if (interception === 'drop') throw connectionLost();
    const answer = this.#answer(request, seen, text, interception);
    if (latency > 0) await clock.sleep(latency / 2, request.signal);
    if (interception === 'lose-response') throw connectionLost();
    return responseOf(answer, request, clock.now());
  }

  #answer(request: Request, seen: SeenRequest, text: string, interception: Interception | undefined): Answer {
    const backend = this.#backend;
    let headers: Answer['headers'];
    let answer: Answer;
    try {
      if (typeof interception === 'object' && 'code' in interception) {
        const { status, code, message = `The request was refused with ${code}.`, headers } = interception;
        throw new Refusal(status, code, message, { headers });
      }
      const open =
        typeof interception === 'object' ? interception : answerSignIn(backend, seen.method, seen.id, seen.url);
      if (!open) headers = this.#admit(request, seen);
      answer = open ?? backend.jobs.upToDate(() => this.#route(seen, text));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { status, code, message, extras } = error;
      backend.options.onAnswer?.({ ...seen, status, code, message, transient: extras.transient });
      return {
        status,
        body: { error: { code, message, ...extras.members } },
        headers: { ...headers, ...extras.headers },
      };
    }
    backend.options.onAnswer?.({ ...seen, status: answer.status });
    return { ...answer, headers: { ...headers, ...answer.headers } };
  }

  #admit(request: Request, { method, id, url }: SeenRequest): Answer['headers'] {
    if (!/^Bearer +\S/i.test(request.headers.get('authorization') ?? '')) {
      const headers = { 'www-authenticate': `Bearer authorization_uri="${url.origin}/${this.#backend.tenantId}"` };
      const message = "Authentication failed. The 'Authorization' header is missing.";
      throw new Refusal(401, 'AuthenticationFailed', message, { headers });
    }
    return this.#throttle?.charge(method, addressOf(id), this.#backend.now());
  }

  #route({ method, id, url, body }: SeenRequest, text: string): Answer {
    if (text !== '' && body === undefined) refuse('InvalidRequestContent', 'The request content is not valid JSON.');
    const stale = method === 'GET' && this.#backend.options.flappingGets === true && this.#flap(idKey(id));
    return route(method, {
      ...this.#services,
      address: addressOf(id),
      url,
      body,
      bytes: Buffer.byteLength(text),
      stale,
    });
  }

  /** True for every second GET of an ID. */
  #flap(key: string): boolean {
    if (this.#flapped.delete(key)) return true;
    this.#flapped.add(key);
    return false;
  }
}

function route(method: string, call: Call): Answer {
  const version = queryOption(call, 'api-version');
  if (!version) refuse('MissingApiVersionParameter', 'The api-version query parameter is required for all requests.');
  checkVersionServed(call.backend.cloud, call.address, version);
  checkProviderUsable(call.backend.current, call.address);
  if (call.body !== undefined) checkMembersSent(version, call.address.type, call.body);
  const { id, type, name } = call.address;
  const item = name === undefined ? '' : '/*';
  // A policy object must never be written as a plain resource, round its rules.
  const isPlain = !/^microsoft\.(authorization\/(policy|role)|policyinsights\/|management\/)/.test(type);
  const handle =
    ROUTES.get(`${method} ${type}${item}`) ?? (isPlain || method === 'GET' ? ROUTES.get(method + item) : undefined);
  if (handle === undefined) throw new Refusal(405, 'MethodNotAllowed', `The emulator has no ${method} for '${id}'.`);
  return handle(call);
}

/** What `fetch` throws when the other side closes the socket. */
function connectionLost(): TypeError {
  return new TypeError('fetch failed', { cause: Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' }) });
}

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** An encoded slash stays encoded, so it cannot start a segment. */
function pathOf({ pathname }: URL): string {
  const decode = (segment: string): string => orUndefined(() => decodeURIComponent(segment)) ?? segment;
  const segments = pathname.split('/').filter((segment) => segment !== '');
  return `/${segments.map((segment) => decode(segment).replaceAll('/', '%2F')).join('/')}`;
}

function responseOf({ status, body, headers }: Answer, request: Request, now: number): Response {
  const clientId = request.headers.get('x-ms-client-request-id');
  const allHeaders = {
    ...headers,
    date: new Date(now).toUTCString(),
    'x-ms-request-id': randomUUID(),
    'x-ms-correlation-request-id': randomUUID(),
    ...(clientId && { 'x-ms-client-request-id': clientId }),
    ...(body !== undefined && { 'content-type': 'application/json; charset=utf-8' }),
  };
  return new Response(body === undefined ? null : JSON.stringify(body), { status, headers: allHeaders });
}
