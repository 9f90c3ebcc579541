// What people call objects and scopes. Whatever is printed this way can be typed back.

import { groupBy, memoize, uniqueBy } from './collections.js';
import {
  addressOf,
  idKey,
  isGuid,
  isNamed,
  nameOf,
  POLICY_KINDS,
  parseObjectId,
  resourceGroupOf,
  sameId,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from './ids.js';
import { sameText } from './json.js';
import type { Read } from './live.js';
import type { ScopeNode, ScopeTree } from './scope-tree.js';

export interface Titled {
  readonly id: string;
  readonly properties: { readonly displayName?: string };
}

const KIND_FIRST = new RegExp(`^(${POLICY_KINDS.join('|')}) `, 'i');
const namesakes = new WeakMap<ScopeTree, ReadonlyMap<string | undefined, readonly ScopeNode[]>>();

/** It needs no quotes in a stamp or a shell. */
export function isPlainName(name: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(name);
}

/** The portal names things with a GUID, or with 24 hex digits. */
export function isGenerated(name: string): boolean {
  return /^[0-9a-f-]{20,}$/i.test(name);
}

/** What a person would call an object. */
export function titleOf({ id, properties }: Titled): string {
  return (isGenerated(nameOf(id)) && properties.displayName) || nameOf(id);
}

/** By lower-case name, of those with a generated one. Undefined if there are none. */
export function displayNamesOf(objects: readonly Titled[]): Record<string, string> | undefined {
  const titled = objects.filter((each) => titleOf(each) !== nameOf(each.id));
  return titled.length > 0
    ? Object.fromEntries(titled.map((each) => [nameOf(idKey(each.id)), titleOf(each)]))
    : undefined;
}

/** `landing-zones`, `Payments`, `Payments/legacy/kv1`. */
export function scopeLabel(scope: string, tree: ScopeTree): string {
  const level = scopeLevel(scope);
  if (level === undefined) return scope;
  if (level === 'tenant') return 'the tenant';
  const name = nameOf(scope);
  if (level === 'resourceGroup' || level === 'resource')
    return `${scopeLabel((level === 'resource' && resourceGroupOf(scope)) || (subscriptionOf(scope) ?? ''), tree)}/${addressOf(scope)?.names.join('/') ?? name}`;
  const displayName = tree.node(scope)?.displayName;
  if (!displayName || (level === 'managementGroup' && !isGuid(name))) return name;
  const alike = memoize(namesakes, tree, () => groupBy(tree.nodes, (node) => node.displayName)).get(displayName) ?? [];
  return alike.filter(({ id }) => isGuid(nameOf(id))).length > 1 ? `${displayName} (${name})` : displayName;
}

/** A name or display name, and perhaps the scope that was written after it. */
interface Reading {
  readonly name: string;
  readonly scope?: string;
}

/** The ways to read a text such as `assignment "Deny public IPs" at corp`, the plainest first. */
function readingsOf(text: string): Reading[] {
  const bare = (name: string): string => /^".*" \(([^()]+)\)$/.exec(name)?.[1] ?? name.replace(/^"(.*)"$/, '$1');
  return [...new Set([text.trim(), text.trim().replace(KIND_FIRST, '')])].flatMap((whole) => [
    { name: bare(whole) },
    ...[...whole.matchAll(/ at /g)].map(({ index }) => ({
      name: bare(whole.slice(0, index)),
      scope: whole.slice(index + ' at '.length),
    })),
  ]);
}

/** What must be read for `objectsNamed` to find what a text names. */
export function readsToFind(text: string): Read[] {
  return parseObjectId(text)
    ? [{ what: 'object', id: text }]
    : readingsOf(text).map(({ name }) => ({ what: 'called', id: name }));
}

/** The objects that a text names: by ID or name, or failing that by display name. */
export function objectsNamed<T extends Titled>(text: string, objects: readonly T[], tree: ScopeTree): T[] {
  for (const { name, scope } of readingsOf(text)) {
    const isThere = ({ id }: T): boolean =>
      scope === undefined || sameId(scope, scopeOf(id)) || sameText(scope, scopeLabel(scopeOf(id), tree));
    for (const fits of [
      (each: T) => isNamed(each.id, name),
      (each: T) => sameText(each.properties.displayName, name),
    ]) {
      const found = objects.filter((each) => fits(each) && isThere(each));
      if (found.length > 0) return uniqueBy(found, ({ id }) => idKey(id));
    }
  }
  return [];
}

/** For code that knows only names and IDs: any other way to name an object becomes its ID. */
export function asNamesOrIds(texts: readonly string[], objects: readonly Titled[], tree: ScopeTree): string[] {
  return texts.flatMap((text) => {
    const named = objectsNamed(text, objects, tree).map(({ id }) => id);
    return named.every((id) => isNamed(id, text)) ? text : named;
  });
}

/** A flag splits its value at commas, which a display name may hold. This puts such names together again. */
export function rejoined(pieces: readonly string[], isName: (text: string) => boolean): string[] {
  const [first, ...rest] = pieces;
  if (first === undefined) return [];
  for (let count = isName(first) ? 0 : 1; count > 0 && count <= rest.length; count++) {
    const whole = [', ', ','].map((comma) => pieces.slice(0, count + 1).join(comma)).find(isName);
    if (whole !== undefined) return [whole, ...rejoined(rest.slice(count), isName)];
  }
  return [first, ...rejoined(rest, isName)];
}

/** For a remedy that lists what a name could mean. Each can be typed back. */
export function choicesAmong(objects: readonly Titled[], tree: ScopeTree): string {
  return objects.map(({ id }) => `"${nameOf(id)} at ${scopeLabel(scopeOf(id), tree)}"`).join(', ');
}
