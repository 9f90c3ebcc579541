// What the reads of one tenant share: the objects seen so far, and the answers that may be used again.

import { groupBy, memoize } from '../../model/collections.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { idKey, type ObjectKind, scopeKeyOf, subscriptionOf } from '../../model/ids.js';
import type { Grant } from '../../model/kinds/grant.js';
import { isGrant, type PolicyObject } from '../../model/kinds/index.js';
import type { ScopeTree } from '../../model/scope-tree.js';
import type { Ownership } from '../../model/stamp.js';
import type { StoredObject } from '../bodies.js';
import type { Azure } from '../client.js';

export interface ReadContext {
  readonly azure: Azure;
  readonly signal: AbortSignal | undefined;
  readonly ownership: Ownership;
  readonly tree: ScopeTree;
  /** The keys of all the enabled subscriptions that the caller can see. */
  readonly subscriptions: readonly string[];
  /** The kinds that Resource Graph is not asked about. It grows if a table is refused. */
  readonly unindexed: Set<ObjectKind>;
  readonly cache: LiveCache;
  readonly answers: Answers;
  readonly diagnostics: Diagnostic[];
  readonly excludedReferrers: Map<string, string[]>;
  /** Whether a scope is at or below an excluded one. */
  isExcluded(scope: string): boolean;
}

/** Lets several reads share the answer to one request, for as long as it can be taken as current. */
export class Answers {
  readonly #held = new Map<string, Promise<unknown>>();

  once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    return memoize(this.#held, question.toLowerCase(), ask) as Promise<T>;
  }

  has(question: string): boolean {
    return this.#held.has(question.toLowerCase());
  }

  forget(): void {
    this.#held.clear();
  }
}

/** From this many questions about one subscription on, it is cheaper to list the whole of it. */
export const WORTH_SHARING = 3;

/** What Resource Manager has shown so far. The answer to a GET overrules any list, earlier or later. */
export class LiveCache {
  readonly objects = new Map<string, PolicyObject>();
  readonly grants = new Map<string, Grant>();
  /** Objects that a single 404 called absent, and that a list has shown since. */
  readonly disputed = new Map<string, string>();
  readonly #verdicts = new Map<string, 'firm' | 'unchallenged'>();
  /** The keys that lists have shown: by kind and group or subscription, then by scope. */
  readonly #listed = new Map<string, Map<string, readonly string[]>>();

  get(id: string): StoredObject | undefined {
    const key = idKey(id);
    return this.objects.get(key) ?? this.grants.get(key);
  }

  /** Whether GETs have settled the matter. */
  isSettled(id: string): boolean {
    return this.#verdicts.get(idKey(id)) === 'firm';
  }

  isListed(kind: ObjectKind, scope: string): boolean {
    return this.#scopesNear(kind, scope).has(idKey(scope));
  }

  settle(id: string, object: StoredObject | undefined, verdict: 'firm' | 'unchallenged'): void {
    const key = idKey(id);
    this.#verdicts.set(key, verdict);
    this.disputed.delete(key);
    this.#hold(key, object);
  }

  /** A write has outdated what a GET said. */
  unsettle(id: string): void {
    this.#verdicts.delete(idKey(id));
  }

  /** Takes a list of all that is at exactly this scope, in place of any earlier one. */
  takeList(kind: ObjectKind, scope: string, objects: readonly StoredObject[]): void {
    const scopes = this.#scopesNear(kind, scope);
    for (const key of scopes.get(idKey(scope)) ?? []) if (!this.#verdicts.has(key)) this.#hold(key, undefined);
    scopes.set(
      idKey(scope),
      objects.map((object) => idKey(object.id)),
    );
    for (const object of objects) {
      const key = idKey(object.id);
      const verdict = this.#verdicts.get(key);
      if (verdict === undefined) this.#hold(key, object);
      else if (verdict === 'unchallenged') this.disputed.set(key, object.id);
    }
  }

  /** Takes a list of all that is at and below a scope in a subscription. */
  takeDeepList(kind: ObjectKind, top: string, objects: readonly StoredObject[]): void {
    const byScope = groupBy(objects, (object) => scopeKeyOf(object.id));
    // That a list of grants reaches down is not documented, so its silence about a scope says nothing.
    const earlier = kind === 'grant' ? [] : [...this.#scopesNear(kind, top).keys()];
    const covered = earlier.filter((scope) => scope.startsWith(`${idKey(top)}/`));
    for (const scope of new Set([idKey(top), ...covered, ...byScope.keys()])) {
      this.takeList(kind, scope, byScope.get(scope) ?? []);
    }
  }

  #scopesNear(kind: ObjectKind, scope: string): Map<string, readonly string[]> {
    return memoize(this.#listed, `${kind} ${idKey(subscriptionOf(scope) ?? scope)}`, () => new Map());
  }

  #hold(key: string, object: StoredObject | undefined): void {
    if (object === undefined) {
      this.objects.delete(key);
      this.grants.delete(key);
    } else if (isGrant(object)) this.grants.set(key, object);
    else this.objects.set(key, object);
  }
}
