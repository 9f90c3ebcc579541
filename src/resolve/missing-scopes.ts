// Scopes that are not found or cannot be reached. Our objects there stay, with their roles.
//
// Such a scope may be gone, which must hold nothing back, or mistyped. It is a doubt only where the run would then take
// away, or do without, what the files may have meant.

import { addTo } from '../model/collections.js';
import type { ScopeName } from '../model/declared.js';
import { concerns, exemptionsOf, type Position, positionOf, subjectOf } from '../model/diagnostics.js';
import {
  idKey,
  nameOf,
  parseObjectId,
  resourceGroupOf,
  sameId,
  scopeLevel,
  scopeOf,
  subscriptionOf,
} from '../model/ids.js';
import { isDenied } from '../model/live.js';
import { didYouMean, nearest } from '../model/nearest.js';
import { roleName } from '../model/roles.js';
import { grantMadeFor, isTwin } from '../model/stamp.js';
import { someOf } from '../model/wording.js';
import type { ResolveContext } from './context.js';
import type { Lookups, ScopedProject } from './lookups.js';
import { isGroup } from './scope-names.js';
import type { ScopedAssignment, Scopes, UnfoundScope } from './scopes.js';

const REMEDY = 'Correct it or, if it is gone for good, remove it from the files.';

/** Doubts each entry that yields nothing at its scope, while a live object of its name is about to be deleted. */
export function doubtLostCopies({ context, scopes }: Lookups, scoped: ScopedProject, expired: readonly string[]): void {
  const origins = new Set([...context.desired.values()].map(({ origin }) => origin));
  const idle = [
    ...scoped.definitions,
    ...scoped.sets,
    ...scoped.assignments,
    ...scoped.exemptions,
    ...scoped.enrollments,
  ].filter(
    ({ id, scope, declared }) =>
      id !== '' &&
      !context.desired.has(idKey(id)) &&
      !origins.has(declared.origin) &&
      !scopes.isDisabled(scope) &&
      scopes.exclusionOf(scope) === undefined &&
      !expired.includes(id),
  );
  if (idle.length === 0 || context.wants.reads.length > 0 || context.diagnostics.errorCount > 0) return;
  const leaving = context.ours.filter(
    (object) => !context.isDeclared(object.id) && !context.isKept(object.id) && !isTwin(object),
  );
  for (const { id, declared } of idle) {
    const earlier = [declared.name, ...('previously' in declared ? declared.previously : [])];
    const patterns = 'target' in declared && 'policy' in declared.target ? exemptionsOf(declared.name).names : earlier;
    const subject = { ...subjectOf(id), names: patterns };
    const names = leaving.flatMap((object) => (concerns(subject, { ...object, action: 'delete' }) ? object.id : []));
    if (names.length === 0) continue;
    const held = someOf(names.map(scopeOf));
    const message = `"${declared.name}" cannot be written at ${declared.scope?.text}, and is no longer declared at ${held}, which may be what is meant.`;
    context.diagnostics.warn(declared.scope?.position, 'scope-not-found', message, REMEDY, { ...subject, names });
  }
}

interface NotScopeChange {
  /** Those that an assignment will have. */
  readonly wanted: readonly string[];
  readonly deployed: readonly string[];
  /** Those that were left out. */
  readonly unfound: readonly UnfoundScope[];
  /** Patterns that match nothing under the root. */
  readonly idle: readonly ScopeName[];
}

