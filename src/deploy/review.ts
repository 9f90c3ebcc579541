// The one place that decides whether a plan may be carried out: doubts first, then hazards, and then whether it goes
// beyond what a reviewer saw. Azure has no ETags for policy, so what was seen is kept as a fingerprint of each object.

import type { HazardKind } from '../model/answers.js';
import { addTo } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import type { Diagnostic, Write } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { hashOf } from '../model/json.js';
import { bodyHash, isAttachment, isGrant, type PolicyObject } from '../model/kinds/index.js';
import type { Secrets } from '../model/secrets.js';
import { claimantOf, originalIdOf, stampOf } from '../model/stamp.js';
import type { Change, GrantChange, Plan } from '../plan/plan.js';
import type { Planning } from './planning.js';

export interface DoubtOptions {
  readonly secrets?: Secrets;
  /** Adds the errors of whatever is to follow the plan, such as remediation. */
  readonly checkSequel?: (planning: Planning, diagnostics: Diagnostics) => Promise<void>;
}

/** What a reviewer saw of a plan. A saved plan stores it. */
interface Expectations {
  /** By `idKey`, for each object that the plan writes: its fingerprint as it was found, and as each step leaves it. */
  readonly objects: Readonly<Record<string, readonly string[]>>;
  /** By `changeKey`. */
  readonly changes: readonly string[];
  /** The assignments that the plan weakens. A plan that was saved without this counts as reviewed for any. */
  readonly weakened?: readonly string[];
}

/** The fingerprint of an object that does not exist. */
const ABSENT = 'absent';

/** Takes a planning's diagnostics, and gives it back without its plan if they leave an error. */
export async function reviewDoubts(
  planning: Planning,
  diagnostics: Diagnostics,
  { secrets, checkSequel }: DoubtOptions,
): Promise<Planning> {
  const { plan, desired, live, session } = planning;
  secrets?.addReplaced(desired.objects, live.objects.values());
  diagnostics.judgeAnswersAt(session.azure.time.now());
  diagnostics.add(planning.diagnostics);
  diagnostics.holdAgainst(plan?.changes.map(writeOf) ?? []);
  await checkSequel?.(planning, diagnostics);
  return diagnostics.fails() ? { ...planning, plan: undefined } : planning;
}

/** Adds an error for the hazards that neither the files nor `allow` accept. */
export function reviewHazards({ hazards }: Plan, allow: readonly HazardKind[], diagnostics: Diagnostics): void {
  const kinds = [...new Set(hazards.flatMap(({ kind, accepted }) => (accepted || allow.includes(kind) ? [] : kind)))];
  if (kinds.length === 0) return;
  const message = `The plan raises ${kinds.length > 1 ? 'hazards that are' : 'a hazard that is'} not allowed: ${kinds.join(', ')}.`;
  diagnostics.error(
    undefined,
    'hazard',
    message,
    `Review the plan's hazards, then apply with --allow ${kinds.join(',')}.`,
  );
}

export function expectationsOf({ plan, live }: Planning): Expectations {
  const objects = new Map<string, string[]>();
  for (const step of plan?.steps ?? []) {
    if (isGrant(step)) continue;
    const key = idKey(step.objectId);
    if (!objects.has(key)) addTo(objects, key, fingerprintOf(live.objects.get(key)));
    addTo(objects, key, fingerprintOf(step.action === 'write' ? step.body : undefined));
  }
  return {
    objects: Object.fromEntries(objects),
    changes: (plan?.changes ?? []).map(changeKey),
    weakened: (plan?.hazards ?? []).flatMap(({ kind, objectId }) => (kind === 'weaken' && objectId) || []),
  };
}

/**
 * Before a saved plan is run: each object that is neither as the plan found it nor as it would leave it, and each
 * change or weakening that the plan did not have. In sentences.
 */
