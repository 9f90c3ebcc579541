// The resources that exist, as rules need to see them.

import { AzureError, isGone, listResources, searchResources } from '../azure/index.js';
import { Evaluator } from '../effective/evaluator.js';
import type { TenantState } from '../effective/state.js';
import { createInventory, type Inventory } from '../language/policy/index.js';
import type { AliasTable } from '../model/aliases.js';
import { addressOf, idKey, nameOf, scopeLevel } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { Resource } from '../model/live.js';
import { failedRead, reportFailure } from './reads.js';
import { type ComplianceSession, subscriptionKeyOf } from './session.js';

/** Resource Graph lacks most child and extension types, so each of their lists costs a request. */
const MAX_RELATED_LISTS = 2000;

const NO_SUCH_LIST = [400, 404, 405];

export class ResourceInventory {
  /** Those that the rules can match, with their parents and every resource group and subscription. */
  readonly resources: readonly Resource[];
  /** The IDs of those under excludeScopes, which are left out. */
  readonly excluded: readonly string[];
  readonly #session: ComplianceSession;
  readonly #providers: AliasTable | undefined;
  readonly #indexed: Inventory;
  /** By type and scope. Undefined for a list that could not be read. */
  readonly #lists = new Map<string, readonly JsonObject[] | undefined>();
  readonly #unreadTypes = new Set<string>();

  private constructor(session: ComplianceSession, providers: AliasTable | undefined, found: readonly Resource[]) {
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
    providers: AliasTable | undefined,
    evaluator: Pick<Evaluator, 'types' | 'relatedTypes'>,
    subscriptions: readonly string[],
  ) {
    const wanted = new Set(subscriptions);
    const types = evaluator.types && [
      ...new Set([...evaluator.types.flatMap(withParentTypes), ...evaluator.relatedTypes]),
    ];
    if (wanted.size === 0 || types?.length === 0) return new ResourceInventory(session, providers, []);
    const found = await searchResources(session, { root: session.root, subscriptions: [...wanted], types });
    const isWanted = ({ id }: Resource): boolean => wanted.has(subscriptionKeyOf(id));
    return new ResourceInventory(session, providers, found.filter(isWanted));
  }

  /** One that holds nothing yet, and reads each list that a rule asks for. */
  static onDemand(session: ComplianceSession, providers: AliasTable | undefined): ResourceInventory {
    return new ResourceInventory(session, providers, []);
  }

  /** The same, but with every related resource read from Resource Manager, which is more current. */
  get firstHand(): ResourceInventory {
    const isContainer = ({ id }: Resource): boolean =>
      scopeLevel(id) === 'subscription' || scopeLevel(id) === 'resourceGroup';
    return new ResourceInventory(this.#session, this.#providers, this.resources.filter(isContainer));
  }

  /** Hands `take` what `judge` makes of each resource. One whose rules ask for a list is judged again once that is read. */
  async visit<Subject, T>(
    resources: readonly Subject[],
    judge: (resource: Subject, inventory: Inventory) => T,
    take: (resource: Subject, result: T, inventory: Inventory) => void,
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
      this.#lists.set(key, await this.list(type, scope));
    await Promise.all([...wanted].map(fetch));
    for (const resource of waiting) take(resource, judge(resource, inventory), inventory);
  }

  /** From Resource Manager. Undefined if they cannot be listed. */
  async list(type: string, scope: string): Promise<JsonObject[] | undefined> {
    const path = listPathOf(type, scope);
    const apiVersion = this.#providers?.apiVersionOf(type);
    try {
      return path === undefined ? undefined : await listResources(this.#session, path, apiVersion);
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

/** Undefined for a type that is no child. */
export function parentTypeOf(type: string): string | undefined {
  const parent = type.slice(0, type.lastIndexOf('/'));
  return parent.includes('/') ? parent : undefined;
}

function withParentTypes(type: string): string[] {
  const parent = parentTypeOf(type);
  return parent === undefined ? [type] : [type, ...withParentTypes(parent)];
}

/** Undefined where no one list holds them, as for grandchildren. */
function listPathOf(type: string, scope: string): string | undefined {
  const parentType = parentTypeOf(type);
  if (parentType === undefined) return `${scope}/providers/${type}`;
  return addressOf(scope)?.type.toLowerCase() === parentType ? `${scope}/${nameOf(type)}` : undefined;
}

/** It judges by these assignments only, with the policies and attachments of `state`. */
export function evaluatorOf(state: TenantState, assignments: readonly Assignment[], aliases?: AliasTable): Evaluator {
  const { exemptions, enrollments, findPolicy, tree } = state;
  return new Evaluator({
    assignments,
    exemptions,
    enrollments,
    findPolicy,
    lineage: (id) => tree.lineage(id),
    aliases,
  });
}
