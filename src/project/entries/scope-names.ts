import type { ScopeName } from '../../model/declared.js';
import type { Located } from '../documents/located.js';

export function scopeName(entry: Located): ScopeName {
  return { text: String(entry.value).trim(), position: entry.position };
}

export function scopeNames(list: Located): ScopeName[] {
  return list.items().map(scopeName);
}

/** For sources whose names can only be management groups, unless the user maps one to a full ID. */
export function groupName(entry: Located): ScopeName {
  const name = scopeName(entry);
  return name.text.startsWith('/') ? name : { ...name, group: true };
}
