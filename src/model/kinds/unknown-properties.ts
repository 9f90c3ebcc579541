// A PUT replaces the whole object, and Azure gains properties faster than Edict learns of them. So whatever a live
// object has that Edict does not know goes back with each write.
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers } from '../json.js';
import { kindOf, type PolicyObject } from './index.js';
import type { Property } from './kind.js';

const DESCRIBING = ['displayName', 'description', 'metadata'];

/** `body` itself, unless `live` has something to add. */
export function withUnknownProperties<T extends PolicyObject>(body: T, live: PolicyObject | undefined): T {
  if (live === undefined) return body;
  const known = kindOf(body.kind).properties;
  const wanted = body.properties as JsonObject;
  const added = mapMembers(live.properties as JsonObject, (value, name) => {
    if (!Object.hasOwn(known, name)) return DESCRIBING.includes(name) ? undefined : (value ?? undefined);
    const { items } = known[name] as Property;
    return items && withUnknownMembers(wanted[name], value, items);
  });
  return Object.keys(added).length === 0 ? body : { ...body, properties: { ...body.properties, ...added } };
}

/** Undefined if no item of the list gains anything. */
function withUnknownMembers(
  wanted: Json | undefined,
  live: Json | undefined,
  { knownBy, members }: NonNullable<Property['items']>,
): Json | undefined {
  if (!isJsonArray(wanted) || !isJsonArray(live)) return undefined;
  const isKnown = (name: string): boolean => members.includes(name) || knownBy.includes(name);
  const bearers = live.filter(isJsonObject).filter((item) => !Object.keys(item).every(isKnown));
  if (bearers.length === 0) return undefined;
  const keyOf = (item: JsonObject): string => JSON.stringify(knownBy.map((name) => item[name] || '')).toLowerCase();
  const unknown = new Map(
    bearers.map((item) => [
      keyOf(item),
      mapMembers(item, (value, name) => (isKnown(name) ? undefined : (value ?? undefined))),
    ]),
  );
  return wanted.filter(isJsonObject).map((item) => ({ ...item, ...unknown.get(keyOf(item)) }));
}
