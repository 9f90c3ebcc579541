// Every query that the reader sends to Resource Graph. Each projects little, and is ordered so that pages repeat.

import { COLLECTIONS, idKey, managementGroupScope, type ObjectKind, objectId, POLICY_KINDS } from '../model/ids.js';
import { ATTACHMENT_KINDS } from '../model/kinds/attachment.js';
import { STAMP_KEY } from '../model/kinds/index.js';
import {
  EPAC_OWNER_KEY,
  GRANT_STAMP_START,
  grantStampPrefix,
  grantStampSuffix,
  type Ownership,
} from '../model/stamp.js';
import { SUSPENSION_KEY } from '../model/suspension.js';
import { literal } from './graph.js';

const STAMP = `properties.metadata.${STAMP_KEY}`;
const EPAC_OWNER = `properties.metadata.${EPAC_OWNER_KEY}`;
const SUSPENDED_BY = `properties.metadata.${SUSPENSION_KEY}.owner`;
const ENROLLED_INSTANCE = 'instanceId = tostring(properties.policyAssignmentInstanceId)';
const CUSTOM = "id !startswith '/providers/Microsoft.Authorization/'";
export const VALUES_PER_LIST = 400;
export const VALUES_PER_SEARCH = 100;

function isKind(...kinds: readonly ObjectKind[]): string {
  return `type in~ (${kinds.map((kind) => literal(`microsoft.authorization/${COLLECTIONS[kind].toLowerCase()}`)).join(', ')})`;
}

function isAmong(path: string, values: readonly string[]): string {
  return `tostring(${path}) in~ (${values.map(literal).join(', ')})`;
}

function mentionsAny(path: string, values: readonly string[]): string {
  return `(${values.map((value) => `tostring(${path}) contains ${literal(value)}`).join(' or ')})`;
}

function select(table: string, conditions: readonly string[], ...columns: readonly string[]): string {
  const filters = conditions.map((condition) => `where ${condition}`);
  return [table, ...filters, `project ${['id', ...columns].join(', ')}`, 'order by id asc'].join(' | ');
}

function inChunks(values: readonly string[], size: number, query: (chunk: readonly string[]) => string): string[] {
  const count = Math.ceil(values.length / size);
  return Array.from({ length: count }, (_, index) => query(values.slice(index * size, (index + 1) * size)));
}

/** Which rows of `policyresources` are ours. */
function isOurs({ owner, environment, root, epac }: Ownership): string {
  if (epac) return `tostring(${EPAC_OWNER}) =~ ${literal(owner)}`;
  const names = `tostring(${STAMP}.owner) == ${literal(owner)} and tostring(${STAMP}.environment) == ${literal(environment)}`;
  return `${names} and tostring(${STAMP}.root) =~ ${literal(root)}`;
}

export function ourObjects(ownership: Ownership): string {
  const columns = [
    `stampHash = tostring(${STAMP}.hash)`,
    `staged = tostring(${STAMP}.staged)`,
    'principal = tostring(identity.principalId)',
    'updatedOn = tostring(properties.metadata.updatedOn)',
    ENROLLED_INSTANCE,
  ];
  return select('policyresources', [isKind(...POLICY_KINDS), isOurs(ownership)], ...columns);
}

/** What bears a mark that `adoptFrom` lists. An owner's name is enough, as the objects are then read. */
export function formerlyOwnedObjects({ adoptFrom }: Ownership): string[] {
  const owners = adoptFrom.map((name) => name.split('/')[0] ?? name);
  const isMarked = `${isAmong(`${STAMP}.owner`, owners)} or ${isAmong(EPAC_OWNER, adoptFrom)}`;
  const columns = [`environment = tostring(${STAMP}.environment)`, `owner = tostring(${STAMP}.owner)`];
  return adoptFrom.length === 0 ? [] : [select('policyresources', [isKind(...POLICY_KINDS), isMarked], ...columns)];
}

export function formerlyOwnedGrants({ adoptFrom }: Ownership): string[] {
  const stamps = adoptFrom.map(
    (name) => `tostring(properties.description) startswith ${literal(`${GRANT_STAMP_START}${name} `)}`,
  );
  return adoptFrom.length === 0 ? [] : [select('authorizationresources', [isKind('grant'), stamps.join(' or ')])];
}

export function stampHashes(ids: readonly string[]): string {
  return select('policyresources', [isAmong('id', ids)], `stampHash = tostring(${STAMP}.hash)`);
}

export function referencesOf(ids: readonly string[]): string[] {
  const columns = [
    'policy = tostring(properties.policyDefinitionId)',
    'members = tostring(properties.policyDefinitions)',
  ];
  return inChunks(ids, VALUES_PER_SEARCH, (chunk) => select('policyresources', [isAmong('id', chunk)], ...columns));
}

export function attachmentsOn(assignmentIds: readonly string[]): string[] {
  return inChunks(assignmentIds, VALUES_PER_LIST, (ids) =>
    select('policyresources', [isKind(...ATTACHMENT_KINDS), isAmong('properties.policyAssignmentId', ids)]),
  );
}

export function objectsCalled(kinds: readonly ObjectKind[], names: readonly string[]): string {
  return select('policyresources', [
    isKind(...kinds),
    CUSTOM,
    `${isAmong('name', names)} or ${isAmong('properties.displayName', names)}`,
  ]);
}

