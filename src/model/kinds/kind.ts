// What a kind of object must say about itself, and the parts that kinds share. Objects are in Azure's wire form, with
// Azure's own spelling of each key. Desired and live objects share these types.
//
// The *comparable form* is a body without what Azure adds, defaults or re-cases, and with the lists whose order means
// nothing keyed or sorted. Stamps hold a hash of it, so a change to it makes every deployed object look edited.

import { compareText } from '../collections.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers, sameText } from '../json.js';

export interface Kind<T extends Stored<string, object>> {
  /** In the order in which a plan shows them. */
  readonly properties: Readonly<Record<string, Property>>;
  /** What later stages rely on. An object that lacks it still loads, so that it cannot hide the rest of its list. */
  readonly required: JsonObject;
  /** The keys that Azure adds to the metadata. */
  readonly auditKeys: readonly string[];
  /** The comparable form of what stands beside `properties`. */
  envelopeForm?(object: T, spell: Spelling): JsonObject;
  /** What the body refers to. */
  references(object: T): readonly Reference[];
}

export interface Property {
  /** Puts Azure's answer into the model's spelling. */
  readonly read: Reader;
  /** The value in the comparable form. Without it, the property is never compared. */
  compare?(value: never, spell: Spelling): Json | undefined;
  /** Its name in the comparable form, if that differs. */
  readonly comparedAs?: string;
  /** Azure sets it, so it is never sent. */
  readonly readOnly?: true;
  /** Of a list of objects: the members that tell its items apart, and the rest of those that Edict knows. */
  readonly items?: { readonly knownBy: readonly string[]; readonly members: readonly string[] };
  /** The type of a property that Edict only carries: files may set it, and `import` writes it. */
  readonly passesThrough?: 'object' | 'array' | 'string' | 'boolean' | 'number';
}

/** An ID, and the version that is pinned. */
export interface Reference {
  readonly id: string;
  readonly pin?: string;
}

/** Undefined drops the value. */
export type Reader = (value: Json) => Json | undefined;

/** Gives the one spelling for all casings of a text whose case Azure ignores. */
export type Spelling = (text: string) => string;

export type ParameterValues = Readonly<Record<string, { readonly value: Json }>>;

export type Described = {
  readonly displayName?: string;
  readonly description?: string;
  readonly metadata?: JsonObject;
};

/** Who wrote a live object, and when. */
type SystemData = {
  readonly createdAt?: string;
  readonly lastModifiedAt?: string;
  readonly lastModifiedBy?: string;
  /** `User`, `Application`, `ManagedIdentity` or `Key`. */
  readonly lastModifiedByType?: string;
};

export type Stored<Name, Properties> = {
  readonly kind: Name;
  readonly id: string;
  readonly properties: Properties;
  readonly systemData?: SystemData;
};

export type Selector = { readonly kind: string; readonly in?: readonly string[]; readonly notIn?: readonly string[] };
export type ResourceSelector = { readonly name: string; readonly selectors: readonly Selector[] };

export const AUDIT_KEYS: readonly string[] = ['createdBy', 'createdOn', 'updatedBy', 'updatedOn', 'lastSyncedToArgOn'];

export const plain: Reader = (value) => value ?? undefined;

export function oneOf(...spellings: readonly string[]): Reader {
  return (value) =>
    spellings.find((spelling) => typeof value === 'string' && sameText(spelling, value)) ?? plain(value);
}

export function listOf(item: Reader): Reader {
  return (value) => (isJsonArray(value) ? value.map(item).filter((entry) => entry !== undefined) : undefined);
}

export function mapOf(item: Reader): Reader {
  return (value) => (isJsonObject(value) ? mapMembers(value, (member) => item(member ?? null)) : undefined);
}

/** An object with these typed members. Others are kept as they are. */
export function typed(plainKeys: readonly string[], readers: Readonly<Record<string, Reader>> = {}): Reader {
  const members = [...plainKeys.map((key) => [key, plain] as const), ...Object.entries(readers)];
  const known = new Map(members.map((member) => [member[0].toLowerCase(), member]));
  const convert = (member: Json | undefined, key: string): Json | undefined => {
    const read = known.get(key.toLowerCase())?.[1];
    return read ? read(member ?? null) : (member ?? null);
  };
  const spell = (key: string): string => known.get(key.toLowerCase())?.[0] ?? key;
  return (value) => (isJsonObject(value) ? mapMembers(value, convert, spell) : undefined);
}

/** A property that Edict gives no meaning. It is sent, compared and exported as it stands. */
export function passThrough(type: NonNullable<Property['passesThrough']>): Property {
  return { read: plain, compare: (value: Json | undefined) => value, passesThrough: type };
}

/** Text whose case Azure ignores. `absent` is what Azure fills in. */
export function caseless(absent?: string, read = plain): Property {
  return { read, compare: (text: string | undefined, spell) => spell(text || absent || '') };
}

export const READ_ONLY: Property = { read: plain, readOnly: true };

export const UNORDERED: Property = { read: plain, compare: unordered };

/** Azure fills in `1.*.*` for a policy that was never versioned. */
export const PIN = {
  read: plain,
  compare: (pin: string | undefined, spell: Spelling) => (!pin || pin === '1.*.*' ? undefined : spell(pin)),
};

export const VALUES = {
  read: mapOf(typed([], { value: (value) => value })),
  compare: (values: ParameterValues | undefined, spell: Spelling): JsonObject =>
    Object.fromEntries(Object.entries(values ?? {}).map(([name, given]) => [spell(name), given.value ?? null])),
};

export const SELECTORS = {
  read: listOf(typed(['kind', 'in', 'notIn'])),
  compare: (selectors: readonly Selector[] | undefined, spell: Spelling): Json | undefined =>
    selectors?.map((selector) =>
      compact({
        ...selector,
        kind: spell(selector.kind),
        in: unordered(selector.in, spell),
        notIn: unordered(selector.notIn, spell),
      }),
    ),
};

export const RESOURCE_SELECTORS: Property = {
  read: listOf(typed(['name'], { selectors: SELECTORS.read })),
  compare: (entries: readonly ResourceSelector[] | undefined, spell) =>
    entries?.map(({ name, selectors }) => compact({ name, selectors: SELECTORS.compare(selectors, spell) })),
  items: { knownBy: ['name'], members: ['selectors'] },
};

export function unordered(texts: readonly string[] | undefined, spell: Spelling): readonly string[] {
  if (!texts || texts.length < 2) return texts?.map(spell) ?? [];
  return [...new Set(texts.map(spell))].sort((a, b) => compareText(a.toLowerCase(), b.toLowerCase()));
}

/** Azure does not tell an absent member from a null or empty one. */
export function compact(form: JsonObject): JsonObject {
  return mapMembers(form, (value) => (isEmpty(value) ? undefined : value));
}

export function isEmpty(value: Json | undefined): boolean {
  if (isJsonArray(value)) return value.length === 0;
  return isJsonObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}
