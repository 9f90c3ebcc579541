// What the planner must know beyond the lists. Lists may be stale, so whatever it would act on is confirmed by a GET.

import { groupBy, memoize } from '../model/collections.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { idKey, isBuiltIn, scopeLevel, scopeOf } from '../model/ids.js';
import { type Assignment, isEnrolling, principalOf } from '../model/kinds/assignment.js';
import { grantId, grantKey } from '../model/kinds/grant.js';
import { isAttachment, isEnrollment, isPolicy, isSet, referencesOf } from '../model/kinds/index.js';
import { isAnswered, isDenied, type Read, readKey, readOf, referenceReads, type Wants } from '../model/live.js';
import { grantMadeFor, originalIdOf } from '../model/stamp.js';
import type { PlanContext } from './context.js';
import { unneededGrants } from './steps/live-grants.js';
import { type Successors, succeedingKeys } from './successors.js';
import {
  changesSubstance,
  endingPrincipal,
  isTemporary,
  lastingPrincipal,
  ofKind,
  resumesStaged,
  type Transition,
} from './transitions.js';
import { possibleTwins } from './twins.js';

/** Past this many, lists are taken at their word: creating or deleting twice is harmless, and the GETs would not be. */
export const MAX_CONFIRMED = 1000;

export function askAboutObjects(context: PlanContext, successors: Successors, wants: Wants): void {
  const { transitions } = context;
  const changing = [...transitions.values()].filter(({ action }) => action !== 'none');
  const isCreated = (id: string): boolean => transitions.get(idKey(id))?.action === 'create';
  // What refers to an object that turns out to be missing is missing too, unless it is an orphaned attachment.
  const unconfirmed = changing.filter(
    ({ action, desired }) => action !== 'create' || !desired || !referencesOf(desired).some(isCreated),
  );
  const sorts = [...groupBy(unconfirmed, isAttachment).values()].map((sort) => sort.map(({ id }) => id));
  for (const ids of [takingOver(context, successors), ...sorts, possibleTwins(context)]) confirm(ids, context, wants);
  for (const each of changing) {
    // Attachments are already known only for the live assignments that bear our stamp.
    if (each.kind === 'assignment' && (!each.live || each.type === 'adopted' || resumesStaged(each)))
      wants.require({ what: 'attachmentsOn', id: each.id });
  }
  // What an exemption, or the end of an enrollment, takes away lies in its assignment's policy, whoever made that.
  const attached = new Set<string>();
  for (const { desired, live } of changing) {
    if (isAttachment(desired)) attached.add(desired.properties.policyAssignmentId);
    if (isEnrollment(live)) attached.add(live.properties.policyAssignmentId);
  }
  askWithReferences(
    [...attached].filter((id) => !transitions.has(idKey(id))),
    context,
    wants,
  );
  // What an adopted object loses lies in what it refers to now, which nothing of ours may.
  const adopted = changing.filter((each) => each.type === 'adopted' && changesSubstance(each));
  askWithReferences(
    adopted.map(({ id }) => id),
    context,
    wants,
  );
  // Other people's assignments of the same rules may lose by the run, or make up for what it takes away.
  const changed = changing.filter((each) => !isAttachment(each) && changesSubstance(each)).map(({ key }) => key);
  askAboutUsers(policiesOf([...changed, ...attached], context), context, wants);
}

/** The IDs of the originals of leftover twins, and of the successors. It stops once they are too many to confirm. */
function takingOver({ leftovers, transitions }: PlanContext, successors: Successors): string[] {
  const ids = leftovers.twins.map(originalIdOf);
  for (const keys of successors.values()) {
    if (ids.length > MAX_CONFIRMED) break;
    for (const key of keys) ids.push(transitions.get(key)?.id ?? key);
  }
  return ids;
}

/** The keys of the live definitions and sets among these objects, and of all that they refer to. */
function policiesOf(ids: readonly string[], { before }: PlanContext): Set<string> {
  const keys = new Set(ids.map(idKey));
  for (const key of keys) {
    const object = before.get(key);
    if (object) for (const id of referencesOf(object)) keys.add(idKey(id));
  }
  return new Set([...keys].filter((key) => isBuiltIn(key) || isPolicy(before.get(key))));
}

/** An extra is a gap wherever someone else's assignment enforces or exempts it, so even a built-in's users are sought. */
export function askAboutExtras(extras: ReadonlySet<string>, context: PlanContext, wants: Wants): void {
  for (const id of extras) if (isBuiltIn(id)) wants.require({ what: 'referrers', id });
  askAboutUsers(extras, context, wants);
}

