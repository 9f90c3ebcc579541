import { groupBy } from '../model/collections.js';
import { isGuid, nameOf, resourceGroupOf, scopeLevel, scopeOf, subscriptionOf } from '../model/ids.js';
import { type ScopeNode, ScopeTree } from '../model/scope-tree.js';
import { listed } from './wording.js';

const ROOM_FOR_A_NAME = 40;

/** Names scopes as people do (`landing-zones`, `Payments`, `Payments/legacy/kv1`), and built-ins by their titles. */
export class Places {
  readonly tree: ScopeTree;
  readonly #namesakes: ReadonlyMap<string | undefined, readonly ScopeNode[]>;
  readonly #titles: ReadonlyMap<string, string>;

  constructor(scopes: readonly ScopeNode[] = [], builtInTitles: Readonly<Record<string, string>> = {}) {
    this.#titles = new Map(Object.entries(builtInTitles));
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

  /** The display name of the built-in with this GUID, if it is known. */
  title(name: string): string | undefined {
    return this.#titles.get(name.toLowerCase());
  }

  /** A policy within a sentence, where a display name needs quotes to show where it ends. */
  policy(name: string): string {
    const label = this.title(name) ?? name;
    return label.includes(' ') ? `"${label}"` : label;
  }

  /** Up to `most` policies, or fewer where their display names are long, and a count of the rest. */
  policies(names: readonly string[], most: number): string {
    const labels = [...new Set(names)].map((name) => this.policy(name));
    let length = 0;
    const fitting = labels.filter((label) => {
      length += label.length;
      return length <= most * ROOM_FOR_A_NAME;
    });
    return listed(labels, Math.max(1, Math.min(most, fitting.length)));
  }

  #nodeName(scope: string): string {
    const name = nameOf(scope);
    const displayName = this.tree.node(scope)?.displayName;
    if (!displayName || (scopeLevel(scope) === 'managementGroup' && !isGuid(name))) return name;
    const isShared = (this.#namesakes.get(displayName) ?? []).filter(({ id }) => isGuid(nameOf(id))).length > 1;
    return isShared ? `${displayName} (${name})` : displayName;
  }
}
