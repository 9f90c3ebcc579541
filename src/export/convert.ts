// An EPAC environment, as a native project would hold it.

import { groupBy } from '../model/collections.js';
import { type DeclaredProject, displayNamePatternOf, type ScopeName } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey, objectId, sameId, scopeLevel, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isAssignment, isEnrollment, type PolicyObject, withoutReadOnly } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { EPAC_OWNER_KEY } from '../model/stamp.js';
import { hasWildcard, idFitsPattern } from '../model/wildcard.js';
import { type ExportedEnvironment, ImpliedRoles } from './environment.js';

interface RestoredPatterns {
  /** For the environment. */
  readonly notScopes: readonly string[];
  readonly objects: readonly PolicyObject[];
}

/** The metadata that EPAC always writes. */
const MARKS = [EPAC_OWNER_KEY, 'epacMetadata', 'roles'];
/** The metadata in which EPAC names itself, unless a file gives another value. */
const DEPLOYER_KEYS = ['deployedBy', 'assignedBy'];

export const EPAC_METADATA_KEYS = [...MARKS, ...DEPLOYER_KEYS];

export function convertedEnvironment(
  project: DeclaredProject,
  desired: Desired,
  live: Live,
  diagnostics: Diagnostics,
): ExportedEnvironment {
  const { environment, ownership } = project;
  const { root, cloud, location, lock } = environment;
  // Enrollments are kept as they are while their assignment has another mode.
  const idle = desired.kept.ids
    .map((id) => live.objects.get(idKey(id)))
    .filter(isEnrollment)
    .map(withoutReadOnly);
  const bodies = [...desired.objects.map(({ object }) => object), ...idle].map((object) =>
    withoutMarks(object, ownership.epac?.deployedBy),
  );
  const asked = groupBy(desired.grants, ({ assignmentId }) => idKey(assignmentId));
  return {
    name: environment.name.replace(/[\s/\\]+|^\./g, '-'),
    root,
    cloud,
    location,
    lock,
    live,
    ...withPatternsRestored(project, bodies, live, diagnostics),
    adoptFrom: [ownership.owner, ...ownership.adoptFrom],
    extras: new ImpliedRoles(bodies, live, root).extras(({ id }) => asked.get(idKey(id)) ?? []),
  };
}

/** Resolving expands EPAC's patterns. This puts back those that mean the same here, to exclude later scopes too. */
function withPatternsRestored(
  project: DeclaredProject,
  objects: readonly PolicyObject[],
  live: Live,
  diagnostics: Diagnostics,
): RestoredPatterns {
  const known = [...live.tree.nodes, ...live.resources.values()].map(({ id }) => id);
  const restore = (names: readonly ScopeName[], assignments: readonly Assignment[]): string[] =>
    names.flatMap(({ text, position }) => {
      const matches = known.filter((scope) => idFitsPattern(text, scope));
      const isSame = isNative(text) && assignments.every((assignment) => excludesAll(assignment, matches, live));
      if (!isSame && isPattern(text)) diagnostics.push({ ...position, ...expanded(text) });
      return isSame && (isPattern(text) || matches.length > 0) ? [text] : [];
    });
  const assignments = objects.filter(isAssignment);
  const notScopes = restore(project.epac?.globalNotScopes ?? [], assignments);
  const ownPatterns = new Map(
    project.assignments.map(({ name, scope, notScopes }) => [
      idKey(objectId('assignment', idKey(scope?.text ?? project.environment.root), name)),
      notScopes.filter(({ text }) => isPattern(text)),
    ]),
  );
  const withPatterns = (assignment: Assignment): Assignment => {
    const own = restore(ownPatterns.get(idKey(assignment.id)) ?? [], [assignment]);
    const isImplied = (scope: string): boolean => [...own, ...notScopes].some((text) => idFitsPattern(text, scope));
    const literals = (assignment.properties.notScopes ?? []).filter((scope) => !isImplied(scope));
    return { ...assignment, properties: { ...assignment.properties, notScopes: [...own, ...literals] } };
  };
  return {
    notScopes,
    objects: objects.map((object) => (isAssignment(object) ? withPatterns(object) : object)),
  };
}

function withoutMarks(object: PolicyObject, deployedBy: string | undefined): PolicyObject {
  const isMark = (key: string, value: unknown): boolean =>
    (MARKS.includes(key) && (key !== 'roles' || isAssignment(object))) ||
    (DEPLOYER_KEYS.includes(key) && value === deployedBy);
  const metadata = Object.entries(object.properties.metadata ?? {}).filter(([key, value]) => !isMark(key, value));
  return { ...object, properties: { ...object.properties, metadata: Object.fromEntries(metadata) } } as PolicyObject;
}

function isPattern(text: string): boolean {
  return hasWildcard(text) || /[?[]/.test(text) || displayNamePatternOf(text) !== undefined;
}

function isNative(text: string): boolean {
  return !/[?[]/.test(text) && ['managementGroup', 'subscription', 'resourceGroup'].includes(scopeLevel(text) ?? '');
}

function excludesAll({ id, properties }: Assignment, scopes: readonly string[], { tree }: Live): boolean {
  const excluded = new Set(properties.notScopes?.map(idKey));
  const isBeneath = (scope: string): boolean => tree.contains(scopeOf(id), scope) && !sameId(scopeOf(id), scope);
  return scopes.filter(isBeneath).every((scope) => excluded.has(idKey(scope)));
}

function expanded(text: string): Diagnostic {
  return {
    severity: 'warning',
    code: 'pattern-expanded',
    message: `"${text}" is written as the scopes that it matches today, so it will not exclude one that is made later.`,
    remedy: 'In the new project, notScopes takes * in an ID, or in the name of a group or subscription.',
  };
}
