// Paging and limits are from Resource Graph's docs (work-with-data, query-language).

import { memoize } from '../../model/collections.js';
import { idKey, managementGroupScope, subscriptionOf, subscriptionScope } from '../../model/ids.js';
import { getPath, isJsonArray, type Json, sameText } from '../../model/json.js';
import { type Answer, type Call, ok, type Routes } from '../routes/call.js';
import type { Backend } from '../state/backend.js';
import { parseQuery, type Query } from './query.js';
import { badQuery, type Row } from './scalar.js';
import { COLUMNS, rowsOf, type ScopedRow } from './tables.js';

const MAX_ROWS = 1000;
const MAX_SCOPES = 1000;
const MAX_BYTES = 16_777_216;
const MAX_CACHED_RESULTS = 16;

function scopesOf({ backend, body }: Call): string[] {
  const [subscriptions = [], groups = []] = ['subscriptions', 'managementGroups'].map((key) => {
    const names = getPath(body, key) ?? [];
    return isJsonArray(names) ? names.map(String) : badQuery(`'${key}' must be a list.`, 'InvalidRequest');
  });
  if (subscriptions.length > 0 && groups.length > 0)
    badQuery('Name subscriptions or groups, not both.', 'InvalidRequest');
  const scopes = [...subscriptions.map(subscriptionScope), ...groups.map(managementGroupScope)];
  if (scopes.length > MAX_SCOPES) badQuery(`A query takes at most ${MAX_SCOPES} scopes.`, 'TooManyScopes');
  if (scopes.length > 0 && !scopes.some((scope) => backend.current.get(scope))) {
    badQuery(
      'There must be at least one scope that is eligible to contain resources.',
      'NoValidSubscriptionsInQueryRequest',
    );
  }
  return scopes.map(idKey);
}

function reachTest(backend: Backend, scopes: readonly string[], filter: string): (row: ScopedRow) => boolean {
  const reach = /^AtScope(AndBelow|AndAbove|AboveAndBelow|Exact)$/i.exec(filter)?.[1]?.toLowerCase();
  if (reach === undefined) badQuery(`The scope filter '${filter}' is not known.`, 'InvalidRequest');
  if (scopes.length === 0) return () => true;
  const named = new Set(scopes);
  const above = new Set(
    reach.includes('above') ? ['', ...scopes.flatMap((scope) => backend.current.chain(scope))] : [],
  );
  const verdicts = new Map<string, boolean>();
  const isBelow = (node: string): boolean =>
    memoize(verdicts, node, () => backend.graph.chain(node).some((key) => named.has(key)));
  return ({ scope }) => {
    const key = idKey(scope);
    return named.has(key) || above.has(key) || (reach.includes('below') && isBelow(subscriptionOf(key) ?? key));
  };
}

const results = new WeakMap<Backend, Map<string, readonly Row[]>>();

/** Each page runs the query afresh, but while nothing changes the result is the same and is kept. */
function resultOf(call: Call, query: Query): readonly Row[] {
  const { backend, body } = call;
  const scopes = scopesOf(call);
  const takesFilter = query.table === 'policyresources' || query.table === 'authorizationresources';
  const filter = String((takesFilter && getPath(body, 'options', 'authorizationScopeFilter')) || 'AtScopeAndBelow');
  const key = JSON.stringify([
    getPath(body, 'query'),
    scopes,
    filter,
    backend.graphGeneration,
    call.compliance.graphGeneration,
  ]);
  const known = results.get(backend) ?? new Map<string, readonly Row[]>();
  const reached = (): ScopedRow[] => rowsOf(call, query, scopes).filter(reachTest(backend, scopes, filter));
  const rows = known.get(key) ?? query.run(reached().map(({ row }) => row));
  // The one that was used longest ago makes room.
  known.delete(key);
  for (const oldest of [...known.keys()].slice(0, 1 - MAX_CACHED_RESULTS)) known.delete(oldest);
  results.set(backend, known.set(key, rows));
  return rows;
}

/** A token carries the page size, since later pages may send nothing else. */
function windowOf({ backend, body }: Call): { skip: number; top: number } {
  const option = (name: string): Json | undefined => getPath(body, 'options', name) ?? undefined;
  const token = option('$skipToken');
  const carried = token ? Buffer.from(String(token), 'base64url').toString().split('+').map(Number) : [0, MAX_ROWS];
  const [skip, top] = [Number(option('$skip') ?? carried[0]), Number(option('$top') ?? carried[1])];
  if (!Number.isInteger(skip) || skip < 0 || !Number.isInteger(top) || top < 1 || top > MAX_ROWS) {
    badQuery(`'$top' must be from 1 to ${MAX_ROWS}, and '$skip' and '$skipToken' valid.`, 'InvalidRequest');
  }
  return { skip, top: Math.min(top, backend.options.pageSize ?? top) };
}

function asTable(columns: readonly string[], rows: readonly Row[]): Json {
  const typeOf = (name: string): string => (typeof rows[0]?.[name] === 'string' ? 'string' : 'object');
  return {
    columns: columns.map((name) => ({ name, type: typeOf(name) })),
    rows: rows.map((row) => columns.map((name) => row[name] ?? null)),
  };
}

function runQuery(call: Call): Answer {
  const text = getPath(call.body, 'query');
  const query = parseQuery(typeof text === 'string' ? text : badQuery('The request has no query.'), COLUMNS);
  const rows = resultOf(call, query);
  const { skip, top } = windowOf(call);
  const served = rows.slice(skip, skip + top);
  const limit = call.backend.options.graphPayloadLimit ?? MAX_BYTES;
  const bytes = Buffer.byteLength(JSON.stringify(served));
  if (bytes > limit) {
    badQuery(`Response payload size is ${bytes}, and has exceeded the limit of ${limit}.`, 'ResponsePayloadTooLarge');
  }
  const hasMore = skip + top < rows.length;
  const canPage = query.columns.includes('id') && !query.limited;
  const wantsTable = sameText(String(getPath(call.body, 'options', 'resultFormat')), 'table');
  return ok({
    totalRecords: rows.length,
    count: served.length,
    resultTruncated: String(hasMore && !canPage),
    $skipToken: hasMore && canPage ? Buffer.from(`${skip + top}+${top}`).toString('base64url') : undefined,
    data: wantsTable ? asTable(query.columns, served) : served,
    facets: [],
  });
}

export const GRAPH_ROUTES: Routes = { 'POST microsoft.resourcegraph/resources': runQuery };
