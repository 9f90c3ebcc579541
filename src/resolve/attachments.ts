// An entry yields one exemption or enrollment for each assignment that it means: the one that it names, or all that apply its policy.

import { compareText, groupBy, memoize } from '../model/collections.js';
import type { DeclaredAttachment } from '../model/declared.js';
import { type Origin, type Position, positionOf, type Subject } from '../model/diagnostics.js';
import { idKey, nameOf, objectId, parseObjectId, sameId, scopeKeyOf, scopeOf, subscriptionOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { type Assignment, isEnrolling } from '../model/kinds/assignment.js';
import { type AttachmentKind, derivedName, isExpired } from '../model/kinds/attachment.js';
import { isExpiring, NOTICE_DAYS } from '../model/kinds/exemption.js';
import { type Attachment, isAssignment, isAttachment } from '../model/kinds/index.js';
import { didYouMean } from '../model/nearest.js';
import { isTwin } from '../model/stamp.js';
import { flatMapEach, type Work } from '../model/work.js';
import { isDefined, type ResolveContext } from './context.js';
import type { Lookups } from './lookups.js';
import { byNameAndScope } from './policy-names.js';
import { isGroup, tidyId } from './scope-names.js';
import type { ScopedAssignment, ScopedAttachment } from './scopes.js';

interface AttachedPart {
  readonly assignment: Assignment;
  /** None means the whole assignment. */
  readonly referenceIds: readonly string[];
}

const NAME_AN_ASSIGNMENT = 'Give the name or the full ID of an assignment.';

interface AttachedParts {
  /** In the order of their IDs. */
  readonly targets: AttachedPart[];
  /** False if a scope above could not be read. */
  readonly isComplete: boolean;
}

/** Adds each attachment to what is desired, or keeps its live copies. Gives the IDs of those that have expired. */
export function resolveAttachments(
  lookups: Lookups,
  kind: AttachmentKind,
  entries: readonly ScopedAttachment[],
  assignments: readonly ScopedAssignment[],
): Work<string[]> {
  const { context } = lookups;
  const finder = new AttachmentTargets(lookups, kind, assignments);
  const ourLive = groupBy(
    context.ours.filter(isAttachment).filter((each) => each.kind === kind),
    ({ id }) => scopeKeyOf(id),
  );
  const liveCopiesOf = (entry: ScopedAttachment): Attachment[] => {
    const declared = context.live.objects.get(idKey(entry.id));
    const neighbours = 'policy' in entry.declared.target ? (ourLive.get(idKey(entry.scope)) ?? []) : [];
    const derived = neighbours.filter(({ id, properties }) =>
      sameId(id, derivedId(kind, entry, context.originalOf(properties.policyAssignmentId))),
    );
    return isAttachment(declared) ? [declared, ...derived] : derived;
  };
  const resolveEntry = (entry: ScopedAttachment): string[] => {
    if (hasExpired(context, entry.declared)) {
      const copies = liveCopiesOf(entry);
      for (const copy of copies) if (isExpired(copy, context.now)) context.keep('ids', copy.id);
      return [entry.id, ...copies.map(({ id }) => id).filter((id) => !sameId(id, entry.id))].filter(Boolean);
    }
    const found = entry.writable ? finder.of(entry) : undefined;
    if (found) addAttachments(context, kind, entry, found.targets);
    if (found?.isComplete) return [];
    for (const { id } of liveCopiesOf(entry)) if (!context.desired.has(idKey(id))) context.keep('ids', id);
    return [];
  };
  return flatMapEach(entries, (entry) => {
    const subject = (): Subject => ({ kind, names: [entry.id || entry.declared.name] });
    return context.diagnostics.about(() => resolveEntry(entry), subject);
  });
}

export function hasExpired(
  context: ResolveContext,
  { name, origin, properties }: Pick<DeclaredAttachment, 'name' | 'origin' | 'properties'>,
): boolean {
  const left = Date.parse(properties.expiresOn ?? '') - context.now;
  const at = positionOf(origin, 'expiresOn');
  if (left <= 0) {
    const message = `Exemption "${name}" expired on ${properties.expiresOn}, so it is not written.`;
    context.diagnostics.warn(at, 'exemption-expired', message, 'Remove it, or give it a later expiresOn.');
  } else if (isExpiring(properties.expiresOn, context.now)) {
    const message = `Exemption "${name}" expires on ${properties.expiresOn}, within ${NOTICE_DAYS} days.`;
    context.diagnostics.warn(at, 'exemption-expiring', message, 'Renew it, or bring its scope into line by then.');
  }
  return left <= 0;
}

function addAttachments(
  context: ResolveContext,
  kind: AttachmentKind,
  entry: ScopedAttachment,
  targets: readonly AttachedPart[],
): void {
  const { origin, properties } = entry.declared;
  const held = context.deployed(kind, entry.id)?.properties.policyAssignmentId;
  for (const { assignment, referenceIds } of targets) {
    const assignmentId = assignment.id;
    const hasDeclaredName =
      targets.length === 1 || (held !== undefined && sameId(context.originalOf(held), assignmentId));
    const id = hasDeclaredName ? entry.id : derivedId(kind, entry, assignmentId);
    if (!hasDeclaredName && !context.declare(kind, id, origin)) continue;
    if (kind === 'enrollment' && keepsIdle(context, id, assignment, origin)) continue;
    const members = referenceIds.length > 0 && { policyDefinitionReferenceIds: referenceIds };
    const body = context.withMetadata({ ...properties, policyAssignmentId: assignmentId, ...members });
    context.add({ object: { kind, id, properties: body } as Attachment, origin });
  }
}

/** An assignment may be switched off for a while. Azure then takes no enrollment, and those that it has do no harm. */
function keepsIdle(context: ResolveContext, id: string, assignment: Assignment, origin: Origin): boolean {
  const { offline, objects } = context.live;
  if (isEnrolling(assignment) || !(objects.has(idKey(id)) || (offline && context.isDeclared(assignment.id))))
    return false;
  const message = `The enrollment "${nameOf(id)}" is not written, as the enforcementMode of "${nameOf(assignment.id)}" is not Enroll.`;
  context.diagnostics.warn(
    origin,
    'not-enrolling',
    message,
    'Give the assignment that mode, or remove the enrollment.',
  );
  context.keepLive(id);
  return true;
}

/** The ID of one of several attachments that an entry yields, which does not depend on the others. */
function derivedId(
  kind: AttachmentKind,
  { declared: { name }, scope }: ScopedAttachment,
  assignmentId: string,
): string {
  return objectId(kind, scope, derivedName(name, assignmentId));
}

/** Finds the assignments that an entry means. */
class AttachmentTargets {
  readonly #lookups: Lookups;
  readonly #kind: AttachmentKind;
  readonly #ownByName: ReadonlyMap<string, ReadonlyMap<string, ScopedAssignment>>;
  readonly #ownByScope: ReadonlyMap<string, readonly ScopedAssignment[]>;
  readonly #othersByScope: ReadonlyMap<string, readonly Assignment[]>;
  readonly #ownGroups: readonly string[];
  readonly #remedies = new Map<string, string>();

  constructor(lookups: Lookups, kind: AttachmentKind, own: readonly ScopedAssignment[]) {
    const { context } = lookups;
    this.#lookups = lookups;
    this.#kind = kind;
    this.#ownByName = byNameAndScope(own);
    this.#ownByScope = groupBy(own, ({ scope }) => idKey(scope));
    this.#ownGroups = [...this.#ownByScope.keys()].filter(isGroup);
    const assignments = [...context.live.objects.values()].filter(isAssignment);
    this.#othersByScope = groupBy(
      assignments.filter((each) => context.isOthers(each)),
      ({ id }) => scopeKeyOf(id),
    );
  }

  of(entry: ScopedAttachment): AttachedParts | undefined {
    const { target, members, origin } = entry.declared;
    const at = positionOf(origin, 'policyAssignmentId');
    if ('policy' in target) return this.#ofPolicy(entry, target.policy, at);
    const isId = target.assignment.includes('/');
    const assignment = isId ? this.#byId(entry, target.assignment, at) : this.#byName(entry, target.assignment, at);
    if (assignment === undefined || (members.length > 0 && !this.#readPolicy(assignment, at))) return undefined;
    const atMembers = positionOf(origin, 'policyDefinitionReferenceIds');
    const referenceIds = this.#lookups.members.partsOf(assignment, members, atMembers);
    return referenceIds && { targets: [{ assignment, referenceIds }], isComplete: true };
  }

  #desired(id: string): Assignment | undefined {
    const object = this.#lookups.context.desired.get(idKey(id))?.object;
    return isAssignment(object) ? object : undefined;
  }

  #byName(entry: ScopedAttachment, name: string, at: Position): Assignment | undefined {
    const { context, scopes } = this.#lookups;
    const copies = this.#ownByName.get(name.toLowerCase());
    const own = scopes.nearestAbove(entry.scope, copies);
    if (own) return this.#desired(own.id);
    const above = scopes.upwardsFrom(entry.scope);
    if (!context.live.offline && !scopes.listAll('assignment', above, at)) return undefined;
    const candidates = above.map((scope) => objectId('assignment', scope, name));
    const found = candidates.map((id) => this.#others(id)).find(isDefined);
    if (found) return found;
    const ownIds = [...(copies?.values() ?? [])].map(({ id }) => id);
    if (ownIds.length > 0) return this.#elsewhere(entry, ownIds, at);
    const [titled, ...namesakes] = [...this.#ownByName.values()]
      .flatMap((each) => scopes.nearestAbove(entry.scope, each) ?? [])
      .filter(({ declared }) => sameText(declared.properties.displayName, name));
    if (titled && namesakes.length === 0) return this.#desired(titled.id);
    if (titled) {
      const message = `"${name}" is the display name of ${namesakes.length + 1} assignments above ${entry.scope}.`;
      return context.diagnostics.error(
        at,
        'ambiguous-name',
        message,
        `Give a name, such as "${titled.declared.name}".`,
      );
    }
    if (context.live.offline) {
      const message = `The assignment "${name}" is not in the project. It is unchecked: it may be someone else's.`;
      return context.diagnostics.warn(at, 'unchecked-assignment', message, this.#remedy(name));
    }
    // A list may be stale.
    if (!candidates.map((id) => context.wants.ask({ what: 'object', id })).every(isDefined)) return undefined;
    const message = `No assignment named "${name}" will be at or above ${entry.scope} after this run.`;
    return context.diagnostics.error(at, 'unknown-assignment', message, this.#remedy(name));
  }

  #remedy(name: string): string {
    return memoize(this.#remedies, name, () => {
      const own = this.#lookups.context.project.assignments.map((each) => each.name);
      const others = [...this.#othersByScope.values()].flat().map(({ id }) => nameOf(id));
      return didYouMean(name, new Set([...own, ...others]), NAME_AN_ASSIGNMENT);
    });
  }

  #byId(entry: ScopedAttachment, text: string, at: Position): Assignment | undefined {
    const { context, scopes } = this.#lookups;
    const id = scopes.names.mapObjectId(tidyId(text));
    if (parseObjectId(id)?.kind !== 'assignment') {
      const message = `${text} is not an assignment's ID.`;
      return context.diagnostics.error(at, 'unknown-assignment', message, NAME_AN_ASSIGNMENT);
    }
    if (this.#hasMovedOut(entry, [id])) return this.#elsewhere(entry, [id], at);
    if (context.isDeclared(id)) return this.#desired(id);
    if (context.live.offline) return { kind: 'assignment', id, properties: { policyDefinitionId: '' } };
    const listed = this.#others(id);
    if (listed || !context.require({ what: 'object', id }, id, at)) return listed;
    const live = context.live.objects.get(idKey(id));
    const state = live && !isTwin(live) ? 'is no longer in the project, so it would be deleted' : 'does not exist';
    const message = `The assignment ${id} ${state}.`;
    const moved = scopes.nearestAbove(entry.scope, this.#ownByName.get(nameOf(idKey(id))));
    const remedy = moved ? `Did you mean ${moved.id}?` : this.#remedy(nameOf(id));
    return context.diagnostics.error(at, 'unknown-assignment', message, remedy);
  }

  /** For an entry that lies under none of the assignments that it could mean. */
  #elsewhere(entry: ScopedAttachment, ids: readonly string[], at: Position): Assignment | undefined {
    const { context, scopes } = this.#lookups;
    const [first = '', second] = ids;
    if (ids.includes('')) return undefined;
    if (skipsValidation(entry) && second === undefined) return this.#desired(first);
    const message = `${scopes.describe(subscriptionOf(entry.scope) ?? entry.scope)} is not under the assignment "${nameOf(first)}"`;
    if (this.#hasMovedOut(entry, ids)) {
      const consequence = `so the ${this.#kind} "${entry.declared.name}" is skipped, and any live copy stays.`;
      const remedy = `Correct the scope or, if it has moved for good, remove the ${this.#kind}.`;
      return context.diagnostics.warn(at, 'scope-skipped', `${message}, ${consequence}`, remedy);
    }
    const where = ids.slice(0, 3).map(scopeOf).join(', ');
    const remedy = 'Name a scope that the assignment covers.';
    return context.diagnostics.error(at, 'exemption-out-of-scope', `${message}, which is at ${where}.`, remedy);
  }

  /** A subscription can be moved out from under a group at any time. */
  #hasMovedOut(entry: ScopedAttachment, assignmentIds: readonly string[]): boolean {
    const { context, scopes } = this.#lookups;
    const assignedAt = assignmentIds.map(scopeOf);
    if (isGroup(entry.scope) || skipsValidation(entry)) return false;
    if (assignedAt.some((scope) => scopes.mayContain(scope, entry.scope))) return false;
    return assignedAt.some((scope) => isGroup(scope) && context.live.tree.knows(scope));
  }

  #ofPolicy(entry: ScopedAttachment, policy: string, at: Position): AttachedParts | undefined {
    const { context, scopes } = this.#lookups;
    const { offline } = context.live;
    const above = scopes.upwardsFrom(entry.scope);
    const listed = offline ? { denied: [] } : scopes.listAll('assignment', above, at);
    const possiblyAbove = offline ? this.#ownGroups.filter((group) => scopes.mayContain(group, entry.scope)) : [];
    const ownScopes = [...new Set([...above.map(idKey), ...possiblyAbove])];
    const own = ownScopes.flatMap((key) => this.#ownByScope.get(key) ?? []).map(({ id }) => this.#desired(id));
    const found = [...own, ...this.#othersAbove(entry.scope)].map(
      (each) => each && this.#partOf(each, entry, policy, at),
    );
    if (!listed || !found.every(isDefined)) return undefined;
    const targets = found.flat().sort((a, b) => compareText(idKey(a.assignment.id), idKey(b.assignment.id)));
    if (targets.length > 0) return { targets, isComplete: listed.denied.length === 0 };
    const message = `No assignment${this.#kind === 'enrollment' ? ' with the mode Enroll' : ''} at or above ${entry.scope} applies the policy "${policy}"${offline ? ' in the project' : ''}.`;
    const isKnown =
      this.#lookups.policies.isOwn(policy) || context.live.builtIns.bodies('definition', policy).length > 0;
    const names = [...context.project.definitions, ...context.project.sets].map(({ name }) => name);
    const remedy = isKnown
      ? `Assign it there, or remove the ${this.#kind}.`
      : didYouMean(policy, names, `Correct the name, or remove the ${this.#kind}.`);
    const isFault = !offline && (isGroup(entry.scope) || !isKnown);
    return context.diagnostics[isFault ? 'error' : 'warn'](at, 'policy-not-assigned', message, remedy);
  }

  /** The part of an assignment that applies a policy: none, or one target. */
  #partOf(
    assignment: Assignment,
    { declared }: ScopedAttachment,
    policy: string,
    at: Position,
  ): AttachedPart[] | undefined {
    const { members } = this.#lookups;
    if (this.#kind === 'enrollment' && !isEnrolling(assignment)) return [];
    if (!this.#readPolicy(assignment, at)) return undefined;
    const ofPolicy = members.ofPolicy(assignment, policy, at);
    const isWhole = ofPolicy?.length === 0 && members.isAssignedPolicy(assignment, policy, at);
    if (ofPolicy === undefined || isWhole === undefined) return undefined;
    if (isWhole) {
      const referenceIds = members.partsOf(assignment, declared.members, at);
      return referenceIds && [{ assignment, referenceIds }];
    }
    const isNamed = (id: string): boolean =>
      declared.members.some((name) => sameText(name, id) || sameText(name, policy));
    const referenceIds = declared.members.length === 0 ? ofPolicy : ofPolicy.filter(isNamed);
    return referenceIds.length === 0 ? [] : [{ assignment, referenceIds }];
  }

  /** Reads the set of someone else's assignment, which names its members. */
  #readPolicy({ id, properties }: Assignment, at: Position): boolean {
    const { context, bodies } = this.#lookups;
    if (context.isDeclared(id) || parseObjectId(properties.policyDefinitionId)?.kind !== 'set') return true;
    const state = bodies.readOne(properties.policyDefinitionId, properties.definitionVersion);
    if (typeof state === 'object') context.readFailed(state.failure, state.id, at);
    return state === 'read';
  }

  #others(id: string): Assignment | undefined {
    const { context } = this.#lookups;
    const object = context.live.objects.get(idKey(id));
    return isAssignment(object) && context.isOthers(object) ? object : undefined;
  }

  #othersAbove(scope: string): Assignment[] {
    return this.#lookups.context.live.tree.lineage(scope).flatMap((key) => this.#othersByScope.get(key) ?? []);
  }
}

function skipsValidation({ declared }: ScopedAttachment): boolean {
  return sameText(declared.properties.assignmentScopeValidation, 'DoNotValidate');
}
