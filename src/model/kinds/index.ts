// The kinds of policy object as one table, and all that is asked of an object whatever its kind.

import { memoize } from '../collections.js';
import { idKey, POLICY_KINDS, type PolicyKind } from '../ids.js';
import { hashOf, isJsonObject, type Json, type JsonObject, mapMembers, withoutKeys } from '../json.js';
import { ASSIGNMENT, type Assignment, PORTAL_KEYS } from './assignment.js';
import { DEFINITION, type Definition } from './definition.js';
import { ENROLLMENT, type Enrollment } from './enrollment.js';
import { EXEMPTION, type Exemption } from './exemption.js';
import { compact, isEmpty, type Kind, type Property, type Reader, type Spelling, typed } from './kind.js';
import { type PolicySet, SET } from './set.js';

/** What can be assigned. */
export type Policy = Definition | PolicySet;
/** What ties a scope to an assignment. */
export type Attachment = Exemption | Enrollment;
export type PolicyObject = Policy | Assignment | Attachment;

/** How many objects there are of each kind. Enrollments are left out if there are none. */
export type Counts = Readonly<Record<'definitions' | 'sets' | 'assignments' | 'exemptions', number>> & {
  readonly enrollments?: number;
};

export type ObjectOf<K extends PolicyKind> = Extract<PolicyObject, { kind: K }>;

/** The key of the metadata that holds our stamp. */
export const STAMP_KEY = 'edict';

const KINDS: { readonly [K in PolicyKind]: Kind<ObjectOf<K>> } = {
  definition: DEFINITION,
  set: SET,
  assignment: ASSIGNMENT,
  exemption: EXEMPTION,
  enrollment: ENROLLMENT,
};

export function kindOf(kind: PolicyKind): Kind<PolicyObject> {
  return KINDS[kind];
}

function isOf<K extends PolicyKind>(kind: K) {
  return (object: { readonly kind: string } | undefined): object is ObjectOf<K> => object?.kind === kind;
}

export const isDefinition = isOf('definition');
export const isSet = isOf('set');
export const isAssignment = isOf('assignment');
export const isExemption = isOf('exemption');
export const isEnrollment = isOf('enrollment');

export function isAttachment(object: { readonly kind: string } | undefined): object is Attachment {
  const kind = object?.kind;
  return kind === 'exemption' || kind === 'enrollment';
}

/** For a role assignment, and for a step or change that is about one. */
export function isGrant<T extends { readonly kind: string }>(value: T): value is Extract<T, { kind: 'grant' }> {
  return value.kind === 'grant';
}

export function isPolicy(object: PolicyObject | undefined): object is Policy {
  return isDefinition(object) || isSet(object);
}

/** The IDs that an object's body refers to. */
export function referencesOf(object: PolicyObject): readonly string[] {
  return kindOf(object.kind)
    .references(object)
    .map(({ id }) => id);
}

const keysReferredTo = new WeakMap<PolicySet, ReadonlySet<string>>();

/** The same as `idKey`s. Those of a set are kept, as it may have hundreds and be asked about at every step. */
export function keysReferredToBy(object: PolicyObject): ReadonlySet<string> {
  const keys = (): ReadonlySet<string> => new Set(referencesOf(object).map(idKey));
  return isSet(object) ? memoize(keysReferredTo, object, keys) : keys();
}

export function withProperties<T extends PolicyObject>(object: T, properties: Partial<T['properties']>): T {
  // Here and below, not a spread: Node 20 gives each spread copy a hidden class of its own, which slows large plans.
  return Object.assign({}, object, { properties: Object.assign({}, object.properties, properties) });
}

/** The same object, if it has none of the properties that Azure sets. */
export function withoutReadOnly<T extends PolicyObject>(object: T): T {
  const { properties } = KINDS[object.kind];
  const set = Object.keys(object.properties).filter((name) => properties[name]?.readOnly);
  return set.length === 0 ? object : { ...object, properties: withoutKeys(object.properties as JsonObject, set) };
}

