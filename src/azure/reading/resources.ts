// Resource groups, resources and roles.

import { groupBy } from '../../model/collections.js';
import { idKey, nameOf, resourceGroupOf, roleGuid, scopeLevel, subscriptionOf } from '../../model/ids.js';
import { getPath, isJsonArray, isJsonObject, type Json, type JsonObject, sameText } from '../../model/json.js';
import type { ReadOutcome, Resource } from '../../model/live.js';
import type { Api } from '../api-versions.js';
import { ABSENT, absenceOrFailure, FOUND, failureOf, textAt, unlessRefused, unusableAnswer, whole } from '../errors.js';
import { queryGraph } from '../graph.js';
import * as queries from '../queries.js';
import { type ReadContext, WORTH_SHARING } from './context.js';

/** Up to this many subscriptions are asked themselves, which unlike Resource Graph shows a group made just now. */
const FEW_SUBSCRIPTIONS = 10;
/** Up to this many resources are each given a GET. Beyond it, a list may vouch for a resource group. */
const FEW_RESOURCES = 100;

function isResource(body: Json | undefined): body is Resource {
  return isJsonObject(body) && typeof body.id === 'string';
}

function listResourceGroups({ azure, answers, signal }: ReadContext, subscription: string) {
  return answers.once(`groups ${subscription}`, async () => {
    const groups = await azure.list({ path: `${subscription}/resourcegroups`, api: 'resourceGroup', signal });
    return new Map(groups.filter(isResource).map((group) => [idKey(group.id), group]));
  });
}

/** Those of some resource groups of one subscription that its list shows, if there are enough to be worth the list. */
export async function resourceGroupsIn(
  context: ReadContext,
  scopes: readonly string[],
): Promise<Map<string, Resource>> {
  const subscription = subscriptionOf(scopes[0] ?? '');
  const worthIt = subscription && (scopes.length >= WORTH_SHARING || context.answers.has(`groups ${subscription}`));
  const listed = worthIt ? await unlessRefused(listResourceGroups(context, subscription)) : undefined;
  const shown = new Map<string, Resource>();
  for (const scope of scopes) {
    const group = listed?.get(idKey(scope));
    if (group) shown.set(scope, group);
  }
  return shown;
}

export class Resources {
  readonly held = new Map<string, Resource>();
  /** Role GUIDs by lower-case name. */
  readonly roles = new Map<string, string>();
  regions: readonly string[] | undefined;
  readonly #context: ReadContext;
  readonly #askedById = new Set<string>();

  constructor(context: ReadContext) {
    this.#context = context;
  }

