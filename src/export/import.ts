// Which live objects a project can take over unchanged, and the environment that holds them.

import { compareText, groupBy } from '../model/collections.js';
import { defenderPurposeOf } from '../model/defender.js';
import { desiredOf } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, scopeOf, subscriptionOf } from '../model/ids.js';
import { isJsonArray, isJsonObject, type Json } from '../model/json.js';
import { hasIdentity, principalOf, userIdentityOf } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import { isDetached } from '../model/kinds/enrollment.js';
import {
  isAssignment,
  isDefinition,
  isEnrollment,
  isExemption,
  type PolicyObject,
  referencesOf,
} from '../model/kinds/index.js';
import { type Live, policyLookupOf } from '../model/live.js';
import { bearsOurMark, claimantOf, isUnfinished, type Owner, type Ownership } from '../model/stamp.js';
import { isSuspension } from '../model/suspension.js';
import { computeAtOnce } from '../model/work.js';
import { startOf } from '../project/documents/located.js';
import { withoutTemplateEscaping } from '../project/entries/policies.js';
import { validate } from '../validate/index.js';
import { type ExportedEnvironment, ImpliedRoles } from './environment.js';
import { exists, requireEmptyFolder } from './files.js';

interface Choice {
  readonly taken: readonly PolicyObject[];
  readonly leftOut: readonly LeftOut[];
}

/** A live object that the new project does not hold. It stays in Azure as it is. */
export interface LeftOut {
  readonly id: string;
  readonly reason: string;
}

/** Adopting an object writes it again, so one that Azure holds but would now refuse is left where it is. */
export function chooseObjects(found: readonly PolicyObject[], owner: Owner, live: Live, now: number): Choice {
  refuseUnfinished(found);
  const candidates = found.map((object) => withoutStaleExclusions(object, live));
  const entries = candidates.map((object) => ({ object, origin: { file: object.id, line: 1, column: 1 } }));
  const errors = computeAtOnce(validate(desiredOf({ ...owner, adoptFrom: [] }, entries), live)).filter(
    ({ severity }) => severity === 'error',
  );
  const errorsByObject = groupBy(errors, ({ file }) => file);
  const verdicts = candidates.map((object) => {
    const [error] = errorsByObject.get(object.id) ?? [];
    const refusal = error && `Azure would refuse it as it stands. ${error.message}`;
    return { object, reason: reasonToLeaveOut(object, live, now) ?? whyMisread(object) ?? refusal };
  });
  return {
    taken: verdicts.flatMap(({ object, reason }) => (reason === undefined ? [object] : [])),
    leftOut: verdicts.flatMap(({ object: { id }, reason }) => (reason === undefined ? [] : [{ id, reason }])),
  };
}

export function importedEnvironment(
  found: Pick<ExportedEnvironment, 'name' | 'root' | 'cloud' | 'objects' | 'live'>,
  diagnostics: Diagnostics,
): ExportedEnvironment {
  const { objects, live, root } = found;
  return {
    ...found,
    location: commonestLocation(objects),
    adoptFrom: formerOwners(objects, diagnostics),
    extras: heldExtras(objects, live, root),
  };
}

/** The new project would take whatever bears its stamp for its own, and delete what it does not hold. */
export function refuseOwnerInUse(
  ownership: Ownership,
  all: readonly PolicyObject[],
  taken: readonly PolicyObject[],
): void {
  const keys = new Set(taken.map(({ id }) => idKey(id)));
  const other = all.find((object) => bearsOurMark(object, ownership) && !keys.has(idKey(object.id)));
  if (other === undefined) return;
  const message = `The owner "${ownership.owner}" is in use: ${other.id} bears it, and is not among what is imported.`;
  throw new EdictError('owner-in-use', message, { remedy: 'Give another --owner, or leave it out.' });
}

export async function requireRoom(directory: string, snapshot: string | undefined): Promise<void> {
  await requireEmptyFolder(directory);
  if (snapshot === undefined || !(await exists(snapshot))) return;
  throw new EdictError('file-exists', `${snapshot} exists.`, { remedy: 'Remove it, or name another file.' });
}

