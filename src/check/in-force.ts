// Reads the policy that bears on some scopes, with no right but Reader there.

import { AzureError, isGone, listBearingOn } from '../azure/index.js';
import { readPolicies } from '../compliance/reads.js';
import type { Session } from '../deploy/session.js';
import { memoize } from '../model/collections.js';
import { idKey, resourceGroupOf, scopeKeyOf, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { isEnrolling } from '../model/kinds/assignment.js';
import { isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';

export class PolicyInForce {
  readonly #session: Session;
  readonly #objects = new Map<string, PolicyObject>();
  readonly #reads = new Map<string, Promise<AzureError | undefined>>();
  /** By the key of a subscription or group: the management groups that its lists have shown to lie above it. */
  readonly #above = new Map<string, Set<string>>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** What has been read, with the definitions and sets that it assigns. */
  async live(): Promise<Live> {
    const { tenant } = this.#session;
    await readPolicies(tenant, [...this.#objects.values()].filter(isAssignment));
    return { ...tenant.live, objects: new Map([...this.#objects, ...tenant.live.objects]) };
  }

  /** A resource group that does not exist yet has its subscription's policy. Gives the refusal, if there is one. */
  read(scope: string): Promise<AzureError | undefined> {
    return memoize(this.#reads, idKey(scope), async () => {
      try {
        await this.#list(scope);
        return undefined;
      } catch (error) {
        if (!(error instanceof AzureError)) throw error;
        return resourceGroupOf(scope) && isGone(error) ? this.read(subscriptionOf(scope) ?? '') : error;
      }
    });
  }

  /** The keys of a scope and of all that is known to lie above it. */
  lineage(id: string): string[] {
    const top = idKey(
      subscriptionOf(id) ?? /^\/providers\/Microsoft\.Management\/managementGroups\/[^/]+/i.exec(id)?.[0] ?? '',
    );
    const { tree } = this.#session.tenant.live;
    return [...new Set([...tree.lineage(id), ...tree.lineage(top), ...(this.#above.get(top) ?? [])])];
  }

  async #list(scope: string): Promise<void> {
    const lists = await Promise.all(
      (['assignment', 'exemption'] as const).map((kind) => listBearingOn(this.#session, kind, scope)),
    );
    const objects: PolicyObject[] = lists.flat();
    if (objects.filter(isAssignment).some(isEnrolling))
      objects.push(...(await listBearingOn(this.#session, 'enrollment', scope)));
    const above = memoize(this.#above, idKey(subscriptionOf(scope) ?? scope), () => new Set<string>());
    for (const object of objects) {
      this.#objects.set(idKey(object.id), object);
      if (scopeLevel(scopeOf(object.id)) === 'managementGroup') above.add(scopeKeyOf(object.id));
    }
  }
}
