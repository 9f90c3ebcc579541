import type { Json } from '../../model/json.js';
import type { Address } from '../address.js';
import type { Services } from '../services.js';

/** One request, as a route sees it. */
export interface Call extends Services {
  readonly address: Address;
  readonly url: URL;
  readonly body: Json | undefined;
  readonly bytes: number;
  /** Whether a GET of one object is to be answered from the lagged state. */
  readonly stale: boolean;
}

export interface Answer {
  readonly status: number;
  readonly body?: Json;
  readonly headers?: Readonly<Record<string, string>>;
}

export type Route = (call: Call) => Answer;

/** Keyed by `METHOD type` for a collection or action, and by `METHOD type/*` for one item. */
export type Routes = Readonly<Record<string, Route>>;

export function ok(body: Json): Answer {
  return { status: 200, body };
}

/** Resource Manager ignores the case of a query option's name. */
export function queryOption({ url }: Pick<Call, 'url'>, name: string): string | undefined {
  return [...url.searchParams].find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}