function whyMisread(object: PolicyObject): string | undefined {
  const { properties } = object;
  if (!isDefinition(object) || withoutTemplateEscaping(startOf('').holding(properties)).value === properties)
    return undefined;
  return 'All of its expressions begin with [[, which in a file would be read as the escaping of a template.';
}

function refuseUnfinished(objects: readonly PolicyObject[]): void {
  const unfinished = objects.find(isUnfinished);
  if (unfinished === undefined) return;
  const message = `${unfinished.id} is part of a run of ${claimantOf(unfinished)} that has not finished.`;
  throw new EdictError('unfinished-run', message, { remedy: 'Run `edict apply` in that project, then import.' });
}

/** Undefined for an object that a project can hold. */
function reasonToLeaveOut(object: PolicyObject, live: Live, now: number): string | undefined {
  const subscription = subscriptionOf(scopeOf(object.id));
  if (subscription && live.tree.node(subscription)?.disabled) return 'Its subscription is disabled.';
  if (holdsRoundedNumber(object.properties)) return 'It holds a number too large to be written back exactly.';
  const findPolicy = policyLookupOf(live);
  const missing = referencesOf(object).find((id) => !live.objects.has(idKey(id)) && !findPolicy(id));
  if (isAssignment(object) && defenderPurposeOf(object)) return 'Microsoft Defender for Cloud manages it.';
  if (missing !== undefined) return `It refers to ${missing}, which is gone or may not be read.`;
  const assignment = isEnrollment(object) ? live.objects.get(assignmentKeyOf(object)) : undefined;
  if (isEnrollment(object) && isAssignment(assignment) && isDetached(object, assignment))
    return 'Its assignment has been created again since.';
  if (isSuspension(object)) return 'It is a suspension, which ends by itself.';
  if (isExemption(object)) return isExpired(object, now) ? 'It has expired.' : undefined;
  if (!isAssignment(object)) return undefined;
  if (/^system/i.test(object.properties.assignmentType ?? '')) return 'It is a system assignment.';
  const identity = userIdentityOf(object);
  return identity && !live.resources.has(idKey(identity))
    ? `Its identity ${identity} is gone or may not be read.`
    : undefined;
}

/** Azure keeps an exclusion whose scope has since moved away or been deleted, but would not take it again. */
function withoutStaleExclusions(object: PolicyObject, { tree }: Live): PolicyObject {
  if (!isAssignment(object)) return object;
  const notScopes = object.properties.notScopes?.filter((scope) => tree.contains(scopeOf(object.id), scope));
  return { ...object, properties: { ...object.properties, notScopes } };
}

function holdsRoundedNumber(value: Json | undefined): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (isJsonArray(value) || isJsonObject(value)) && Object.values(value).some(holdsRoundedNumber);
}

function formerOwners(objects: readonly PolicyObject[], diagnostics: Diagnostics): string[] {
  const owners = [...new Set(objects.flatMap((object) => claimantOf(object) ?? []))].sort(compareText);
  for (const owner of owners) {
    const message = `Some objects are marked as ${owner}'s. The new project's adoptFrom lets it take them over.`;
    const remedy = 'Stop the pipeline that deploys them before you apply, or remove their files.';
    diagnostics.note(undefined, 'former-owner', message, remedy);
  }
  return owners;
}

/** A user-assigned identity may serve other ends too, so its further roles are not the assignment's. */
export function heldExtras(objects: readonly PolicyObject[], live: Live, root: string): ExportedEnvironment['extras'] {
  const held = groupBy(live.grants.values(), ({ principalId }) => principalId);
  return new ImpliedRoles(objects, live, root).extras((assignment) =>
    userIdentityOf(assignment) ? [] : (held.get(principalOf(assignment) ?? '') ?? []).filter(({ scope }) => scope),
  );
}

function commonestLocation(objects: readonly PolicyObject[]): string | undefined {
  const locations = objects.flatMap((each) => (isAssignment(each) && hasIdentity(each) && each.location) || []);
  const ranked = [...groupBy(locations, (location) => location)].sort(
    ([a, ofA], [b, ofB]) => ofB.length - ofA.length || compareText(a, b),
  );
  return ranked[0]?.[0];
}
