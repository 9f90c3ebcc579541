// The form in which bodies are compared: what Azure adds, defaults or re-cases is gone, and lists whose order means
// nothing are keyed or sorted. Stamps hold a hash of it, so a change here makes every deployed object look edited.
import { compareText, remember } from './collections.js';
import { hashOf } from './hash.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers, sameText } from './json.js';
import {
  type Assignment,
  type Definition,
  type Exemption,
  hasIdentity,
  type Member,
  type ParameterDeclarations,
  type ParameterValues,
  type Policy,
  type PolicyObject,
  type PolicySet,
  type ResourceSelector,
  type Selector,
  userIdentityOf,
} from './objects.js';
import { STAMP_KEY } from './stamp.js';

/** Gives the one spelling for all casings of a text whose case Azure ignores. */
export type Spelling = (text: string) => string;

const lowerCase: Spelling = (text) => text.toLowerCase();

export const AUDIT_KEYS: readonly string[] = ['createdBy', 'createdOn', 'updatedBy', 'updatedOn', 'lastSyncedToArgOn'];
/** The portal adds these when it saves an assignment. */
export const PORTAL_KEYS: readonly string[] = ['assignedBy', 'parameterScopes'];
const HINT_KEYS = ['displayName', 'description', 'strongType', 'assignPermissions'];

export function comparableForm(object: PolicyObject, spell: Spelling = lowerCase): JsonObject {
  const { displayName, description, metadata = {} } = object.properties;
  const isAdded = (key: string) => key === STAMP_KEY || (object.kind !== 'exemption' && AUDIT_KEYS.includes(key));
  const authored = mapMembers(metadata, (value, key) => (value === null || isAdded(key) ? undefined : value));
  return { ...compact({ displayName, description, metadata: authored }), ...substanceOf(object, spell) };
}

/** The comparable form without the names, descriptions and metadata that no other object depends on. */
export function substanceOf(object: PolicyObject, spell: Spelling = lowerCase): JsonObject {
  switch (object.kind) {
    case 'definition':
      return compact(definitionForm(object, spell));
    case 'set':
      return compact(setForm(object, spell));
    case 'assignment':
      return compact(assignmentForm(object, spell));
    case 'exemption':
      return compact(exemptionForm(object, spell));
  }
}

const hashes = new WeakMap<PolicyObject, string>();

/** The hash that a stamp holds. A mere save in the portal does not change it. */
export function bodyHash(object: PolicyObject): string {
  return remember(hashes, object, () => {
    const form = comparableForm(object);
    if (object.kind !== 'assignment' || !isJsonObject(form.metadata)) return hashOf(form);
    const metadata = mapMembers(form.metadata, (value, key) => (PORTAL_KEYS.includes(key) ? undefined : value));
    return hashOf(compact({ ...form, metadata }));
  });
}

function definitionForm(definition: Definition, spell: Spelling): JsonObject {
  const { mode, policyRule } = definition.properties;
  return {
    ...policyForm(definition, spell),
    mode: spell(mode || 'Indexed'),
    policyRule,
    externalEvaluationEnforcementSettings: passedThrough(definition, 'externalEvaluationEnforcementSettings'),
  };
}

function setForm(set: PolicySet, spell: Spelling): JsonObject {
  const { policyDefinitions, policyDefinitionGroups = [] } = set.properties;
  return {
    ...policyForm(set, spell),
    members: Object.fromEntries(
      policyDefinitions.map((member) => [spell(member.policyDefinitionReferenceId), memberForm(member, spell)]),
    ),
    policyDefinitionGroups: Object.fromEntries(
      policyDefinitionGroups.map(({ name, ...rest }) => [spell(name), compact(rest)]),
    ),
  };
}

function policyForm({ properties }: Policy, spell: Spelling): JsonObject {
  return { version: spell(properties.version ?? '1.0.0'), parameters: declarationsForm(properties.parameters, spell) };
}

function memberForm(member: Member, spell: Spelling): JsonObject {
  return compact({
    policyDefinitionId: spell(member.policyDefinitionId),
    definitionVersion: pinForm(member.definitionVersion, spell),
    parameters: valuesForm(member.parameters, spell),
    groupNames: unordered(member.groupNames, spell),
  });
}

