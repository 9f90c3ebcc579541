// Each kind of object as an entry of a project's file. Whatever Azure would fill in by itself is left out.

import {
  idKey,
  isBuiltIn,
  isGuid,
  nameOf,
  objectId,
  parseObjectId,
  sameId,
  scopeLevel,
  scopeOf,
} from '../model/ids.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject, mapMembers, sameText } from '../model/json.js';
import { type Assignment, hasIdentity, userIdentityOf } from '../model/kinds/assignment.js';
import type { Definition } from '../model/kinds/definition.js';
import {
  type Attachment,
  authoredMetadata,
  isAssignment,
  isExemption,
  type PolicyObject,
  passedThrough,
} from '../model/kinds/index.js';
import type { ParameterValues } from '../model/kinds/kind.js';
import type { Member, PolicySet } from '../model/kinds/set.js';
import { isGenerated } from '../model/names.js';
import { createPolicyLookup, type PolicyLookup } from '../model/policy-lookup.js';
import { roleName } from '../model/roles.js';
import { EPAC_OWNER_KEY } from '../model/stamp.js';
import { majorOf, versionOf } from '../model/versions.js';
import type { ExportedEnvironment } from './environment.js';

export function entryOf(object: PolicyObject, naming: ReferenceNames): JsonObject {
  if (object.kind === 'definition') return definitionEntry(object);
  if (object.kind === 'set') return setEntry(object, naming);
  return isAssignment(object) ? assignmentEntry(object, naming) : attachmentEntry(object, naming);
}

export function definitionEntry(definition: Definition): JsonObject {
  const { mode, version, parameters, policyRule } = definition.properties;
  const properties = {
    ...withoutBlanks({ ...described(definition), mode, version: unless('1.0.0', version), parameters }),
    policyRule,
    ...passedThroughOf(definition),
  };
  return { name: nameOf(definition.id), properties };
}

export function setEntry(set: PolicySet, naming: ReferenceNames): JsonObject {
  const { version, parameters, policyDefinitions, policyDefinitionGroups } = set.properties;
  const memberEntry = (member: Member): JsonObject =>
    withoutBlanks({
      policy: naming.reference(member.policyDefinitionId, scopeOf(set.id)),
      referenceId: member.policyDefinitionReferenceId,
      definitionVersion: naming.pin(member.policyDefinitionId, member.definitionVersion),
      parameters: plainValues(member.parameters),
      groupNames: member.groupNames,
    });
  return withoutBlanks({
    name: nameOf(set.id),
    ...described(set),
    version: unless('1.0.0', version),
    parameters,
    members: policyDefinitions.map(memberEntry),
    policyDefinitionGroups,
    ...passedThroughOf(set),
  });
}

/** Without its scope. */
export function assignmentEntry(assignment: Assignment, naming: ReferenceNames): JsonObject {
  const { id, properties } = assignment;
  const { policyDefinitionId } = properties;
  const { needsIdentity = false, roles = [] } = naming.exported.extras.get(idKey(id)) ?? {};
  const identity = hasIdentity(assignment) ? (userIdentityOf(assignment) ?? 'system') : 'none';
  const policyKey = parseObjectId(policyDefinitionId)?.kind === 'set' ? 'set' : 'policy';
  const { metadata, ...texts } = described(assignment);
  return withoutBlanks({
    name: nameOf(id),
    ...texts,
    [policyKey]: naming.reference(policyDefinitionId, scopeOf(id)),
    definitionVersion: naming.pin(policyDefinitionId, properties.definitionVersion),
    enforcementMode: unless('Default', properties.enforcementMode),
    notScopes: properties.notScopes?.map((scope) => naming.scope(scope)),
    parameters: plainValues(properties.parameters),
    overrides: properties.overrides,
    resourceSelectors: properties.resourceSelectors,
    nonComplianceMessages: properties.nonComplianceMessages,
    identity: unless(needsIdentity || roles.length > 0 ? 'system' : 'none', identity),
    location: hasIdentity(assignment) ? unless(naming.exported.location, assignment.location) : undefined,
    roles: roles.map(({ role, scope, condition }) => {
      const limits = {
        ...(!sameId(scope, scopeOf(id)) && { scope: naming.scope(scope) }),
        ...(condition && { condition }),
      };
      return Object.keys(limits).length === 0 ? roleName(role) : { role: roleName(role), ...limits };
    }),
    assignmentType: properties.assignmentType,
    ...passedThroughOf(assignment),
    metadata,
  });
}

export function attachmentEntry(attachment: Attachment, naming: ReferenceNames): JsonObject {
  const { id, properties } = attachment;
  const { metadata, ...texts } = described(attachment);
  return withoutBlanks({
    name: nameOf(id),
    ...texts,
    scope: naming.scope(scopeOf(id)),
    assignment: naming.reference(properties.policyAssignmentId, scopeOf(id)),
    members: properties.policyDefinitionReferenceIds,
    category: isExemption(attachment) ? attachment.properties.exemptionCategory : undefined,
    expiresOn: properties.expiresOn?.replace(/T23:59:59(\.0+)?(Z|\+00:00)$/, ''),
    resourceSelectors: properties.resourceSelectors,
    assignmentScopeValidation: unless('Default', properties.assignmentScopeValidation),
    ...passedThroughOf(attachment),
    metadata,
  });
}