  /** Gives outcomes by `idKey`. */
  async read(ids: readonly string[]): Promise<Map<string, ReadOutcome>> {
    const outcomes = new Map<string, ReadOutcome>();
    const readNeighbours = async (group: readonly string[]) => {
      const resourceGroups = ids.length > FEW_RESOURCES ? group.filter((id) => scopeLevel(id) === 'resourceGroup') : [];
      const listed = await resourceGroupsIn(this.#context, resourceGroups);
      const answers = new Map<string, Promise<ReadOutcome>>();
      // What holds others has the shorter ID.
      for (const id of group.toSorted((a, b) => a.length - b.length)) {
        const container = answers.get(idKey(resourceGroupOf(id) ?? '')) ?? answers.get(idKey(subscriptionOf(id) ?? ''));
        answers.set(idKey(id), this.#readOne(id, listed.get(id), container));
      }
      await Promise.all([...answers].map(async ([key, answer]) => outcomes.set(key, await answer)));
    };
    await Promise.all([...groupBy(ids, (id) => idKey(subscriptionOf(id) ?? id)).values()].map(readNeighbours));
    return outcomes;
  }

  async readGroupsBeneath(top: string): Promise<ReadOutcome> {
    const { azure, signal, tree, isExcluded } = this.#context;
    const take = (groups: Iterable<JsonObject>) => {
      for (const group of [...groups].filter(isResource)) {
        const key = idKey(group.id);
        if (tree.contains(top, key) && !isExcluded(key) && !this.#askedById.has(key)) this.held.set(key, group);
      }
      return FOUND;
    };
    const list = (id: string) =>
      listResourceGroups(this.#context, id).then((groups) => take(groups.values()), absenceOrFailure);
    const own = subscriptionOf(top);
    if (own !== undefined) return list(own);
    const below = tree
      .descendants(top)
      .filter(({ id, disabled }) => subscriptionOf(id) && !disabled && !isExcluded(id));
    if (below.length <= FEW_SUBSCRIPTIONS) return whole(await Promise.all(below.map(({ id }) => list(id))));
    return queryGraph(azure, queries.resourceGroups(), { managementGroups: [nameOf(top)], signal }).then(
      take,
      failureOf,
    );
  }

  async readRegions(subscription: string): Promise<ReadOutcome> {
    const { azure, signal } = this.#context;
    try {
      const request = { path: `${subscription}/locations`, api: 'subscription', signal } as const;
      this.regions = (await azure.list(request)).flatMap((region) => textAt(region, 'name') ?? []);
      return FOUND;
    } catch (error) {
      return absenceOrFailure(error);
    }
  }

  async readRole(name: string): Promise<ReadOutcome> {
    const { azure, answers, ownership, signal } = this.#context;
    const path = `${ownership.root}/providers/Microsoft.Authorization/roleDefinitions`;
    const find = async ($filter: string) => {
      const request = { path, api: 'role', query: { $filter }, signal } as const;
      const roles = await answers.once(`roles ${$filter}`, () => azure.list(request));
      return textAt(
        roles.find((role) => sameText(textAt(role, 'properties', 'roleName'), name)),
        'id',
      );
    };
    try {
      // A custom role that can be assigned only further down is in the second list alone.
      const id = (await find(`roleName eq '${name.replaceAll("'", "''")}'`)) ?? (await find('atScopeAndBelow()'));
      if (id !== undefined) this.roles.set(name.toLowerCase(), roleGuid(id));
      return id === undefined ? ABSENT : FOUND;
    } catch (error) {
      return failureOf(error);
    }
  }

  /** A subscription or resource group that is gone answers for all that it would hold. */
  async #readOne(id: string, listed: Resource | undefined, container?: Promise<ReadOutcome>): Promise<ReadOutcome> {
    const { azure, signal } = this.#context;
    try {
      const [api, around] = await Promise.all([this.#apiOf(id), container]);
      if (around?.status === 'absent') return this.#settle(id, undefined);
      const body = listed ?? (await azure.send({ path: id, api, signal })).body;
      if (!isResource(body)) throw unusableAnswer(`Azure gave ${id} without its ID.`);
      return this.#settle(id, body);
    } catch (error) {
      const outcome = absenceOrFailure(error);
      return outcome.status === 'absent' ? this.#settle(id, undefined) : outcome;
    }
  }

  #settle(id: string, resource: Resource | undefined): ReadOutcome {
    this.#askedById.add(idKey(id));
    if (resource) this.held.set(idKey(id), resource);
    else this.held.delete(idKey(id));
    return resource ? FOUND : ABSENT;
  }

  /** Each type of resource has API versions of its own, which only its provider can tell. */
  async #apiOf(id: string): Promise<Api | { version: string }> {
    const { azure, answers, signal } = this.#context;
    const level = scopeLevel(id);
    if (level === 'managementGroup' || level === 'subscription' || level === 'resourceGroup') return level;
    const [namespace = '', ...rest] = (id.split(/\/providers\//i).at(-1) ?? '').split('/');
    const type = rest.filter((_, index) => index % 2 === 0).join('/');
    if (sameText(`${namespace}/${type}`, 'Microsoft.ManagedIdentity/userAssignedIdentities')) return 'identity';
    const request = {
      path: `${subscriptionOf(id) ?? ''}/providers/${namespace}`,
      api: 'resourceGroup',
      signal,
    } as const;
    const askOwn = () => answers.once(`provider ${request.path}`, () => unlessRefused(azure.send(request)));
    // One subscription answers for all, unless it is gone or may not be read.
    const provider = (await answers.once(`provider ${namespace}`, askOwn)) ?? (await askOwn());
    const types = getPath(provider?.body, 'resourceTypes');
    const entry = (isJsonArray(types) ? types : []).find((item) => sameText(textAt(item, 'resourceType'), type));
    const listed = getPath(entry, 'apiVersions');
    const newestFirst = (isJsonArray(listed) ? listed : []).map(String).sort().reverse();
    const version = newestFirst.find((each) => /^[\d-]+$/.test(each)) ?? newestFirst[0];
    return version === undefined ? 'resourceGroup' : { version };
  }
}
