// The resources that exist, as rules need to see them.

import { AzureError, isGone, literal, queryGraph } from '../azure/index.js';
import type { Evaluator } from '../effective/evaluator.js';
import { createInventory, type Inventory } from '../language/policy/index.js';
import { addressOf, idKey, nameOf, scopeLevel } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import type { Providers } from './providers.js';
import { failedRead, reportFailure } from './reads.js';
import { type ComplianceSession, subscriptionKeyOf } from './session.js';

export type Resource = JsonObject & { readonly id: string };

const COLUMNS = 'id, name, type, kind, location, managedBy, sku, plan, properties, tags, identity, zones';
const CONTAINERS = "type in~ ('microsoft.resources/subscriptions', 'microsoft.resources/subscriptions/resourcegroups')";
/** A longer list is left out of the query, and applied to its rows instead. */
const MAX_LISTED = 400;
/** Resource Graph lacks most child and extension types, so each of their lists costs a request. */
const MAX_RELATED_LISTS = 2000;
const NO_SUCH_LIST = [400, 404, 405];

export class ResourceInventory {
  /** Those that the rules can match, with every resource group and subscription. */
  readonly resources: readonly Resource[];
  /** The IDs of those under excludeScopes, which are left out. */
  readonly excluded: readonly string[];
  readonly #session: ComplianceSession;
  readonly #providers: Providers;
  readonly #indexed: Inventory;
  /** By type and scope. Undefined for a list that could not be read. */
  readonly #lists = new Map<string, readonly JsonObject[] | undefined>();
  readonly #unreadTypes = new Set<string>();

  private constructor(session: ComplianceSession, providers: Providers, found: readonly Resource[]) {
    const resources = found.filter(({ id }) => !session.isExcluded(id));
    this.excluded = found.map(({ id }) => id).filter(session.isExcluded);
    this.resources = resources;
    this.#session = session;
    this.#providers = providers;
    // A type that Resource Graph shows none of may be one that it does not index.
    const types = new Set(resources.map(({ type }) => String(type).toLowerCase()));
    this.#indexed = createInventory(resources, (type) => types.has(type));
  }

  /** `subscriptions` are keys. */
  static async read(
    session: ComplianceSession,
    providers: Providers,
    evaluator: Evaluator,
    subscriptions: readonly string[],
  ) {
    const wanted = new Set(subscriptions);
    const types = evaluator.types && [...new Set([...evaluator.types, ...evaluator.relatedTypes])];
    if (wanted.size === 0 || types?.length === 0) return new ResourceInventory(session, providers, []);
    const among = (column: string, values: readonly string[] | undefined): string[] =>
      values && values.length <= MAX_LISTED ? [`where ${column} in~ (${values.map(literal).join(', ')})`] : [];
    const managementGroups = scopeLevel(session.root) === 'managementGroup' ? [nameOf(session.root)] : undefined;
    const select = (table: string, filters: readonly string[]): Promise<JsonObject[]> => {
      const stages = [...filters, ...among('subscriptionId', [...wanted].map(nameOf)), `project ${COLUMNS}`];
      const query = [table, ...stages, 'order by id asc'].join(' | ');
      return queryGraph(session.azure, query, { managementGroups, signal: session.signal });
    };
    const tables = await Promise.all([
      select('resourcecontainers', [`where ${CONTAINERS}`]),
      select('resources', among('type', types)),
    ]);
    const isWanted = ({ id }: Resource): boolean => wanted.has(subscriptionKeyOf(id));
    return new ResourceInventory(session, providers, tables.flat().map(bodyOf).filter(isWanted));
  }

  /** The same, but with every related resource read from Resource Manager, which is more current. */
  get firstHand(): ResourceInventory {
    const isContainer = ({ id }: Resource): boolean =>
      scopeLevel(id) === 'subscription' || scopeLevel(id) === 'resourceGroup';
    return new ResourceInventory(this.#session, this.#providers, this.resources.filter(isContainer));
  }

  /** Hands `take` what `judge` makes of each resource. One whose rules ask for a list waits until that is read. */
  async visit<T>(
    resources: readonly Resource[],
    judge: (resource: Resource, inventory: Inventory) => T,
    take: (resource: Resource, result: T, inventory: Inventory) => void,
  ): Promise<void> {
    const wanted = new Map<string, readonly [type: string, scope: string]>();
    let lacks = false;
    const inventory: Inventory = {
      get: (id) => this.#indexed.get(id),
      find: (type, scope) => {
        const key = `${type} ${idKey(scope)}`;
        const found = this.#indexed.find(type, scope) ?? this.#lists.get(key);
        if (found || this.#lists.has(key)) return found;
        if (this.#lists.size + wanted.size < MAX_RELATED_LISTS) wanted.set(key, [type, scope]);
        lacks ||= wanted.has(key);
        return undefined;
      },
    };
    const waiting = resources.filter((resource) => {
      lacks = false;
      const result = judge(resource, inventory);
      if (lacks) return true;
      take(resource, result, inventory);
      return false;
    });
    const fetch = async ([key, [type, scope]]: [string, readonly [string, string]]): Promise<unknown> =>
      this.#lists.set(key, await this.#list(type, scope));
    await Promise.all([...wanted].map(fetch));
    for (const resource of waiting) take(resource, judge(resource, inventory), inventory);
  }

  async #list(type: string, scope: string): Promise<JsonObject[] | undefined> {
    const { azure, signal } = this.#session;
    const path = listPathOf(type, scope);
    const apiVersion = this.#providers.apiVersionOf(type) ?? azure.cloud.apiVersions.resourceGroup;
    try {
      return path === undefined ? undefined : await azure.list({ path, apiVersion, signal });
    } catch (error) {
      if (!(error instanceof AzureError)) throw error;
      if (isGone(error)) return [];
      // The path is a guess, and these say only that the type has no such list.
      if (NO_SUCH_LIST.includes(error.status) || this.#unreadTypes.has(type)) return undefined;
      this.#unreadTypes.add(type);
      reportFailure(this.#session, `the ${type} of ${scope}`, failedRead(error));
      return undefined;
    }
  }
}

/** Undefined where no one list holds them, as for grandchildren. */
function listPathOf(type: string, scope: string): string | undefined {
  const parentType = type.slice(0, type.lastIndexOf('/'));
  if (addressOf(scope)?.type.toLowerCase() === parentType) return `${scope}/${nameOf(type)}`;
  return parentType.includes('/') ? undefined : `${scope}/providers/${type}`;
}

/** Resource Graph fills a column that the resource lacks with null or empty text, which a rule would take to exist. */
function bodyOf(row: JsonObject): Resource {
  const members = Object.entries(row).filter(([, value]) => value !== null && value !== '');
  const id = String(row.id);
  const naming = scopeLevel(id) === 'subscription' && { name: nameOf(id), displayName: row.name };
  return { ...Object.fromEntries(members), ...naming, id };
}
