// Lists of policy objects and grants from Resource Manager.
import { groupBy } from '../../model/collections.js';
import {
  COLLECTIONS,
  idKey,
  isBuiltIn,
  type ObjectKind,
  sameId,
  scopeKeyOf,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from '../../model/ids.js';
import { isDenied, type ReadOutcome } from '../../model/live.js';
import { objectFrom, type StoredObject } from '../bodies.js';
import { AzureError, absenceOrFailure, FOUND, textAt, whole } from '../errors.js';
import { type ReadContext, WORTH_SHARING } from './context.js';
import { resourceGroupsIn } from './resources.js';

export async function fetchList(
  context: ReadContext,
  kind: ObjectKind,
  scope: string,
  reach: 'exact' | 'deep' | 'inherited',
): Promise<StoredObject[]> {
  const { azure, signal, tree } = context;
  const withAncestors = kind === 'definition' || kind === 'set' ? "policyType eq 'Custom'" : 'atScope()';
  const filter = reach === 'inherited' || kind === 'grant' ? withAncestors : 'atExactScope()';
  const pages = azure.pages({
    path: `${scope}/providers/Microsoft.Authorization/${COLLECTIONS[kind]}`,
    api: kind,
    query: { ...(reach !== 'deep' && { $filter: filter }), ...(kind === 'grant' && azure.tenantQueryAt(scope)) },
    signal,
  });
  const isWanted = (at: string) =>
    reach === 'deep' ? tree.contains(scope, at) && !context.isExcluded(at) : reach === 'inherited' || sameId(scope, at);
  const objects: StoredObject[] = [];
  for await (const page of pages) {
    for (const item of page) if (isWanted(scopeOf(textAt(item, 'id') ?? ''))) objects.push(objectFrom(item));
  }
  return objects;
}

/**
 * A principal with no right above the root may still be shown, at the root, what the root inherits. Only a list that
 * holds something from above proves that it is.
 */
async function fetchAt(context: ReadContext, kind: ObjectKind, scope: string): Promise<StoredObject[]> {
  const { root } = context.ownership;
  try {
    return await fetchList(context, kind, scope, 'exact');
  } catch (error) {
    const isAbove = !sameId(scope, root) && context.tree.contains(scope, root);
    if (!(isAbove && error instanceof AzureError && error.status === 403)) throw error;
    const inherited = await context.answers.once(`inherited ${kind}`, () =>
      fetchList(context, kind, root, 'inherited'),
    );
    if (!inherited.some(({ id }) => !isBuiltIn(id) && !sameId(scopeOf(id), root))) throw error;
    return inherited.filter(({ id }) => sameId(scopeOf(id), scope));
  }
}

/** Lists what is at exactly this scope. */
export function listAt(context: ReadContext, kind: ObjectKind, scope: string): Promise<ReadOutcome> {
  return context.answers.once(`at ${kind} ${scope}`, async () => {
    const canHold = (kind !== 'definition' && kind !== 'set') || !scopeLevel(scope)?.startsWith('resource');
    try {
      context.cache.takeList(kind, scope, canHold ? await fetchAt(context, kind, scope) : []);
      return FOUND;
    } catch (error) {
      const outcome = absenceOrFailure(error);
      if (outcome.status === 'absent') context.cache.takeList(kind, scope, []);
      return outcome;
    }
  });
}

interface DeepList {
  readonly outcome: ReadOutcome;
  /** The keys of the scopes that hold something. */
  readonly occupied: ReadonlySet<string>;
}

/** Lists what is at and below a scope in a subscription. */
export function listBeneath(context: ReadContext, kind: ObjectKind, scope: string): Promise<DeepList> {
  return context.answers.once(`beneath ${kind} ${scope}`, async () => {
    try {
      const objects = await fetchList(context, kind, scope, 'deep');
      context.cache.takeDeepList(kind, scope, objects);
      return { outcome: FOUND, occupied: new Set(objects.map((object) => scopeKeyOf(object.id))) };
    } catch (error) {
      return { outcome: absenceOrFailure(error), occupied: new Set<string>() };
    }
  });
}

/** Lists many scopes, with one request for a subscription that holds several. Gives outcomes by `idKey`. */
export async function listAll(context: ReadContext, kind: ObjectKind, scopes: readonly string[]) {
  const outcomes = new Map<string, ReadOutcome>();
  const neighbours = groupBy(scopes, (scope) => idKey(subscriptionOf(scope) ?? scope));
  const listNeighbours = async (group: readonly string[]) => {
    const served = await servedTogether(context, kind, group);
    const listOne = async (scope: string) => {
      outcomes.set(idKey(scope), served.has(scope) ? FOUND : await listAt(context, kind, scope));
    };
    await Promise.all(group.map(listOne));
  };
  await Promise.all([...neighbours.values()].map(listNeighbours));
  return outcomes;
}

/**
 * The scopes that their subscription's list answers for. It cannot tell an empty scope from one that is gone, so a
 * resource group is looked up. A resource is not: whoever must know that it exists reads it.
 */
async function servedTogether(context: ReadContext, kind: ObjectKind, scopes: readonly string[]): Promise<Set<string>> {
  const subscription = subscriptionOf(scopes[0] ?? '');
  if (subscription === undefined || kind === 'definition' || kind === 'set') return new Set();
  if (scopes.length < WORTH_SHARING && !context.answers.has(`beneath ${kind} ${subscription}`)) return new Set();
  const { outcome, occupied } = await listBeneath(context, kind, subscription);
  if (outcome.status !== 'found') return new Set();
  const served = new Set(scopes.filter((scope) => occupied.has(idKey(scope)) || sameId(scope, subscription)));
  if (kind === 'grant') return served;
  for (const scope of scopes) if (scopeLevel(scope) === 'resource') served.add(scope);
  const emptyGroups = scopes.filter((scope) => !served.has(scope) && scopeLevel(scope) === 'resourceGroup');
  for (const scope of (await resourceGroupsIn(context, emptyGroups)).keys()) served.add(scope);
  return served;
}

export async function listAllBeneath(context: ReadContext, kind: ObjectKind, top: string): Promise<ReadOutcome> {
  const { tree } = context;
  const listOne = (scope: string) => listWithin(context, kind, scope);
  const listBelow = async ({ id, disabled }: { id: string; disabled?: boolean }) => {
    const outcome = await listOne(id);
    // A disabled subscription takes no writes, so it holds nothing back.
    if (outcome.status !== 'failed' || disabled || outcome.code === 'DisallowedOperation') return FOUND;
    return { ...outcome, message: `${id}: ${outcome.message}` };
  };
  const below = tree.descendants(top).filter((node) => !context.isExcluded(node.id));
  const [own, parts] = await Promise.all([listOne(top), Promise.all(below.map(listBelow))]);
  return own.status === 'found' ? whole(parts) : own;
}

/** For a kind that Resource Graph cannot be asked about: lists it in every scope where it could matter. */
export function listEverywhere(context: ReadContext, kind: ObjectKind): Promise<ReadOutcome> {
  const { answers, ownership, tree } = context;
  return answers.once(`everywhere ${kind}`, async () => {
    // Only grants are written outside the root, where the principal need have no right.
    const others = kind === 'grant' ? [...tree.nodes.map(({ id }) => id), ...context.subscriptions] : [];
    const outside = others.filter((scope) => !tree.contains(ownership.root, scope));
    return whole(
      await Promise.all([listAllBeneath(context, kind, ownership.root), listGrantsOutside(context, outside)]),
    );
  });
}

/** Resource Graph has only the caller's own tenant. An identity of a customer can hold roles only in that customer's. */
export function listDelegatedGrants(context: ReadContext): Promise<ReadOutcome> {
  const { azure, ownership, subscriptions } = context;
  const customer = azure.delegations.get(idKey(ownership.root));
  const isInReach = (key: string) =>
    azure.delegations.has(key) && (!customer || azure.delegations.get(key) === customer);
  return listGrantsOutside(context, subscriptions.filter(isInReach));
}

async function listGrantsOutside(context: ReadContext, scopes: readonly string[]): Promise<ReadOutcome> {
  const listOne = async (scope: string): Promise<ReadOutcome> => {
    const outcome = await listWithin(context, 'grant', scope);
    const isFault = outcome.status === 'failed' && !isDenied(outcome) && outcome.code !== 'DisallowedOperation';
    return isFault ? { ...outcome, message: `${scope}: ${outcome.message}` } : FOUND;
  };
  return whole(await Promise.all(scopes.filter((scope) => !context.isExcluded(scope)).map(listOne)));
}

/** What is at a group, or anywhere in a scope of a subscription. */
async function listWithin(context: ReadContext, kind: ObjectKind, scope: string): Promise<ReadOutcome> {
  return subscriptionOf(scope) ? (await listBeneath(context, kind, scope)).outcome : listAt(context, kind, scope);
}
