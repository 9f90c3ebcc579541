// What rules may find beside a resource: the rest of its deployment, laid over what the tenant holds.

import { type Caller, listResources, unlessRefused } from '../azure/index.js';
import { createInventory, type Inventory } from '../language/policy/index.js';
import { isUnknown, opened, unknown } from '../language/unknown.js';
import { addressOf, idKey, resourceGroupOf, scopeLevel, subscriptionOf } from '../model/ids.js';
import { isJsonObject, type JsonObject, textIn } from '../model/json.js';
import type { DeployedResource } from './resource.js';

export class ExistingResources {
  readonly #caller: Caller;
  readonly #isSnapshot: boolean;
  /** By key, as is the next. Undefined for one that does not exist or could not be read. */
  readonly #containers = new Map<string, JsonObject | undefined>();
  /** The top-level resources of each resource group, without their properties. */
  readonly #contents = new Map<string, readonly JsonObject[] | undefined>();

  /** A snapshot holds no resources, nor a subscription's tags. */
  constructor(caller: Caller, isSnapshot: boolean) {
    this.#caller = caller;
    this.#isSnapshot = isSnapshot;
  }

  container(id: string): JsonObject | undefined {
    return this.#containers.get(idKey(id));
  }

  /** Undefined if they are not known. */
  contentsOf(group: string): readonly JsonObject[] | undefined {
    return this.#contents.get(idKey(group));
  }

  /** Reads the resource groups and subscriptions around these IDs. Gives whether it found any that is new. */
  async readAround(ids: readonly string[]): Promise<boolean> {
    const around = ids.flatMap((id) => [subscriptionOf(id) ?? [], resourceGroupOf(id) ?? []].flat());
    const wanted = [...new Set(around.filter((id) => !isUnknown(id)).map(idKey))].filter(
      (key) => !this.#containers.has(key),
    );
    await Promise.all(wanted.map((key) => this.#read(key)));
    return wanted.some((key) => this.#containers.get(key));
  }

  /** `stored` lists what the tenant holds. It is not asked about what lies in a resource or a group that is new. */
  inventory(deployed: readonly DeployedResource[]): (stored: Inventory) => Inventory {
    const present = deployed.filter(({ action, obstacle }) => action !== 'delete' && !obstacle);
    const own = createInventory(
      present.map(({ body, id, type, doubt }) => (doubt ? opened({ id, type }, doubt) : body)),
    );
    const replaced = new Set(deployed.map(({ id }) => idKey(id)));
    return (stored) => ({
      get: (id) => {
        const body = own.get(id) ?? this.container(id);
        const isRetagged = replaced.has(idKey(`${id}/providers/Microsoft.Resources/tags/default`));
        return body && isRetagged ? { ...body, tags: unknown('the tags that the deployment gives it') } : body;
      },
      find: (type, scope) => {
        const older = this.#isNew(scope) ? [] : stored.find(type, scope);
        const others = older?.filter((each) => !replaced.has(idKey(textIn(each, 'id') ?? ''))) ?? [
          opened({ type }, 'what exists already'),
        ];
        return [...(own.find(type, scope) ?? []), ...others];
      },
    });
  }

  #isNew(scope: string): boolean {
    const group = resourceGroupOf(scope);
    if (this.#isSnapshot || isUnknown(scope)) return true;
    if (group === undefined) return false;
    if (scopeLevel(scope) === 'resourceGroup') return this.container(scope) === undefined;
    // The ID of a top-level resource has nine parts.
    const top = idKey(scope.split('/').slice(0, 9).join('/'));
    return (
      this.container(group) === undefined ||
      this.contentsOf(group)?.some(({ id }) => idKey(String(id)) === top) === false
    );
  }

  async #read(key: string): Promise<void> {
    const { azure, signal } = this.#caller;
    const isGroup = scopeLevel(key) === 'resourceGroup';
    const answer = await unlessRefused(
      azure.send({ path: key, api: isGroup ? 'resourceGroup' : 'subscription', signal }),
    );
    const body = isJsonObject(answer?.body) ? answer.body : undefined;
    // A snapshot gives a group of which it knows only the name the location `global`.
    const isPartial = this.#isSnapshot && (!isGroup || body?.location === 'global');
    const known = body && { id: body.id, name: body.name, displayName: body.displayName, tenantId: body.tenantId };
    const whole = body && { ...body, type: addressOf(key)?.type };
    this.#containers.set(key, known && isPartial ? opened(known, 'what the snapshot leaves out') : whole);
    if (body && isGroup && !this.#isSnapshot)
      this.#contents.set(key, await unlessRefused(listResources(this.#caller, `${key}/resources`)));
  }
}
