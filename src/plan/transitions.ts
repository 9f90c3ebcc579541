// Compares each desired object with the live one.

import { addTo, memoize } from '../model/collections.js';
import type { Desired, DesiredObject } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf, type PolicyKind, scopeOf } from '../model/ids.js';
import { sameJson } from '../model/json.js';
import { type Assignment, PORTAL_KEYS, principalOf } from '../model/kinds/assignment.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import { isDetached } from '../model/kinds/enrollment.js';
import type { Attachment, ObjectOf, PolicyObject } from '../model/kinds/index.js';
import {
  bodyHash,
  comparableForm,
  isAssignment,
  isAttachment,
  isEnrollment,
  isSet,
  substanceOf,
  withoutReadOnly,
  withProperties,
} from '../model/kinds/index.js';
import { withoutPins } from '../model/kinds/set.js';
import { withUnknownProperties } from '../model/kinds/unknown-properties.js';
import type { Live } from '../model/live.js';
import { bearsOurMark, claimantOf, claimOf, stampOf } from '../model/stamp.js';
import { isSuspension } from '../model/suspension.js';
import type { Work } from '../model/work.js';
import { replacementReasons, withOlderVersions } from '../validate/replacement.js';
import { type Progress, progressOf } from './recover.js';

/** Where one object stands and where it must end up. */
export interface Transition<T extends PolicyObject = PolicyObject> extends Progress {
  readonly key: string;
  readonly id: string;
  readonly kind: T['kind'];
  /**
   * - `own`: it bears our stamp, or is new.
   * - `adopted`: it is live without our stamp, and the files claim it.
   * - `foreign`: someone else's attachment, which is written without our stamp.
   * - `twin`: it stands in for `original`, and is deleted again within the run.
   * - `leftover`: a twin of an earlier run, which this one has no use for.
   */
  readonly type: 'own' | 'adopted' | 'foreign' | 'twin' | 'leftover';
  readonly live?: T;
  readonly desired?: T;
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'none';
  readonly reasons: readonly string[];
  /** What the files say of it beside its body. A twin has its original's. */
  readonly entry?: DesiredObject;
  /** Of a twin: the ID of the object whose change needs it. */
  readonly serves?: string;
}

/** By `idKey`. */
export type Transitions = ReadonlyMap<string, Transition>;

/** Most stages go through the objects of one kind. Attachments are also listed together. */
const byKind = new WeakMap<Transitions, Map<PolicyKind | 'attachment', Transition[]>>();

function listOf(transitions: Transitions, kind: PolicyKind | 'attachment'): readonly Transition[] {
  const lists = memoize(byKind, transitions, () => {
    const found = new Map<PolicyKind | 'attachment', Transition[]>();
    for (const each of transitions.values()) {
      addTo(found, each.kind, each);
      if (isAttachment(each)) addTo(found, 'attachment', each);
    }
    return found;
  });
  return lists.get(kind) ?? [];
}

export function ofKind<K extends PolicyKind>(transitions: Transitions, kind: K): readonly Transition<ObjectOf<K>>[] {
  return listOf(transitions, kind) as readonly Transition<ObjectOf<K>>[];
}

export function ofAttachments(transitions: Transitions): readonly Transition<Attachment>[] {
  return listOf(transitions, 'attachment') as readonly Transition<Attachment>[];
}

/** Whether the change can matter to whatever refers to the object. */
export function changesSubstance({ action, live, desired }: Transition): boolean {
  if (action !== 'update' || !live || !desired) return action !== 'none';
  return !sameJson(substanceOf(live), substanceOf(desired));
}

export function isNew({ action }: Transition): boolean {
  return action === 'create' || action === 'replace';
}

/** Whether it is a twin, of this run or of an earlier one. */
export function isTemporary({ original }: Transition): boolean {
  return original !== undefined;
}

/** Whether an earlier run created the assignment switched off, and this one goes on from there. */
export function resumesStaged({ staged, action }: Transition): boolean {
  return staged === true && action !== 'replace';
}

/** The keys of the assignments whose attachments move to this one. */
export function previousKeysOf({ entry, type }: Transition): string[] {
  return (type !== 'twin' && entry?.previously?.map(idKey)) || [];
}

/** Whether someone has edited an object since Edict last wrote it. Without a hash there is no telling. */
export function wasEdited(live: PolicyObject): boolean {
  const { hash, unpinned } = stampOf(live) ?? {};
  return hash !== undefined && hash !== bodyHash(unpinned && isSet(live) ? withoutPins(live) : live);
}

/** Whether an object's stamp lacks the hash of its ID, so that a copy would pass for ours. */
export function hasUnboundStamp(live: PolicyObject): boolean {
  const stamp = stampOf(live);
  return stamp !== undefined && stamp.idHash === undefined;
}

/** When an assignment was adopted, by this run or an earlier one. */
export function adoptedAt({ live, type }: Transition, now: number): string | undefined {
  if (!isAssignment(live)) return undefined;
  return type === 'adopted' ? new Date(now).toISOString() : stampOf(live)?.adoptedAt;
}

/** Tells whether a scope lies in a subtree that must stay as it is. */
export function keptScopeTest({ kept }: Desired, { tree }: Live): (scope: string) => boolean {
  const scopes = new Set(kept.scopes.map(idKey));
  return (scope) => scopes.size > 0 && tree.lineage(scope).some((key) => scopes.has(key));
}