export function doubtLostExclusions(
  context: ResolveContext,
  { id, scope, declared }: ScopedAssignment,
  { wanted, deployed, unfound, idle }: NotScopeChange,
): void {
  const { tree, offline, elsewhere } = context.live;
  if (offline) return;
  const doubt = (at: Position, message: string, remedy = REMEDY) =>
    context.diagnostics.warn(at, 'scope-not-found', message, remedy, subjectOf(id));
  const isUnplaced = (each: string): boolean =>
    isGroup(scope) &&
    subscriptionOf(each) !== undefined &&
    !tree.knows(each) &&
    !elsewhere?.has(idKey(subscriptionOf(each) ?? ''));
  const isNew = context.deployed('assignment', id) === undefined;
  for (const { name } of isNew ? unfound.filter((each) => isUnplaced(each.scope)) : []) {
    doubt(
      name.position,
      `The excluded subscription in "${name.text}" is not found, so a new assignment would lack that exclusion.`,
    );
  }

  const kept = new Set(wanted.map(idKey));
  const dropped = deployed.filter((each) => !tree.lineage(each).some((key) => kept.has(key)));
  const at = positionOf(declared.origin, 'notScopes');
  for (const each of dropped.filter((one) => isUnplaced(one) && exists(context, subscriptionOf(one) ?? one))) {
    const message = `The hierarchy does not show where ${each} is, though it exists, so its exclusion would be dropped.`;
    doubt(at, message, 'Plan again in a few minutes.');
  }
  if (dropped.length === 0) return;
  const held = new Set(deployed.map(idKey));
  const added = wanted.filter((each) => !held.has(idKey(each)) && !tree.node(each) && exists(context, each) === false);
  const isNearDropped = ({ text }: ScopeName): boolean =>
    dropped.some((each) => nearlyFits(nameOf(text), nameOf(each)));
  const missing = [
    ...unfound.map(({ name }) => name),
    ...idle.filter(isNearDropped),
    ...added.map((text) => ({ text, position: at })),
  ];
  const lost =
    missing.length === 0 ? [] : dropped.filter((each) => tree.contains(scope, each) && exists(context, each));
  for (const { text, position } of lost.length > 0 ? missing : []) {
    doubt(position, `The exclusion "${text}" is not found, and ${someOf(lost)} would no longer be excluded.`);
  }
}

/** Whether a name would fit a pattern but for a slip. A slip may be elsewhere in the ID too, as in its subscription. */
function nearlyFits(pattern: string, name: string): boolean {
  const [start = '', end = ''] = [pattern.split('*')[0], pattern.split('*').at(-1)];
  const isNear = (part: string, other: string): boolean => part === '' || nearest(part, [other]) !== undefined;
  return isNear(start, name.slice(0, start.length)) && isNear(end, name.slice(-end.length));
}

/** Undefined until it is read. A subscription that may not be read is not under the root. */
function exists({ live, wants }: ResolveContext, scope: string): boolean | undefined {
  if (live.tree.node(scope) || live.resources.has(idKey(scope))) return true;
  const outcome = wants.ask({ what: 'resource', id: scope });
  if (outcome?.status !== 'failed') return outcome && outcome.status === 'found';
  return live.tree.knows(scope) || !isDenied(outcome);
}

/** For a group or subscription that is to be left alone, and that the root does not hold. Call once all is resolved. */
export function reportUnfoundExclusion(context: ResolveContext, { name, scope }: UnfoundScope): void {
  const { tree, objects, elsewhere } = context.live;
  if (elsewhere?.has(idKey(subscriptionOf(scope) ?? scope))) return;
  const message = `"${name.text}" is not found under the root, so it excludes nothing.`;
  const written = nameOf(subscriptionOf(scope) ?? scope);
  const underRoot = tree.descendants(context.project.environment.root);
  const alike = new Set(underRoot.flatMap(({ id }) => (nearest(written, [nameOf(id)]) ? idKey(id) : [])));
  const isInAlike = (key: string): boolean => tree.lineage(scopeOf(key)).some((above) => alike.has(above));
  const names = alike.size === 0 ? [] : [...new Set([...context.desired.keys(), ...objects.keys()])].filter(isInAlike);
  if (names.length === 0) context.diagnostics.warn(name.position, 'scope-skipped', message, REMEDY);
  else {
    const remedy = `${didYouMean(written, [...alike].map(nameOf), '')} If it is gone for good, remove it.`;
    context.diagnostics.warn(name.position, 'scope-not-found', message, remedy, { kind: 'project', names });
  }
}

