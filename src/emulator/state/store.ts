import { memoize } from '../../model/collections.js';
import { idKey, roleGuid, subscriptionOf } from '../../model/ids.js';
import { addressOf, pathAbove } from '../address.js';
import {
  type Assignment,
  type Body,
  type Exemption,
  type Grant,
  type GrantProperties,
  type Policy,
  type TreeNode,
  TYPES,
  typeOf,
} from '../bodies.js';

/** Who is looking: a GET, a list or reference check, or Resource Graph. */
export type Consistency = 'current' | 'lagged' | 'graph';

/** One state of an object, and the time from which each sort of read shows it. No body means deleted. */
interface Revision {
  readonly body: Body | undefined;
  readonly lagged: number;
  graph: number;
}

interface History {
  readonly key: string;
  readonly indexKeys: readonly string[];
  revisions: Revision[];
}

/** The names of the indexes that every object is filed in. */
export const indexKey = {
  ofType: (type: string): string => type,
  at: (type: string, parent: string): string => `${type}@${idKey(parent)}`,
  /** At any depth inside a subscription, resource group or resource. */
  under: (type: string, container: string): string => `${type}#${idKey(container)}`,
  allIn: (subscription: string): string => `#${idKey(subscription)}`,
};

/** Keys of the referrer index for things that have no resource ID. */
export const referenceTo = {
  identityOf: (principalId: string): string => `identity:${principalId}`,
  grantsOf: (principalId: string): string => `grants:${principalId}`,
  role: (roleDefinitionId: string): string => `role:${roleGuid(roleDefinitionId)}`,
  grantName: (name: string): string => `grant-name:${name}`,
  grantContent: (scope: string, { principalId, roleDefinitionId = '' }: GrantProperties): string =>
    `grant:${scope}|${principalId}|${roleGuid(roleDefinitionId)}`,
};

const references = new WeakMap<Body, ReadonlySet<string>>();

/** Every object with its recent history, indexed by place and by what it refers to. */
export class Store {
  readonly #now: () => number;
  readonly #entries = new Map<string, History>();
  readonly #indexKeys = new Map<string, Set<History>>();
  readonly #referrers = new Map<string, Set<History>>();
  readonly #counts = new Map<string, number>();
  #changes = 0;
  #lagEndsAt = Number.NEGATIVE_INFINITY;

  constructor(now: () => number) {
    this.#now = now;
  }

  get changes(): number {
    return this.#changes;
  }

  get isLagging(): boolean {
    return this.#now() < this.#lagEndsAt;
  }