export function departuresFrom(seen: Expectations, planning: Planning): string[] {
  const { plan, live } = planning;
  const reviewed = new Set([...seen.changes, ...Object.keys(seen.objects)]);
  const changed = Object.entries(seen.objects)
    .filter(([key, fingerprints]) => !fingerprints.includes(fingerprintOf(live.objects.get(key))))
    .map(([key]) => live.objects.get(key)?.id ?? key);
  for (const change of plan?.changes ?? []) {
    if (reviewed.has(changeKey(change))) continue;
    if (!isGrant(change)) changed.push(change.id);
    // A run that was stopped may have left roles on an assignment that the plan deletes in any case.
    else if (change.action !== 'delete' || seen.objects[idKey(change.assignmentId)]?.at(-1) !== ABSENT) {
      changed.push(`The role ${roleText(change)}`);
    }
  }
  const sentences = changed.map((subject) => `${subject} has changed since the plan was saved.`);
  return [...sentences, ...newWeakenings(seen, planning)];
}

/**
 * Once a run is under way: all that a later plan would do beyond what was seen, in sentences. It may finish the changes
 * that were seen, with whatever twins, roles and attachments that takes.
 */
export function additionsTo(seen: Expectations, planning: Planning): string[] {
  const { plan, desired, live } = planning;
  const later = expectationsOf(planning).objects;
  const changes = new Set(seen.changes);
  const declared = new Set(desired.objects.map(({ object }) => idKey(object.id)));
  const bodies = (plan?.steps ?? []).flatMap((step) => (step.action === 'write' ? step.body : []));
  const twins = new Set(
    [...live.objects.values(), ...bodies].flatMap((object) => {
      const original = stampOf(object)?.twinOf;
      return original && (idKey(original) in seen.objects || isAttachment(object)) ? idKey(object.id) : [];
    }),
  );
  const isCovered = (change: Change): boolean => {
    if (isGrant(change)) {
      const holder = idKey(change.assignmentId);
      return changes.has(changeKey(change)) || twins.has(holder) || isDeleted(seen.objects[holder]);
    }
    const key = idKey(change.id);
    // An attachment that the files do not declare is written only to follow its assignment.
    const follows = isAttachment({ kind: change.kind }) && change.action !== 'delete' && !declared.has(key);
    return follows || twins.has(key) || finishes(later[key], seen.objects[key]);
  };
  const sentences = (plan?.changes ?? [])
    .filter((change) => !isCovered(change))
    .map((change) => unseen(change.action, isGrant(change) ? `the role ${roleText(change)}` : change.id));
  return [...sentences, ...newWeakenings(seen, planning)];
}

/** Whether an object's later steps leave it as the reviewed ones would, and delete it only if those do. */
function finishes(later: readonly string[] | undefined, reviewed: readonly string[] = []): boolean {
  return later === undefined || (later.at(-1) === reviewed.at(-1) && (isDeleted(reviewed) || !isDeleted(later)));
}

/** For good, or to be made again. */
function isDeleted(fingerprints: readonly string[] = []): boolean {
  return fingerprints.includes(ABSENT, 1);
}

function newWeakenings({ weakened }: Expectations, { plan, live }: Planning): string[] {
  const seen = new Set(weakened?.map(idKey));
  return (plan?.hazards ?? []).flatMap(({ kind, objectId = '' }) => {
    if (kind !== 'weaken' || weakened === undefined) return [];
    const object = live.objects.get(idKey(objectId));
    const isSeen = seen.has(idKey(objectId)) || (object !== undefined && seen.has(idKey(originalIdOf(object))));
    return isSeen ? [] : unseen('weaken', objectId);
  });
}

function unseen(verb: string, subject: string): string {
  return `The run would now ${verb} ${subject}, which the reviewed plan did not show.`;
}

/** The error that stops a run, for a sentence of `departuresFrom` or `additionsTo`. */
export function staleError(message: string): Diagnostic {
  return { severity: 'error', code: 'plan-stale', message, remedy: 'Plan again, and review the new plan.' };
}

function roleText({ roleName, scope, assignmentId }: GrantChange): string {
  return `${roleName} at ${scope} for ${assignmentId}`;
}

function fingerprintOf(object: PolicyObject | undefined): string {
  return object ? hashOf([bodyHash(object), claimantOf(object) ?? null]) : ABSENT;
}

function changeKey(change: Change): string {
  if (!isGrant(change)) return idKey(change.id);
  return `${change.action} ${change.role} ${idKey(change.scope)} ${idKey(change.assignmentId)}`;
}

function writeOf(change: Change): Write {
  if (isGrant(change)) return { action: 'change the roles of', kind: 'assignment', id: change.assignmentId };
  return { action: change.action, kind: change.kind, id: change.id };
}
