import { idKey } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { Refusal, refuse } from '../errors.js';
import { type Answer, type Call, ok, queryOption, type Route } from './call.js';

const PAGE_SIZE = 500;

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
  const served = rest.slice(0, Math.min(size, call.world.options.pageSize ?? size));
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
