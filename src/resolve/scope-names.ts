import { groupBy, memoize } from '../model/collections.js';
import { mappedGroup, type ScopeName } from '../model/declared.js';
import {
  endsInType,
  isGuid,
  managementGroupScope,
  nameOf,
  objectId,
  parseObjectId,
  sameId,
  scopeLevel,
  subscriptionScope,
  withLeadingSlash,
} from '../model/ids.js';
import { sameText } from '../model/json.js';
import { didYouMean } from '../model/nearest.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { fitsPattern, idFitsPattern } from '../model/wildcard.js';
import type { ResolveContext } from './context.js';

const SCOPE_FORMS =
  "Give a management group's name, a subscription's ID or name, SUBSCRIPTION/RESOURCE-GROUP, or a full ID.";

export function isGroup(scope: string): boolean {
  return scopeLevel(scope) === 'managementGroup';
}

/** A full ID without the stray slashes that Azure tolerates. */
export function tidyId(text: string): string {
  return withLeadingSlash(text.trim())
    .replace(/^\/+/, '/')
    .replace(/(?<=[^/])\/+$/, '');
}

/** Turns scopes as they are written into IDs. */
export class ScopeNames {
  readonly #context: ResolveContext;
  readonly #root: string;
  readonly #subscriptionsByName: ReadonlyMap<string, readonly ScopeNode[]>;
  readonly #remedies = new Map<string, string>();

  constructor(context: ResolveContext) {
    this.#context = context;
    this.#root = context.project.environment.root;
    const subscriptions = context.live.tree.nodes.filter((node) => !isGroup(node.id));
    this.#subscriptionsByName = groupBy(subscriptions, (node) => node.displayName?.toLowerCase() ?? '');
  }

  /** A full ID or a subscription's GUID is taken at its word; any other name must match exactly one scope. */
  find(name: ScopeName): string | undefined {
    if (!name.text.includes('/')) return this.#findBare(name);
    const id = tidyId(name.text);
    if (scopeLevel(id) !== undefined) return this.#mapScope(id);
    if (this.#subscriptionsByName.has(name.text.toLowerCase())) return this.#findBare(name);
    const [, subscription, group] = /^(?!\/|(?:subscriptions|providers)\/)([^/]+)\/([^/]+)$/i.exec(name.text) ?? [];
    if (subscription && !name.group) return this.#findResourceGroup({ ...name, text: subscription }, group);
    const message = `"${name.text}" is not a scope.`;
    return this.#context.diagnostics.error(name.position, 'invalid-scope', message, SCOPE_FORMS);
  }

  /** As `find`, for an entry of `notScopes`. */
  findExclusion(name: ScopeName): string | undefined {
    return endsInType(tidyId(name.text)) ? tidyId(name.text) : this.find(name);
  }

  /** The full ID of a policy object, with `groupNames` applied to the group that stores it. */
  mapObjectId(id: string): string {
    const parsed = parseObjectId(id);
    return parsed ? objectId(parsed.kind, this.#mapScope(parsed.scope), parsed.name) : id;
  }

  /** The test for a name that holds `*`. */
  matcher({ text, group }: ScopeName): (scope: string) => boolean {
    const pattern = tidyId(text);
    if (isGroup(pattern))
      return (scope) => [pattern, this.#groupNamed(nameOf(pattern))].some((id) => idFitsPattern(id, scope));
    if (text.includes('/')) return (scope) => idFitsPattern(pattern, scope);
    return (scope) => {
      if (isGroup(scope)) return idFitsPattern(this.#groupNamed(text), scope);
      const displayName = group ? undefined : this.#context.live.tree.node(scope)?.displayName;
      return displayName !== undefined && fitsPattern(text, displayName);
    };
  }

  unknown({ text, group, position, remedy: own }: ScopeName, groupId: string): undefined {
    const mapped = text.toLowerCase().endsWith(nameOf(groupId).toLowerCase())
      ? ''
      : ` ("${nameOf(groupId)}" after groupNames)`;
    const remedy = memoize(this.#remedies, text, () => {
      // A subscription in place of a group that is gone would be a far worse slip, so one must begin alike.
      const mayBeMeant = (name: string): boolean => !group && sameText(name[0], text[0]);
      const names = this.#context.live.tree.nodes.flatMap(({ id, displayName = '' }) =>
        isGroup(id) ? nameOf(id) : mayBeMeant(displayName) ? displayName : [],
      );
      return didYouMean(mapped ? nameOf(groupId) : nameOf(tidyId(text)), names, SCOPE_FORMS);
    });
    const message = `No management group or subscription under ${nameOf(this.#root)} is named "${text}"${mapped}.`;
    return this.#context.diagnostics.error(position, 'unknown-scope', message, own ?? remedy);
  }

  #findBare(name: ScopeName): string | undefined {
    const { tree, offline } = this.#context.live;
    const groupId = this.#groupNamed(name.text);
    const groups = [groupId, managementGroupScope(name.text)].filter(
      (id, index) => index === 0 || sameId(id, this.#root),
    );
    // The tenant's own root group is named by a GUID.
    const group = groups.map((id) => tree.node(id)).find((node) => node !== undefined);
    if (isGuid(name.text) && !name.group && !group) return subscriptionScope(name.text);
    if (offline) return group?.id ?? groupId;
    const subscriptions = name.group ? [] : (this.#subscriptionsByName.get(name.text.toLowerCase()) ?? []);
    const matches = [...(group ? [group] : []), ...subscriptions].map((node) => node.id);
    const inside = matches.filter((id) => tree.contains(this.#root, id));
    if (inside.length <= 1) return inside[0] ?? matches[0] ?? this.unknown(name, groupId);
    const message = `"${name.text}" names ${inside.length} scopes: ${inside.join(', ')}.`;
    const remedy = 'Give the full ID of the one you mean.';
    return this.#context.diagnostics.error(name.position, 'ambiguous-scope', message, remedy);
  }

  /** "Payments/app", as plans print it. */
  #findResourceGroup(subscription: ScopeName, name: string | undefined): string | undefined {
    const text = /\(([\da-f-]{36})\)$/i.exec(subscription.text)?.[1] ?? subscription.text;
    const namesakes = (this.#subscriptionsByName.get(text.toLowerCase()) ?? []).map(({ id }) => id);
    const isOpen = this.#context.live.offline && namesakes.length === 0;
    // Offline a subscription's name cannot be looked up, so it stands in for its ID.
    const above = isOpen
      ? subscriptionScope(text)
      : namesakes.length === 1
        ? namesakes[0]
        : this.#findBare({ ...subscription, text });
    if (above === undefined || !isGroup(above)) return above && `${above}/resourceGroups/${name}`;
    const message = `"${subscription.text}/${name}" is not a scope: ${text} is a management group.`;
    return this.#context.diagnostics.error(subscription.position, 'invalid-scope', message, SCOPE_FORMS);
  }

  #groupNamed(name: string): string {
    return mappedGroup(name, this.#context.project.environment);
  }

  #mapScope(scope: string): string {
    if (!isGroup(scope)) return scope;
    const { tree } = this.#context.live;
    const isOwn = tree.contains(this.#root, scope) || tree.contains(scope, this.#root);
    return isOwn ? scope : this.#groupNamed(nameOf(scope));
  }
}
