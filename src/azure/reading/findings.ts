import { groupBy, memoize } from '../../model/collections.js';
import { idKey, type ObjectKind, scopeOf, subscriptionOf } from '../../model/ids.js';
import type { Grant } from '../../model/kinds/grant.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { StoredObject } from '../bodies.js';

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
    const byScope = groupBy(objects, (object) => idKey(scopeOf(object.id)));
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
    } else if (object.kind === 'grant') this.grants.set(key, object);
    else this.objects.set(key, object);
  }
}