/** Finds whoever assigns these policies, directly or through a set, with their attachments. */
function askAboutUsers(policies: ReadonlySet<string>, context: PlanContext, wants: Wants): void {
  if (policies.size === 0) return;
  const { before, transitions } = context;
  const sets = [...before.objects].filter(
    ([, each]) => isSet(each) && referencesOf(each).some((id) => policies.has(idKey(id))),
  );
  const used = new Set([...policies, ...sets.map(([key]) => key)]);
  // A built-in may be assigned in every subscription, so only its users at the scopes that are read count.
  for (const key of used) if (!isBuiltIn(key)) wants.require({ what: 'referrers', id: before.get(key)?.id ?? key });
  const others = before.assignments.filter(
    ({ id, properties }) => !transitions.has(idKey(id)) && used.has(idKey(properties.policyDefinitionId)),
  );
  for (const { id } of others) wants.ask({ what: 'attachmentsOn', id });
  askWithReferences(
    others.map(({ id }) => id),
    context,
    wants,
  );
}

/** Reads these objects and all that they refer to, down to the members of a set. */
function askWithReferences(ids: readonly string[], { before, live }: PlanContext, wants: Wants): void {
  const reads = new Map(ids.map((id) => [readKey(readOf(id)), readOf(id)]));
  for (const read of reads.values()) {
    if (!isAnswered(read, live)) wants.ask(read);
    const object = read.what === 'builtIn' ? before.findPolicy(read.id, read.pin)?.policy : before.get(idKey(read.id));
    for (const next of object ? referenceReads(object) : []) reads.set(readKey(next), next);
  }
}

function confirm(ids: readonly string[], context: PlanContext, wants: Wants): void {
  if (ids.length <= MAX_CONFIRMED) for (const id of ids) askAt(scopeOf(id), { what: 'object', id }, context, wants);
}

/** A read must succeed wherever a run may act. Elsewhere the principal need have no right. */
function askAt(scope: string, read: Read, { desired, live, isKeptScope }: PlanContext, wants: Wants): boolean {
  const isInReach = live.tree.contains(desired.ownership.root, scope) && !isKeptScope(scope);
  return (isInReach ? wants.require(read) : wants.ask(read)) !== undefined;
}

/** These depend on the twins too, so they are asked again once the steps are ordered. */
export function askAboutDependents(context: PlanContext, successors: Successors, wants: Wants): void {
  askAboutAttachments(context, successors, wants);
  for (const { id } of endingAttestations(context, successors))
    wants.ask({ what: 'attestationsBeneath', id: scopeOf(id) });
  askAboutGrants(context, successors, wants);
}

/** The assignments that are replaced, covered, renamed or moved, so that nobody's attachment on them may be missed. */
export function needingAllAttachments({ transitions }: PlanContext, successors: Successors): Transition<Assignment>[] {
  const assignments = ofKind(transitions, 'assignment');
  const twinned = new Set(assignments.map(({ original = '' }) => idKey(original)));
  return assignments.filter((each) => {
    if (isTemporary(each)) return false;
    const isBridged = twinned.has(each.key) && (each.action !== 'none' || each.desired === undefined);
    return isBridged || each.action === 'replace' || resumesStaged(each) || successors.has(each.key);
  });
}

function askAboutAttachments(context: PlanContext, successors: Successors, wants: Wants): void {
  const covered = ofKind(context.transitions, 'assignment').flatMap(
    ({ type, original }) => (type === 'twin' && original) || [],
  );
  for (const id of [...covered, ...needingAllAttachments(context, successors).map((each) => each.id)]) {
    for (const read of attachmentReads(id, context)) wants.ask(read);
  }
}

/** The lists that hold all of an assignment's attachments. Not every cloud has enrollments, so Enroll must be in use. */
export function attachmentReads(id: string, { before, after }: PlanContext): Read[] {
  const enrolls = [before, after].some((state) => isEnrolling(state.assignment(idKey(id))));
  return (enrolls ? (['exemptionsBeneath', 'enrollmentsBeneath'] as const) : (['exemptionsBeneath'] as const)).map(
    (what) => ({ what, id: scopeOf(id) }),
  );
}