/** Nothing is asked about an excluded resource group, unless the project has objects in one of nearly its name. */
export function doubtExcludedResourceGroup(context: ResolveContext, { name, scope }: UnfoundScope): void {
  const isAlike = (group: string | undefined): group is string =>
    group !== undefined &&
    !sameId(group, scope) &&
    sameId(subscriptionOf(group) ?? '', subscriptionOf(scope) ?? '') &&
    nearest(nameOf(scope), [nameOf(group)]) !== undefined;
  const ids = [...context.desired.keys(), ...context.ours.map(({ id }) => idKey(id))];
  const names = [...new Set(ids)].filter((id) => isAlike(resourceGroupOf(id)));
  if (names[0] === undefined || context.live.offline || exists(context, scope) !== false) return;
  const remedy = `Did you mean "${nameOf(resourceGroupOf(names[0]) ?? '')}"? If it is gone for good, remove it.`;
  const message = `"${name.text}" is not found, so it excludes nothing.`;
  context.diagnostics.warn(name.position, 'scope-not-found', message, remedy, { kind: 'project', names });
}

/** Gives one warning for each scope that the files name or that holds something of ours, unless it is excluded. */
export function keepUnreachable({ context, scopes }: Lookups): void {
  const held = keepOursOutOfReach(context, scopes);
  for (const node of context.live.tree.nodes) if (node.disabled) context.keep('scopes', node.id);
  for (const key of new Set([...scopes.skipped.keys(), ...held.keys()])) {
    const { scope = key, at = context.project.environment.origin, ids = [] } = scopes.skipped.get(key) ?? {};
    const ours = held.get(key)?.toSorted().join('; ');
    const message = `${scopes.describe(scope)} ${stateOf(scopes, scope)}, so it is skipped.`;
    const staying = ours ? ` These of ours stay as they are: ${ours}.` : '';
    const removal = `remove it from the files${ours ? ', and delete these by hand' : ''}.`;
    const isShared = !ours && !scopes.isUnderRoot(scope) && (context.project.environmentNames?.length ?? 0) > 1;
    const remedy = isShared
      ? `If it is another environment's, give its entries "environments: [NAME]". If it is gone for good, ${removal}`
      : `If that is for good, ${removal}`;
    const isWaiver = scopeLevel(scope) === 'resource' && ids.some((id) => parseObjectId(id)?.kind === 'exemption');
    const subject = ids.length > 0 ? { kind: 'project' as const, names: ids } : undefined;
    context.diagnostics.warn(at, 'scope-skipped', message + staying, isWaiver ? waiverRemedy(scope) : remedy, subject);
  }
}

/** A Deny may be why the resource does not exist. */
function waiverRemedy(scope: string): string {
  const holder = resourceGroupOf(scope) ?? subscriptionOf(scope);
  return `Azure exempts only what exists. To let it be created, exempt ${holder}, or add its ID to the assignment's notScopes.`;
}

function stateOf(scopes: Scopes, scope: string): string {
  if (scopes.isDisabled(scope)) return 'is disabled';
  return scopes.isUnderRoot(scope) ? 'does not exist' : `is gone, or is not under ${nameOf(scopes.root)}`;
}

/** Describes what is kept, by the key of its subscription or group. */
function keepOursOutOfReach(context: ResolveContext, scopes: Scopes): Map<string, string[]> {
  const held = new Map<string, string[]>();
  const keep = (id: string, description: string): boolean => {
    const scope = scopeOf(id);
    if (scopes.isInReach(scope)) return false;
    const exclusion = scopes.exclusionOf(scope);
    const subtree = exclusion ?? subscriptionOf(scope) ?? scope;
    if (exclusion === undefined) addTo(held, idKey(subtree), description);
    // The subtree of a group above the root would take in the whole project.
    if (exclusion !== undefined || !isGroup(subtree)) context.keep('scopes', subtree);
    context.keepLive(id);
    return true;
  };
  for (const object of context.ours) keep(object.id, `${object.kind} ${nameOf(object.id)}`);
  for (const grant of context.live.grants.values()) {
    const assignmentId = grantMadeFor(grant, context.project.ownership);
    if (assignmentId === undefined) continue;
    const description = `role ${roleName(grant.role)} at ${grant.scope} for ${nameOf(assignmentId)}`;
    if (keep(assignmentId, description)) context.keep('grantsOf', assignmentId);
  }
  return held;
}
