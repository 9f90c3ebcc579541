import { addTo, memoize } from './collections.js';
import { endsInType, idKey, subscriptionOf } from './ids.js';

/** A management group or a subscription. What lies inside a subscription follows from its ID. */
export interface ScopeNode {
  readonly id: string;
  /** Absent at the highest group that is known. */
  readonly parent?: string;
  readonly displayName?: string;
  /** A subscription that is cancelled or disabled, and so takes no writes. */
  readonly disabled?: boolean;
}

export class ScopeTree {
  readonly nodes: readonly ScopeNode[];
  readonly #byKey: ReadonlyMap<string, ScopeNode>;
  readonly #children = new Map<string, ScopeNode[]>();
  readonly #lineages = new Map<string, readonly string[]>();
  readonly #subscriptions = new Map<string, readonly string[]>();

  constructor(nodes: readonly ScopeNode[]) {
    this.nodes = nodes;
    this.#byKey = new Map(nodes.map((node) => [idKey(node.id), node]));
    for (const node of nodes) if (node.parent !== undefined) addTo(this.#children, idKey(node.parent), node);
  }

  node(scope: string): ScopeNode | undefined {
    return this.#byKey.get(idKey(scope));
  }

  /** Whether the scope's place is known: it is a node, or lies inside a subscription that is. */
  knows(scope: string): boolean {
    return this.node(subscriptionOf(scope) ?? scope) !== undefined;
  }

  children(scope: string): readonly ScopeNode[] {
    return this.#children.get(idKey(scope)) ?? [];
  }

  /** The groups and subscriptions strictly below a scope, parents first. */
  descendants(scope: string): readonly ScopeNode[] {
    return this.children(scope).flatMap((child) => [child, ...this.descendants(child.id)]);
  }

  /** The keys of the subscriptions under a management group, or else of the one that the scope lies in. */
  subscriptionsAt(scope: string): readonly string[] {
    return memoize(this.#subscriptions, idKey(scope), () => {
      const own = subscriptionOf(scope);
      return own ? [idKey(own)] : this.children(scope).flatMap(({ id }) => this.subscriptionsAt(id));
    });
  }

  /** The same for several scopes, with each key once. */
  subscriptionsAtAny(scopes: readonly string[]): readonly string[] {
    if (scopes.length === 1) return this.subscriptionsAt(scopes[0] as string);
    return [...new Set(scopes.flatMap((scope) => this.subscriptionsAt(scope)))];
  }

  /** The keys of a scope and of everything above it, nearest first, ending with the tenant's. */
  lineage(scope: string): readonly string[] {
    return this.#lineages.get(scope) ?? memoize(this.#lineages, scope, () => this.#lineageOf(scope));
  }

  /** Whether `scope` is `ancestor` or lies below it. */
  contains(ancestor: string, scope: string): boolean {
    return this.lineage(scope).includes(idKey(ancestor));
  }

  #lineageOf(scope: string): readonly string[] {
    const key = idKey(scope);
    if (key !== scope) return this.lineage(key);
    return key === '' ? [key] : [key].concat(this.lineage(this.#parentKey(key)));
  }

  #parentKey(key: string): string {
    const subscription = subscriptionOf(key);
    if (subscription === undefined || subscription === key) return this.#byKey.get(key)?.parent ?? '';
    const last = endsInType(key) ? /\/[^/]*$/ : /\/[^/]*\/[^/]*$|\/[^/]*$/;
    return key.replace(last, '').replace(/\/providers\/[^/]+$/, '');
  }
}
