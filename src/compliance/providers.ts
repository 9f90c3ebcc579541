// The resource providers: where each alias points, and the API versions of each type.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Azure, AzureError, listProviders, replaceCacheFile, textAt } from '../azure/index.js';
import type { Caller } from '../azure/policy-insights.js';
import { decodeText } from '../disk/decoding.js';
import { AliasTable } from '../language/policy/index.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject } from '../model/json.js';

const FILE_NAME = 'providers-v1.json';
const MAX_CACHE_AGE = 7 * 24 * 3_600_000;

export class Providers {
  /** Undefined if the list holds none. */
  readonly aliases: AliasTable | undefined;
  readonly #versions = new Map<string, readonly string[]>();

  constructor(listed: readonly Json[]) {
    const table = new AliasTable(listed);
    this.aliases = table.size > 0 ? table : undefined;
    for (const provider of listed) {
      for (const type of listAt(provider, 'resourceTypes')) {
        const name = `${textAt(provider, 'namespace')}/${textAt(type, 'resourceType')}`;
        this.#versions.set(name.toLowerCase(), listAt(type, 'apiVersions').map(String));
      }
    }
  }

  /** The newest, previews included, as a compliance scan would use. The type is in lower case. */
  apiVersionOf(type: string): string | undefined {
    return this.#versions.get(type)?.toSorted().at(-1);
  }
}

/** What an earlier run saved, however long ago. It makes no request. */
export function cachedProviders(azure: Azure): Providers | undefined {
  const saved = load(azure);
  return saved && new Providers(saved.providers);
}

/**
 * From the cache while that is under a week old. If Azure refuses, what the cache holds will do, or else nothing.
 * Where they are `required`, nothing is an error: a rule that reads the wrong path seems to affect no resource.
 */
export async function readProviders(
  { diagnostics, ...caller }: Caller & { readonly diagnostics: Diagnostics },
  { required = false } = {},
) {
  const { azure } = caller;
  const saved = load(azure);
  const now = azure.clock.now();
  if (saved && !azure.cache.refresh && now - saved.readAt < MAX_CACHE_AGE) return new Providers(saved.providers);
  try {
    const providers = (await listProviders(caller)).map(essentialsOf);
    const { folder } = azure.cache;
    if (folder) replaceCacheFile(join(folder, FILE_NAME), JSON.stringify({ readAt: now, providers }));
    return new Providers(providers);
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    diagnostics.push({
      severity: required && !saved ? 'error' : 'warning',
      code: 'aliases-unread',
      message: `Could not read the aliases, so ${saved ? 'the cached ones are used' : 'their paths are inferred'}: ${error.code}: ${error.message}`,
    });
    return new Providers(saved?.providers ?? []);
  }
}

/** A saved answer of the providers route, or the output of `az provider list --expand resourceTypes/aliases`. */
export function readAliasFile(path: string): AliasTable {
  const remedy = 'Save one with `az provider list --expand resourceTypes/aliases > aliases.json`.';
  let table: AliasTable;
  try {
    table = new AliasTable(JSON.parse(decodeText(readFileSync(path))));
  } catch (error) {
    const message = `Could not read the aliases in ${path}: ${(error as Error).message}`;
    throw new EdictError('bad-alias-file', message, { remedy, cause: error });
  }
  if (table.size > 0) return table;
  throw new EdictError('bad-alias-file', `${path} holds no resource provider with aliases.`, { remedy });
}

function listAt(value: Json | undefined, key: string): readonly Json[] {
  const list = getPath(value, key);
  return isJsonArray(list) ? list : [];
}

function essentialsOf(provider: JsonObject): JsonObject {
  const resourceTypes = listAt(provider, 'resourceTypes')
    .filter(isJsonObject)
    .map(({ resourceType, apiVersions, capabilities, aliases }) => ({
      resourceType,
      apiVersions,
      capabilities,
      aliases,
    }));
  return { namespace: provider.namespace, resourceTypes };
}

function load({ cache: { folder } }: Azure): { readAt: number; providers: readonly Json[] } | undefined {
  try {
    const saved = folder && JSON.parse(readFileSync(join(folder, FILE_NAME), 'utf8'));
    return typeof saved?.readAt === 'number' && isJsonArray(saved.providers) ? saved : undefined;
  } catch {
    return undefined;
  }
}
