import { type Environment, mappedGroup, type ScopeName } from '../../model/declared.js';
import { managementGroupScope, sameId } from '../../model/ids.js';
import type { Located } from '../documents/located.js';

export function scopeName(entry: Located): ScopeName {
  return { text: entry.text.trim(), position: entry.position };
}

export function scopeNames(list: Located): ScopeName[] {
  return list.items().map(scopeName);
}

/** For sources whose names can only be management groups, unless the user maps one to a full ID. */
export function groupName(entry: Located): ScopeName {
  const name = scopeName(entry);
  return name.text.startsWith('/') ? name : { ...name, group: true };
}

/** For sources that compute with a group's ID, and so need it before the tenant is read. */
export function groupIdOf(name: string, environment: Environment): string {
  if (name.startsWith('/')) return name;
  return sameId(managementGroupScope(name), environment.root) ? environment.root : mappedGroup(name, environment);
}
