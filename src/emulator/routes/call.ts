// What every route shares: the request, its query options, `$filter` and paging.

import { idKey } from '../../model/ids.js';
import { type Json, sameText } from '../../model/json.js';
import type { Address } from '../address.js';
import { Refusal, refuse } from '../errors.js';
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

const PAGE_SIZE = 500;

export function ok(body: Json): Answer {
  return { status: 200, body };
}

/** Resource Manager ignores the case of a query option's name. */
export function queryOption({ url }: Pick<Call, 'url'>, name: string): string | undefined {
  return [...url.searchParams].find(([key]) => sameText(key, name))?.[1];
}

/** The terms of a list's `$filter`, by lower-case name: `atscope()` has an empty value, `category eq 'x'` has x. */
export function filterOf(call: Call, supported: readonly string[]): ReadonlyMap<string, string> {
  const text = queryOption(call, '$filter')?.trim() ?? '';
  const term = /(\w+\(\)|[\w/]+(?= ))(?: +eq +'((?:[^']|'')*)')?(?: +and +|$)/iy;
  const terms = new Map<string, string>();
  while (term.lastIndex < text.length) {
    const [, name = '', value] = term.exec(text) ?? [];
    const isKnown = supported.some((one) => sameText(one, name));
    // The code is asserted in Az PowerShell's tests.
    if (!isKnown || name.endsWith('()') !== (value === undefined)) {
      refuse('UnsupportedFilterValue', `The filter '${text}' is not supported. Use: ${supported.join(', ')}.`);
    }
    terms.set(name.toLowerCase(), value?.replaceAll("''", "'") ?? '');
  }
  return terms;
}

/** Whether a value passes a term, which may be absent. Case is ignored. */
export function passes(terms: ReadonlyMap<string, string>, name: string, value: unknown): boolean {
  const wanted = terms.get(name.toLowerCase());
  return wanted === undefined || sameText(wanted, String(value));
}

export function topOption(call: Call): number {
  const top = queryOption(call, '$top');
  if (top !== undefined && !/^[1-9]\d*$/.test(top)) refuse('InvalidQueryParameterValue', `'$top' cannot be '${top}'.`);
  return top === undefined ? Number.POSITIVE_INFINITY : Number(top);
}

/** The items of one page, in the order of their keys, and the link to the next. */
export function pageOf<T>(call: Call, items: readonly T[], keyOf: (item: T) => string, size: number) {
  // The token is the last key served, so a write between two pages neither repeats nor hides another item.
  const after = Buffer.from(queryOption(call, '$skiptoken') ?? '', 'base64url').toString();
  const rest = items
    .map((item) => ({ item, key: keyOf(item) }))
    .filter(({ key }) => key > after)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const served = rest.slice(0, Math.min(size, call.backend.options.pageSize ?? size));
  const value = served.map(({ item }) => item);
  if (served.length === rest.length) return { value };
  const next = new URL(call.url);
  for (const name of [...next.searchParams.keys()]) if (/^\$skiptoken$/i.test(name)) next.searchParams.delete(name);
  next.searchParams.set('$skiptoken', Buffer.from(served.at(-1)?.key ?? '').toString('base64url'));
  return { value, nextLink: next.href.replaceAll('%24', '$').replaceAll('+', '%20') };
}

/** For a list that starts with a POST: Microsoft's JavaScript client follows its links with a GET. */
export function laterPage(list: Route): Route {
  return (call) => {
    if (queryOption(call, '$skiptoken')) return list(call);
    throw new Refusal(405, 'MethodNotAllowed', `The first page of '${call.address.id}' needs a POST.`);
  };
}

export function page<T extends Json & { readonly id: string }>(
  call: Call,
  items: readonly T[],
  show: (item: T) => Json = (item) => item,
): Answer {
  const { value, nextLink } = pageOf(call, items, ({ id }) => idKey(id), Math.min(PAGE_SIZE, topOption(call)));
  return ok({ value: value.map(show), nextLink });
}
