import { groupBy } from '../model/collections.js';
import { isGuid, nameOf, resourceGroupOf, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { type ScopeNode, ScopeTree } from '../model/scope-tree.js';

/** Names scopes as people do: `landing-zones`, `Payments`, `Payments/legacy`, `Payments/legacy/kv1`. */
export class Places {
  readonly tree: ScopeTree;
  readonly #namesakes: ReadonlyMap<string | undefined, readonly ScopeNode[]>;

  constructor(scopes: readonly ScopeNode[] = []) {
    this.tree = new ScopeTree(scopes);
    this.#namesakes = groupBy(scopes, (node) => node.displayName);
  }

  name(scope: string): string {
    const level = scopeLevel(scope);
    if (level === undefined) return scope;
    if (level === 'tenant') return 'the tenant';
    if (level === 'managementGroup' || level === 'subscription') return this.#nodeName(scope);
    return `${this.name((level === 'resource' && resourceGroupOf(scope)) || (subscriptionOf(scope) ?? ''))}/${nameOf(scope)}`;
  }

  /** "diagnostics at landing-zones", given an object's ID. */
  object(id: string): string {
    return `${nameOf(id)} at ${this.name(scopeOf(id))}`;
  }

  #nodeName(scope: string): string {
    const name = nameOf(scope);
    const displayName = this.tree.node(scope)?.displayName;
    if (!displayName || (scopeLevel(scope) === 'managementGroup' && !isGuid(name))) return name;
    const isShared = (this.#namesakes.get(displayName) ?? []).filter(({ id }) => isGuid(nameOf(id))).length > 1;
    return isShared ? `${displayName} (${name})` : displayName;
  }
}
