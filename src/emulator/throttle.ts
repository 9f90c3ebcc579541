import { idKey, subscriptionOf } from '../model/ids.js';
import type { Address } from './address.js';
import { Refusal } from './errors.js';

interface BucketSize {
  readonly size: number;
  readonly perSecond: number;
}

interface RequestQuota {
  readonly requests: number;
  /** Milliseconds. */
  readonly window: number;
}

/** What is left out keeps the public cloud's figure. */
export interface ThrottleSettings {
  readonly reads?: BucketSize;
  readonly writes?: BucketSize;
  readonly deletes?: BucketSize;
  readonly graph?: RequestQuota;
  /** A further limit on all requests to Microsoft.Authorization, as in Azure/alzlib#168. */
  readonly provider?: RequestQuota;
}

/** Docs: request-limits-and-throttling, and Resource Graph's guidance-for-throttled-requests. */
const PUBLIC_CLOUD = {
  reads: { size: 250, perSecond: 25 },
  writes: { size: 200, perSecond: 10 },
  deletes: { size: 200, perSecond: 10 },
  graph: { requests: 15, window: 5000 },
};

type Headers = Readonly<Record<string, string>>;

function throttled(code: string, what: string, wait: number, headers: Headers): Refusal {
  const seconds = Math.max(1, Math.ceil(wait / 1000));
  const message = `The number of ${what} exceeded the limit. Please try again after '${seconds}' seconds.`;
  const extras = { headers: { ...headers, 'retry-after': String(seconds) }, transient: 'throttling' as const };
  return new Refusal(429, code, message, extras);
}

/** Token buckets for each subscription and for the tenant, which pays for management groups too. */
export class Throttle {
  readonly #settings: ThrottleSettings & typeof PUBLIC_CLOUD;
  readonly #buckets = new Map<string, { tokens: number; at: number }>();
  readonly #windows = new Map<RequestQuota, { left: number; endsAt: number }>();

  constructor(settings: ThrottleSettings) {
    this.#settings = { ...PUBLIC_CLOUD, ...settings };
  }

  /** Gives the rate-limit headers of the answer, or refuses. */
  charge(method: string, { id, type }: Address, now: number): Headers {
    if (type === 'microsoft.resourcegraph/resources') return this.#chargeGraph(now);
    const subscription = subscriptionOf(idKey(id));
    const payer = subscription ? 'Subscription' : 'Tenant';
    const isRead = method === 'GET' || /\/(queryresults|summarize|list\w+|getentities)$/.test(type);
    const operation = isRead ? 'reads' : method === 'DELETE' ? 'deletes' : 'writes';
    const { size, perSecond } = this.#settings[operation];
    const key = `${operation}${subscription ?? ''}`;
    const bucket = this.#buckets.get(key) ?? { tokens: size, at: now };
    // The small addend keeps rounding from costing a whole token.
    const tokens = Math.min(size, bucket.tokens + ((now - bucket.at) * perSecond) / 1000 + 1e-9);
    const prefix = `x-ms-ratelimit-remaining-${payer.toLowerCase()}`;
    const headers = { [`${prefix}-${operation}`]: String(Math.max(0, Math.floor(tokens - 1))) };
    if (tokens < 1) throw throttled(`${payer}RequestsThrottled`, operation, ((1 - tokens) * 1000) / perSecond, headers);
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    const { provider } = this.#settings;
    if (!provider || !type.startsWith('microsoft.authorization/')) return headers;
    const { left, wait } = this.#take(provider, now);
    const providerHeaders = { [`${prefix}-resource-requests`]: String(Math.max(0, left)) };
    if (left < 0)
      throw throttled('ResourceRequestsThrottled', 'Microsoft.Authorization requests', wait, providerHeaders);
    return providerHeaders;
  }

  #chargeGraph(now: number): Headers {
    const { left, wait } = this.#take(this.#settings.graph, now);
    const headers = {
      'x-ms-user-quota-remaining': String(Math.max(0, left)),
      'x-ms-user-quota-resets-after': new Date(Math.ceil(wait / 1000) * 1000).toISOString().slice(11, 19),
    };
    if (left < 0) throw throttled('RateLimiting', 'queries', wait, headers);
    return headers;
  }

  #take(quota: RequestQuota, now: number): { left: number; wait: number } {
    const open = this.#windows.get(quota);
    const window = open && now < open.endsAt ? open : { left: quota.requests, endsAt: now + quota.window };
    window.left--;
    this.#windows.set(quota, window);
    return { left: window.left, wait: window.endsAt - now };
  }
}