/** The assignments that are replaced, renamed or moved, and that have a policy which people attest. */
export function endingAttestations(
  { transitions, rules, before }: PlanContext,
  successors: Successors,
): Transition<Assignment>[] {
  return ofKind(transitions, 'assignment').filter((each) => {
    if (!each.live || isTemporary(each) || !(each.action === 'replace' || successors.has(each.key))) return false;
    return rules.appliedBy(each.live, before).everywhere.some(({ effect }) => effect === 'manual');
  });
}

function askAboutGrants(context: PlanContext, successors: Successors, wants: Wants): void {
  const { desired, live, transitions } = context;
  const { held } = context;
  const succeeding = succeedingKeys(successors);
  const missing: string[] = [];
  for (const { assignmentId, scope, role, principalId } of desired.grants) {
    const transition = transitions.get(idKey(assignmentId));
    const principal = principalId ?? (transition && lastingPrincipal(transition));
    if (context.isKeptScope(scope)) continue;
    // A new identity holds nothing yet, but its grants must fit within the scope's limit.
    const isListed = askAt(scope, { what: 'grantsAt', id: scope }, context, wants);
    if (principal === undefined || !isListed) continue;
    const grant = held.get(grantKey(scope, principal, role));
    // A killed run may have begun to take the roles of what now turns out to stay. Only our own are searched for.
    const mayBeRevoked = grant && (succeeding.has(idKey(assignmentId)) || !grantMadeFor(grant, desired.ownership));
    if (!grant || mayBeRevoked) missing.push(grant?.id ?? grantId(scope, principal, role));
  }
  const [ending, guessed] = [new Set<string>(), [] as string[]];
  for (const transition of ofKind(transitions, 'assignment')) {
    const principal = transition.live && principalOf(transition.live);
    if (!transition.live || !principal || !context.isTouched(transition.key)) continue;
    const scope = scopeOf(transition.id);
    const isListed = askAt(scope, { what: 'grantsAt', id: scope }, context, wants);
    if (endingPrincipal(transition)) ending.add(principal);
    const unseen = likelyGrants(transition.live, context).filter(
      ({ scope, role }) => !held.has(grantKey(scope, principal, role)),
    );
    if (isListed) guessed.push(...unseen.map((each) => grantId(each.scope, principal, each.role)));
  }
  for (const id of ending) wants.require({ what: 'grantsTo', id });
  for (const grant of live.grants.values()) {
    const madeFor = grantMadeFor(grant, desired.ownership);
    if (madeFor !== undefined && !live.objects.has(idKey(madeFor)))
      askAt(scopeOf(madeFor), { what: 'object', id: madeFor }, context, wants);
  }
  // A value that only looks like an ID may be one that Azure refuses to look up.
  if (missing.length + guessed.length <= MAX_CONFIRMED) for (const id of guessed) wants.ask({ what: 'object', id });
  for (const ids of [missing, unneededGrants(context).map(({ id }) => id)]) confirm(ids, context, wants);
}

/** Where a live assignment may hold roles that are too fresh for Resource Graph: at its scope, and at IDs that it passes. */
function likelyGrants(assignment: Assignment, { rules, before }: PlanContext): { scope: string; role: string }[] {
  const scopesByRole = new Map<string, Set<string>>();
  for (const { roles, values } of rules.appliedBy(assignment, before).everywhere) {
    for (const role of roles) {
      const scopes = memoize(scopesByRole, role, () => new Set([scopeOf(assignment.id)]));
      for (const value of Object.values(values))
        if (typeof value === 'string' && value.startsWith('/') && scopeLevel(value)) scopes.add(value);
    }
  }
  return [...scopesByRole].flatMap(([role, scopes]) => [...scopes].map((scope) => ({ scope, role })));
}

const READ_NAMES: Partial<Record<Read['what'], string>> = {
  referrers: 'what refers to ',
  attachmentsOn: 'the exemptions and enrollments on ',
  grantsAt: 'the role assignments at ',
  grantsTo: 'the roles of the principal ',
};

/** One refusal is usually the answer to many reads, so each is said once. */
export function reportFailedReads({ failures }: Wants, diagnostics: Diagnostics): void {
  for (const [first, ...others] of groupBy(failures, ({ outcome }) => outcome.code).values()) {
    if (first === undefined) continue;
    const { read, outcome } = first;
    const what = `${READ_NAMES[read.what] ?? ''}${read.id}${others.length > 0 ? ` and ${others.length} more` : ''}`;
    const remedy = isDenied(outcome) ? 'Give this principal the Reader role at the root.' : 'Run the command again.';
    diagnostics.error(undefined, 'read-failed', `Could not read ${what}: ${outcome.code}: ${outcome.message}`, remedy);
  }
}
