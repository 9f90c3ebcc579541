// Children that are written within their parent's body. Policy judges each as a resource of its own.

import { getPath, type JsonObject, objectsIn, textIn } from '../../model/json.js';
import { unknown } from '../unknown.js';

/** By the parent's type: each list that holds children, which is also the last part of their type. */
const INLINE_CHILDREN: Readonly<Record<string, readonly string[]>> = {
  'microsoft.network/expressroutecircuits': ['authorizations', 'peerings'],
  'microsoft.network/loadbalancers': ['backendAddressPools', 'inboundNatRules'],
  'microsoft.network/networksecuritygroups': ['securityRules'],
  'microsoft.network/routetables': ['routes'],
  'microsoft.network/virtualnetworks': ['subnets', 'virtualNetworkPeerings'],
};

export function inlineListsOf(type: string): readonly string[] {
  return INLINE_CHILDREN[type.toLowerCase()] ?? [];
}

export function childrenIn(
  parent: { readonly id: string; readonly type: string },
  body: JsonObject,
  list: string,
): (JsonObject & typeof parent)[] {
  return objectsIn(getPath(body, 'properties', list)).map((item, index) => {
    const name = textIn(item, 'name') ?? unknown('its name', index);
    return { ...item, id: `${parent.id}/${list}/${name}`, type: `${parent.type}/${list}`, name };
  });
}