/** The name and type of each property of a kind that Edict only carries. */
export function passedThrough(kind: PolicyKind): [string, NonNullable<Property['passesThrough']>][] {
  return Object.entries(KINDS[kind].properties).flatMap(([name, { passesThrough }]) =>
    passesThrough ? [[name, passesThrough]] : [],
  );
}

const readers = new Map<PolicyKind, Reader>();

/** Azure's `properties`, in the model's spelling. Members that Edict does not know are kept. */
export function readProperties(kind: PolicyKind, properties: JsonObject): JsonObject {
  const read = memoize(readers, kind, () => {
    const own = Object.entries(KINDS[kind].properties).map(([name, property]) => [name, property.read]);
    return typed(['displayName', 'description', 'metadata'], Object.fromEntries(own));
  });
  return Object.assign({}, KINDS[kind].required, read(properties) as JsonObject);
}

const lowerCase: Spelling = (text) => text.toLowerCase();

const formsOfPolicies = new WeakMap<Policy['properties'], JsonObject>();

/** That of a policy is kept, as it is large and several stages ask for it. */
export function comparableForm(object: PolicyObject, spell: Spelling = lowerCase): JsonObject {
  if (!isPolicy(object) || spell !== lowerCase) return formOf(object, spell);
  return memoize(formsOfPolicies, object.properties, () => formOf(object, spell));
}

function formOf(object: PolicyObject, spell: Spelling): JsonObject {
  const { displayName, description, metadata } = object.properties;
  const form: Form = {};
  addUnlessEmpty(form, 'displayName', displayName);
  addUnlessEmpty(form, 'description', description);
  addUnlessEmpty(form, 'metadata', metadata && authoredMetadata(object));
  return addSubstance(form, object, spell);
}

/** The metadata without our stamp and what Azure adds. */
export function authoredMetadata({ kind, properties: { metadata = {} } }: PolicyObject): JsonObject {
  const isAdded = (key: string) => key === STAMP_KEY || KINDS[kind].auditKeys.includes(key);
  return mapMembers(metadata, (value, key) => (value === null || isAdded(key) ? undefined : value));
}

/** The comparable form without the names, descriptions and metadata that no other object depends on. */
export function substanceOf(object: PolicyObject, spell: Spelling = lowerCase): JsonObject {
  return addSubstance({}, object, spell);
}

type Form = Record<string, Json | undefined>;

const comparedProperties = new Map<
  PolicyKind,
  readonly (Required<Pick<Property, 'compare' | 'comparedAs'>> & { name: string })[]
>(
  POLICY_KINDS.map((kind) => [
    kind,
    Object.entries(KINDS[kind].properties).flatMap(([name, { compare, comparedAs = name }]) =>
      compare ? { name, compare, comparedAs } : [],
    ),
  ]),
);

function addSubstance(form: Form, object: PolicyObject, spell: Spelling): Form {
  const properties = object.properties as JsonObject;
  for (const { name, compare, comparedAs } of comparedProperties.get(object.kind) ?? [])
    addUnlessEmpty(form, comparedAs, compare(properties[name] as never, spell));
  const envelope = kindOf(object.kind).envelopeForm?.(object, spell);
  for (const name in envelope) addUnlessEmpty(form, name, envelope[name]);
  return form;
}

function addUnlessEmpty(form: Form, name: string, value: Json | undefined): void {
  if (!isEmpty(value)) form[name] = value;
}

const hashes = new WeakMap<object, string>();

/** The hash that a stamp holds. A mere save in the portal does not change it. */
export function bodyHash(object: PolicyObject): string {
  // A twin shares the properties of its original, and only an assignment is compared by more than those.
  return memoize(hashes, isAssignment(object) ? object : object.properties, () => {
    const form = comparableForm(object);
    if (!isAssignment(object) || !isJsonObject(form.metadata)) return hashOf(form);
    const metadata = mapMembers(form.metadata, (value, key) => (PORTAL_KEYS.includes(key) ? undefined : value));
    return hashOf(compact({ ...form, metadata }));
  });
}