function assignmentForm(assignment: Assignment, spell: Spelling): JsonObject {
  const { properties } = assignment;
  const identified = hasIdentity(assignment);
  const messages = (properties.nonComplianceMessages ?? []).map(
    ({ policyDefinitionReferenceId, message }) => [spell(policyDefinitionReferenceId || '(default)'), message] as const,
  );
  return {
    policyDefinitionId: spell(properties.policyDefinitionId),
    definitionVersion: pinForm(properties.definitionVersion, spell),
    enforcementMode: spell(properties.enforcementMode ?? 'Default'),
    parameters: valuesForm(properties.parameters, spell),
    notScopes: unordered(properties.notScopes, spell),
    overrides: properties.overrides?.map(({ kind, value, selectors }) =>
      compact({ kind: spell(kind), value: spell(value), selectors: selectorsForm(selectors, spell) }),
    ),
    resourceSelectors: resourceSelectorsForm(properties.resourceSelectors, spell),
    nonComplianceMessages: Object.fromEntries(messages),
    assignmentType: /^system/i.test(properties.assignmentType ?? '') ? properties.assignmentType : undefined,
    selfServeExemptionSettings: passedThrough(assignment, 'selfServeExemptionSettings'),
    identity: identified ? spell(userIdentityOf(assignment) ?? 'system') : undefined,
    location: identified ? assignment.location?.replaceAll(' ', '').toLowerCase() : undefined,
  };
}

function exemptionForm({ properties }: Exemption, spell: Spelling): JsonObject {
  const expiry = Date.parse(properties.expiresOn ?? '');
  return {
    policyAssignmentId: spell(properties.policyAssignmentId),
    exemptionCategory: spell(properties.exemptionCategory),
    members: unordered(properties.policyDefinitionReferenceIds, spell),
    expiresOn: Number.isNaN(expiry) ? properties.expiresOn : new Date(expiry).toISOString(),
    resourceSelectors: resourceSelectorsForm(properties.resourceSelectors, spell),
    assignmentScopeValidation: properties.assignmentScopeValidation === 'DoNotValidate' ? 'DoNotValidate' : undefined,
  };
}

function declarationsForm(declarations: ParameterDeclarations | undefined, spell: Spelling): JsonObject {
  const entries = Object.entries(declarations ?? {}).map(([name, { type, defaultValue, metadata, ...rest }]) => {
    // An empty default is still a default.
    const form = {
      type: spell(type),
      ...compact({ ...rest, metadata: hintsForm(metadata) }),
      defaultValue: defaultValue ?? undefined,
    };
    return [spell(name), form] as const;
  });
  return Object.fromEntries(entries);
}

/** Azure re-cases the keys of a parameter's metadata that it knows, and keeps any other as written. */
function hintsForm(metadata: JsonObject | undefined): JsonObject {
  const spelt = (key: string): string => HINT_KEYS.find((known) => sameText(known, key)) ?? key;
  return Object.fromEntries(Object.entries(metadata ?? {}).map(([key, value]) => [spelt(key), value]));
}

function valuesForm(values: ParameterValues | undefined, spell: Spelling): JsonObject {
  return Object.fromEntries(Object.entries(values ?? {}).map(([name, given]) => [spell(name), given.value ?? null]));
}

/** Azure fills in `1.*.*` for a policy that was never versioned. */
function pinForm(pin: string | undefined, spell: Spelling): string | undefined {
  return !pin || pin === '1.*.*' ? undefined : spell(pin);
}

function resourceSelectorsForm(entries: readonly ResourceSelector[] | undefined, spell: Spelling): Json | undefined {
  return entries?.map(({ name, selectors }) => compact({ name, selectors: selectorsForm(selectors, spell) }));
}

function selectorsForm(selectors: readonly Selector[] | undefined, spell: Spelling): Json | undefined {
  return selectors?.map((selector) =>
    compact({
      ...selector,
      kind: spell(selector.kind),
      in: unordered(selector.in, spell),
      notIn: unordered(selector.notIn, spell),
    }),
  );
}

function unordered(texts: readonly string[] | undefined, spell: Spelling): readonly string[] {
  return [...new Set(texts?.map(spell))].sort((a, b) => compareText(a.toLowerCase(), b.toLowerCase()));
}

function passedThrough(object: PolicyObject, key: string): Json | undefined {
  return (object.properties as JsonObject)[key];
}

/** Azure does not tell an absent member from a null or empty one. */
function compact(form: JsonObject): JsonObject {
  return mapMembers(form, (value) => (isEmpty(value) ? undefined : value));
}

function isEmpty(value: Json | undefined): boolean {
  if (isJsonArray(value)) return value.length === 0;
  return isJsonObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}
