// A scope that is not found may be gone, which must hold nothing back, or mistyped. It is a doubt only where the run
// would then take away, or do without, what the files may have meant.

import type {
  DeclaredAssignment,
  DeclaredDefinition,
  DeclaredExemption,
  DeclaredSet,
  ScopeName,
} from '../model/declared.js';
import { concerns, exemptionsOf, hasErrors, type Position, positionOf, subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf, resourceGroupOf, sameId, scopeOf, subscriptionOf } from '../model/ids.js';
import { isDenied } from '../model/live.js';
import { didYouMean, nearest } from '../model/nearest.js';
import { someOf } from '../model/wording.js';
import { isTwin, type ResolveContext } from './context.js';
import { isGroup } from './scope-names.js';
import type { Placed, Scopes } from './scopes.js';

const MAX_NAMED = 3;
const REMEDY = 'Correct it or, if it is gone for good, remove it from the files.';

type Declaration = DeclaredDefinition | DeclaredSet | DeclaredAssignment | DeclaredExemption;

/** An exclusion as it is written, and the scope that it would be. */
export interface Unfound {
  readonly name: ScopeName;
  readonly scope: string;
}

/** Doubts each entry that yields nothing at its scope, while a live object of its name is about to be deleted. */
export function doubtLostCopies(
  context: ResolveContext,
  scopes: Scopes,
  entries: readonly Placed<Declaration>[],
  expired: readonly string[],
): void {
  const origins = new Set([...context.desired.values()].map(({ origin }) => origin));
  const idle = entries.filter(
    ({ id, scope, declared }) =>
      id !== '' &&
      !context.desired.has(idKey(id)) &&
      !origins.has(declared.origin) &&
      !scopes.isDisabled(scope) &&
      scopes.exclusionOf(scope) === undefined &&
      !expired.includes(id),
  );
  if (idle.length === 0 || context.wants.reads.length > 0 || hasErrors(context.diagnostics)) return;
  const leaving = context.ours.filter(
    (object) => !context.isDeclared(object.id) && !context.isKept(object.id) && !isTwin(object),
  );
  for (const { id, declared } of idle) {
    const earlier = [declared.name, ...('previously' in declared ? declared.previously : [])];
    const patterns = 'target' in declared && 'policy' in declared.target ? exemptionsOf(declared.name).names : earlier;
    const subject = { ...subjectOf(id), names: patterns };
    const names = leaving.flatMap((object) => (concerns(subject, { ...object, action: 'delete' }) ? object.id : []));
    if (names.length === 0) continue;
    const held = someOf(names.map(scopeOf), MAX_NAMED);
    const message = `"${declared.name}" cannot be written at ${declared.scope?.text}, and is no longer declared at ${held}, which may be what is meant.`;
    context.warn('scope-not-found', declared.scope?.position, message, REMEDY, { ...subject, names });
  }
}

interface Exclusions {
  /** Those that an assignment will have. */
  readonly wanted: readonly string[];
  readonly deployed: readonly string[];
  /** Those that were left out. */
  readonly unfound: readonly Unfound[];
  /** Patterns that match nothing under the root. */
  readonly idle: readonly ScopeName[];
}

export function doubtLostExclusions(
  context: ResolveContext,
  { id, scope, declared }: Placed<DeclaredAssignment>,
  { wanted, deployed, unfound, idle }: Exclusions,
): void {
  const { tree, offline, elsewhere } = context.live;
  if (offline) return;
  const doubt = (at: Position, message: string, remedy = REMEDY) =>
    context.warn('scope-not-found', at, message, remedy, subjectOf(id));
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
    doubt(
      position,
      `The exclusion "${text}" is not found, and ${someOf(lost, MAX_NAMED)} would no longer be excluded.`,
    );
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
export function reportUnfoundExclusion(context: ResolveContext, { name, scope }: Unfound): void {
  const { tree, objects, elsewhere } = context.live;
  if (elsewhere?.has(idKey(subscriptionOf(scope) ?? scope))) return;
  const message = `"${name.text}" is not found under the root, so it excludes nothing.`;
  const written = nameOf(subscriptionOf(scope) ?? scope);
  const alike = new Set(
    tree
      .descendants(context.project.environment.root)
      .flatMap(({ id }) => (nearest(written, [nameOf(id)]) ? idKey(id) : [])),
  );
  const isInAlike = (key: string): boolean => tree.lineage(scopeOf(key)).some((above) => alike.has(above));
  const names = alike.size === 0 ? [] : [...new Set([...context.desired.keys(), ...objects.keys()])].filter(isInAlike);
  if (names.length === 0) context.warn('scope-skipped', name.position, message, REMEDY);
  else {
    const remedy = `${didYouMean(written, [...alike].map(nameOf), '')} If it is gone for good, remove it.`;
    context.warn('scope-not-found', name.position, message, remedy, { kind: 'project', names });
  }
}

/** Nothing is asked about an excluded resource group, unless the project has objects in one of nearly its name. */
export function doubtExcludedResourceGroup(context: ResolveContext, { name, scope }: Unfound): void {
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
  context.warn('scope-not-found', name.position, message, remedy, { kind: 'project', names });
}