export function bodiesOf(ids: readonly string[]): string[] {
  return inChunks(ids, VALUES_PER_LIST, (chunk) => select('policyresources', [isAmong('id', chunk)], 'properties'));
}

export function unmarkedObjects(): string {
  const unmarked = [EPAC_OWNER, STAMP].map((mark) => `isempty(tostring(${mark}))`);
  return select('policyresources', [isKind(...POLICY_KINDS), CUSTOM, ...unmarked]);
}

export function ourGrants(ownership: Ownership): string {
  const stamped = `tostring(properties.description) startswith ${literal(grantStampPrefix(ownership))}`;
  const suffix = grantStampSuffix(ownership);
  const signed = suffix ? [`tostring(properties.description) endswith ${literal(suffix)}`] : [];
  return select('authorizationresources', [isKind('grant'), stamped, ...signed]);
}

/** With every suspension. For many assignments it is cheaper to fetch all of others' attachments, so the rows must be sifted. */
export function othersAttachments(ownership: Ownership, assignmentIds: readonly string[]): string {
  const path = 'properties.policyAssignmentId';
  const isSuspension = `isnotempty(tostring(${SUSPENDED_BY}))`;
  const wanted = [...(assignmentIds.length > 0 ? [isAmong(path, assignmentIds)] : []), isSuspension];
  const narrowed = assignmentIds.length <= VALUES_PER_LIST ? [wanted.join(' or ')] : [];
  const conditions = [isKind(...ATTACHMENT_KINDS), `not(${isOurs(ownership)})`, ...narrowed];
  return select(
    'policyresources',
    conditions,
    `assignmentId = tostring(${path})`,
    `suspendedBy = tostring(${SUSPENDED_BY})`,
    ENROLLED_INSTANCE,
  );
}

/** The members are searched as text, because `mv-expand` silently stops at 128 of them. */
export function referrers(policyIds: readonly string[]): string[] {
  return inChunks(policyIds, VALUES_PER_SEARCH, (ids) => {
    const assigns = `${isKind('assignment')} and ${isAmong('properties.policyDefinitionId', ids)}`;
    const custom = `${isKind('set')} and tostring(properties.policyType) !~ 'BuiltIn'`;
    return select('policyresources', [
      `(${assigns}) or (${custom} and ${mentionsAny('properties.policyDefinitions', ids)})`,
    ]);
  });
}

export function identityUsers(identityIds: readonly string[]): string[] {
  return inChunks(identityIds, VALUES_PER_SEARCH, (ids) =>
    select('policyresources', [isKind('assignment'), mentionsAny('identity.userAssignedIdentities', ids)]),
  );
}

export function grantsTo(principalIds: readonly string[]): string[] {
  return inChunks(principalIds, VALUES_PER_LIST, (ids) =>
    select('authorizationresources', [isKind('grant'), isAmong('properties.principalId', ids)]),
  );
}

/** Some tenants' rows lack the description that holds our stamp (Azure/enterprise-azure-policy-as-code#1126). */
export function undescribedGrantsTo(principalIds: readonly string[]): string[] {
  const isUndescribed = 'isempty(tostring(properties.description))';
  return inChunks(principalIds, VALUES_PER_LIST, (ids) =>
    select('authorizationresources', [isKind('grant'), isUndescribed, isAmong('properties.principalId', ids)]),
  );
}

export function resourceGroups(): string {
  const isGroup = "type =~ 'microsoft.resources/subscriptions/resourcegroups'";
  return select('resourcecontainers', [isGroup], 'name', 'location', 'tags');
}

/** Of all built-ins if no names are given. */
export function builtInVersions(names?: readonly string[]): string[] {
  const conditions = [isKind('definition', 'set'), "id startswith '/providers/Microsoft.Authorization/'"];
  const columns = ['version = tostring(properties.version)', 'label = tostring(properties.metadata.version)'];
  if (names === undefined) return [select('policyresources', conditions, ...columns)];
  return inChunks(names, VALUES_PER_LIST, (chunk) =>
    select('policyresources', [...conditions, isAmong('name', chunk)], ...columns),
  );
}

/** What `complianceByResource` leaves out of an assignment's ID, and what it puts in its place. */
export const ID_ABBREVIATIONS: readonly (readonly [long: string, short: string])[] = [
  [idKey(objectId('assignment', '', 'x')).slice(0, -1), '//'],
  [`${idKey(managementGroupScope(''))}/`, '/g/'],
];

/**
 * A large tenant has millions of policy states, so they come as one row for each resource. Each of its `states` is
 * "STATE ASSIGNMENT/REFERENCE", in lower case.
 */
export function complianceByResource(): string {
  const assignment = ID_ABBREVIATIONS.reduce(
    (text, [long, short]) => `replace_string(${text}, ${literal(long)}, ${literal(short)})`,
    'tolower(tostring(properties.policyAssignmentId))',
  );
  const state = `strcat(tostring(properties.complianceState), ' ', ${assignment}, '/', tostring(properties.policyDefinitionReferenceId))`;
  return [
    'policyresources',
    "where type =~ 'microsoft.policyinsights/policystates'",
    `summarize states = make_set(tolower(${state})), judgedAt = max(tostring(properties.timestamp)) by resourceId = tolower(tostring(properties.resourceId))`,
    'project id = resourceId, states, judgedAt',
    'order by id asc',
  ].join(' | ');
}