/** One transition for each desired object, and one for each live object of ours that is no longer wanted. */
export function* compare(desired: Desired, live: Live, diagnostics = new Diagnostics()): Work<Transitions> {
  const transitions = new Map<string, Transition>();
  const twins = new Map<string, PolicyObject>();
  for (const object of live.objects.values()) {
    const { original } = progressOf(object);
    if (original && bearsOurMark(object, desired.ownership)) twins.set(idKey(original), object);
  }
  for (const entry of desired.objects) {
    const key = idKey(entry.object.id);
    const existing = live.objects.get(key);
    const claim = existing && claimOf(existing, desired.ownership);
    if (existing && claim === 'foreign') reportOwner(entry, existing, diagnostics);
    else transitions.set(key, reattaching(transitionTo(entry, existing, claim === 'unstamped', twins.get(key)), live));
    yield;
  }
  const keptIds = new Set(desired.kept.ids.map(idKey));
  const isKeptScope = keptScopeTest(desired, live);
  for (const [key, object] of live.objects) {
    if (transitions.has(key) || claimOf(object, desired.ownership) !== 'ours') continue;
    if (keptIds.has(key) || isKeptScope(scopeOf(object.id))) continue;
    const progress = progressOf(object);
    const isMarked = bearsOurMark(object, desired.ownership) || isSuspension(object);
    const type = !isMarked ? 'adopted' : progress.original ? 'leftover' : 'own';
    const reasons = {
      adopted: ['nobody has marked it, and the files claim everything under the root'],
      leftover: [`an earlier run left it as a twin of ${nameOf(progress.original ?? '')}`],
      own: isSuspension(object) ? ['the suspension is over'] : [],
    }[type];
    transitions.set(key, {
      key,
      id: object.id,
      kind: object.kind,
      type,
      live: object,
      action: 'delete',
      reasons,
      ...progress,
    });
  }
  return transitions;
}

/** `twin` is one that a killed run left. It may be all that remains of the live object. */
function transitionTo(
  entry: DesiredObject,
  live: PolicyObject | undefined,
  adopts: boolean,
  twin?: PolicyObject,
): Transition {
  const { id, kind } = entry.object;
  const key = idKey(id);
  const type = adopts ? 'adopted' : 'own';
  const body = withUnknownProperties(withoutReadOnly(entry.object), live ?? twin);
  if (!live)
    return { key, id, kind, type, live, desired: body, action: 'create', reasons: [], entry, staged: undefined };
  const desired = withOlderVersions(keepingPortalKeys(body, live), live);
  const same = sameJson(comparableForm(live), comparableForm(desired));
  const reasons = same ? [] : replacementReasons(live, desired);
  const { staged } = progressOf(live);
  const action = reasons.length > 0 ? 'replace' : same && !adopts && !staged ? 'none' : 'update';
  const notes = staged && !adopts && action === 'update' ? ['an earlier run stopped before finishing it'] : [];
  return { key, id, kind, type, live, desired, action, reasons: reasons.concat(notes), entry, staged };
}

/** An enrollment that looks right is not in force if its assignment has been created again since. */
function reattaching(transition: Transition, { objects }: Live): Transition {
  const { live, action } = transition;
  if (action !== 'none' || !isEnrollment(live)) return transition;
  const assignment = objects.get(assignmentKeyOf(live));
  if (!isAssignment(assignment) || !isDetached(live, assignment)) return transition;
  return { ...transition, action: 'update', reasons: ['its assignment has been created again'] };
}

function keepingPortalKeys(desired: PolicyObject, live: PolicyObject): PolicyObject {
  if (!isAssignment(desired)) return desired;
  const added = Object.entries(live.properties.metadata ?? {}).filter(([key]) => PORTAL_KEYS.includes(key));
  if (added.length === 0) return desired;
  return withProperties(desired, { metadata: { ...Object.fromEntries(added), ...desired.properties.metadata } });
}

function reportOwner({ object, origin }: DesiredObject, existing: PolicyObject, diagnostics: Diagnostics): void {
  const [root, claimant] = [stampOf(existing)?.root, claimantOf(existing)];
  const message = `${object.id} already exists and belongs to ${claimant}${root ? ` (root ${root})` : ''}.`;
  const remedy = `Choose another name or scope, have its owner \`edict release\` it, or take it over by listing "${claimant}" in the environment's adoptFrom.`;
  diagnostics.error(origin, 'owned-by-another', message, remedy, subjectOf(object.id));
}

export function hasSystemIdentity(object: PolicyObject | undefined): object is Assignment {
  return isAssignment(object) && object.identity?.type === 'SystemAssigned';
}

/** The live system identity, if it outlives the run. */
export function lastingPrincipal({ live, desired, action }: Transition): string | undefined {
  return hasSystemIdentity(live) && hasSystemIdentity(desired) && action !== 'replace' ? principalOf(live) : undefined;
}

/** The live system identity, if the run ends it. A twin's ends too, but only after it has served. */
export function endingPrincipal(transition: Transition): string | undefined {
  const { live, type } = transition;
  return hasSystemIdentity(live) && (type === 'twin' || !lastingPrincipal(transition)) ? principalOf(live) : undefined;
}