/** For the files in which `${` would begin a variable. */
export function withLiteralText(value: Json): Json {
  const literal = (text: string): string => text.replaceAll('${', () => '$${');
  if (typeof value === 'string') return literal(value);
  if (isJsonArray(value)) return value.map(withLiteralText);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, part]) => (part === undefined ? [] : [[literal(key), withLiteralText(part)]])),
  );
}

export function withoutBlanks(entry: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => !isBlank(value)));
}

/** Gives each reference its shortest spelling that cannot be taken for something else. */
export class ReferenceNames {
  readonly exported: ExportedEnvironment;
  readonly #own: ReadonlyMap<string, PolicyObject>;
  readonly #findPolicy: PolicyLookup;
  readonly #subscriptionNames: ReadonlySet<string | undefined>;
  readonly #captions: Map<string, string>;

  /** What each GUID in a spelling stands for is added to `captions`. */
  constructor(exported: ExportedEnvironment, captions: Map<string, string>) {
    const { objects, live } = exported;
    this.exported = exported;
    this.#captions = captions;
    this.#own = new Map(objects.map((object) => [idKey(object.id), object]));
    this.#findPolicy = createPolicyLookup((key) => this.#own.get(key) ?? live.objects.get(key), live.builtIns);
    const subscriptions = live.tree.nodes.filter(({ id }) => scopeLevel(id) === 'subscription');
    this.#subscriptionNames = new Set(subscriptions.map(({ displayName }) => displayName?.toLowerCase()));
  }

  object(id: string): PolicyObject | undefined {
    return this.#own.get(idKey(id)) ?? this.exported.live.objects.get(idKey(id));
  }

  /** A definition, set or assignment, as named by an object at `scope`. */
  reference(id: string, scope: string): string {
    const { kind = 'definition', name = '' } = parseObjectId(id) ?? {};
    const namesakes = this.exported.live.tree.lineage(scope).map((above) => objectId(kind, above, name));
    const meant = isBuiltIn(id)
      ? (namesakes.find((other) => this.object(other)) ?? id)
      : namesakes.find((other) => this.#own.has(idKey(other)));
    const text = meant !== undefined && sameId(meant, id) && name === name.trim() ? name : id;
    const { displayName } = (this.object(id) ?? this.#findPolicy(id)?.policy)?.properties ?? {};
    return this.#captioned(text, isGenerated(name) ? displayName : undefined);
  }

  /** A subscription keeps its ID, since its name may change. */
  scope(id: string): string {
    const node = this.exported.live.tree.node(id);
    if (node === undefined) return id;
    const name = nameOf(node.id);
    const isClear =
      scopeLevel(id) === 'managementGroup' &&
      !this.exported.groupNames &&
      !this.#subscriptionNames.has(name.toLowerCase());
    return isGuid(name) ? this.#captioned(node.id, node.displayName) : isClear ? name : node.id;
  }

  isRoot(scope: string): boolean {
    return sameId(scope, this.exported.root);
  }

  /** Undefined for the pin that Azure gives a custom policy that was never versioned. */
  pin(policyId: string, pin: string | undefined): string | undefined {
    const policy = isBuiltIn(policyId) ? undefined : this.#findPolicy(policyId)?.policy;
    return policy && pin === '1.*.*' && majorOf(versionOf(policy)) === 1 ? undefined : pin;
  }

  #captioned(text: string, caption: string | undefined): string {
    if (caption) this.#captions.set(text, caption);
    return text;
  }
}

function isBlank(value: Json | undefined): boolean {
  return (value ?? '') === '' || (typeof value === 'object' && Object.keys(value as object).length === 0);
}

function described(object: PolicyObject): JsonObject {
  const { displayName, description } = object.properties;
  const isAdded = (key: string, value: Json | undefined): boolean =>
    sameText(key, EPAC_OWNER_KEY) || (isAssignment(object) && key === 'parameterScopes' && isBlank(value));
  const metadata = mapMembers(authoredMetadata(object), (value, key) => (isAdded(key, value) ? undefined : value));
  return { displayName, description, metadata };
}

function passedThroughOf({ kind, properties }: PolicyObject): JsonObject {
  return Object.fromEntries(passedThrough(kind).map(([name]) => [name, (properties as JsonObject)[name]]));
}

function plainValues(values: ParameterValues = {}): JsonObject {
  return Object.fromEntries(Object.entries(values).map(([name, { value }]) => [name, value]));
}

function unless(implied: string | undefined, value: string | undefined): string | undefined {
  return sameText(implied, value) ? undefined : value;
}
