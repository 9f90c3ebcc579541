import { memoize } from '../model/collections.js';
import { idKey } from '../model/ids.js';

/** A path of Resource Manager, taken apart. */
export interface Address {
  readonly id: string;
  /** As spelled in the path, such as `Microsoft.Network/virtualNetworks/subnets`. */
  readonly spelledType: string;
  /** In lower case. */
  readonly type: string;
  /** Absent for a collection or an action. */
  readonly name: string | undefined;
  /** What holds it: a scope, or the resource that it is a child of. Empty at the tenant. */
  readonly parent: string;
  /** What comes before the last provider namespace. */
  readonly scope: string;
}

/** The same few scopes are taken apart again and again. */
const recent = new Map<string, Address>();
const MAX_RECENT = 10_000;

export function addressOf(path: string): Address {
  if (recent.size >= MAX_RECENT) recent.clear();
  return memoize(recent, path, () => parseAddress(path));
}

/** A path is pairs of segments, where the pair `providers/NAMESPACE` starts a new type. */
function parseAddress(path: string): Address {
  const segments = path.split('/').filter((segment) => segment !== '');
  const upTo = (end: number): string => (end === 0 ? '' : `/${segments.slice(0, end).join('/')}`);
  let types = ['Microsoft.Resources'];
  let [scopeEnd, parentEnd] = [0, 0];
  let name: string | undefined;
  for (let index = 0; index < segments.length; index += 2) {
    const word = segments[index] ?? '';
    name = segments[index + 1];
    if (word.toLowerCase() === 'providers' && name !== undefined && index + 2 < segments.length) {
      types = [name];
      scopeEnd = index;
    } else {
      parentEnd = types.length === 1 ? scopeEnd : index;
      types.push(word);
    }
  }
  const spelledType = types.join('/');
  const [id, parent, scope] = [upTo(segments.length), upTo(parentEnd), upTo(scopeEnd)];
  return { id, spelledType, type: spelledType.toLowerCase(), name, parent, scope };
}

/** The IDs that hold this one by its path, nearest first. */
export function pathAbove(id: string): string[] {
  const { parent } = addressOf(id);
  return parent === '' ? [] : [parent, ...pathAbove(parent)];
}

/** Whether `id` is `container` or lies inside it by its path. */
export function liesWithin(id: string, container: string): boolean {
  return `${idKey(id)}/`.startsWith(`${idKey(container)}/`);
}