  /** An infinite `graphLag` leaves the earlier body in Resource Graph as a ghost. */
  write(id: string, body: Body | undefined, lag = 0, graphLag = 0): void {
    const key = idKey(id);
    const history = this.#entries.get(key) ?? this.#add(key);
    const growth = Number(body !== undefined) - Number(history.revisions.at(-1)?.body !== undefined);
    for (const name of growth === 0 ? [] : history.indexKeys) this.#counts.set(name, this.count(name) + growth);
    for (const target of referencesOf(body)) addToIndex(this.#referrers, target, history);
    const due = (delay: number): number => (delay > 0 ? this.#now() + delay : Number.NEGATIVE_INFINITY);
    history.revisions.push({ body, lagged: due(lag), graph: due(graphLag) });
    this.#lagEndsAt = Math.max(this.#lagEndsAt, due(lag));
    this.#changes++;
    this.#forgetOldRevisions(history);
  }

  get(id: string, consistency: Consistency): Body | undefined {
    const history = this.#entries.get(idKey(id));
    return history && this.#seen(history, consistency);
  }

  list(name: string, consistency: Consistency): Body[] {
    return this.#allSeen(this.#indexKeys.get(name) ?? [], consistency);
  }

  all(consistency: Consistency): Body[] {
    return this.#allSeen(this.#entries.values(), consistency);
  }

  /** How many objects an index holds now. */
  count(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  referrers(target: string, consistency: Consistency): Body[] {
    const key = idKey(target);
    return this.#allSeen(this.#referrers.get(key) ?? [], consistency).filter((body) => referencesOf(body).has(key));
  }

  /** An object that has stopped referring to the target, but so recently that Azure may not have noticed. */
  recentReferrer(target: string): Body | undefined {
    const key = idKey(target);
    for (const history of this.#referrers.get(key) ?? []) {
      const recent = history.revisions.slice(Math.max(0, this.#position(history, 'lagged')));
      const holder = recent.find(({ body }) => referencesOf(body).has(key));
      if (holder) return holder.body;
    }
    return undefined;
  }

  catchUpGraph(): void {
    for (const history of [...this.#entries.values()]) {
      for (const revision of history.revisions) revision.graph = Number.NEGATIVE_INFINITY;
      this.#forgetOldRevisions(history);
    }
    this.#changes++;
  }

  #add(key: string): History {
    const history: History = { key, indexKeys: indexKeysOf(key), revisions: [] };
    this.#entries.set(key, history);
    for (const name of history.indexKeys) addToIndex(this.#indexKeys, name, history);
    return history;
  }

  #position({ revisions }: History, consistency: Consistency): number {
    if (consistency === 'current') return revisions.length - 1;
    const now = this.#now();
    return revisions.findLastIndex((revision) => revision[consistency] <= now);
  }

  #seen(history: History, consistency: Consistency): Body | undefined {
    return history.revisions[this.#position(history, consistency)]?.body;
  }

  #allSeen(entries: Iterable<History>, consistency: Consistency): Body[] {
    const bodies: Body[] = [];
    for (const history of entries) {
      const body = this.#seen(history, consistency);
      if (body) bodies.push(body);
    }
    return bodies;
  }

  #forgetOldRevisions(history: History): void {
    const oldestShown = Math.min(this.#position(history, 'lagged'), this.#position(history, 'graph'));
    for (const { body } of history.revisions.splice(0, Math.max(0, oldestShown))) {
      for (const target of referencesOf(body)) {
        const stillHeld = history.revisions.some((revision) => referencesOf(revision.body).has(target));
        if (!stillHeld) this.#referrers.get(target)?.delete(history);
      }
    }
    if (history.revisions.some(({ body }) => body !== undefined)) return;
    this.#entries.delete(history.key);
    for (const name of history.indexKeys) this.#indexKeys.get(name)?.delete(history);
  }
}

/** The keys of everything that a body points at. */
export function referencesOf(body: Body | undefined): ReadonlySet<string> {
  if (body === undefined) return new Set();
  return memoize(references, body, () => new Set(targetsOf(body).flatMap((target) => (target ? [idKey(target)] : []))));
}

function indexKeysOf(id: string): string[] {
  const { type, parent } = addressOf(id);
  const subscription = subscriptionOf(id);
  const indexKeys = [indexKey.ofType(type), indexKey.at(type, parent)];
  if (subscription === undefined) return indexKeys;
  return [
    ...indexKeys,
    indexKey.allIn(subscription),
    ...(parent ? [parent, ...pathAbove(parent)] : []).map((container) => indexKey.under(type, container)),
  ];
}

function addToIndex(index: Map<string, Set<History>>, name: string, history: History): void {
  memoize(index, name, () => new Set<History>()).add(history);
}

function identityReferences(principalId: unknown): string[] {
  return typeof principalId === 'string' ? [referenceTo.identityOf(principalId)] : [];
}

function grantReferences({ name, properties }: Grant): string[] {
  return [
    referenceTo.grantsOf(properties.principalId ?? ''),
    referenceTo.role(properties.roleDefinitionId ?? ''),
    referenceTo.grantName(name),
    referenceTo.grantContent(properties.scope ?? '', properties),
  ];
}

function targetsOf(body: Body): (string | undefined)[] {
  switch (typeOf(body)) {
    case TYPES.set:
    case `${TYPES.set}/versions`:
      return (body as Policy).properties.policyDefinitions?.map((member) => member.policyDefinitionId) ?? [];
    case TYPES.assignment:
      return [(body as Assignment).properties.policyDefinitionId, ...identityReferences(body.identity?.principalId)];
    case TYPES.exemption:
    case TYPES.enrollment:
    case TYPES.attestation:
      return [(body as Exemption).properties.policyAssignmentId];
    case TYPES.grant:
      return grantReferences(body as Grant);
    case TYPES.userIdentity:
      return identityReferences(body.properties.principalId);
    case TYPES.group:
    case TYPES.subscription:
      return [(body as TreeNode).properties.parent];
    default:
      return [];
  }
}
