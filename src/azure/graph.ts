// Resource Graph. It lags, and keeps rows of deleted objects, so each row must be confirmed.
import { getPath, isJsonArray, isJsonObject, type JsonObject } from '../model/json.js';
import type { CallOptions } from './channel.js';
import { type Azure, Paging } from './client.js';
import { AzureError, textAt, unusableAnswer } from './errors.js';

interface GraphOptions extends CallOptions {
  /** Names of the groups to search. The default is the whole tenant. */
  readonly managementGroups?: readonly string[];
  /** GUIDs, in place of groups. */
  readonly subscriptions?: readonly string[];
}

const MAX_PAGE = 1000;

/** A Kusto string literal. */
export function literal(text: string): string {
  const escapes: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't' };
  return `'${text.replace(/['\\\n\r\t]/g, (character) => `\\${escapes[character] ?? character}`)}'`;
}

/** Every row of a query, or an error. To be paged, the query must project `id` and be ordered. */
export async function queryGraph(azure: Azure, query: string, options: GraphOptions = {}): Promise<JsonObject[]> {
  const rows: JsonObject[] = [];
  for await (const page of graphPages(azure, query, options)) rows.push(...page);
  return rows;
}

export async function* graphPages(azure: Azure, query: string, options: GraphOptions): AsyncGenerator<JsonObject[]> {
  const { managementGroups, subscriptions, ...call } = options;
  const route = { path: '/providers/Microsoft.ResourceGraph/resources', api: 'graph' } as const;
  const paging = new Paging();
  let $top = MAX_PAGE;
  let $skipToken: string | undefined;
  for (;;) {
    const body = { query, managementGroups, subscriptions, options: { resultFormat: 'objectArray', $top, $skipToken } };
    const page = await azure.send({ ...call, ...route, method: 'POST', body }).catch((error) => {
      if (!isTooLarge(error) || $top === 1) throw error;
    });
    if (page === undefined) {
      $top = Math.ceil($top / 2);
      continue;
    }
    const data = getPath(page.body, 'data');
    if (!isJsonArray(data)) throw unusableAnswer('Resource Graph gave a page without rows.');
    yield data.filter(isJsonObject);
    const next = textAt(page.body, '$skipToken');
    const truncated = String(getPath(page.body, 'resultTruncated')).toLowerCase() === 'true';
    if (next === undefined && truncated) throw unusableAnswer('Resource Graph cut its answer short.');
    if (next === undefined) return;
    paging.follow(next, data.filter(isJsonObject));
    $skipToken = next;
  }
}

/** Whether a query was refused for what it asks, as for a table that the cloud lacks. Asking again would not help. */
export function isQueryRefused(error: unknown): boolean {
  return error instanceof AzureError && error.status === 400;
}

/** A response may hold 16 MiB. */
function isTooLarge(error: unknown): boolean {
  return error instanceof AzureError && [error.code, ...error.detailCodes].includes('ResponsePayloadTooLarge');
}
